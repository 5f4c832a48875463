"""The demo finds each of its attacks once, and nothing in their harmless twins."""

import subprocess
import sys

import pytest

from demo.capture import RULES, write_capture
from demo.engine import REPOSITORY
from tests import suricata

EXPECTED = [
    (1000001, "203.0.113.5"),
    (1000002, "203.0.113.6"),
    (1000003, "203.0.113.7"),
    (1000005, "198.51.100.9"),
    (1000006, "10.0.0.66"),
    (1000007, "10.0.0.66"),
    (1000008, "10.0.0.66"),
    (1000009, "10.0.0.66"),
    (1000010, "198.51.100.80"),
    (1000011, "198.51.100.80"),
]


def sids_and_sources(alerts):
    return sorted((event["alert"]["signature_id"], event["src_ip"]) for event in alerts)


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.pcap"
    write_capture(path, download_size=2_000_000)
    return path


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_each_attack_raises_one_alert(engine, capture, workers):
    run = engine.inspect(capture, RULES, "--workers", workers, "-k", "all").checked()
    assert sids_and_sources(run.alerts) == EXPECTED


@pytest.mark.usefixtures("peer")
def test_suricata_raises_the_same_alerts(capture, tmp_path):
    assert sids_and_sources(suricata.alerts(capture, RULES, tmp_path)) == EXPECTED


@pytest.mark.usefixtures("engine")
def test_the_demo_shows_its_alerts_and_speeds(tmp_path):
    command = [sys.executable, "-m", "demo", "--megabytes", "1", "--work", tmp_path]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Root shell, cut across two segments" in done.stdout
    assert "Gbit/s" in done.stdout
    assert f"the same {len(EXPECTED)} alerts" in done.stdout
