"""Finds the test data that is kept outside the repository: rules, captures and their tools."""

import lzma
import os
import re
from pathlib import Path

from demo.engine import BUILD, REPOSITORY

ROOT = Path(os.environ.get("PASS_SHARED", REPOSITORY.parent / "shared")).absolute()
TOOLS = ROOT / "tools"
ABSENT = f"the shared test data is not in {ROOT} (PASS_SHARED names another place)"


def present() -> bool:
    return TOOLS.is_dir()


def et_open() -> Path:
    """Emerging Threats Open, unpacked once."""
    packed, plain = ROOT / "rules/et-open.rules.xz", BUILD / "et-open.rules"
    if not plain.exists() or plain.stat().st_mtime < packed.stat().st_mtime:
        BUILD.mkdir(exist_ok=True)
        partial = plain.with_suffix(f".{os.getpid()}")
        partial.write_bytes(lzma.decompress(packed.read_bytes()))
        partial.replace(plain)
    return plain


def snort_community(version: int) -> str:
    """With the rules that are commented out."""
    packed = (ROOT / f"rules/snort{version}-community.rules.xz").read_bytes()
    return re.sub(r"(?m)^# ?alert ", "alert ", lzma.decompress(packed).decode("latin-1"))
