"""What the switch does by itself with frames that it would have left to its host."""

import pytest

from protocol.generate.frames import TCP, UDP, outbound
from tests.live.process import eventually
from tests.p4.stand import CLOSED, NO_HOST, OPEN, VXLAN_PORT, name_of, numbered

DENY = {"chain": [{"function": "pfw", "action": "deny"}]}
MIRROR = {"chain": [{"function": "ids", "mode": "mirror"}]}
TELNET = {"match": {"protocol": TCP, "serverPorts": [23, 23]}}
TUNNEL = {"match": {"protocol": UDP, "serverPorts": [VXLAN_PORT, VXLAN_PORT]}}


@pytest.mark.parametrize(
    ("outer", "passes", "outcomes"),
    [
        (OPEN, True, {"open_down": 1, "drop_policy": 1}),
        (MIRROR, True, {"open_down": 1, "drop_policy": 1}),
        (CLOSED | {"audit": True}, True, {"open_down": 1, "drop_policy": 1}),
        (DENY | {"audit": True}, True, {"audited_policy": 2, "passed": 1, "drop_policy": 1}),
        (CLOSED, False, {"drop_down": 2}),
    ],
    ids=["open", "mirror", "audited ids", "audited deny", "closed"],
)
def test_each_layer_of_a_tunnel_meets_its_own_entry(stand, outer, passes, outcomes):
    stand.reset(deadline_ms=1)
    stand.enforce(DENY | TELNET, outer | TUNNEL, NO_HOST)
    tunnel, _ = outbound("10.1.0.9:5000", f"198.51.100.9:{VXLAN_PORT}")
    denied = outbound(server="198.51.100.7:23")[0].tcp("S", 0)
    allowed = outbound()[0].udp(numbered(1, 1)[-8:])
    frames = [tunnel.vxlan(7, inner).raw().data for inner in (denied, allowed)]
    for frame in frames:
        stand.inside.send(frame)
    eventually(lambda: stand.outcomes() == outcomes, f"the outcomes to be {outcomes}")
    assert stand.take_all() == [name_of(frames[1])] * passes
