"""Inspects a generated capture on one worker and on all, and shows the alerts and the speed."""

import argparse
import os
import sys
from pathlib import Path

from demo import engine
from demo.capture import RULES, write_capture


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m demo", description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200, help="size of the large download")
    parser.add_argument("--work", type=Path, default=engine.BUILD / "demo", help="output folder")
    options = parser.parse_args()
    if options.megabytes < 1:
        parser.error("--megabytes must be at least 1")

    options.work.mkdir(parents=True, exist_ok=True)
    pcap = options.work / "demo.pcap"
    print(f"Making {os.path.relpath(pcap)}: small attacks and a {options.megabytes} MB download")
    write_capture(pcap, options.megabytes * 10**6)

    runs = []
    # Even on one core, two workers show that the alerts do not depend on their number.
    for workers in 1, max(2, len(os.sched_getaffinity(0))):
        logs = options.work / f"workers-{workers}"
        paths = (os.path.relpath(path) for path in (engine.PROGRAM, pcap, RULES, logs))
        print("$ {} -r {} -S {} -l {}".format(*paths), "--workers", workers, flush=True)
        runs.append(engine.inspect(pcap, RULES, logs, "--workers", workers).checked())

    one, every = runs
    _show_alerts(one)
    _show_speeds(runs)
    if not one.alerts or _findings(one) != _findings(every):
        print(f"\nThe alerts are missing or differ: see {options.work}/*/eve.json", file=sys.stderr)
        return 1
    print(f"\nBoth runs raised the same {len(one.alerts)} alerts.")
    return 0


def _findings(run: engine.Run) -> list[tuple[int, str, str, str]]:
    return sorted(
        (
            event["alert"]["signature_id"],
            f"{event['src_ip']}:{event['src_port']}",
            f"{event['dest_ip']}:{event['dest_port']}",
            event["alert"]["signature"],
        )
        for event in run.alerts
    )


def _show_alerts(run: engine.Run) -> None:
    print(f"\n{'sid':9}{'from':19}{'to':19}alert")
    for sid, source, destination, message in _findings(run):
        print(f"{sid:<9}{source:19}{destination:19}{message}")


def _show_speeds(runs: list[engine.Run]) -> None:
    print("\nworkers  seconds  Gbit/s  speed-up  MB inspected by each worker")
    for run in runs:
        seconds, workers = run.summary["seconds"], run.summary["workers"]
        rate = run.summary["bytes"] * 8e-9 / seconds
        gain = runs[0].summary["seconds"] / seconds
        shares = " ".join(f"{worker['inspected_bytes'] / 1e6:.0f}" for worker in workers)
        print(f"{len(workers):7}{seconds:9.3f}{rate:8.2f}{gain:9.2f}x  {shares}")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (engine.RunError, OSError) as error:
        sys.exit(f"demo: {error}")
