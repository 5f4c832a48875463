"""One controller under simulated agents, which speak the protocol but have no engine."""

import json
import subprocess
from collections.abc import Iterator

from demo.engine import REPOSITORY, RunError
from tests.bench.table import Row
from tests.control.site import Controller
from tests.live.device import COMPILING
from tests.live.lab import Lab

_SERVER = REPOSITORY / "controller/server"


def _class_path() -> str:
    """The load generator is among the controller's tests."""
    command = "mvn", "--batch-mode", "--quiet", "test-compile"
    done = subprocess.run(command, cwd=_SERVER, capture_output=True, text=True)
    if done.returncode != 0:
        raise RunError(f"cannot build the load generator:\n{done.stdout[-4000:]}")
    return f"{_SERVER}/target/test-classes:{_SERVER}/target/pass-controller.jar"


def measure(agents: int) -> Iterator[Row]:
    java = "java", "-cp", _class_path(), "pass.controller.simulator.Load"
    with Lab() as lab:
        controller = Controller(lab)
        output = lab.device.run(
            *(*java, "--url", f"http://127.0.0.1:{controller.port}", "--agents", agents),
            *("--southbound", controller.southbound),
            *("--token-file", controller.data / "operator.token"),
            patience=COMPILING,
        )
    # The last thing that it prints.
    result = json.loads(output[("\n" + output).rindex("\n{") :])
    for load, change in ("idle", result["change"]), ("under alerts", result["steady"]["change"]):
        times = "p50 {p50:.0f}, max {max:.0f}".format(**change["wait_ms"])
        yield Row(f"change on {agents} simulated agents, {load}, ms", "", times, None)
    rate = result["full_rate"]["alerts_per_second"]
    note = f"{result['alerts_stored']:,} stored of {result['alerts_sent']:,} sent"
    yield Row(f"alerts stored from {agents} simulated agents, /s", "", f"{rate:,}", None, note)
