"""Rules and policies that the tests share."""

from demo.engine import Json
from tests.live.policies import DENY, IDS, policy, to_port


def rule(action: str, word: str, sid: int) -> str:
    return f'{action} udp any any -> $HOME_NET any (msg:"{word}"; content:"{word}"; sid:{sid};)\n'


def inspect(**settings: object) -> Json:
    return policy("inspect", IDS | settings, priority=500)


def deny(name: str, port: int) -> Json:
    return policy(name, DENY, match=to_port("udp", port))
