"""The contract as Rust. The macros that it calls are in `sfunctions/protocol/src/layout.rs`."""

from collections.abc import Iterator

from .contract import NOTICE, Contract, Item, Layout


def camel(name: str) -> str:
    return name.title().replace("_", "")


def counters(name: str, text: str, prefix: str, items: list[Item]) -> Iterator[str]:
    yield from ("", "pass_counters::counters! {", f"    /// {text}.", f"    pub enum {name} {{")
    for it in items:
        yield f'        {camel(it.name)} => "{prefix}.{it.name}", "{it.text}", "{it.advice}";'
    yield from ("    }", "}")


def enum(name: str, items: list[Item]) -> Iterator[str]:
    yield from ("", "numbered! {", f"    {camel(name)} {{")
    for item in items:
        yield from (f"        /// {item.text}.", f"        {camel(item.name)} = {item.number},")
    yield from ("    }", "}")


def struct(layout: Layout, contract: Contract) -> Iterator[str]:
    yield from ("", "layout! {", f"    /// {layout.text}.")
    yield f"    {camel(layout.name)}[{layout.size}] {{"
    for field in layout.variable:
        integer = "bool" if field.bits == 1 else f"u{field.word}"
        kind = camel(field.name) if field.name in contract.enums else integer
        yield f"        /// {field.text}."
        yield f"        {field.name}: {kind} = {field.at}, {field.bits};"
    yield "    } fixed {"
    yield from (f"        {it.name}: {it.value:#x} = {it.at}, {it.bits};" for it in layout.fixed)
    yield from ("    }", "}")


def lines(contract: Contract) -> Iterator[str]:
    yield from (f"//! {NOTICE}", "", "use crate::layout::{layout, numbered};", "")
    for item in contract.constants:
        yield from (f"/// {item.text}.", f"pub const {item.name}: u32 = {item.number};")
    yield from ("", "/// The bits of a path.", "pub mod path {")
    for item in contract.path:
        yield f"    /// {item.text}."
        yield f"    pub const {item.name.upper()}: u8 = {item.number};"
    yield "}"
    dropped = "Why a packet was not forwarded"
    yield from counters("DropReason", dropped, "drop", contract.drop_reasons)
    yield from ("", "impl DropReason {", "    /// In the order of their numbers.")
    yield "    pub const ALL: &[Self] = &["
    yield from (f"        Self::{camel(item.name)}," for item in contract.drop_reasons)
    yield from ("    ];", "}")
    unseen = "Why a packet was forwarded without all the verdicts that its chain asks for"
    yield from counters("Uninspected", unseen, "open", contract.uninspected)
    for name, items in contract.enums.items():
        yield from enum(name, items)
    for layout in contract.layouts:
        yield from struct(layout, contract)


def source(contract: Contract) -> str:
    return "\n".join(lines(contract)) + "\n"
