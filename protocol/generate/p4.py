"""The contract as P4: constants, and a header or a list of fields for each layout."""

from collections.abc import Iterator

from .c import macro
from .contract import NOTICE, Contract, Field, Item, Layout

IN_REGISTERS = {"flow_state", "flow_end"}
# The program needs only some of them.
CONST = '@noWarn("unused") const'


def constants(prefix: str, bits: int, items: list[Item]) -> Iterator[str]:
    yield ""
    for item in items:
        yield f"{CONST} bit<{bits}> {prefix.upper()}_{item.name.upper()} = {item.number};"


def name_of(field: Field) -> str:
    return {"reserved": f"reserved_{field.at}", "action": "its_action"}.get(field.name, field.name)


def record(layout: Layout) -> Iterator[str]:
    """For p4/record.p4."""
    rows = (f"FIELD({name_of(field)}, {field.bits})" for field in layout.fields)
    yield from ("", f"// {layout.text}.", macro(f"{layout.name.upper()}_FIELDS(FIELD)", rows))
    yield f"{CONST} int {layout.name.upper()}_SIZE = {layout.size};"


def header(layout: Layout) -> Iterator[str]:
    name = layout.name.upper()
    yield from ("", f"// {layout.text}.", f"header {layout.name}_h {{")
    yield from (f"    bit<{field.bits}> {name_of(field)};" for field in layout.fields)
    yield from ("}", f"{CONST} int {name}_SIZE = {layout.size};")
    for field in layout.fixed:
        yield f"{CONST} bit<{field.bits}> {name}_{field.name.upper()} = {field.value:#x};"


def lines(contract: Contract) -> Iterator[str]:
    yield from (f"// {NOTICE}", "// `action` is a keyword, so that field is `its_action`.", "")
    yield from (f"{CONST} int {it.name} = {it.number}; // {it.text}" for it in contract.constants)
    widths = {field.name: field.bits for layout in contract.layouts for field in layout.fields}
    named = {"path": contract.path, "drop_reason": contract.drop_reasons} | contract.enums
    for name, items in named.items():
        yield from constants(name, widths.get(name, 8), items)
    for layout in contract.layouts:
        yield from record(layout) if layout.name in IN_REGISTERS else header(layout)


def source(contract: Contract) -> str:
    return "\n".join(lines(contract)) + "\n"
