"""The names of applications.toml, for the engine, the agent and the manual."""

import tomllib
from pathlib import Path

from .c import macro
from .markdown import table

Categories = dict[str, list[str]]

NOTICE = "Generated from protocol/applications.toml by `make generate`. Do not edit."


def read(path: Path) -> Categories:
    return tomllib.loads(path.read_text())


def by_name(categories: Categories) -> list[tuple[str, str]]:
    return sorted((name, category) for category, names in categories.items() for name in names)


def rust(categories: Categories) -> str:
    rows = "".join(f'    ("{name}", "{category}"),\n' for name, category in by_name(categories))
    head = "/// Each with its category, by name.\npub const APPLICATIONS: &[(&str, &str)] = &["
    return f"//! {NOTICE}\n\n{head}\n{rows}];\n"


def header(categories: Categories) -> str:
    names = macro("PASS_APPLICATIONS", (f'"{name}",' for name, _ in by_name(categories)))
    kinds = macro("PASS_CATEGORIES", (f'"{category}",' for category in categories))
    return f"// {NOTICE}\n#pragma once\n\n{names[:-1]}\n\n{kinds[:-1]}\n"


def tables(categories: Categories) -> dict[str, str]:
    rows = ([f"`{category}`", ", ".join(names)] for category, names in categories.items())
    return {"names": table(["category", "applications"], rows)}
