"""What the agent writes, as an independent P4Runtime client finds it."""

import json
import sys
from ipaddress import ip_network

from demo.engine import REPOSITORY
from tests.live.device import Agent
from tests.live.policies import DENY, IDS, SFW, document, policy, tenant


def ternary(prefix):
    network = ip_network(prefix)
    return [int(network.network_address), int(network.netmask)]


def read_back(switch):
    command = "env", f"PYTHONPATH={REPOSITORY}", sys.executable, "-m", "tests.p4.read_back"
    tables = json.loads(switch.host.run(*command, switch.address))
    [device] = tables.pop("device")
    running = {
        name: [row for row in rows if row["match"].pop("bank") == device["bank"]]
        for name, rows in tables.items()
    }
    return device, {
        name: sorted(rows, key=lambda row: -row["priority"]) for name, rows in running.items()
    }


def test_finsy_reads_back_the_entries(lab, switch):
    web = {"protocol": "tcp", "destination": "10.1.0.0/25", "destinationPorts": "8000-8099"}
    anything = {"protocol": "udp", "source": "any", "destinationPorts": "0-65535"}
    policies = (
        policy("web", SFW, IDS, priority=10, match=web, onFailure="open"),
        policy("no-udp", DENY, priority=20, match=anything),
    )
    acme = tenant("acme", "10.1.0.0/24", *policies, vlan=7)
    agent = Agent(lab, document(tenants=[acme]), rules="", ports=switch.flags())

    device, tables = read_back(switch)
    assert device["epoch"] == agent.status()["epoch"]
    scope, rest = tables["scopes"]
    assert scope["match"]["address"] == ternary("10.1.0.0/24") and scope["tenant"] != 0
    assert scope["match"]["vlan"] == rest["match"]["vlan"] == [7, 0xFFF] and rest["tenant"] == 0

    first, second, *others = [row for row in tables["entries"] if "tenant" in row["match"]]
    own = {"tenant": [scope["tenant"], 0xFFFF]}
    assert first["match"] == own | {
        "protocol": [6, 0xFF],
        "ipv6": [0, 1],
        "server": ternary("10.1.0.0/25"),
        "has_ports": [1, 1],
        "server_port": [8000, 8099],
    }
    assert (first["path"], first["strict"], first["is_inline"], first["fails_open"]) == (6, 1, 1, 1)
    assert second["match"].keys() <= {"tenant", "protocol", "has_ports"} and second["denies"] == 1
    assert not any(row["denies"] for row in others)

    def without_action(rows):
        return [row | {"action": None} for row in rows]

    assert without_action(tables["second_entries"]) == without_action(tables["entries"])

    agent.apply(document(policy("closed", DENY)))
    changed, tables = read_back(switch)
    assert changed["bank"] != device["bank"] and changed["epoch"] > device["epoch"]
    assert tables["scopes"] == [] and tables["entries"][0]["denies"] == 1
