"""A plain reading of what checks mean. It steers the generator, and never judges an engine."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tests.rulehits.checks import ByteJump, ByteTest, Check, Content, DataAt, Regex, Size

Span = tuple[int, int]

_RETRIES = 8


def find(checks: Sequence[Check], data: bytes, cursor: int = 0) -> list[Span] | None:
    """Where each check is met; the end of a span is the cursor after it. None if one is not."""
    if not checks:
        return []
    for span in islice(spans(checks[0], data, cursor), _RETRIES):
        if (rest := find(checks[1:], data, span[1])) is not None:
            return [span, *rest]
        if not any(map(_uses_cursor, checks[1:2])):
            break
    return None


def meets(checks: Sequence[Check], data: bytes) -> bool:
    return find(checks, data) is not None


def _uses_cursor(check: Check) -> bool:
    """Whether a check reads the cursor or hands it on, so that another match may help."""
    return not isinstance(check, Content | Regex) or check.relative or check.negated


def spans(check: Check, data: bytes, cursor: int) -> Iterator[Span]:
    """Each way to meet one check."""
    holds = False
    match check:
        case Content() | Regex():
            found = _occurrences(check, data, cursor)
            if not check.negated:
                yield from found
                return
            holds = next(found, None) is None
        case Size():
            holds = check.least <= len(data) <= check.most
        case DataAt():
            # Relative to a match, the byte that follows it is number one.
            needed = cursor + check.position if check.relative else check.position + 1
            holds = (len(data) >= needed) != check.negated
        case ByteTest():
            value = check.number.read(data, cursor)
            holds = value is not None and check.accepts(value)
        case ByteJump():
            if (value := check.number.read(data, cursor)) is not None:
                cursor = check.target(value, cursor)
                holds = 0 <= cursor <= len(data)
    if holds:
        yield cursor, cursor


def _occurrences(check: Content | Regex, data: bytes, cursor: int) -> Iterator[Span]:
    if isinstance(check, Regex):
        origin = cursor if check.relative else 0
        for match in check.pattern.finditer(data[origin:]):
            yield origin + match.start(), origin + match.end()
        return
    needle, data = (check.data.lower(), data.lower()) if check.nocase else (check.data, data)
    start, end = check.window(cursor)
    if check.at_end:
        start = max(start, len(data) - len(needle))
    while (start := data.find(needle, start, end)) >= 0:
        yield start, start + len(needle)
        start += 1
