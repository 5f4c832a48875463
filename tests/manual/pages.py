"""The manual's pages, with the commands and the links in them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from demo.engine import REPOSITORY

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_PLACES = "*.md", "docs/*.md", "protocol/*.md"


@dataclass(frozen=True)
class Page:
    path: Path

    @property
    def name(self) -> str:
        return str(self.path.relative_to(REPOSITORY))

    def _tokens(self) -> list[Token]:
        return _MARKDOWN.parse(self.path.read_text())

    def _spans(self) -> list[Token]:
        return [span for token in self._tokens() for span in token.children or []]

    def links(self) -> list[str]:
        found = (span.attrs.get("href") or span.attrs.get("src") for span in self._spans())
        return [str(link) for link in found if link]

    def anchors(self) -> set[str]:
        """As GitHub names them."""
        tokens, names = self._tokens(), set()
        for place, token in enumerate(tokens):
            if token.type == "heading_open":
                text = "".join(span.content for span in tokens[place + 1].children or [])
                name = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
                numbered = (f"{name}-{number}" for number in range(1, len(tokens)))
                names.add(next(it for it in (name, *numbered) if it not in names))
        return names

    def blocks(self, language: str) -> list[str]:
        return [it.content for it in self._tokens() if it.type == "fence" and it.info == language]

    def statements(self) -> Iterator[str]:
        """What is to be typed. An indented block may be something else, such as output."""
        for token in self._tokens():
            if token.type == "code_block" or token.info in ("sh", "console"):
                prompted = re.findall(r"^\$ (.*)", token.content, re.MULTILINE)
                yield from prompted or _statements(token.content)

    def mentions(self) -> list[str]:
        return [span.content for span in self._spans() if span.type == "code_inline"]


def _statements(script: str) -> Iterator[str]:
    """Lines, joined where a quote or a backslash goes on."""
    pending = ""
    for line in script.replace("\\\n", "").splitlines():
        pending += line
        if words(pending) is None:
            pending += "\n"
        else:
            yield pending
            pending = ""
    yield from pending.splitlines()


def words(statement: str) -> list[str] | None:
    """With the shell's operators as words of their own. None if a quote is open."""
    lexer = shlex.shlex(statement, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return None


def commands(statement: str) -> Iterator[list[str]]:
    """Each of a pipeline or a list, from its program's own name on."""
    command: list[str] = []
    for word in *(words(statement) or []), ";":
        if not word.strip("|&;()<>"):
            if command:
                yield command
            command = []
        elif command:
            command.append(word)
        elif word != "sudo" and not re.match(r"\w+=", word):
            command.append(re.sub(r"^\S*bin/", "", word))


PAGES = [Page(path) for place in _PLACES for path in sorted(REPOSITORY.glob(place))]
