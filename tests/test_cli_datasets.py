"""Datasets and reputation on captures, with their files."""

import base64
import hashlib
import ipaddress
import json
import random

import pytest

from demo.messages import dns_query, http_request
from demo.packets import Endpoint, Message, Side, tcp_flow, udp_frame
from tests.command_line import CLIENT, MARKER, SERVER, split_flow, write

RESOLVER = Endpoint.parse("192.0.2.53:53")


def query(name, client=CLIENT):
    return udp_frame(client, RESOLVER, dns_query(name.encode()))


def queries(*names):
    return [query(name, CLIENT._replace(port=1024 + at)) for at, name in enumerate(names)]


def on_queries(*options):
    rule = "alert dns any any -> any any (dns.query; {}; sid:{};)\n"
    return "".join(rule.format(option, sid) for sid, option in enumerate(options, 1))


def encoded(*values):
    return "".join(base64.b64encode(value.encode()).decode() + "\n" for value in values)


def fired(run):
    """Each alert as its packet's number and its sid."""
    return [(event["pcap_cnt"], event["alert"]["signature_id"]) for event in run.checked().alerts]


def test_a_buffer_is_looked_up_after_its_transforms_and_its_other_tests(engine, tmp_path):
    write(tmp_path / "rules/names", encoded("bad.example", "bad.test"))
    write(tmp_path / "rules/sub/sums", hashlib.sha256(b"bad.test").hexdigest() + ",90")
    rules = on_queries(
        "dataset:isset,names,type string,load names,memcap 1mb,hashsize 16",
        "dataset:isnotset,names",
        'to_lowercase; dataset:isset,names; content:".example"',
        "to_sha256; datarep:sums,>,89,load sub/sums,type sha256",
        "to_sha256; datarep:sums,<,90",
    )
    frames = queries("bad.example", "BAD.example", "good.example", "bad.test")
    run = engine.inspect(frames, write(tmp_path / "rules/a.rules", rules))
    assert fired(run) == [(1, 1), (1, 3), (2, 2), (2, 3), (3, 2), (4, 1), (4, 4)]


def test_a_dataset_that_is_missing_matches_nothing_and_is_named(engine):
    run = engine.inspect(queries("a.example"), on_queries("dataset:isnotset,allowed,type string"))
    assert fired(run) == [] and "there is no dataset allowed" in run.stderr


def test_a_dataset_that_is_empty_is_named(engine, tmp_path):
    write(tmp_path / "rules/allowed", "")
    rules = on_queries("dataset:isnotset,allowed,type text,load allowed")
    run = engine.inspect(queries("a.example"), write(tmp_path / "rules/a.rules", rules))
    assert fired(run) == [(1, 1)] and "dataset allowed is empty" in run.stderr


@pytest.mark.parametrize("workers", [1, 4])
def test_set_finds_the_first_of_each_value_in_capture_order(engine, workers):
    dice = random.Random(1)
    names = [f"host{dice.randrange(900)}.example" for _ in range(6000)]
    run = engine.inspect(queries(*names), on_queries("dataset:set,seen"), "--workers", workers)
    assert fired(run) == [(names.index(name) + 1, 1) for name in dict.fromkeys(names)]


def test_rules_share_what_they_learn_and_only_a_whole_match_teaches(engine):
    rules = """
        alert dns any any -> any any (dns.query; dataset:set,s; content:"x"; noalert; sid:1;)
        alert dns any any -> any any (dns.query; dataset:set,s; flowbits:isset,never; sid:2;)
        alert http any any -> any any (http.host; dataset:unset,s; sid:3;)
        alert udp any any -> any 53 (ip.src; dataset:set,clients,type ip; sid:4;)"""

    def visit(port, host):
        request = Message(Side.CLIENT, http_request(b"/", host))
        return tcp_flow(CLIENT._replace(port=port), SERVER, [request])

    visits = [*visit(1, b"y.test"), *visit(2, b"x.test"), *visit(3, b"x.test")]
    run = engine.inspect([*queries("x.test", "y.test"), *visits], rules).checked()
    assert run.sids == [4, 3] and run.alerts[1]["src_port"] == 2


def test_state_outlives_a_run(engine, tmp_path):
    rules = on_queries("dataset:set,seen,type string,state seen.lst")
    folder = "--set", f"default-data-dir={tmp_path / 'data'}"
    assert fired(engine.inspect(queries("a", "b"), rules, *folder)) == [(1, 1), (2, 1)]
    assert fired(engine.inspect(queries("b", "c"), rules, *folder)) == [(2, 1)]
    assert [file.read_text() for file in (tmp_path / "data").iterdir()] == [encoded(*"abc")]


