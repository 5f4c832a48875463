"""A program's man page, in roff."""

import re

from release.usage import PROGRAMS, Command, Term


def man_page(program: Command, version: str) -> str:
    lines = [
        f'.TH {_plain(program.name.upper())} 1 "" "PASS {version}" "PASS Manual"',
        ".nh",
        ".ad l",
        ".SH NAME",
        f"{_plain(program.name)} \\- {_plain(program.text.rstrip('.'))}",
        ".SH SYNOPSIS",
        *_each_apart(program.synopsis),
    ]
    if program.options:
        lines += [".SH OPTIONS", *_terms(program.options)]
    if program.commands:
        lines.append(".SH COMMANDS")
    for command in list(program.family())[1:]:
        own = [option for option in command.options if option not in program.options]
        lines += [f".SS {_plain(command.name)}", *_each_apart(command.synopsis)]
        lines += [".PP", _plain(command.text), *_terms(command.arguments + own)]
    if examples := dict.fromkeys(line for each in program.family() for line in each.examples):
        lines += [".SH EXAMPLES", *_each_apart(list(examples))]
    others = [f"\\fB{_plain(name)}\\fR(1)" for name in PROGRAMS if name != program.name]
    lines += [".SH SEE ALSO", ", ".join(others), ".PP"]
    lines.append(_plain("The manual begins at README.md, in share/doc/pass-ips."))
    return "\n".join(lines) + "\n"


def _each_apart(commands: list[str]) -> list[str]:
    return [line for command in commands for line in (".PP", _plain(command))]


def _terms(terms: list[Term]) -> list[str]:
    lines = []
    for term in terms:
        names = ", ".join(f"\\fB{_plain(name)}\\fR" for name in term.names)
        value = f" \\fI{_plain(term.value)}\\fR" if term.value else ""
        lines += [".TP", names + value, _plain(term.text) or "\\&"]
    return lines


def _plain(text: str) -> str:
    """So that nothing is taken for a request, or printed as a character that no shell knows."""
    spelt = {"\\": "\\e", "-": "\\-", "'": "\\(aq", "`": "\\(ga", '"': "\\(dq", "~": "\\(ti"}
    return re.sub(r"^\.", r"\\&.", "".join(spelt.get(letter, letter) for letter in text))
