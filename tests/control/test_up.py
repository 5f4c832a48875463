"""The README's walk-through, word for word, against the script of `make up`."""

import re
import shutil
import signal

from demo.engine import PROGRAM, REPOSITORY
from tests.control.site import CONTROLLER, PASSCTL
from tests.live.device import AGENT, COMPILING
from tests.live.process import eventually


def walk_through():
    section = (REPOSITORY / "README.md").read_text().partition("## Tenants and the controller")[2]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[0]


def test_the_walk_through_leads_to_a_blocked_request_and_its_alert(lab, monkeypatch):
    # A checkout of its own, with the lab's device standing in for the machine.
    script = shutil.copy(REPOSITORY / "scripts/up", lab.write("scripts/up", ""))
    script.chmod(0o755)
    (lab.folder / "build/bin").mkdir(parents=True)
    for program in AGENT, PROGRAM, CONTROLLER, PASSCTL:
        (lab.folder / "build/bin" / program.name).symlink_to(program)
    for name in "PASS_TOKEN", "PASS_SERVER", "PASS_TENANT", "SUDO_UID", "SUDO_GID":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PASSCTL_LOGIN", str(lab.folder / "login.json"))
    lab.device.ip("link set lo up")

    def links():
        return re.findall(r"^\d+: ([\w-]+)", lab.device.run("ip", "link"), re.MULTILINE)

    def up():
        process = lab.device.start(script)
        process.await_output("ready:", COMPILING)
        return process

    before, process = links(), up()
    assert (lab.folder / "build/up/controller/operator.token").read_text().strip() in process.output
    assert "running already" in lab.device.attempt(script).stderr

    commands = walk_through()
    done = lab.device.attempt("bash", "-c", commands, patience=COMPILING)
    assert "hello from the inside" in done.stdout, done.stderr
    assert re.findall(r"error.*|curl: \(\d+\)", done.stderr) == ["curl: (56)"], done.stderr
    first, *_, blocked, last = commands.splitlines()
    alerts = eventually(
        lambda: lab.device.run("bash", "-c", f"{first}\n{last}").splitlines()[1:], "the alert"
    )
    assert re.search(r"acme +web +blocked +1000001", alerts[0])

    process.signal(signal.SIGINT)
    assert process.wait() == 0
    assert links() == before
    assert lab.device.run("ss", "-Hltn") == ""

    up()
    assert "curl: (56)" in lab.device.attempt("bash", "-c", blocked).stderr
