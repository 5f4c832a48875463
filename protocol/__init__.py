"""The contracts, as the tests and the generator import them."""
