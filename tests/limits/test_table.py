"""Each row of docs/limits.md names a test, and settings and counters that exist."""

import os
import re
from pathlib import Path

import pytest

from demo.engine import REPOSITORY
from tests.limits import test_files, test_traffic

CASES = {
    "test_the_edge": test_traffic.EDGES,
    "test_a_capture": test_files.CAPTURES,
    "test_rules": test_files.RULES,
    "test_a_policy": test_files.POLICIES,
}
TEST = re.compile(
    r"(?:^def (?=test_)|#\[test\]\s+fn |@(?:Test|\w+Source(?:\([^)]*\))?)\s+void |^TEST\()"
    r"(\w+)[()]",
    re.MULTILINE,
)


@pytest.fixture(scope="module")
def rows():
    blocks = (REPOSITORY / "docs/limits.md").read_text().split("\n\n")
    first_table = next(block for block in blocks if block.startswith("|")).splitlines()
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in first_table)
    header, _, *body = cells
    found = [dict(zip(header, row, strict=True)) for row in body if not row[0].startswith("**")]
    assert len(found) > 100
    return found


@pytest.fixture(scope="module")
def sources():
    texts = []
    for room in "agent", "controller", "sfunctions", "tests":
        for folder, subfolders, names in os.walk(REPOSITORY / room):
            if {"Cargo.toml", "pom.xml", "package.json"} & set(names):
                subfolders[:] = set(subfolders) - {"target", "node_modules"}
            texts += [
                Path(folder, it).read_text() for it in names if re.search(r"\.(rs|py|java|c)$", it)
            ]
    return "\n".join(texts)


def test_each_row_has_a_test_and_each_edge_a_row(rows, sources):
    named = {row["test"].strip("`°"): row["limit"] for row in rows}
    edges = {f"{test}[{case}]" for test, cases in CASES.items() for case in cases}
    known = edges | set(TEST.findall(sources))
    assert [limit for test, limit in named.items() if test not in known] == []
    assert edges - set(named) == set()


def test_the_settings_and_counters_exist(rows, sources):
    names = (
        re.findall("`(.+?)`", row[column]) for row in rows for column in ("setting", "counter")
    )
    missing = {name for cell in names for name in cell if f'"{name}"' not in sources}
    assert missing == set()


def test_an_edge_of_traffic_is_tried_with_its_rows_counter(rows):
    counters = {row["test"]: row["counter"] for row in rows}
    for case, edge in test_traffic.EDGES.items():
        assert f"`{edge.counter}`" in counters[f"`test_the_edge[{case}]`"]
