"""Writes the capture and the rule file that both engines are given."""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from demo.packets import write_pcap
from tests.rulehits import rule
from tests.rulehits.flows import Flow, Generator
from tests.rulehits.rule import Rule


@dataclass(frozen=True)
class Corpus:
    rules: list[Rule]
    flows: list[Flow]
    skipped: Counter[str]  # rules without a flow, by reason

    def write(self, folder: Path) -> tuple[Path, Path]:
        folder.mkdir(parents=True, exist_ok=True)
        pcap, rules = folder / "flows.pcap", folder / "flows.rules"
        write_pcap(pcap, (frame for flow in self.flows for frame in flow.frames()))
        rule.save(rules, self.rules)
        return pcap, rules


def generate(
    rules: list[Rule], seed: int = 1, sample: int | None = None, sids: list[int] | None = None
) -> Corpus:
    """Flows for all the rules, a sample, or the given sids; with the flowbit setters they need."""
    generator = Generator(rules, seed)
    if sids:
        chosen = [each for each in rules if each.sid in sids]
    else:
        chosen = random.Random(seed).sample(rules, min(sample or len(rules), len(rules)))
    wanted = {each.sid for one in chosen for each in (one, *generator.setters(one))}
    kept = [each for each in rules if each.sid in wanted]
    return Corpus(
        kept, [flow for each in kept for flow in generator.flows(each)], generator.skipped
    )
