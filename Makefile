PREFIX ?= /usr/local
CARGO_TARGET_DIR ?= $(CURDIR)/sfunctions/target
PASS_CACHE_DIR ?= $(CURDIR)/build/cache
PASS_REQUIRE = $(REQUIRE)
export CARGO_TARGET_DIR PASS_CACHE_DIR PASS_REQUIRE

# scripts/setup links Debian's Rust here when the one on the PATH is too old.
CARGO := cd sfunctions && PATH="$(CURDIR)/build/toolchain:$$PATH" cargo
BUILD_ENGINE := $(CARGO) build --release --locked --package pass-engine --package pass-waf --package pass-sdk-c
AGENT := $(MAKE) --no-print-directory -C agent -j$(shell nproc)
AGENT_TESTS := $(filter-out %_engine.py,$(wildcard tests/test_agent_*.py))
MAVEN := cd controller && mvn --batch-mode -Dorg.slf4j.simpleLogger.defaultLogLevel=warn
CONTROLLER_SOURCES := $(shell find controller \( -name target -o -name test -o -name node_modules \) -prune -o -type f -print)
CONSOLE := npm --prefix controller/console --silent run
PIPELINE := build/share/pass/p4
FPGA := PATH="$(CURDIR)/build/toolchain:$$PATH" $(MAKE) --no-print-directory -C fpga -j$(shell nproc)
IS_BUILT := test -x build/bin/pass-engine -a -x build/bin/pass-agent -a -x build/bin/pass-dlp -a -x build/bin/pass-controller -a -e build/lib/pass/p4runtime.so
VENV := build/venv/bin
DLP := sfunctions/examples/dlp/dlp.c
SDK_CFLAGS := -std=c17 -D_GNU_SOURCE -Wall -Wextra -Wpedantic -Isfunctions/sdk/include

# Two set-ups would fight over apt's lock, and cargo already uses every core.
.NOTPARALLEL:
.PHONY: help build build-agent test-agent install package demo test test-sfunctions test-tests test-long lint format bench soak budgets clean
.PHONY: up emulate build-engine build-controller test-controller
.PHONY: generate test-protocol build-p4 build-p4runtime p4-test-tools test-p4 test-fpga test-fpga-long
.PHONY: precompile cosim bitstream fpga-test-tools build-differential build-forwarder
.PHONY: fuzz test-models long-fpga long-others

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

build: build-agent build-p4runtime build-engine build-controller build-p4 ## Build the optimised programs into build/bin

build-engine: ## Build only pass-engine, its SDK and the example functions
	@scripts/setup engine
	$(BUILD_ENGINE)
	install -D "$(CARGO_TARGET_DIR)/release/pass-engine" build/bin/pass-engine
	install -D "$(CARGO_TARGET_DIR)/release/pass-waf" build/bin/pass-waf
	install -D -m 644 "$(CARGO_TARGET_DIR)/release/libpass.a" build/lib/libpass.a
	install -D -m 644 sfunctions/sdk/include/pass.h build/include/pass.h
	$(CC) $(SDK_CFLAGS) -O2 $(DLP) -o build/bin/pass-dlp -Wl,--gc-sections -Lbuild/lib -lpass -lpthread -ldl -lm

build-agent: ## Build only pass-agent
	@scripts/setup agent
	$(AGENT)
	install -D build/agent/release/pass-agent build/bin/pass-agent

build-p4runtime: ## Build only the module with which pass-agent drives a P4 switch
	@scripts/setup agent p4runtime
	$(AGENT) p4runtime
	install -D -m 644 build/agent/lib/pass/p4runtime.so build/lib/pass/p4runtime.so

build-controller: build/bin/pass-controller ## Build only pass-controller with its console, and passctl

build/bin/pass-controller: $(CONTROLLER_SOURCES) protocol/contract.toml
	@scripts/setup controller console
	$(CONSOLE) build
	$(MAVEN) -Dmaven.test.skip package
	controller/install-server build
	controller/passctl/install build

build-p4: ## Compile only the P4 program, if p4c is on the PATH
	@scripts/setup python
	python3 p4/compile.py --into $(PIPELINE)

# What tests/p4 runs beside the product. Without a switch, those tests are skipped.
p4-test-tools: build build-differential
ifneq ($(shell command -v simple_switch_grpc),)
	$(AGENT) switch-tables
endif

# And tests/fpga.
fpga-test-tools: build-differential
	@scripts/setup agent fpga
	$(AGENT) card-tables
	$(FPGA) simulator simulator-cramped

