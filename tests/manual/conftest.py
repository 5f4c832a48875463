from pathlib import Path

import pytest

from demo.engine import BUILD
from release.usage import PROGRAMS, Command, describe


@pytest.fixture(scope="package")
def programs() -> dict[str, Command]:
    paths: list[Path] = [BUILD / "bin" / name for name in PROGRAMS]
    if missing := [str(path) for path in paths if not path.exists()]:
        pytest.fail(f"{', '.join(missing)} is missing: run `make build`", pytrace=False)
    return {path.name: describe(path) for path in paths}
