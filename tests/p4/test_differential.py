"""The switch, with its host, against the soft target. sfunctions/differential does the work."""

import json
import lzma

import pytest

from demo.engine import REPOSITORY
from tests.p4.stand import WRITER
from tests.p4.switch import PIPELINE

PROGRAM = REPOSITORY / "build/test/pass-differential"
ROOMY, CRAMPED = 65536, 16
tables = pytest.mark.parametrize("flows", [ROOMY, CRAMPED])

STATES = "NONE SYN_SENT SYN_RECEIVED ESTABLISHED HALF_CLOSED CLOSING TIME_WAIT RESET"
METHODS = "GET HEAD POST PUT DELETE CONNECT OPTIONS TRACE PATCH"
REASONS = "policy state flow spoofed no_entry not_ip"
VERDICTS = "Pass Drop DropFlow BypassFlow Expect Inject"
EVERYTHING = {
    *(f"tcp_state {state}" for state in STATES.split()),
    *(f"http_method {method}" for method in METHODS.split()),
    *(f"drop_reason drop.{reason}" for reason in REASONS.split()),
    *(f"verdict {kind}" for kind in VERDICTS.split()),
    *("action TO_PORT", "action TO_CPU", "audited true", "resumed true", "flow claimed"),
}


def attempt(switch, *options):
    interfaces = "--interfaces", "to-inside", "to-outside", "link", "trace"
    writer = "--", WRITER, switch.address, PIPELINE
    return switch.host.attempt(PROGRAM, *interfaces, *options, *writer, patience=3600)


def play(switch, flows, *options):
    done = attempt(switch, "--flows", flows, *options)
    assert done.returncode == 0, done.stderr[-20000:]
    report = json.loads(done.stdout)
    print(f"{flows} flows: {report}")
    return report


def unpacked(shared_data, folder, count):
    """The smallest ones."""
    packed = sorted((shared_data / "traffic").glob("*.xz"), key=lambda it: it.stat().st_size)
    for path in packed[:count]:
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return [folder / path.stem for path in packed[:count]]


@tables
def test_the_vectors(bench_switch, flows):
    report = play(bench_switch, flows, "--vectors")
    assert report["classified"] > 0.8 * report["frames"]


def test_random_traffic(bench_switch):
    report = play(bench_switch, ROOMY, "--seeds", 1, 2, 3, "--frames", 2000)
    assert EVERYTHING - report["seen"].keys() == set()
    assert report["classified"] > 0.6 * report["frames"]


def test_random_traffic_through_a_table_of_16_flows(bench_switch):
    report = play(bench_switch, CRAMPED, "--seeds", 4, 5, "--frames", 1000)
    assert 0 < report["classified"] < report["frames"]


def test_real_captures(bench_switch, shared_data, tmp_path):
    report = play(
        bench_switch, ROOMY, "--frames", 100, "--captures", *unpacked(shared_data, tmp_path, 15)
    )
    assert report["classified"] > 0.9 * report["frames"] > 500


def test_a_planted_difference_is_found(bench_switch):
    done = attempt(bench_switch, "--seeds", 1, "--tamper")
    assert done.returncode == 1 and "but the soft target has" in done.stderr


@pytest.mark.long
@tables
def test_at_full_size(bench_switch, shared_data, tmp_path, flows):
    inputs = (
        "--vectors",
        "--seeds",
        *range(10, 50),
        "--captures",
        *unpacked(shared_data, tmp_path, None),
    )
    report = play(bench_switch, flows, "--frames", 2000, *inputs)
    assert report["frames"] >= 100_000
    assert EVERYTHING - report["seen"].keys() == set()
    assert ("pinhole claimed" if flows == ROOMY else "pinhole given") in report["seen"]
