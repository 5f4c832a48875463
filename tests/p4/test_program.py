"""The checked-in P4Info, and the skips."""

import os
import shutil
import subprocess
import sys

from demo.engine import REPOSITORY


def check(room):
    command = [sys.executable, room / "compile.py", "--check"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_change_that_was_never_compiled_is_noticed(tmp_path):
    room = shutil.copytree(REPOSITORY / "p4", tmp_path / "p4")
    assert check(room).returncode == 0
    with (room / "sfw.p4").open("a") as source:
        source.write("const bit<8> NEW = 1;\n")
    done = check(room)
    assert done.returncode == 1 and "make build-p4" in done.stderr


def test_require_makes_a_skip_a_failure(tmp_path):
    def run(require):
        test = "tests/p4/test_reorder.py::test_a_hole_stalls_only_its_own_flow"
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test]
        environment = os.environ | {"PATH": str(tmp_path), "PASS_REQUIRE": require}
        return subprocess.run(
            command, cwd=REPOSITORY, env=environment, capture_output=True, text=True
        )

    skipped, failed = run(""), run("p4")
    assert skipped.returncode == 0 and "simple_switch_grpc is not on the PATH" in skipped.stdout
    assert failed.returncode == 1 and "REQUIRE=p4 allows no skip" in failed.stdout
