"""What a rule can ask of one buffer."""

import re
from dataclasses import dataclass

UNBOUNDED = 1 << 30


class UnsupportedError(Exception):
    """No flow can be made for this rule; the message says why."""


@dataclass
class Content:
    data: bytes
    negated: bool = False
    nocase: bool = False
    relative: bool = False
    skip: int = 0  # offset or distance
    reach: int | None = None  # depth or within
    at_end: bool = False
    fast: bool = False

    def window(self, cursor: int) -> tuple[int, int]:
        """Where a match may start at the earliest, and end at the latest."""
        start = self.skip + (cursor if self.relative else 0)
        return max(start, 0), UNBOUNDED if self.reach is None else max(start + self.reach, 0)


@dataclass(frozen=True)
class Regex:
    pattern: re.Pattern[bytes]
    negated: bool
    relative: bool


@dataclass(frozen=True)
class Size:
    """bsize, urilen or dsize; both bounds are allowed values."""

    least: int
    most: int


@dataclass(frozen=True)
class DataAt:
    position: int
    negated: bool
    relative: bool


@dataclass(frozen=True)
class Number:
    """Where and how byte_test and byte_jump read."""

    width: int
    offset: int
    relative: bool
    little: bool
    base: int | None  # of a number in text

    def start(self, cursor: int) -> int:
        return self.offset + (cursor if self.relative else 0)

    def read(self, data: bytes, cursor: int) -> int | None:
        start = self.start(cursor)
        field = data[start : start + self.width] if self.width else data[start:]
        if start < 0 or not field or len(field) < self.width:
            return None
        if self.base is None:
            return int.from_bytes(field, "little" if self.little else "big")
        digits = re.match(rb"[0-9a-fA-F]+" if self.base == 16 else rb"[0-9]+", field)
        return int(digits[0], self.base) if digits else None

    def encode(self, value: int) -> bytes:
        if self.base is None:
            return (value % (1 << 8 * self.width)).to_bytes(
                self.width, "little" if self.little else "big"
            )
        return format(value, "x" if self.base == 16 else "d").zfill(self.width).encode()


@dataclass(frozen=True)
class ByteTest:
    number: Number
    operator: str
    operand: int

    def accepts(self, value: int) -> bool:
        results = {
            "<": value < self.operand,
            ">": value > self.operand,
            "<=": value <= self.operand,
            ">=": value >= self.operand,
            "&": bool(value & self.operand),
            "^": bool(value ^ self.operand),
        }
        result = results.get(self.operator.lstrip("!"), value == self.operand)
        return result != self.operator.startswith("!")


@dataclass(frozen=True)
class ByteJump:
    number: Number
    from_beginning: bool
    align: bool
    multiplier: int
    post_offset: int

    def target(self, value: int, cursor: int) -> int:
        jump = value * self.multiplier
        origin = 0 if self.from_beginning else self.number.start(cursor) + self.number.width
        return origin + jump + (-jump % 4 if self.align else 0) + self.post_offset


Check = Content | Regex | Size | DataAt | ByteTest | ByteJump
