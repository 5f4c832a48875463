"""The fuzzers. All three are libFuzzer, and so take the same options."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from demo.engine import BUILD, REPOSITORY, RunError

HOME = BUILD / "fuzz"

_COVERAGE = [
    "-Cpasses=sancov-module",
    *(
        f"-Cllvm-args=-sanitizer-coverage-{option}"
        for option in ("level=3", "inline-8bit-counters", "pc-table", "trace-compares")
    ),
]
_SERVER = REPOSITORY / "controller/server/target"


@dataclass(frozen=True)
class Program:
    build: Callable[[], None]
    command: Callable[[], list[str]]


def _run(*words: str, folder: str, **environment: str) -> None:
    done = subprocess.run(words, cwd=REPOSITORY / folder, env=os.environ | environment)
    if done.returncode != 0:
        raise RunError(f"`{' '.join(words)}` failed in {folder}")


def set_up(*parts: str) -> None:
    _run("scripts/setup", *parts, folder=".")


def _build_rust() -> None:
    set_up("engine")
    # With --target, build scripts and macros go without the flags, with which they would not link.
    _run(
        *("cargo", "build", "--locked", "--profile", "fuzz", "--target", "host-tuple"),
        *("--package", "pass-fuzz", "--features", "libfuzzer"),
        folder="sfunctions",
        CARGO_TARGET_DIR=str(HOME / "cargo"),
        RUSTFLAGS=" ".join(_COVERAGE),
        PATH=f"{BUILD / 'toolchain'}:{os.environ['PATH']}",
    )


def _build_c() -> None:
    set_up("agent", "libfuzzer")
    _run("make", "--silent", f"-j{os.cpu_count()}", "fuzzer", folder="agent")


def _build_java() -> None:
    set_up("controller")
    goals = "-DskipTests", "package", "dependency:copy@jazzer"
    _run("mvn", "--batch-mode", "--quiet", "--projects", "server", *goals, folder="controller")


RUST = Program(_build_rust, lambda: [str(next(HOME.glob("cargo/*/fuzz/pass-fuzz")))])
# The agent's messages would be most of the output. The sanitizers' reports still come.
C = Program(_build_c, lambda: [str(BUILD / "agent/fuzzed/pass-fuzz"), "-close_fd_mask=2"])


def java(target_class: str, *libraries: str) -> Program:
    """The controller guides it, and so do the `libraries`, which are packages."""
    home = os.environ.get("JAVA_HOME")
    path = ":".join(str(_SERVER / it) for it in ("jazzer/*", "test-classes", "classes", "lib/*"))
    guides = ":".join(f"{package}.**" for package in ("pass", *libraries))
    command = [
        *(str(Path(home, "bin/java")) if home else "java", "-Xmx1g", "-XX:+UseSerialGC"),
        *("-cp", path, "com.code_intelligence.jazzer.Jazzer"),
        f"--target_class=pass.controller.{target_class}",
        f"--instrumentation_includes={guides}",
        f"--custom_hook_includes={guides}",
    ]
    return Program(_build_java, lambda: command)
