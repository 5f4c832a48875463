"""Records and fast.log on a live device."""

import signal
import socket

from tests.live import traffic
from tests.live.device import Engine
from tests.live.lab import Lab
from tests.live.policies import ALERT_MARKER, MARKER, PATIENT
from tests.live.process import eventually

SETTINGS = (
    "outputs.eve-log.types=flow,stats",
    "outputs.fast.enabled=yes",
    "stats.interval=1",
    "flow-timeouts.udp.new=1",
)


def test_a_silent_flow_is_logged_while_the_device_runs_and_both_logs_rotate(lab: Lab) -> None:
    options = [word for setting in SETTINGS for word in ("--set", setting)]
    device = Engine(lab, "-S", lab.write("local.rules", ALERT_MARKER), *options, *PATIENT)
    fast = device.eve.with_name("fast.log")
    traffic.udp(lab, 9000).deliver(MARKER)
    alert = device.await_alert(1)

    def flows() -> list[tuple[str, bool]]:
        own = (it["flow"] for it in device.events("flow") if it["flow_id"] == alert["flow_id"])
        return [(flow["reason"], flow["alerted"]) for flow in own]

    assert eventually(flows, "the flow's record") == [("timeout", True)]
    eventually(
        lambda: any(it["stats"]["detect"]["alert"] for it in device.events("stats")), "statistics"
    )
    rotated = fast.rename(fast.with_suffix(".1"))
    device.process.signal(signal.SIGHUP)
    eventually(fast.exists, "a new log")
    traffic.udp(lab, 9001).deliver(MARKER)
    assert eventually(fast.read_text, "a line").endswith(":9001\n")
    assert rotated.read_text().endswith(":9000\n")


def test_a_syslog_that_does_not_read_costs_alerts_and_no_packet(lab: Lab) -> None:
    daemon = lab.device.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    daemon.bind(str(path := lab.folder / "log"))
    path.chmod(0o666)
    settings = "enabled=yes", f"address={path}", "memcap=64kb"
    options = [word for setting in settings for word in ("--set", f"outputs.syslog.{setting}")]
    device = Engine(lab, "-S", lab.write("local.rules", ALERT_MARKER), *options, *PATIENT)
    ends, sent = traffic.udp(lab, 9000), 1000
    for _ in range(sent):
        ends.deliver(MARKER)
    lost = device.count("not_inspected", "syslog.lost_alerts")
    assert 0 < lost < sent
    for _ in range(sent - lost):
        assert daemon.recv(1000).endswith(b":9000")
    eventually(lambda: len(device.events()) == sent, "every alert in eve.json")
