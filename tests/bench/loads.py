"""The traffic of the inline benchmark. Each load runs once, and returns what it measured."""

import itertools
import json
import random
import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from demo.engine import Json, RunError
from tests.live import traffic
from tests.live.lab import SERVER, Lab, curl_command
from tests.live.process import PATIENCE, Process, cpu_seconds, eventually

PLANTED_IN_STREAM, PLANTED_IN_BODY = b"planted-in-a-raw-stream", b"planted-in-a-response-body"
PLANTED_RULES = f"""\
alert tcp any any -> any any (msg:"planted stream"; content:"{PLANTED_IN_STREAM.decode()}"; \
flow:established; sid:4000000001;)
alert http any any -> any any (msg:"planted body"; file.data; \
content:"{PLANTED_IN_BODY.decode()}"; flow:established,to_client; sid:4000000002;)
"""

# By name. More is better of those whose unit ends in "/s", and less of the others.
Figures = dict[str, float]

ONE_FLOW, DOWNLOAD = "one iperf3 flow", "one HTTP download"
P99 = "small request beside a paced elephant, p99 ms"


@dataclass(eq=False)
class Subject:
    """What forwards in a lab. One that inspects nothing has no `eve`."""

    name: str
    lab: Lab
    process: Process
    eve: Path | None
    # What has gone wrong without ending a run.
    faults: list[str] = field(default_factory=list)

    def alerts(self, message: str) -> int:
        return self.eve.read_bytes().count(json.dumps(message).encode()) if self.eve else 0

    def await_alert(self, message: str, earlier: int) -> None:
        if self.eve:
            eventually(lambda: self.alerts(message) > earlier, f"{self.name} to find the {message}")


def request(path: str, *headers: str) -> bytes:
    return "\r\n".join([f"GET {path} HTTP/1.1", "Host: server", *headers, "", ""]).encode()


def await_response(subject: Subject, client: socket.socket, ending: bytes) -> None:
    response = b""
    while not response.endswith(ending):
        if not (more := client.recv(4096)):
            raise RunError(f"a connection through {subject.name} was closed")
        response += more


def planted_stream(subject: Subject, size: int) -> None:
    """Fails unless the engine still inspects the end of a long stream like that of iperf3."""
    client, server = traffic.tcp(subject.lab, 5202)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(client.sendall, random.Random(1).randbytes(size) + PLANTED_IN_STREAM)
        while size > 0 and (received := server.recv(1 << 20)):
            size -= len(received)
        sending.result()
    subject.await_alert("planted stream", earlier=0)


def _iperf3(subject: Subject, seconds: int, *options: object) -> Json:
    # A server of its own, since one that is still winding up a test refuses the next.
    server = subject.lab.start_iperf3()
    command = "iperf3", "--client", SERVER, "--time", seconds, "--json", *options
    report = json.loads(subject.lab.client.run(*command, patience=seconds + PATIENCE))
    server.close()
    if "error" in report:
        raise RunError(f"iperf3 through {subject.name}: {report['error']}")
    return dict(report["end"])


def _transfer(name: str, size: int, seconds: float, cpu: float) -> Figures:
    return {f"{name}, Mbit/s": size * 8e-6 / seconds, f"{name}, CPU-s per GB": cpu / size * 1e9}


def one_flow(subject: Subject, seconds: int) -> Figures:
    before = cpu_seconds(subject.process.pid)
    received = _iperf3(subject, seconds)["sum_received"]
    cpu = cpu_seconds(subject.process.pid) - before
    return _transfer(ONE_FLOW, received["bytes"], received["seconds"], cpu)


def download(subject: Subject) -> Figures:
    earlier, before = subject.alerts("planted body"), cpu_seconds(subject.process.pid)
    options = "--output", "/dev/null", "--write-out", "%{size_download} %{time_total}"
    command = curl_command(f"http://{SERVER}/download", *options)
    size, seconds = subject.lab.client.run(*command, patience=10 * PATIENCE).split()
    subject.await_alert("planted body", earlier)
    cpu = cpu_seconds(subject.process.pid) - before
    return _transfer(DOWNLOAD, int(size), float(seconds), cpu)


def many_flows(subject: Subject, seconds: int) -> Figures:
    """Half go each way, or Suricata's thread for the other port would be idle."""
    before = cpu_seconds(subject.process.pid)
    totals = _iperf3(subject, seconds, "--bidir", "--parallel", 16)
    cpu = cpu_seconds(subject.process.pid) - before
    there, back = totals["sum_received"], totals["sum_received_bidir_reverse"]
    duration = max(there["seconds"], back["seconds"])
    return _transfer("32 iperf3 flows", there["bytes"] + back["bytes"], duration, cpu)


def requests_beside_an_elephant(subject: Subject, seconds: int, megabits: int) -> Figures:
    """One small request at a time, a millisecond apart, on 32 open connections in turn."""
    clients = [traffic.connect(subject.lab, 80) for _ in range(32)]
    samples: list[float] = []
    with ThreadPoolExecutor() as pool:
        elephant = pool.submit(_iperf3, subject, seconds + 1, "--fq-rate", f"{megabits}M")
        time.sleep(0.5)
        end = time.monotonic() + seconds
        for client in itertools.cycle(clients):
            began = time.monotonic()
            if began > end and len(samples) > 1:
                break
            client.sendall(request("/"))
            await_response(subject, client, b"hello\n")
            samples.append((time.monotonic() - began) * 1000)
            time.sleep(0.001)
    for client in clients:
        client.close()
    percentiles = statistics.quantiles(samples, n=100, method="inclusive")
    return {
        "small request beside a paced elephant, p50 ms": percentiles[49],
        P99: percentiles[98],
        "that elephant, Mbit/s": elephant.result()["sum_received"]["bits_per_second"] * 1e-6,
    }
