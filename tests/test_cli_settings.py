"""--set, a suricata.yaml, the files that they name, and flags typed from habit."""

from pathlib import Path

import pytest

from tests.command_line import DATAGRAM, pcap, rule, write

TO_DATABASE = rule(header="alert ip any any -> $DB_NET any")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config(text):
    return "-c", write(Path("suricata.yaml"), text)


def group(value):
    return f"vars:\n  address-groups:\n    DB_NET: {value}\n"


def test_an_undefined_variable_is_named_until_it_is_defined(engine):
    rules = write(Path("db.rules"), "\n" + TO_DATABASE)
    before = engine.run("-T", "-S", rules)
    assert before.stdout.startswith("db.rules:2:") and "$DB_NET" in before.stdout
    assert (before.status, engine.inspect([DATAGRAM], rules).status) == (1, 1)
    for options in ("--set", "DB_NET=192.0.2.5"), config(group("192.0.2.5")):
        assert engine.run("-T", "-S", rules, *options).output == "1 rules loaded, 0 rejected\n"
        assert engine.inspect([DATAGRAM], rules, *options).sids == [1]


@pytest.mark.parametrize(
    "pair",
    [
        "vars.address-groups.DB_NET=192.0.2.0/24",
        "$DB_NET = 192.0.2.5",
        'DB_NET="[192.0.2.5, ::1]"',
        "DB_NET=!$HOME_NET",
    ],
)
def test_set_takes_a_variable_as_people_type_it_and_overrides_the_file(engine, pair):
    run = engine.inspect([DATAGRAM], TO_DATABASE, "--set", pair, *config(group("10.9.9.9")))
    assert (run.sids, run.stderr) == ([1], "")


@pytest.mark.parametrize(
    ("pair", "status", "message"),
    [
        ("HOMENET=10.0.0.0/8", 0, "warning: --set HOMENET: no rule uses $HOMENET"),
        (
            "home_net=10.0.0.0/8",
            0,
            'warning: ignoring unknown setting "home_net" (did you mean "HOME_NET"?); '
            "see --list-settings",
        ),
        ("stream.midstream", 1, "error: --set stream.midstream: write KEY=VALUE"),
        ("stream.midstream=ja", 1, 'error: --set stream.midstream: "ja" is neither yes nor no'),
        ("stream.window=1gb", 1, "error: --set stream.window: 1gb is not between 1kb and 16mb"),
    ],
)
def test_a_slip_in_set_is_never_silent(engine, pair, status, message):
    run = engine.inspect([DATAGRAM], rule(), "--set", pair)
    assert (run.status, run.stderr) == (status, message + "\n")


@pytest.mark.parametrize(
    "text",
    [
        "%YAML 1.1\n---\n" + group('"!$HOME_NET"'),
        group("[198.51.100.1, 192.0.2.5]"),
        group("[[198.51.100.1, 192.0.2.5], 198.51.100.2]"),
        group("\n      - 192.0.2.0/24\n      - '!192.0.2.6'"),
        group("192.0.2.5").replace("address-groups", "address_groups"),
        group("192.0.2.5").replace(" ", "\u00a0"),
        "mine: &mine [192.0.2.5, 192.0.2.6]\n" + group("*mine"),
        "x: &x\n  DB_NET: 192.0.2.5\nvars:\n  address-groups:\n    <<: *x\n",
        "x: &x\n  DB_NET: 10.9.9.9\n" + group("192.0.2.5") + "    <<: *x\n",
        group("192.0.2.5").replace(": ", ":\t"),
        "\ufeffa: 1\r\n\ufeff" + group("192.0.2.5").replace("\n", "\r\n").rstrip(),
        group("192.0.2.5").encode("utf-16"),
        "include: site/all.yaml\n",
        "include:\n  - site/all.yaml\n",
        "vars:\n  address-groups: !include site/groups.yaml\n",
    ],
)
def test_yaml_is_read_in_the_forms_that_people_type(engine, text):
    write(Path("site/all.yaml"), "vars:\n  address-groups: !include groups.yaml\n")
    write(Path("site/groups.yaml"), "DB_NET: 192.0.2.5\n")
    run = engine.inspect([DATAGRAM], TO_DATABASE, *config(text))
    assert (run.sids, run.status) == ([1], 0)


@pytest.mark.parametrize("value", ["!$HOME_NET", "! $HOME_NET", "! [10.0.0.0/8]", "![10.0.0.0/8]"])
def test_a_negation_without_quotes_is_refused_and_never_dropped(engine, value):
    run = engine.inspect([DATAGRAM], TO_DATABASE, *config(group(value) + "    B: '!$DB_NET'\n"))
    assert run.stderr == (
        "error: suricata.yaml:3:13: YAML takes a bare ! for a tag; put the value in quotes\n"
    )


@pytest.mark.parametrize(
    ("text", "status", "beginning"),
    [
        ("vars:\n\taddress-groups:\n", 1, "error: suricata.yaml:2:2: tabs disallowed"),
        (group("10.0.0.300"), 1, "error: suricata.yaml:3: vars.address-groups.DB_NET: "),
        (group("[]"), 1, "error: suricata.yaml:3: vars.address-groups.DB_NET: "),
        ("include: suricata.yaml\n", 1, "error: suricata.yaml:1: too many includes"),
        ("just words\n", 1, "error: suricata.yaml:1:1: expected keys and values"),
        ("HOME_NET: 10.0.0.0/8\n", 0, "warning: suricata.yaml:1: HOME_NET has no effect"),
        ("vars:\n  HOME_NET: any\n", 0, "warning: suricata.yaml:2: vars.HOME_NET has no effect"),
        ("action-order: [drop, pass, reject, alert]\n", 0, "warning: action-order has no effect"),
        ("threshold-file: gone.config\n", 0, "warning: gone.config, named in the configuration"),
    ],
)
def test_a_slip_in_yaml_is_never_silent(engine, text, status, beginning):
    run = engine.inspect([DATAGRAM], rule(), *config(text))
    assert (run.status, run.stderr[: len(beginning)]) == (status, beginning)


