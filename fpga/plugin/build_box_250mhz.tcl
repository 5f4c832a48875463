# The shell's build.tcl runs this in this folder. Vivado works out the order of the files.
read_verilog -sv [lsort [glob [file normalize ../rtl]/*.sv]]
