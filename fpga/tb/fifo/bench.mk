TOPS += pass_fifo
TESTS += run-fifo
LONG_TESTS += catch-fifo-overrun

fifo.top := pass_fifo
fifo.flags := -GDEPTH=8 -GSPARE=3
fifo.sources := tb/fifo/fifo.cpp

fifo-overrun.like := fifo
fifo-overrun.bug := s/wire push = s_valid && s_ready/wire push = s_valid/
