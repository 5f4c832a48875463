"""Runs the manual's commands that need only files, or a controller on loopback.

Not run here are those that need interfaces or hardware. tests/control/test_up.py runs the README's
walk-through, tests/install its first two commands, and tests/test_functions_sdk.py the SDK's guide.
"""

import gzip
import os
import re
import subprocess
import tarfile

import pytest

from demo.capture import RULES, write_capture
from demo.engine import BUILD, REPOSITORY, read_alerts
from tests.command_line import write
from tests.control.site import Controller
from tests.live.lab import Lab, lack
from tests.manual.pages import PAGES, Page, commands

PATH = f"{BUILD}/bin:{os.environ['PATH']}"
SURICATA_YAML = """%YAML 1.1
---
vars: {address-groups: {HOME_NET: "[10.0.0.0/8]"}}
rule-files: [local.rules]
outputs: [{eve-log: {enabled: yes, types: [alert, dns]}}]
"""


def page(name):
    return Page(REPOSITORY / "docs" / name)


def lay_out_samples(folder):
    """The files that the manual's reader is taken to have."""
    for name in "traffic.pcap", "monday.pcap":
        write_capture(folder / name, 10_000)
    for name in "et-open.rules", "local.rules", "files.rules":
        write(folder / name, RULES.read_text())
    write(folder / "etc/suricata/suricata.yaml", SURICATA_YAML)
    for name in "policy.yaml", "draft.yaml":
        write(folder / name, "policies: [{name: web, chain: [sfw, ids]}]\ndefault: allow\n")
    write(folder / "hosts.csv.gz", gzip.compress(b"192.0.2.8,100\n"))
    with tarfile.open(folder / "emerging.rules.tar.gz", "w:gz") as archive:
        archive.add(RULES, "rules/emerging-demo.rules")


def within_folder(statement):
    return re.sub(r"(?<=\s)/(?=etc/|var/)|^sudo |build/bin/", "", statement)


def needs_only_files(statement):
    words = next(commands(statement), [""])
    if words[0] == "pass-agent":
        return words[1:2] in (["compile"], ["trace"])
    return words[0] == "pass-engine" and bool({"-r", "-T"} & {*words}) and "--function" not in words


@pytest.mark.parametrize(
    "page",
    [it for it in PAGES if any(map(needs_only_files, it.statements()))],
    ids=lambda it: it.name,
)
def test_the_commands_on_files_work(page, tmp_path):
    lay_out_samples(tmp_path)
    environment = {"PATH": PATH, "HOME": str(tmp_path)}
    for statement in filter(needs_only_files, page.statements()):
        command = "bash", "-o", "pipefail", "-c", within_folder(statement)
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, f"{statement}\n{done.stderr.decode()}"
    if logs := list(tmp_path.rglob("eve.json")):
        assert any(map(read_alerts, logs))


def test_the_policies_compile():
    documents = [
        (page.name, block)
        for page in PAGES
        for block in page.blocks("yaml")
        if re.search(r"^(policies|tenants):", block, re.MULTILINE)
    ]
    assert documents
    for name, document in documents:
        command = BUILD / "bin/pass-agent", "compile", "-"
        done = subprocess.run(command, input=document, capture_output=True, text=True)
        assert done.returncode == 0, f"{name}: {done.stderr}"


# In an order in which each finds what the others have made, and with whose objects it is about.
AGAINST_A_CONTROLLER = {
    "api.md": "",
    "rule-sets.md": "",
    "devices.md": "",
    "datasets.md": "",
    "what-if.md": "acme",
    "passctl.md": "acme",
}
# These never end, or name another machine.
LEFT_OUT = re.compile(r"--follow|\.example\b")
PRELUDE = """
export TOKEN=$(cat pass-data/operator.token)
export PASS_TOKEN=$TOKEN
curl() { command curl -q --noproxy '*' --fail-with-body "$@"; }
passctl() { command passctl "$@" || [[ $? == 1 && $1 =~ ^(diff|what-if)$ ]]; }
"""


def needs_a_controller(statement):
    return re.match(r"(passctl|curl|api)\b", statement) and not LEFT_OUT.search(statement)


@pytest.fixture
def run():
    """Runs statements beside the samples, against a new controller."""
    if reason := lack():
        pytest.skip(reason)
    # In a namespace, where the manual's port is free.
    with Lab() as lab:
        lay_out_samples(lab.folder)
        (lab.folder / "pass-data").symlink_to(Controller(lab).data)
        clean = "env", "-i", f"PATH={PATH}", f"HOME={lab.folder}"

        def run(statements, tenant=""):
            script = "\n".join([PRELUDE, "set -ex", *statements])
            return lab.device.run(
                *clean, f"PASS_TENANT={tenant}", "bash", "-c", script, patience=600
            )

        yield run


def test_the_commands_for_a_controller_work(run):
    for name, tenant in AGAINST_A_CONTROLLER.items():
        statements = list(filter(needs_a_controller, page(name).statements()))
        assert run(statements, tenant), name
        if name == "rule-sets.md":
            run([statements[0], "api /rule-sets/default/content -T local.rules"])


@pytest.mark.long
def test_the_planners_commands_work(run):
    # The first is for a device that has seen traffic, and tests/control/test_passctl.py runs it.
    _, *statements = filter(needs_a_controller, page("planning.md").statements())
    run(["passctl create device edge-1", "passctl set rule-set default -f local.rules"])
    run(["passctl apply -f policy.yaml"])
    assert [bool(run([it])) for it in statements] == [True, True]
    assert run(["ls *.svg"])
