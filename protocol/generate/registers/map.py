"""registers.toml, read and checked."""

import tomllib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from ..contract import Item, numbered

NOTICE = "Generated from protocol/registers.toml by `make generate`. Do not edit."
WORD_BITS, WORD_BYTES = 32, 4


@dataclass(frozen=True)
class Register:
    name: str
    at: int
    bits: int
    text: str

    @property
    def words(self) -> int:
        return -(-self.bits // WORD_BITS)

    @property
    def end(self) -> int:
        return self.at + WORD_BYTES * self.words


@dataclass(frozen=True)
class Block:
    name: str
    writer: str
    like: str | None
    registers: list[Register]


@dataclass(frozen=True)
class Map:
    constants: list[Item]
    commands: list[Item]
    blocks: list[Block]

    @classmethod
    def read(cls, path: Path) -> Self:
        source = tomllib.loads(path.read_text())
        blocks = [block(name, source["blocks"]) for name in source["blocks"]]
        for before, after in pairwise(blocks):
            if before.registers[-1].end > after.registers[0].at:
                raise ValueError(f"registers.toml: {before.name} runs into {after.name}")
        constants = source["constants"].items()
        return cls(
            [Item(name, it["text"], it["value"]) for name, it in constants],
            numbered(source["commands"], first=1),
            blocks,
        )

    @property
    def end(self) -> int:
        return self.blocks[-1].registers[-1].end


def block(name: str, tables: dict[str, Any]) -> Block:
    table = tables[name]
    registers, at = [], table["at"]
    for members in tables[table.get("like", name)]["registers"]:
        registers.append(Register(at=at, **members))
        at = registers[-1].end
    return Block(name, table["writer"], table.get("like"), registers)
