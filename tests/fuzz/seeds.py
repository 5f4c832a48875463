"""What the C and Java targets start from. Those in Rust make their own seeds."""

import gzip
import io
import json
import lzma
import re
import tarfile

from demo.engine import REPOSITORY, Json
from demo.packets import Connection, Endpoint, udp_frame


def _vectors() -> Json:
    return dict(json.loads((REPOSITORY / "protocol/vectors/southbound.json").read_text()))


def frames() -> list[bytes]:
    vectors = _vectors()
    cases = [*vectors["frames"], *vectors["bad_frames"], *vectors["groups"]]
    return [bytes.fromhex(case["hex"]) for case in cases]


def frames_and_bodies() -> list[bytes]:
    return frames() + [case["body"].encode() for case in _vectors()["frames"]]


def sessions() -> list[bytes]:
    """As agent/fuzz/session.c reads them."""

    def part(kind: int, body: Json, operation: int = 1) -> str:
        protocol = {4: 3, 6: 3, 5: 4}.get(kind, 2)
        return f"{protocol}1{kind}{operation}11{json.dumps(body)}"

    lines = [
        f"{case['protocol']}{case['message']}0000{case['body']}" for case in _vectors()["frames"]
    ]
    welcome = next(line for line in lines if line.startswith("14"))
    steps = ["sfw", {"function": "ids", "ruleSet": "web"}, {"function": "dlp"}]
    match = {"protocol": "tcp", "destinationPorts": [80, "8000-8099"], "source": "10.0.0.0/8"}
    objects = [
        part(1, {}, operation=3),
        part(1, {"default": "allow", "audit": False, "variables": {"HTTP_PORTS": "80"}}),
        part(2, {"name": "acme", "uid": 1, "scope": ["10.1.0.0/24"], "rules": "tenant.1"}),
        part(3, {"tenant": "acme", "name": "web", "match": match, "chain": steps, "expires": 9}),
        part(3, {"name": "all", "priority": 5, "chain": [{"function": "pfw", "action": "deny"}]}),
        part(4, {"name": "acme/bad", "digest": "0" * 64}),
        part(5, {"name": "dlp", "running": True, "config": {"action": "alert"}}),
        part(6, {"digest": "", "file": "a.rules", "data": "YWJj"}),
        part(2, {"name": "acme"}, operation=2),
    ]
    scripts = [f"-{welcome}\n{line}" for line in lines] + [f"e{line}" for line in lines]
    return [script.encode() for script in [*scripts, "\n".join([f"-{welcome}", *objects])]]


def packets() -> list[bytes]:
    """As agent/fuzz/watchdog.c reads them."""
    ends = Endpoint.parse("10.0.0.1:1024"), Endpoint.parse("192.0.2.1:80")
    return [b"\0" + frame for frame in (*Connection(*ends).open(), udp_frame(*ends, b"data"))]


def policies() -> list[bytes]:
    """The manual's examples."""
    pages = [page.read_text() for page in sorted(REPOSITORY.glob("docs/*.md"))]
    examples = [it for page in pages for it in re.findall(r"(?s)```yaml\n(.*?)```", page)]
    policy = {"name": "web", "match": {"protocol": "tcp"}, "chain": ["sfw", "ids"], "expires": 9}
    merged = "x-web: &web {chain: [sfw]}\npolicies:\n  - {<<: *web, name: 'a', priority: 1}\n"
    return [it.encode() for it in [*examples, json.dumps({"policies": [policy]}), merged]]


def uploads() -> list[bytes]:
    rules = b"alert ip any any -> any any (sid:1;)\n"
    plain = [rules]
    for layout, folder in (
        (tarfile.USTAR_FORMAT, "rules"),
        (tarfile.GNU_FORMAT, "long" * 30),
        (tarfile.PAX_FORMAT, "\u00e9"),
    ):
        archive, member = io.BytesIO(), tarfile.TarInfo(f"{folder}/a.rules")
        member.size = len(rules)
        with tarfile.open(fileobj=archive, mode="w", format=layout) as writer:
            writer.addfile(member, io.BytesIO(rules))
        plain.append(archive.getvalue()[:2560])
    return [*plain, gzip.compress(plain[1], mtime=0), lzma.compress(rules, preset=0)]
