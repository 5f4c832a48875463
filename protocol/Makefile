# Checks the generated files and the C codecs. The top Makefile installs what this one needs.
OUT ?= ../build/protocol
FLAGS := -std=c17 -Wall -Wextra -Wpedantic -Wshadow -Werror $(shell pkg-config --cflags jansson)
SOURCES := $(wildcard c/*.c)
# The project's C has one style.
FORMAT := clang-format --style=file:../agent/.clang-format $(SOURCES) c/pass_wire.h c/pass_southbound.h

.PHONY: test lint format

test: $(OUT)/test_wire $(OUT)/test_southbound
	cd .. && python3 -m protocol.generate --check
	$(OUT)/test_wire vectors/codec.json
	$(OUT)/test_southbound vectors/southbound.json

lint:
	$(FORMAT) --dry-run --Werror
	clang-tidy --quiet --config-file=../agent/.clang-tidy $(SOURCES) -- $(FLAGS) -fno-caret-diagnostics

format:
	$(FORMAT) -i

$(OUT)/test_%: c/pass_%.c c/test_%.c $(wildcard c/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -o $@ $(filter %.c,$^) \
		$(shell pkg-config --libs jansson zlib)
