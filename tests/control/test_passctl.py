"""passctl against the real controller. Its own logic is tested beside its source."""

import json
import re

import pytest

from demo.packets import Endpoint, udp_frame
from tests.command_line import pcap, write
from tests.control.api import WAIT
from tests.control.pieces import inspect, rule
from tests.control.site import DEVICE, PASSCTL, Controller
from tests.live import traffic
from tests.live.lab import CLIENT, SERVER
from tests.live.process import eventually

DOCUMENT = """
tenants:
  - name: acme
    scope: [10.1.0.0/24]
    quota: 500
    policies:
      - {name: all, chain: ids}
"""


@pytest.fixture
def passctl(site, monkeypatch):
    monkeypatch.setenv("PASS_SERVER", "http://127.0.0.1:8080")
    monkeypatch.setenv("PASS_TOKEN", site.token)
    monkeypatch.setenv("PASSCTL_LOGIN", str(site.lab.folder / "login.json"))

    def run(words, stdin="", status=0):
        done = site.lab.device.attempt(PASSCTL, *words.split(), stdin=stdin)
        assert done.returncode == status, done.stderr
        return done.stdout if status < 2 else done.stderr

    return run


def test_a_document_is_applied_changed_and_rolled_back(site, passctl, port):
    ends = traffic.udp(site.lab, port)
    assert "1 rules loaded" in passctl("set rule-set default -f -", rule("alert", "shared", 1))
    assert "+ name: all" in passctl("diff -f -", DOCUMENT, status=1).replace("{", "")
    passctl("apply -f - --wait", DOCUMENT)
    assert passctl("diff -f -", DOCUMENT) == ""
    error = passctl("apply -f -", DOCUMENT.replace("chain", "chian"), status=3)
    assert re.search(r':7:21: /tenants/0/policies/0/chian: .*did you mean "chain"', error)

    saved = passctl("-t acme get config")
    passctl("-t acme set override 1 --action drop --at-most 5/1m --wait")
    assert not site.passes(ends, b"shared")
    assert "has changed" in passctl("-t acme apply -f -", saved.replace("ids", "sfw"), status=6)
    passctl("-t acme rollback --wait")
    assert site.passes(ends, b"shared")

    followed = passctl("-t acme alerts --after 0 --limit 2 --sid 1 -o json").splitlines()
    assert [json.loads(line)["alert"]["action"] for line in followed] == ["blocked", "allowed"]
    passctl("delete tenant acme")
    assert "acme" in passctl("get tenant acme", status=4)


def test_a_trace_and_a_what_if_foretell_what_the_device_does(site, acme, passctl, port):
    draft, ends = "policies: [{name: all, chain: ids}]", traffic.udp(site.lab, port)
    passctl("-t acme set rules -f -", rule("drop", "own", 2))
    flow = Endpoint.parse(f"{CLIENT}:40000"), Endpoint.parse(f"{SERVER}:{port}")
    capture = write(site.lab.folder / "own.pcap", pcap([udp_frame(*flow, b"own")]))

    assert "inspect: policy all, chain ids" in passctl(
        f"-t acme trace udp {flow[0]} {flow[1]} -f -", draft
    )
    foretold = passctl(f"-t acme what-if {capture} -f -", draft, status=1)
    assert "after   drop 1 of 1 packets by policy all, rule 2" in foretold
    assert site.passes(ends, b"own")
    passctl("-t acme apply -f - --wait", draft)
    assert not site.passes(ends, b"own")


def test_a_plan_takes_its_shares_from_what_the_device_has_inspected(site, acme, passctl, port):
    def later_datagrams():
        totals = site.operator.get(f"/operator/counters?device={DEVICE}")["totals"]
        return totals.get("inspected.udp_later", 0)

    acme.put("/rules", rule("alert", "own", 2))
    acme.put("/config" + WAIT, {"policies": [inspect()]})
    before, ends = later_datagrams(), traffic.udp(site.lab, port)
    for _ in range(20):
        ends.deliver(b"hello")
    eventually(lambda: later_datagrams() >= before + 19, "the counters")

    assert "policy acme/inspect" in passctl(f"plan calibrate {DEVICE} --packets 1000 --runs 1")
    plan = json.loads(passctl(f"plan {DEVICE} -o json"))
    assert (plan["source"], plan["cores"]) == ("counters", 2)
    assert plan["shares"]["udpFirst"] > 0 and plan["shares"]["udpLater"] * plan["packets"] > 18


@pytest.mark.long
def test_every_kind_can_be_listed(site, acme, passctl, port):
    passctl("set rule-set default -f -", rule("alert", "shared", 1))
    passctl("-t acme set rules -f -", rule("alert", "own", 2))
    passctl("-t acme apply -f -", "policies: [{name: all, chain: ids}]")
    passctl("-t acme set variable HTTP_PORTS [80,81]")
    passctl(f"-t acme set override 1 --disable --suppress {CLIENT}")
    passctl("-t acme create block 203.0.113.9 --for 1h --reason scan --wait")
    traffic.udp(site.lab, port).deliver(b"own")
    eventually(lambda: acme.get("/counters")["policies"], "the counters")

    shown = {
        "tenants": "10.1.0.2", "policies": "ids", "variables": "81", "overrides": CLIENT,
        "blocks": "scan", "rules": "sid:2", "results": "own", "results default": "shared",
        "categories default": "RULES", "rule-sets": "default", "devices": DEVICE,
        "tokens": "admin", "revisions": "override.put", "audit": "tenant.create",
        "counters": "policy", "status": DEVICE, "me": "operator",
    }  # fmt: skip
    for kind, text in shown.items():
        assert text in passctl(f"-t acme get {kind}"), kind
    assert "dlp" in passctl("device status")
    for what in "variable HTTP_PORTS", "override 1", "policy all", "rules":
        passctl(f"-t acme delete {what}")
        passctl(f"-t acme get {what}", status=4)


def test_over_https_only_the_named_authority_and_host_are_trusted(lab, monkeypatch):
    for name in "server", "stranger":
        lab.device.run(
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
            *("-keyout", lab.folder / f"{name}.key", "-out", lab.folder / f"{name}.pem"),
        )
    tls = "--tls-cert", lab.folder / "server.pem", "--tls-key", lab.folder / "server.key"
    token = (Controller(lab, 0, None, *tls).data / "operator.token").read_text()
    monkeypatch.setenv("PASSCTL_LOGIN", str(lab.folder / "login.json"))

    def run(words, stdin=""):
        return lab.device.attempt(PASSCTL, *words.split(), stdin=stdin)

    for wrong in (
        "127.0.0.1:8080",
        "127.0.0.1:8080 --ca stranger.pem",
        "localhost:8080 --ca server.pem",
    ):
        refused = run(f"login --server https://{wrong}", token)
        assert refused.returncode == 8
        assert "is not trusted" in refused.stderr, refused.stderr
    assert run("login --server https://127.0.0.1:8080 --ca server.pem", token).returncode == 0

    (lab.folder / "server.pem").unlink()  # The login has a copy.
    assert run("apply -f -", DOCUMENT).returncode == 0
    assert run("-t acme set variable MAIL_PORTS 25").returncode == 0
    assert "MAIL_PORTS" in run("-t acme get variables").stdout
