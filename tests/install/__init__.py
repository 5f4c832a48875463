"""The package, `make install` and the README's commands, each away from this checkout."""
