"""The register map as tables of the manual."""

from ..markdown import table
from .map import Map


def tables(registers: Map) -> dict[str, str]:
    constants = ([f"`{it.name}`", f"`{it.number:#x}`", it.text] for it in registers.constants)
    commands = ([str(it.number), f"`{it.name.upper()}`", it.text] for it in registers.commands)
    made = {
        "constants": table(["constant", "value", "meaning"], constants),
        "commands": table(["`command`", "name", "does"], commands),
    }
    for block in registers.blocks:
        rows = (
            [f"`{it.at:#05x}`", str(it.bits), f"`{it.name}`", it.text] for it in block.registers
        )
        made[block.name] = table(["offset", "bits", f"in `{block.name}`", "meaning"], rows)
    return made
