"""The switch of one test. Under `make test REQUIRE=p4`, no test in this folder may be skipped."""

import os
from collections.abc import Generator, Iterator

import pytest

from tests.live.conftest import lab as lab
from tests.live.lab import Lab
from tests.p4.stand import Stand
from tests.p4.switch import Switch, lack


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.skipped and "p4" in os.environ.get("PASS_REQUIRE", "").replace(",", " ").split():
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
        report.outcome, report.longrepr = "failed", f"REQUIRE=p4 allows no skip. {reason}"
    return report


@pytest.fixture
def toolchain() -> None:
    if reason := lack():
        pytest.skip(reason)


@pytest.fixture
def switch(toolchain: None, lab: Lab) -> Switch:
    return Switch.between(lab)


@pytest.fixture
def bench_switch(toolchain: None, lab: Lab) -> Switch:
    return Switch.on_bench(lab)


@pytest.fixture
def stand(bench_switch: Switch) -> Iterator[Stand]:
    with Stand(bench_switch) as made:
        yield made
