"""The engine's user owns the log folder, so root must not be led out of it by a link."""

import shutil

import pytest

from demo.engine import PROGRAM
from tests.live.device import INLINE
from tests.live.lab import Lab
from tests.live.policies import ALERT_MARKER


@pytest.mark.parametrize("name", ["eve.json", "summary.json"])
def test_root_follows_no_link_in_the_log_folder(lab: Lab, name: str) -> None:
    precious, logs = lab.write("precious", "intact"), lab.folder / "logs"
    logs.mkdir()
    shutil.chown(logs, "nobody")
    (logs / name).symlink_to(precious)
    files = "-l", logs, "--summary-json", logs / "summary.json"
    rules = lab.write("local.rules", ALERT_MARKER)

    done = lab.device.attempt(PROGRAM, *INLINE, "-S", rules, *files)

    assert done.returncode != 0 and name in done.stderr
    assert precious.read_text() == "intact"
