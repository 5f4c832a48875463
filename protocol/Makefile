# Checks the generated files and the C codec. The top Makefile installs what this one needs.
OUT ?= ../build/protocol
FLAGS := -std=c17 -Wall -Wextra -Wpedantic -Wshadow -Werror $(shell pkg-config --cflags jansson)
SOURCES := c/pass_wire.c c/test_wire.c
# The project's C has one style.
FORMAT := clang-format --style=file:../agent/.clang-format $(SOURCES) c/pass_wire.h

.PHONY: test lint format

test: $(OUT)/test_wire
	cd .. && python3 -m protocol.generate --check
	$< vectors/codec.json

lint:
	$(FORMAT) --dry-run --Werror
	clang-tidy --quiet --config-file=../agent/.clang-tidy $(SOURCES) -- $(FLAGS) -fno-caret-diagnostics

format:
	$(FORMAT) -i

$(OUT)/test_wire: $(SOURCES) $(wildcard c/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -o $@ $(SOURCES) \
		$(shell pkg-config --libs jansson)
