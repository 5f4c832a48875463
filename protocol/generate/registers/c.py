"""The register map as a C header."""

from collections.abc import Iterator

from ..c import enum
from .map import NOTICE, Map


def lines(registers: Map) -> Iterator[str]:
    yield from (f"// {NOTICE}", "// clang-format off")
    yield from ("#ifndef PASS_REGISTERS_H", "#define PASS_REGISTERS_H", "")
    for it in registers.constants:
        yield f"#define PASS_OPENNIC_{it.name} {it.number:#x} // {it.text}"
    yield f"#define PASS_OPENNIC_SIZE {registers.end:#x} // Bytes of registers"
    yield from enum("command", registers.commands)
    yield from ("", "// Each register's offset from PASS_OPENNIC_BASE, and its width.")
    for block in registers.blocks:
        yield ""
        for register in block.registers:
            name = f"PASS_REG_{block.name}_{register.name}".upper()
            comment = f" // {register.text}" if register.text else ""
            yield f"#define {name} {register.at:#05x}{comment}"
            yield f"#define {name}_BITS {register.bits}"
    yield from ("", "#endif")


def header(registers: Map) -> str:
    return "\n".join(lines(registers)) + "\n"