@pytest.mark.parametrize(("option", "setting"), [(",memcap 1kb", "1gb"), ("", "1kb")])
def test_what_finds_no_room_is_counted(engine, option, setting):
    frames, limit = queries(*map(str, range(100))), f"datasets.memcap={setting}"
    run = engine.inspect(frames, on_queries("dataset:set,seen" + option), "--set", limit)
    assert 0 < len(run.alerts) == 100 - run.summary["not_inspected"]["commit.datasets_full"]


def test_each_tenant_learns_for_itself(engine, tmp_path):
    tenants = [
        {"id": n, "generation": 1, "name": f"t{n}", "scope": [{"prefix": f"10.{n}.0.0/16"}]}
        for n in (1, 2)
    ]
    entries = [
        {"fid": n, "priority": n, "tenant": n, "chain": [{"function": "ids"}]} for n in (1, 2)
    ]
    tables = write(
        tmp_path / "t", json.dumps({"format": 1, "tenants": tenants, "entries": entries})
    )
    frames = [query("a", Endpoint.parse(f"{host}:1")) for host in ("10.1.0.1", "10.2.0.1") * 2]
    run = engine.inspect(frames, on_queries("dataset:set,seen"), "--tables", tables)
    assert fired(run) == [(1, 1), (2, 1)]


@pytest.mark.parametrize(
    ("options", "setting", "reason"),
    [
        ("type text,load ../secret", "", 'or with ".."'),
        ("type text,load {secret}", "", "by an absolute path"),
        ("type text,save a/../../b", "", 'or with ".."'),
        ("type text,state s", "datasets.rules.allow-write=no", "may not write files"),
        ("type text,save s", "datasets.rules.allow-files=no", "may not write files"),
        ("type text,load .", "", "no plain file"),
        ("type text,load absent", "", "absent: cannot read the file"),
        ("type md5,load list", "", "list: line 1: expected 32 hex digits"),
        ("load list", "", "needs a type"),
        ("type text,load list", "datasets.d.type=ip", "already has the type ip"),
    ],
)
def test_a_rule_is_rejected_for_its_files(engine, tmp_path, options, setting, reason):
    secret = write(tmp_path / "secret", "confidential")
    write(tmp_path / "rules/list", "confidential")
    rule = on_queries("dataset:isset,d," + options.format(secret=secret))
    rules = write(tmp_path / "rules/a.rules", rule)
    run = engine.run("-T", "-S", rules, *(("--set", setting) if setting else ()))
    assert run.status == 1 and reason in run.output and "confidential" not in run.output


def test_reputation_and_datasets_come_from_a_suricata_yaml(engine, tmp_path):
    write(tmp_path / "categories", "1,CnC,Command and control\n2,Home,Ours\n")
    write(tmp_path / "first", "192.0.2.0/24,1,20\n192.0.2.5,1,100\n")
    write(tmp_path / "second", "10.0.0.0/8,2,1\n")
    config = {
        "reputation-categories-file": str(tmp_path / "categories"),
        "default-reputation-path": str(tmp_path),
        "reputation-files": ["first", "second"],
        "datasets": {"names": {"type": "text", "load": str(write(tmp_path / "names", "a.test"))}},
    }
    rules = f"""
        alert ip any any -> any any (iprep:dst,CnC,>,30; sid:1;)
        alert ip any any -> any any (iprep:any,CnC,=,100; sid:2;)
        alert ip any any -> any any (iprep:both,CnC,isset; sid:3;)
        alert tcp any any -> any any (iprep:src,Home,isset; content:"{MARKER.decode()}"; sid:4;)
        alert dns any any -> any any (iprep:dst,CnC,<,30; dns.query; dataset:isset,names; sid:5;)
        alert udp any any -> any any (iprep:src,CnC,isnotset; sid:6;)"""
    yaml = write(tmp_path / "suricata.yaml", json.dumps(config))
    run = engine.inspect([*split_flow(), query("a.test")], rules, "-c", yaml)
    assert fired(run) == [(1, 1), (1, 2), (2, 2), (6, 4), (11, 5), (11, 6)]


@pytest.mark.long
def test_a_million_names_and_addresses_are_all_found(engine, tmp_path):
    count, first = 1_000_000, ipaddress.ip_address("10.0.0.0")
    write(tmp_path / "names", "".join(f"host{n}.example.com\n" for n in range(count)))
    write(tmp_path / "hosts", "".join(f"{first + 2 * n}\n" for n in range(count)))
    rules = on_queries(
        "dataset:isset,names,type text,load names", "ip.src; dataset:isset,hosts,type ip,load hosts"
    ).replace("dns.query; ip.src", "ip.src")
    tried = range(0, 2 * count, 999)
    frames = [query(f"host{n}.example.com", Endpoint.parse(f"{first + n}:1")) for n in tried]
    run = engine.inspect(frames, write(tmp_path / "a.rules", rules))
    wanted = [(at, 1) for at, n in enumerate(tried, 1) if n < count]
    wanted += [(at, 2) for at, n in enumerate(tried, 1) if n % 2 == 0]
    assert sorted(fired(run)) == sorted(wanted)
