"""contract.toml, read and checked."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

NOTICE = "Generated from protocol/contract.toml by `make generate`. Do not edit."


@dataclass(frozen=True)
class Item:
    name: str
    text: str
    number: int = 0
    advice: str = ""


@dataclass(frozen=True)
class Field:
    name: str
    at: int
    bits: int
    text: str = ""
    value: int | None = None

    @property
    def word(self) -> int:
        """The bits of the smallest integer type that holds it."""
        return next(word for word in (8, 16, 32, 64) if word >= self.bits)


@dataclass(frozen=True)
class Layout:
    name: str
    text: str
    fields: list[Field]

    @property
    def size(self) -> int:
        return sum(field.bits for field in self.fields) // 8

    @property
    def fixed(self) -> list[Field]:
        return [field for field in self.fields if field.value is not None]

    @property
    def variable(self) -> list[Field]:
        return [it for it in self.fields if it.value is None and it.name != "reserved"]


@dataclass(frozen=True)
class Contract:
    constants: list[Item]
    path: list[Item]
    drop_reasons: list[Item]
    uninspected: list[Item]
    enums: dict[str, list[Item]]
    layouts: list[Layout]

    @classmethod
    def read(cls, path: Path) -> Self:
        source = tomllib.loads(path.read_text())
        values = {name: it["value"] for name, it in source["constants"].items()}
        return cls(
            [Item(name, it["text"], it["value"]) for name, it in source["constants"].items()],
            items(source["path"]),
            numbered(source["drop_reasons"], first=1),
            items(source["uninspected"]),
            {name: numbered(table, first=0) for name, table in source["enums"].items()},
            [layout(name, table, values) for name, table in source["layouts"].items()],
        )


def items(table: dict[str, Any]) -> list[Item]:
    return [Item(name, **members) for name, members in table.items()]


def numbered(table: dict[str, Any], first: int) -> list[Item]:
    """The codecs rely on numbers without gaps."""
    for number, item in enumerate(items(table), first):
        if item.number != number:
            raise ValueError(f"{item.name} must have number {number}")
    return items(table)


def layout(name: str, table: dict[str, Any], constants: dict[str, int]) -> Layout:
    fields, at = [], 0
    for members in table["fields"]:
        value = members.get("value")
        fields.append(Field(**members | {"at": at, "value": constants.get(value, value)}))
        at += members["bits"]
    if at % 128:
        raise ValueError(f"contract.toml: {name} has {at} bits, which is no multiple of 16 bytes")
    return Layout(name, table["text"], fields)
