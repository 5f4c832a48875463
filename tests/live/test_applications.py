"""Application rules and pinholes on the soft target."""

import pytest

from demo.messages import tls_client_hello
from tests.live import applications, pinholes, traffic
from tests.live.device import Agent
from tests.live.policies import DROP_MARKER, PATIENT, SFW, document, policy

pytestmark = pytest.mark.xdp("long")


def test_a_host_is_bypassed_and_an_application_denied(lab):
    applications.check_all(lab, lambda it: Agent(lab, it, *PATIENT, rules=DROP_MARKER))


def test_a_new_rule_cuts_an_open_connection(lab):
    def denying(host):
        return document(policy("apps", SFW, applications={"host": host, "action": "deny"}))

    device = Agent(lab, denying("a.example"), *PATIENT)
    ends = traffic.tcp(lab, 443)
    ends.deliver(tls_client_hello(b"b.example"))

    device.apply(denying("b.example"))
    ends.client.sendall(b"more")

    traffic.await_retransmission(ends.client)
    assert traffic.waiting(ends.server) == b""


def test_an_announced_flow_comes_through_its_pinhole(lab):
    pinholes.check(lab, lambda it: Agent(lab, it, *PATIENT, rules=DROP_MARKER))
