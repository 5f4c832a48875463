"""On a hit and a near miss made from each rule, PASS raises the sids that Suricata raises."""

import random

import pytest

from demo.engine import BUILD
from tests import suricata
from tests.rulehits import corpus, rule
from tests.rulehits.layout import lay_out
from tests.rulehits.report import Alerts, Comparison


@pytest.mark.usefixtures("peer")
@pytest.mark.parametrize(
    ("sample", "least_fired"),
    [
        pytest.param(3000, 2500, id="sample"),
        pytest.param(None, 20_000, id="all", marks=pytest.mark.long),
    ],
)
def test_et_open_fires_as_in_suricata(engine, et_open, sample, least_fired):
    work = BUILD / "rulehits" / f"test-{sample or 'all'}"
    made = corpus.generate(rule.load(et_open), sample=sample)
    pcap, rules = made.write(work)
    peer = Alerts(made, suricata.alerts(pcap, rules, work))
    ours = Alerts(made, engine.inspect(pcap, rules, "--workers", 2).checked().alerts)
    comparison = Comparison(made, peer, ours)
    print(comparison.describe())

    assert comparison.agreement >= 0.99
    assert len(peer.fired) >= least_fired
    assert len(ours.fired) >= least_fired
    assert peer.strays == ours.strays == []


def tcp_rule(options):
    return rule.parse(f"alert tcp $HOME_NET any -> $EXTERNAL_NET 4444 ({options} sid:7;)")


def alert_on(flow, sid):
    return {
        "proto": "TCP",
        "src_ip": str(flow.server.address),
        "src_port": flow.server.port,
        "dest_ip": str(flow.client.address),
        "dest_port": flow.client.port,
        "alert": {"signature_id": sid},
    }


def test_contents_are_laid_out_where_the_rule_wants_them():
    options = 'content:"ab"; offset:2; depth:2; content:"|3b|"; distance:1; within:1; dsize:8;'
    checks = tcp_rule(options).buffers()["payload"]
    assert lay_out("payload", checks, random.Random(1)) == b"qqabq;qq"


def test_a_content_is_fitted_into_the_regex_that_describes_its_buffer():
    options = r'http.uri; content:"gate"; pcre:"/^\/[a-z]{4}\.php$/";'
    checks = tcp_rule(options).buffers()["http.uri"]
    assert lay_out("http.uri", checks, random.Random(1)) == b"/gate.php"


def test_a_near_miss_has_other_bytes_and_other_hosts():
    hit, miss = corpus.generate([tcp_rule('content:"marker";')]).flows
    assert hit.messages[0].data == b"marker"
    assert sum(a != b for a, b in zip(miss.messages[0].data, b"marker", strict=True)) == 1
    assert hit.client.address != miss.client.address
    assert hit.server.port == miss.server.port == 4444


@pytest.mark.parametrize(
    ("sids", "agreement", "complaint"),
    [([], 0.5, "missed 7"), ([7, 8], 0.5, "extra 8"), ([7, 7], 1, "miscounted 7")],
)
def test_a_disagreement_is_reported_by_sid(sids, agreement, complaint):
    made = corpus.generate([tcp_rule('content:"marker";')])
    hit = made.flows[0]
    ours = Alerts(made, [alert_on(hit, sid) for sid in sids])
    comparison = Comparison(made, Alerts(made, [alert_on(hit, 7)]), ours)
    assert comparison.agreement == agreement
    assert f"{complaint} on 1 flows, such as\n    {hit}" in comparison.describe()
