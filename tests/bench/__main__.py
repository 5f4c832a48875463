"""Benchmarks pass-engine, and prints one table of medians."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from demo import capture, engine
from tests import shared, suricata
from tests.bench import control, inline, offload, race, scaling, startup, table, workloads
from tests.live import lab
from tests.p4 import switch

_PARTS = "race", "startup", "scaling", "inline", "offload", "control"


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.bench", description=__doc__)
    add = parser.add_argument
    add("--rules", type=Path, help="default: ET Open from the shared data, else the demo's rules")
    add("--pcap", type=Path, help="measure this capture and not the standard workloads")
    add("--only", choices=_PARTS, help="run one part")
    add("--runs", type=int, default=3, help="runs behind each median (default: 3)")
    add("--workers", type=int, default=2, help="to compare with one worker (default: 2)")
    add("--seconds", type=int, default=5, help="of each inline run (default: 5)")
    add("--changes", type=int, default=300, help="policy changes of each size (default: 300)")
    add("--tenants", type=int, default=1000, help="whose memory is measured (default: 1000)")
    add("--agents", type=int, default=500, help="to simulate (default: 500)")
    options = parser.parse_args()
    if min(options.changes, options.tenants, options.agents) < 1:
        parser.error("--changes, --tenants and --agents must be at least 1")
    if options.runs < 1 or options.seconds < 1 or options.workers < 2:
        parser.error("--runs and --seconds must be at least 1, and --workers at least 2")
    for path in options.rules, options.pcap:
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    return options


def _measure(options: argparse.Namespace, rules: Path, with_peer: bool) -> Iterator[table.Row]:
    parts = [options.only] if options.only else _PARTS
    own = {options.pcap.name: options.pcap} if options.pcap else {}
    if "startup" in parts:
        yield from startup.measure(rules, options.runs, with_peer)
    if "scaling" in parts:
        for name, pcap in (own or _single_flows()).items():
            yield scaling.measure(name, pcap, rules, options.runs, options.workers)
    if "race" in parts and with_peer:
        for name, pcap in (own or {n: workloads.standard(n) for n in workloads.STANDARD}).items():
            yield race.measure(name, pcap, rules, options.runs)
    if "inline" in parts and (options.only or not options.pcap):
        if reason := lab.lack("wrk"):
            print(f"no inline benchmark: {reason}", file=sys.stderr)
        else:
            yield from inline.measure(rules, options.runs, options.seconds, with_peer)
    if "offload" in parts and (options.only or not options.pcap):
        if reason := switch.lack():
            print(f"no offload benchmark: {reason}", file=sys.stderr)
        else:
            yield from offload.measure(rules, options.runs)
    if "control" in parts and (options.only or not options.pcap):
        if reason := lab.lack():
            print(f"no control benchmark: {reason}", file=sys.stderr)
        else:
            sizes = options.changes, options.tenants, options.agents
            yield from control.measure(rules, *sizes, with_peer)


def _single_flows() -> dict[str, Path]:
    elephant = {"elephant": workloads.standard("elephant")} if shared.present() else {}
    return {**elephant, "one 200 MB response": workloads.single_response()}


def main() -> None:
    options = _options()
    rules = options.rules or (shared.et_open() if shared.present() else capture.RULES)
    lack = shared.ABSENT if not shared.present() else "" if suricata.present() else suricata.ABSENT
    if lack:
        print(f"no comparison with Suricata: {lack}", file=sys.stderr)
    cores = len(os.sched_getaffinity(0))
    rows = []
    try:
        for row in _measure(options, rules, with_peer=not lack):
            print(f"measured: {row.measure}", file=sys.stderr)
            rows.append(row)
    finally:
        # What took minutes to measure is shown even if a later part fails.
        if rows:
            print(f"\n{rules.name}, {cores} cores, median of {options.runs}\n{table.render(rows)}")
    if not rows:
        sys.exit("bench: nothing could be measured")


if __name__ == "__main__":
    try:
        main()
    except (engine.RunError, OSError) as error:
        sys.exit(f"bench: {error}")
