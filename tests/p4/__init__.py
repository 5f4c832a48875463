"""The P4 target, on a real BMv2."""
