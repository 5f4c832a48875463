"""`pass-agent trace` agrees with the engine, on random documents and flows."""

import json
import random
from collections import Counter, defaultdict

import pytest

from protocol.generate.frames import End
from tests.agent.rig import run, traces
from tests.command_line import pcap, write

DENY = {"function": "pfw", "action": "deny"}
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
