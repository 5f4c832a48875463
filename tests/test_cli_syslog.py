"""Alerts to syslog. Every receiver here is a socket of the test's own."""

import contextlib
import json
import re
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from demo.packets import Message, Side, tcp_flow, udp_frame
from tests.command_line import CLIENT, DATAGRAM, MARKER, SERVER, pcap, rule, start, write
from tests.live.process import PATIENCE

LINE = (
    "[1:1:0] marker [Classification: (null)] [Priority: 3] {UDP} 10.0.0.1:40000 -> 192.0.2.5:7000"
)
LOST = "syslog.lost_alerts"


@pytest.fixture
def path() -> Iterator[Path]:
    """A socket's path must be short."""
    with tempfile.TemporaryDirectory(prefix="pass-") as folder:
        yield Path(folder, "log")


def to(address: object, **settings: str) -> list[str]:
    pairs = ({"enabled": "yes", "address": address} | settings).items()
    return [word for key, value in pairs for word in ("--set", f"outputs.syslog.{key}={value}")]


def receiver(address: Path | None, kind: int = socket.SOCK_DGRAM) -> socket.socket:
    """On a free port of loopback, if it has no path."""
    made = socket.socket(socket.AF_UNIX if address else socket.AF_INET, kind)
    made.settimeout(PATIENCE)
    made.bind(str(address) if address else ("127.0.0.1", 0))
    if kind == socket.SOCK_STREAM:
        made.listen()
    return made


def all_lines(listener: socket.socket) -> list[bytes]:
    with listener.accept()[0] as connection, connection.makefile("rb") as stream:
        return stream.readlines()


def test_the_local_socket_gets_a_line_for_each_alert(engine, path):
    with receiver(path) as daemon:
        run = engine.inspect([DATAGRAM], rule(), *to(path), "--set", "outputs.eve-log.types=all")
        assert len(run.checked().alerts) == 1
        head, text = daemon.recv(1000).decode().split(": ", 1)
        assert re.fullmatch(r"<174>Jun 1[56] \d\d:\d\d:\d\d pass-engine\[\d+\]", head)
        assert text == LINE
        daemon.setblocking(False)
        with pytest.raises(BlockingIOError):
            daemon.recv(1000)


def test_a_remote_receiver_gets_rfc_5424(engine):
    with receiver(None) as daemon:
        address = f"udp://127.0.0.1:{daemon.getsockname()[1]}"
        options = to(address, identity="ids", facility="auth", level="Warning")
        engine.inspect([DATAGRAM], rule(), *options).checked()
        head, text = daemon.recv(1000).decode().split(" - - ")
    assert re.fullmatch(r"<36>1 2025-06-1.T\d\d:\d\d:\d\d\.\d{6}[+-]\d\d:\d\d \S+ ids \d+", head)
    assert text == LINE


@pytest.mark.parametrize("form", ["line", "eve"])
def test_no_text_of_a_packet_or_a_rule_can_begin_a_message(engine, form):
    breaks = "\r\x0b\x1b\x7f\x85\u2028"
    agent = "a\x0b\x7f\x85\u2028<0>forged"
    request = f"GET /the-marker%0a HTTP/1.1\r\nUser-Agent: {agent}\r\n\r\n<0>forged\n".encode()
    frames = [*tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, request)]), DATAGRAM]
    rules = rule().replace('msg:"marker', f'msg:"a{breaks[1:]}<0>forged')
    shown = "--set", "outputs.eve-log.types.alert.payload-printable=yes"
    with receiver(None, socket.SOCK_STREAM) as listener:
        options = to(f"tcp://127.0.0.1:{listener.getsockname()[1]}", format=form)
        alerts = engine.inspect(frames, rules, *options, *shown).checked().alerts
        lines = [line.decode().removesuffix("\n") for line in all_lines(listener)]
    assert len(lines) == len(alerts) == 2
    assert all("<0>forged" in line and not set(breaks) & set(line) for line in lines)
    if form == "eve":
        assert [json.loads(line.split(" - - ", 1)[1]) for line in lines] == alerts


def test_a_configuration_may_send_eve_to_syslog(engine, tmp_path, path):
    outputs = "outputs:\n  - eve-log: {enabled: yes, filetype: syslog, identity: ids, level: Alert}"
    options = "-c", write(tmp_path / "suricata.yaml", outputs), "--set", "outputs.from-config=yes"
    with receiver(path, socket.SOCK_STREAM) as listener:
        run = engine.inspect(
            [DATAGRAM], rule(), *options, "--set", f"outputs.syslog.address={path}"
        )
        [line] = all_lines(listener)
    head, record = line.decode().split(": ", 1)
    assert head.startswith("<169>") and " ids[" in head
    assert ([json.loads(record)], run.stderr) == (run.alerts, "")


def test_what_an_absent_receiver_misses_is_counted(engine, path):
    run = engine.inspect([DATAGRAM] * 3, rule(), *to(path)).checked()
    assert len(run.alerts) == run.summary["not_inspected"][LOST] == 3
    assert run.stderr.count(f"cannot send alerts to {path}") == 1


def test_an_alert_that_is_too_long_for_a_datagram_costs_no_other(engine):
    frames = [udp_frame(CLIENT, SERVER, MARKER + bytes(60_000)), DATAGRAM]
    with receiver(None) as daemon:
        options = to(f"udp://127.0.0.1:{daemon.getsockname()[1]}", format="eve")
        run = engine.inspect(
            frames, rule(), *options, "--set", "outputs.eve-log.types.alert.packet=yes"
        )
        assert json.loads(daemon.recv(10_000).split(b" - - ", 1)[1]) == run.alerts[1]
    assert run.summary["not_inspected"][LOST] == 1


def test_a_receiver_that_comes_late_gets_what_has_waited(tmp_path, path):
    with start(tmp_path, "-r", "-", *to(path)) as engine:
        engine.stdin.write(pcap([DATAGRAM] + [udp_frame(CLIENT, SERVER, bytes(1000))] * 3000))
        engine.stdin.flush()
        assert any(b"cannot send alerts" in line for line in engine.stderr)
        with receiver(path) as daemon:
            assert daemon.recv(1000).decode().endswith(LINE)
        engine.communicate(timeout=PATIENCE)


@pytest.mark.long
def test_a_receiver_that_does_not_read_holds_nothing_up(engine, path):
    with receiver(path) as daemon:
        run = engine.inspect([DATAGRAM] * 3000, rule(), *to(path, memcap="64kb")).checked()
        daemon.setblocking(False)
        arrived = 0
        with contextlib.suppress(BlockingIOError):
            while daemon.recv(1000):
                arrived += 1
    assert 0 < arrived < len(run.alerts) == arrived + run.summary["not_inspected"][LOST] == 3000


@pytest.mark.parametrize("key", ["address", "facility", "level", "identity", "format"])
def test_a_wrong_setting_is_refused(engine, key):
    run = engine.inspect([DATAGRAM], rule(), "--set", f"outputs.syslog.{key}=no such")
    assert run.status == 1 and f'outputs.syslog.{key}: "no such" is not' in run.stderr
