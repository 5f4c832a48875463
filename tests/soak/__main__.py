"""Runs numbered datagrams and TCP transfers through a device while its policies, tenants and rules
change. Exits with 1 on any loss or reordering, or if memory rises."""

import argparse
import contextlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

from demo.engine import Json, RunError
from tests.live import traffic
from tests.live.device import INLINE, Agent
from tests.live.lab import Lab, lack, lack_of_xdp
from tests.live.numbered import NumberedLoad
from tests.live.policies import IDS, NO_GRACE, PATIENT, policy, tenant
from tests.live.process import eventually, resident_bytes
from tests.live.router import lack_of_queues, route
from tests.live.versions import idle_rules, policy_version, rules_version
from tests.soak.judgement import MIB, SHORTEST_JUDGED, Sample, floors, is_rising, miscounts
from tests.soak.transfers import Transfers

_PAUSE = 0.5
_CHANGES_A_RELOAD = 10
_REPORT_EVERY = 60
_BULK = idle_rules(range(1000, 4000))
_LACKS = {"af-packet": lack, "af-xdp": lambda: lack() or lack_of_xdp(), "nfqueue": lack_of_queues}


def _policies(number: int) -> Json:
    """Three tenants have the traffic. A fourth is replaced at each change."""
    prefixes = "10.1.0.0/16", "10.2.0.0/16", "fd00:1::/64"
    tenants = [tenant(f"host-{place}", prefix) for place, prefix in enumerate(prefixes)]
    guest = tenant(f"guest-{number}", "10.9.0.0/16", policy("all", IDS))
    return policy_version(number) | {"tenants": [*tenants, guest]}


class Soak:
    def __init__(self, lab: Lab, path: str) -> None:
        if path == "nfqueue":
            route(lab, "FORWARD -j NFQUEUE")
        ports = ("-q", "0") if path == "nfqueue" else INLINE
        self._device = Agent(
            lab, _policies(0), *PATIENT, *NO_GRACE, rules=rules_version(0, _BULK), ports=ports
        )
        self._pids = {"agent": self._device.process.pid, "engine": self._device.engine_pid()}
        self._memory: dict[str, list[Sample]] = {name: [] for name in self._pids}
        self._rule_sets = self._device.count("rule_sets_alive")
        self._datagrams, self._transfers = NumberedLoad(lab), Transfers(lab)
        self._changes = 0

    def run(self, seconds: float) -> None:
        """Either load raises an error at the first thing that is lost or out of place."""
        start, reported = time.monotonic(), 0.0
        with ThreadPoolExecutor() as pool:
            loads = [pool.submit(self._datagrams.run), pool.submit(self._transfers.run)]
            try:
                while not wait(loads, _PAUSE).done:
                    self._change()
                    now = time.monotonic() - start
                    for name, pid in self._pids.items():
                        self._memory[name].append(Sample(now, resident_bytes(pid)))
                    if now >= seconds:
                        break
                    if now >= reported + _REPORT_EVERY:
                        reported = now
                        print(self._figures(), flush=True)
            finally:
                self._datagrams.stop()
                self._transfers.stop()
        print(self._figures())
        for load in loads:
            load.result()

    def _change(self) -> None:
        self._changes += 1
        reloads, rest = divmod(self._changes, _CHANGES_A_RELOAD)
        rules = None if rest else rules_version(reloads % 100, _BULK)
        self._device.apply(_policies(self._changes), rules)

    def _figures(self) -> str:
        latest = {name: samples[-1] for name, samples in self._memory.items() if samples}
        seconds = max((sample.seconds for sample in latest.values()), default=0)
        return (
            f"{seconds:5.0f} s: {self._datagrams.delivered:,} datagrams in order, "
            f"{self._transfers.bytes / MIB:,.0f} MiB by TCP, "
            f"{self._transfers.connections:,} connections, "
            f"{self._changes:,} policy changes, {self._changes // _CHANGES_A_RELOAD:,} reloads"
        ) + "".join(f", {name} {it.resident / MIB:.1f} MiB" for name, it in latest.items())

    def _miscounts(self) -> list[str]:
        stats = self._device.stats()
        faults = miscounts(stats, self._datagrams.rounds)
        if stats["rule_sets_alive"] != self._rule_sets:
            faults.append(f"{stats['rule_sets_alive']} rule sets are still in memory")
        return faults

    def faults(self) -> list[str]:
        with contextlib.suppress(RunError):
            eventually(lambda: not self._miscounts(), "the last packets to be counted")
        faults = self._miscounts()
        if traffic.waiting(self._datagrams.forbidden.server):
            faults.append("a datagram that every policy denies has arrived")
        if self._device.engine_pid() != self._pids["engine"]:
            faults.append("the engine was restarted")
        for name, samples in self._memory.items():
            if not (least := floors(samples)):
                print(f"the {name}'s memory is not judged: that takes {SHORTEST_JUDGED} s")
                continue
            shown = ", ".join(f"{floor / MIB:.1f}" for floor in least)
            peak = max(sample.resident for sample in samples) / MIB
            print(f"the {name}'s memory, least by thirds: {shown} MiB; at most {peak:.1f} MiB")
            if is_rising(least):
                faults.append(f"the {name}'s memory rises")
        return faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="make soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="how long [default: 30]")
    parser.add_argument("--path", choices=_LACKS, default="af-packet", help="how packets come")
    options = parser.parse_args()
    if not options.minutes > 0:
        parser.error("--minutes must be more than 0")
    try:
        if reason := _LACKS[options.path]():
            raise RunError(reason)
        with Lab(xdp=options.path == "af-xdp") as lab:
            os.environ["PASS_CACHE_DIR"] = str(lab.folder / "cache")
            soak = Soak(lab, options.path)
            soak.run(options.minutes * 60)
            faults = soak.faults()
    except (RunError, OSError) as error:
        faults = [str(error)]
    print("\n".join(f"FAILED: {fault}" for fault in faults) or "passed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
