"""Compares the engine's identities with those of nDPI's own reader, from Debian's libndpi-bin.

python3 -m tests.traffic.applications CAPTURE...
"""

import json
import lzma
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory

from demo.engine import PROGRAM, Json

Flow = tuple[str, frozenset[tuple[str, int]]]

_END = r"\[?(\S+?)\]?:(\d+)"
# Only what it has told from the flow's own bytes.
_LINE = re.compile(
    rf"\s+\d+\s+(TCP|UDP) {_END} <?-> {_END} .*?\[proto: [\d.]+/(.+?)\].*Confidence: DPI\]"
)
_HOST = re.compile(r"Hostname/SNI: (.+?)\]")
_RENAMED = {"ftp_control": "ftp", "smbv1": "smb", "smbv23": "smb", "dce_rpc": "dcerpc"}
_WEB = "tls", "quic", "http"


def _flow(protocol: str, *ends: tuple[str, str | int]) -> Flow:
    return protocol, frozenset((str(ip_address(address)), int(port)) for address, port in ends)


def _name(theirs: str) -> str:
    name = re.sub("[^a-z0-9]", "_", theirs.lower()).strip("_")
    return _RENAMED.get(name, name)


def ours(capture: Path, folder: Path) -> dict[Flow, Json]:
    """The first identity of each flow."""
    rules = folder / "one.rules"
    rules.write_text("alert icmp any any -> any any (itype:99; sid:1;)\n")
    settings = "--set=outputs.eve-log.types=application", "--set=stream.midstream=true", "-knone"
    command: list[str | Path] = [PROGRAM, "-r", capture, "-S", rules, "-l", folder, *settings]
    subprocess.run(command, check=True, capture_output=True)
    found: dict[Flow, Json] = {}
    for it in map(json.loads, (folder / "eve.json").read_bytes().splitlines()):
        if it["event_type"] == "application":
            ends = (it["src_ip"], it["src_port"]), (it["dest_ip"], it["dest_port"])
            found.setdefault(_flow(it["proto"], *ends), it["application"])
    return found


def compare(capture: Path, identities: dict[Flow, Json]) -> Iterator[str]:
    listing = subprocess.check_output(["ndpiReader", "-v", "2", "-i", capture])
    for line in listing.decode(errors="replace").splitlines():
        if not (it := _LINE.match(line)):
            continue
        own = identities.get(_flow(it[1], (it[2], it[3]), (it[4], it[5])), {})
        names = [_name(part) for part in it[6].split(".")]
        if own.get("name", "unknown") == "unknown":
            yield "not identified"
        elif own["name"] == names[0 if names[0] in ("dns", "mdns", "llmnr") else -1]:
            yield "same application"
        else:
            yield "same protocol only" if own["protocol"] in names else "another protocol"
        if names[0] in _WEB and (host := _HOST.search(line)):
            yield "same host" if own.get("host") == host[1].lower() else "another host, or none"


def main() -> None:
    outcomes: Counter[str] = Counter()
    for path in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as folder:
            plain, content = Path(folder, "capture"), path.read_bytes()
            plain.write_bytes(lzma.decompress(content) if path.suffix == ".xz" else content)
            outcomes.update(compare(plain, ours(plain, Path(folder))))
    for outcome, count in outcomes.most_common():
        print(f"{count:6} {outcome}")


if __name__ == "__main__":
    main()
