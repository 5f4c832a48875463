"""Benchmarks pass-engine, saves the medians, and prints all that is saved for the same input."""

import argparse
import sys
import time
from pathlib import Path

from demo import capture
from demo.engine import BUILD, RunError
from tests import shared
from tests.bench import parts, plot, report
from tests.bench.results import Results, digest


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.bench", description=__doc__)
    add = parser.add_argument
    add("--rules", type=Path, help="default: ET Open from the shared data, else the demo's rules")
    add("--pcap", type=Path, help="measure this capture and not the standard workloads")
    choices = [*parts.ALL, "captures"]
    about = f"run some of: {', '.join(parts.ALL)}. `captures` is all before inline"
    add("--only", nargs="+", choices=choices, metavar="PART", help=about)
    about = f"of those parts, only these: {', '.join(parts.WORKLOADS)}"
    add("--workloads", nargs="+", choices=parts.WORKLOADS, metavar="NAME", help=about)
    add("--runs", type=int, help="behind each median (default: from 3 to 15, by the part)")
    add("--workers", type=int, default=2, help="to compare with one worker (default: 2)")
    add("--results", type=Path, help="the JSON file (default: one for each input, in build/bench)")
    add("--show", action="store_true", help="measure nothing, and print what is saved")
    add("--plot", type=Path, metavar="SVG", help="also write a plot of what is saved")
    add("--seconds", type=int, default=3, help="of each inline run (default: %(default)s)")
    add("--changes", type=int, default=300, help="policy changes of each size (default: 300)")
    add("--tenants", type=int, default=1000, help="whose memory is measured (default: 1000)")
    add("--agents", type=int, default=500, help="to simulate (default: 500)")
    options = parser.parse_args()
    if min(options.changes, options.tenants, options.agents) < 1:
        parser.error("--changes, --tenants and --agents must be at least 1")
    if (
        (options.runs is not None and options.runs < 1)
        or options.seconds < 1
        or options.workers < 2
    ):
        parser.error("--runs and --seconds must be at least 1, and --workers at least 2")
    for path in options.rules, options.pcap:
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    return options


def _chosen(options: argparse.Namespace) -> list[str]:
    if not options.only:
        return [name for name, part in parts.ALL.items() if part.takes_pcap or not options.pcap]
    groups = (list(parts.ON_CAPTURES) if name == "captures" else [name] for name in options.only)
    return list(dict.fromkeys(name for group in groups for name in group))


def _measure(options: argparse.Namespace, rules: Path, label: str, results: Results) -> list[str]:
    """Returns the failures. What takes minutes to measure goes on after one."""
    sizes = options.changes, options.tenants, options.agents
    chosen = options.workloads or list(parts.WORKLOADS)
    plan = parts.Plan(rules, options.pcap, chosen, options.workers, options.seconds, sizes)
    if reason := parts.lack_of_peer():
        print(f"no comparison with Suricata: {reason}", file=sys.stderr)
    failures = []
    for name in _chosen(options):
        part, began = parts.ALL[name], time.monotonic()
        if reason := part.lack():
            print(f"no {name} benchmark: {reason}", file=sys.stderr)
            continue
        runs = options.runs or part.runs
        try:
            for step, measure in part.steps(plan, runs):
                results.save(name, step, measure(), label, runs)
                print(f"{name}: {step}, after {time.monotonic() - began:.0f} s", file=sys.stderr)
        except (RunError, OSError) as error:
            failures.append(name)
            print(f"bench: {name}: {error}", file=sys.stderr)
    return failures


def main() -> None:
    options = _options()
    rules = options.rules or (shared.et_open() if shared.present() else capture.RULES)
    label = report.STANDARD_RULES if shared.present() and not options.rules else rules.name
    names = [path.stem for path in (rules, options.pcap) if path]
    file = f"{'-'.join(names)}-{digest(*parts.rule_files(rules))}.json"
    results = Results(options.results or BUILD / "bench" / file)
    failures = [] if options.show else _measure(options, rules, label, results)
    if not results.conditions():
        raise RunError(f"nothing has been measured: {results.path} has no results")
    print(f"\n{report.render(results)}\n\nsaved in {results.path}")
    if options.plot:
        options.plot.write_text(plot.render(results))
    if failures:
        raise RunError(f"these parts failed, as shown above: {', '.join(failures)}")


if __name__ == "__main__":
    try:
        main()
    except (RunError, OSError) as error:
        sys.exit(f"bench: {error}")
