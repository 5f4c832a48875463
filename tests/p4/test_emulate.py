"""`make emulate` on the switch."""

import re

import pytest

from tests.live.emulation import PROMPT, TOUR, Emulation, lack


@pytest.mark.parametrize("topology", ["one", pytest.param("two", marks=pytest.mark.long)])
def test_the_tour_runs_on_bmv2(toolchain, lab, topology):
    if reason := lack():
        pytest.skip(reason)
    with Emulation(lab, topology) as emulation:
        shown = emulation.await_output(PROMPT)
        assert "is a P4 switch" in shown and all(line in shown for line in TOUR)
        splits = re.findall(r"the switch settled (\d+) frames, and (\d+) reached", shown)
        assert len(splits) == {"one": 1, "two": 2}[topology]
        assert "0" not in splits[0]
        emulation.type("exit\n")
        assert emulation.await_clean_end() == 0
