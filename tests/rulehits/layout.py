"""Lays out bytes that meet all the checks on one buffer, by making attempts and testing them."""

import random
import re
from dataclasses import dataclass

from tests.rulehits import model, regex
from tests.rulehits.checks import (
    ByteJump,
    ByteTest,
    Check,
    Content,
    DataAt,
    Number,
    Regex,
    Size,
    UnsupportedError,
)

FILLER = b"q"

_ATTEMPTS = 24
_LARGEST = 1 << 17
_LARGEST_SPLICED = 300


@dataclass(frozen=True)
class Shape:
    """What a buffer must look like for its protocol to carry it."""

    start: bytes = b""  # how it begins, unless a check says otherwise
    field: bytes = b"(?!)"  # a regex for contents that open a field...
    separator: bytes = b""  # ...and so must follow this
    lower_case: bool = False
    trimmed: bytes = b""  # bytes that are lost at either end

    def protect(self, data: bytes) -> bytes:
        before, after = (FILLER * (data[end] in self.trimmed) for end in (0, -1))
        return before + data + after


_HEADER_LINES = Shape(field=rb"[A-Z][\w-]+:", separator=b"\r\n", trimmed=b" ")
_HEADER_VALUE = Shape(trimmed=b" ")
_DISTINGUISHED_NAME = Shape(field=rb"([A-Z]{1,2}|emailAddress)=", separator=b", ")
_SHAPES = {
    "http.uri": Shape(start=b"/"),
    "http.uri.raw": Shape(start=b"/"),
    "dns.query": Shape(trimmed=b"."),
    "http.host": Shape(lower_case=True, trimmed=b"."),
    "http.user_agent": _HEADER_VALUE,
    "http.content_type": _HEADER_VALUE,
    "http.cookie": _HEADER_VALUE,
    "http.accept": _HEADER_VALUE,
    "http.header": _HEADER_LINES,
    "http.header.raw": _HEADER_LINES,
    "http.start": _HEADER_LINES,
    "http.header_names": Shape(start=b"\r\n", field=rb"\w", separator=b"\r\n"),
    "tls.cert_subject": _DISTINGUISHED_NAME,
    "tls.cert_issuer": _DISTINGUISHED_NAME,
}


def lay_out(buffer: str, checks: list[Check], rng: random.Random) -> bytes:
    """Bytes that meet the checks; failing that, the last attempt, which is still worth sending."""
    shape = _SHAPES.get(buffer, Shape())
    patterns = [c for c in checks if isinstance(c, Regex) and not c.negated and not c.relative]
    data = b""
    for attempt in range(_ATTEMPTS):
        canvas = _Canvas(shape, rng, tight=attempt % 4 >= 2)
        if patterns and attempt % 2:
            canvas.begin_with(rng.choice(patterns), checks)
        for check in checks:
            canvas.add(check)
        data = canvas.finish(checks)
        for candidate in shape.protect(data), data:
            if model.meets(checks, candidate):
                return candidate
    return data


