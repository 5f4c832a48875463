"""The engine by itself: its control socket, SIGUSR2, and workers that stop."""

import contextlib
import ctypes
import json
import os
import signal
import socket
from pathlib import Path

import pytest

from tests.live.device import Agent, Engine
from tests.live.lab import NEIGHBOUR, SERVER
from tests.live.policies import (
    ALERT_MARKER,
    DENY,
    DROP_MARKER,
    IDS,
    MARKER,
    document,
    policy,
    tenant,
)
from tests.live.process import eventually
from tests.live.traffic import udp, waiting

ALLOW = {"fid": 0, "priority": 100}
DENY_9 = {"fid": 1, "priority": 1, "match": {"serverPorts": [9, 9]}, "chain": [DENY]}

_PTRACE_SEIZE, _PTRACE_INTERRUPT, _PTRACE_DETACH, _WAIT_ALL = 0x4206, 0x4207, 17, 0x40000000


def start(lab, *entries, rules=DROP_MARKER, options=()):
    tables = lab.write("tables.json", json.dumps({"format": 1, "entries": entries}))
    return Engine(lab, "--tables", tables, "-S", lab.write("local.rules", rules), *options)


def talk(lab, request):
    """Sends raw bytes, and returns every reply."""
    with socket.socket(socket.AF_UNIX) as control:
        control.connect(str(lab.folder / "control.sock"))
        control.sendall(request)
        control.shutdown(socket.SHUT_WR)
        return [json.loads(line) for line in control.makefile("rb")]


def stage(lab, digest, text):
    header = {"op": "rules", "digest": digest, "files": [{"name": "a.rules", "size": len(text)}]}
    return talk(lab, f"{json.dumps(header)}\n{text}".encode())[0]


def test_entries_come_and_go_by_fid_and_only_at_the_flip(lab):
    engine, ends = start(lab, ALLOW), udp(lab, 9)
    assert engine.request("prepare", epoch=2, put=[DENY_9])["ok"]
    ends.deliver()
    assert engine.request("flip", epoch=2)["ok"]
    ends.client.send(b"denied")
    engine.await_count("dropped", "drop.policy")
    assert engine.request("prepare", epoch=3, delete=[1])["ok"]
    assert engine.request("flip", epoch=3)["ok"]
    ends.deliver()
    assert [entry["fid"] for entry in engine.request("tables")["tables"]["entries"]] == [0]


def test_a_refused_request_changes_nothing(lab):
    engine = start(lab, ALLOW)
    before = engine.request("tables")
    for members, complaint in [
        ({"epoch": 1}, "not after"),
        ({"epoch": 2, "delete": [5]}, "no fid 5"),
        ({"epoch": 2, "put": [DENY_9, DENY_9]}, "twice"),
        ({"epoch": 2, "put": [DENY_9 | {"tenant": 3}]}, "tenant 3"),
        ({"epoch": 2, "ruleSets": {"new": "unsent"}}, "unsent"),
        ({"epoch": 2, "policies": []}, "unknown field `policies`"),
    ]:
        assert complaint in engine.request("prepare", **members)["error"]
    assert "not prepared" in engine.request("flip", epoch=2)["error"]
    assert "a.rules:1:" in stage(lab, "bad", DROP_MARKER.replace("content", "contnet"))["error"]
    replies = talk(lab, b'\xff\n{"op": "status"}\n{"op": "rules", "files": 1}\n{"op": "status"}\n')
    assert [reply["ok"] for reply in replies] == [False, True, False]
    assert engine.request("tables") == before


def test_a_rule_set_that_is_too_large_is_refused_before_it_is_read(lab):
    def error(*sizes):
        files = [{"name": "a.rules", "size": size} for size in sizes]
        return engine.request("rules", digest="large", files=files)["error"]

    engine = start(lab, ALLOW)
    assert error((256 << 20) + 1) == "a.rules: a file has at most 256 MiB"
    assert error(*[256 << 20] * 4, 1) == "a rule set has at most 1024 MiB"


def test_a_replaced_rule_set_is_freed_although_its_flows_stay_open(lab):
    engine, ends = start(lab, ALLOW | {"chain": [IDS]}), udp(lab, 9)
    for epoch in range(2, 12):
        assert stage(lab, f"v{epoch}", ALERT_MARKER.replace("sid:1", f"sid:{epoch}"))["ok"]
        assert engine.request("prepare", epoch=epoch, ruleSets={"default": f"v{epoch}"})["ok"]
        assert engine.count("rule_sets_alive") == 2
        assert engine.request("flip", epoch=epoch)["ok"]
        assert engine.count("rule_sets_alive") == 1
        ends.deliver(MARKER)
        engine.await_alert(epoch)


def test_sigusr2_reloads_the_files_or_keeps_the_old(lab):
    engine, ends = start(lab, ALLOW | {"chain": [IDS]}, rules=ALERT_MARKER), udp(lab, 9)
    lab.write("local.rules", "nonsense")
    engine.process.signal(signal.SIGUSR2)
    engine.process.await_output("the old rules stay in force")
    ends.deliver(MARKER)
    engine.await_alert(1)
    lab.write("local.rules", DROP_MARKER)
    engine.process.signal(signal.SIGUSR2)
    engine.process.await_output("reloaded: epoch 2")
    ends.client.send(MARKER)
    engine.await_count("dropped", "drop.rule")


@contextlib.contextmanager
def workers_stopped(pid):
    """Halts only the threads that inspect, each while it sleeps and so holds no lock."""
    libc = ctypes.CDLL(None, use_errno=True)
    names = {
        int(path.parent.name): path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/comm")
    }
    threads = [pid, *(tid for tid, name in names.items() if name.startswith("worker"))]
    for thread in threads:
        if libc.ptrace(_PTRACE_SEIZE, thread, 0, 0) != 0:
            pytest.skip(f"cannot trace a thread: {os.strerror(ctypes.get_errno())}")
        stat = Path(f"/proc/{pid}/task/{thread}/stat")
        eventually(lambda stat=stat: ") S " in stat.read_text(), "a worker to sleep")
        libc.ptrace(_PTRACE_INTERRUPT, thread, 0, 0)
        os.waitpid(thread, _WAIT_ALL)
    try:
        yield
    finally:
        for thread in threads:
            libc.ptrace(_PTRACE_DETACH, thread, 0, 0)


def test_when_every_worker_stops_open_passes_and_closed_drops(lab):
    tenants = [
        tenant(name, address, policy("all", IDS, onFailure=name))
        for name, address in [("open", SERVER), ("closed", NEIGHBOUR)]
    ]
    device = Agent(
        lab, document(tenants=tenants), "--set", "inline.deadline=2000", rules=DROP_MARKER
    )
    opened, closed = udp(lab, 9), udp(lab, 9, NEIGHBOUR)
    opened.deliver()
    closed.deliver()
    with workers_stopped(device.engine_pid()):
        closed.client.send(b"never")
        opened.deliver(MARKER)
        device.await_count("tenants", "closed", "dropped", "drop.deadline")
        device.await_count("tenants", "open", "not_inspected", "open.deadline")
        assert waiting(closed.server) == b""
    closed.deliver()
    opened.client.send(MARKER)
    device.await_count("dropped", "drop.rule")
