"""What only AF_XDP has. The other files run on it too, as their `xdp` marks say."""

import signal

import pytest

from demo.engine import PROGRAM
from tests.live import traffic
from tests.live.device import INLINE, Engine
from tests.live.lab import SERVER, SERVER_MAC, Lab
from tests.live.policies import ALERT_MARKER, DROP_MARKER, MARKER, PATIENT
from tests.live.process import eventually

pytestmark = pytest.mark.xdp("only")


def test_nothing_stays_attached_after_a_kill(lab: Lab) -> None:
    def settings() -> list[str]:
        links = lab.device.run("ip", "-details", "link")
        return [links, lab.client.run("ethtool", "--show-features", "eth0")]

    before = settings()
    device = Engine(lab, "-S", lab.write("local.rules", ALERT_MARKER), *PATIENT)
    traffic.tcp(lab, 7000).converse()
    assert settings()[0].count("prog/xdp") == 2

    device.process.signal(signal.SIGKILL)

    eventually(lambda: settings() == before, "the interfaces to be as they were")


@pytest.mark.parametrize("mode", ["ring", "socket"])
def test_either_way_of_sending_forwards_and_drops(lab: Lab, mode: str) -> None:
    lab.write("www/large", "0123456789" * 300_000)
    lab.start_nginx()
    rules = lab.write("local.rules", DROP_MARKER)
    device = Engine(lab, "-S", rules, "--set", f"af-xdp.force-send-mode={mode}", *PATIENT)
    assert lab.curl(f"http://{SERVER}/large").stdout == "0123456789" * 300_000
    ends = traffic.udp(lab, 9000)
    ends.client.send(MARKER)
    ends.deliver(b"harmless")
    assert device.count("dropped", "drop.rule") == 1


def test_the_flag_with_an_interface_listens_as_in_suricata(lab: Lab) -> None:
    lab.xdp = False
    rules = lab.write("local.rules", ALERT_MARKER)
    device = Engine(lab, "-S", rules, ports=("--af-xdp=outside",))
    assert "prog/xdp" in lab.device.run("ip", "link", "show", "outside")
    lab.client.ip(f"neighbour add {SERVER} lladdr {SERVER_MAC} dev eth0")
    traffic.udp(lab, 9000).client.send(MARKER)
    assert device.await_alert(1)["dest_port"] == 9000


@pytest.mark.parametrize(
    "words, complaint",
    [
        (INLINE, "run `ethtool -K inside rx-vlan-hw-parse off`"),
        (("--target", "bmv2", "--link", "inside"), "a --link runs on AF_PACKET"),
        ((*INLINE, "--set", "af-xdp.force-xdp-mode=hw"), '"hw" is not one of none, drv, skb'),
        ((*INLINE, "--af-packet"), "cannot be used with"),
        (("-r", "some.pcap"), "--inside"),
    ],
)
def test_what_it_cannot_do_is_refused(lab: Lab, words: tuple[str, ...], complaint: str) -> None:
    lab.device.run("ethtool", "-K", "inside", "rxvlan", "on")
    rules = lab.write("local.rules", ALERT_MARKER)
    done = lab.device.attempt(PROGRAM, "--af-xdp", *words, "-S", rules)
    assert done.returncode != 0 and complaint in done.stderr
