"""The agent's session with a controller: enrolment, trust, fail-over and faults."""

import signal
import ssl
from pathlib import Path

import pytest

from tests.agent.authority import Authority, key_of
from tests.agent.controller import EVERYTHING, NOTHING, Controller, frames, put
from tests.agent.rig import DLP, kill, run
from tests.agent.site import ALLOW, policy, site_fixture, tenant  # noqa: F401
from tests.live.process import eventually


def test_a_device_enrols_and_enforces_its_first_revision(site):
    agent = site.run(*DLP, before=(f"PASS_ENROL_TOKEN={site.controller.token}",))
    assert site.controller.enrol()["secret"] == "the-secret"
    peer = site.controller.greet()
    assert (peer.hello["revision"], peer.hello["functions"]) == (0, ["dlp"])
    assert "forwards nothing until" in agent.output and "ready:" not in agent.output
    assert peer.change(5, EVERYTHING, ALLOW, policy(None, "all")) == {}
    agent.await_output("ready:")
    assert list(site.entries()) == ["/all"]
    assert "5, applied" in site.ask("status").stdout
    assert "from a controller" in site.apply()["error"]
    for name in "identity.json", "state.db", "spool.db":
        assert (site.state / name).stat().st_mode & 0o777 == 0o600
    for pid in site.status()["pid"], site.pid(), site.pid("dlp"):
        assert b"the-secret" not in Path(f"/proc/{pid}/environ").read_bytes()
    agent.signal(signal.SIGTERM)
    assert agent.wait() == 0


@pytest.mark.parametrize("trick", ["another authority", "a borrowed chain", "a device"])
def test_the_secret_goes_only_to_the_controller_that_the_token_names(site, trick):
    real, other = site.controller.authority, Authority(site.folder / "other")
    site.controller.context = {
        "another authority": other.server,
        "a borrowed chain": lambda: other.server(shown=real.pem),
        "a device": lambda: real.server(usage="clientAuth"),
    }[trick]()
    agent = site.run("--enrol-token", site.controller.token)
    with pytest.raises((ssl.SSLError, ConnectionError)):
        site.controller.handshake()
    agent.await_output("cannot use the controller")
    assert b"the-secret" not in Path(f"/proc/{site.status()['pid']}/cmdline").read_bytes()


def test_a_lost_enrolment_is_repeated_with_the_same_key(site):
    token = "--enrol-token", site.controller.token
    agent = site.run(*token)
    first = site.controller.accept("enrol").hello
    kill(agent)
    site.run(*token)
    assert key_of(site.controller.enrol()["csr"]) == key_of(first["csr"])
    site.controller.greet()


def test_a_used_or_refused_token_is_harmless_and_a_new_one_enrols_again(site):
    spool = site.join(policy(None, "all")).hello["spool"]
    kill(site.agent)
    site.run("--enrol-token", site.controller.token)
    hello = site.controller.greet().hello
    assert (hello["history"], hello["revision"], hello["spool"]) == ("h", 1, spool)

    kill(site.agent)
    site.run("--enrol-token", site.controller.token.replace("the-", "stale-"))
    site.controller.accept("enrol").send("error", code="token", message="no such token")
    site.controller.greet()

    kill(site.agent)
    successor = Controller(Authority(site.folder / "other"))
    site.controllers.insert(0, successor)
    site.run("--enrol-token", successor.token.replace("the-", "new-"))
    successor.enrol()
    assert successor.greet(history="other").change(1, EVERYTHING, ALLOW) == {}
    assert not site.entries()


def test_a_new_device_without_a_good_token_exits(site):
    assert site.run().wait() == 1 and "not enrolled" in site.agent.output
    agent = site.run("--enrol-token", site.controller.token)
    site.controller.accept("enrol").send("error", code="token", message="it has been used")
    assert agent.wait() == 1 and "it has been used" in agent.output


