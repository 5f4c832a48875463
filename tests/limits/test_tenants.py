"""Tenant 1 does its worst, and tenant 2 loses nothing."""

import itertools

import pytest

from demo.messages import dns_query
from demo.packets import Endpoint, udp_frame
from tests.command_line import MARKER, SERVER, rule
from tests.limits import messages as make
from tests.limits.capped import count, settings, tables, tenant
from tests.limits.messages import answers, asks, talk

LOUD, QUIET = Endpoint.parse("10.0.1.1:1000"), Endpoint.parse("10.0.2.1:1000")
OVERDRAWN = "match.own_rules_limit"
MODES = pytest.mark.parametrize("mode", ["mirror", "inline"])


def two_tenants(mode="inline", *functions):
    chain = [*({"function": it} for it in functions), {"function": "ids", "mode": mode}]
    document = tables(tenant(1), tenant(2), chain=chain)
    # Without an entry for the rest the device would drop that, and so be inline.
    document["entries"].append({"fid": 0, "priority": 2})
    return document


def alerts(run):
    return [(it["tenant_id"], it["alert"]["signature_id"]) for it in run.alerts]


def losses(run, name):
    return run.summary["tenants"][name]["dropped"] | run.summary["tenants"][name]["not_inspected"]


@MODES
def test_a_flood_of_fragments_takes_no_room_from_another(bench, mode):
    waiting, later = (make.fragments(QUIET, n, MARKER.ljust(1400)) for n in (1, 2))
    flood = [make.fragments(LOUD, number, bytes(1400))[1] for number in range(2000)]
    frames = [waiting[1], *flood, waiting[0], *later[::-1]]
    run = bench.inspect(frames, rule(), *settings("defrag.memcap=1mb"), tables=two_tenants(mode))
    assert (alerts(run), losses(run, "t2")) == ([(2, 1)] * 2, {})
    assert count(run, "defrag.refused" if mode == "inline" else "defrag.evicted") > 1000


@MODES
def test_equal_flows_in_the_tunnels_of_two_tenants_stay_apart(bench, mode):
    inner = Endpoint.parse("192.168.0.1:1000")

    def tunnelled(end, *texts):
        for frame in talk(7000, *map(asks, texts), client=inner):
            is_from_client = frame[26:30] == inner.address.packed
            yield make.in_gre(*((end, SERVER) if is_from_client else (SERVER, end)), frame)

    flows = tunnelled(QUIET, MARKER[:5], MARKER[5:]), tunnelled(LOUD, b"other", b"bytes")
    frames = itertools.chain(*zip(*flows, strict=True))
    run = bench.inspect(
        frames, rule(1, "alert tcp any any -> any any"), tables=two_tenants(mode, "sfw")
    )
    assert (alerts(run), run.summary["dropped"]) == ([(2, 1)], {})


def test_equal_datagrams_in_the_tunnels_of_two_tenants_stay_apart(bench):
    inner = Endpoint.parse("192.168.0.1:1000")
    own, forged = (make.fragments(inner, 1, text) for text in (MARKER, MARKER[::-1]))
    pieces = (LOUD, forged[1]), (QUIET, own[1]), (QUIET, own[0])
    frames = [make.in_gre(end, SERVER, piece) for end, piece in pieces]
    run = bench.inspect(frames, rule(1, "alert udp any any -> any any"), tables=two_tenants())
    assert (alerts(run), run.summary["dropped"]) == ([(2, 1)], {})


def own_rules(options, header="tcp any any -> any any"):
    return "".join(f"alert {header} ({it} sid:{sid};)\n" for sid, it in enumerate(options, 100))


def case_variants(word, count):
    cases = itertools.product(*zip(word, word.upper(), strict=True))
    return [f'content:"{"".join(it)}";' for it in itertools.islice(cases, 1, count + 1)]


