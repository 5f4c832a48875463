"""Policies and rules change under load, without a gap."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from demo.engine import Json
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Lab
from tests.live.numbered import NumberedLoad
from tests.live.policies import (
    DENY,
    DROP_MARKER,
    IDS,
    INSPECT_ALL,
    MARKER,
    NO_GRACE,
    PATIENT,
    SFW,
    document,
    policy,
    to_port,
)
from tests.live.process import eventually, resident_bytes
from tests.live.versions import idle_rules, policy_version, rules_version

pytestmark = pytest.mark.xdp("long")

DATAGRAMS, POLICY_CHANGES, RELOADS = 1_000_000, 100, 10


def change_under_load(lab: Lab, bulk: str) -> None:
    device = Agent(lab, policy_version(0), *PATIENT, *NO_GRACE, rules=rules_version(0, bulk))
    pids = device.process.pid, device.engine_pid()
    alive = device.count("rule_sets_alive")
    talk = traffic.tcp(lab, 7000)
    load = NumberedLoad(lab)
    memory = []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(load.run)

        def deliver(total: int) -> None:
            # It must go on at full speed through the change that follows.
            load.hurry_until = total + DATAGRAMS // POLICY_CHANGES
            eventually(lambda: load.delivered >= total or running.done(), "the load", patience=120)
            assert not running.done(), running.exception()

        try:
            for number in range(1, POLICY_CHANGES + 1):
                deliver(DATAGRAMS * number // POLICY_CHANGES)
                device.apply(policy_version(number))
                reloads, rest = divmod(number * RELOADS, POLICY_CHANGES)
                if rest == 0:
                    device.apply(rules=rules_version(reloads, bulk))
                    talk.converse()
                    memory.append([resident_bytes(pid) for pid in pids])
            deliver(load.delivered + 1000)
        finally:
            load.stop()
        running.result()

    device.await_count("dropped", "drop.policy", at_least=load.rounds)
    assert device.stats()["dropped"] == {"drop.policy": load.rounds}
    assert set(device.stats()["not_inspected"]) <= {"decode.not_ip"}
    assert traffic.waiting(load.forbidden.server) == b""
    eventually(lambda: device.count("rule_sets_alive") == alive, "the old rule sets to be freed")
    for sizes in zip(*memory, strict=True):
        assert min(sizes[-3:]) <= max(sizes[:3]) * 1.1 + (4 << 20), sizes

    assert device.process.stop() == 0
    probes = [event for event in device.events() if event["alert"]["signature"] == "probe"]
    assert len(probes) == load.rounds
    sids = [event["alert"]["signature_id"] for event in probes]
    versions = [int(event["pass"]["policy"].removeprefix("version-")) for event in probes]
    assert sids == sorted(sids) and set(sids) == set(range(1, RELOADS + 2))
    assert versions == sorted(versions) and versions[-1] == POLICY_CHANGES


@pytest.mark.parametrize("rules", [3000, pytest.param(20_000, marks=pytest.mark.long)])
def test_a_million_datagrams_cross_100_policy_changes_and_10_reloads(lab: Lab, rules: int) -> None:
    change_under_load(lab, idle_rules(range(1000, 1000 + rules)))


@pytest.mark.long
def test_the_same_with_et_open(lab: Lab, et_open: Path) -> None:
    change_under_load(lab, et_open.read_text())


@pytest.mark.long
@pytest.mark.xdp("never")
def test_a_rule_set_has_at_most_a_gibibyte(lab: Lab) -> None:
    comments = (b"#" * 1023 + b"\n") * (16 << 10)
    rule = DROP_MARKER.encode()
    last = lab.write("set/last.rules", comments[len(rule) :] + rule)
    padding = lab.write("padding", comments)
    for number in range(63):
        last.with_name(f"{number}.rules").hardlink_to(padding)
    device = Agent(lab, INSPECT_ALL, "-S", last.parent, *PATIENT)
    assert device.count("rules", "loaded") == 1

    lab.write("set/more.rules", "\n")
    refused = device.try_apply()
    assert refused.returncode == 1
    assert "more.rules: with this file the rule set is over the limit of 1024 MiB" in refused.stderr
    traffic.udp(lab, 9).client.send(MARKER)
    device.await_count("dropped", "drop.rule")


def test_a_new_deny_cuts_an_open_connection_and_its_removal_mends_it(lab: Lab) -> None:
    device = Agent(lab, INSPECT_ALL, *PATIENT, *NO_GRACE, rules=DROP_MARKER)
    cut, spared = traffic.tcp(lab, 7000), traffic.tcp(lab, 7001)
    cut.converse()
    deny = policy("no-7000", DENY, priority=1, match=to_port("tcp", 7000))
    device.apply(document(deny, *INSPECT_ALL["policies"]))

    cut.client.sendall(b"held up")
    traffic.await_retransmission(cut.client)
    device.await_count("dropped", "drop.policy")
    spared.converse()
    assert traffic.waiting(cut.server) == b""
    device.apply(INSPECT_ALL)
    assert cut.server.recv(100) == b"held up"


@pytest.mark.parametrize("change", ["policy", "rules"])
def test_a_match_is_found_across_a_change(lab: Lab, change: str) -> None:
    device = Agent(lab, INSPECT_ALL, *PATIENT, *NO_GRACE, rules=DROP_MARKER)
    ends = traffic.tcp(lab, 7000)
    ends.deliver(MARKER[:5])
    if change == "policy":
        device.apply(document(policy("renamed", SFW, IDS, priority=7, match=to_port("tcp", 7000))))
    else:
        device.apply(rules=rules_version(1, DROP_MARKER))
    ends.client.sendall(MARKER[5:])
    device.await_count("dropped", "drop.rule")
    assert traffic.waiting(ends.server) == b""


@pytest.mark.parametrize(
    "bad_policy, bad_rules, cause",
    [
        (document(policy("odd", DENY, macth={})), None, "macth"),
        (document(policy("odd", IDS | {"ruleSet": "missing"})), None, "missing"),
        (document(default="deny"), DROP_MARKER.replace("content", "contnet"), "contnet"),
    ],
    ids=["member", "rule-set", "rules"],
)
def test_a_bad_update_says_why_and_leaves_the_old_running(
    lab: Lab, bad_policy: Json, bad_rules: str | None, cause: str
) -> None:
    device = Agent(lab, INSPECT_ALL, *PATIENT, rules=DROP_MARKER)
    ends = traffic.tcp(lab, 7000)
    epoch = device.count("epoch")
    refused = device.try_apply(bad_policy, bad_rules)
    assert refused.returncode != 0 and cause in refused.stderr
    assert device.count("epoch") == epoch

    ends.converse()
    ends.client.sendall(MARKER)
    device.await_count("dropped", "drop.rule")
    device.apply(document(), DROP_MARKER)
    traffic.udp(lab, 9000).deliver(MARKER)
