"""The lab's device as a router, whose firewall hands packets to NFQUEUE."""

import socket
import struct
from pathlib import Path

from tests.live.lab import CLIENT, CLIENT6, NEIGHBOUR, SERVER, SERVER6, Lab, lack

# Its addresses on the client's side.
ROUTER, ROUTER6 = "198.51.100.254", "2001:db8::fe"
_INSIDE, _INSIDE6 = "10.1.0.254", "fd00:1::fe"
QUEUES = Path("/proc/net/netfilter/nfnetlink_queue")
_NETLINK_NETFILTER = 12
# Asks nothing of the queues, and so has the kernel load their module.
_EMPTY_REQUEST = struct.pack("IHH12x", 20, 0x302, 1)
_FIREWALLS = "iptables", "ip6tables"


def lack_of_queues() -> str | None:
    """Why a lab's device cannot be such a router, if it cannot."""
    if reason := lack(*_FIREWALLS):
        return reason
    with Lab() as lab:
        for firewall in _FIREWALLS:
            tried = lab.device.attempt(firewall, "-w", "-A", "FORWARD", "-j", "NFQUEUE")
            if tried.returncode != 0:
                return f"{firewall} has no NFQUEUE here: {tried.stderr.strip()}"
        with lab.device.entered():
            netlink = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER)
        lab.device.own(netlink).send(_EMPTY_REQUEST)
    return None if QUEUES.exists() else "the kernel lacks the module nfnetlink_queue"


def route(lab: Lab, *rules: str) -> None:
    """Each rule is appended to its chain, for IPv4 and IPv6."""
    for rule in rules:
        for firewall in _FIREWALLS:
            lab.device.run(firewall, "-w", "-A", *rule.split())
    for port in "inside", "outside":
        lab.device.set(f"ipv6/conf/{port}/accept_dad", 0)
        lab.device.set(f"ipv6/conf/{port}/disable_ipv6", 0)
    lab.device.set("ipv4/ip_forward", 1)
    lab.device.set("ipv6/conf/all/forwarding", 1)
    for host, port, gateways, addresses in (
        (lab.client, "outside", (ROUTER, ROUTER6), (CLIENT, CLIENT6)),
        (lab.server, "inside", (_INSIDE, _INSIDE6), (SERVER, NEIGHBOUR, SERVER6)),
    ):
        lab.device.ip(
            "link set lo up",
            *(f"address add {address} dev {port}" for address in gateways),
            *(f"route add {address} dev {port}" for address in addresses),
        )
        host.ip(
            *(
                f"route replace {everything} via {gateway} dev eth0 onlink"
                for everything, gateway in zip(("0.0.0.0/0", "::/0"), gateways, strict=True)
            )
        )
