"""`pass-engine explain` and `--profile-rules`. Each cause has its test in sfunctions/explain."""

import json
from collections import Counter

import pytest

from demo.packets import Endpoint, write_pcap
from tests.command_line import CLIENT, MARKER, SERVER, pcap, rule, split_flow, write
from tests.rulehits import corpus
from tests.rulehits import rule as parsed
from tests.rulehits.report import Alerts

AT_HOME = rule(header="alert tcp any any -> $HOME_NET any")
# By what was done to a hit.
CAUSES = {
    "byte of a content changed": {"content_absent", "content_elsewhere"},
    "case changed": {"content_case"},
    "window overstepped by one": {"within", "depth"},
    "one byte too early": {"distance", "offset"},
    "byte after the end": {"endswith"},
    "negated content put in": {"negation"},
    "byte of a regex changed": {"pcre", "content_absent"},
    "byte_test value changed": {"byte_test"},
    "flowbit not set": {"flowbit"},
}


@pytest.fixture
def explain(engine, tmp_path):
    capture = write(tmp_path / "test.pcap", pcap(split_flow()))

    def run(rules, *options, capture=capture, stdin=b""):
        path = write(tmp_path / "test.rules", rules)
        return engine.run("explain", "--sid", 1, "-r", capture, "-S", path, *options, stdin=stdin)

    return run


def answer(run):
    return json.loads(run.checked().stdout)


def test_a_marker_that_goes_outside_home_net_is_explained(engine, explain):
    home = "--set", "HOME_NET=10.0.0.0/8"
    assert engine.inspect(split_flow(), AT_HOME, *home).checked().sids == []
    text = explain(AT_HOME, *home).checked().stdout
    assert "destination 192.0.2.5 lies outside $HOME_NET" in text
    assert f"{CLIENT} -> {SERVER}" in text and MARKER.decode() in text
    assert "fires: 1 alert" in explain(AT_HOME, "--set", "HOME_NET=192.0.2.0/24").stdout


def test_json_has_the_cause_the_flow_and_the_bytes(explain):
    found = answer(explain(AT_HOME, "--json"))
    assert (found["sid"], found["alerts"], found["cause"]) == (1, 0, "address")
    (flow,) = found["flows"]
    assert (flow["condition"], flow["destination"]) == ("destination $HOME_NET", "192.0.2.5")
    assert (flow["bytes"]["packet"], flow["bytes"]["span"]) == (6, [0, len(MARKER)])


@pytest.mark.parametrize(
    ("rules", "cause", "phrase"),
    [
        (rule(2), "rule_missing", "No rule file has sid 1"),
        (f"{rule(2)}\n# {rule(1)}", "rule_commented_out", "commented out"),
        (rule(options="contnet:1; "), "rule_rejected", 'did you mean "content"'),
        (rule(header="alert tcp any any -> $DB_NET any"), "rule_rejected", "$DB_NET"),
        (rule(options="requires:version >= 99; "), "rule_rejected", "skipped"),
    ],
)
def test_a_rule_that_is_not_loaded(explain, rules, cause, phrase):
    found = answer(explain(rules, "--json"))
    assert found["cause"] == cause and phrase in found["why"]


def test_a_tenants_own_rule_is_chosen_by_its_name(explain, tmp_path):
    tenant = {"id": 1, "generation": 1, "name": "acme", "ruleSet": "own"}
    entry = {"fid": 0, "priority": 1, "tenant": 1, "chain": [{"function": "ids"}]}
    scope = [{"prefix": "10.0.0.0/24"}]
    document = {"format": 1, "tenants": [{**tenant, "scope": scope}], "entries": [entry]}
    tables = write(tmp_path / "tables.json", json.dumps(document))
    own = write(tmp_path / "own.rules", AT_HOME)
    options = "--tables", tables, "--rule-set", f"own={own}", "--json", "--tenant"
    found = answer(explain(rule(), *options, "acme"))
    assert (found["file"], found["cause"]) == (str(own), "address")
    assert "has this sid too" in found["notes"][0]
    assert 'did you mean "acme"' in explain(rule(), *options, "acne").stderr


