"""Runs Suricata on many captures, each from a clean state, with its rules loaded only once."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from demo.engine import Json, RunError
from tests import suricata

OUTPUTS = Path(__file__).with_name("outputs.yaml")
# PASS has these whenever their records are asked for.
FINGERPRINTS = "tls.ja3-fingerprints", "tls.ja4-fingerprints", "ssh.hassh"
PATIENCE_SECONDS = 1800


def configuration(folder: Path) -> Path:
    """The benchmark's, with every kind of record in place of its bare alerts."""
    sections = suricata.CONFIGURATION.read_text().split("\n\n")
    kept = [section for section in sections if "\noutputs:" not in section]
    assert len(kept) == len(sections) - 1
    classes = f"classification-file: {suricata.CLASSIFICATIONS}"
    path = folder / "suricata.yaml"
    path.write_text("\n\n".join([*kept, classes, OUTPUTS.read_text()]))
    return path


def run(captures: Iterable[Path], rules: Path, logs: Path) -> None:
    """Leaves the logs of each capture in a folder of `logs` that has its name."""
    # The path of a socket has to be short.
    with TemporaryDirectory() as folder, (logs / "suricata.out").open("w") as output:
        address = Path(folder, "socket")
        command: list[str | Path] = ["suricata", "-c", configuration(logs), "-S", rules, "-l", logs]
        command += [f"--unix-socket={address}", "--runmode", "single", "-k", "none"]
        for name in FINGERPRINTS:
            command += ["--set", f"app-layer.protocols.{name}=yes"]
        with subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                _drive(process, address, captures, logs)
            finally:
                process.terminate()


def _drive(
    process: subprocess.Popen[bytes], address: Path, captures: Iterable[Path], logs: Path
) -> None:
    def wait_until(condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RunError(f"suricata has ended or hangs: see {logs}/suricata.out")
            time.sleep(0.2)

    with socket.socket(socket.AF_UNIX) as link, link.makefile("r") as answers:

        def ask(**request: object) -> Json:
            link.sendall(json.dumps(request).encode() + b"\n")
            answer: Json = json.loads(answers.readline())
            if answer["return"] != "OK":
                raise RunError(f"suricata refused {request}: {answer}")
            return answer

        wait_until(lambda: link.connect_ex(str(address)) == 0)
        ask(version="0.2")
        for capture in captures:
            (logs / capture.name).mkdir()
            arguments = {"filename": str(capture), "output-dir": str(logs / capture.name)}
            ask(command="pcap-file", arguments=arguments)
        wait_until(lambda: ask(command="pcap-file-number")["message"] == 0)
        wait_until(lambda: ask(command="pcap-current")["message"] == "None")
