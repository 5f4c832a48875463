"""Shared rule sets, own rules and overrides, on the wire."""

import os
import sys

import pytest

from tests.control.api import WAIT, Refused
from tests.control.pieces import deny, inspect, rule
from tests.live import traffic
from tests.live.lab import NEIGHBOUR
from tests.live.process import eventually
from tests.live.versions import idle_rules


def test_one_sid_means_each_tenants_own_rule(site, acme, globex, port):
    site.operator.put("/rule-sets/default/content", rule("drop", "shared", 7))
    for tenant, word in (acme, "apple"), (globex, "grape"):
        tenant.put("/rules", rule("drop", word, 7))
        tenant.put("/policies/inspect" + WAIT, inspect())

    ours, theirs = traffic.udp(site.lab, port), traffic.udp(site.lab, port, NEIGHBOUR)
    words = b"apple", b"grape", b"shared"
    assert [site.passes(ours, word) for word in words] == [False, True, True]
    assert [site.passes(theirs, word) for word in words] == [True, False, True]
    for tenant, word in (acme, "apple"), (globex, "grape"):
        alerts = eventually(lambda tenant=tenant: tenant.items("/alerts"), "an alert")
        assert [each["alert"]["signature"] for each in alerts] == [word]

    acme.delete("/rules" + WAIT)
    assert [site.passes(ours, word) for word in words] == [True, True, False]


def test_overrides_outlive_an_update_of_the_feed(site, acme, globex, port):
    first = rule("drop", "noisy", 1) + rule("alert", "grave", 2)
    site.lab.write("feed/all.rules", first)
    server = site.lab.device.start(
        sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", "feed", port
    )
    site.lab.device.await_listener(server, port)
    site.operator.put("/rule-sets/feed", {"feed": {"url": f"http://127.0.0.1:{port}/all.rules"}})
    eventually(lambda: site.operator.get("/rule-sets/feed")["loaded"], "the first download")
    for tenant in acme, globex:
        tenant.put("/policies/inspect", inspect(ruleSet="feed"))
    acme.put("/overrides/1", {"disabled": True})
    acme.put("/overrides/2" + WAIT, {"action": "drop"})

    ours, theirs = traffic.udp(site.lab, port), traffic.udp(site.lab, port, NEIGHBOUR)
    words = b"noisy", b"grave", b"fresh"
    assert [site.passes(ours, word) for word in words] == [True, False, True]

    update = rule("drop", "fresh", 3) + first.replace(";)", "; rev:2;)")
    path = site.lab.write("feed/all.rules", update)
    # The server tells changes apart by the second.
    os.utime(path, (0, path.stat().st_mtime + 10))
    assert site.operator.post("/rule-sets/feed/refresh" + WAIT)["loaded"] == 3
    assert [site.passes(ours, word) for word in words] == [True, False, False]
    assert [site.passes(theirs, word) for word in words] == [False, True, False]


def test_changes_made_while_a_set_compiles_all_take_effect(site, acme, port):
    site.operator.put("/rule-sets/big/content", rule("drop", "first", 1))
    acme.put("/policies/inspect" + WAIT, inspect(ruleSet="big"))

    site.operator.put(
        "/rule-sets/big/content", rule("drop", "second", 1) + idle_rules(range(2, 5000))
    )
    acme.put("/policies/door", deny("door", port + 1))
    site.operator.put("/rule-sets/big/content", rule("drop", "third", 1))
    revision = acme.put("/policies/gate" + WAIT, deny("gate", port + 2))["revision"]
    status = acme.get("/status")
    assert [status["desired"], *(it["applied"] for it in status["devices"])] == [revision] * 2

    ends = traffic.udp(site.lab, port)
    assert [site.passes(ends, w) for w in (b"first", b"second", b"third")] == [True, True, False]
    assert not any(site.passes(traffic.udp(site.lab, port + step)) for step in (1, 2))


def test_a_bad_rule_among_a_thousand_costs_only_its_tenant_and_only_if_strict(
    site, acme, globex, port
):
    for tenant in acme, globex:
        tenant.put("/rules", rule("drop", "old", 1))
        tenant.put("/policies/inspect" + WAIT, inspect())
    ours, theirs = traffic.udp(site.lab, port), traffic.udp(site.lab, port, NEIGHBOUR)

    def dropped(ends):
        return [word for word in (b"old", b"new") if not site.passes(ends, word)]

    rules = (
        rule("drop", "new", 1)
        + idle_rules(range(3, 1001))
        + "\nalert tcp any any -> any any (asn1:print; sid:2;)"
    )
    with pytest.raises(Refused, match=r"local.rules:1000:.*asn1"):
        acme.put(f"/rules{WAIT}&mode=strict", rules)
    assert (dropped(ours), dropped(theirs)) == ([b"old"], [b"old"])

    reply = acme.put(f"/rules{WAIT}&mode=lenient", rules)
    assert (reply["loaded"], reply["rejected"]) == (999, 1)
    assert (dropped(ours), dropped(theirs)) == ([b"new"], [b"old"])
