TOPS += pass_parse
TESTS += run-parse
PARSE_BUGS := early-tunnel stale-pick unfair padding-summed second-scale any-quote overrun torn
LONG_TESTS += run-parse-long $(PARSE_BUGS:%=catch-parse-%)

parse.top := pass_parse
# Loops and wide copies stay loops, which compile much faster.
parse.flags := --expand-limit 2 --unroll-count 4
parse.sources := tb/parse/parse.cpp tb/parse/cases.h
parse.args := $(OUT)/parse.cases

.PHONY: run-parse-long
run-parse $(PARSE_BUGS:%=catch-parse-%): $(OUT)/parse.cases

$(OUT)/parse-long.cases: SIZES := --scripts 64 --stride 1
$(OUT)/parse.cases $(OUT)/parse-long.cases: judge-bench
	@mkdir -p $(@D)
	$(dir $(JUDGE_BENCH))parse-cases $(SIZES) >$@

run-parse-long: $(OUT)/parse/bench $(OUT)/parse-long.cases
	$^
	@rm $(OUT)/parse-long.cases

$(foreach bug,$(PARSE_BUGS),$(eval parse-$(bug).like := parse))
parse-early-tunnel.bug := s/is_vxlan = has_arrived && /is_vxlan = /
parse-stale-pick.bug := s/if (lies_in_first.i. ? is_first : is_second)/if (is_first || is_second)/
parse-unfair.bug := s/&& s_valid.!port_reg. ?/\&\& !s_valid[port_reg] ?/
parse-padding-summed.bug := s/bytes_before(limit, index)/bytes_before(s_parcel.slice.length, index)/
parse-second-scale.bug := s/if (!walk.has_found)/if (option.is_wanted)/
parse-any-quote.bug := s/must_quote && is_to_sender/must_quote/
parse-overrun.bug := s/SPARE(LATENCY + 2)/SPARE(LATENCY + 1)/
parse-torn.bug := s/if (s_parcel.slice.index == 0) ports_reg/ports_reg/
