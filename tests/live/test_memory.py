"""Memory follows the rule sets that are in use, and not the reloads or the tenants."""

import pytest

from demo.engine import Json
from demo.packets import Endpoint, udp_frame
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Lab
from tests.live.policies import (
    IDS,
    INSPECT_ALL,
    MARKER,
    NO_GRACE,
    PATIENT,
    document,
    policy,
    tenant,
)
from tests.live.process import eventually, resident_bytes
from tests.live.traffic import PHANTOM_CLIENT, Tap
from tests.live.versions import idle_rules

# With one more, each is a set of 5,000.
BULKS = idle_rules(range(10_001, 15_000)), idle_rules(range(20_001, 25_000))


def rule(sid: int, word: str) -> str:
    return f'alert ip any any -> $HOME_NET any (msg:"{word}"; content:"{word}"; sid:{sid};)\n'


@pytest.mark.parametrize("reloads", [12, pytest.param(50, marks=pytest.mark.long)])
def test_it_levels_off_over_reloads_beneath_an_open_connection(lab: Lab, reloads: int) -> None:
    sets = [rule(sid, MARKER.decode()) + bulk for sid, bulk in enumerate(BULKS, 1)]
    device = Agent(lab, INSPECT_ALL, *PATIENT, *NO_GRACE, rules=sets[1])
    pid, ends, sizes = device.engine_pid(), traffic.tcp(lab, 7000), []
    for number in range(reloads):
        device.apply(rules=sets[number % 2])
        ends.deliver(MARKER)
        eventually(lambda: device.count("rule_sets_alive") == 1, "the old set to be freed")
        sizes.append(resident_bytes(pid))

    assert min(sizes[-4:]) <= max(sizes[:4]) + (16 << 20), sizes
    assert device.process.stop() == 0
    assert [event["alert"]["signature_id"] for event in device.events()] == [1, 2] * (reloads // 2)


def test_a_hundred_tenants_share_one_rule_set_and_keep_their_alerts_apart(lab: Lab) -> None:
    def sharing(number: int) -> Json:
        own = {"rules": f"own{number}"} if number < 2 else {}
        home = {"variables": {"HOME_NET": f"10.{100 + number}.0.0/25"}}
        return tenant(f"t{number}", f"10.{100 + number}.0.0/24", policy("all", IDS)) | home | own

    options: list[object] = [*PATIENT]
    for number, word in enumerate(["apple", "grape"]):
        options += ["--rule-set", f"own{number}={lab.write(f'{word}.rules', rule(1, word))}"]
    device = Agent(lab, document(tenants=[sharing(0)]), *options, rules=rule(2, "shared"))
    pid = device.engine_pid()
    bare = resident_bytes(pid)
    device.apply(rules=rule(2, "shared") + BULKS[0])
    one = resident_bytes(pid)
    device.apply(document(tenants=[sharing(number) for number in range(100)]))

    # The second host lies in its tenant's scope, but outside its HOME_NET.
    outsider = Endpoint.parse(f"{PHANTOM_CLIENT}:1000")
    hosts = [f"10.{100 + number}.0.{host}" for number in range(100) for host in (1, 200)]
    frames = [udp_frame(outsider, Endpoint.parse(f"{it}:9"), b"apple grape shared") for it in hosts]
    near, far = Tap(lab.client), Tap(lab.server)
    near.send(frames)
    eventually(lambda: set(frames) <= set(far.frames()), "the datagrams")
    # A copy of the set is several megabytes, though freed memory may hide it from the first figure.
    assert resident_bytes(pid) - one < 10 * max(one - bare, 4 << 20)

    assert device.process.stop() == 0
    alerts = [
        (it["pass"]["tenant"], it["dest_ip"], it["alert"]["signature_id"], it["alert"]["signature"])
        for it in device.events()
    ]
    shared = [(f"t{number}", f"10.{100 + number}.0.1", 2, "shared") for number in range(100)]
    own = [("t0", "10.100.0.1", 1, "apple"), ("t1", "10.101.0.1", 1, "grape")]
    assert sorted(alerts) == sorted(shared + own)
