"""FTP through a default deny."""

import socket

import pytest

from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import SERVER
from tests.live.policies import IDS, PATIENT, SFW, document, policy, to_port

pytestmark = pytest.mark.xdp("long")

POLICY = document(policy("ftp", SFW, IDS, match=to_port("tcp", 21)), default="deny")
RULE = 'drop ftp-data any any -> any any (fileext:"exe"; file.data; content:"MZ"; sid:7;)'


def test_an_announced_connection_passes_and_its_file_is_inspected(lab):
    device = Agent(lab, POLICY, *PATIENT, rules=RULE)
    control = traffic.tcp(lab, 21)
    replies = traffic.Ends(control.server, control.client)
    control.deliver(b"USER a\r\n")
    replies.deliver(b"230 welcome\r\n")

    def upload(port: int, name: bytes) -> traffic.Ends:
        control.deliver(b"PASV\r\n")
        numbers = (*socket.inet_aton(SERVER), *divmod(port, 256))
        replies.deliver(b"227 Passive (%d,%d,%d,%d,%d,%d)\r\n" % numbers)
        data = traffic.tcp(lab, port)
        control.deliver(b"STOR %s\r\n" % name)
        return data

    upload(3000, b"a.txt").deliver(b"MZ")
    data = upload(3001, b"b.exe")
    data.client.sendall(b"MZ")

    traffic.await_retransmission(data.client)
    assert traffic.waiting(data.server) == b""
    assert device.await_alert(7)["ftp_data"] == {"filename": "b.exe", "command": "STOR"}
