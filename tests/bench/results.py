"""What has been measured, in a JSON file from which the tables and the plot are printed."""

import functools
import hashlib
import json
import os
import re
import time
from pathlib import Path

from demo.engine import PROGRAM, Json, RunError

_FORMAT = 1


class Results:
    """Figures by part and name. Measuring one again replaces it, and keeps the others."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts: dict[str, dict[str, Json]] = {}
        if path.exists():
            try:
                saved = json.loads(path.read_bytes())
            except ValueError as error:
                raise RunError(f"{path} is not JSON: {error}") from error
            if not isinstance(saved, dict) or saved.get("format") != _FORMAT:
                raise RunError(f"{path} does not hold results of format {_FORMAT}")
            self._parts = saved["parts"]

    def of(self, part: str) -> dict[str, Json]:
        return {name: each["figures"] for name, each in self._parts.get(part, {}).items()}

    def save(self, part: str, name: str, figures: Json, rules: str, runs: int) -> None:
        conditions = {"rules": rules, "runs": runs, "day": time.strftime("%F"), **_setting()}
        self._parts.setdefault(part, {})[name] = {"conditions": conditions, "figures": figures}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name(self.path.name + ".partial")
        partial.write_text(json.dumps({"format": _FORMAT, "parts": self._parts}, indent=1) + "\n")
        partial.replace(self.path)

    def rule_sets(self) -> set[str]:
        return {
            each["conditions"]["rules"] for part in self._parts.values() for each in part.values()
        }

    def conditions(self) -> list[str]:
        """A line for each way in which parts were measured, so that an old figure stands out."""
        form = "the middle of {runs} runs, pass-engine {engine}, {machine}, {day}"
        parts: dict[str, dict[str, None]] = {}
        for part, measured in self._parts.items():
            for each in measured.values():
                parts.setdefault(form.format(**each["conditions"]), {})[part] = None
        return [f"{', '.join(names)}: {line}" for line, names in parts.items()]


def digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


@functools.cache
def _setting() -> Json:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"
    return {"engine": digest(PROGRAM), "machine": machine}
