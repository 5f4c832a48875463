TOPS += pass_reorder pass_order pass_buffer pass_link
TESTS += run-reorder
LONG_TESTS += run-reorder-full

# The bench is told the sizes that its model has.
reorder_cflags = $(addprefix -D,$1) $(shell pkg-config --cflags jansson)
REORDER_SMALL := LANES=16 CELLS=2048 WINDOW=128 MOUSE=64 TIME_BITS=10 FIRST_SEQUENCE=4294967200
REORDER_FULL := LANES=1024 CELLS=65536 WINDOW=1024 MOUSE=384 TIME_BITS=20 FIRST_SEQUENCE=0

reorder.top := pass_reorder
reorder.flags := $(addprefix -G,$(subst =4294967200,=32\'d4294967200,$(REORDER_SMALL))) -GHOST_BEATS=512
reorder.sources := $(wildcard tb/reorder/*.cpp tb/reorder/*.h)
reorder.cflags := $(call reorder_cflags,$(REORDER_SMALL))
reorder.libs := $(shell pkg-config --libs jansson)
reorder.args := ../protocol/vectors

reorder-full.like := reorder
reorder-full.flags := -GLANES=1024
reorder-full.args := --no-vectors
reorder-full.cflags := $(call reorder_cflags,$(REORDER_FULL))

REORDER_BUGS := shortcut window condemn
LONG_TESTS += $(REORDER_BUGS:%=catch-reorder-%)
$(foreach bug,$(REORDER_BUGS),$(eval reorder-$(bug).like := reorder))
reorder-shortcut.bug := s/same_reg\[i\] <= /&i < UNSEEN - 1 \&\& /
reorder-window.bug := s/is_verdict && is_awaited/is_verdict/
reorder-condemn.bug := s/names\[i\] == {1.b1, flow}/i == 0 \&\& &/
