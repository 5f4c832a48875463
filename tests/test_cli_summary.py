"""The summary, the warnings that explain a lack of alerts, and outputs that cannot be written."""

import contextlib
import os
import pty
import resource
from pathlib import Path

import pytest

from demo.engine import read_alerts
from demo.packets import icmp_frame
from tests.command_line import (
    CLIENT,
    DATAGRAM,
    MARKER,
    SERVER,
    pcap,
    rule,
    split_flow,
    start,
    write,
)


def with_bad_checksums():
    """As a host that leaves them to its network card captures its own packets."""
    return [
        frame[:50] + b"\x12\x34" + frame[52:] if frame[26] == 10 else frame
        for frame in split_flow()
    ]


def test_the_summary_counts_traffic_and_ranks_alerts(engine):
    rules = rule(1, "alert tcp any any -> any any") + "\n" + rule(2)
    run = engine.inspect([*split_flow(), DATAGRAM], rules, "--workers", 2)
    lines = run.stdout.splitlines()
    assert lines[0].startswith("Rules     2 rules loaded, 0 rejected, in ")
    assert lines[1] == "Traffic   11 packets, 602 B, 2 flows"
    assert [line[:9] for line in lines[2:6]] == ["Speed    ", "Worker 0 ", "Worker 1 ", "Alerts   "]
    assert [line.strip() for line in lines[6:]] == [
        "2  sid 2 marker",
        "1  sid 1 marker",
        "Not inspected: nothing",
    ]
    assert [run.summary[key] for key in ("packets", "bytes", "flows", "alerts")] == [11, 602, 2, 3]
    assert sum(worker["packets"] for worker in run.summary["workers"]) == 11


def test_the_summary_counts_inspected_packets_by_type(engine):
    frames = [*split_flow(), DATAGRAM, DATAGRAM, DATAGRAM, icmp_frame(CLIENT, SERVER, b"")]
    summary = engine.inspect(frames, rule()).summary
    assert summary["inspected"].pop("jobs") == sum(it["jobs"] for it in summary["workers"]) > 0
    assert summary["inspected"] == {
        "tcp_syn": 1,
        "tcp_later": 9,
        "udp_first": 1,
        "udp_later": 2,
        "other": 1,
        "payload_bytes": 4 * len(MARKER),
        "tcp_messages": 0,
        "decoded_bytes": 0,
    }


def test_quiet_says_nothing_when_all_is_well(engine):
    run = engine.inspect([DATAGRAM], rule(), "--quiet")
    assert (run.output, run.sids) == ("", [1])


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
@pytest.mark.parametrize(
    ("frames", "counter", "flag"),
    [
        (with_bad_checksums(), "stream.bad_checksum_packets", "-k none"),
        (split_flow()[3:], "stream.no_handshake_bytes", "--set stream.midstream=true"),
    ],
)
def test_a_missed_alert_names_the_flag_that_finds_it(engine, frames, counter, flag, quiet):
    run = engine.inspect(frames, rule(), *quiet)
    assert run.sids == [] and counter in run.summary["not_inspected"] and flag in run.output
    helped = engine.inspect(frames, rule(), *flag.split())
    assert (helped.sids, helped.summary["not_inspected"]) == ([1], {})


def test_checksums_can_be_turned_off_in_yaml_and_on_again_by_k(engine, tmp_path):
    text = "pcap-file: {checksum-checks: no}\nstream: {checksum-validation: yes}\n"
    options = "-c", write(tmp_path / "suricata.yaml", text)
    assert engine.inspect(with_bad_checksums(), rule(), *options).sids == [1]
    assert engine.inspect(with_bad_checksums(), rule(), *options, "-k", "all").sids == []


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_short_snap_length_is_named(engine, quiet):
    run = engine.inspect("-", rule(), *quiet, stdin=pcap([DATAGRAM], snap=46))
    assert (run.sids, run.summary["not_inspected"]) == ([], {"decode.truncated": 1})
    assert "tcpdump -s 0" in run.output


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_traffic_wholly_outside_home_net_is_named(engine, quiet):
    rules = rule(header="alert ip any any -> $HOME_NET any")
    run = engine.inspect([DATAGRAM], rules, "--set", "HOME_NET=172.16.0.0/12", *quiet)
    assert (run.status, run.sids, run.summary["all_outside_home_net"]) == (0, [], True)
    assert "--set HOME_NET=" in run.stderr


def test_quiet_names_a_hole_in_the_capture_if_there_are_no_alerts(engine):
    frames = split_flow()
    run = engine.inspect(frames[:3] + frames[4:], rule(), "--quiet")
    assert run.stderr == "warning: 5 TCP bytes are missing from the capture\n"


def test_no_packets_and_no_rules_are_named(engine):
    assert engine.inspect([], rule()).stderr == "warning: the capture has no packets\n"
    assert engine.inspect([DATAGRAM], "# none").stderr.startswith("warning: there are no rules")


def test_alerts_are_appended_in_a_folder_that_is_made(engine, tmp_path):
    options = "-r", "-", "-S", write(tmp_path / "a.rules", rule()), "-l", tmp_path / "new/logs"
    for _ in range(2):
        engine.run(*options, stdin=pcap([DATAGRAM])).checked()
    assert len(read_alerts(tmp_path / "new/logs/eve.json")) == 2


def test_a_full_disk_fails_the_run(engine, tmp_path):
    (tmp_path / "eve.json").symlink_to("/dev/full")
    for options, what in [
        (["-l", tmp_path], "the alerts"),
        (["--simulate-ips", "-w", "/dev/full"], "the forwarded packets"),
        (["--summary-json", "/dev/full"], "/dev/full"),
    ]:
        run = engine.inspect([DATAGRAM], rule(), *options)
        assert run.status == 1
        assert run.stderr == f"error: cannot write {what}: No space left on device (os error 28)\n"


def test_a_log_folder_that_cannot_be_made_fails_the_run(engine, tmp_path):
    run = engine.inspect([DATAGRAM], rule(), "-l", write(tmp_path / "file", "") / "logs")
    assert run.status == 1
    assert run.stderr.startswith(f"error: cannot open {tmp_path}/file/logs/eve.json: ")


def test_a_closed_stdout_is_no_error(engine, tmp_path):
    with start(tmp_path, "-r", "-") as process:
        process.stdout.close()
        process.stdin.write(pcap([DATAGRAM]))
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_a_full_stdout_fails_but_costs_no_other_output(engine, tmp_path):
    with Path("/dev/full").open("wb") as full:
        process = start(tmp_path, "-r", "-", "--summary-json", "summary.json", stdout=full)
    _, errors = process.communicate(pcap([DATAGRAM]))
    assert process.returncode == 1 and errors.startswith(b"error: cannot write to standard output")
    assert '"alerts": 1,' in (tmp_path / "summary.json").read_text()


def test_a_terminal_shows_progress_and_clears_it(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with start(tmp_path, "-r", "-", stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(pcap([DATAGRAM]))
        process.stdin.flush()
        shown = b""
        while b"B/s" not in shown:
            shown += os.read(screen, 1024)
        process.communicate()
    with contextlib.suppress(OSError):
        while rest := os.read(screen, 1024):
            shown += rest
    os.close(screen)
    assert shown.endswith(b"\x1b[2K")


def test_a_limited_address_space_is_enough(engine, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    process = start(tmp_path, "-r", "-", "--workers", 2, preexec_fn=limit)
    _, errors = process.communicate(pcap(split_flow()))
    assert (process.returncode, errors, len(read_alerts(tmp_path / "eve.json"))) == (0, b"", 1)
