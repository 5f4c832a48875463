"""Every command that the manual shows or mentions has only the words that its program takes."""

import re

import pytest

from demo.engine import REPOSITORY
from tests.manual.pages import PAGES, commands

TARGETS = re.findall(r"^([a-z][\w-]*):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)


def unknown_words(words, programs):
    name, *rest = words
    if name == "make" and "-C" not in rest:
        return [
            word for word in rest if re.fullmatch(r"[a-z][a-z\d-]*", word) and word not in TARGETS
        ]
    if name not in programs:
        return []
    command, unknown, rest = programs[name], [], iter(rest)
    for word in rest:
        flag, equals, _ = word.partition("=")
        if option := command.option(flag):
            if option.needs_value and not equals:
                next(rest, None)
        elif below := command.command(word):
            command = below
        elif flag == "--help" or word == "-":
            continue
        elif word.startswith("-") or (word.islower() and not takes_arguments(command)):
            unknown.append(word)
    return unknown


def takes_arguments(command):
    is_of_agent = command.words[0] == "pass-agent" and len(command.words) > 1
    return command.arguments or is_of_agent


def test_the_manual_names_only_what_exists(programs):
    shown = [
        (page.name, words)
        for page in PAGES
        for statement in [*page.statements(), *page.mentions()]
        for words in commands(statement)
    ]
    assert {words[0] for _, words in shown} >= {"make", *programs}
    assert [(*it, found) for it in shown if (found := unknown_words(it[1], programs))] == []


@pytest.mark.parametrize(
    ("statement", "word"),
    [
        ("make demos", "demos"),
        ("sudo build/bin/pass-engine -r x --worker 2", "--worker"),
        ("pass-engine explain --sid 1 -T", "-T"),
        ("A=b pass-agent aply", "aply"),
        ("pass-agent status --policy P", "--policy"),
        ("true | passctl -t acme create tenants", "tenants"),
        ("passctl create token x --scope=y", "--scope=y"),
    ],
)
def test_a_slip_is_found(programs, statement, word):
    assert [it for words in commands(statement) for it in unknown_words(words, programs)] == [word]


def test_the_agents_help_lists_all_its_options(programs):
    """The other programs make their help from the table that they parse by."""
    source = (REPOSITORY / "agent/src/command/options.c").read_text()
    taken = {f"--{name}" for name in re.findall(r'\{"([\w-]+)", \w+_argument', source)}
    listed = {name for option in programs["pass-agent"].options for name in option.names}
    assert {name for name in listed if name.startswith("--")} == taken
