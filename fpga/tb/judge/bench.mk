# judge.cpp only serves the model. sfunctions/judge-bench drives it, and has the checks.
JUDGE_BUGS := window pin forward tunnel wrap tag reset
TOPS += pass_judge
TESTS += check-judge16
LONG_TESTS += long-judge long-judge16 $(JUDGE_BUGS:%=find-judge-%)

judge.top := pass_judge
judge.sources := tb/judge/judge.cpp
judge.args := --flows 65536

judge16.like := judge
judge16.flags := -GFLOWS=16 -GWAYS=4 -GMARKS=4096 -GPINHOLE_MARKS=16
judge16.args := --flows 16

$(foreach bug,$(JUDGE_BUGS),$(eval judge-$(bug).like := judge16))
judge-window.bug := s/is_within(it.own.floor, seq, segment.beyond)/is_within(it.own.floor, seq, segment.after)/
judge-pin.bug := s/PINNED = UNNAMED + HOLD_DELAY/& - 1/
judge-forward.bug := s/assign m_word = latest\[1\] ? s_word : earlier/assign m_word = earlier/
judge-tunnel.bug := s/TURN_COMMIT && frame_passes/TURN_COMMIT/
judge-wrap.bug := s/if (now_reg\[31\] && !now\[31\])/if (0)/
judge-reset.bug := s/s_valid && is_swept}/s_valid}/
judge-tag.bug := s/ && record_reg.tag == turn.request.tag//

JUDGE_BENCH := $(or $(CARGO_TARGET_DIR),../sfunctions/target)/debug/pass-judge-bench
.PHONY: judge-bench
judge-bench:
	cd ../sfunctions && cargo build --locked --package pass-judge-bench

check-%: $(OUT)/%/bench judge-bench
	$(JUDGE_BENCH) $< $(call of,$*,args)

long-%: $(OUT)/%/bench judge-bench
	$(JUDGE_BENCH) $< $(call of,$*,args) --scripts 1000

find-%: $(OUT)/%/bench judge-bench
	$(JUDGE_BENCH) $< $(call of,$*,args) >$(<D)/log; test $$? = 3
	@echo "$*: caught by $$(grep -m1 'not so' $(<D)/log)"
