"""`make demo`, and the packet builder and engine runner that the tests share with it."""
