"""`pass-agent trace`: its reasons, and what it says of a bad flow."""

import json

import pytest

from tests.agent.rig import run, traces

DOCUMENT = """
policies:
  - {name: no-telnet, match: {destinationPorts: 23}, chain: {function: pfw, action: deny}}
tenants:
  - name: acme
    scope: [10.1.0.0/24, "fd00:1::/64"]
    policies:
      - {name: all-tcp, priority: 30, match: {protocol: tcp}, chain: sfw}
      - {name: web, priority: 20, match: {destinationPorts: [80, 8000-8099]}, chain: [sfw, ids]}
      - {name: out, priority: 10, match: {direction: outbound, source: 10.1.0.0/25}, chain: []}
      - {name: "off", enabled: false, match: {destinationPorts: 80}, chain: []}
      - {name: over, expires: 1, match: {destinationPorts: 8000}, chain: []}
    default: deny
  - {name: globex, scope: [10.2.0.0/24, {prefix: 10.1.0.0/24, vlan: 20}], default: deny}
default: allow
"""
WEB = {"protocol": "tcp", "source": "192.0.2.7", "destination": "10.1.0.2", "destinationPort": 80}


def trace(**flow):
    given = {key: value for key, value in (WEB | flow).items() if value is not None}
    return traces(DOCUMENT, [given])[0]


def outcomes(crossing):
    return [(step["policy"], step["outcome"]) for step in crossing["steps"]]


def mismatches(crossing, policy):
    (step,) = (step for step in crossing["steps"] if step["policy"] == policy)
    return [tuple(each.values()) for each in step["mismatches"]]


def test_it_tells_whose_flow_it_is_and_why_each_earlier_policy_misses():
    found = trace()
    (crossing,) = found["crossings"]

    assert found["verdict"] == "inspect" and found["flow"] == WEB | {"sourcePort": 49152}
    assert (crossing["tenant"], crossing["scope"]) == ("acme", {"prefix": "10.1.0.0/24"})
    assert outcomes(crossing) == [
        ("no-telnet", "missed"),
        ("off", "disabled"),
        ("out", "missed"),
        ("web", "decides"),
        ("all-tcp", "overruled"),
    ]
    assert mismatches(crossing, "out") == [
        ("direction", "inbound", "outbound"),
        ("source", "192.0.2.7", "10.1.0.0/25"),
    ]
    assert [step["function"] for step in crossing["decision"]["chain"]] == ["sfw", "ids"]
    assert ("over", "expired") in outcomes(trace(destinationPort=8000)["crossings"][0])


def test_the_operator_comes_first_and_the_defaults_last():
    telnet = trace(destinationPort=23)["crossings"][0]
    assert outcomes(telnet) == [("no-telnet", "decides"), ("all-tcp", "overruled")]

    ping = trace(protocol="icmp", destinationPort=None)["crossings"][0]
    assert (ping["verdict"], ping["decision"]["owner"]) == ("deny", "tenant")
    assert mismatches(ping, "web") == [
        ("protocol", "icmp", "tcp, udp, sctp, since it names ports"),
        ("destinationPorts", "none", "80, 8000-8099"),
    ]

    nobodys = trace(destination="203.0.113.1")
    assert outcomes(nobodys["crossings"][0]) == [("no-telnet", "missed"), ("default", "decides")]
    assert nobodys["verdict"] == "allow" and "Give a direction" in nobodys["notes"][0]


def test_a_flow_between_two_tenants_must_satisfy_both():
    found = trace(source="10.1.0.9", destination="10.2.0.2")
    sides = [(each["tenant"], each["direction"], each["verdict"]) for each in found["crossings"]]
    assert sides == [("acme", "outbound", "allow"), ("globex", "inbound", "deny")]
    assert found["verdict"] == "deny"


def test_a_named_segment_has_scopes_of_its_own():
    assert trace(vlan=20)["crossings"][0]["scope"] == {"prefix": "10.1.0.0/24", "vlan": 20}
    assert trace(vlan=21)["crossings"][0]["tenant"] == "acme"


def test_a_source_in_no_scope_is_spoofed_only_from_inside():
    assert trace(direction="outbound")["crossings"] == [
        {"direction": "outbound", "steps": [], "spoofed": True, "verdict": "deny"}
    ]
    assert trace(direction="outbound", source="169.254.0.1")["verdict"] == "allow"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": "10.0.0.0/8"}, "expected one IPv4 or IPv6 address"),
        ({"source": ["10.0.0.1"]}, "expected one IPv4 or IPv6 address"),
        ({"source": "::1"}, "one end is IPv4 and the other IPv6"),
        ({"protocol": "icmp"}, "only tcp, udp and sctp have ports"),
        ({"protocol": "tpc"}, 'did you mean "tcp"'),
        ({"destinationPort": 65536}, "a port"),
        ({"vlan": 4095}, "a vlan"),
        ({"port": 1}, 'unknown key "port"'),
    ],
)
def test_a_bad_flow_is_refused_with_its_place(change, message):
    done = run("trace", "-", "--flow", json.dumps(WEB | change), input=DOCUMENT)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: --flow:1:") and message in done.stderr
