"""Real captures through PASS and through Suricata, and how their records compare."""
