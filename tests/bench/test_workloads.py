"""The generated workloads are what they say, and their planted attacks are found."""

import itertools
import struct
from collections import Counter

import pytest

from demo.packets import write_timed_pcap
from tests.bench import fast_patterns
from tests.bench.traffic import content, crowd, elephants, patterns, reordered

BODIES = content.generated(6)
BODY_SIDS = {2017206, 2017207, 2024721}


@pytest.fixture(scope="module")
def rules(et_open):
    """Those that the attacks are written for."""
    sids = {2008983, 2012810, 2014169, 2034652, 2013381, 2036565, *BODY_SIDS}
    lines = et_open.read_text("latin-1").split("\n")
    return "\n".join(line for line in lines if any(f"sid:{sid};" in line for sid in sids))


def found(engine, capture, rules):
    """With checksums verified."""
    run = engine.inspect(capture, rules).checked()
    assert run.summary["not_inspected"] == {}
    return Counter(run.sids)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_web_elephant_has_attacks_in_requests_and_bodies(engine, rules, compressed):
    frames = list(elephants.web(BODIES, 24, compressed))
    assert any(b"coinhive" in frame for frame in frames) != compressed
    assert found(engine, frames, rules) == {2008983: 12, 2012810: 12} | dict.fromkeys(BODY_SIDS, 4)


def test_a_backup_has_attacks_in_its_stream(engine, rules):
    assert found(engine, elephants.backup(BODIES, 24), rules) == {2013381: 6, 2036565: 6}


def test_reordered_downloads_come_late_and_still_complete(engine, rules):
    frames = list(reordered.downloads(BODIES, 1))
    numbers = [struct.unpack_from("!I", frame, 38)[0] for frame in frames if len(frame) > 1000]
    late = sum(b < a for a, b in itertools.pairwise(numbers))
    assert 0.1 < late / len(numbers) < 0.3
    assert found(engine, frames, rules).total() == 1


def test_a_crowd_has_the_same_packets_in_any_number_of_waves(engine, rules, tmp_path):
    at_once, in_waves = list(crowd.flows(4)), list(crowd.flows(4, waves=2))
    assert Counter(frame for _, frame in at_once) == Counter(frame for _, frame in in_waves)
    write_timed_pcap(pcap := tmp_path / "crowd.pcap", at_once)
    assert found(engine, pcap, rules) == {2008983: 4, 2014169: 4, 2034652: 4}
    assert engine.inspect(pcap, rules).summary["flows"] == 4 * crowd.CONVERSATIONS


def test_fast_patterns_are_sent_unless_they_match_by_themselves(tmp_path):
    (tmp_path / "local.rules").write_text(
        'alert tcp any any -> any 21 (content:"marked"; fast_pattern; content:"passed!"; sid:1;)\n'
        'alert http any any -> any any (http.uri; content:"a"; content:"longest"; nocase; sid:2;)\n'
        'alert tcp any any -> any any (content:"enough"; sid:3;)\n'
        'alert tcp any any -> any any (content:!"negated"; sid:4;)\n'
    )
    read = fast_patterns.load(tmp_path / "local.rules")
    assert read == [
        (b"marked", False, "payload", 21, False),
        (b"longest", True, "http.uri", None, False),
        (b"enough", False, "payload", None, True),
    ]
    sent = b"".join(patterns.flows(read, 10))
    assert b"marked marked" in sent and b" /longest%20longest" in sent and b"enough" not in sent
