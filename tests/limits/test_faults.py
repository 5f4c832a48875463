"""A full disk, a damaged cache and a step of the clock cost the engine no packet and no verdict."""

import errno
import os
import shlex
import shutil
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest

from demo.engine import PROGRAM
from demo.packets import write_timed_pcap
from tests.command_line import DATAGRAM, rule
from tests.limits.messages import asks, talk
from tests.limits.stepped_clock import DAY, SteppedClock
from tests.live import traffic
from tests.live.device import INLINE, Device, Engine, request
from tests.live.policies import ALERT_MARKER, DROP_MARKER, MARKER, NO_GRACE, PATIENT
from tests.live.process import eventually

MANY_RULES = "\n".join(
    [rule(99_999), *(rule(sid).replace("the-marker", f"other-{sid}") for sid in range(1, 20))]
)


class Wrapped(Device):
    """An engine that a line of shell starts, as "$@"."""

    def __init__(self, lab, line, *options):
        script = f'#!/bin/sh\nset -- {shlex.quote(str(PROGRAM))} "$@"\n{line}\n'
        (wrapper := lab.write("wrapper", script)).chmod(0o755)
        self._control = lab.folder / "control.sock"
        super().__init__(lab, wrapper, *INLINE, "--control", self._control, *PATIENT, *options)

    def stats(self):
        return request(self._control, "stats")

    def pid(self):
        return request(self._control, "status")["pid"]


def test_a_full_disk_costs_records_until_there_is_room_again(lab):
    (logs := lab.folder / "logs").mkdir()
    mount = f'mount -t tmpfs -o size=64k logs {logs} && exec "$@"'
    line = f'exec unshare --mount sh -c {shlex.quote(mount)} sh "$@"'
    device = Wrapped(lab, line, "-S", lab.write("local.rules", ALERT_MARKER))
    logs = Path(f"/proc/{device.pid()}/root{logs}")
    device.eve = logs / "eve.json"
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (logs / "filler").write_bytes(bytes(1 << 20))

    for port in 9000, 9001:
        traffic.udp(lab, port).deliver(MARKER)
        device.await_count("not_inspected", "log.lost_records", at_least=port - 8999)
    (logs / "filler").unlink()
    traffic.udp(lab, 9002).deliver(MARKER)

    assert device.await_alert(1)["dest_port"] == 9002
    assert device.process.output.count("No space left on device") == 1


@pytest.mark.parametrize("step", [365 * DAY, -365 * DAY])
def test_a_step_of_the_clock_changes_only_the_times_in_records(lab, step):
    clock = SteppedClock(lab.folder)
    line = f'{" ".join(clock.variables)} exec "$@"'
    options = "--set", "outputs.eve-log.types=flow", "--set", "flow-timeouts.udp.new=1", *NO_GRACE
    local = lab.write("local.rules", DROP_MARKER)
    device = Wrapped(lab, line, "-S", local, "--user", "root", *options)
    innocent, guilty = traffic.tcp(lab, 7000), traffic.tcp(lab, 7001)
    guilty.deliver(MARKER[:5])

    clock.step_to(step)

    # Flows still time out, and only those that are due.
    traffic.udp(lab, 9000).deliver(b"once")
    eventually(
        lambda: [it for it in device.events("flow") if it.get("dest_port") == 9000], "its end"
    )
    innocent.converse()
    guilty.client.sendall(MARKER[5:])
    shown = datetime.fromisoformat(device.await_alert(1)["timestamp"]).timestamp()
    assert abs(shown - step - time.time()) < DAY
    assert traffic.waiting(guilty.server) == b""


def test_an_engine_without_root_uses_only_a_cache_of_its_user(lab):
    lab.folder.chmod(0o755)
    (cache := lab.folder / "cache").mkdir(mode=0o700)
    device = Engine(lab, "-S", lab.write("local.rules", ALERT_MARKER), *PATIENT)

    def reload(epoch):
        device.process.signal(signal.SIGUSR2)
        device.process.await_output(f"reloaded: epoch {epoch}")
        return device.process.output.count("compiled rules are not cached")

    assert reload(2) == 1
    traffic.udp(lab, 9000).deliver(MARKER)
    device.await_alert(1)
    for path in cache, *cache.iterdir():
        shutil.chown(path, "nobody")
    assert reload(3) == 1


DAMAGES = {
    "empty": lambda entry: entry.write_bytes(b""),
    "zeros": lambda entry: entry.write_bytes(bytes(entry.stat().st_size)),
    "a folder": lambda entry: (entry.unlink(), entry.mkdir()),
    "a FIFO": lambda entry: (entry.unlink(), os.mkfifo(entry)),
    "endless": lambda entry: (entry.unlink(), entry.symlink_to("/dev/zero")),
    "huge": lambda entry: os.truncate(entry, 1 << 36),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_changes_no_result(bench, damage):
    def run():
        done = bench.inspect([DATAGRAM], MANY_RULES)
        return done.sids, done.summary["databases"]

    first = run()
    for entry in list(bench.cache.iterdir()):
        DAMAGES[damage](entry)
    assert run() == first
    assert first[0] == [99_999] and first[1]["compiled"] > 0


def test_a_step_in_a_captures_time_is_a_pause_forwards_and_nothing_backwards(bench):
    def sids(step):
        frames = talk(7000, asks(MARKER[:5]), asks(MARKER[5:]))
        timed = ((step * 10**6 * (number >= 5), frame) for number, frame in enumerate(frames))
        write_timed_pcap(capture := bench.cache.with_name("stepped.pcap"), timed)
        return bench.inspect(capture.read_bytes(), rule()).sids

    assert [sids(step) for step in (-365 * DAY, 599, 601)] == [[1], [1], []]
