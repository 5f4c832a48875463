"""`pass-agent compile`: what a document becomes, and what is said of a bad one."""

import json
import random
import re
from pathlib import Path

import pytest

from tests.agent.rig import denying, run
from tests.command_line import write

DOCS = Path(__file__).parent.parent / "docs"
EXAMPLES = [
    example
    for page in ("policies.md", "agent.md", "applications.md")
    for example in re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
]
DENY = [{"function": "pfw", "action": "deny"}]


def compile_(document):
    """The tables (None if refused), and the diagnostics as "line:column: message"."""
    text = document if isinstance(document, str) else json.dumps(document, indent=0)
    done = run("compile", "--json", "-", input=text)
    report = json.loads(done.stderr)
    assert done.returncode == (1 if report["errors"] else 0)
    assert bool(done.stdout) != bool(report["errors"])
    found = report["errors"] or report["warnings"]
    lines = [f"{item['line']}:{item['column']}: {item['message']}" for item in found]
    return json.loads(done.stdout or "null"), lines


def policy(members):
    return f"default: allow\npolicies:\n- {{name: a, {members}}}\n"


def matching(match):
    return policy(f"chain: [], match: {{{match}}}")


def listing(*matches):
    policies = [
        f"- {{name: p{i}, priority: {i}, chain: [], match: {{{match}}}}}\n"
        for i, match in enumerate(matches)
    ]
    return "default: allow\npolicies:\n" + "".join(policies)


def tenants(*members):
    items = [f"- {{name: t{i}, {text}}}\n" for i, text in enumerate(members)]
    return "default: allow\ntenants:\n" + "".join(items)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_compile_without_a_warning(example):
    tables, warnings = compile_(example)
    assert len(tables["entries"]) > 1 and not warnings


def test_a_policy_becomes_an_entry_for_each_combination():
    tables, _ = compile_(EXAMPLES[0])
    ids = {"function": "ids", "categories": ["web_server", "exploit"], "dropFrom": 2}
    web = {"protocol": 6, "server": "10.1.0.0/24"}
    assert [(e["fid"], e["priority"], e["match"], e["chain"]) for e in tables["entries"]] == [
        (0, 10_001, {"protocol": 6, "serverPorts": [23, 23]}, DENY),
        (1, 100_001, {**web, "serverPorts": [80, 80]}, [{"function": "sfw"}, ids]),
        (2, 100_001, {**web, "serverPorts": [443, 443]}, [{"function": "sfw"}, ids]),
        (3, 100_001, {**web, "serverPorts": [8000, 8099]}, [{"function": "sfw"}, ids]),
        (4, 2_000_000_001, {}, []),
    ]


@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ("source: any, protocol: ANY, vlan: [1, any], destinationPorts: any", [{}]),
        ("source: [0.0.0.0/0, '::/0']", [{}]),
        ("source: 0.0.0.0/0", [{"server": "0.0.0.0/0"}]),
        ("protocol: UDP, sourcePorts: 0-65535", [{"protocol": 17}]),
        ("sourcePorts: 0-65535", [{"protocol": 6}, {"protocol": 17}, {"protocol": 132}]),
        ("protocol: 6, sourcePorts: [3, '1:2', 4 - 9]", [{"protocol": 6, "clientPorts": [1, 9]}]),
        ("source: [10.0.1.0/24, 10.0.0.0/24, 10.0.0.7]", [{"client": "10.0.0.0/23"}]),
        ("source: 10.0.0.1-10.0.0.3", [{"client": "10.0.0.1/32"}, {"client": "10.0.0.2/31"}]),
        (
            "destination: ['FD00::1', 1.2.3.4]",
            [{"server": "1.2.3.4/32"}, {"server": "fd00::1/128"}],
        ),
        ("vlan: [0, 1, 1], vni: 7", [{"vlan": 0, "vni": 7}, {"vlan": 1, "vni": 7}]),
        ("direction: Inbound", [{"opener": "outside"}]),
        ("<<: [{vlan: 1}, {vlan: 2, vni: 3}], vni: 4", [{"vlan": 1, "vni": 4}]),
    ],
)
def test_matches(match, expected):
    tables, warnings = compile_(matching(match))
    assert ([entry["match"] for entry in tables["entries"][:-1]], warnings) == (expected, [])


