"""The words that the cases are written in. What they expect is never taken from a target."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from .frames import End, Packet, Raw

Json = dict[str, Any]

ALLOW: Json = {"function": "pfw", "action": "allow"}
DENY: Json = {"function": "pfw", "action": "deny"}
SFW: Json = {"function": "sfw"}
LOOSE: Json = {"function": "sfw", "loose": True}
IDS: Json = {"function": "ids"}
MIRROR: Json = {"function": "ids", "mode": "mirror"}
DLP: Json = {"function": "dlp"}
TO_IDS, TO_OUTSIDE = 4, 8
TIMEOUTS = {
    "tcp": {"new": 60, "established": 600, "closed": 20},
    "other": {"new": 30, "established": 300},
}


def entry(fid: int, *chain: Json, tenant: int = 0, audit: bool = False, **match: Any) -> Json:
    return {"fid": fid, "tenant": tenant, "match": match, "chain": chain, "audit": audit}


def tenant(number: int, *prefixes: str, generation: int = 1, **segment: int) -> Json:
    scope = [{"prefix": prefix, **segment} for prefix in prefixes]
    return {"id": number, "generation": generation, "name": f"t{number}", "scope": scope}


class Case:
    def __init__(self) -> None:
        self.steps: list[Json] = []
        self.grace = 0
        self.now = 0

    def tables(self, *entries: Json, tenants: Iterable[Json] = (), **device: str) -> None:
        """The first entry has the best priority."""
        ranked = [it | {"priority": 10 * place} for place, it in enumerate(entries, 1)]
        tables = {"format": 1, "device": device, "tenants": list(tenants), "entries": ranked[::-1]}
        self.steps.append({"tables": tables})

    def wait(self, seconds: int) -> None:
        self.now += 1000 * seconds

    def send(self, frame: Raw, expect: Json) -> int:
        self.now += 1
        port = "outside" if frame.from_outside else "inside"
        data = frame.data.ljust(60, b"\0").hex()
        self.steps.append({"time": self.now, "port": port, "expect": expect, "frame": data})
        return len(self.steps) - 1

    def passes(
        self, packet: Packet | Raw, fid: int | None, state: str = "NONE", path: int = 0, **more: Any
    ) -> int:
        frame = packet if isinstance(packet, Raw) else packet.raw()
        expect: Json = {"action": "TO_CPU" if path else "TO_PORT", "fid": fid, "path": path}
        expect |= {"to_client": frame.to_client, "tcp_state": state, "drop_reason": None}
        return self.send(frame, expect | more)

    def drops(self, packet: Packet | Raw, reason: str, fid: int | None = None, **more: Any) -> None:
        frame = packet if isinstance(packet, Raw) else packet.raw()
        self.send(frame, {"action": "DROP", "fid": fid, "drop_reason": f"drop.{reason}"} | more)

    def connects(self, client: End, server: End, fid: int, path: int = 0, **more: Any) -> int:
        self.passes(client.tcp("S", 0), fid, "SYN_SENT", path, **more)
        self.passes(server.tcp("SA", 0, 1), fid, "SYN_RECEIVED", path, **more)
        return self.passes(client.tcp("A", 1, 1), fid, "ESTABLISHED", path, **more)

    def verdict(self, kind: str, step: int, **more: Any) -> None:
        self.steps.append({"verdict": kind, "of": step, **more})


CASES: list[Callable[[Case], None]] = []


def case(write: Callable[[Case], None]) -> Callable[[Case], None]:
    CASES.append(write)
    return write


def document() -> str:
    """One step a line, so that a change reads well."""
    texts = []
    for write in CASES:
        written = Case()
        write(written)
        steps = ",\n".join(f"  {json.dumps(step)}" for step in written.steps)
        name = write.__name__.replace("_", " ")
        texts.append(f' {{"name": "{name}", "grace": {written.grace}, "steps": [\n{steps}]}}')
    cases = ",\n".join(texts)
    return f'{{"timeouts": {json.dumps(TIMEOUTS)}, "cases": [\n{cases}]}}\n'
