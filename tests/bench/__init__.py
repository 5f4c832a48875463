"""`make bench`: speed against Suricata on captures and inline, start-up time, and scaling."""
