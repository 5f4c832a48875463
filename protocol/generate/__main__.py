"""Run from the project's root: python3 -m protocol.generate [--check]."""

import argparse
import sys
from pathlib import Path

from . import applications, c, cases, markdown, p4, rust, verilog
from .contract import Contract
from .registers import c as register_c
from .registers import markdown as register_markdown
from .registers import verilog as register_verilog
from .registers.map import Map

ROOT = Path(__file__).resolve().parents[2]
MANUAL = ["protocol/wire.md", "protocol/target.md", "protocol/bmv2.md", "docs/chain.md"]
REGISTERS = "protocol/opennic.md"
APPLICATIONS = "docs/applications.md"


def outputs() -> dict[str, str]:
    contract = Contract.read(ROOT / "protocol/contract.toml")
    registers = Map.read(ROOT / "protocol/registers.toml")
    categories = applications.read(ROOT / "protocol/applications.toml")
    return {
        "sfunctions/protocol/src/contract.rs": rust.source(contract),
        "protocol/c/pass_contract.h": c.header(contract),
        "p4/contract.p4": p4.source(contract),
        "fpga/rtl/pass_contract.sv": verilog.source(contract),
        "protocol/vectors/target.json": cases.document(),
        **{page: markdown.fill(ROOT / page, markdown.tables(contract)) for page in MANUAL},
        "protocol/c/pass_registers.h": register_c.header(registers),
        "fpga/rtl/pass_registers.sv": register_verilog.package(registers),
        "fpga/rtl/pass_register_file.sv": register_verilog.module(registers),
        REGISTERS: markdown.fill(ROOT / REGISTERS, register_markdown.tables(registers)),
        "sfunctions/protocol/src/application_names.rs": applications.rust(categories),
        "protocol/c/pass_applications.h": applications.header(categories),
        APPLICATIONS: markdown.fill(ROOT / APPLICATIONS, applications.tables(categories)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file would change")
    check = parser.parse_args().check
    for name, text in outputs().items():
        path = ROOT / name
        if path.exists() and path.read_text() == text:
            continue
        if check:
            sys.exit(f"{name} does not follow from its source; run `make generate`")
        path.write_text(text)


main()
