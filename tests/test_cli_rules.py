"""Naming rules, checking them with -T, and keeping them compiled."""

import gzip
import json
from pathlib import Path

import pytest

from demo.packets import udp_frame
from tests.command_line import CLIENT, DATAGRAM, SERVER, rule, write

BAD = "alert tcp any any -> any any (lua:check.lua; sid:5000;)"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(engine, text, *options):
    return engine.run("-T", "-S", write(Path("local.rules"), text), *options)


def test_a_slip_is_placed_by_file_line_and_column(engine):
    run = check(engine, f"# mine\n{rule(1)}\n{rule(2).replace('content', 'contnet')}\n")
    assert run.status == 1
    assert run.stdout == (
        'local.rules:3:44: unknown keyword "contnet" (did you mean "content"?)\n'
        "1 rules loaded, 1 rejected\n"
    )


@pytest.mark.parametrize("flag", ["-v", "-vvv"])
def test_verbose_lists_the_rules_that_load(engine, flag):
    run = check(engine, rule(7), flag)
    assert run.status == 0
    assert run.stdout == "local.rules:1:1: sid 7 loaded\n1 rules loaded, 0 rejected\n"


def test_json_has_a_result_for_each_rule(engine):
    run = check(engine, f"{rule(1)}\n{rule(2).replace('content', 'contnet')}", "--json")
    error = 'unknown keyword "contnet" (did you mean "content"?)'
    place, about = {"file": "local.rules"}, {"category": "local", "msg": "marker"}
    assert json.loads(run.stdout) == {
        "loaded": 1,
        "rejected": 1,
        "rules": [
            {**place, "line": 1, "column": 1, "sid": 1, "status": "loaded", "error": None} | about,
            {**place, "line": 2, "column": 44, "sid": 2, "status": "rejected", "error": error},
        ],
        "notices": [],
        "categories": {"default": ["local"]},
        "datasets": {},
    }
    assert (run.status, run.stderr) == (1, "1 rules loaded, 1 rejected\n")


@pytest.mark.parametrize("option", ["lua:check.lua", "asn1:print"])
def test_one_bad_rule_stops_the_rest_only_if_asked(engine, option):
    bad = BAD.replace("lua:check.lua", option)
    rules = "\n".join([*(rule(sid) for sid in range(1, 1000)), bad])
    lenient, strict = (engine.inspect([DATAGRAM], rules, *flag) for flag in ([], ["--strict"]))
    assert (lenient.status, lenient.summary["rules"]) == (0, {"loaded": 999, "rejected": 1})
    assert sorted(lenient.sids) == list(range(1, 1000))
    assert "test.rules:1000:" in lenient.stderr and option.split(":")[0] in lenient.stderr
    assert (strict.status, strict.sids) == (1, [])
    assert strict.stderr.endswith("error: 999 rules loaded, 1 rejected\n")


def test_a_run_whose_every_rule_is_rejected_fails(engine):
    assert engine.inspect([DATAGRAM], BAD).status == 1


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_continued_rule_loads_and_errors_cite_the_physical_line(engine, newline):
    text = "\ufeff  " + rule().replace("; ", f"; \\{newline}\t")
    assert engine.inspect([DATAGRAM], write(Path("a.rules"), text)).sids == [1]
    assert check(engine, text.replace("content", "contnet")).stdout.startswith("local.rules:2:2: ")


def test_typographic_quotes_are_refused_only_as_quotes(engine):
    as_quotes = rule(1).replace('"the-marker"', "\u201cthe-marker\u201d")
    as_text = rule(2).replace('"marker"', '"a \u201cmarker\u201d"')
    problem, tally = check(engine, f"{as_quotes}\n{as_text}").stdout.splitlines()
    assert problem.startswith("local.rules:1:52: ") and "ASCII" in problem
    assert tally == "1 rules loaded, 1 rejected"


def test_equal_sids_merge_or_yield_to_a_higher_rev_or_conflict(engine):
    rules = [rule(1), rule(1), rule(2), rule(2, options="rev:2; ")]
    rules += [rule(3), rule(3, options="nocase; ")]
    result = json.loads(check(engine, "\n".join(rules), "--json").stdout)
    loaded = [row["line"] for row in result["rules"] if row["status"] == "loaded"]
    [conflict] = [row for row in result["rules"] if row["status"] == "rejected"]
    assert (loaded, conflict["line"]) == ([1, 4, 5], 6)
    assert "local.rules:5" in conflict["error"]
    assert 2 in [notice["sid"] for notice in result["notices"]]
    assert (result["loaded"], result["rejected"]) == (3, 1)


