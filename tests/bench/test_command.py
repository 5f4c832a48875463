"""`python3 -m tests.bench` measures, saves, and prints again. No test here judges a speed."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from demo import capture
from demo.engine import REPOSITORY, RunError
from tests.bench import own, runs, stages
from tests.bench.peer import Peer
from tests.bench.table import Row


@pytest.fixture
def pcap(tmp_path):
    capture.write_capture(tmp_path / "demo.pcap", 100_000)
    return tmp_path / "demo.pcap"


@pytest.fixture
def bench(pcap, tmp_path):
    def run(*options):
        command = [sys.executable, "-m", "tests.bench", "--rules", capture.RULES, "--pcap", pcap]
        command += ["--results", tmp_path / "results.json", "--runs", "1", *options]
        return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)

    return run


def test_parts_add_up_and_are_shown_again_without_measuring(bench, pcap, tmp_path):
    assert bench("--only", "scaling").returncode == 0
    measured = bench("--only", "startup", "hyperscan")
    for words in "demo.pcap, Gbit/s on 2 workers", "cold start", "bare Hyperscan", "time goes":
        assert words in measured.stdout, measured.stderr

    hyperscan = json.loads((tmp_path / "results.json").read_text())["parts"]["hyperscan"][
        "demo.pcap"
    ]
    assert 100_000 < hyperscan["figures"]["payload_bytes"] < hyperscan["figures"]["bytes"]
    assert hyperscan["figures"]["matches"] > 0

    pcap.write_bytes(b"")
    assert bench("--show", "--plot", tmp_path / "plot.svg").stdout == measured.stdout
    assert "demo.pcap" in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()


def test_a_part_that_fails_leaves_the_others_their_results(bench, pcap):
    pcap.write_bytes(b"no capture")
    done = bench("--only", "scaling", "startup")
    assert done.returncode == 1
    assert "these parts failed, as shown above: scaling" in done.stderr
    assert "warm start" in done.stdout


def test_a_race_gives_speed_memory_and_the_start_of_suricata(peer, bench):
    done = bench("--only", "race", "startup")
    for row in "Gbit per CPU-second +Suricata", "peak MB +Suricata", "seconds +Suricata's start":
        assert re.search(row, done.stdout), done.stderr


def test_one_suricata_reads_a_capture_twice_alike_and_refuses_a_bad_one(peer, pcap, tmp_path):
    (tmp_path / "bad.pcap").write_bytes(b"no capture")
    with Peer(capture.RULES) as suricata:
        first, second = (suricata.run(pcap).alerts for _ in range(2))
        assert first == second and first.total() > 5
        assert own.measure(pcap, capture.RULES, 1, suricata)["alerts"] == first.total()
        with pytest.raises(RunError, match="Suricata"):
            suricata.run(tmp_path / "bad.pcap")


@pytest.mark.parametrize(
    ("gain", "recall", "met"), [(4.0, 0.99, True), (3.99, 1.0, False), (9.0, 0.98, False)]
)
def test_a_target_needs_both_the_gain_and_the_same_alerts(gain, recall, met):
    assert runs.judged(Row("mix", "", "", gain), 4, 100, 1.0, recall).met is met


def test_the_serial_share_leaves_out_reading_and_counts_an_unknown_stage():
    shares = {"read": 0.5, "track": 0.03, "commit": 0.01, "new": 0.06, "scan": 0.4}
    assert [(row.result, row.met) for row in stages.serial_rows(shares)] == [
        ("8.0%", True),
        ("20.0%", False),
    ]
