"""A policy on a capture: `pass-agent compile`, then `--tables` and `-w`."""

import json
import re
import subprocess

import pytest

from demo.engine import PROGRAM
from demo.packets import Connection, Endpoint, Flag, Message, Side, tcp_flow, udp_frame
from tests.command_line import CLIENT, DATAGRAM, MARKER, SERVER, rule, split_flow, write
from tests.live.device import AGENT
from tests.live.policies import DENY, IDS, SFW, document, policy, tenant, to_port
from tests.live.traffic import tagged
from tests.live.versions import idle_rules

DROP = rule(header="drop ip any any -> any any")
TELNET = list(tcp_flow(CLIENT, SERVER._replace(port=23), [Message(Side.CLIENT, b"root")]))


@pytest.fixture
def judge(forward, tmp_path):
    def run(policies, frames, rules=DROP, *options):
        source = write(tmp_path / "policy.yaml", json.dumps(policies))
        compiled = subprocess.run([AGENT, "compile", source], capture_output=True, check=True)
        tables = write(tmp_path / "tables.json", compiled.stdout)
        return forward(frames, rules, "--tables", tables, *options)

    return run


def by_policy(run):
    return {row["policy"]: row["dropped"] for row in run.summary["policies"] if row["packets"]}


def test_each_function_drops_for_a_reason_of_its_own(judge):
    stray = Connection(CLIENT._replace(port=1), SERVER).segment(Side.CLIENT, Flag.ACK)
    attack, harmless = split_flow(), udp_frame(CLIENT, SERVER, b"harmless")
    policies = document(
        policy("no-telnet", DENY, priority=10, match=to_port("tcp", 23)), policy("all", SFW, IDS)
    )
    run, written = judge(policies, [*TELNET, stray, *attack, harmless])
    assert written == [*attack[:5], harmless]
    assert by_policy(run) == {
        "no-telnet": {"drop.policy": len(TELNET)},
        "all": {"drop.state": 1, "drop.rule": 1, "drop.flow": 4},
    }
    assert run.summary["forwarded"] == len(written)


def test_audit_forwards_everything_and_says_what_it_would_have_dropped(judge, tmp_path):
    policies = document(
        policy("no-telnet", DENY, priority=10, match=to_port("tcp", 23)),
        policy("all", IDS),
        audit=True,
    )
    frames = [*TELNET, *split_flow()]
    run, written = judge(policies, frames)
    assert (written, run.summary["dropped"]) == (frames, {})
    assert run.summary["audited"] == {"drop.policy": len(TELNET), "drop.rule": 1, "drop.flow": 4}
    events = map(json.loads, (tmp_path / "run-1/eve.json").read_text().splitlines())
    assert [event["event_type"] for event in events] == ["drop", "alert"]
    assert "Would have been dropped" in run.stdout


@pytest.mark.parametrize("audited", ["sender", "receiver"])
def test_between_two_tenants_the_audit_of_one_does_not_soften_the_other(judge, audited):
    def party(name, address):
        return tenant(name, f"{address}/32", policy("all", IDS, audit=name == audited))

    tenants = [party("sender", CLIENT.address), party("receiver", SERVER.address)]
    run, written = judge(document(tenants=tenants), [DATAGRAM])
    assert (written, run.summary["dropped"]) == ([], {"drop.rule": 1})


def test_between_two_tenants_the_audit_of_one_drops_nothing_for_the_other(judge):
    tenants = [
        tenant("sender", f"{CLIENT.address}/32", policy("all", IDS, audit=True)),
        tenant("receiver", f"{SERVER.address}/32", policy("all", SFW)),
    ]
    run, written = judge(document(tenants=tenants), [DATAGRAM])
    assert (written, run.summary["audited"]) == ([DATAGRAM], {"drop.rule": 1})


