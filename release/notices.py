"""Prints the licences and notices of the libraries that are built into the programs."""

import json
import re
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from release.manuals import REPOSITORY
from release.usage import output_of

_NOTICE = re.compile(r"(?i)(^|/)[\w-]*(licen[cs]e|notice|copying|copyright)[\w.-]*(?<!\.class)$")
_CRATES = "pass-engine", "pass-waf", "pass-sdk-c"
_MAVEN = Path.home() / ".m2/repository"


@dataclass(frozen=True)
class Library:
    name: str
    licence: str
    texts: list[bytes]


def crates() -> Iterator[Library]:
    options = "--locked", "--manifest-path", REPOSITORY / "sfunctions/Cargo.toml"
    packages = [f"--package={name}" for name in _CRATES]
    tree = output_of("cargo", "tree", *options, *packages, "--edges=normal", "--prefix=none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = output_of("rustc", "--print=host-tuple").strip()
    facts = output_of(
        "cargo", "metadata", *options, "--format-version=1", "--filter-platform", host
    )
    for crate in json.loads(facts)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in used:
            files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
            texts = [it.read_bytes() for it in files if _NOTICE.search(it.name) and it.is_file()]
            name = f"{crate['name']} {crate['version']} ({crate['repository'] or 'crates.io'})"
            yield Library(name, crate["license"] or "as below", texts)


def jars(prefix: Path) -> Iterator[Library]:
    poms = {pom.stem: pom for pom in _MAVEN.rglob("*.pom")}
    for stem, jar in sorted({it.stem: it for it in prefix.glob("lib/*/lib/*.jar")}.items()):
        if stem not in poms:
            sys.exit(f"{jar.name} has no POM under {_MAVEN}: run `make build` as this user")
        with zipfile.ZipFile(jar) as archive:
            texts = [archive.read(name) for name in archive.namelist() if _NOTICE.search(name)]
        yield Library(jar.name, _licence(poms, stem), texts)


def _licence(poms: dict[str, Path], stem: str) -> str:
    """A project that names none has its parent's."""
    project = ElementTree.parse(poms[stem]).getroot()
    if licences := project.findall("{*}licenses/{*}license"):
        named = (f"{it.findtext('{*}name')} {it.findtext('{*}url', '')}" for it in licences)
        return "; ".join(" ".join(licence.split()) for licence in named)
    parent = "-".join(
        project.findtext(f"{{*}}parent/{{*}}{it}", "") for it in ("artifactId", "version")
    )
    if parent not in poms:
        sys.exit(f"{poms[stem]} names no licence")
    return _licence(poms, parent)


def console() -> Library:
    text = (REPOSITORY / "controller/console/target/licences.txt").read_bytes()
    return Library("the console's JavaScript libraries", "as below", [text])


def main(prefix: Path) -> None:
    holders: dict[str, list[str]] = {}
    for library in *crates(), *jars(prefix), console():
        print(f"{library.name}: {library.licence}")
        for text in library.texts:
            holders.setdefault(text.decode(errors="replace").strip(), []).append(library.name)
    for notice, names in holders.items():
        print("", "=" * 79, *dict.fromkeys(names), "-" * 79, notice, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
