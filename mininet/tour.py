"""Sets the tenants up through the API, and shows what their policies do. Each line is checked."""

import sys
from pathlib import Path
from typing import Any

from api import Api, Failure, eventually
from mininet.net import Mininet
from topologies import OUTSIDE, OUTSIDE_ADDRESS, TENANTS, Topology

WEB, ADMIN = 80, 8080
ATTACK = "/index.html?file=../../etc/passwd"
RULE = (
    'reject http any any -> $HOME_NET any (msg:"Path traversal"; http.uri.raw; content:"../../";'
    " sid:1000001;)"
)
CONNECTION_RESET = 56


def _policy(name: str, port: int, *chain: object) -> dict[str, Any]:
    match = {"protocol": "tcp", "destinationPorts": port}
    return {"name": name, "match": match, "chain": list(chain)}


POLICIES = {
    "acme": [
        _policy("web", WEB, "sfw", "ids"),
        _policy("no-admin", ADMIN, {"function": "pfw", "action": "deny"}),
    ],
    "globex": [_policy("web", WEB, "sfw")],
}

# An ACK of a connection that nobody has opened. The kernel adds the IP header.
STRAY_ACK = """
import socket, struct, sys
with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP) as raw:
    raw.sendto(struct.pack("!HHIIHH4x", 4444, 80, 1, 1, 0x5010, 1000), (sys.argv[1], 0))
"""


def say(what: str, result: str) -> None:
    print(f"  {what:<54} {result}", flush=True)


class Tour:
    def __init__(self, net: Mininet, api: Api, topology: Topology) -> None:
        self._net, self._api, self._topology = net, api, topology

    def set_up(self, folder: Path) -> None:
        for tenant, address in TENANTS.items():
            scope, device = address.rpartition(".")[0] + ".0/24", self._topology.device_of(tenant)
            self._api("POST", "/tenants", {"name": tenant, "scope": [scope], "devices": [device]})
            self._serve(tenant, folder / f"{tenant}-www")
        self._api("PUT", "/tenants/acme/rules", RULE + "\n")
        for tenant, policies in POLICIES.items():
            self._api("PATCH", f"/tenants/{tenant}/config?wait=120", {"policies": policies})

    def _serve(self, tenant: str, pages: Path) -> None:
        pages.mkdir()
        (pages / "index.html").write_text(f"hello from {tenant}\n")
        host = self._net[tenant]
        for port in (WEB, ADMIN):
            # Not http.server's own main, which looks its name up first.
            server = (
                "import http.server as h, socketserver as s;"
                f"s.ThreadingTCPServer(('', {port}), h.SimpleHTTPRequestHandler).serve_forever()"
            )
            with (pages.parent / f"{tenant}-{port}.log").open("wb") as log:
                host.popen([sys.executable, "-c", server], cwd=pages, stdout=log, stderr=log)
        eventually(lambda: host.cmd("ss -Hltn").count("LISTEN") == 2, f"{tenant}'s web servers")

    def _curl(self, client: str, url: str, seconds: int = 60) -> tuple[str, int]:
        command = ["curl", "-q", "--noproxy", "*", "-s", "--max-time", str(seconds), url]
        output, _, status = self._net[client].pexec(command)
        return output.strip(), status

    def _fetch(self, client: str, tenant: str, path: str = "/") -> str:
        page, status = self._curl(client, f"http://{TENANTS[tenant]}{path}")
        if page != f"hello from {tenant}":
            raise Failure(f"{tenant} did not serve {path} to {client}: curl gave {status}")
        return f'served: "{page}"'

    def _await_drop(self, reason: str, policy: str) -> str:
        def has_dropped() -> bool:
            policies = self._api("GET", "/tenants/acme/counters")["policies"]
            return bool(policies.get(policy, {}).get(reason))

        eventually(has_dropped, f"{reason} to be counted for {policy}")
        return f"dropped: {reason}, by policy {policy}"

    def show(self) -> None:
        acme = TENANTS["acme"]
        say(f"outside gets acme's page (port {WEB}: sfw, ids)", self._fetch(OUTSIDE, "acme"))

        if self._curl(OUTSIDE, f"http://{acme}:{ADMIN}/", seconds=1)[1] == 0:
            raise Failure(f"port {ADMIN} is not blocked")
        say(f"outside tries acme's port {ADMIN} (pfw)", self._await_drop("drop.policy", "no-admin"))

        self._net[OUTSIDE].pexec([sys.executable, "-c", STRAY_ACK, acme])
        say("outside sends acme an ACK of no connection", self._await_drop("drop.state", "web"))

        self._attack(OUTSIDE, OUTSIDE_ADDRESS)
        say("the same to globex, which has no ids", self._fetch(OUTSIDE, "globex", ATTACK))
        if len(self._topology.devices) > 1:
            say("globex gets acme's page, through both devices", self._fetch("globex", "acme"))
            self._attack("globex", TENANTS["globex"])

    def _attack(self, client: str, address: str) -> None:
        if (
            status := self._curl(client, f"http://{TENANTS['acme']}{ATTACK}")[1]
        ) != CONNECTION_RESET:
            raise Failure(f"the attack was not reset: curl gave {status}")

        def find() -> Any:
            alerts = self._api("GET", "/tenants/acme/alerts")["items"]
            return next((it["alert"] for it in alerts if it["src_ip"] == address), None)

        alert = eventually(find, "the alert")
        result = f'reset; the API has the alert "{alert["signature"]}", {alert["action"]}'
        say(f"{client} asks acme for {ATTACK[11:]}", result)
