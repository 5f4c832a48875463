"""From a REST call to the verdict on the wire."""

import pytest

from tests.control.api import WAIT, Refused
from tests.control.pieces import deny, inspect, rule
from tests.live import traffic
from tests.live.lab import CLIENT, NEIGHBOUR
from tests.live.policies import policy
from tests.live.process import eventually


def test_the_first_packet_after_the_reply_meets_the_policy(site, acme, port):
    flows = [traffic.udp(site.lab, port + side) for side in (0, 1)]
    for ends in flows:
        ends.converse()
    for change in range(40):
        closed = change % 2
        acme.put("/policies/door" + WAIT, deny("door", port + closed))
        flows[closed].client.send(b"denied")
        # Had the datagram of the round before got through, it would be the one to arrive.
        flows[1 - closed].deliver(b"%d" % change)


def test_tenants_traffic_alerts_and_counters_are_kept_apart(site, acme, globex, port):
    site.operator.put("/rule-sets/default/content", rule("alert", "shared", 1))
    acme.put("/config", {"policies": [inspect(), deny("door", port + 1)]})
    globex.put("/config" + WAIT, {"policies": [inspect()]})

    assert not site.passes(traffic.udp(site.lab, port + 1))
    assert site.passes(traffic.udp(site.lab, port + 1, NEIGHBOUR))
    traffic.udp(site.lab, port).deliver(b"shared")
    theirs = traffic.udp(site.lab, port, NEIGHBOUR)
    for _ in range(3):
        theirs.deliver(b"shared")

    def totals(tenant):
        counters = tenant.get("/counters")["totals"]
        return counters.get("packets"), sum(n for k, n in counters.items() if k.startswith("drop."))

    eventually(lambda: len(globex.items("/alerts")) == 3 and acme.items("/alerts"), "the alerts")
    assert [alert["pass"]["tenant"] for alert in acme.items("/alerts")] == ["acme"]
    assert {alert["dest_ip"] for alert in globex.items("/alerts")} == {NEIGHBOUR}
    eventually(lambda: (totals(acme), totals(globex)) == ((2, 1), (4, 0)), "the counters")
    for route in "alerts", "counters", "config":
        with pytest.raises(Refused, match="gave 404"):
            acme.under("/tenants/globex").get(f"/{route}")


def test_a_block_ends_by_itself(site, acme, globex, port):
    ours, theirs = traffic.udp(site.lab, port), traffic.udp(site.lab, port, NEIGHBOUR)
    ours.converse()
    lasting = acme.post("/blocks" + WAIT, {"address": CLIENT, "seconds": 3600})
    assert not site.passes(ours)
    assert not site.passes(traffic.Ends(ours.server, ours.client))
    assert site.passes(theirs)

    acme.post("/blocks", {"address": "198.51.100.0/24", "seconds": 2})
    acme.delete(f"/blocks/{lasting['id']}{WAIT}")
    eventually(lambda: site.passes(ours), "the block to end")
    eventually(lambda: not acme.items("/blocks"), "the block to leave the list")


def test_a_rollback_brings_the_old_verdict_back(site, acme, port):
    ends = traffic.udp(site.lab, port)
    closed = acme.put("/policies/door", deny("door", port))["revision"]
    acme.delete("/policies/door" + WAIT)
    assert site.passes(ends)
    acme.post("/rollback" + WAIT, {"revision": closed})
    assert not site.passes(ends)


def test_a_change_that_the_device_refuses_holds_up_no_other_tenant(site, acme, globex, port):
    ours, theirs = traffic.udp(site.lab, port), traffic.udp(site.lab, port, NEIGHBOUR)
    acme.put("/policies/door" + WAIT, deny("door", port))
    with pytest.raises(Refused, match=r"gave 502.*action is drop or alert"):
        acme.put(
            "/policies/door" + WAIT, policy("door", {"function": "dlp", "config": {"action": "x"}})
        )

    globex.put("/policies/door" + WAIT, deny("door", port))
    assert not site.passes(theirs)
    assert not site.passes(ours)
    assert globex.get("/status")["live"]
    assert not acme.get("/status")["live"]

    acme.delete("/policies/door" + WAIT)
    assert site.passes(ours)
    assert acme.get("/status")["live"]