def test_tenants_come_after_the_operator_and_before_the_default():
    tenant = {"name": "acme", "scope": {"prefix": ["10.1.0.0/24", "10.1.1.0/24"], "vni": 5}}
    tenant |= denying(1, default="deny", variables={"$A": [1, ["!2", 3]]})
    tables, _ = compile_(denying(999, tenants=tenant))
    ordered = sorted(tables["entries"], key=lambda entry: entry["priority"])
    assert [(entry["tenant"], entry["policy"], entry["chain"]) for entry in ordered] == [
        (0, "no-999", DENY),
        (1, "no-1", DENY),
        (1, "default", DENY),
        (0, "default", []),
    ]
    assert tables["tenants"][0]["scope"] == [{"prefix": "10.1.0.0/23", "vni": 5}]
    assert tables["tenants"][0]["variables"] == {"A": "[1,[!2,3]]"}


def test_other_frames_follow_the_default_unless_it_is_only_audited():
    assert compile_("default: deny")[0]["device"]["otherFrames"] == "deny"
    tables, _ = compile_("{default: deny, audit: Yes, policies: {name: a, chain: [], audit: no}}")
    assert tables["device"]["otherFrames"] == "allow"
    assert [entry["audit"] for entry in tables["entries"]] == [False, True]


def test_a_disabled_policy_has_no_entries():
    assert len(compile_(policy("chain: sfw, enabled: false"))[0]["entries"]) == 1


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "markers": lambda text: f"# ours\n---\n{text}...\n---\n".encode(),
    "capitals": lambda text: re.sub("tcp|deny|sfw|major", lambda m: m[0].upper(), text).encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, form):
    done = run("compile", write(tmp_path / "p.yaml", SAVED_AS[form](EXAMPLES[0])))
    assert (json.loads(done.stdout), done.stderr) == (compile_(EXAMPLES[0])[0], "")


def test_json_may_be_indented_with_tabs():
    assert compile_(json.dumps(denying(23), indent="\t")) == compile_(denying(23))


def test_json_may_escape_any_character():
    name = "\N{GRINNING FACE} \\ud83d\\ude00 é"
    tables, _ = compile_({"policies": {"name": name, "chain": []}})
    assert tables["entries"][0]["policy"] == name


def test_crossing_policies_are_no_strain_on_the_search_for_shadows():
    ends = "source", "destination"
    matches = [f"{ends[n % 2]}: 10.{n // 250}.{n % 250}.0/24" for n in range(6000)]
    assert compile_(listing(*matches))[1] == []


BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
RAGGED = [f"{n:x}::1-{n:x}:ffff:ffff:ffff:ffff:ffff:ffff:fffe" for n in range(1, 500)]
SPARSE = list(range(1, 2000, 2))
ERRORS = [
    ("", "1:1: the document is empty"),
    ("- name: a", "1:1: expected a document with keys"),
    ("default: deny\ndefault: allow", '2:1: the key "default" is already on line 1'),
    ("default: deny\n---\ndefault: allow", "3:1: a second document"),
    ("Default: deny", '1:1: unknown key "Default" (did you mean "default"?)'),
    ("default: drop", '1:10: unknown action "drop" (did you mean "deny"?)'),
    ("default: deny\u00a0", r'"deny\u00A0"'),
    ("default:\u00a0deny\npolicies: []", "1:9: a no-break space follows this colon"),
    ("default: deny\n\ufeffpolicies: []", "2:1: this line starts with a byte order mark"),
    (
        "policies:\n- name: a\n\u00a0\u00a0chain: []\n- name: b",
        "3:1: this line is indented with no-",
    ),
    ('default: "deny\\0"', "zero byte"),
    ("default:", "found nothing"),
    ("policies:\n\t- name: a", "2:1: this line is indented with a tab"),
    ("variables: {A: !80 }", 'a value that starts with "!" needs quotes'),
    ("variables: {A: 1, $A: 2}", "defined twice"),
    ("policies: &a [*a]", 'no anchor "a"'),
    ("x-a: " + "[" * 100_000, "deeper than the limit of 32"),
    (BOMB, "with its aliases written out"),
    (policy("match: {}"), 'needs "chain"'),
    (policy("chain: "), '"chain" has no value'),
    (policy("chain: [], match: "), "found nothing"),
    (policy("chain: [], priority: 010"), "no leading zero"),
    (policy("chain: [], priority: 4294967297"), "a priority from 0 to 999999"),
    (policy("chain: [], enabled: 0.5"), "true or false"),
    (policy("chain: deny"), "{function: pfw, action: deny}"),
    (policy("chain: pfw"), 'pfw needs "action"'),
    (policy("chain: [sfw, SFW]"), "already in this chain"),
    (policy("chain: [a, b, c, d, e, f, g, h, i]"), "at most 8"),
    (policy("chain: {function: ids, dropFrom: high}"), 'did you mean "major"?'),
    (policy("chain: {function: ids, categories: []}"), '"categories" is empty'),
    (policy("chain: {function: dlp, config: {a: [1]}}"), "found a list"),
    (policy("chain: []") + "- {name: a, chain: []}", "4:10: a policy on line 3 is also named"),
    ("policies: {name: default, chain: []}", "is kept for"),
    (matching("port: 80"), 'did you mean "destinationPorts"?'),
    (matching("source: []"), '"source" is empty'),
    (matching("source: 10.0.0.010"), "expected an address"),
    (matching("source: 10.0.0.0/255.0.0.0"), "a prefix length from 0 to 32"),
    (matching("source: '!10.0.0.0/8'"), "no negation"),
    (matching("source: $HOME_NET"), "variables are for rules"),
    (matching("source: 10.0.0.9-10.0.0.1"), "from a lower address"),
    (matching("source: 10.0.0.1, destination: '::1'"), "nothing can match"),
    (matching("sourcePorts: '80,443'"), "a list is written [a, b]"),
    (matching("sourcePorts: 90-80"), "a rising range"),
    (matching("protocol: [tcp, icmp], sourcePorts: 80"), "only tcp, udp and sctp"),
    (matching("vlan: 4095"), "from 0 to 4094"),
    (matching(f"vlan: {SPARSE}, vni: {SPARSE}, sourcePorts: {SPARSE}"), "3000000000 entries"),
    ({"policies": [{"name": n, "chain": []} for n in range(1000)]}, "more than 999 policies"),
    (matching(f"source: {RAGGED}"), "over the limit of 100000"),
    (tenants(f"scope: {RAGGED}"), "over the limit of 100000 prefixes"),
    (tenants("weight: 1"), 'needs "scope"'),
    (tenants("scope: {prefix: any, vlan: 1, vni: 1}"), "not both"),
    (
        tenants("scope: 10.0.0.0/8", "scope: 10.9.0.1"),
        '4:21: this scope overlaps that of tenant "t0"',
    ),
    (
        tenants("scope: any, quota: 1, policies: {name: a, chain: [], match: {vlan: [1, 2]}}"),
        'tenant "t0" take 2 entries, and its quota is 1',
    ),
]


@pytest.mark.parametrize(("document", "cause"), ERRORS, ids=[cause for _, cause in ERRORS])
def test_errors(document, cause):
    tables, errors = compile_(document)
    assert tables is None
    assert len(errors) == 1 and cause in errors[0], errors