RUN_OF_BYTES = [asks((b"a" * 30_000 + b"!") * 4)]
# Each is a tenant's rules, and the messages on which they cost most.
WORST = {
    "backtracking": ([r'pcre:"/(a|aa)+\d/O";'], RUN_OF_BYTES),
    "quadratic": ([rf'pcre:"/(?=a*+)a\d{{{n}}}/";' for n in range(1, 200)], RUN_OF_BYTES),
    "case-variants": (case_variants("a" * 12, 2000), RUN_OF_BYTES),
    "nested-literals": (
        [f'content:"{"a" * n}"; content:"{"a" * n}b"; within:40;' for n in range(4, 33)]
        + [f'content:"{"a" * n}"; fast_pattern; content:"b"; distance:0;' for n in range(4, 33)],
        RUN_OF_BYTES,
    ),
    "armed-regexes": (
        [rf'content:"armed"; pcre:"/[^!]{{{n}}}\d/s";' for n in range(1, 200)],
        [asks(b"armed".ljust(50_000)), *[answers(b"x"), asks(b"x")] * 300],
    ),
    "far-heads": (
        [f'content:"zzzz"; depth:{60_000 + n}; content:"a"; distance:0;' for n in range(100)],
        [asks(b"zzzz"), *[answers(b"x"), asks(b"a".ljust(1000))] * 50],
    ),
    "alerts": (["flags:A+;"] * 1000, [asks(b"x"), answers(b"x")] * 100),
}


def with_own_rules(bench, own, frames, *options, **entry):
    document = tables(tenant(1, ruleSet="loud"), tenant(2, ruleSet="quiet"), **entry)
    quiet = own_rules([f'pcre:"/{MARKER.decode()}/";'])
    return bench.inspect(frames, rule(), *options, tables=document, loud=own, quiet=quiet)


@pytest.mark.parametrize("name", WORST)
def test_own_rules_stop_at_their_allowance(bench, name):
    options, messages = WORST[name]
    loud, quiet = (
        talk(7000, *messages, asks(MARKER), client=LOUD),
        talk(7000, asks(MARKER), client=QUIET),
    )
    run = with_own_rules(bench, own_rules(options), [*loud, *quiet], onFailure="open")
    assert count(run, OVERDRAWN) > 0 < losses(run, "t1")["open.limit"]
    # The shared rule still runs for both, and the other tenant's own rule for it.
    assert sorted(it for it in alerts(run) if it[0] == 2 or it[1] == 1) == [
        (1, 1),
        (2, 1),
        (2, 100),
    ]
    assert losses(run, "t2") == {}


def test_a_flow_that_overdraws_fails_closed_and_leaves_the_others_their_part(bench):
    own = own_rules([r'pcre:"/(a|aa)+\d/O";'])
    harmless = [LOUD._replace(port=port) for port in range(2000, 2064)]
    flows = [talk(7000, asks(b"a" * 60 + b"!1"), client=LOUD)]
    flows += [talk(7000, asks(b"aaa1"), client=client) for client in harmless]
    run = with_own_rules(bench, own, itertools.chain(*flows), onFailure="closed")
    assert [it["src_port"] for it in run.alerts] == [client.port for client in harmless]
    assert run.summary["dropped"] == {"drop.limit": 1, "drop.flow": 1}


def test_overdrawing_on_its_first_packet_takes_no_flow_past_a_rule_on_addresses(bench):
    own = own_rules([r'pcre:"/(a|aa)+\d/O";'], "udp any any -> any any")
    own += "drop udp 10.0.1.1 any -> any any (sid:200;)\n"
    frames = [udp_frame(LOUD, SERVER, text) for text in (b"a" * 60 + b"!1", b"later")]
    run = with_own_rules(bench, own, frames, onFailure="closed")
    assert count(run, OVERDRAWN) == 1
    assert run.summary["forwarded"] == 0


def test_overdrawing_on_a_learned_dataset_fails_closed(bench):
    lookup = r'dns.query; pcre:"/(a|aa)+\d|!/O"; dataset:set,seen,type string;'
    frames = [udp_frame(LOUD, SERVER._replace(port=53), dns_query(b"a" * 19 + b"!"))]
    run = with_own_rules(
        bench, own_rules([lookup], "dns any any -> any any"), frames, onFailure="closed"
    )
    assert (count(run, OVERDRAWN), count(run, "commit.own_rules_limit")) == (0, 1)
    assert run.summary["dropped"] == {"drop.limit": 1}


def test_the_allowance_can_be_set_and_does_not_bind_the_operator(bench):
    costly = own_rules([r'pcre:"/(?=a*+)a\d/";'], "udp any any -> any any")
    frames = [udp_frame(LOUD, SERVER, b"a" * 6000 + b"1")]
    runs = (
        with_own_rules(bench, costly, frames),
        with_own_rules(bench, costly, frames, *settings("detect.own-rules-work=1024")),
        bench.inspect(frames, costly, tables=two_tenants()),
    )
    assert [(run.sids, count(run, OVERDRAWN)) for run in runs] == [([], 1), ([100], 0), ([100], 0)]
