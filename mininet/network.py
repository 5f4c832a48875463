"""A topology as a Mininet network. A device's interfaces are NAME-in and NAME-out."""

import subprocess
from pathlib import Path

from mininet.net import Mininet
from mininet.node import Node, Switch
from topologies import OUTSIDE, OUTSIDE_ADDRESS, TENANTS, Topology

# Room for the metadata in front of a full-size frame.
LINK_MTU = 1600
NO_OFFLOADS = ["tx", "off", "rx", "off", "tso", "off", "gso", "off"]


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


class Bridge(Switch):
    """Those on it reach each other only if it is `is_open`, or else only through its first port."""

    def start(self, controllers: object) -> None:
        ip(f"link add name {self.name} up type bridge")
        for number, port in enumerate(name for name in self.intfNames() if name != "lo"):
            ip(f"link set dev {port} master {self.name}")
            if number > 0 and not self.params.get("is_open"):
                ip(f"link set dev {port} type bridge_slave isolated on")


class Device(Switch):
    """Only its interfaces. `programs.py` starts what forwards between them."""

    def start(self, controllers: object) -> None:
        ip(f"link add name {self.name}-link mtu {LINK_MTU} type veth peer {self.name}-host")
        for end in ("link", "host"):
            ip(f"link set dev {self.name}-{end} mtu {LINK_MTU} up")
            subprocess.run(
                ["ethtool", "-K", f"{self.name}-{end}", *NO_OFFLOADS],
                check=True,
                stdout=subprocess.DEVNULL,
            )


def add_host(net: Mininet, name: str, address: str) -> Node:
    host = net.addHost(name, ip=f"{address}/32", defaultRoute=f"dev {name}-eth0")
    # Else its router solicitations would be in the counts.
    host.cmd("echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6")
    return host


def build(topology: Topology) -> Mininet:
    # Mininet's start-up raises limits of the whole machine, which so small a network does not need.
    Mininet.inited = True
    ip("link set lo up")
    Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("1")
    net = Mininet(controller=None)

    def add_switch(name: str, kind: type, **more: bool) -> Node:
        return net.addSwitch(name, cls=kind, dpid=str(len(net.switches) + 1), **more)

    world = add_host(net, OUTSIDE, OUTSIDE_ADDRESS)
    if len(topology.devices) > 1:
        world = add_switch("core", Bridge, is_open=True)
        net.addLink(world, net[OUTSIDE])
    for name, tenants in topology.devices.items():
        device = add_switch(name, Device)
        inside, *others = (add_host(net, tenant, TENANTS[tenant]) for tenant in tenants)
        behind = add_switch(f"{name}_lan", Bridge) if others else inside
        net.addLink(device, world, intfName1=f"{name}-out")
        net.addLink(device, behind, intfName1=f"{name}-in")
        for host in [inside, *others] if others else []:
            net.addLink(behind, host)
    net.start()
    # BMv2 forwards frames as they are, so each must be complete, and no longer than on a wire.
    for link in net.links:
        for end in (link.intf1, link.intf2):
            end.node.cmd("ethtool", "-K", end.name, *NO_OFFLOADS)
    return net
