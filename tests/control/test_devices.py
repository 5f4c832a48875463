"""What an operator does to a device."""

from tests.control.api import WAIT
from tests.control.pieces import deny
from tests.control.site import DEVICE
from tests.live import traffic
from tests.live.policies import policy
from tests.live.process import eventually, is_running

CARD = b"card 4111 1111 1111 1111 ends"


def test_a_function_is_reconfigured_stopped_and_started(site, acme, port):
    def ask(running, **config):
        setting = {"running": running, "config": config}
        site.operator.put(f"/devices/{DEVICE}/functions/dlp{WAIT}", setting)

    def await_state(is_up):
        def has_come():
            return (site.device()["functions"]["dlp"].get("state") == "up") == is_up

        eventually(has_come, "the function's state to be reported")

    acme.put("/policies/cards" + WAIT, policy("cards", {"function": "dlp"}))
    assert not site.passes(traffic.udp(site.lab, port), CARD)
    ask(True, action="alert")
    assert site.passes(traffic.udp(site.lab, port + 1), CARD)

    pid = site.agent.stats()["functions"]["dlp"]["pid"]
    ask(False)
    await_state(is_up=False)
    eventually(lambda: not is_running(pid), "the function to end")
    assert not site.passes(traffic.udp(site.lab, port + 2))

    ask(True)
    await_state(is_up=True)
    assert site.passes(traffic.udp(site.lab, port + 3))
    assert not site.passes(traffic.udp(site.lab, port + 4), CARD)


def test_a_revoked_device_keeps_its_policy_and_learns_nothing_until_it_enrols(site, acme, port):
    old, new = traffic.udp(site.lab, port), traffic.udp(site.lab, port + 1)
    acme.put("/policies/door" + WAIT, deny("door", port))
    try:
        site.operator.post(f"/devices/{DEVICE}/revoke")
        site.agent.process.await_output("REVOKED")
        acme.put("/policies/door", deny("door", port + 1))

        assert site.agent.process.stop() == 0
        site.start_agent()
        site.agent.process.await_output("REVOKED")
        assert not site.device()["connected"]
        assert (site.passes(old), site.passes(new)) == (False, True)
    finally:
        site.agent.process.stop()
        token = site.operator.post(f"/devices/{DEVICE}/token", {})["token"]
        site.start_agent("--enrol-token", token)
    site.await_live()
    assert (site.passes(old), site.passes(new)) == (True, False)
