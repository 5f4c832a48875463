import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from demo.engine import REPOSITORY
from tests.install.root import Root, lack


@pytest.fixture(scope="module")
def root() -> Iterator[Root]:
    if reason := lack():
        pytest.skip(reason)
    # pytest would keep its own folders, and a root with a build in it takes gigabytes.
    with tempfile.TemporaryDirectory(prefix="pass-root-") as folder:
        yield Root(Path(folder) / "root")


@pytest.fixture(scope="module")
def git_url() -> str:
    """A clone has only what is committed."""
    if not (REPOSITORY / ".git").exists():
        pytest.skip("this is no git checkout")
    return REPOSITORY.as_uri()
