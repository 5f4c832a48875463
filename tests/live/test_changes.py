"""Policies and rules change under load, without a gap."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from demo.engine import Json
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Lab
from tests.live.numbered import FORBIDDEN_PORT, PORTS, PROBE, NumberedLoad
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

pytestmark = pytest.mark.xdp("long")

DATAGRAMS, POLICY_CHANGES, RELOADS = 1_000_000, 100, 10


def policy_version(number: int) -> Json:
    """Each version allows the load and denies the forbidden port, but in the opposite way to the
    one before. A mixture of two would lose a datagram, or let a forbidden one through."""
    name = f"version-{number}"
    if number % 2:
        load = policy(name, SFW, IDS, match=to_port("udp", *PORTS))
        talk = policy("talk", SFW, IDS, priority=200, match=to_port("tcp", 7000))
        # The hosts report their multicast groups for a second or two after their links come up.
        reports = policy("reports", priority=300, match={"protocol": "icmpv6"})
        return document(load, talk, reports, default="deny")
    forbid = policy("forbid", DENY, priority=1, match=to_port("udp", FORBIDDEN_PORT))
    return document(forbid, policy(name, SFW, IDS, priority=50))


def rules_version(number: int, bulk: str) -> str:
    """The probe's sid tells the version."""
    probe = (
        f'alert udp any any -> any any (msg:"probe"; content:"{PROBE.decode()}"; sid:{number + 1};)'
    )
    return f"{probe}\n{bulk}"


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


def test_a_million_datagrams_cross_100_policy_changes_and_10_reloads(lab: Lab) -> None:
    bulk = (
        f'alert ip any any -> any any (msg:"bulk"; content:"never-{sid}-sent"; sid:{sid};)'
        for sid in range(1000, 4000)
    )
    change_under_load(lab, "\n".join(bulk))


@pytest.mark.long
def test_the_same_with_et_open(lab: Lab, et_open: Path) -> None:
    change_under_load(lab, et_open.read_text())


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
