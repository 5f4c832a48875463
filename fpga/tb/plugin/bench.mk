# The simulator. It has no checks but those of the streams: tests/fpga drives it.
TOPS += pass_plugin pass_metronome

# Small enough to follow a person's curl.
SIMULATED := ENTRIES=32 SCOPES=32 FIDS=32 TENANTS=256 MARKS=4096 LANES=16 CELLS=8192 WINDOW=256
SIMULATOR_FLAGS := -O3 --x-assign fast --expand-limit 2 --unroll-count 8

simulator.top := pass_plugin
simulator.flags := $(SIMULATOR_FLAGS) $(addprefix -G,$(SIMULATED) FLOWS=4096)
simulator.sources := $(wildcard tb/plugin/*.cpp tb/plugin/*.h)
simulator.optimize := -O2
simulator.cflags := -I../protocol/c

simulator-cramped.like := simulator
simulator-cramped.flags := $(SIMULATOR_FLAGS) $(addprefix -G,$(SIMULATED) FLOWS=16 WAYS=4 PINHOLE_MARKS=16)

simulator-full.like := simulator
simulator-full.flags := $(SIMULATOR_FLAGS) --unroll-count 16

SIMULATORS := simulator simulator-cramped simulator-full
.PHONY: $(SIMULATORS)
$(SIMULATORS): %: $(OUT)/%/bench
