"""What -r reads, and what becomes of input that is cut off, damaged or interrupted."""

import gzip
import lzma
import os
import signal
import struct

import pytest

from demo.engine import read_alerts
from demo.packets import Message, Side, tcp_flow, udp_frame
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


def pcapng(frames):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        length = struct.pack(">I", len(body) + 12)
        return struct.pack(">I", kind) + length + body + length

    section = block(0x0A0D0D0A, struct.pack(">IHHq", 0x1A2B3C4D, 1, 0, -1))
    packets = (block(6, struct.pack(">12xII", len(frame), len(frame)) + frame) for frame in frames)
    return section + block(1, struct.pack(">H6x", 1)) + b"".join(packets)


def zstd(data):
    """One frame with one stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress, zstd])
@pytest.mark.parametrize("form", [pcap, pcapng])
def test_each_format_is_read_from_a_file_and_from_stdin(engine, tmp_path, form, compress):
    capture = compress(form(split_flow()))
    from_file = engine.inspect(write(tmp_path / "nameless", capture), rule())
    from_stdin = engine.inspect("-", rule(), stdin=capture)
    for run in from_file, from_stdin:
        assert (run.status, run.stderr, run.sids, run.summary["packets"]) == (0, "", [1], 10)


def test_a_fifo_is_read_to_its_end(engine, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with start(tmp_path, "-r", "fifo") as process:
        (tmp_path / "fifo").write_bytes(pcap(split_flow()))
        assert process.wait() == 0
    assert len(read_alerts(tmp_path / "eve.json")) == 1


def test_a_flow_goes_on_across_a_folder_and_other_files_are_named(engine, tmp_path):
    folder, frames = tmp_path / "captures", split_flow()
    os.utime(write(folder / "z.pcap", pcap(frames[:5])), (1, 1))
    os.utime(write(folder / "a.pcap.gz", gzip.compress(pcap(frames[5:]))), (2, 2))
    write(folder / "notes.txt", "taken on Monday")
    run = engine.inspect(folder, rule())
    assert (run.status, run.sids) == (0, [1])
    assert run.summary["not_inspected"] == {"capture.not_a_capture": 1}
    assert run.stderr.startswith(f"warning: {folder}/notes.txt: is not a capture")


def test_ethernet_sll_and_sll2_give_equal_alerts(engine):
    sll, sll2 = (
        struct.pack("!HHH8xH", 0, 1, 6, 0x0800),
        struct.pack("!H2xIHBB8x", 0x0800, 1, 1, 0, 6),
    )
    alerts = []
    for link, header in (1, DATAGRAM[:14]), (113, sll), (276, sll2):
        frames = [header + frame[14:] for frame in split_flow()]
        [alert] = engine.inspect("-", rule(), stdin=pcap(frames, link)).checked().alerts
        del alert["flow"]["bytes_toserver"], alert["flow"]["bytes_toclient"]
        alerts.append(alert)
    assert alerts[0] == alerts[1] == alerts[2]


def test_an_unknown_link_type_fails_and_is_named(engine):
    run = engine.inspect("-", rule(), stdin=pcap([DATAGRAM], link=105))
    assert run.status == 1
    assert run.stderr.startswith("error: link type 105 (802.11) is not supported")


@pytest.mark.parametrize("megabytes", [4, pytest.param(200, marks=pytest.mark.long)])
def test_one_long_flow_gives_the_same_alerts_on_one_worker_and_on_two(engine, tmp_path, megabytes):
    bulk = [MARKER + bytes(1_000_000)] * megabytes
    pieces = [*bulk, b"the-st", b"raddler", bytes(3000)]
    flow = tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, piece) for piece in pieces])
    capture = write(tmp_path / "long.pcap", pcap(flow, seconds_apart=0))
    rules = rule(1) + "\n" + rule(2).replace("the-marker", "the-straddler")
    one, two = (engine.inspect(capture, rules, "--workers", n).checked() for n in (1, 2))
    assert (one.sids, one.alerts) == ([1] * megabytes + [2], two.alerts)
    shares = [worker["inspected_bytes"] for worker in two.summary["workers"]]
    assert (len(shares), sum(shares)) == (2, sum(map(len, pieces)))
    assert one.summary["not_inspected"] == two.summary["not_inspected"] == {}

    def is_shared():
        workers = engine.inspect(capture, rules, "--workers", 2).summary["workers"]
        return all(worker["inspected_bytes"] for worker in workers)

    # On a busy machine, a short run may be over before the second worker has had a turn.
    assert all(shares) or any(is_shared() for _ in range(100))


def test_a_cut_off_capture_keeps_its_alerts(engine):
    run = engine.inspect("-", rule(), stdin=pcap([DATAGRAM] * 3)[:-5])
    assert (run.status, run.sids) == (0, [1, 1])
    assert run.stderr == (
        "warning: standard input: at byte 160, packet 3: the capture is cut off; "
        "the 2 packets before that were inspected\n"
    )


@pytest.mark.parametrize("name", ["captures", "captures/a.pcap"])
def test_a_damaged_capture_keeps_its_alerts_and_fails(engine, tmp_path, name):
    write(tmp_path / "captures/a.pcap", pcap([DATAGRAM]) + b"\xff" * 64)
    run = engine.inspect(tmp_path / name, rule())
    assert (run.status, run.sids) == (1, [1])
    assert "a.pcap: at byte 92, packet 2: the capture is damaged" in run.stderr


@pytest.mark.parametrize(
    ("content", "complaint"), [(b"", "is empty"), (b"alert tcp", "is not a capture")]
)
def test_what_is_no_capture_fails(engine, content, complaint):
    run = engine.inspect("-", rule(), stdin=content)
    assert run.status == 1
    assert run.stderr.startswith(f"error: standard input: {complaint}")


def test_a_missing_capture_fails_before_the_rules_are_read(engine):
    run = engine.run("-r", "missing.pcap", "-S", "missing.rules")
    assert run.status == 1
    assert run.stderr == "error: missing.pcap: No such file or directory (os error 2)\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_one_signal_ends_a_silent_pipe_and_keeps_the_alerts(engine, tmp_path, number):
    filler = udp_frame(CLIENT, SERVER, bytes(1400))
    with start(tmp_path, "-r", "-") as process:
        # More than a pipe holds, so the engine is reading by the time that this returns.
        process.stdin.write(pcap([filler] * 200 + [DATAGRAM]))
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(timeout=60) == 130
        assert process.stderr.read() == b"warning: interrupted after 201 packets\n"
    assert len(read_alerts(tmp_path / "eve.json")) == 1
