"""What the planner's benchmark counts."""

from tests.bench.planning import counted_errors


def test_the_run_that_feeds_a_simulation_is_no_test_of_it() -> None:
    checks = [
        {"name": "office", "workers": 1, "error": 0.1},
        {"name": "office", "workers": 2, "error": 0.2},
        {"name": "capture: mix", "workers": 1, "error": 0.0},
        {"name": "capture: mix", "workers": 2, "error": 0.3},
    ]
    assert counted_errors(checks) == [0.2, 0.3]
