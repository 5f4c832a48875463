"""What rules keep in flows grows with flows times rules. Tenant 1 has many of both."""

import itertools

import pytest

from tests.command_line import MARKER
from tests.limits.capped import count, settings, tables, tenant
from tests.limits.messages import answers, asks, talk
from tests.limits.test_tenants import LOUD, QUIET, alerts, losses, own_rules, with_own_rules

ARMED, KEPT = "match.armed_full", "commit.flow_state_full"
SMALL = settings("detect.memcap=1mb")
TRIGGER = b"a-common-long-prefix"
WAITING = [
    f'content:"{TRIGGER.decode()}"; fast_pattern; content:"z{n}q"; distance:0;' for n in range(1000)
]


def flows(number, *messages):
    clients = (LOUD._replace(port=2000 + it) for it in range(number))
    return itertools.chain(*(talk(7000, *messages, client=client) for client in clients))


def split_marker(client, before=b""):
    return talk(7000, asks(before + MARKER[:-1]), answers(b"x"), asks(MARKER[-1:]), client=client)


def setting(names):
    return "".join(f"flowbits:set,b{name}; " for name in names) + "noalert;"


def test_armed_rules_stay_within_their_memory(bench):
    # Kept whole, these lists would be larger than the address space.
    frames = [*flows(20_000, asks(TRIGGER)), *split_marker(LOUD, TRIGGER), *split_marker(QUIET)]
    options = settings("detect.memcap=64mb", "detect.own-rules-work=4096")
    run = with_own_rules(bench, own_rules(WAITING), frames, *options, onFailure="open")
    assert 19_000 < count(run, ARMED) <= losses(run, "t1")["open.limit"]
    assert (sorted(alerts(run)), losses(run, "t2")) == ([(1, 1), (2, 1), (2, 100)], {})


def test_own_rules_give_way_to_shared_ones_and_a_refused_flow_meets_on_failure(bench):
    shared = own_rules([f'content:"{TRIGGER.decode()}"; content:"late"; distance:0;'])
    frames = list(flows(1, asks(TRIGGER), answers(b"x"), asks(b"z999q late")))

    def run(*options, **entry):
        document = tables(tenant(1, ruleSet="loud"), **entry)
        own = own_rules(WAITING).replace("sid:", "sid:9")
        return bench.inspect(frames, shared, *options, tables=document, loud=own)

    assert (sorted(run().sids), count(run(), ARMED)) == ([100, 91099], 0)
    assert 100 in run(*SMALL, onFailure="open").sids
    assert run(*SMALL, onFailure="closed").summary["dropped"]["drop.limit"] == 1


@pytest.mark.parametrize(
    "options",
    [
        [f'content:"{TRIGGER.decode()}"; noalert;'] * 100,
        [f'content:"{TRIGGER.decode()}"; {setting(range(500))}'],
    ],
    ids=["matches", "flowbits"],
)
def test_what_matches_leave_stays_within_its_memory(bench, options):
    frames = [*flows(1000, asks(TRIGGER)), *split_marker(QUIET)]
    patient = settings("detect.own-rules-work=4096")
    roomy, cramped = (
        with_own_rules(bench, own_rules(options), frames, *patient, *more, onFailure="open")
        for more in ([], SMALL)
    )
    assert count(roomy, KEPT) == 0
    assert 500 < count(cramped, KEPT) == losses(cramped, "t1")["open.limit"] < 1000
    assert (sorted(alerts(cramped)), losses(cramped, "t2")) == ([(2, 1), (2, 100)], {})


@pytest.mark.parametrize("change", ["flowbits:set,v{};", "flowint:v{},=,1;"])
def test_the_variables_of_a_flow(bench, change):
    def refused(number):
        rules = own_rules(f'content:"one"; noalert; {change.format(n)}' for n in range(number))
        return count(bench.inspect(flows(1, asks(b"one")), rules), KEPT)

    assert (refused(1024), refused(1025)) == (0, 1)


def test_own_rules_pay_for_their_variables(bench):
    def overdrawn(names):
        own = own_rules([f"flags:A+; {setting(range(names))}"])
        frames = flows(1, *[asks(b"x"), answers(b"x")] * 100)
        run = with_own_rules(bench, own, frames, onFailure="open")
        return count(run, "match.own_rules_limit") > 0

    assert (overdrawn(40), overdrawn(1000)) == (False, True)
