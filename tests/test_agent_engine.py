"""Where the agent and the real engine have to agree."""

import json
import os
import random
import signal
from contextlib import closing

import pytest

from demo.engine import PROGRAM
from tests.agent.authority import Authority
from tests.agent.controller import EVERYTHING, Controller
from tests.agent.rig import run
from tests.agent.site import ALLOW, policy, tenant
from tests.command_line import DATAGRAM, rule, write
from tests.live import traffic
from tests.live.device import AGENT, INLINE, Agent
from tests.live.lab import NEIGHBOUR, SERVER, Lab, lack
from tests.live.policies import ALERT_MARKER, DROP_MARKER, INSPECT_ALL, MARKER, PATIENT
from tests.live.process import eventually

VALUES = {
    "protocol": ["tcp", "udp", "sctp", "any"],
    "source": ["10.0.0.0/8", "10.1.1.1", "10.1.0.255-10.1.2.0", "0.0.0.0/0"],
    "destination": ["10.1.0.0/24", "10.1.1.0/24", "255.255.255.255"],
    "sourcePorts": [0, "1-1023", 65535],
    "destinationPorts": [80, "0-65535", "81-90"],
    "vlan": [0, 1, 4094],
    "vni": [0, 16_777_215],
}
CHAINS = [[], "sfw", {"function": "pfw", "action": "deny"}, {"function": "ids", "dropFrom": 4}]


def policies(dice):
    def match():
        keys = dice.sample(sorted(VALUES), dice.randrange(4))
        return {key: dice.sample(VALUES[key], dice.randint(1, 2)) for key in keys}

    ends = 0, 999_999
    return [
        {"name": n, "priority": dice.choice(ends), "match": match(), "chain": dice.choice(CHAINS)}
        for n in range(40)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_engine_takes_whatever_compiles(engine, tmp_path, seed):
    dice = random.Random(seed)
    scopes = ["10.1.0.0/24", "fd00::1"], {"prefix": "any", "vlan": 1}, {"prefix": "any", "vni": 1}
    tenants = [
        {"name": f'é "{n}"', "scope": scope, "policies": policies(dice), "default": "deny"}
        for n, scope in enumerate(scopes)
    ]
    document = {"policies": policies(dice), "tenants": tenants, "default": "allow"}
    compiled = run("compile", "-", input=json.dumps(document), check=True)
    tables = write(tmp_path / "tables.json", compiled.stdout)
    assert engine.inspect([DATAGRAM], rule(), "--tables", tables).summary["packets"] == 1


def test_a_new_engine_finds_its_rules_compiled_though_the_state_folder_is_private():
    if reason := lack():
        pytest.skip(reason)
    with Lab() as lab:
        agent = Agent(lab, INSPECT_ALL, rules="\n".join(map(rule, range(1, 2000))))
        first = agent.status()["engine"]["pid"]
        os.kill(first, signal.SIGKILL)
        eventually(
            lambda: (now := agent.status())["live"] and now["engine"]["pid"] != first, "an engine"
        )
        assert agent.count("databases", "cached") > agent.count("databases", "compiled") == 0


def test_a_controllers_tenants_get_their_own_refusals_alerts_and_counters():
    if reason := lack():
        pytest.skip(reason)
    with Lab() as lab:
        lab.device.ip("link set lo up")
        authority = Authority(lab.folder / "authority")
        with lab.device.entered():
            controller = Controller(authority)
        uplink = "--controller", controller.address, "--enrol-token", controller.token
        files = "--state", lab.folder / "state", "--engine", PROGRAM
        lab.device.start(AGENT, *uplink, *INLINE, *files, *PATIENT)
        with closing(controller):
            controller.enrol()
            peer = controller.greet()
            rules = peer.rule_set("default", {"local.rules": DROP_MARKER})
            tenants = tenant("a", 11, scope=SERVER), tenant("b", 12, scope=NEIGHBOUR)
            bad = policy("b", "x", {"function": "ids", "categories": "nonesuch"})
            errors = peer.change(
                1, EVERYTHING, ALLOW, rules, *tenants, policy("a", "x", "ids"), bad
            )
            assert list(errors) == ["b"] and "nonesuch" in errors["b"]

            ends = traffic.udp(lab, 9)
            ends.client.send(MARKER)
            ends.deliver()
            [alert] = peer.expect("alerts")["alerts"]
            assert (alert["tenant"], alert["event"]["alert"]["action"]) == (11, "blocked")

            def has_the_drop(deltas):
                peer.send("counted", number=deltas["number"])
                rows = [row for row in deltas["counters"] if row["add"].get("drop.rule") == 1]
                return (11, "x") in [(row.get("tenant"), row.get("policy")) for row in rows]

            peer.expect("deltas", has_the_drop)

            own = peer.rule_set("tenant.11", {"own.rules": ALERT_MARKER.replace("sid:1", "sid:2")})
            mine = {"rules": "tenant.11", "overrides": [{"sid": 1, "disabled": True}]}
            assert list(peer.change(2, own, tenant("a", 11, scope=SERVER, **mine))) == ["b"]
            traffic.udp(lab, 10).deliver(MARKER)
            [alert] = peer.expect("alerts")["alerts"]
            assert (alert["tenant"], alert["event"]["alert"]["signature_id"]) == (11, 2)
