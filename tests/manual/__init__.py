"""The manual against the programs: its commands, its links and the man pages."""
