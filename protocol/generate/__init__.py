"""Writes what follows from contract.toml, and the vectors of a target's behaviour."""
