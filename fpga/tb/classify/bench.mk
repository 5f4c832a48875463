TOPS += pass_entry_group pass_scope_group
TESTS += run-classify
CLASSIFY_BUGS := edge order quote rank torn drain
LONG_TESTS += run-classify-full $(CLASSIFY_BUGS:%=catch-classify-%)

classify.top := pass_classify
classify.flags := -GENTRIES=64 -GSCOPES=32 --unroll-count 8
classify.sources := tb/classify/classify.cpp $(wildcard tb/classify/*.h)
classify.args := 64 32 2

classify-full.like := classify
classify-full.flags := -GENTRIES=1024 -GSCOPES=256 --unroll-count 16
classify-full.args := 1024 256 1

$(foreach bug,$(CLASSIFY_BUGS),$(eval classify-$(bug).like := classify))
classify-edge.bug := s/(value <= it.last\[7:0\] || !is_narrow)/(value < it.last[7:0] || !is_narrow)/
classify-order.bug := s/merits\[i\] = {rules\[i\].entry.its_priority,/merits[i] = {rules[i].entry.its_priority[29:0],/
classify-quote.bug := s/address = is_quote ? s_layer.key.inside_address :/address =/
classify-rank.bug := s/if ((by_network & ranks\[rank\]) != 0)/if ((by_network \& ranks[rank] \& by_place) != 0)/
classify-torn.bug := s/in_frame_reg ? frame_reg : {bank/{bank/
classify-drain.bug := s/ == 0 && its_bank == bank;/ == 0;/

.PHONY: lint-small-classify
lint: lint-small-classify
lint-small-classify:
	verilator --lint-only -Wall --top-module pass_classify -GENTRIES=32 -GSCOPES=32 $(RTL)
