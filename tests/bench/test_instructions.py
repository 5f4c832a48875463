"""The engine stays within its budgets of instructions a packet."""

import pytest

from tests.bench.guard import counting

# Room for another compiler, C library or PCRE2. Runs of one program differ by far less.
TOLERANCE = 0.20
FLAT = 0.10


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    if reason := counting.lack():
        pytest.skip(reason)
    return counting.Counter(tmp_path_factory.mktemp("counts", numbered=False))


@pytest.fixture(scope="module")
def counts(counter):
    return counter.count(*counting.WORKLOADS)


def hold_to_budget(workload, counts):
    counted, budget = counts[workload], counting.budgets()[workload]
    assert counted.planted == budget.planted > 0, f"{workload}: the planted attacks' alerts changed"
    growth = counted.per_packet / budget.per_packet - 1
    assert growth <= TOLERANCE, (
        f"{workload} takes {counted.per_packet:,} instructions a packet, {growth:.0%} over its"
        f" budget of {budget.per_packet:,}. To see where, run this test with `--basetemp DIR`, then"
        f" `cg_annotate DIR/counts/{workload}/cachegrind.out`. If the cost is meant, run"
        " `make budgets` and commit tests/bench/guard/budgets.json."
    )


@pytest.mark.parametrize("workload", counting.WORKLOADS)
def test_a_packet_takes_no_more_instructions_than_its_budget(counts, workload):
    hold_to_budget(workload, counts)


def test_ten_times_the_flows_cost_the_same_for_each_packet(counts):
    few, many = counts["tenth"], counts["crowd"]
    assert many.per_packet <= few.per_packet * (1 + FLAT), "some work grows with the open flows"


def test_one_rule_that_escapes_the_prefilter_breaks_the_budget(counter, tmp_path):
    slow = tmp_path / "slow.rules"
    slow.write_text(r'alert tcp any any -> any any (pcre:"/(?:\w\W\d){9}/"; sid:8000;)')
    with pytest.raises(AssertionError, match=r"web takes .* over its budget"):
        hold_to_budget("web", counter.count("web", options=("-s", slow)))