def test_one_tuple_on_the_vlans_of_two_tenants_is_two_flows(judge):
    def on(vlan, frames):
        return [tagged(frame, (0x8100, vlan)) for frame in frames]

    tenants = [tenant(f"t{n}", "10.0.0.0/24", policy("all", IDS), vlan=n) for n in (10, 20)]
    frames = split_flow()
    first, second = frames[:5], frames[:3] + frames[5:]
    run, _ = judge(document(tenants=tenants), on(10, first) + on(20, second), rule())
    assert (run.sids, run.summary["flows"]) == ([], 2)
    assert [run.summary["tenants"][name]["packets"] for name in ("t10", "t20")] == [5, 8]
    assert judge(document(tenants=tenants), on(10, first + frames[5:]), rule())[0].sids == [1]


def test_an_edit_of_one_tenants_rule_compiles_nobody_elses(judge, tmp_path):
    tenants = [
        tenant(name, f"10.{number}.0.0/24", policy("all", IDS)) | {"rules": name}
        for number, name in enumerate("ab")
    ]

    def start(word):
        own = {"a": rule(1).replace("the-marker", word), "b": rule(2)}
        sets = [f"--rule-set={n}={write(tmp_path / f'{n}.rules', own[n])}" for n in own]
        return judge(document(tenants=tenants), [DATAGRAM], idle_rules(range(1000, 6000)), *sets)[0]

    first, second, edited = map(start, ["the-marker", "the-marker", "another"])
    assert (first.sids, second.sids, edited.sids) == ([1], [1], [])
    total = sum(first.summary["databases"].values())
    assert second.summary["databases"] == {"cached": total, "compiled": 0}
    assert edited.summary["databases"] == {"cached": total - 1, "compiled": 1}
    assert re.match(
        r"Rules +5002 rules loaded, 0 rejected, in [\d.]+ s, from the cache", second.stdout
    )


def test_each_policy_runs_the_rule_set_that_it_names(judge, tmp_path):
    other = write(tmp_path / "other.rules", rule(sid=2))
    policies = document(
        policy("dns", IDS | {"ruleSet": "other"}, priority=1, match=to_port("udp", 53)),
        policy("rest", IDS),
    )
    frames = [udp_frame(CLIENT, SERVER._replace(port=53), MARKER), DATAGRAM]
    run, written = judge(policies, frames, DROP, "--rule-set", f"other={other}")
    assert (run.sids, written) == ([2, 1], frames[:1])


def test_verdicts_and_alerts_are_the_same_for_any_number_of_workers(judge):
    tenants = [
        tenant(f"t{n}", f"10.{n}.0.0/16", policy("all", SFW, IDS, audit=n % 3 == 0))
        for n in range(12)
    ]
    flows = [
        list(tcp_flow(Endpoint.parse(f"10.{n % 12}.0.1:{n + 1}"), SERVER, [Message(Side(0), text)]))
        for n, text in enumerate([b"x" * 3000 + MARKER, b"y" * 2000] * 700)
    ]
    frames = [flow[step] for step in range(20) for flow in flows if step < len(flow)]
    (one, first), (many, second) = (
        judge(document(tenants=tenants), frames, DROP, "--workers", n) for n in (1, 8)
    )
    assert len(one.alerts) == 700
    assert len(first) < len(frames)
    assert (one.alerts, first) == (many.alerts, second)
    assert one.summary["tenants"] == many.summary["tenants"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("policies: []\ndefault: allow\n", "pass-agent compile"),
        ('{"format": 1,\n "entrys": []}', "tables.json:2:9: unknown field `entrys`"),
        ('{"format": 2}', "format"),
        ('{"format": 1, "entries": [{"fid": 7, "priority": 0}]}', "fid 7"),
        (
            '{"format": 1, "entries": [{"fid": 0, "priority": 1, '
            '"chain": [{"function": "ids", "ruleSet": "absent"}]}]}',
            "absent",
        ),
        (
            '{"format": 1, "entries": [{"fid": 0, "priority": 1, "chain": [{"function": "dlp"}]}]}',
            "--function",
        ),
    ],
)
def test_bad_tables_are_refused_with_their_place(engine, tmp_path, text, complaint):
    run = engine.inspect([DATAGRAM], DROP, "--tables", write(tmp_path / "tables.json", text))
    assert run.status == 1
    assert "tables.json" in run.stderr
    assert complaint in run.stderr