def test_errors_name_the_file_and_come_all_at_once(tmp_path):
    write(tmp_path / "p.yaml", "default: alow\npolices: []\n")
    assert run("compile", "p.yaml", cwd=tmp_path).stderr.splitlines() == [
        'error: p.yaml:1:10: unknown action "alow" (did you mean "allow"?)',
        'error: p.yaml:2:1: unknown key "polices" (did you mean "policies"?)',
    ]
    write(tmp_path / "p.yaml", b"default: deny\n# caf\xe9 \n")
    assert re.search("p.yaml:2:.*UTF-8", run("compile", "p.yaml", cwd=tmp_path).stderr)
    write(tmp_path / "p.yaml", bytes(17 << 20))
    assert "limit of 16 MiB" in run("compile", "p.yaml", cwd=tmp_path).stderr
    assert "none: No such file" in run("compile", "none", cwd=tmp_path).stderr


def stray(scope, match):
    policies = f"policies: {{name: a, chain: [], match: {{{match}}}}}"
    return tenants(f"scope: {scope}, {policies}", "scope: {prefix: any, vlan: 9}")


WARNINGS = [
    ("policies: []", "what no policy matches is denied"),
    (
        matching("source: 10.0.1.1/24"),
        "3:40: 10.0.1.1/24 has host bits, and is read as 10.0.1.0/24",
    ),
    (matching("protocol: icmp, source: '::1'"), 'did you mean "icmpv6"?'),
    (matching("source: [1.1.1.1, '::1'], destination: 2.2.2.2"), "only the source has IPv6"),
    (policy("chain: ips"), 'did you mean "ids"?'),
    (policy("chain: {function: ids, mode: mirror, dropFrom: 1}"), "a mirror drops nothing"),
    (listing("vlan: 1", "vlan: 1, vni: 2"), '"p1" never applies: it is shadowed by "p0" (line 3)'),
    (listing("source: 0.0.0.0/0", "destination: '::/0'", ""), '"p2" never applies'),
    (listing("direction: inbound", "direction: outbound", ""), '"p2" never applies'),
    (listing("sourcePorts: 0-9", "sourcePorts: 10-65535", "protocol: tcp"), '"p2" never applies'),
    (listing("vlan: 1", "vni: 1").replace("priority: 1", "priority: 0"), "the earlier in the file"),
    (stray("any", "vni: 1") + "policies: {name: op, chain: []}", 'the operator\'s "op"'),
    (stray("10.1.0.0/16", "source: 10.2.0.1, destination: 10.3.0.1"), "can never match"),
    (stray("10.1.0.0/16", "destination: 10.2.0.1, direction: inbound"), "can never match"),
    (stray("10.1.0.0/16", "source: '::/0'"), "can never match"),
    (stray("10.1.0.0/16", "vlan: 9"), "can never match"),
    (stray("{prefix: any, vlan: 1}", "vlan: 2"), "can never match"),
]


@pytest.mark.parametrize(("document", "cause"), WARNINGS, ids=[cause for _, cause in WARNINGS])
def test_warnings(document, cause):
    tables, warnings = compile_(document)
    assert tables is not None
    assert len(warnings) == 1 and cause in warnings[0], warnings


def test_one_tenant_neither_shadows_nor_strays_for_anothers_sake():
    same = "policies: {name: a, chain: [], match: {destination: 8.8.8.8}}"
    assert compile_(tenants(f"scope: 10.1.0.0/16, {same}", f"scope: 10.2.0.0/16, {same}"))[1] == []


def test_a_shadow_of_ten_thousand_policies_is_found():
    ports = random.Random(1).sample(range(10_000), 10_000)
    matches = [f"protocol: tcp, destinationPorts: {port}" for port in [*ports, "0-9999", "0-10000"]]
    tables, warnings = compile_(listing(*matches))
    assert len(tables["entries"]) == 10_003
    assert len(warnings) == 1 and '"p10000" never applies' in warnings[0]