MEANT = "has no effect: did you mean stream.midstream?"
UNSPACED = '1: stream has no effect: write each key below it with a colon and a blank, as in "key:'


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Stream:\n  Midstream: yes", f"2: Stream.Midstream {MEANT}"),
        ("stream:\n  midstraem: yes", f"2: stream.midstraem {MEANT}"),
        ("rule-file: [a.rules]", "1: rule-file has no effect: did you mean rule-files?"),
        ("stream:\n  midstream:yes", UNSPACED),
        ("stream:\n  midstream = yes", UNSPACED),
        ("stream:\nmidstream: yes", "2: midstream has no effect: if it is meant as stream.mid"),
        ("flow:\n  stream:\n    midstream: yes", "3: flow.stream.midstream has no effect: if it"),
        (group("any") + "    DB_NET: 10.0.0.1", "4: this DB_NET replaces the one on line 3"),
        (group("any").replace("DB_NET", "home_net"), "3: $home_net is not $HOME_NET"),
    ],
)
def test_a_mistyped_key_is_named_and_not_passed_over_like_suricatas_others(engine, text, warning):
    [said] = engine.inspect([DATAGRAM], rule(), *config(text)).checked().stderr.splitlines()
    assert said.startswith(f"warning: suricata.yaml:{warning}")


def test_suricatas_own_configuration_has_no_slips(engine):
    stock = Path("/etc/suricata/suricata.yaml")
    if not stock.exists():
        pytest.skip(f"{stock} is missing")
    said = engine.run("-T", "-S", write(Path("a.rules"), rule()), "-c", stock).checked().stderr
    assert "has no effect" not in said and "replaces" not in said


def test_aliases_cannot_expand_without_bound(engine):
    levels = [f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}]" for n in range(40)]
    run = engine.inspect([DATAGRAM], rule(), *config("\n".join(["l0: &l0 x", *levels])))
    assert run.stderr.endswith("too many values, once aliases are expanded\n")


def test_the_rule_files_of_a_yaml_are_replaced_by_upper_s_and_joined_by_lower_s(engine):
    write(Path("rules/a.rules"), f"{rule(1)}\n{rule(2)}")
    own = write(Path("own.rules"), rule(3))
    options = config("default-rule-path: rules\nrule-files:\n  - a.rules\n  - gone.rules\n")
    joined = engine.run("-T", *options, "-s", own)
    assert joined.stdout == "3 rules loaded, 0 rejected\n"
    assert joined.stderr.startswith("warning: rules/gone.rules, named in the configuration")
    assert engine.run("-T", *options, "--strict").status == 1
    assert engine.run("-T", *options, "-S", own).output == "1 rules loaded, 0 rejected\n"


def test_a_classification_file_gives_category_and_severity(engine):
    classes = write(Path("classes"), "config classification: leak,Data leaves the site,2\n")
    rules = rule(options="classtype:leak; ")
    [event] = engine.inspect([DATAGRAM], rules, "--set", f"classification-file={classes}").alerts
    assert (event["alert"]["category"], event["alert"]["severity"]) == ("Data leaves the site", 2)


@pytest.mark.parametrize(
    ("line", "packets"),
    [
        ("suppress gen_id 1, sig_id 1", []),
        ("suppress gen_id 1, sig_id 1, track by_src, ip $HOME_NET", []),
        ("suppress gen_id 1, sig_id 1, track by_dst, ip $HOME_NET", [1, 2, 3, 4, 5]),
        ("threshold gen_id 1, sig_id 1, type limit, track by_src, count 2, seconds 60", [1, 2]),
        ("threshold gen_id 1, sig_id 1, type threshold, track by_src, count 2, seconds 60", [2, 4]),
        ("threshold gen_id 1, sig_id 1, type both, track by_src, count 2, seconds 60", [2]),
    ],
)
def test_a_threshold_file_thins_the_alerts(engine, line, packets):
    write(Path("threshold.config"), line)
    run = engine.inspect([DATAGRAM] * 5, rule(), *config("threshold-file: threshold.config"))
    assert [event["pcap_cnt"] for event in run.checked().alerts] == packets


@pytest.mark.parametrize(
    ("options", "workers"),
    [
        (["--runmode", "single"], 1),
        (["--runmode=autofp", "--workers", 3], 3),
        (["--workers", 4, "--workers", 2, "-k", "all", "-k", "none", "-vv"], 2),
    ],
)
def test_suricatas_ways_of_running_are_understood(engine, options, workers):
    run = engine.inspect([DATAGRAM], rule(), *options)
    assert (run.sids, len(run.summary["workers"])) == ([1], workers)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--pcap-file-continuous"], "a folder is read once"),
        (["--engine-analysis"], "-T -v gives a result for each rule"),
        (["--pidfile=pass.pid"], "stays in the foreground"),
        (["port", "80"], "there are no BPF filters"),
    ],
)
def test_suricatas_other_flags_are_refused_with_what_to_do(engine, options, advice):
    run = engine.inspect([DATAGRAM], rule(), *options)
    assert run.status == 2 and advice in run.stderr


def test_a_second_capture_is_refused_and_not_skipped(engine):
    run = engine.inspect([DATAGRAM], rule(), "-r", write(Path("b.pcap"), pcap([DATAGRAM])))
    assert run.status == 1 and run.stderr.startswith("error: -r takes one capture")
