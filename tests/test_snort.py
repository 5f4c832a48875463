"""Snort's community rules load, and fire alike in the two dialects that they are published in."""

import re
from pathlib import Path

import pytest

from tests.rulehits import corpus, rule
from tests.rulehits.flows import HIT
from tests.rulehits.report import Alerts
from tests.shared import snort_community


def saved(path: Path, text: str) -> Path:
    path.write_text(text, "latin-1")
    return path


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("version", [2, 3])
def test_a_community_set_loads(engine, shared_data, tmp_path, version, declared):
    text = f"# dialect: snort{version}\n" * declared + snort_community(version)
    run = engine.run("-T", "-S", saved(tmp_path / "community.rules", text))
    loaded, rejected = map(int, re.findall(r"\d+", run.stdout.splitlines()[-1]))
    assert loaded + rejected > 4000
    assert loaded >= 0.99 * (loaded + rejected), run.stderr


@pytest.mark.parametrize("sample", [1000, pytest.param(None, marks=pytest.mark.long)])
def test_a_sid_fires_on_the_same_traffic_in_both_dialects(engine, shared_data, tmp_path, sample):
    second, third = (snort_community(version) for version in (2, 3))
    files = [
        saved(tmp_path / "second.rules", "# dialect: snort2\n" + second),
        saved(tmp_path / "third.rules", third),
    ]
    sids = {int(sid) for sid in re.findall(r"\bsid:(\d+)", third)}
    made = corpus.generate(
        [each for each in rule.load(files[0]) if each.sid in sids], sample=sample
    )
    pcap, _ = made.write(tmp_path)

    runs = [Alerts(made, engine.inspect(pcap, path).checked().alerts) for path in files]
    fires = [(flow, [flow.rule.sid in run.on(flow) for run in runs]) for flow in made.flows]
    hits = [all(both) for flow, both in fires if flow.kind == HIT]
    differing = sorted({flow.rule.sid for flow, both in fires if any(both) != all(both)})
    print(f"{sum(hits)} of {len(hits)} hits fire in both; these sids differ: {differing}")
    assert sum(hits) >= 0.75 * len(hits) > 0
    # A few rules were rewritten for Snort 3, and not just respelt.
    assert len(differing) <= 0.005 * len(hits)
