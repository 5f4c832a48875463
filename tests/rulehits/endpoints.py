"""Chooses addresses and ports that fit a rule's header under the default variables."""

import functools
import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network

from demo.packets import Endpoint
from tests.rulehits.checks import UnsupportedError

_VARIABLES = {
    "$HOME_NET": "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]",
    "$EXTERNAL_NET": "!$HOME_NET",
    "$AIM_SERVERS": "$EXTERNAL_NET",
    "$HTTP_PORTS": "80",
    "$SHELLCODE_PORTS": "!80",
    "$ORACLE_PORTS": "1521",
    "$SSH_PORTS": "22",
    "$SIP_PORTS": "[5060,5061]",
    "$DNP3_PORTS": "20000",
    "$MODBUS_PORTS": "502",
    "$FILE_DATA_PORTS": "[$HTTP_PORTS,110,143]",
    "$FTP_PORTS": "21",
}
_HOME, _OUTSIDE = int(IPv4Address("10.0.0.1")), int(IPv4Address("100.64.0.1"))


@dataclass(frozen=True)
class _Values:
    """A set of addresses or ports. With nothing included, it is all that is not excluded."""

    included: tuple[range, ...] = ()
    excluded: tuple[range, ...] = ()

    def __contains__(self, value: int) -> bool:
        inside = not self.included or any(value in span for span in self.included)
        return inside and not any(value in span for span in self.excluded)

    def draw(self, preferred: list[int], rng: random.Random) -> int:
        listed = (rng.choice(rng.choice(self.included)) for _ in range(32 if self.included else 0))
        for value in itertools.chain(preferred, listed):
            if value in self:
                return value
        raise UnsupportedError("a header that no IPv4 address or port fits")


@functools.cache
def _values(text: str) -> _Values:
    if text == "any":
        return _Values()
    if text.startswith("$"):
        if text not in _VARIABLES and not text.endswith(("_SERVERS", "_SERVER", "_CLIENT")):
            raise UnsupportedError("a variable without a default")
        return _values(_VARIABLES.get(text, "$HOME_NET"))
    if text.startswith("!"):
        inner = _values(text[1:])
        return _Values(inner.excluded, inner.included)
    if text.startswith("["):
        items = [_values(item) for item in _list_items(text[1:-1])]
        included = tuple(span for item in items for span in item.included)
        return _Values(included, tuple(span for item in items for span in item.excluded))
    if ports := re.fullmatch(r"(\d*)(:?)(\d*)", text):
        last = int(ports[3] or 65535) if ports[2] else int(text)
        return _Values((range(int(ports[1] or 1), last + 1),))
    if ":" in text:
        return _Values((range(1),))  # IPv6: no useful IPv4 address is in it
    network = IPv4Network(text, strict=False)
    return _Values((range(int(network[0]), int(network[-1]) + 1),))


def _list_items(text: str) -> Iterator[str]:
    depth, item = 0, ""
    for piece in text.split(","):
        depth, item = depth + piece.count("[") - piece.count("]"), f"{item},{piece}"
        if depth == 0:
            yield item[1:]
            item = ""


class Endpoints:
    """Gives each flow hosts of its own wherever the rule allows, so thresholds stay apart."""

    def __init__(self) -> None:
        self._flows = itertools.count()

    def choose(
        self, client: tuple[str, str], server: tuple[str, str], port: int | None, rng: random.Random
    ) -> tuple[Endpoint, Endpoint]:
        """Each side is given as in a rule: addresses and ports."""
        serial = 2 * next(self._flows)
        client_hosts, server_hosts = _values(client[0]), _values(server[0])
        # Where a rule leaves the choice, a flow crosses the edge of the home network.
        pools = [_HOME, _OUTSIDE] if _OUTSIDE in server_hosts else [_OUTSIDE, _HOME]
        near = client_hosts.draw([pool + serial for pool in pools], rng)
        pools = [_OUTSIDE, _HOME] if near in _values("$HOME_NET") else [_HOME, _OUTSIDE]
        far = server_hosts.draw([pool + serial + 1 for pool in pools], rng)
        usual = [port] if port else []
        near_port = _values(client[1]).draw([rng.randrange(49152, 65536)], rng)
        far_port = _values(server[1]).draw([*usual, rng.randrange(10000, 30000)], rng)
        return Endpoint(IPv4Address(near), near_port), Endpoint(IPv4Address(far), far_port)
