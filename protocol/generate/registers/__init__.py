"""The FPGA plugin's register map, and what is made from it."""
