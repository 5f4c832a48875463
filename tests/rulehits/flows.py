"""Makes the flows of each rule: one that should hit, and one that should just miss."""

import dataclasses
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from demo import packets
from demo.packets import ICMP, TCP, UDP, Endpoint, Message, Side
from tests.rulehits import regex
from tests.rulehits.checks import UnsupportedError
from tests.rulehits.dialogue import Dialogue, carry
from tests.rulehits.endpoints import Endpoints
from tests.rulehits.layout import lay_out
from tests.rulehits.near_miss import Buffers, spoil
from tests.rulehits.rule import Rule

HIT = "hit"

# The protocol and both ends, in either direction.
Key = tuple[str, frozenset[str]]

_PROTOCOLS = {TCP: "TCP", UDP: "UDP", ICMP: "ICMP"}
_MOST_REPEATS = 100
_LARGEST_DATAGRAM = 65_000


@dataclass(frozen=True)
class Flow:
    rule: Rule
    kind: str  # HIT, or what was changed
    transport: int
    client: Endpoint
    server: Endpoint
    messages: list[Message]

    @property
    def key(self) -> Key:
        return _PROTOCOLS[self.transport], frozenset((str(self.client), str(self.server)))

    def __str__(self) -> str:
        ends = f"{_PROTOCOLS[self.transport]} {self.client} -> {self.server}"
        return f"{ends}, made from {self.rule.sid} ({self.kind})"

    def frames(self) -> Iterator[bytes]:
        if self.transport == TCP:
            return packets.tcp_flow(self.client, self.server, self.messages)
        messages = [Message(side, data[:_LARGEST_DATAGRAM]) for side, data in self.messages]
        if self.transport == UDP:
            return packets.udp_flow(self.client, self.server, messages)
        kind, code = (self.rule.option(name) for name in ("itype", "icode"))
        numbers = int(kind) if kind.isdigit() else 8, int(code) if code.isdigit() else 0
        return (packets.icmp_frame(self.client, self.server, m.data, *numbers) for m in messages)


class Generator:
    """A rule's bytes depend only on the seed, the rule and its flowbit setters."""

    def __init__(self, rules: list[Rule], seed: int) -> None:
        self._seed = seed
        self._endpoints = Endpoints()
        self._keys: set[Key] = set()
        self._setters: dict[str, list[Rule]] = {}
        for rule in rules:
            for name in rule.flowbits("set"):
                self._setters.setdefault(name, []).append(rule)
        self.skipped: Counter[str] = Counter()

    def setters(self, rule: Rule) -> list[Rule]:
        """The rules to play first, in order, so that the flowbits which `rule` tests are set."""
        found: list[Rule] = []
        names = rule.flowbits("isset")
        for name in names:
            if candidates := self._setters.get(name):
                setter = min(
                    candidates,
                    key=lambda c: (len(c.flowbits("isset")), c.protocol != rule.protocol),
                )
                if setter is not rule and setter not in found:
                    found.insert(0, setter)
                    names += setter.flowbits("isset")
        return found

    def flows(self, rule: Rule) -> list[Flow]:
        try:
            with regex.patience():
                made = list(self._hit_and_near_miss(rule))
        except UnsupportedError as reason:
            self.skipped[str(reason)] += 1
            return []
        # Only rules that name both hosts can collide, and alerts could not then be told apart.
        fresh = list({flow.key: flow for flow in made[::-1] if flow.key not in self._keys}.values())
        self._keys.update(flow.key for flow in fresh)
        return fresh[::-1]

    def _hit_and_near_miss(self, rule: Rule) -> Iterator[Flow]:
        rng = random.Random(f"{self._seed} {rule.sid}")
        checks = rule.buffers()
        hit = _lay_out_all(rule, rng)
        before = [carry(setter, _lay_out_all(setter, rng), rng) for setter in self.setters(rule)]
        yield self._flow(rule, HIT, before, carry(rule, hit, rng), rng)
        if before and rng.random() < 0.3:
            yield self._flow(rule, "flowbit not set", [], carry(rule, hit, rng), rng)
        elif spoiled := spoil(checks, hit, rng):
            yield self._flow(rule, spoiled[0], before, carry(rule, spoiled[1], rng), rng)
        elif not checks:
            loose = dataclasses.replace(rule, source=("any", "any"), destination=("any", "any"))
            yield self._flow(loose, "other endpoints", before, carry(rule, hit, rng), rng)

    def _flow(
        self, rule: Rule, kind: str, before: list[Dialogue], own: Dialogue, rng: random.Random
    ) -> Flow:
        parts = [part for part in before if part.transport == own.transport]
        messages = list((parts[0] if parts else own).opening)
        messages += [message for part in parts for message in part.messages]
        messages += own.messages * _repeats(rule)
        sides = [rule.source, rule.destination][:: 1 if own.sender is Side.CLIENT else -1]
        client, server = self._endpoints.choose(sides[0], sides[1], own.port, rng)
        if own.transport == ICMP:
            client, server = Endpoint(client.address), Endpoint(server.address)
        return Flow(rule, kind, own.transport, client, server, messages)


def _lay_out_all(rule: Rule, rng: random.Random) -> Buffers:
    return {name: lay_out(name, checks, rng) for name, checks in rule.buffers().items()}


def _repeats(rule: Rule) -> int:
    """How often the rule must match before it alerts."""
    limits = rule.option("threshold") or rule.option("detection_filter")
    count = re.search(r"count\s+(\d+)", limits)
    if not count or "limit" in limits:
        return 1
    return min(int(count[1]) + bool(rule.option("detection_filter")), _MOST_REPEATS)
