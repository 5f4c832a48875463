"""The targets of libFuzzer, and one run of one."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from demo.engine import REPOSITORY, RunError
from tests.fuzz import seeds
from tests.fuzz.programs import HOME, RUST, C, Program, java

_LONGEST_INPUT = 4096
# Of one input. It is generous, since the clock also runs while the machine is busy.
_PATIENCE = 60


@dataclass(frozen=True)
class Result:
    summary: str
    finding: str | None


@dataclass(frozen=True)
class Target:
    name: str
    program: Program
    # None if the program writes them.
    seeds: Callable[[], list[bytes]] | None = None
    # The page of the manual whose words its inputs are made of.
    manual: str | None = None

    def fuzz(self, seconds: int) -> Result:
        home = HOME / self.name
        corpus, findings, log = home / "corpus", home / "findings", home / "log"
        for folder in corpus, findings, home / "seeds":
            folder.mkdir(parents=True, exist_ok=True)
        self._write_seeds(home / "seeds")
        options = [
            *(f"-max_total_time={seconds}", f"-max_len={_LONGEST_INPUT}", "-print_final_stats=1"),
            *(f"-artifact_prefix={findings}/", *self._write_dictionary(home / "dictionary")),
        ]
        with log.open("wb") as output:
            status = self._run([*options, corpus, home / "seeds"], output.fileno())
        text = log.read_text(errors="replace")
        runs = _last(r"number_of_executed_units: (\d+)", text)
        edges, kept = _last(r" cov: (\d+)", text), _last(r" corp: (\d+)", text)
        summary = f"{runs or 0:>10} runs {edges or 0:>7} edges {kept or 0:>6} inputs kept"
        if status == 0:
            return Result(summary, None)
        finding = f"see {log}"
        if culprit := _last(r"Test unit written to (.+)", text):
            finding += f", and replay it with: make fuzz TARGETS={self.name} REPLAY={culprit}"
        return Result(summary, finding)

    def replay(self, culprit: Path) -> bool:
        return self._run([culprit.absolute()]) == 0

    def _run(self, arguments: list[str | Path], output: int | None = None, **more: str) -> int:
        # Jazzer leaves a reproducer in its working folder.
        (HOME / self.name).mkdir(parents=True, exist_ok=True)
        return subprocess.run(
            [*self.program.command(), f"-timeout={_PATIENCE}", *arguments],
            env=os.environ | {"PASS_FUZZ_TARGET": self.name, "RUST_BACKTRACE": "1"} | more,
            cwd=HOME / self.name,
            stdout=output,
            stderr=output,
        ).returncode

    def _write_seeds(self, folder: Path) -> None:
        if self.seeds is None:
            if self._run([], subprocess.DEVNULL, PASS_FUZZ_SEEDS=str(folder)) != 0:
                raise RunError(f"the target {self.name} cannot write its seeds into {folder}")
        else:
            for number, seed in enumerate(self.seeds()):
                (folder / str(number)).write_bytes(seed)

    def _write_dictionary(self, path: Path) -> list[str]:
        if self.manual is None:
            return []
        quoted = re.findall(r"`([^`\n]+)`", (REPOSITORY / self.manual).read_text())
        words = {word for it in quoted for word in re.findall(r"[\w.-]{2,40}", it, re.ASCII)}
        path.write_text("".join(f'"{word}"\n' for word in sorted(words)))
        return [f"-dict={path}"]


def _last(pattern: str, text: str) -> str | None:
    return next(reversed(re.findall(pattern, text)), None)


TARGETS = [
    Target("capture", RUST),
    Target("packets", RUST),
    Target("web", RUST, manual="docs/protocols.md"),
    Target("handshakes", RUST),
    Target("mail", RUST, manual="docs/smtp-ftp.md"),
    Target("sharing", RUST),
    Target("devices", RUST),
    Target("rules", RUST, manual="docs/keywords.md"),
    Target("lists", RUST),
    Target("tables", RUST, manual="protocol/tables.md"),
    Target("wire", RUST),
    Target("ring", RUST),
    Target("agent-frames", C, seeds.frames),
    Target("agent-session", C, seeds.sessions, "docs/policies.md"),
    Target("agent-policy", C, seeds.policies, "docs/policies.md"),
    Target("watchdog", C, seeds.packets),
    Target(
        "controller-frames",
        java("protocol.FramesFuzzer"),
        seeds.frames_and_bodies,
        "protocol/southbound.md",
    ),
    Target(
        "controller-config",
        java("policies.ConfigFuzzer", "org.yaml.snakeyaml"),
        seeds.policies,
        "docs/policies.md",
    ),
    Target(
        "controller-upload",
        java("rulesets.UploadFuzzer", "org.apache.commons.compress"),
        seeds.uploads,
    ),
]
