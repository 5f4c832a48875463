"""The card of one test."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.fpga.card import Card
from tests.live.conftest import lab as lab


@pytest.fixture
def folder() -> Iterator[Path]:
    """Its path is short enough for a socket."""
    with TemporaryDirectory(prefix="pass-") as made:
        yield Path(made)


@pytest.fixture
def card(folder: Path) -> Iterator[Card]:
    with Card(folder) as made:
        made.reset()
        yield made
