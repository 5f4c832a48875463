"""Maps the plugin to UltraScale+ cells with Yosys, and reports its size and logic depth."""