# The ceiling of the inline benchmark.
build-forwarder:
	@scripts/setup engine
	$(CARGO) build --release --locked --package pass-wire --example bare-forwarder
	install -D "$(CARGO_TARGET_DIR)/release/examples/bare-forwarder" build/test/bare-forwarder

build-differential:
	@scripts/setup engine
	$(CARGO) build --locked --package pass-differential
	install -D "$(CARGO_TARGET_DIR)/debug/pass-differential" build/test/pass-differential

# Builds only if it has to, so that `make build && sudo make install` compiles nothing as root.
install: ## Install what `make build` made under PREFIX (default /usr/local)
	@$(IS_BUILT) || $(MAKE) build
	install -D build/bin/pass-engine "$(DESTDIR)$(PREFIX)/bin/pass-engine"
	install -D build/bin/pass-agent "$(DESTDIR)$(PREFIX)/bin/pass-agent"
	install -D -t "$(DESTDIR)$(PREFIX)/bin" build/bin/pass-dlp build/bin/pass-waf
	install -D -m 644 build/include/pass.h "$(DESTDIR)$(PREFIX)/include/pass.h"
	install -D -m 644 build/lib/libpass.a "$(DESTDIR)$(PREFIX)/lib/libpass.a"
	install -D -m 644 build/lib/pass/p4runtime.so "$(DESTDIR)$(PREFIX)/lib/pass/p4runtime.so"
	test ! -e $(PIPELINE)/pass.json || install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/pass/p4" $(PIPELINE)/*
	controller/install-server "$(DESTDIR)$(PREFIX)"
	controller/passctl/install "$(DESTDIR)$(PREFIX)"
	umask 022 && python3 -B -m release.manuals "$(DESTDIR)$(PREFIX)"

package: ## Pack what `make build` made into build/pass-ips_VERSION_ARCH.deb
	@$(IS_BUILT) || $(MAKE) build
	@scripts/setup python package
	release/package

demo: build-agent build-engine ## Find attacks in a generated capture, on one core and on all
	@scripts/setup python
	python3 -m demo

up: build ## Run a controller and a device here until Ctrl-C; INSIDE= and OUTSIDE= name real interfaces
	@scripts/setup python up
	@scripts/up

emulate: build ## Run two tenants behind the P4 switch in Mininet; TOPOLOGY=two gives each a device
	@scripts/setup python mininet
	@python3 -B mininet/emulate.py --topology "$(or $(TOPOLOGY),one)"

cosim: build ## Take a policy from the REST API to a blocked request, through the simulated FPGA
	@scripts/setup python up fpga
	$(FPGA) simulator
	@scripts/cosim

bitstream: ## Build the FPGA's bitstream with Vivado; OPENNIC= names a checkout of the shell, BOARD= the card
	@fpga/plugin/build-bitstream "$(OPENNIC)" "$(or $(BOARD),au250)"

test: lint test-protocol test-p4 test-fpga test-agent test-controller test-sfunctions test-tests ## Run the linters and every test at a small size; REQUIRE=p4 skips none for want of the P4 toolchain

# For .ci/run, beside `make test`. Only cargo may run here, since it alone locks what it builds.
precompile:
	$(BUILD_ENGINE)
	$(CARGO) test --workspace --locked --no-run

test-protocol: ## Check the generated files, and the C codec against its vectors
	@scripts/setup agent python
	$(MAKE) --no-print-directory -C protocol test

test-p4: ## Check that the P4 program has been compiled since its last change; tests/p4 runs it
	@scripts/setup python
	python3 p4/compile.py --check

test-fpga: ## Simulate the FPGA's stages at small sizes; tests/fpga runs the whole plugin
	@scripts/setup engine fpga
	$(FPGA) test

test-fpga-long: ## Simulate them at full sizes and with planted bugs, prove and synthesize them
	@scripts/setup engine fpga yosys
	$(FPGA) test-long

test-agent: ## Run the agent's unit tests and its tests over a fake engine, under ASan and UBSan
	@scripts/setup agent p4runtime venv
	$(AGENT) test
	PASS_AGENT=build/agent/checked/pass-agent $(VENV)/pytest $(AGENT_TESTS)

test-sfunctions: ## Run the engine's own tests
	@scripts/setup engine lab
	$(CARGO) test --workspace --locked

