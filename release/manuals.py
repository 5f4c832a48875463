"""Adds man pages, completions and the manual to the programs that are under a prefix."""

import argparse
import re
import shutil
from pathlib import Path

from release import completions
from release.man_pages import man_page
from release.usage import PROGRAMS, Command, describe, output_of

REPOSITORY = Path(__file__).resolve().parents[1]
_MANUAL = "*.md", "docs/*.md", "protocol/*.md"
_LINK = re.compile(r"\]\(([^)#:]+)[)#]")
# These have no options. A policy gives them their settings.
_FUNCTIONS = {
    "dlp": "Outside function that finds payment card numbers (docs/functions.md)",
    "waf": "Outside function that finds common attacks on web servers (docs/functions.md)",
}


def install(programs: Path, share: Path) -> None:
    version = output_of(programs / "pass-engine", "--version").split()[-1]
    for name in PROGRAMS:
        program = describe(programs / name)
        _place(share / f"man/man1/{name}.1").write_text(man_page(program, version))
        _place(share / f"zsh/site-functions/_{name}").write_text(completions.zsh(program))
        if name != "passctl":
            script = completions.bash(program)
            _place(share / f"bash-completion/completions/{name}").write_text(script)
    for name, text in _FUNCTIONS.items():
        run = [f"{it} --function {name}=pass-{name} ..." for it in ("pass-agent", "pass-engine")]
        function = Command([f"pass-{name}"], text, run)
        _place(share / f"man/man1/{function.name}.1").write_text(man_page(function, version))
    copy_manual(share / "doc/pass-ips")


def copy_manual(folder: Path) -> None:
    """With the files that it links to, such as the examples, which keep their places."""
    pages = {page for pattern in _MANUAL for page in REPOSITORY.glob(pattern)}
    linked = {
        (page.parent / link).resolve() for page in pages for link in _LINK.findall(page.read_text())
    }
    for file in pages | linked:
        shutil.copyfile(file, _place(folder / file.relative_to(REPOSITORY)))


def _place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python3 -m release.manuals", description=__doc__)
    parser.add_argument("prefix", type=Path)
    prefix = parser.parse_args().prefix
    install(prefix / "bin", prefix / "share")
