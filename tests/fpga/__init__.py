"""Tests of the whole FPGA plugin, in simulation."""
