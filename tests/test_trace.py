"""`pass-agent trace`: its reasons, and that it agrees with the engine."""

import json
import random
from collections import Counter, defaultdict

import pytest

from protocol.generate.frames import End
from tests.agent.rig import run
from tests.command_line import pcap, write

DENY = {"function": "pfw", "action": "deny"}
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


def traces(document, flows):
    words = [word for flow in flows for word in ("--flow", json.dumps(flow))]
    done = run("trace", "-", *words, input=document)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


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


# Few values, at the edges of each other's ranges, so that flows and policies meet often.
HOSTS = [
    ["10.1.0.0", "10.1.0.127", "10.1.0.128", "10.2.0.255", "10.3.0.1", "9.9.9.9", "203.0.113.1"],
    ["fd00:1::1", "fd00:1::8000:0:0:0", "fd00:2::1", "fd00:3::1", "2001:db8::1"],
]
NETWORKS = ["10.1.0.0/25", "10.0.0.0/8", "10.1.0.127-10.2.0.254", "9.9.9.9", "0.0.0.0/0"]
NETWORKS_6 = ["fd00:1::/65", "fd00::/16", "::/0"]
SCOPES = ["10.1.0.0/25", "10.1.0.128/25", "10.2.0.0/24", "fd00:1::/64", "fd00:2::/64"]
PORTS = [0, 22, 79, 80, 443, 65535]
CARRIER = {"source": "192.0.2.1", "destination": "192.0.2.2"}


def some(chance, values):
    return chance.sample(values, chance.randint(1, min(3, len(values))))


def random_match(chance):
    ports = [22, 80, "0-79", "80-443", "444-65535", "0-65535"]
    choices = {
        "protocol": some(chance, ["tcp", "udp", "icmp", "icmpv6", 253]),
        "source": [*some(chance, NETWORKS), *chance.sample(NETWORKS_6, chance.randint(0, 1))],
        "destination": [*some(chance, NETWORKS), chance.choice(NETWORKS_6)],
        "sourcePorts": some(chance, ports),
        "destinationPorts": some(chance, ports),
        "vlan": some(chance, [0, 10, 20]),
        "vni": some(chance, [0, 7, 8]),
        "direction": chance.choice(["inbound", "outbound"]),
    }
    match = dict(chance.sample(sorted(choices.items()), chance.randint(1, 4)))
    if "protocol" in match and {"sourcePorts", "destinationPorts"} & match.keys():
        match["protocol"] = some(chance, ["tcp", "udp"])
    return match


def random_owner(chance, most):
    policies = [
        {
            "name": f"p{number}",
            "priority": chance.choice([1, 2, 3]),
            "match": random_match(chance),
            "chain": chance.choice([[], ["sfw"], ["ids"], [DENY], ["sfw", DENY, "ids"]]),
            "audit": chance.random() < 0.15,
            "enabled": chance.random() < 0.9,
        }
        for number in range(chance.randint(0, most))
    ]
    default = chance.choice([{}, {"default": "allow"}, {"default": "deny"}])
    return {"policies": policies, **default}


def random_document(chance):
    scopes = defaultdict(list)
    for segment in {}, {"vlan": 10}, {"vni": 7}:
        for prefix in chance.sample(SCOPES, chance.randint(0, len(SCOPES))):
            scopes[chance.choice("abc")].append({"prefix": prefix, **segment})
    tenants = [{"name": it, "scope": scopes[it], **random_owner(chance, 8)} for it in scopes]
    document = {**random_owner(chance, 3), "tenants": tenants}
    document["policies"].append({"name": "carrier", "priority": 0, "match": CARRIER, "chain": []})
    return json.dumps(document)


def random_flow(chance):
    hosts = chance.choice(HOSTS)
    protocol = chance.choice(["tcp", "udp", "icmp" if hosts is HOSTS[0] else "icmpv6", 253])
    flow = dict(zip(["source", "destination"], chance.sample(hosts, 2), strict=True))
    if protocol in ("tcp", "udp"):
        flow |= {"sourcePort": chance.choice(PORTS), "destinationPort": chance.choice(PORTS)}
    segment = {"vlan": chance.choice([0, 0, 10, 20]), "vni": chance.choice([0, 0, 7, 8])}
    return {"protocol": protocol, **flow, **segment}