def test_a_pipe_is_read_as_often_as_it_takes(explain):
    found = answer(explain(rule(), "--json", capture="-", stdin=pcap(split_flow())))
    assert (found["cause"], found["alerts"]) == ("fired", 1)


def test_nothing_is_written(explain, tmp_path):
    explain(rule(), "-l", tmp_path / "logs").checked()
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize(
    ("options", "status", "phrase"),
    [
        (["--flow", "somewhere"], 2, "write ADDRESS"),
        (["--sid", "x"], 2, "GID:SID"),
        (["--top", "0"], 2, "--top"),
        (["--flow", ":1"] * 3, 1, "two ends"),
        (["-r", "absent.pcap"], 1, "absent.pcap"),
        (["-r", __file__], 1, "test_cli_explain.py"),
    ],
)
def test_bad_input_is_named(explain, options, status, phrase):
    run = explain(rule(), *options)
    assert (run.status, run.stdout) == (status, "") and phrase in run.stderr


def test_the_profile_counts_each_rules_checks_and_names_its_trigger(engine):
    rules = [rule(1), rule(2, options='content:"x"; within:1; ')]
    rules.append('alert tcp any any -> any any (msg:"\x1b[2J"; ttl:>0; sid:3;)')
    rules.append('alert tcp any any -> any any (content:"never seen"; sid:4;)')
    run = engine.inspect(split_flow(), "\n".join(rules), "--profile-rules", 1, "--workers", 2)
    listed = run.checked().summary["rule_profile"]["rules"]
    costs = {each["sid"]: each for each in listed}
    assert (costs[1]["matches"], costs[3]["checks"], costs[3]["matches"]) == (1, 10, 10)
    assert 4 not in costs and costs.get(2, {"matches": 0})["matches"] == 0
    assert costs[1]["triggers"] == [
        {"search": "bulk", "buffer": "payload", "content": "the-marker"}
    ]
    assert costs[3]["triggers"] == []
    assert listed == sorted(listed, key=lambda each: -each["seconds"])
    table = run.stdout.split("Profile")[1]
    assert table.count(" sid ") == 1 and "\x1b" not in run.stdout


def test_there_is_no_profile_unless_it_is_asked_for(engine):
    assert engine.inspect(split_flow(), rule()).checked().summary["rule_profile"] is None


@pytest.mark.parametrize("sample", [40, pytest.param(3000, marks=pytest.mark.long)])
def test_explanations_agree_with_runs_of_et_open(engine, et_open, tmp_path, sample):
    """On a hit and a near miss of each rule."""
    made, causes = corpus.generate(parsed.load(et_open), sample=sample), Counter()
    capture, rules = made.write(tmp_path)
    real = Alerts(made, engine.inspect(capture, rules).checked().alerts)
    with_flowbits = [each for each in made.rules if "flowbits" in each.text]
    for each in made.rules:
        flows = {flow.key: flow for flow in made.flows if flow.rule is each}
        write_pcap(capture, (frame for flow in flows.values() for frame in flow.frames()))
        own = [each] if "flowbits" not in each.text else with_flowbits
        parsed.save(rules, own)
        found = answer(
            engine.run("explain", "--sid", each.sid, "-r", capture, "-S", rules, "--json")
        )
        for told in found["flows"]:
            ends = {
                str(Endpoint.parse(f"{told[end]}:{told[f'{end}_port']}"))
                for end in ("source", "destination")
                if told[f"{end}_port"]
            }
            for flow in (flow for key, flow in flows.items() if key[1] == ends):
                assert (told["cause"] == "fired") == (each.sid in real.on(flow)), f"{flow}: {told}"
                causes[flow.kind, told["cause"]] += 1
    print(
        *(f"{count:5} {kind}: {cause}" for (kind, cause), count in sorted(causes.items())), sep="\n"
    )
    assert causes.total() > sample and not any(cause == "unknown" for _, cause in causes)
    spoiled = [pair for pair in causes.elements() if pair[0] in CAUSES and pair[1] != "fired"]
    named = sum(cause in CAUSES[kind] for kind, cause in spoiled)
    # A change to the bytes may also break the message that they are in.
    assert spoiled and named >= 0.85 * len(spoiled)
