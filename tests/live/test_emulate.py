"""`make emulate` on a machine without BMv2. tests/p4 runs it on the switch."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.live.emulation import PROMPT, TOUR, Emulation, lack
from tests.live.lab import curl_command


@pytest.fixture
def path(lab):
    """Has all but the switch."""
    if reason := lack():
        pytest.skip(reason)
    folder = lab.folder / "bin"
    folder.mkdir()
    for program in (it for place in os.get_exec_path() for it in Path(place).glob("*")):
        if program.name != "simple_switch_grpc" and not (folder / program.name).is_symlink():
            (folder / program.name).symlink_to(program)
    return str(folder)


def test_the_tour_leads_to_a_prompt_and_the_api_and_leaves_nothing(lab, path):
    with Emulation(lab, "two", PATH=path) as emulation:
        shown = emulation.await_output(PROMPT)
        assert "on the soft target, and not on BMv2" in shown and "through both devices" in shown
        assert all(line in shown for line in TOUR)

        url, token = emulation.word_after("API"), emulation.word_after("token")
        command = curl_command(f"{url}/api/v1/devices", "-H", f"Authorization: Bearer {token}")
        assert lab.device.run(*command).count('"connected":true') == 2

        emulation.type("outside sh -c 'echo $((6 * 7)); exec sleep 600'\n")
        emulation.await_output("42")
        emulation.type("\x03")
        emulation.await_output(PROMPT)
        emulation.type("outside curl -s 10.2.0.2\n")
        # Before the prompt, what is typed goes to the command.
        assert "hello from globex" in emulation.await_output(PROMPT)
        emulation.type("exit\n")
        assert emulation.await_clean_end() == 0


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm", "failure"])
def test_an_early_end_leaves_nothing(lab, path, how):
    broken = {"PASS_CONTROLLER": shutil.which("false")} if how == "failure" else {}
    with Emulation(lab, "one", PATH=path, **broken) as emulation:
        emulation.await_output("controller has ended" if broken else "soft target")
        if how == "ctrl-c":
            emulation.type("\x03")
        elif how == "sigterm":
            emulation.process.send_signal(signal.SIGTERM)
        assert emulation.await_clean_end() == {"ctrl-c": 130, "sigterm": 0, "failure": 1}[how]
