"""`make bench`: speed against Suricata, start-up time, and the gain from more workers."""
