"""The register map as a package with a struct for each block, and as the register file."""

from collections.abc import Iterator

from ..verilog import constants
from .map import NOTICE, WORD_BITS, WORD_BYTES, Block, Map, Register


def member(register: Register) -> str:
    # `priority` is a keyword.
    return {"priority": "its_priority"}.get(register.name, register.name)


def kind(block: Block) -> str:
    return f"{block.like or block.name}_block_t"


def words(block: Block) -> Iterator[tuple[int, str, int]]:
    """Each word's offset, what it holds, and how many bits that has."""
    for register in block.registers:
        for index, low in enumerate(range(0, register.bits, WORD_BITS)):
            bits = min(WORD_BITS, register.bits - low)
            part = f"[{low}+:{bits}]" if register.words > 1 else ""
            yield register.at + WORD_BYTES * index, f"{block.name}.{member(register)}{part}", bits


def address_bits(registers: Map) -> int:
    return (registers.end - 1).bit_length()


def package_lines(registers: Map) -> Iterator[str]:
    yield from (f"// {NOTICE}", "", "// verilator lint_off UNUSEDPARAM", "package pass_registers;")
    for it in registers.constants:
        yield f"  localparam int OPENNIC_{it.name} = 'h{it.number:x};  // {it.text}"
    yield from ("", f"  typedef logic [{address_bits(registers) - 1}:0] register_t;")
    for block in registers.blocks:
        if block.name == "request":
            yield f"  localparam register_t COMMAND_REGISTER = 'h{block.registers[0].at:x};"
    yield from constants("command", 8, registers.commands)
    for block in (it for it in registers.blocks if not it.like):
        yield from ("", "  typedef struct packed {")
        for register in block.registers:
            width = f"[{register.bits - 1}:0] " * (register.bits > 1)
            yield f"    logic {width}{member(register)};"
        yield f"  }} {kind(block)};"
    yield from ("endpackage", "// verilator lint_on UNUSEDPARAM")


def ports(registers: Map) -> Iterator[str]:
    yield from ("input logic clk", "input logic rst", "input register_t address")
    yield from ("input logic writes", "input logic [31:0] written", "output logic [31:0] read")
    for block in registers.blocks:
        yield f"{'input' if block.writer == 'card' else 'output'} {kind(block)} {block.name}"
        if block.writer == "shared":
            yield f"input logic loads_{block.name}"
            yield f"input {kind(block)} loaded_{block.name}"


def module_lines(registers: Map) -> Iterator[str]:
    written = [block for block in registers.blocks if block.writer != "card"]
    yield from (f"// {NOTICE}", "//", "// `read` follows `address` by a cycle.")
    yield from ("module pass_register_file", "  import pass_registers::*;", "(")
    yield ",\n".join(f"    {port}" for port in ports(registers))
    yield from (");", "  always_ff @(posedge clk) begin", "    case (address)")
    for at, value, bits in (word for block in registers.blocks for word in words(block)):
        padded = value if bits == WORD_BITS else f"32'({value})"
        yield f"      'h{at:03x}: read <= {padded};"
    yield from ("      default: read <= 0;", "    endcase", "  end", "")
    yield from ("  always_ff @(posedge clk) begin", "    if (writes) begin", "      case (address)")
    for at, value, bits in (word for block in written for word in words(block)):
        yield f"        'h{at:03x}: {value} <= written[{bits - 1}:0];"
    yield from ("        default: ;", "      endcase", "    end")
    for name in (block.name for block in written if block.writer == "shared"):
        yield f"    if (loads_{name}) {name} <= loaded_{name};"
    yield f"    if (rst) {{{', '.join(block.name for block in written)}}} <= '0;"
    yield from ("  end", "endmodule")


def package(registers: Map) -> str:
    return "\n".join(package_lines(registers)) + "\n"


def module(registers: Map) -> str:
    return "\n".join(module_lines(registers)) + "\n"