def first_frame(flow):
    def end(ends, ports, vlan):
        addresses = ends["source"], ends["destination"]
        return End(addresses, ports, (1, 1), False, False, (vlan,) if vlan else ())

    ports = flow.get("sourcePort", 0), flow.get("destinationPort", 0)
    client = end(flow, ports, 0 if flow["vni"] else flow["vlan"])
    packets = {
        "tcp": client.tcp("S", 0),
        "udp": client.udp(),
        "icmp": client.icmp(8),
        "icmpv6": client.icmp(128),
        253: client.ip(253),
    }
    packet = packets[flow["protocol"]]
    if flow["vni"]:
        packet = end(CARRIER, (50000, 4789), flow["vlan"]).vxlan(flow["vni"], packet)
    return packet.raw().data


def seen_by_engine(engine, folder, tables, frames):
    """For each frame: whether it was dropped, and the entries under which it was inspected."""
    # An hour apart, so that each frame opens a flow of its own.
    capture = write(folder / "flows.pcap", pcap(frames, seconds_apart=3600))
    drops = "--set=outputs.eve-log.types=drop", "--set=outputs.eve-log.types.drop.flows=all"
    logs = folder / "logs"
    (logs / "eve.json").unlink(missing_ok=True)
    engine.run(
        *("-r", capture, "-l", logs, "--workers", 1, *drops),
        *("--tables", write(folder / "tables.json", json.dumps(tables))),
        *("-S", write(folder / "all.rules", "alert ip any any -> any any (ttl:>0; sid:1;)")),
    ).checked()
    dropped, inspected = set(), defaultdict(list)
    for event in map(json.loads, (logs / "eve.json").read_text().splitlines()):
        number, label = event["pcap_cnt"] - 1, event["pass"]
        if event["event_type"] == "alert" and label["policy"] != "carrier":
            inspected[number].append((label.get("tenant", ""), label["policy"]))
        elif event["event_type"] == "drop" and not label.get("would_block"):
            dropped.add(number)
    return [(number in dropped, sorted(inspected[number])) for number in range(len(frames))]


def entry_of(crossing):
    decision = crossing["decision"]
    return crossing["tenant"] if decision["owner"] == "tenant" else "", decision["policy"]


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(500), marks=pytest.mark.long)])
def test_it_agrees_with_the_engine(engine, tmp_path, seeds):
    met = Counter[str]()
    for seed in seeds:
        chance = random.Random(seed)
        document, flows = random_document(chance), [random_flow(chance) for _ in range(250)]
        frames = [first_frame(flow) for flow in flows]
        tables = json.loads(run("compile", "-", input=document).stdout)
        fates = seen_by_engine(engine, tmp_path, tables, frames)
        # With an alert under every entry, the engine says which it chose on each crossing.
        for entry in tables["entries"]:
            entry["chain"] = [{"function": "ids", "mode": "mirror"}]
        choices = seen_by_engine(engine, tmp_path, tables, frames)

        found = traces(document, flows)
        for each, (is_dropped, alerts), (_, entries) in zip(found, fates, choices, strict=True):
            case = f"seed {seed}: {each}"
            assert sorted(map(entry_of, each["crossings"])) == entries, case
            assert each["verdict"] == (
                "deny" if is_dropped else "inspect" if alerts else "allow"
            ), case
            for step in (step for crossing in each["crossings"] for step in crossing["steps"]):
                assert (step["outcome"] == "missed") == bool(step.get("mismatches")), case
                met.update([step["outcome"], *(it["key"] for it in step.get("mismatches", []))])
            met.update([each["verdict"], f"{len(each['crossings'])} crossings"])
    # Four outcomes, eight keys, three verdicts, and one crossing or two.
    assert len(met) == 17, met
