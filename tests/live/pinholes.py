"""What a device must do with a flow that another has announced, whichever target it has."""

from collections.abc import Callable

from demo.engine import Json
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Lab
from tests.live.policies import IDS, MARKER, SFW, document, policy, to_port

FTP_DIALOGUE = b"220 ftp\r\n", b"USER a\r\n", b"230 ok\r\n", b"EPSV\r\n", b"229 ok (|||5000|)\r\n"
ONLY_FTP = document(policy("ftp", SFW, IDS, match=to_port("tcp", 21)), default="deny")


def check(lab: Lab, start: Callable[[Json], Agent]) -> None:
    """The device is to have a rule of sid 1 for the marker."""
    device = start(ONLY_FTP)
    forth = traffic.tcp(lab, 21)
    back = traffic.Ends(forth.server, forth.client)
    for turn, line in enumerate(FTP_DIALOGUE):
        (back, forth)[turn % 2].deliver(line)

    data = traffic.tcp(lab, 5000)

    data.converse()
    data.client.sendall(MARKER)
    assert device.await_alert(1)["pass"]["policy"] == "ftp"
