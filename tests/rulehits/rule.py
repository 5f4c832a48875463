"""Reads rules, as far as is needed to make traffic for them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tests.rulehits import regex
from tests.rulehits.checks import (
    UNBOUNDED,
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

PAYLOAD = "payload"

_HEADER = re.compile(r"(?:alert|drop|reject) +(\S+) +(\S+) +(\S+) +[-<]> +(\S+) +(\S+) +\((.*)\)$")
_OPTION = re.compile(r"\s*([\w.-]+)\s*(?::\s*((?:\\.|[^;\\])*))?;")
_STICKY = re.compile(
    r"http[._]|dns[._]query|tls[._](sni|cert)|ja3s?[._]|file[._]data|base64_data|ssh[._]|pkt_data"
)
_ALIASES = {"file.data": "http.response_body", "pkt.data": PAYLOAD}
# The older keywords that move the content before them to a buffer, and their pcre flags.
_MODIFIERS = {
    "http_uri": ("http.uri", "U"),
    "http_raw_uri": ("http.uri.raw", "I"),
    "http_header": ("http.header", "H"),
    "http_raw_header": ("http.header.raw", "D"),
    "http_client_body": ("http.request_body", "P"),
    "http_server_body": ("http.response_body", "Q"),
    "http_method": ("http.method", "M"),
    "http_cookie": ("http.cookie", "C"),
    "http_user_agent": ("http.user_agent", "V"),
    "http_host": ("http.host", "W"),
    "http_stat_code": ("http.stat_code", "S"),
    "http_stat_msg": ("http.stat_msg", "Y"),
}


@dataclass(frozen=True)
class Rule:
    text: str
    protocol: str
    source: tuple[str, str]  # addresses, ports
    destination: tuple[str, str]
    options: list[tuple[str, str]] = field(repr=False)

    @property
    def sid(self) -> int:
        return int(self.option("sid"))

    def option(self, name: str) -> str:
        """The value of a keyword, or nothing if the rule lacks it."""
        return next((value for key, value in self.options if key == name), "")

    def flowbits(self, action: str) -> list[str]:
        uses = (_words(value) for key, value in self.options if key == "flowbits")
        return [words[1].split("|")[0] for words in uses if words[0] == action]

    def buffers(self) -> dict[str, list[Check]]:
        """The checks on each buffer, in the rule's order."""
        found: list[tuple[str, Check]] = []
        current = PAYLOAD
        for key, value in self.options:
            if key in _MODIFIERS:
                found[-1] = _MODIFIERS[key][0], found[-1][1]
            elif _STICKY.match(key):
                name = key if "." in key else key.replace("_", ".", 1)
                current = _ALIASES.get(name, name)
            elif key in (
                "nocase",
                "offset",
                "depth",
                "distance",
                "within",
                "startswith",
                "endswith",
                "fast_pattern",
            ):
                _modify(next(c for _, c in reversed(found) if isinstance(c, Content)), key, value)
            elif check := _check(key, value):
                found.append((_buffer_of(key, value) or current, check))
        buffers: dict[str, list[Check]] = {}
        for name, check in found:
            buffers.setdefault(name, []).append(check)
        return buffers


def parse(line: str) -> Rule | None:
    """None for comments, and whatever else is not a rule that can alert."""
    if not (header := _HEADER.match(line.strip())):
        return None
    options = [(key, value.strip()) for key, value in _OPTION.findall(header[6])]
    rule = Rule(line, header[1], (header[2], header[3]), (header[4], header[5]), options)
    return rule if rule.option("sid").isdigit() else None


def load(path: Path) -> list[Rule]:
    # Latin-1 maps each byte to itself, whatever the file's encoding.
    return [rule for line in path.read_text("latin-1").split("\n") if (rule := parse(line))]


def save(path: Path, rules: list[Rule]) -> None:
    path.write_text("".join(rule.text + "\n" for rule in rules), "latin-1")


def _words(value: str) -> list[str]:
    return [word.strip() for word in value.split(",")]


def _integer(text: str) -> int:
    try:
        return int(text, 16 if "0x" in text.lower() else 10)
    except ValueError:
        raise UnsupportedError("a number that comes from byte_extract") from None


def _buffer_of(key: str, value: str) -> str | None:
    """The buffer of a keyword that chooses its own."""
    if key == "pcre":
        flags = value.rpartition("/")[2]
        return next((name for name, flag in _MODIFIERS.values() if flag in flags), None)
    return {"dsize": PAYLOAD, "urilen": "http.uri"}.get(key)


def _check(key: str, value: str) -> Check | None:
    negated, bare = value.startswith("!"), value.lstrip("! ")
    match key:
        case "content":
            return Content(_content_bytes(bare[1:-1]), negated)
        case "pcre":
            source, _, letters = bare[2:-1].rpartition("/")
            return Regex(regex.compile_pcre(source, letters), negated, "R" in letters)
        case "bsize" | "dsize" | "urilen":
            return _size(_words(value)[0])
        case "isdataat":
            return DataAt(_integer(_words(bare)[0]), negated, "relative" in value)
        case "byte_test":
            width, operator, operand, offset, *flags = _words(value)
            return ByteTest(_number(width, offset, flags), operator, _integer(operand))
        case "byte_jump":
            width, offset, *flags = _words(value)
            named = {name: text for name, _, text in (flag.partition(" ") for flag in flags)}
            return ByteJump(
                _number(width, offset, flags),
                from_beginning="from_beginning" in flags,
                align="align" in flags,
                multiplier=_integer(named.get("multiplier", "1")),
                post_offset=_integer(named.get("post_offset", "0")),
            )
    return None


def _content_bytes(text: str) -> bytes:
    return b"".join(
        bytes.fromhex(part.replace(" ", ""))
        if index % 2
        else re.sub(r"\\(.)", r"\1", part).encode("latin-1")
        for index, part in enumerate(text.split("|"))
    )


def _modify(content: Content, key: str, value: str) -> None:
    content.relative |= key in ("distance", "within")
    content.nocase |= key == "nocase"
    content.at_end |= key == "endswith"
    content.fast |= key == "fast_pattern"
    if key in ("offset", "distance"):
        content.skip = _integer(value)
    elif key in ("depth", "within"):
        content.reach = _integer(value)
    elif key == "startswith":
        content.reach = len(content.data)


def _size(text: str) -> Size:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if len(numbers) == 2:
        return Size(numbers[0] + 1, numbers[1] - 1)
    if text.startswith("<"):
        return Size(0, numbers[0] - ("=" not in text))
    if text.startswith((">", "!")):
        return Size(numbers[0] + (not text.startswith(">=")), UNBOUNDED)
    return Size(numbers[0], numbers[0])


def _number(width: str, offset: str, flags: list[str]) -> Number:
    base = (16 if "hex" in flags else 10) if "string" in flags else None
    return Number(_integer(width), _integer(offset), "relative" in flags, "little" in flags, base)
