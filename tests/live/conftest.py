"""The lab of one test."""

from collections.abc import Iterator

import pytest

from tests.live.lab import Lab, lack


@pytest.fixture
def lab(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Lab]:
    """Offloads are on, unless the test is parametrised with `lab` (indirectly) as False."""
    if reason := lack():
        pytest.skip(reason)
    with Lab(offloads=getattr(request, "param", True)) as made:
        monkeypatch.setenv("PASS_CACHE_DIR", str(made.folder / "cache"))
        yield made
        # Shown if the test has failed.
        for log in sorted(made.folder.glob("*.out")):
            print(f"--- {log.name}\n{log.read_text(errors='replace')[-4000:]}")
