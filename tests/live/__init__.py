"""Tests of a device between two hosts, in network namespaces that they make."""