def test_an_ageing_certificate_is_renewed(site):
    site.run("--enrol-token", site.controller.token)
    site.controller.enrol(days_used=3)
    peer = site.controller.greet()
    old = peer.tls.getpeercert()["serialNumber"]
    peer.send("renewed", certificate=site.controller.authority.pem)
    site.agent.await_output("not for this device's key")
    peer.send("renewed", certificate=site.controller.authority.sign(peer.expect("renew")["csr"]))
    site.agent.await_output("renewed the")
    kill(site.agent)
    site.run()
    assert site.controller.greet().tls.getpeercert()["serialNumber"] != old


@pytest.mark.parametrize(("days_used", "days_left"), [(9, -3), (-3, 9)], ids=["ahead", "behind"])
def test_a_device_with_a_wrong_clock_still_trusts_its_controller(site, days_used, days_left):
    authority = site.controller.authority
    site.controller.context = authority.server(days_used=days_used, days_left=days_left)
    site.join(policy(None, "all"))
    assert list(site.entries()) == ["/all"]


def test_a_refused_certificate_is_explained(site):
    site.run("--enrol-token", site.controller.token)
    site.controller.enrol(days_used=9, days_left=-3)

    def is_explained():
        with pytest.raises(OSError):
            site.controller.handshake()
        return "refuses this device's certificate, which is valid from 20" in site.agent.output

    eventually(is_explained, "the agent to say why")


def test_a_revoked_device_keeps_enforcing_and_says_so(site):
    site.join(policy(None, "all")).send("error", code="revoked", message="")
    site.agent.await_output("REVOKED")
    status = site.status()
    assert (status["controller"]["state"], status["live"]) == ("revoked", True)
    assert list(site.entries()) == ["/all"]


def test_a_silent_controller_is_left_for_the_next(site):
    second = Controller(site.controller.authority)
    site.controllers.append(second)
    site.run("--enrol-token", site.controller.token)
    site.controller.enrol()
    first = site.controller.greet(heartbeat=1)
    first.push(1, EVERYTHING, ALLOW)
    first.expect("ping")
    peer = second.greet()
    assert "fallen silent" in site.agent.output
    assert peer.change(1, EVERYTHING, ALLOW) == {}
    peer.close()
    assert site.controller.greet().change(1, NOTHING) == {}


TWO = frames(2, [tenant("a", 1), tenant("b", 2)])
FAULTS = {
    "no JSON": bytes.fromhex("01010500000000015b"),
    "too long": bytes.fromhex("0101050000400001"),
    "out of order": TWO[1],
    "twice": TWO[0] * 2,
    "another device": frames(2, [tenant("a", 1)], device=8)[0],
    "no uid": frames(2, [put("tenant", name="a")])[0],
    "no digest": frames(2, [put("ruleSet", name="a", digest="../x")])[0],
    "no base64": frames(2, [put("text", digest="0" * 64, file="a", data="?")])[0],
}


def test_a_faulty_or_unfinished_group_changes_nothing(site):
    peer = site.join()
    peer.tls.sendall(bytes.fromhex("01630100000000027b7d") + TWO[0])
    peer.close()
    for name, fault in FAULTS.items():
        peer = site.controller.greet()
        assert peer.hello["revision"] == 1 and peer.change(1, NOTHING) == {}
        peer.tls.sendall(fault)
        assert peer.expect("error")["code"] == "malformed", name
    assert not site.tenants()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--controller https://host", "expected HOST"),
        ("--controller a:1,,b", "expected HOST"),
        ("--controller a -S rules", "come from there"),
        ("--controller a --enrol-token pass1.secret.abc", "copied whole"),
        ("--controller a --enrol-tokn=secret", "did you mean --enrol-token"),
        ("--controller a --spool-size 5K", "at least 1M"),
        ("--policy a --spool-size 5M", "go with --controller"),
    ],
)
def test_a_bad_command_line_is_explained_without_the_secret(options, complaint):
    done = run("-i", "lo", *options.split())
    assert done.returncode == 2 and complaint in done.stderr and "secret" not in done.stderr
