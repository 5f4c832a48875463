"""The manual's tables. Each follows a line such as `<!-- contract.toml: path -->`."""

import re
from collections.abc import Iterable
from pathlib import Path

from .contract import Contract, Field, Item

MARKED_TABLE = re.compile(r"(<!-- \w+\.toml: (\w+) -->\n)(?:\|.*\n)*")


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in [head, *rows]]
    return "".join([lines[0], "|---" * len(head) + "|\n", *lines[1:]])


def field_row(field: Field) -> list[str]:
    byte, bit = divmod(field.at, 8)
    name = "" if field.name == "reserved" else f"`{field.name}`"
    value = "" if field.value is None else f"`{field.value:#0{field.bits // 4 + 2}x}`. "
    place = f"{byte}.{bit}" if bit else str(byte)
    return [place, str(field.bits), name, value + (field.text or "Reserved")]


def reason_row(item: Item) -> list[str]:
    advice = f": {item.advice}" if item.advice else ""
    return [str(item.number), f"`drop.{item.name}`", item.text + advice]


def tables(contract: Contract) -> dict[str, str]:
    made = {
        "drop_reasons": table(
            ["number", "counter", "counts"], map(reason_row, contract.drop_reasons)
        )
    }
    for name, items in (contract.enums | {"path": contract.path}).items():
        rows = ([str(it.number), f"`{it.name.upper()}`", it.text] for it in items)
        made[name] = table([f"`{name}`", "name", "meaning"], rows)
    for layout in contract.layouts:
        head = ["byte.bit", "bits", "field", "meaning"]
        made[layout.name] = table(head, map(field_row, layout.fields))
    return made


def fill(page: Path, made: dict[str, str]) -> str:
    return MARKED_TABLE.sub(lambda found: found[1] + made[found[2]], page.read_text())
