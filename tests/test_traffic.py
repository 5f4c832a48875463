"""On real captures, PASS writes the records and raises the alerts that Suricata does."""

import lzma
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

import pytest

from demo import engine as program
from demo.engine import REPOSITORY
from tests import suricata
from tests.command_line import write
from tests.traffic import peer as suricata_once
from tests.traffic.compare import Comparison, read

pytestmark = pytest.mark.usefixtures("engine", "peer")

FEW = [
    "arkime-dns-tcp.pcap",
    "ndpi-starcraft_battle.pcap",
    "zeek-http-pipelined-requests.pcap",
    "zeek-ssh-single-conn.pcap",
    "zeek-tls-tls-expired-cert.pcap",
]
RULES = 'alert dns any any -> any any (msg:"a query"; dns.query; content:"battle"; sid:1;)'
DROPS = """
drop dns any any -> any any (msg:"a query"; dns.query; content:"battle"; sid:1;)
drop http any any -> any any (msg:"a request"; http.method; content:"GET"; sid:2;)
"""
KINDS = "flow", "http", "dns", "tls", "ssh", "fileinfo", "stats"

# The manual explains each of these patterns.
INCOMPARABLE = [
    *("timestamp", "flow_id", "pcap_cnt", "pkt_src", "parent_id", "metadata.flowbits", "pass.vni"),
    *("app_proto_*", "flow.reason", "tcp.*_max_regions", "fileinfo.start", "fileinfo.end"),
    *("smb.*", "smtp.*", "email.*", "ftp_data.*"),
    *("http.http2.*", "http.request_headers", "http.response_headers"),
    *("stats.uptime", "stats.detect.engines", "stats.app_layer.tx.*"),
]
# How often a field agrees on all captures together, at least. The manual explains the exceptions.
USUAL = 0.97
LESS = {
    "community_id": 0.8,
    "tcp.tc_gap": 0.85,
    "http.length": 0.95,
    "tls.ja4": 0.9,
    "tls.*": 0.93,
    "fileinfo.size": 0.93,
    "fileinfo.tx_id": 0.8,
    "stats.*": 0.85,
}


class Runs:
    """Both engines on each of some captures, with the same configuration and rules."""

    def __init__(self, shared: Path, names: Iterable[str], rules: Path, folder: Path) -> None:
        self.names, self._folder = list(names), folder
        captures = [unpack(shared, name, folder) for name in self.names]
        (folder / "suricata").mkdir()
        suricata_once.run(captures, rules, folder / "suricata")
        options = options_for(suricata_once.configuration(folder))
        for capture in captures:
            program.inspect(capture, rules, folder / "pass" / capture.name, *options).checked()

    def compare(self, kind: str, names: Iterable[str] = ()) -> Comparison:
        comparison = Comparison(kind)
        for name in names or self.names:
            comparison.add(name, *map(read, self.files(name, "eve.json")))
        return comparison

    def files(self, capture: str, name: str) -> list[Path]:
        return [self._folder / engine / capture / name for engine in ("suricata", "pass")]


def unpack(shared: Path, name: str, folder: Path) -> Path:
    return write(folder / name, lzma.decompress((shared / f"traffic/{name}.xz").read_bytes()))


def options_for(configuration: Path) -> list[object]:
    return ["-c", configuration, "--set", "outputs.from-config=yes", "-k", "none"]


def assert_alike(comparison: Comparison, usual: float, less: dict[str, float]) -> None:
    # Of the counters in `stats`, each engine has many that the other has not.
    fields = comparison.in_both if comparison.kind == "stats" else set(comparison.present)
    fields = {field for field in fields if not any(fnmatch(field, it) for it in INCOMPARABLE)}

    def least(field: str) -> float:
        return next((share for it, share in less.items() if fnmatch(field, it)), usual)

    unlike = sorted(field for field in fields if comparison.agreement(field) < least(field))
    assert comparison.share_paired >= usual and not unlike, comparison.describe(unlike)
    assert len(fields) >= 10


def test_records_are_suricatas_field_by_field(shared_data, tmp_path):
    # Suricata sometimes ends a flow early, on a busy machine, and logs its rest as another.
    for attempt in range(4):
        (folder := tmp_path / str(attempt)).mkdir()
        runs = Runs(shared_data, FEW, write(folder / "test.rules", RULES), folder)
        if runs.compare("flow").share_paired == 1:
            break
    for kind in KINDS:
        # The others have files that are cut off, which the engines see differently.
        names = ["zeek-http-pipelined-requests.pcap"] if kind == "fileinfo" else FEW
        assert_alike(runs.compare(kind, names), 1, {})
    theirs, ours = runs.files("ndpi-starcraft_battle.pcap", "fast.log")
    assert ours.read_text() == theirs.read_text() != ""


def test_drop_records_are_suricatas_field_by_field(shared_data, tmp_path):
    capture = unpack(shared_data, "ndpi-starcraft_battle.pcap", tmp_path)
    rules, configuration = write(tmp_path / "r", DROPS), suricata_once.configuration(tmp_path)
    # Suricata cannot be inline when it takes its captures through a socket.
    inline = "--simulate-ips", "--set", "stream.midstream=true"
    suricata.run(capture, rules, tmp_path, *inline, configuration=configuration)
    options = *options_for(configuration), *inline
    program.inspect(capture, rules, tmp_path / "pass", *options).checked()
    comparison = Comparison("drop")
    comparison.add(capture.name, read(tmp_path / "eve.json"), read(tmp_path / "pass/eve.json"))
    assert_alike(comparison, 1, {})


@pytest.mark.long
def test_every_capture_gives_suricatas_records_and_its_alerts_with_et_open(
    shared_data, et_open, tmp_path
):
    names = sorted(path.stem for path in (shared_data / "traffic").glob("*.xz"))
    runs = Runs(shared_data, names, et_open, tmp_path)
    for name in names:
        alerts = runs.compare("alert", [name])
        assert alerts.share_paired >= 0.99, alerts.describe([])
    assert runs.compare("alert").paired >= 50
    for kind in KINDS:
        assert_alike(runs.compare(kind), USUAL, LESS)
    for kind in "krb5", "quic", "smb", "smtp":
        records = runs.compare(kind)
        assert records.paired and records.share_paired >= USUAL, records.describe([])


def test_the_manual_names_every_field_that_may_differ():
    manual = (REPOSITORY / "docs/logs.md").read_text().partition("## Differences")[2]
    assert not {*INCOMPARABLE, *LESS} - set(re.findall(r"`([^`]+)`", manual))
