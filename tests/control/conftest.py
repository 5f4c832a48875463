"""A controller is slow to start, so tests share one site, and each has tenants of its own."""

import contextlib
import itertools
from collections.abc import Iterator

import pytest

from tests.control.api import WAIT, Api
from tests.control.site import Site, dlp_option
from tests.live.lab import NEIGHBOUR, SERVER, Lab, lack
from tests.live.policies import PATIENT

_PORTS = itertools.count(9000, 10)


@contextlib.contextmanager
def _lab() -> Iterator[Lab]:
    if reason := lack():
        pytest.skip(reason)
    with Lab() as made, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PASS_CACHE_DIR", str(made.folder / "cache"))
        yield made


def _show_logs(lab: Lab) -> None:
    """pytest shows them if the test has failed."""
    for log in sorted(lab.folder.glob("*.out")):
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-3000:]}")


@pytest.fixture
def lab() -> Iterator[Lab]:
    with _lab() as made:
        yield made
        _show_logs(made)


@pytest.fixture(scope="package")
def shared_site() -> Iterator[Site]:
    with _lab() as made:
        yield Site(made, *dlp_option(made), *PATIENT)


@pytest.fixture
def site(shared_site: Site) -> Iterator[Site]:
    yield shared_site
    _show_logs(shared_site.lab)
    for kind in "tenants", "rule-sets":
        for each in shared_site.operator.items(f"/{kind}"):
            shared_site.operator.delete(f"/{kind}/{each['name']}{WAIT}")


@pytest.fixture
def acme(site: Site) -> Api:
    return site.add_tenant("acme", SERVER)


@pytest.fixture
def globex(site: Site) -> Api:
    return site.add_tenant("globex", NEIGHBOUR)


@pytest.fixture
def port() -> int:
    """The first of ten that no other test uses."""
    return next(_PORTS)
