from pathlib import Path

import pytest

from tests.limits.capped import Bench
from tests.live.conftest import lab

__all__ = ["bench", "lab"]


@pytest.fixture
def bench(tmp_path: Path) -> Bench:
    return Bench(tmp_path)