def test_other_dialects_get_a_result_each_and_are_never_widened(engine):
    rules = [
        'alert tcp any any -> any 80 (content:"/a"; http_uri; sid:1;)',
        'alert tcp any any -> any 80 (http_uri; content:"/a",nocase; sid:2;)',
        'alert http any any -> any any (http.uri; content:"/a"; sid:3;)',
        "alert udp any any -> any 5060 (cvs:invalid-entry; sid:4;)",
        "alert udp any any -> any any (sip_stat_code:404; sid:5;)",
    ]
    rows = json.loads(check(engine, "\n".join(rules), "--json").stdout)["rules"]
    assert [row["status"] for row in rows] == ["loaded"] * 3 + ["rejected", "loaded"]
    assert "cvs" in rows[3]["error"]

    client, server = CLIENT._replace(port=5060), SERVER._replace(port=5060)
    frames = [udp_frame(client, server, b"OPTIONS sip:a@example.org SIP/2.0\r\n\r\n")]
    for status in b"200 OK", b"404 Not Found":
        frames.append(udp_frame(server, client, b"SIP/2.0 " + status + b"\r\n\r\n"))
    alerts = engine.inspect(frames, "\n".join(rules)).alerts
    assert [(it["alert"]["signature_id"], it["pcap_cnt"]) for it in alerts] == [(5, 3)]


@pytest.mark.parametrize(
    "options",
    [
        ["-S", "more/a.rules", "-S", "more/b.rules.gz"],
        ["-S", "more"],
        ["-S", "more/*.rules*"],
        ["-s", "more/a.rules", "-s", "more/b.rules.gz"],
    ],
)
def test_rules_come_from_several_files_folders_and_sets(engine, options):
    write(Path("more/a.rules"), rule(2))
    write(Path("more/b.rules.gz"), gzip.compress(rule(3).encode()))
    write(Path("more/._a.rules"), b"\0\5\x16\7")
    write(Path("more/LICENSE"), "not a rule")
    run = engine.inspect([DATAGRAM], rule(1), *options)
    assert (sorted(run.sids), run.stderr) == ([1, 2, 3], "")


def test_two_sets_cannot_share_a_sid(engine):
    run = check(engine, rule(), "-s", write(Path("own.rules"), rule()))
    assert run.stdout == (
        "own.rules:1:1: sid 1 is already in another rule set, at local.rules:1\n"
        "1 rules loaded, 1 rejected\n"
    )


def varied_rules(uri):
    buffers = {"http.uri": uri, "http.user_agent": "crawler", "http.host": "example"}
    rules = [
        f'alert http any any -> any any ({buffer}; content:"{text}"; sid:{sid};)'
        for sid, (buffer, text) in enumerate(buffers.items(), 2)
    ]
    return "\n".join([rule(), *rules])


def test_without_a_cache_a_small_set_needs_no_database(engine):
    run = engine.inspect([DATAGRAM], rule(), "--no-cache")
    assert (run.sids, run.summary["databases"]) == ([1], {"cached": 0, "compiled": 0})


def test_a_second_start_compiles_nothing_and_an_edit_only_what_it_touches(engine):
    first, second, edited = (
        engine.inspect([DATAGRAM], varied_rules(uri)).summary["databases"]
        for uri in ("/before", "/before", "/after")
    )
    total = first["cached"] + first["compiled"]
    assert first["compiled"] > 1
    assert second == {"cached": total, "compiled": 0}
    assert edited == {"cached": total - 1, "compiled": 1}


def test_new_variables_compile_nothing(engine):
    rules = rule(header="alert ip $HOME_NET any -> any any")
    engine.inspect([DATAGRAM], rules)
    run = engine.inspect([DATAGRAM], rules, "--set", "HOME_NET=192.0.2.0/24")
    assert (run.sids, run.summary["databases"]["compiled"]) == ([], 0)


def test_a_damaged_cache_is_compiled_again(engine):
    first = engine.inspect([DATAGRAM], rule())
    for entry in Path("cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    run = engine.inspect([DATAGRAM], rule())
    assert (run.sids, run.stderr, run.summary["databases"]) == ([1], "", first.summary["databases"])


def test_an_unwritable_cache_costs_a_warning(engine):
    run = engine.inspect([DATAGRAM], rule(), "--cache-dir", write(Path("file"), "") / "cache")
    assert (run.status, run.sids) == (0, [1])
    assert run.stderr.startswith("warning: compiled rules are not cached: file/cache: ")


def test_no_cache_writes_nothing(engine):
    assert engine.inspect([DATAGRAM], rule(), "--no-cache").sids == [1]
    assert not Path("cache").exists()
