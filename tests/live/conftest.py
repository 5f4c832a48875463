"""The lab of one test."""

from collections.abc import Iterator

import pytest

from tests.live.lab import Lab, lack

with_and_without_offloads = pytest.mark.parametrize(
    "lab", [True, False], ids=["offloads", "no-offloads"], indirect=True
)
without_offloads = pytest.mark.parametrize("lab", [False], ids=["no-offloads"], indirect=True)


@pytest.fixture
def lab(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Lab]:
    """Offloads are on, unless the test has one of the marks above."""
    if reason := lack():
        pytest.skip(reason)
    with Lab(offloads=getattr(request, "param", True)) as made:
        monkeypatch.setenv("PASS_CACHE_DIR", str(made.folder / "cache"))
        yield made
        # Shown if the test has failed.
        for log in sorted(made.folder.glob("*.out")):
            print(f"--- {log.name}\n{log.read_text(errors='replace')[-4000:]}")
