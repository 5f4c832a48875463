"""Datasets from the API, on the wire."""

from tests.control.api import WAIT
from tests.control.pieces import inspect
from tests.live import traffic
from tests.live.lab import CLIENT, NEIGHBOUR


def test_a_tenants_list_hides_the_operators_for_that_tenant_alone(site, acme, globex, port):
    rule = "drop udp any any -> any any (ip.src; dataset:isset,bad,type ip,load bad.lst; sid:1;)"
    site.operator.put("/rule-sets/default/content", rule)
    for tenant in acme, globex:
        tenant.put("/policies/inspect" + WAIT, inspect())
    ours, theirs = traffic.udp(site.lab, port), traffic.udp(site.lab, port, NEIGHBOUR)

    def passing():
        return site.passes(ours), site.passes(theirs)

    assert passing() == (True, True)
    site.operator.put(f"/operator/datasets/bad{WAIT}&type=ip", f"{CLIENT}\n")
    assert passing() == (False, False)
    acme.put(f"/datasets/bad{WAIT}&type=ip", "203.0.113.9\n")
    assert passing() == (True, False)
    site.operator.delete("/operator/datasets/bad" + WAIT)
    acme.post("/datasets/bad/changes" + WAIT, {"add": [CLIENT]})
    assert passing() == (False, True)
