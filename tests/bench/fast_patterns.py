"""Each rule's fast pattern, read without the engine's parser."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from tests.rulehits import rule as rules
from tests.rulehits.checks import Content, UnsupportedError
from tests.rulehits.rule import Rule

# These have no say in the choice, and regexes are slow to compile.
_OTHER_TESTS = {"pcre", "byte_test", "byte_jump", "isdataat", "bsize", "dsize", "urilen"}


class Pattern(NamedTuple):
    data: bytes
    nocase: bool
    buffer: str
    port: int | None  # the server's, if the rule names just one
    suffices: bool  # whether the rule asks for nothing else of the payload


def load(path: Path) -> list[Pattern]:
    files = sorted(path.glob("*.rules")) if path.is_dir() else [path]
    return [found for file in files for rule in rules.load(file) if (found := _of(rule))]


def _of(rule: Rule) -> Pattern | None:
    """The content that is marked `fast_pattern`, or else the longest."""
    options = [option for option in rule.options if option[0] not in _OTHER_TESTS]
    try:
        buffers = dataclasses.replace(rule, options=options).buffers()
    except (UnsupportedError, ValueError, IndexError, StopIteration):
        return None  # A rule that is malformed, or that places a content by a variable.
    contents = [
        (check, buffer)
        for buffer, checks in buffers.items()
        for check in checks
        if isinstance(check, Content) and check.data and not check.negated
    ]
    if not contents:
        return None
    best, buffer = max(contents, key=lambda each: (each[0].fast, len(each[0].data)))
    alone = len(contents) == 1 and len(options) == len(rule.options)
    port = (rule.source if "client" in rule.option("flow") else rule.destination)[1]
    return Pattern(
        best.data,
        best.nocase,
        buffer,
        int(port) if port.isdigit() else None,
        suffices=alone and not best.at_end and best.reach is None,
    )
