"""`make fuzz`: builds the fuzzers of the three languages, and runs each target in turn."""
