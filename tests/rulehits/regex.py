"""Makes strings that a rule's regular expression is likely to match."""

import contextlib
import functools
import importlib
import random
import re
import signal
import string
import warnings
from collections.abc import Iterator
from typing import Any

from tests.rulehits.checks import UnsupportedError

# The standard library's own parser has no public name, and so no type stubs.
_PARSER: Any = importlib.import_module("re._parser")

_FLAGS = {"i": re.IGNORECASE, "s": re.DOTALL, "m": re.MULTILINE, "x": re.VERBOSE}
_ESCAPES = {r"\z": r"\Z", r"\Z": "$", r"\e": r"\x1b", r"\h": r"[ \t]", r"\R": r"\r\n"}
_TOKEN = re.compile(r"\\x\{\w+\}|\\x[0-9a-fA-F]{0,2}|\\.|\(\?<(?![=!])|\(\?-?[ism]+\)", re.DOTALL)
_CATEGORIES = {
    "DIGIT": frozenset(string.digits.encode()),
    "SPACE": frozenset(string.whitespace.encode()),
    "WORD": frozenset((string.ascii_letters + string.digits + "_").encode()),
}
_PATIENCE_SECONDS = 3
_EVERY_BYTE = frozenset(range(256))
# Of the bytes that a class allows, those of the earliest group survive most protocols.
_PREFERRED = (
    frozenset((string.ascii_lowercase + string.digits).encode()),
    frozenset(string.ascii_uppercase.encode()),
    frozenset(range(0x20, 0x7F)),
    _EVERY_BYTE,
)


def compile_pcre(source: str, flags: str) -> re.Pattern[bytes]:
    translated = ("^" if "A" in flags else "") + _TOKEN.sub(_translate, source)
    options = sum(option for letter, option in _FLAGS.items() if letter in flags)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(translated.encode("latin-1"), options)
    except re.error:
        raise UnsupportedError("a regex that Python cannot read") from None


def _translate(match: re.Match[str]) -> str:
    token = match[0]
    if token.startswith(r"\x"):
        return rf"\x{int(token[2:].strip('{}') or '0', 16):02x}"
    if token.startswith("(?"):
        return "(?P<" if token == "(?<" else ""
    return _ESCAPES.get(token, token)


@contextlib.contextmanager
def patience() -> Iterator[None]:
    """Python's matcher has no limit on backtracking, but a signal can interrupt it."""

    def give_up(*_: object) -> None:
        raise UnsupportedError("a regex that backtracks without end")

    # CPU time, so that a busy machine gives up on the same rules as an idle one.
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def anchors(pattern: re.Pattern[bytes]) -> tuple[bool, bool]:
    """Whether it seems tied to the start, and to the end."""
    source = pattern.pattern
    return source.lstrip(b"(?:").startswith(b"^"), source.rstrip(b")").endswith((b"$", rb"\Z"))


def sample(pattern: re.Pattern[bytes], rng: random.Random) -> bytes:
    """Assertions are mostly left to chance, so the caller must test the result."""
    return _Sampler(rng).sequence(_tree(pattern))


@functools.lru_cache(maxsize=64)
def _tree(pattern: re.Pattern[bytes]) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return _PARSER.parse(pattern.pattern, pattern.flags)


class _Sampler:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._groups: dict[int, bytes] = {}
        self._spells_lookaheads = rng.random() < 0.3

    def sequence(self, nodes: Any) -> bytes:
        return b"".join(self._node(str(kind), value) for kind, value in nodes)

    def _node(self, kind: str, value: Any) -> bytes:
        match kind:
            case "LITERAL":
                return bytes([value])
            case "NOT_LITERAL":
                return self._one_of(_EVERY_BYTE - {value})
            case "ANY":
                return self._one_of(_EVERY_BYTE)
            case "IN":
                return self._one_of(_members(tuple(value)))
            case "BRANCH":
                return self.sequence(self._rng.choice(value[1]))
            case "SUBPATTERN":
                self._groups[value[0]] = self.sequence(value[3])
                return self._groups[value[0]]
            case "ATOMIC_GROUP":
                return self.sequence(value)
            case "GROUPREF":
                return self._groups.get(value, b"")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = value
                count = min(most, least + self._rng.choice((0, 0, 1, 1, 2, 5)))
                return b"".join(self.sequence(body) for _ in range(count))
            case "ASSERT" if self._spells_lookaheads:
                return self.sequence(value[1])
        return b""

    def _one_of(self, allowed: frozenset[int]) -> bytes:
        choices = _best(allowed)
        return bytes([self._rng.choice(choices)]) if choices else b""


@functools.cache
def _best(allowed: frozenset[int]) -> list[int]:
    return next((sorted(allowed & group) for group in _PREFERRED if allowed & group), [])


@functools.cache
def _members(items: tuple[tuple[Any, Any], ...]) -> frozenset[int]:
    members: set[int] = set()
    for kind, value in items:
        match str(kind):
            case "LITERAL":
                members.add(value)
            case "RANGE":
                members.update(range(value[0], value[1] + 1))
            case "CATEGORY":
                category = _CATEGORIES[str(value).rpartition("_")[2]]
                members |= _EVERY_BYTE - category if "_NOT_" in str(value) else category
    return _EVERY_BYTE - members if str(items[0][0]) == "NEGATE" else frozenset(members)
