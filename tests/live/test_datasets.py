"""A list changes on a running device."""

from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import SERVER, Lab
from tests.live.policies import INSPECT_ALL, NO_GRACE, PATIENT


def test_an_address_that_is_listed_loses_its_open_flow(lab: Lab) -> None:
    hosts = lab.write("hosts", "203.0.113.9,100\n")
    rule = "drop udp any any -> any any (iprep:dst,CnC,>,50; sid:1;)"
    device = Agent(
        lab, INSPECT_ALL, *PATIENT, *NO_GRACE, "--dataset", f"CnC=ip:{hosts}", rules=rule
    )
    ends = traffic.udp(lab, 7000)
    ends.deliver()

    lab.write("hosts", f"{SERVER},100\n")
    device.apply()
    ends.client.send(b"after")
    device.await_count("dropped", "drop.rule")
