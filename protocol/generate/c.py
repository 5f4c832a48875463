"""The contract as a C header."""

from collections.abc import Iterable, Iterator

from .contract import NOTICE, Contract, Item, Layout


def enum(name: str, items: list[Item]) -> Iterator[str]:
    yield from ("", f"enum pass_{name} {{")
    for item in items:
        yield f"    PASS_{name.upper()}_{item.name.upper()} = {item.number}, // {item.text}"
    yield "};"


def macro(head: str, rows: Iterable[str]) -> str:
    return " \\\n    ".join([f"#define {head}", *rows])


def struct(layout: Layout, contract: Contract) -> Iterator[str]:
    name = f"PASS_{layout.name.upper()}"
    yield from ("", f"// {layout.text}.", f"struct pass_{layout.name} {{")
    rows = [f"FIXED({it.at}, {it.bits}, {it.value:#x})" for it in layout.fixed]
    for field in layout.variable:
        kind = "bool" if field.bits == 1 else f"uint{field.word}_t"
        yield f"    {kind} {field.name}; // {field.text}"
        most = (len(contract.enums.get(field.name, [])) or 1 << field.bits) - 1
        rows.append(f"FIELD({field.name}, {field.at}, {field.bits}, {most:#x})")
    yield from ("};", "", f"#define {name}_SIZE {layout.size}")
    yield "// FIXED(first bit, bits, value), FIELD(name, first bit, bits, highest value)"
    yield macro(f"{name}_LAYOUT(FIXED, FIELD)", rows)


def lines(contract: Contract) -> Iterator[str]:
    yield from (f"// {NOTICE}", "// clang-format off")
    yield from ("#ifndef PASS_CONTRACT_H", "#define PASS_CONTRACT_H", "")
    yield from ("#include <stdbool.h>", "#include <stdint.h>", "")
    yield from (f"#define PASS_{it.name} {it.number} // {it.text}" for it in contract.constants)
    yield from enum("path", contract.path)
    yield from enum("drop_reason", contract.drop_reasons)
    yield from ("", "// REASON(number, counter)")
    reasons = (f'REASON({it.number}, "drop.{it.name}")' for it in contract.drop_reasons)
    yield macro("PASS_DROP_REASONS(REASON)", reasons)
    for name, items in contract.enums.items():
        yield from enum(name, items)
    for layout in contract.layouts:
        yield from struct(layout, contract)
    yield from ("", "#endif")


def header(contract: Contract) -> str:
    return "\n".join(lines(contract)) + "\n"
