"""Compares PASS with Suricata on a hit and a near miss made from each rule."""

import argparse
import sys
from pathlib import Path

from demo import engine
from tests import shared, suricata
from tests.rulehits import corpus, rule
from tests.rulehits.report import Alerts, Comparison


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.rulehits", description=__doc__)
    add = parser.add_argument
    add("--rules", type=Path, help="a rule file (default: ET Open, from the shared data)")
    add("--work", type=Path, default=engine.BUILD / "rulehits", help="folder for all output")
    add("--seed", type=int, default=1)
    add("--sample", type=int, metavar="N", help="use only N rules, drawn at random")
    add("--sid", type=int, nargs="+", help="use only these rules, in a folder under --work")
    add("--workers", type=int, default=2, help="of pass-engine (default: 2)")
    add("--show", type=int, default=40, metavar="N", help="disagreements to list (default: 40)")
    add("--min-agreement", type=float, default=0.99, help="fail below this (default: 0.99)")
    add("--peer-only", action="store_true", help="stop after Suricata's run")
    options = parser.parse_args()
    if not options.rules and not shared.present():
        parser.error(shared.ABSENT)
    return options


def main() -> int:
    options = _options()
    source = options.rules or shared.et_open()
    made = corpus.generate(rule.load(source), options.seed, options.sample, options.sid)
    for reason, count in made.skipped.most_common():
        print(f"no flow for {count} rules with {reason}")
    if not made.flows:
        sys.exit(f"rulehits: no flow can be made from the chosen rules of {source}")
    work = options.work / f"sid-{options.sid[0]}" if options.sid else options.work
    pcap, rules = made.write(work)
    print(f"{len(made.flows):,} flows in {pcap}, {len(made.rules):,} rules in {rules}", flush=True)

    peer = Alerts(made, suricata.alerts(pcap, rules, work))
    if options.peer_only:
        print(peer.describe("Suricata"))
        return 0
    run = engine.inspect(pcap, rules, work, "--workers", options.workers).checked()
    comparison = Comparison(made, peer, Alerts(made, run.alerts))
    print(comparison.describe(options.show))
    return int(comparison.agreement < options.min_agreement or bool(comparison.engine.strays))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (engine.RunError, OSError) as error:
        sys.exit(f"rulehits: {error}")
