"""The plugin, with its host, against the soft target. sfunctions/differential does the work."""

import json
import subprocess

import pytest

from tests.fpga.card import WRITER, simulator
from tests.p4.test_differential import EVERYTHING, PROGRAM, unpacked

# By size: its flows, and its highest fid.
SIZES = {"": (4096, 30), "cramped": (16, 30), "full": (65536, 2046)}
FLIPS = "flip amid frames"


def attempt(folder, size, *options):
    flows, fid = SIZES[size]
    card = "--simulator", simulator(size), folder / "card", "--flows", flows, "--highest-fid", fid
    command = PROGRAM, *card, *options, "--", WRITER, folder / "card"
    return subprocess.run(list(map(str, command)), capture_output=True, text=True)


def play(folder, size, *options):
    done = attempt(folder, size, *options)
    assert done.returncode == 0, done.stderr[-20000:]
    report = json.loads(done.stdout)
    print({**report, "lengths": len(report["lengths"])})
    return report


def test_the_vectors(folder):
    report = play(folder, "", "--vectors")
    assert report["classified"] > 0.8 * report["frames"]


def test_random_traffic_and_frames_of_many_lengths(folder):
    report = play(folder, "", "--seeds", 1, 2, 3, "--lengths", 191)
    assert EVERYTHING | {FLIPS} <= report["seen"].keys()
    assert report["classified"] > 0.6 * report["frames"]
    assert {60, 9600} <= set(report["lengths"])


def test_random_traffic_through_a_table_of_16_flows(folder):
    report = play(folder, "cramped", "--seeds", 4, 5, "--frames", 1000)
    assert 0 < report["classified"] < report["frames"]


def test_a_planted_difference_is_found(folder):
    done = attempt(folder, "", "--seeds", 1, "--tamper")
    assert done.returncode == 1 and "but the soft target has" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize("size", ["", "cramped"], ids=["roomy", "cramped"])
def test_a_million_frames_and_every_length(folder, size):
    report = play(
        folder, size, "--vectors", "--lengths", 1, "--seeds", *range(40), "--frames", 25_000
    )
    assert report["frames"] > 1_000_000 and report["seen"][FLIPS] > 100
    assert report["seen"].keys() >= EVERYTHING
    assert report["classified"] > (0.1 if size else 0.4) * report["frames"]
    assert set(range(60, 9601)) <= set(report["lengths"])


@pytest.mark.long
def test_real_captures_at_the_default_sizes(folder, shared_data):
    """They all have the same settings, and so need only one RESET of a million cycles."""
    report = play(folder, "full", "--captures", *unpacked(shared_data, folder, None))
    assert report["classified"] > 0.9 * report["frames"] > 20_000
