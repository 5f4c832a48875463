"""The loads behind RFC 9411's figures. docs/inline.md says where they depart from its method."""

import contextlib
import json
import re
import resource
import selectors
import socket
import statistics
import time
from dataclasses import dataclass

from demo.engine import RunError
from tests.bench import loads
from tests.bench.loads import Figures, Subject
from tests.live.lab import NEIGHBOUR, SERVER, Lab
from tests.live.process import PATIENCE

THROUGHPUT = "RFC 9411 inspected throughput, layer 2, Mbit/s"

_SMALL, _LARGE = 1000, 64_000
_LARGE_PATH = "/ten-a-connection/object"
_CLOSE = "Connection: close"
# The RFC lets one transaction in this many fail.
_ONE_FAILURE_IN = 100_000
_AT_ONCE = 100
# Seconds of silence after which the transactions that are still open have failed.
_STUCK = 5.0
_SPARE_DESCRIPTORS = 1000


def prepare(lab: Lab, content: bytes) -> None:
    lab.write("www/small", content[:_SMALL])
    lab.write(f"www{_LARGE_PATH}", content[:_LARGE])
    lab.write("www/planted", loads.PLANTED_IN_BODY)
    for host in lab.client, lab.server:
        # Or the faster a device is, the longer its client would search for a free port.
        host.set("ipv4/tcp_max_tw_buckets", 0)


def allow_connections() -> int:
    """Lets this process and its children have all the descriptors that they may. Returns how many
    connections that makes."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return most - _SPARE_DESCRIPTORS


def _note_failures(subject: Subject, failed: int, total: float) -> None:
    if failed * _ONE_FAILURE_IN > total:
        subject.faults.append(f"{failed} of {total:,.0f} transactions failed")


def _wrk(subject: Subject, seconds: int, path: str, *options: str) -> float:
    """Transactions a second."""
    command = "wrk", "--threads", 1, "--connections", 32, "--duration", seconds, *options
    report = subject.lab.client.run(*command, f"http://{SERVER}{path}", patience=seconds + PATIENCE)
    if not (found := re.search(r"Requests/sec: +(\S+)", report)) or "Non-2xx" in report:
        raise RunError(f"wrk through {subject.name}:\n{report}")
    errors = "".join(re.findall(r"Socket errors:.*", report))
    rate, failed = float(found[1]), sum(map(int, re.findall(r"\d+", errors)))
    _note_failures(subject, failed, rate * seconds)
    return rate


def _delivered(lab: Lab) -> int:
    """The bytes of the frames that have reached either host."""
    command = "ip", "-json", "-statistics", "link", "show", "eth0"
    links = [json.loads(host.run(*command))[0] for host in (lab.client, lab.server)]
    return sum(link["stats64"]["rx"]["bytes"] for link in links)


def throughput(subject: Subject, seconds: int) -> Figures:
    before, began = _delivered(subject.lab), time.monotonic()
    _wrk(subject, seconds, _LARGE_PATH)
    duration = time.monotonic() - began
    return {THROUGHPUT: (_delivered(subject.lab) - before) * 8e-6 / duration}


def connection_rate(subject: Subject, seconds: int) -> Figures:
    """Each carries one request, and counts only if that is answered."""
    return {"RFC 9411 TCP connections/s": _wrk(subject, seconds, "/small", "--header", _CLOSE)}


def _start_connecting(address: str) -> socket.socket:
    """In the thread's present namespace."""
    client = socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    client.connect_ex((address, 80))
    return client


@dataclass
class _Transaction:
    began: float
    first: float = 0
    last: float = 0
    received: int = 0


def _advance(selector: selectors.BaseSelector, key: selectors.SelectorKey, room: bytearray) -> None:
    client, transaction = key.fileobj, key.data
    assert isinstance(client, socket.socket)
    with contextlib.suppress(ConnectionError):
        if key.events == selectors.EVENT_WRITE:
            client.send(loads.request(_LARGE_PATH, _CLOSE))
            selector.modify(client, selectors.EVENT_READ, transaction)
            return
        if size := client.recv_into(room):
            transaction.last = time.monotonic()
            transaction.first = transaction.first or transaction.last
            transaction.received += size
            return
    selector.unregister(client)
    client.close()


def latency(subject: Subject, seconds: int, megabits: float) -> Figures:
    """From each SYN, under a steady load of about `megabits` a second."""
    count = max(1, round(seconds * megabits * 1e6 / 8 / _LARGE))
    transactions: list[_Transaction] = []
    room, start = bytearray(2 * _LARGE), time.monotonic()
    with subject.lab.client.entered(), selectors.DefaultSelector() as selector:
        while len(transactions) < count or selector.get_map():
            wait = _STUCK
            if len(transactions) < count and len(selector.get_map()) < _AT_ONCE:
                wait = start + seconds * len(transactions) / count - time.monotonic()
            if wait <= 0:
                transactions.append(_Transaction(time.monotonic()))
                selector.register(
                    _start_connecting(SERVER), selectors.EVENT_WRITE, transactions[-1]
                )
            events = selector.select(wait)
            if wait == _STUCK and not events:
                break
            for key, _ in events:
                _advance(selector, key, room)
    if not (whole := [it for it in transactions if it.received > _LARGE]):
        raise RunError(f"no response came through {subject.name}")
    _note_failures(subject, count - len(whole), count)
    duration = max(seconds, *(it.last - start for it in whole))
    firsts = [(it.first - it.began) * 1000 for it in whole]
    lasts = [(it.last - it.began) * 1000 for it in whole]
    return {
        f"RFC 9411 time to {byte} byte, {name} ms": summary(samples)
        for byte, samples in (("first", firsts), ("last", lasts))
        for name, summary in (("least", min), ("mean", statistics.fmean), ("most", max))
    } | {"that load, Mbit/s": len(whole) * _LARGE * 8e-6 / duration}


def _converse(subject: Subject, clients: list[socket.socket]) -> None:
    for client in clients:
        client.settimeout(PATIENCE)
        client.sendall(loads.request("/"))
    for client in clients:
        loads.await_response(subject, client, b"hello\n")


def concurrent_connections(subject: Subject, count: int) -> Figures:
    """Each is answered as it opens, and again once all are open. Then the oldest is attacked, which
    shows that the device still follows it."""
    groups: list[list[socket.socket]] = []
    try:
        for number in range(count // _AT_ONCE):
            # One address has too few ports.
            address = (SERVER, NEIGHBOUR)[number % 2]
            with subject.lab.client.entered():
                groups.append([_start_connecting(address) for _ in range(_AT_ONCE)])
            _converse(subject, groups[-1])
        for group in groups:
            _converse(subject, group)
        earlier = subject.alerts("planted body")
        groups[0][0].sendall(loads.request("/planted"))
        loads.await_response(subject, groups[0][0], loads.PLANTED_IN_BODY)
        subject.await_alert("planted body", earlier)
    finally:
        for group in groups:
            for client in group:
                client.close()
    return {"RFC 9411 concurrent TCP connections": sum(map(len, groups))}
