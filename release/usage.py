"""A program's commands and options, read from the help that it makes of its own tables."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PROGRAMS = "pass-engine", "pass-agent", "pass-controller", "passctl"

# clap writes `-r <FILE>`, picocli `--data=DIR`, and the agent `--state DIR`.
_OPTION = re.compile(
    r"\ {2,6}(?P<names>-[\w-]+(?:,\ -[\w-]+)*)(?:\.\.\.)?"
    r"(?P<value>\[?=\S+ | \ \[?<\S+ | \ [A-Z\[][^a-z\s]+(?=\s|$))?"
    r"\s*(?P<text>.*)",
    re.VERBOSE,
)
_ARGUMENT = re.compile(r" {6}(?P<name>\[?[A-Z]\S*)\s*(?P<text>.*)")
_COMMAND = re.compile(r" {2}(?P<name>[a-z][\w-]*)(?:, [\w-]+)*\s+(?P<text>.*)")


@dataclass
class Term:
    """An option with its spellings, or an argument."""

    names: list[str]
    text: str
    value: str = ""

    @property
    def needs_value(self) -> bool:
        return bool(self.value) and not self.value.endswith("]")


@dataclass
class Command:
    words: list[str]
    text: str = ""
    synopsis: list[str] = field(default_factory=list)
    arguments: list[Term] = field(default_factory=list)
    options: list[Term] = field(default_factory=list)
    commands: list["Command"] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join(self.words)

    def option(self, name: str) -> Term | None:
        return next((option for option in self.options if name in option.names), None)

    def command(self, word: str) -> "Command | None":
        return next((command for command in self.commands if command.words[-1] == word), None)

    def family(self) -> Iterator["Command"]:
        """Itself, and all the commands below it."""
        yield self
        for command in self.commands:
            yield from command.family()


def output_of(*command: Path | str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def describe(program: Path) -> Command:
    if program.name == "passctl":
        return _passctl(program)
    top = _parse([program.name], output_of(program, "-h"))
    if program.name == "pass-engine":
        top.commands.append(_parse([*top.words, "explain"], output_of(program, "explain", "-h")))
    # The agent has one help for all its commands: their synopses say which options they take.
    for command in top.commands:
        if not command.options:
            takes = " ".join(line for line in top.synopsis if _names(line, command.words[-1]))
            command.options = [it for it in top.options if _names(takes, it.names[-1])]
    return top


def _names(text: str, word: str) -> bool:
    return word in re.findall(r"[\w-]+", text)


def _passctl(program: Path) -> Command:
    found: dict[str, Command] = {}
    for text in output_of(program, "all-help").split("\f")[:-1]:
        words = re.findall(r"Usage: ([a-z -]+[a-z])", text)[0].split()
        found[" ".join(words)] = _parse(words, text)
    for command in found.values():
        command.commands = [found[below.name] for below in command.commands]
    return found["passctl"]


def _parse(words: list[str], help_text: str) -> Command:
    command = Command(words)
    heading = ""
    # What an indented line goes on with.
    last: Term | Command = command
    for line in filter(str.strip, help_text.splitlines()):
        is_indented = line.startswith(" ")
        if line.startswith("Usage: "):
            command.synopsis.append(line.removeprefix("Usage: "))
        elif not is_indented and line.endswith(":"):
            heading = line
        elif not is_indented:
            command.text = f"{command.text} {line}".strip()
        elif line.split()[0] == words[0] and len(line) - len(line.lstrip()) == 2:
            (command.synopsis if heading == "Usage:" else command.examples).append(line.strip())
        elif heading == "Usage:":
            command.synopsis[-1] += " " + line.strip()
        elif found := _OPTION.fullmatch(line):
            value = re.sub(r"^(\[?)=|[<> ]", r"\1", found["value"] or "")
            last = Term(found["names"].split(", "), found["text"], value)
            command.options.append(last)
        elif heading == "Commands:" and (found := _COMMAND.fullmatch(line)):
            last = Command([*words, found["name"]], found["text"])
            command.commands.append(last)
        elif found := _ARGUMENT.fullmatch(line):
            last = Term([found["name"]], found["text"])
            command.arguments.append(last)
        elif line.startswith(" " * 7):
            last.text = f"{last.text} {line.strip()}".strip()
        else:
            raise ValueError(f"{command.name} --help has a line of an unknown form: {line}")
    return command
