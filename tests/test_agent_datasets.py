"""Datasets on their way through the agent, from files and from a controller."""

import os
import signal

import pytest

from tests.agent.controller import delete
from tests.agent.rig import denying, kill, run
from tests.agent.site import site_fixture, tenant  # noqa: F401
from tests.command_line import write

ACME = {"name": "acme", "scope": "10.1.0.0/24"}


def test_a_changed_file_is_sent_alone_and_the_last_good_one_outlives_restarts(site):
    names, hosts = write(site.folder / "names", "a"), write(site.folder / "hosts", "10.0.0.1")
    options = "--dataset", f"names=text:{names}", "--dataset", f"acme/hosts=ip:{hosts}"
    options += "-S", write(site.folder / "a.rules", "a rule")
    agent = site.start(denying(tenants=[ACME]), *options)
    assert set(site.running()["datasets"]) == {"/names", "acme/hosts"}
    assert set(site.status()["ruleSets"]) == {"default"} and "names" in site.ask("status").stdout

    write(names, "b")
    assert site.apply()["changed"] and len(site.requests("rules")) == 1
    sent = [(request["type"], request["text"]) for request in site.requests("dataset")]
    assert sent == [("text", "a"), ("ip", "10.0.0.1"), ("text", "b")]
    good = site.running()["datasets"]

    assert "--dataset acme/hosts: the policy has no such tenant" in site.apply(denying())["error"]
    write(names, "bad")
    assert site.apply(denying(tenants=[ACME]))["error"] == "dataset names: line 1: expected better"

    engine = site.pid()
    kill(agent)
    os.kill(engine, signal.SIGKILL)
    names.unlink()
    site.start(None, *options)
    assert site.running()["datasets"] == good


@pytest.mark.parametrize("value", ["a", "a=ip", "a=ip:", "a=:f", "=ip:f", "t/=ip:f", "a b=ip:f"])
def test_a_bad_option_shows_its_form(value):
    done = run("--policy", "p", "-i", "a", "--dataset", value)
    assert done.returncode == 2 and "[TENANT/]NAME=TYPE:FILE" in done.stderr


def test_a_tenant_hears_of_its_refused_dataset_and_a_namesake_inherits_none(site):
    peer = site.join(tenant("acme", 1), tenant("globex", 2))
    assert peer.hello["features"] == ["datasets"]
    sets = [peer.rule_set(name, {"ip": name}) for name in ("/a", "acme/a", "globex/a")]
    assert peer.change(2, *sets) == {}
    good = site.running()["datasets"]
    assert set(good) == {"/a", "acme/a", "globex/a"} and not site.requests("rules")

    refused = peer.change(3, peer.rule_set("acme/a", {"ip": "bad"}))
    assert refused == {"acme": "dataset acme/a: line 1: expected better"}
    assert site.running()["datasets"] == good

    heir = peer.rule_set("acme/b", {"ip": "b"}), tenant("acme", 3)
    assert peer.change(4, *heir, delete("tenant", name="globex")) == {}
    assert set(site.running()["datasets"]) == {"/a", "acme/b"}
