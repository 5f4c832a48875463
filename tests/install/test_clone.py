"""From a clone in a fresh Debian, which has nothing built."""

import os
import re
import shutil

import pytest

from demo.capture import RULES, write_capture
from demo.engine import REPOSITORY, read_alerts
from tests.install.root import checked
from tests.live import lab as labs

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def cloned(git_url, root):
    """The tests share it, since it takes long to compile. Either passes alone."""
    checked("git", "clone", "--quiet", git_url, root / "root/pass")
    root.install("make")
    return root


def test_the_readmes_two_commands_work_in_a_fresh_debian(cloned):
    commands = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[0]
    assert [line.split()[:2] for line in commands.splitlines()] == [
        ["make", "demo"],
        ["make", "test"],
    ]
    output = cloned.run(f"cd ~/pass\n{commands}")
    assert "Both runs raised the same 10 alerts" in output
    assert re.search(r"\d+ passed", output)


def test_what_make_install_installs_needs_no_checkout(cloned):
    if reason := labs.lack():
        pytest.skip(reason)
    with labs.Lab() as lab:
        prefix = lab.folder / "prefix"
        # Without the programs, `make install` has to build them.
        cloned.run(f"cd ~/pass; rm -rf build/bin; make install PREFIX={prefix}")
        # Out here, no path that was built in leads to the clone.
        shutil.move(cloned / str(prefix).lstrip("/"), prefix)
        the_programs_do_their_jobs(lab, prefix)


def the_programs_do_their_jobs(lab, prefix):
    home = f"HOME={lab.folder}"
    installed = "env", "-i", home, f"PATH={prefix}/bin:{os.environ['PATH']}"

    def run(script):
        return lab.device.run(*installed, "bash", "-ec", script, patience=600)

    def start(script):
        lab.device.start(*installed, "bash", "-c", f"exec {script}").await_output("ready:", 600)

    shutil.copy(RULES, lab.folder)
    write_capture(lab.folder / "demo.pcap", 100_000)
    run("pass-engine -r demo.pcap -S demo.rules -l out")
    assert len(read_alerts(lab.folder / "out/eve.json")) == 10

    lab.start_nginx()
    lab.device.ip("link set lo up")
    start("pass-controller")
    token = run("passctl login < pass-data/operator.token >&2; passctl create device edge").strip()
    ports = "--inside inside --outside outside --function dlp=pass-dlp --function waf=pass-waf"
    start(f"pass-agent --controller 127.0.0.1 --enrol-token {token} --state state {ports}")
    run("echo 'policies: [{name: all, chain: [sfw, dlp, waf]}]' | passctl apply --wait -f -")
    assert lab.curl(f"http://{labs.SERVER}/").stdout == "hello\n"
    for query in "card=4111111111111111", "file=../../../etc/passwd":
        assert lab.curl(f"http://{labs.SERVER}/?{query}", "--max-time", 2).returncode == 28
    assert (prefix / "share/man/man1/passctl.1").exists()