def check(engine, tmp_path, *options, entries=(), **members):
    acme = {"id": 1, "generation": 1, "name": "acme", "scope": [{"prefix": "10.0.0.0/8"}]}
    tables = {"format": 1, "tenants": [acme | members], "entries": entries}
    path = write(tmp_path / "tables.json", json.dumps(tables))
    return engine.run("-T", "--json", "--tables", path, *options)


def test_tables_are_checked_without_any_rules(engine, tmp_path):
    entries = [{"fid": 0, "priority": 1, "tenant": 1, "chain": [IDS]}]
    assert check(engine, tmp_path, entries=entries).status == 0
    for members, complaint in [
        ({"variables": {"HTTP_PORTS": "10.0.0.1"}}, "variable HTTP_PORTS"),
        ({"overrides": [{"sid": 1, "suppress": [{"ip": "$NOWHERE"}]}]}, "override of sid 1"),
    ]:
        run = check(engine, tmp_path, **members)
        assert run.status == 1
        assert f"tenant acme: {complaint}" in run.stderr


@pytest.mark.parametrize("entries", [[], [{"fid": 0, "priority": 1, "tenant": 1, "chain": [IDS]}]])
def test_a_check_rejects_the_rule_whose_variable_the_tenant_lacks(engine, tmp_path, entries):
    rules = [rule(n, header=f"alert ip ${name} any -> any any") for n, name in [(1, "A"), (2, "B")]]
    own = write(tmp_path / "own.rules", "\n".join(rules))
    members = {"ruleSet": "own", "variables": {"A": "$HOME_NET"}}
    run = check(engine, tmp_path, "--rule-set", f"own={own}", entries=entries, **members)
    results = [(row["line"], row["status"]) for row in json.loads(run.stdout)["rules"]]
    assert (run.status, results) == (1, [(1, "loaded"), (2, "rejected")])


def test_a_quic_connection_is_denied_by_its_host(shared_data, tmp_path):
    rules = {"host": "*.cloudflare.com", "action": "deny"}
    source = write(tmp_path / "policy.yaml", json.dumps(document(policy("q", applications=rules))))
    tables = write(tmp_path / "tables.json", subprocess.check_output([AGENT, "compile", source]))
    [capture] = shared_data.glob("traffic/zeek-quic-firefox-*")
    summary = tmp_path / "summary.json"
    words = "-r", capture, "--tables", tables, "-l", tmp_path, "--summary-json", summary

    subprocess.run([PROGRAM, *words], check=True)

    counts = json.loads(summary.read_text())
    assert (counts["forwarded"], counts["dropped"]["drop.policy"]) == (0, 1)


def test_a_full_flow_table_drops_under_sfw_and_says_so_for_each_tenant(judge):
    tenants = [
        tenant("strict", "10.1.0.0/16", policy("all", SFW)),
        tenant("loose", "10.2.0.0/16", policy("all", SFW | {"loose": True})),
    ]

    def opened(network, count):
        clients = (Endpoint.parse(f"10.{network}.0.1:{1024 + n}") for n in range(count))
        return [frame for client in clients for frame in Connection(client, SERVER).open()]

    for name, network, kind, counter in (
        ("strict", 1, "dropped", "drop.flows_full"),
        ("loose", 2, "not_inspected", "flows.no_room"),
    ):
        frames = opened(network, 12_000)
        run, left = judge(document(tenants=tenants), frames, DROP, "--set", "flow.memcap=1mb")
        assert 0 < run.summary[kind][counter] < len(frames)
        assert run.summary["tenants"][name]["dropped"] == run.summary["dropped"]
    assert left == frames
