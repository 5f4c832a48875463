"""A capture, rules or a policy that reach a limit are read, and one more is refused by name."""

import json
import struct
from collections.abc import Callable
from typing import NamedTuple

import pytest

from demo.engine import PROGRAM
from demo.packets import udp_frame
from tests.command_line import CLIENT, DATAGRAM, SERVER, pcap, rule, write
from tests.limits import messages as make
from tests.limits.capped import capped
from tests.live.device import AGENT

KIB, MIB = 1 << 10, 1 << 20


class Edge(NamedTuple):
    most: int
    refusal: str
    content: Callable[[int], object]


def block(kind: int, body: bytes) -> bytes:
    length = make.little(12 + len(body), 4)
    return make.little(kind, 4) + length + body + length


def interfaces(count: int) -> bytes:
    section = block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
    return section + block(1, struct.pack("<HHI", 1, 0, 0)) * count


CAPTURES = {
    "frame": Edge(262_144, "262144", lambda n: pcap([DATAGRAM.ljust(n, b"\0")], snap=MIB)),
    "window": Edge(27, "memory", lambda n: make.zstd(n, pcap([DATAGRAM]))),
    "interfaces": Edge(65_536, "interfaces", interfaces),
}


@pytest.mark.parametrize("name", CAPTURES)
def test_a_capture(bench, name):
    most, refusal, content = CAPTURES[name]
    within, past = (bench.attempt(content(size), rule()) for size in (most, most + 1))
    assert (within.status, past.status) == (0, 1), within.stderr
    assert refusal in past.stderr


def swelling_regexes(count: int) -> str:
    """Each compiles to some 60 KiB."""
    options = (f'pcre:"/{sid}(?:[a-c][d-f]){{840}}/"; ' for sid in range(1, count + 1))
    return "\n".join(rule(sid, options=it) for sid, it in enumerate(options, 1))


RULES = {
    "rule": Edge(64 * KIB, "longer than 65536", lambda n: rule(options=" " * (n - len(rule())))),
    "groups": Edge(
        32, "more than 32 deep", lambda n: rule(1, f"alert ip {'[' * n}::1{']' * n} any -> any any")
    ),
    "regexes": Edge(34, "compile to over 2 MiB", swelling_regexes),
}


@pytest.mark.parametrize("name", RULES)
def test_rules(tmp_path, name):
    most, refusal, content = RULES[name]
    within, past = (
        capped(PROGRAM, "-T", "--no-cache", "-S", write(tmp_path / "a.rules", content(size)))
        for size in (most, most + 1)
    )
    assert (within.status, past.status) == (0, 1), within.output
    assert refusal in past.output


def addresses(count: int) -> list[str]:
    """No two are neighbours, so that none merge."""
    return [f"10.{n >> 15}.{n >> 7 & 255}.{2 * n & 255}" for n in range(count)]


def document(*policies: object, **members: object) -> str:
    return json.dumps({"default": "allow", "policies": policies, **members})


def policy(name: str = "p", **members: object) -> dict[str, object]:
    return {"name": name, "chain": [], **members}


def padded(size: int) -> str:
    return document() + "\n#".ljust(size - len(document()), "#")


def nested(depth: int) -> str:
    return f'{{"default": {"[" * depth}{"]" * depth}}}'


def aliased(mebibytes: int) -> str:
    text = "x" * (MIB - 100)
    copies = "".join(f", k{n}: *text" for n in range(1, mebibytes))
    config = f"{{k0: &text {text}{copies}}}"
    return f"default: allow\npolicies: [{{name: p, chain: [{{function: dlp, config: {config}}}]}}]"


def copied_chain(size: int) -> str:
    """128 entries, each of which takes `size` bytes to say what it does."""
    step = {"function": "dlp", "config": {"k": ""}}
    treatment = {"chain": [step], "onFailure": "closed", "audit": False}
    step["config"] = {"k": "x" * (size - len(json.dumps(treatment, separators=(",", ":"))))}
    return document(policy(match={"source": addresses(128)}, **treatment))


def swelling_ranges(count: int) -> str:
    """Policies that take 8 MiB each to read, since their ranges are some 66,000 prefixes. They are
    switched off, and so have no entries."""
    ranges = json.dumps([f"{n}::1-{n}{':ffff' * 6}:fffe" for n in range(1, 300)])
    sources = [f"&ranges {ranges}", *["*ranges"] * (count - 1)]
    return "default: allow\npolicies:" + "".join(
        f"\n- {{name: p{n}, enabled: false, chain: [], match: {{source: {it}}}}}"
        for n, it in enumerate(sources)
    )


def tenants(count: int) -> str:
    all = [{"name": f"t{n}", "scope": [it]} for n, it in enumerate(addresses(count))]
    return document(tenants=all)


POLICIES = {
    "size": Edge(16 * MIB, "limit of 16 MiB", padded),
    "aliases": Edge(64, "64 MiB", aliased),
    "memory": Edge(64, "512 MiB of memory", swelling_ranges),
    "chains": Edge(MIB, "limit of 128 MiB", copied_chain),
    "entries": Edge(
        100_000, "limit of 100000", lambda n: document(policy(match={"source": addresses(n - 1)}))
    ),
    "tenants": Edge(10_000, "at most 10000 tenants", tenants),
    "prefixes": Edge(
        100_000, "100000", lambda n: document(tenants=[{"name": "t", "scope": addresses(n)}])
    ),
    "overrides": Edge(
        100_000,
        "100000",
        lambda n: document(overrides=[{"sid": 1 + it, "disabled": True} for it in range(n)]),
    ),
    "overlaps": Edge(
        999, "more than 999", lambda n: document(*(policy(f"p{it}") for it in range(n)))
    ),
    "applications": Edge(
        256, "at most 256", lambda n: document(policy(applications=[{"action": "deny"}] * n))
    ),
    "name": Edge(128, "128", lambda n: document(policy("p" * n))),
    "function": Edge(64, "64", lambda n: document(policy(chain=["f" * n]))),
}
_SLOW = "aliases", "memory", "chains", "entries", "prefixes", "overrides"


@pytest.mark.parametrize(
    "name", [pytest.param(it, marks=[pytest.mark.long] * (it in _SLOW)) for it in POLICIES]
)
def test_a_policy(tmp_path, name):
    most, refusal, content = POLICIES[name]
    within, past = (
        capped(AGENT, "compile", write(tmp_path / "policy.yaml", content(size)))
        for size in (most, most + 1)
    )
    assert (within.status, past.status) == (0, 1), within.stderr[:2000]
    assert refusal in past.stderr


def test_the_depth_of_a_policy(tmp_path):
    """No valid document is that deep, so both are refused, for different reasons."""
    runs = (capped(AGENT, "compile", write(tmp_path / "p.yaml", nested(n))) for n in (32, 33))
    assert ["limit of 32 levels" in run.stderr for run in runs] == [False, True]


def test_rules_with_many_ports_take_bounded_memory_and_all_match(bench):
    """Were each filed under each of its ports, they would not fit the cap."""

    def on_ports(sid):
        first = sid * 32 % 65_504
        header = f"ip any any -> any {first}:{first + 31}"
        return f'alert {header} (content:"{sid:03x}"; depth:12; sid:{sid};)'

    frames = (udp_frame(CLIENT, SERVER._replace(port=32 * n), b"%03x" % n) for n in (1, 2000))
    assert bench.inspect(frames, "\n".join(map(on_ports, range(1, 4096)))).sids == [1, 2000]
