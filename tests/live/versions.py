"""Policies and rules to change between, under the numbered load and TCP to port 7000."""

from demo.engine import Json
from tests.live.numbered import FORBIDDEN_PORT, PORTS, PROBE
from tests.live.policies import DENY, IDS, SFW, document, policy, to_port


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


def idle_rules(sids: range) -> str:
    """They take time to compile and memory to hold, and match nothing."""
    return "\n".join(
        f'alert ip any any -> any any (msg:"bulk"; content:"never-{sid}-sent"; sid:{sid};)'
        for sid in sids
    )
