"""Compares the alerts of two engines, flow by flow."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from demo.engine import Json
from tests.rulehits.corpus import Corpus
from tests.rulehits.flows import HIT, Flow, Key


class Alerts:
    """One engine's alerts on a corpus."""

    def __init__(self, corpus: Corpus, events: list[Json]) -> None:
        self._corpus = corpus
        self._by_flow: dict[Key, Counter[int]] = defaultdict(Counter)
        for event in events:
            self._by_flow[_key(event)][event["alert"]["signature_id"]] += 1
        self.fired = {sid for sids in self._by_flow.values() for sid in sids}
        # Alerts that name no flow of the corpus, which a comparison by flow would overlook.
        self.strays = sorted(map(str, self._by_flow.keys() - {flow.key for flow in corpus.flows}))

    def on(self, flow: Flow) -> Counter[int]:
        return self._by_flow.get(flow.key) or Counter()

    def describe(self, name: str) -> str:
        flows = [flow for flow in self._corpus.flows if _can_alert(flow)]
        hits = [flow.rule.sid in self.on(flow) for flow in flows if flow.kind == HIT]
        misses = [flow.rule.sid not in self.on(flow) for flow in flows if flow.kind != HIT]
        line = (
            f"{name}: {len(self.fired):,} different rules fire; {_share(hits)} hits hit, "
            f"{_share(misses)} near misses miss"
        )
        return line + (f"; alerts on {len(self.strays)} unknown flows" if self.strays else "")


class Comparison:
    def __init__(self, corpus: Corpus, peer: Alerts, engine: Alerts) -> None:
        self.peer, self.engine = peer, engine
        self._flows = [(flow, peer.on(flow), engine.on(flow)) for flow in corpus.flows]
        self._same_sids = [theirs.keys() == ours.keys() for _, theirs, ours in self._flows]

    @property
    def agreement(self) -> float:
        """The share of flows on which both raise exactly the same set of sids."""
        return sum(self._same_sids) / len(self._same_sids)

    def describe(self, most_sids: int = 40) -> str:
        same_counts = [theirs == ours for _, theirs, ours in self._flows]
        alerting = [a.keys() == b.keys() for _, a, b in self._flows if a or b]
        return "\n".join(
            [
                *self._disagreements(most_sids),
                self.peer.describe("Suricata"),
                self.engine.describe("PASS"),
                f"same sids, on flows where either alerts: {_share(alerting)}",
                f"same sids and counts: {_share(same_counts)} flows",
                f"same sids: {_share(self._same_sids)} flows",
            ]
        )

    def _disagreements(self, most_sids: int) -> Iterator[str]:
        groups: dict[tuple[str, int], list[Flow]] = defaultdict(list)
        for flow, theirs, ours in self._flows:
            for sid in theirs | ours:
                if theirs[sid] != ours[sid]:
                    how = "missed" if not ours[sid] else "miscounted" if theirs[sid] else "extra"
                    groups[how, sid].append(flow)
        ranked = sorted(groups, key=lambda g: (g[0] == "miscounted", -len(groups[g]), g))
        for how, sid in ranked[:most_sids]:
            yield f"{how} {sid} on {len(groups[how, sid])} flows, such as"
            yield from (f"    {flow}" for flow in groups[how, sid][:2])
        if len(ranked) > most_sids:
            yield f"... and {len(ranked) - most_sids} more"


def _can_alert(flow: Flow) -> bool:
    return not any("noalert" in option for option in flow.rule.options)


def _key(event: Json) -> Key:
    ends = (f"{event[f'{end}_ip']}:{event.get(f'{end}_port') or 0}" for end in ("src", "dest"))
    return event["proto"].upper(), frozenset(ends)


def _share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes):,} of {len(outcomes):,} ({sum(outcomes) / max(len(outcomes), 1):.2%})"