class _Canvas:
    """Bytes being placed. A gap stays free for later checks, and is filled at the end."""

    def __init__(self, shape: Shape, rng: random.Random, tight: bool) -> None:
        self._shape, self._rng = shape, rng
        self._tight = tight  # overlap where possible, and leave no room to spare
        self._bytes = bytearray()
        self._taken = bytearray()
        self._cursor = 0

    def begin_with(self, check: Regex, checks: list[Check]) -> None:
        """Starts from a match of the regex, as when it describes the buffer as a whole."""
        text = regex.sample(check.pattern, self._rng)
        if not regex.anchors(check.pattern)[0] and not text.startswith(self._shape.start):
            text = self._shape.start + text
        kept: list[Check] = [check]
        for content in checks:
            if isinstance(content, Content) and not content.negated:
                wanted = [*kept, content]
                if (spliced := _splice(text, content.data, wanted)) is not None:
                    text, kept = spliced, wanted
        self._put(0, text)
        self._tight = True

    def add(self, check: Check) -> None:
        if isinstance(check, Regex) or (self._tight and isinstance(check, Content)):
            met = next(model.spans(check, bytes(self._bytes), self._cursor), None)
            if met and self._bytes:
                self._cursor = met[1]
                return
        match check:
            case Content(negated=False):
                self._add_content(check)
            case Regex(negated=False):
                self._add_regex(check)
            case DataAt(negated=False):
                self._grow(check.position + 1 + (self._cursor if check.relative else 0))
            case ByteTest():
                self._add_byte_test(check)
            case ByteJump():
                self._add_byte_jump(check)

    def finish(self, checks: list[Check]) -> bytes:
        start = self._shape.start
        data = bytes(self._bytes) or start or FILLER
        least = max((check.least for check in checks if isinstance(check, Size)), default=0)
        if not (padding := FILLER * (min(least, _LARGEST) - len(data))):
            return data
        cuts = [len(data), *range(len(start), min(len(data), _LARGEST_SPLICED))]
        padded = [data[:cut] + padding + data[cut:] for cut in cuts]
        padded.append(start + (padding[len(start) :] or FILLER) + data)
        return next((text for text in padded if model.meets(checks, text)), padded[0])

    def _add_content(self, content: Content) -> None:
        data = content.data
        if content.nocase and self._shape.lower_case:
            data = data.lower()
        elif content.nocase and not self._tight and self._rng.random() < 0.25:
            data = data.swapcase()
        earliest, end = content.window(self._cursor)
        latest = end - len(data)
        if content.reach is not None and not self._tight and self._rng.random() < 0.5:
            # The far edge of a window is where engines are off by one.
            earliest = max(earliest, latest if content.relative or not self._shape.start else 0)
        elif not self._tight and not content.relative and len(self._bytes) <= latest:
            earliest = max(earliest, len(self._bytes))
        self._place(data, earliest, latest)

    def _add_regex(self, check: Regex) -> None:
        text = regex.sample(check.pattern, self._rng)
        origin = self._cursor if check.relative else 0
        if regex.anchors(check.pattern)[0]:
            self._put(origin, text)
            self._cursor = origin + len(text)
        else:
            self._place(text, origin if self._tight else max(origin, len(self._bytes)), _LARGEST)

    def _place(self, data: bytes, earliest: int, latest: int) -> None:
        """Puts data at the first place that is free, or that already holds the same bytes."""
        start, separator = self._shape.start, self._shape.separator
        if not self._bytes and not data.startswith(start) and latest >= len(start):
            self._put(0, start)
        places = range(earliest, min(latest, _LARGEST) + 1)
        at = next((at for at in places if self._fits(at, data)), earliest)
        if start == data[:1] == self._bytes[at - 1 : at] and at < latest and not self._tight:
            at += 1  # a path loses its doubled slashes
        opens_field = at > 0 and re.match(self._shape.field, data)
        if opens_field and at >= len(self._bytes) and not self._bytes.endswith(separator):
            apart = max(at, len(self._bytes) + len(separator))
            if apart <= latest:
                self._put(apart - len(separator), separator)
                at = apart
        self._put(at, data)
        self._cursor = at + len(data)

    def _add_byte_test(self, check: ByteTest) -> None:
        present = check.number.read(bytes(self._bytes), self._cursor)
        operand, old = check.operand, present or 0
        # Tests of single bits often share a byte, so the other bits are kept.
        values = [old | operand, old & ~operand] if "&" in check.operator else []
        values += [operand, operand + 1, max(operand - 1, 0)]
        if present is not None and any(self._taken[check.number.start(self._cursor) :][:1]):
            values.insert(0, present)
        self._write(check.number, next(filter(check.accepts, values), operand))

    def _add_byte_jump(self, check: ByteJump) -> None:
        start = check.number.start(self._cursor)
        value = check.number.read(bytes(self._bytes), self._cursor)
        is_free = not all(self._taken[start : start + check.number.width])
        if value is None or is_free or value > _LARGEST:
            beyond = max(len(self._bytes), start + check.number.width)
            value = beyond if check.from_beginning else self._rng.choice((0, 4, 8))
            self._write(check.number, value)
        self._cursor = min(max(check.target(value, self._cursor), 0), _LARGEST)
        self._grow(self._cursor)

    def _write(self, number: Number, value: int) -> None:
        self._put(max(number.start(self._cursor), 0), number.encode(value))

    def _fits(self, at: int, data: bytes) -> bool:
        there = zip(data, self._bytes[at:], self._taken[at:], strict=False)
        return all(new == old or not taken for new, old, taken in there)

    def _put(self, at: int, data: bytes) -> None:
        self._grow(at + len(data))
        self._bytes[at : at + len(data)] = data
        self._taken[at : at + len(data)] = b"\1" * len(data)

    def _grow(self, size: int) -> None:
        if size > 2 * _LARGEST:
            raise UnsupportedError("a very large buffer")
        missing = max(size - len(self._bytes), 0)
        self._bytes += FILLER * missing
        self._taken += bytes(missing)


def _splice(text: bytes, piece: bytes, checks: list[Check]) -> bytes | None:
    """The text with the piece in place of some part of it, such that the checks are met."""
    if model.meets(checks, text):
        return text
    if len(text) > _LARGEST_SPLICED:
        return None
    for replaced in range(min(len(piece) + 2, len(text)) + 1):
        for at in range(len(text) - replaced + 1):
            if model.meets(checks, spliced := text[:at] + piece + text[at + replaced :]):
                return spliced
    return None