def test_own_rules_and_overrides_pass_into_the_tables():
    threshold = {"type": "limit", "track": "by_src", "count": 1, "seconds": 60}
    overrides = [
        {"sid": 1, "gid": 2, "action": "drop", "threshold": threshold},
        {"sid": 1, "disabled": True, "suppress": [{}, {"track": "by_dst", "ip": "[10.0.0.1,::1]"}]},
    ]
    own = {"rules": "tenant.7", "overrides": overrides, "quota": {"policies": 1, "rules": 1}}
    both = [{"name": "a", "scope": "10.1.0.0/24", **own}, {"name": "b", "scope": "10.2.0.0/24"}]
    tables, _ = compile_({"default": "allow", "overrides": overrides[:1], "tenants": both})
    a, b = tables["tenants"]
    assert (a["ruleSet"], a["overrides"]) == ("tenant.7", overrides)
    assert tables["device"]["overrides"] == overrides[:1]
    assert not {"ruleSet", "overrides"} & set(b)


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ("{disabled: true}", 'needs "sid"'),
        ("{sid: 5}, {sid: 5, gid: 1}", "sid 5 already has an override on line 2"),
        ("{sid: 5, action: alret}", 'did you mean "alert"'),
        ("{sid: 5, suppress: {track: by_src}}", 'needs "ip"'),
        ("{sid: 5, threshold: {type: limit, track: by_src, count: 1}}", 'needs "seconds"'),
    ],
)
def test_a_bad_override_is_refused(overrides, complaint):
    tables, [error] = compile_(f"default: allow\noverrides: [{overrides}]\n")
    assert tables is None and complaint in error


def test_a_policy_is_left_out_once_it_has_expired():
    lasting, _ = compile_(policy("chain: sfw, expires: 4000000000"))
    assert lasting == compile_(policy("chain: sfw"))[0]
    assert compile_(policy("chain: sfw, expires: 1"))[0] == compile_("default: allow")[0]


def test_a_stream_of_documents_gets_what_each_would_get_alone():
    documents = [json.dumps(denying(23)), "polices: []", "", json.dumps(denying(22, 80))]
    alone = [run("compile", "--json", "-", input=text) for text in documents]
    together = run("compile", "--stream", input="".join(f"{text}\0" for text in documents))
    assert together.returncode == 0
    assert together.stdout == "".join(f"{each.stdout}\0{each.stderr}\0" for each in alone)


def test_application_rules_become_lists_in_lower_case():
    rules = (
        '[{application: BitTorrent, host: ["*.Example.COM.", "*"], action: deny},'
        " {category: [video, unknown], action: bypass}, {action: allow}]"
    )
    tables, warnings = compile_(policy(f"chain: sfw, applications: {rules}"))

    assert not warnings and tables["entries"][0]["applications"] == [
        {"application": ["bittorrent"], "host": ["*.example.com", "*"], "action": "deny"},
        {"category": ["video", "unknown"], "action": "bypass"},
        {"action": "allow"},
    ]
    assert "applications" not in compile_(policy("chain: sfw, applications: []"))[0]["entries"][0]


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ("{application: yuotube, action: deny}", 'did you mean "youtube"'),
        ("{application: {a: b}, action: deny}", "unknown application"),
        ("{category: games, action: deny}", 'did you mean "game"'),
        ("{application: [], action: deny}", "application"),
        ("{application: tor}", '"action"'),
        ("{hosts: a.org, action: deny}", 'did you mean "host"'),
        *(
            (f'{{host: "{host}", action: deny}}', "a host name")
            for host in ("a.*.org", "*a.org", "*.", "a..org", "a.org:443", "é.org", "", "a" * 254)
        ),
        (f"[{'{action: deny},' * 257}]", "at most 256"),
        ("[{action: deny}, {host: a.org, action: allow}]", "never applies"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_application_rule_is_named(rules, complaint):
    [line] = compile_(policy(f"chain: [], applications: {rules}"))[1]
    assert line.startswith("3:") and complaint in line
