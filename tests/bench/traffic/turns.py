"""Lets flows run side by side."""

import itertools
from collections.abc import Iterator


def in_turns(flows: Iterator[Iterator[bytes]], at_once: int) -> Iterator[bytes]:
    """A frame of each in turn. The next flows begin when these have all ended."""
    while running := list(itertools.islice(flows, at_once)):
        yield from filter(None, itertools.chain.from_iterable(itertools.zip_longest(*running)))
