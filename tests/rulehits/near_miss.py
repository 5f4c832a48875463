"""Spoils a hit by the least that should stop its rule from matching."""

import random
from collections.abc import Iterator

from tests.rulehits import model
from tests.rulehits.checks import UNBOUNDED, ByteTest, Check, Content, DataAt, Regex, Size
from tests.rulehits.layout import FILLER

Buffers = dict[str, bytes]


def spoil(
    checks: dict[str, list[Check]], hit: Buffers, rng: random.Random
) -> tuple[str, Buffers] | None:
    """The name of one change and the buffers after it; None if no change spoils them."""
    changes: dict[str, list[tuple[str, bytes]]] = {}
    for buffer, data in hit.items():
        cursor = 0
        spans = model.find(checks[buffer], data) or []
        for check, span in zip(checks[buffer], spans, strict=False):
            for name, changed in _changes(check, data, span, cursor, rng):
                changes.setdefault(name, []).append((buffer, changed))
            cursor = span[1]
    # The kind is drawn first, so that rare kinds are not drowned by the common ones.
    for name in rng.sample(sorted(changes), len(changes)):
        for buffer, changed in rng.sample(changes[name], len(changes[name])):
            if changed and not model.meets(checks[buffer], changed):
                return name, {**hit, buffer: changed}
    return None


def _changes(
    check: Check, data: bytes, span: model.Span, cursor: int, rng: random.Random
) -> Iterator[tuple[str, bytes]]:
    start, end = span
    match check:
        case Content(negated=True):
            at = check.window(cursor)[0]
            if check.reach is None and not check.at_end:
                at = max(at, cursor)
            padded = data.ljust(at, FILLER)
            at = len(padded) if check.at_end else at
            yield "negated content put in", padded[:at] + check.data + padded[at:]
        case Content():
            yield from _content_changes(check, data, span, cursor, rng)
        case Regex(negated=False) if start < end:
            at = rng.randrange(start, end)
            yield "byte of a regex changed", data[:at] + b"~" + data[at + 1 :]
            yield "byte of a regex removed", data[:at] + data[at + 1 :]
        case Size():
            if check.most < UNBOUNDED:
                yield "one byte too long", data.ljust(check.most + 1, FILLER)
            if check.least < check.most:
                yield "one byte too short", data[: max(check.least - 1, 0)]
        case DataAt():
            needed = cursor + check.position if check.relative else check.position + 1
            resized = data.ljust(needed, FILLER) if check.negated else data[: needed - 1]
            yield "isdataat missed by one", resized
        case ByteTest():
            at = check.number.start(cursor)
            for value in check.operand, check.operand + 1, 0:
                field = check.number.encode(value)
                yield "byte_test value changed", data[:at] + field + data[at + len(field) :]


def _content_changes(
    content: Content, data: bytes, span: model.Span, cursor: int, rng: random.Random
) -> Iterator[tuple[str, bytes]]:
    start, end = span
    # Punctuation is often the protocol's own, and the message should stay well formed.
    plain = [at for at in range(start, end) if data[at : at + 1].isalnum()]
    at = rng.choice(plain or range(start, end))
    other = b"x" if data[at] in b"zZ" else b"z"
    yield "byte of a content changed", data[:at] + other + data[at + 1 :]
    if not content.nocase and data[at : at + 1].isalpha():
        yield "case changed", data[:at] + data[at : at + 1].swapcase() + data[at + 1 :]
    earliest, limit = content.window(cursor)
    if content.reach is not None:
        yield "window overstepped by one", data[:start] + FILLER * (limit - end + 1) + data[start:]
    if content.skip > 0:
        yield "one byte too early", data[: earliest - 1] + data[start:]
    if content.at_end:
        yield "byte after the end", data + FILLER
