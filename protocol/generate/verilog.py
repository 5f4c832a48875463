"""The contract as a SystemVerilog package. A struct's first field is its most significant."""

from collections.abc import Iterator

from .contract import NOTICE, Contract, Item, Layout


def constants(prefix: str, bits: int, items: list[Item]) -> Iterator[str]:
    yield ""
    for item in items:
        name = f"{prefix}_{item.name}".upper()
        yield f"  localparam logic [{bits - 1}:0] {name} = {bits}'d{item.number};"


def struct(layout: Layout) -> Iterator[str]:
    name = layout.name.upper()
    yield from ("", f"  // {layout.text}.", "  typedef struct packed {")
    for field in layout.fields:
        width = f"[{field.bits - 1}:0] " * (field.bits > 1)
        # `sequence` is a keyword.
        own = {"reserved": f"reserved_{field.at}", "sequence": "sequence_number"}
        yield f"    logic {width}{own.get(field.name, field.name)};"
    yield from (f"  }} {layout.name}_t;", f"  localparam int {name}_SIZE = {layout.size};")
    for it in layout.fixed:
        value = f"{it.bits}'h{it.value:x}"
        yield f"  localparam logic [{it.bits - 1}:0] {name}_{it.name.upper()} = {value};"


def lines(contract: Contract) -> Iterator[str]:
    yield from (f"// {NOTICE}", "", "// verilator lint_off UNUSEDPARAM", "package pass_contract;")
    shared = (it for it in contract.constants if not it.name.startswith("BMV2"))
    yield from (f"  localparam int {it.name} = {it.number};  // {it.text}" for it in shared)
    widths = {field.name: field.bits for layout in contract.layouts for field in layout.fields}
    named = {"path": contract.path, "drop_reason": contract.drop_reasons} | contract.enums
    for name, items in named.items():
        yield from constants(name, widths.get(name, 8), items)
    for layout in contract.layouts:
        yield from struct(layout)
    yield from ("endpackage", "// verilator lint_on UNUSEDPARAM")


def source(contract: Contract) -> str:
    return "\n".join(lines(contract)) + "\n"