test-controller: build-agent build-engine ## Run the controller's tests, on SQLite and PostgreSQL (ARGS= goes to Maven)
	@scripts/setup controller postgres
	$(MAVEN) test $(ARGS)

test-tests: build p4-test-tools fpga-test-tools ## Run the end-to-end tests in tests/ (ARGS= goes to pytest)
	@scripts/setup venv lab mininet postgres suricata browser manual hyperscan valgrind
	$(VENV)/pytest $(AGENT_TESTS:%=--ignore %) $(ARGS)

test-long: build p4-test-tools fpga-test-tools ## Run the property and end-to-end tests at their full sizes
	@scripts/setup venv lab mininet postgres suricata browser package roots valgrind yosys
	$(FPGA) simulator-full
	echo long-fpga long-others | xargs -n 1 -P 2 $(MAKE) --no-print-directory

# The halves of test-long. Most of their tests use one core, so they run side by side.
long-fpga:
	($(VENV)/pytest -m long tests/fpga && $(FPGA) test-long) >build/long-fpga.log 2>&1; \
		status=$$?; cat build/long-fpga.log; exit $$status

long-others:
	export PASS_SEEDS=1000; $(CARGO) test --locked --package pass-runtime --test engine properties
	PASS_SEEDS=3000 $(AGENT) test
	$(VENV)/pytest -m long --ignore tests/fpga $(ARGS)
	$(MAKE) --no-print-directory test-models

test-models: ## Check the lock-free code under loom, as it is and with planted bugs
	@scripts/setup engine
	$(CARGO) test --locked --package pass-models --features loom

# Only the target `api` runs the installed programs.
fuzz: $(if $(filter api,$(or $(TARGETS),api)),build-agent build-engine build-controller) ## Fuzz each parser and the API; TARGETS= names some, and DURATION= the seconds of each (600)
	@scripts/setup python
	@python3 -m tests.fuzz $(TARGETS) $(if $(DURATION),--seconds "$(DURATION)") $(if $(JOBS),--jobs "$(JOBS)") $(if $(REPLAY),--replay "$(REPLAY)")

lint: ## Check formatting, lints and types
	@scripts/setup engine agent p4runtime controller console fpga linters venv
	$(AGENT) lint
	$(MAVEN) -Plint spotless:check test-compile
	$(CONSOLE) lint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --features pass-fuzz/program --all-targets --locked -- -D warnings
	clang-format --dry-run --Werror sfunctions/sdk/include/pass.h $(DLP)
	clang-format --style=file:agent/.clang-format --dry-run --Werror sfunctions/identify/src/shim.c tests/bench/bare_scan.c tests/limits/stepped_clock.c
	clang-tidy --quiet $(DLP) -- $(SDK_CFLAGS) -Werror
	$(MAKE) --no-print-directory -C protocol lint
	$(FPGA) lint
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	shellcheck .ci/run scripts/* release/package release/debian/*.prerm fpga/plugin/build-bitstream controller/pass-controller controller/install-server controller/passctl/passctl controller/passctl/install

format: ## Format the Rust, C, Java, TypeScript and Python sources
	@scripts/setup engine agent controller console fpga linters venv
	$(AGENT) format
	$(MAVEN) spotless:apply
	$(CONSOLE) format
	$(CARGO) fmt --all
	clang-format -i sfunctions/sdk/include/pass.h $(DLP)
	$(MAKE) --no-print-directory -C protocol format
	$(FPGA) format
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format

generate: ## Write the Rust, the C, the manual's tables and the vectors from their sources in protocol/
	@scripts/setup python
	python3 -m protocol.generate

bench: build build-forwarder ## Benchmark; RULES= and PCAP= name your own input, ARGS=--help lists the options
	@scripts/setup python lab suricata hyperscan
	python3 -m tests.bench $(if $(RULES),--rules "$(RULES)") $(if $(PCAP),--pcap "$(PCAP)") $(ARGS)

soak: build-agent build-engine ## Run live traffic under steady change for 30 minutes; ARGS=--help lists the options
	@scripts/setup python lab
	python3 -m tests.soak $(ARGS)

budgets: build-engine ## Rewrite the budgets of instructions a packet, to which `make test` holds the engine
	@scripts/setup python valgrind
	python3 -m tests.bench.guard

clean: ## Remove all that was built
	rm -rf build sfunctions/target controller/target controller/*/target controller/console/node_modules .mypy_cache .pytest_cache .ruff_cache
	find demo tests -name __pycache__ -prune -exec rm -r {} +
