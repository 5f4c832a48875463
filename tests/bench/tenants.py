"""What one more tenant costs the engine, with the site's default rule set and rules of its own."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Network

from demo.engine import RunError
from tests.bench.table import Row
from tests.control.pieces import inspect, rule
from tests.control.site import Site
from tests.live.lab import SERVER
from tests.live.process import resident_bytes

_OWN_RULES = 10
# The baseline has some tenants, and waits: what the start has freed is given back only later.
_FEW, _SETTLING = 50, 3
_ALL = IPv4Network("10.64.0.0/10")
_SCOPES = list(_ALL.subnets(new_prefix=24))


def _word(number: int, sid: int) -> str:
    return f"tenant-{number}-word-{sid}."


def _add(site: Site, number: int) -> None:
    api = site.operator.under("/tenants")
    api.post("", {"name": f"t{number}", "scope": [str(_SCOPES[number])]})
    sids = range(1, _OWN_RULES + 1)
    api.put(f"/t{number}/rules", "".join(rule("alert", _word(number, sid), sid) for sid in sids))
    api.put(f"/t{number}/policies/inspect", inspect())


def _send_traffic(site: Site, numbers: range) -> None:
    """Each gets a web request, and a datagram that one of its own rules must find."""
    site.await_live()
    before = site.agent.count("alerts")
    sender = site.lab.client.socket(kind=socket.SOCK_DGRAM)
    for number in numbers:
        address = str(_SCOPES[number][2])
        sender.sendto(_word(number, 1).encode(), (address, 9))
        with site.lab.client.socket() as web:
            web.connect((address, 80))
            web.sendall(b"GET / HTTP/1.0\r\nHost: example.org\r\n\r\n")
            if not web.recv(1000).startswith(b"HTTP/1.1 200"):
                raise RunError(f"tenant {number} did not get its page")
    site.agent.await_count("alerts", at_least=before + len(numbers))


def _resident_after_adding(site: Site, numbers: range) -> int:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda number: _add(site, number), numbers))
    _send_traffic(site, range(numbers.stop))
    pid = site.agent.engine_pid()
    time.sleep(_SETTLING)
    return resident_bytes(pid)


def measure(site: Site, count: int) -> Row:
    site.lab.server.ip(f"route add local {_ALL} dev lo")
    site.lab.client.ip(f"route add {_ALL} via {SERVER} dev eth0 onlink")
    site.lab.start_nginx(access_log=False)
    # A fresh engine has no freed memory from compiling, in which tenants could hide.
    site.agent.process.stop()
    site.start_agent()
    few = _resident_after_adding(site, range(_FEW))
    many = _resident_after_adding(site, range(_FEW, _FEW + count))
    note = f"resident: {few / 1e6:,.1f} MB with {_FEW}, {many / 1e6:,.1f} MB with {count:,} more"
    each = (many - few) / count / 1000
    return Row("engine memory for a tenant, KB", "", f"{each:.0f}", None, note)
