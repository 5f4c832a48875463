"""The contract as P4: constants, and a header type for each layout."""

from collections.abc import Iterator

from .contract import NOTICE, Contract, Field, Item, Layout


def constants(prefix: str, bits: int, items: list[Item]) -> Iterator[str]:
    yield ""
    for item in items:
        yield f"const bit<{bits}> {prefix.upper()}_{item.name.upper()} = {item.number};"


def member(field: Field) -> str:
    name = f"reserved_{field.at}" if field.name == "reserved" else field.name
    return f"    bit<{field.bits}> {name.replace('action', 'its_action')};"


def header(layout: Layout) -> Iterator[str]:
    name = layout.name.upper()
    yield from ("", f"// {layout.text}.", f"header {layout.name}_h {{")
    yield from map(member, layout.fields)
    yield from ("}", f"const int {name}_SIZE = {layout.size};")
    for field in layout.fixed:
        yield f"const bit<{field.bits}> {name}_{field.name.upper()} = {field.value:#x};"


def lines(contract: Contract) -> Iterator[str]:
    yield from (f"// {NOTICE}", "// `action` is a keyword, so that field is `its_action`.", "")
    yield from (f"const int {it.name} = {it.number}; // {it.text}" for it in contract.constants)
    widths = {field.name: field.bits for layout in contract.layouts for field in layout.fields}
    named = {"path": contract.path, "drop_reason": contract.drop_reasons} | contract.enums
    for name, items in named.items():
        yield from constants(name, widths.get(name, 8), items)
    for layout in contract.layouts:
        yield from header(layout)


def source(contract: Contract) -> str:
    return "\n".join(lines(contract)) + "\n"
