# Builds pass-agent. The top Makefile installs what this one needs, and calls it.
OUT ?= ../build/agent
CLANG ?= clang
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong

LIBRARIES := libuv sqlite3 yaml-0.1 jansson libsodium zlib libbpf
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../sfunctions/Cargo.toml)
FLAGS := -std=c17 -Wall -Wextra -Wshadow -Wstrict-prototypes -Isrc -I../protocol/c -I$(OUT) -D_GNU_SOURCE \
	-DPASS_VERSION='"$(VERSION)"' $(shell pkg-config --cflags $(LIBRARIES) openssl)
# OpenSSL is not linked: see src/uplink/openssl.h.
LDLIBS := $(shell pkg-config --libs $(LIBRARIES))
CHECKED := -Werror -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# For the programs that run in the kernel. Debian keeps <asm/*.h> in a folder for each machine.
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu17 -ffreestanding -O2 -g -Wall -Wextra -Wshadow -Isrc \
	-I/usr/include/$(shell $(CC) -print-multiarch)
FUZZED := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

# At its usual depth the analyser takes minutes.
ANALYSIS := -Xclang -analyzer-config -Xclang max-nodes=10000

SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
CODEC := pass_southbound.c pass_wire.c
vpath pass_%.c ../protocol/c
TESTS := $(wildcard tests/*.c)
BPF := $(wildcard bpf/*.[ch])
FUZZ := $(wildcard fuzz/*.c)
ALL := src/main.c $(wildcard tools/*.c) $(SOURCES) $(TESTS) $(FUZZ)
HEADERS := $(wildcard src/*/*.h src/*/*/*.h tests/*.h tools/*.h fuzz/*.h)

.PHONY: all switch-tables card-tables fuzzer test lint format

all: $(OUT)/release/pass-agent

include p4runtime/module.mk

switch-tables: $(OUT)/release/switch-tables $(MODULE)

card-tables: $(OUT)/release/card-tables

fuzzer: $(OUT)/fuzzed/pass-fuzz

# The end-to-end tests run the checked program, so the sanitizers watch those too.
test: $(OUT)/checked/unit-tests $(OUT)/checked/pass-agent $(MODULE)
	$<

lint: $(ALL:%.c=$(OUT)/tidy/%) $(OUT)/tidy/client
	clang-format --dry-run --Werror $(ALL) $(HEADERS) $(BPF) $(CLIENT)

format:
	clang-format -i $(ALL) $(HEADERS) $(BPF) $(CLIENT)

$(OUT)/release/pass-agent: $(patsubst %.c,$(OUT)/release/%.o,src/main.c $(SOURCES) $(CODEC))
	@$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(OUT)/release/switch-tables $(OUT)/release/card-tables: $(OUT)/release/%-tables: \
		$(OUT)/release/tools/%_tables.o $(patsubst %.c,$(OUT)/release/%.o,tools/writer.c $(SOURCES) $(CODEC))
	@$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(OUT)/checked/pass-agent: $(patsubst %.c,$(OUT)/checked/%.o,src/main.c $(SOURCES) $(CODEC))
	@$(CC) $(CHECKED) -o $@ $^ $(LDLIBS)

$(OUT)/checked/unit-tests: $(patsubst %.c,$(OUT)/checked/%.o,$(TESTS) $(SOURCES) $(CODEC))
	@$(CC) $(CHECKED) -o $@ $^ $(LDLIBS) -lcmocka

$(OUT)/watchdog.inc: $(BPF) src/watchdog/layout.h
	@mkdir -p $(@D)
	@$(CLANG) $(BPF_FLAGS) -c -o $(OUT)/watchdog.bpf bpf/watchdog.c
	@od -An -v -tu1 $(OUT)/watchdog.bpf | sed 's/[0-9][0-9]*/&,/g' > $@

$(OUT)/release/src/watchdog/kernel.o $(OUT)/checked/src/watchdog/kernel.o \
	$(OUT)/fuzzed/src/watchdog/kernel.o $(OUT)/tidy/src/watchdog/kernel: $(OUT)/watchdog.inc

$(OUT)/fuzzed/pass-fuzz: $(patsubst %.c,$(OUT)/fuzzed/%.o,$(FUZZ) $(SOURCES) $(CODEC))
	@clang $(FUZZED) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

$(OUT)/release/%.o: %.c Makefile ../sfunctions/Cargo.toml
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(OUT)/checked/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) $(CHECKED) -MMD -MP -c -o $@ $<

$(OUT)/fuzzed/%.o: %.c Makefile
	@mkdir -p $(@D)
	@clang $(FLAGS) $(FUZZED) -MMD -MP -c -o $@ $<

$(OUT)/tidy/%: %.c $(HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(FLAGS) -fno-caret-diagnostics $(ANALYSIS)
	@touch $@

-include $(foreach kind,release checked fuzzed,$(patsubst %.c,$(OUT)/$(kind)/%.d,$(ALL) $(CODEC)))
