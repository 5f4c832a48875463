"""The engine raises Suricata's alerts on the conformance corpus, and loads a real rule set."""

import re
import shlex
import subprocess
import sys

import pytest

from demo.engine import PROGRAM


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize(("tier", "least"), [("core", "0.965"), ("wide", "0.85")])
def test_the_cases_pass_alike_on_any_number_of_workers(shared_data, tier, least):
    failing = {}
    for workers in 1, 2, 8:
        engine = shlex.join([str(PROGRAM), "--workers", str(workers)])
        command = [sys.executable, shared_data / "tools/conformance", "--engine", engine]
        command += ["--tier", tier, "--min-pass", least]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, f"on {workers} workers:\n{done.stdout}{done.stderr}"
        failing[workers] = set(re.findall(r"^FAIL (\S+)", done.stdout, re.MULTILINE))
    assert failing[2] == failing[1]
    assert failing[8] == failing[1]


def test_nearly_all_of_et_open_loads(engine, et_open):
    total = sum(line.startswith(b"alert ") for line in et_open.read_bytes().splitlines())
    run = engine.run("-T", "-S", et_open)
    counts = re.search(r"^(\d+) rules loaded, (\d+) rejected\n\Z", run.stdout, re.MULTILINE)
    assert counts, run.output[-2000:]
    loaded, rejected = map(int, counts.groups())
    assert loaded + rejected == total
    assert loaded >= 0.999 * total
