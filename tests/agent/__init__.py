"""What the tests of pass-agent share."""
