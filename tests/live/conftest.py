"""The lab of one test."""

from collections.abc import Iterator

import pytest

from tests.live.lab import Lab, lack, lack_of_xdp

with_and_without_offloads = pytest.mark.parametrize(
    "lab", [True, False], ids=["offloads", "no-offloads"], indirect=True
)
without_offloads = pytest.mark.parametrize("lab", [False], ids=["no-offloads"], indirect=True)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """The closest `xdp` mark says on which paths a test's device runs."""
    if mark := metafunc.definition.get_closest_marker("xdp"):
        paths: dict[str, list[object]] = {
            "only": ["af-xdp"],
            "always": ["af-packet", "af-xdp"],
            "long": ["af-packet", pytest.param("af-xdp", marks=pytest.mark.long)],
            "never": ["af-packet"],
        }
        metafunc.parametrize("live_path", paths[mark.args[0]])


@pytest.fixture(autouse=True)
def live_path() -> str:
    return "af-packet"


@pytest.fixture
def lab(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Lab]:
    """Offloads are on, unless the test has one of the marks above."""
    # Other folders borrow this fixture alone.
    xdp = "live_path" in request.fixturenames and request.getfixturevalue("live_path") == "af-xdp"
    if reason := lack() or (lack_of_xdp() if xdp else None):
        pytest.skip(reason)
    with Lab(offloads=getattr(request, "param", True), xdp=xdp) as made:
        monkeypatch.setenv("PASS_CACHE_DIR", str(made.folder / "cache"))
        yield made
        # Shown if the test has failed.
        for log in sorted(made.folder.glob("*.out")):
            print(f"--- {log.name}\n{log.read_text(errors='replace')[-4000:]}")
