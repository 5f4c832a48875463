"""The lab itself, without PASS: what the other tests rely on."""

import json

from tests.live.conftest import with_and_without_offloads
from tests.live.lab import NEIGHBOUR, SERVER, SERVER6, Lab


@with_and_without_offloads
def test_the_server_is_reached_only_through_the_device(lab: Lab) -> None:
    lab.start_nginx()
    lab.start_iperf3()
    assert lab.curl(f"http://{SERVER}/", "--max-time", 0.2).returncode != 0

    lab.device.ip(
        "link add bridge0 up type bridge",
        "link set inside master bridge0",
        "link set outside master bridge0",
    )
    for address in SERVER, NEIGHBOUR, f"[{SERVER6}]":
        assert lab.curl(f"http://{address}/").stdout == "hello\n"
    report = json.loads(lab.client.run("iperf3", "--client", SERVER, "--bytes", "10M", "--json"))
    assert report["end"]["sum_received"]["bytes"] > 0
