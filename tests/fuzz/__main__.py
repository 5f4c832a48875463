"""Fuzzes the targets, one on each core. It ends with status 1 if any has a finding."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from demo.engine import RunError
from tests.fuzz import rest
from tests.fuzz.targets import TARGETS

NAMES = [*(target.name for target in TARGETS), rest.NAME]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of: {', '.join(NAMES)} (default: all)")
    parser.add_argument("--seconds", type=int, default=600, help="for each (default: %(default)s)")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--jobs", type=int, default=cores, help="at once (default: %(default)s)")
    parser.add_argument("--replay", type=Path, help="run this one input through one target")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(NAMES):
        parser.error(f"there is no target {min(unknown)!r}; choose from {', '.join(NAMES)}")
    if options.seconds < 1:
        parser.error("a run takes at least one second")
    if options.jobs < 1:
        parser.error("--jobs is at least 1")
    if options.replay and (len(options.targets) != 1 or options.targets == [rest.NAME]):
        parser.error("a replay needs the one target that found the input")
    if options.replay and not options.replay.is_file():
        parser.error(f"{options.replay} is not a file")
    return options


def main() -> int:
    options = _options()
    names = list(dict.fromkeys(options.targets)) or NAMES
    chosen = [target for target in TARGETS if target.name in names]
    if rest.NAME in names:
        rest.prepare()
    for build in dict.fromkeys(target.program.build for target in chosen):
        build()
    if options.replay:
        return 0 if chosen[0].replay(options.replay) else 1
    runs = {target.name: target.fuzz for target in chosen} | {rest.NAME: rest.fuzz}
    failures = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        # An error or Ctrl-C here cancels those that have not begun.
        results = pool.map(lambda name: runs[name](options.seconds), names)
        for name, result in zip(names, results, strict=True):
            finding = f"\n  FAILED: {result.finding}" if result.finding else ""
            print(f"{name:<18}{result.summary}{finding}", flush=True)
            failures += result.finding is not None
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RunError as error:
        sys.exit(f"error: {error}")
