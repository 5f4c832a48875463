"""Runs Suricata, the peer that PASS is compared with, on a capture file."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from demo.engine import Json, RunError, read_alerts
from tests import shared

ABSENT = "Suricata is not installed (`scripts/setup suricata` installs it)"

CONFIGURATION = shared.ROOT / "bench/suricata.yaml"
CLASSIFICATIONS = shared.ROOT / "rules/classification.config"


def present() -> bool:
    return shutil.which("suricata") is not None


def run(
    pcap: Path, rules: Path, logs: Path, *options: str, configuration: Path = CONFIGURATION
) -> None:
    """Runs on one thread, where the alerts are the same every time."""
    if not shared.present():
        raise RunError(shared.ABSENT)
    if not present():
        raise RunError(ABSENT)
    command: list[str | Path] = ["suricata", "-c", configuration, "--runmode", "single", *options]
    command += ["--set", f"classification-file={CLASSIFICATIONS}", "-k", "none"]
    command += ["-r", pcap, "-S", rules, "-l", logs]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode != 0:
        output = (done.stdout + done.stderr)[-4000:]
        raise RunError(f"suricata exited with {done.returncode}:\n{output}")


def alerts(pcap: Path, rules: Path, cache: Path) -> list[Json]:
    """Suricata's alerts. It is slow to start, so they are kept, under a hash of its input."""
    if not shared.present():
        raise RunError(shared.ABSENT)
    digest = hashlib.sha256()
    for path in pcap, rules, CONFIGURATION:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    kept = cache / f"suricata-{digest.hexdigest()[:16]}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=cache) as logs:
            run(pcap, rules, Path(logs))
            Path(logs, "eve.json").replace(kept)
    return read_alerts(kept)
