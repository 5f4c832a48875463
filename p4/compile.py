"""Compiles the P4 program, and keeps the P4Info that is checked in beside it true.

That file starts with a hash of the source that it was compiled from. So a machine without p4c can
still tell that somebody has changed the program and never compiled it.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOM = Path(__file__).resolve().parent
PROGRAM, P4INFO = "pass.json", "pass.p4info.txtpb"
COMPILER = "p4c-bm2-ss"


def stamp(room: Path) -> str:
    digest = hashlib.sha256()
    for source in sorted(room.glob("*.p4")):
        digest.update(source.name.encode() + b"\0" + source.read_bytes() + b"\0")
    return f"# Compiled by `make build-p4` from sources with SHA-256 {digest.hexdigest()}\n"


def is_current(p4info: Path, room: Path) -> bool:
    return p4info.exists() and p4info.read_text().startswith(stamp(room))


def without_places(member: dict[str, Any]) -> dict[str, Any]:
    """They are only for BMv2's debug log, and name the folder that it was compiled in."""
    return {name: it for name, it in member.items() if name not in ("source_info", "program")}


def compile_into(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program, p4info = Path(scratch, PROGRAM), Path(scratch, P4INFO)
        command = [COMPILER, "--Werror", "-o", str(program), "--p4runtime-files", str(p4info)]
        if subprocess.run([*command, "pass.p4"], cwd=ROOM, check=False).returncode != 0:
            sys.exit("p4: the program does not compile")
        compiled = json.loads(program.read_text(), object_hook=without_places)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PROGRAM).write_text(json.dumps(compiled, separators=(",", ":")))
        (folder / P4INFO).write_text(stamp(ROOM) + p4info.read_text())


def build(folder: Path) -> None:
    if not is_current(folder / P4INFO, ROOM):
        if not shutil.which(COMPILER):
            for stale in (PROGRAM, P4INFO):
                (folder / stale).unlink(missing_ok=True)
            print(f"p4: not compiled, because p4c's {COMPILER} is not on the PATH (docs/p4.md)")
            return
        compile_into(folder)
    if not is_current(ROOM / P4INFO, ROOM):
        shutil.copyfile(folder / P4INFO, ROOM / P4INFO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--into", type=Path, metavar="FOLDER")
    what.add_argument("--check", action="store_true", help="fail if the P4Info is out of date")
    arguments = parser.parse_args()
    if arguments.into:
        build(arguments.into)
    elif not is_current(ROOM / P4INFO, ROOM):
        sys.exit(f"p4/{P4INFO} is of another program: run `make build-p4` with p4c, and commit it")


if __name__ == "__main__":
    main()
