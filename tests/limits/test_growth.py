"""Ten times the flows, rules, tenants or alerts cost ten times the instructions and memory."""

import json
import random
import re
import shutil
import subprocess
from typing import NamedTuple

import pytest

from demo.packets import Endpoint, udp_frame
from tests.bench.guard import rules
from tests.bench.traffic.turns import in_turns
from tests.command_line import CLIENT, MARKER, SERVER, rule
from tests.limits.capped import tables, tenant
from tests.limits.messages import asks, talk

# Ten, and room for sorting and for tables that double.
GROWTH = 13
# Memory comes in huge pages, and batches are there whatever the input.
MEMORY_GRAIN = 32 << 20

pytestmark = pytest.mark.long


class Cost(NamedTuple):
    instructions: int
    memory: int


def host(number: int) -> Endpoint:
    return Endpoint(CLIENT.address + number, 1000)


def flows(bench, count):
    """All are open at once, and half way through a match."""
    halves = asks(MARKER[:5]), asks(MARKER[5:])
    connections = (talk(7000, *halves, client=host(n)) for n in range(count))
    return bench.prepare(in_turns(connections, count), rule())


def many_rules(bench, count):
    """Of the kinds that public sets have. One in a thousand matches."""
    kinds = rules.usual(random.Random(1), count)
    text = "".join(f"alert {it} sid:{sid};)\n" for sid, it in enumerate(kinds, count + 1))
    text += "\n".join(rule(sid) for sid in range(1, count // 1000 + 2))
    return bench.prepare([udp_frame(CLIENT, SERVER, MARKER)], text)


def tenants(bench, count):
    """Each has its variables, a flow and a threshold, and all share a rule set."""
    numbers = range(1, count + 1)
    frames = (it for n in numbers for it in talk(7000, asks(MARKER), client=host(n << 8)))
    limited = "threshold:type limit,track by_src,count 1,seconds 60; "
    text = rules.text() + rule(99_999, "alert tcp $HOME_NET any -> any any", limited)
    return bench.prepare(frames, text, tables(*map(tenant, numbers)))


def alerts(bench, count):
    """Each leaves a threshold's entry and an xbit."""
    state = "threshold:type limit,track by_src,count 1,seconds 60; xbits:set,seen,track ip_src; "
    frames = (udp_frame(host(n), SERVER, MARKER) for n in range(count))
    return bench.prepare(frames, rule(options=state))


def cost(bench, workload, size):
    folder, command = workload(bench, size)
    least_alerts = size // 1000 if workload is many_rules else size

    def run(*tool):
        shutil.rmtree(bench.cache, ignore_errors=True)
        subprocess.run(list(map(str, [*tool, *command])), check=True, capture_output=True)
        assert json.loads((folder / "summary.json").read_bytes())["alerts"] >= least_alerts

    counts, peak = folder / "cachegrind.out", folder / "peak"
    run("valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}")
    run("time", "--format=%M", f"--output={peak}")
    [instructions] = re.findall(rb"^summary: (\d+)", counts.read_bytes(), re.MULTILINE)
    return Cost(int(instructions), int(peak.read_text()) << 10)


@pytest.mark.parametrize(
    ("workload", "usual"),
    [(flows, 5000), (many_rules, 10_000), (tenants, 1000), (alerts, 10_000)],
)
def test_ten_times_as_much_costs_ten_times_as_much(bench, workload, usual):
    if not (shutil.which("valgrind") and shutil.which("time")):
        pytest.skip("Valgrind or GNU time is missing (`scripts/setup valgrind` installs both)")
    base, few, many = (cost(bench, workload, size) for size in (1, usual, 10 * usual))
    few, many = (
        Cost(it.instructions - base.instructions, it.memory - base.memory) for it in (few, many)
    )
    print(f"{workload.__name__}: {usual:,} take {few}, and ten times as many {many}")
    assert 5 * few.instructions < many.instructions < GROWTH * few.instructions
    assert many.memory < GROWTH * max(few.memory, 0) + MEMORY_GRAIN
