"""The running agent: updates, its state on disk, and the processes that it keeps."""

import json
import os
import pwd
import signal
import sqlite3
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.agent.rig import DLP, FAKE, Rig, await_end, chaining, denying, kill, run
from tests.command_line import write
from tests.live.process import eventually, is_running


@pytest.fixture
def rig(tmp_path: Path) -> Iterator[Rig]:
    with closing(Rig(tmp_path)) as made:
        yield made


def test_an_update_writes_only_what_has_changed(rig):
    rig.start(denying(21, 23, 25))
    assert rig.fids() == {"no-21": 0, "no-23": 1, "no-25": 2, "default": 3}

    reply = rig.apply(denying(20, 21, 25))
    assert (reply["epoch"], reply["written"], reply["deleted"]) == (2, 1, 1)
    change = rig.requests("prepare")[-1]
    # Packets of the old epoch may still carry fid 1.
    assert ([entry["fid"] for entry in change["put"]], change["delete"]) == ([4], [1])

    rig.write_policy(denying(20, 21, 22, 25))
    assert "epoch 3 is live (entries: 1 written, 0 deleted" in rig.ask("apply").stdout
    assert rig.fids()["no-22"] == 1
    assert rig.ask("apply").stdout == "epoch 3 is live: nothing has changed\n"
    assert len(rig.requests("prepare")) == 3


def test_a_bad_policy_is_refused_and_the_old_one_runs_on(rig):
    rig.start(denying(23))
    before = rig.running()
    rig.write_policy("default: alow\n")
    done = rig.ask("apply")
    assert done.returncode == 1
    assert 'policy.yaml:1:10: unknown action "alow" (did you mean "allow"?)' in done.stderr
    assert "REFUSED" in rig.ask("status").stdout
    assert rig.running() == before
    assert rig.apply(denying(23))["ok"]
    assert rig.status()["refused"] == []


def test_the_engines_refusal_names_the_policy_and_loses_no_fid(rig):
    rig.start(denying(23))
    rig.fault("prepare", "refuse")
    assert rig.apply(denying(23, 24))["error"] == 'policy "no-23": fid 0: not today'
    assert rig.apply(denying(23, 25))["epoch"] == 2
    assert rig.fids() == {"no-23": 0, "default": 1, "no-25": 2}


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("dpl", 'no --function dpl=COMMAND (did you mean "dlp"?)'),
        ("ids", "the rules of -S, but the agent was started with none"),
        ({"function": "ids", "ruleSet": "et"}, "no --rule-set et=PATH"),
    ],
)
def test_a_policy_may_name_only_what_the_agent_was_given(rig, step, cause):
    agent = rig.launch(chaining(step), *DLP)
    assert agent.wait() == 1
    assert cause in agent.output
    assert not (rig.folder / "requests").exists()


def test_a_rule_set_is_sent_only_when_it_changes(rig):
    write(rig.folder / "rules/b.rules", "two\n")
    write(rig.folder / "rules/a.rules", "one\n")
    write(rig.folder / "rules/.a.rules", "an editor's\n")
    write(rig.folder / "rules/README", "words\n")
    write(rig.folder / "own.rules", "own\n")
    rig.start(chaining("ids"), "-S", "rules", "--rule-set", "own=o*.rules")
    sent = [[(f["name"], f["text"]) for f in r["files"]] for r in rig.requests("rules")]
    assert sent == [[("a.rules", "one\n"), ("b.rules", "two\n")], [("own.rules", "own\n")]]

    write(rig.folder / "own.rules", "own\n")
    assert rig.apply(chaining("sfw", "ids"))["ruleSetsSent"] == 0
    write(rig.folder / "own.rules", "new\nbad rule\n")
    reply = rig.apply()
    assert (reply["ruleSetsSent"], reply["written"]) == (1, 0)
    assert reply["warnings"] == ["rejected: bad rule", "rule set own: 1 rules loaded, 1 rejected"]


def test_strict_also_refuses_the_rules_that_were_accepted_without_it(rig):
    rules = write(rig.folder / "a.rules", "one\nbad\n")
    assert rig.start(denying(23), "-S", rules).stop() == 0
    rig.launch(None, "-S", rules, "--strict").await_output("REFUSED")
    assert rig.apply()["error"] == "rule set default: rejected: bad"
    assert rig.status()["live"]
    write(rules, "one\n")
    assert rig.apply()["ok"]


def test_a_bad_rule_file_refuses_the_policy_that_came_with_it(rig):
    rules = write(rig.folder / "a.rules", "one\n")
    rig.start(denying(23), "-S", rules, "--strict")
    before = rig.running()
    write(rules, "one\nbad\n")
    assert rig.apply(denying(24))["error"] == "rule set default: rejected: bad"
    rules.unlink()
    assert "a.rules: No such file" in rig.apply()["error"]
    os.mkfifo(rules)
    assert "not a regular file" in rig.apply()["error"]
    assert rig.running() == before
    with closing(sqlite3.connect(rig.state / "state.db")) as store:
        assert store.execute("SELECT count(*) FROM contents").fetchone() == (2,)


def test_a_restart_enforces_the_same_though_the_files_are_gone(rig):
    rules = write(rig.folder / "a.rules", "one\n")
    tenants = [{"name": "acme", "scope": "10.1.0.0/24", "default": "deny"}]
    agent = rig.start(denying(21, 23), "-S", rules)
    rig.apply(denying(23, 25, tenants=tenants))
    before = rig.running()
    assert agent.stop() == 0

    rules.unlink()
    agent = rig.start("policies: [", "-S", rules)
    assert rig.running() == before
    assert rig.requests("rules")[-1]["files"][0]["text"] == "one\n"
    for words in "policy.yaml:2:1:", "a.rules: No such file", "REFUSED":
        assert words in agent.output


def test_a_state_of_format_1_is_enforced(rig):
    rig.state.mkdir()
    with closing(sqlite3.connect(rig.state / "state.db")) as store:
        store.executescript(Path(__file__).with_name("agent").joinpath("format-1.sql").read_text())
    rig.start(None)
    running = rig.running()
    assert (running["epoch"], rig.fids()) == (2, {"default": 1, "web": 2})
    assert running["tables"]["tenants"][0]["name"] == "acme"
    assert rig.requests("rules")[0]["files"][0]["text"].startswith("alert tcp")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("PRAGMA user_version = 2", "has format 2, from a newer pass-agent"),
        ("PRAGMA application_id = 7", "another program's database"),
        ("UPDATE entries SET body = '{'", "a row is damaged"),
    ],
)
def test_a_state_that_cannot_be_used_is_left_as_it_is(rig, sql, cause):
    rig.start(denying(23)).stop()
    path = rig.state / "state.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute(sql)
    before = path.read_bytes()
    agent = rig.launch(None)
    assert agent.wait() == 1
    assert cause in agent.output
    assert path.read_bytes() == before


def test_the_state_is_one_agents_alone(rig):
    rig.start(denying(23))
    second = rig.launch(None)
    assert second.wait() == 1
    assert "another pass-agent is using" in second.output
    assert rig.status()["live"]
    for name in "state.db", "agent.sock", "run":
        assert not (rig.state / name).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def test_a_state_folder_that_all_can_write_is_refused(rig):
    rig.state.mkdir()
    rig.state.chmod(0o777)
    agent = rig.launch(denying())
    assert agent.wait() == 1
    assert "not be writable by all" in agent.output


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "silent"])
def test_a_lost_engine_comes_back_with_the_same_tables(rig, ending):
    rules = write(rig.folder / "a.rules", "one\n")
    rig.start(chaining("ids", "dlp"), "-S", rules, *DLP)
    before, engine, function = rig.running(), rig.pid(), rig.pid("dlp")
    rig.write_policy(denying(99))
    os.kill(engine, ending)
    rig.pid(other_than=engine)
    rig.pid("dlp", other_than=function)
    assert rig.running() == before
    assert rig.status()["engine"]["restarts"] == 1


@pytest.mark.parametrize(("op", "epoch"), [("prepare", 1), ("flip", 2)])
def test_an_engine_that_dies_in_an_update_gets_the_old_or_the_new_whole(rig, op, epoch):
    rig.start(denying(23))
    engine = rig.pid()
    rig.fault(op, "die")
    reply = rig.apply(denying(24))
    assert "the engine went away" in reply["error"]
    assert ("the change is saved" in reply["error"]) == (epoch == 2)
    rig.pid(other_than=engine)
    assert (rig.running()["epoch"], set(rig.fids())) == (epoch, {f"no-{22 + epoch}", "default"})


def test_a_refused_flip_is_made_good(rig):
    rig.start(denying(23))
    rig.fault("flip", "refuse")
    assert not rig.apply(denying(24))["ok"]
    assert rig.apply()["ok"]
    assert (rig.running()["epoch"], rig.fids()) == (2, {"default": 1, "no-24": 2})


def test_the_next_agent_adopts_what_a_killed_one_left(rig):
    rules = write(rig.folder / "a.rules", "one\n")
    options = "-S", rules, *DLP
    agent = rig.start(chaining("ids", "dlp"), *options)
    engine, function = rig.pid(), rig.pid("dlp")
    kill(agent)
    assert "no agent is running" in rig.ask("status").stderr
    os.kill(engine, signal.SIGUSR1)

    agent = rig.start(None, *options)
    assert (rig.pid(), rig.pid("dlp")) == (engine, function)
    assert (len(rig.requests("prepare")), len(rig.requests("rules"))) == (1, 1)
    agent.await_output("engine: got SIGUSR1")

    os.kill(function, signal.SIGKILL)
    function = rig.pid("dlp", other_than=function)
    assert agent.stop() == 0
    assert not is_running(engine) and not is_running(function)


@pytest.mark.parametrize(("op", "kept"), [("prepare", "no-23"), ("flip", "no-24")])
def test_an_agent_killed_in_an_update_leaves_the_old_or_the_new_whole(rig, op, kept):
    agent = rig.start(denying(23))
    engine = rig.pid()
    rig.fault(op, "hold")
    rig.write_policy(denying(24))
    agent.signal(signal.SIGHUP)
    rig.await_fault()
    kill(agent)
    rig.start("broken")
    assert (rig.pid(), set(rig.fids())) == (engine, {kept, "default"})


def test_another_writers_change_is_undone(rig):
    rig.start(denying(23))
    before = rig.running()["tables"]
    rig.ask_engine("prepare", epoch=7, delete=[0])
    rig.ask_engine("flip", epoch=7)
    eventually(lambda: rig.status()["epoch"] == 8, "the agent to notice")
    assert rig.running()["tables"] == before


def test_what_was_started_with_other_options_is_replaced(rig):
    agent = rig.start(denying(23), *DLP, "--function", f"waf={FAKE} function")
    engine, dlp, waf = rig.pid(), rig.pid("dlp"), rig.pid("waf")
    kill(agent)
    agent = rig.start(None, "--function", f"dlp={FAKE} function 'with more'")
    await_end(waf)
    rig.pid("dlp", other_than=dlp)
    assert rig.pid() == engine
    kill(agent)
    rig.start(None, "--workers", 1)
    assert rig.pid() != engine and not is_running(engine)


def test_an_engine_without_a_record_is_not_doubled(rig):
    agent = rig.start(denying(23))
    engine = rig.pid()
    kill(agent)
    (rig.state / "run/engine.json").unlink()
    rig.start(None)
    assert not is_running(engine)


def test_a_record_whose_pid_has_gone_to_another_process_is_ignored(rig, tmp_path):
    with closing(Rig(write(tmp_path / "other/policy.yaml", "").parent)) as other:
        bystander = other.start(denying())
        record = {"pid": bystander.pid, "birth": "another boot 1", "note": {}}
        write(rig.state / "run/engine.json", json.dumps(record))
        assert rig.start(denying()).stop() == 0
        assert other.status()["live"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGUSR1], ids=["dead", "hung"])
def test_a_lost_function_is_started_again(rig, ending):
    rig.start(chaining("dlp"), *DLP)
    assert rig.requests("prepare")[0]["functions"]["dlp"]["state"] == "up"
    engine, function = rig.pid(), rig.pid("dlp")
    os.kill(function, ending)
    rig.pid("dlp", other_than=function)
    assert not is_running(function)
    assert (rig.pid(), rig.status()["functions"]["dlp"]["restarts"]) == (engine, 1)


@pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")
def test_a_function_runs_as_the_user_and_its_failures_block_nothing(rig):
    agent = rig.start(denying(), "--user", "nobody", "--function", "who=id -u")
    nobody = pwd.getpwnam("nobody").pw_uid
    agent.await_output(f"function who: {nobody}\n")
    agent.await_output("started function who again")
    assert rig.apply(denying(23))["ok"]
    assert (rig.state / "cache").stat().st_uid == nobody


def test_a_stop_drains_the_engine_before_the_functions(rig):
    agent = rig.start(chaining("dlp"), *DLP)
    engine, function = rig.pid(), rig.pid("dlp")
    agent.signal(signal.SIGINT)
    assert agent.wait() == 0
    assert rig.requests("drain")[0]["functions"]["dlp"]["state"] == "up"
    assert not is_running(engine) and not is_running(function)
    assert "error" not in agent.output


def test_sighup_rereads_and_reaches_the_engine(rig):
    agent = rig.start(denying(23))
    rig.write_policy(denying(24))
    agent.signal(signal.SIGHUP)
    agent.await_output("epoch 2 is live")
    agent.await_output("engine: got SIGHUP")


def test_a_slow_compile_holds_up_neither_questions_nor_a_stop(rig):
    rules = write(rig.folder / "a.rules", "one\n")
    agent = rig.start(denying(), "-S", rules)
    write(rules, "two\n")
    rig.fault("rules", "hold")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(rig.apply)
        rig.await_fault()
        assert rig.status()["epoch"] == 1
        counters = dict(line.split() for line in rig.ask("stats").stdout.splitlines())
        assert counters == {
            "packets": "7",
            "dropped.drop.pfw": "2",
            "policies.acme/web.packets": "5",
        }
        assert agent.stop() == 0
        assert not waiting.result()["ok"]


def test_an_apply_during_an_update_gets_one_of_its_own(rig):
    rig.start(denying(23))
    rig.fault("flip", "hold")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(rig.apply, denying(24))
        rig.await_fault()
        second = pool.submit(rig.apply, denying(25))
        rig.release()
        assert (first.result()["epoch"], second.result()["epoch"]) == (2, 3)


@pytest.mark.parametrize("line", [b"\n", b"{}\n", b'{"op": 1}\n', b"\xff\0\n", b"[" * 4096])
def test_a_bad_request_is_refused(rig, line):
    rig.start(denying())
    assert "apply, status or stats" in rig.send("agent.sock", line)["error"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--engine", "./nothing"], "nothing: no such file or directory (see --engine)"),
        (["--function", "dlp=./nothing"], "function dlp: cannot run ./nothing"),
        (["-S", "."], "this folder has no .rules file"),
    ],
)
def test_a_start_that_cannot_work_ends_with_the_cause(rig, options, cause):
    agent = rig.launch(denying(), *options)
    assert agent.wait() == 1
    assert cause in agent.output


def test_an_engine_that_never_comes_up_ends_the_agent(rig):
    agent = rig.launch(denying(), ports=("--inside", "missing", "--outside", "outside"))
    assert agent.wait() == 1
    assert "engine: there is no interface missing" in agent.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["aply"], 'did you mean "apply"?'),
        (["apply", "p.yaml"], "apply takes no file"),
        (["compile"], "compile needs a policy file"),
        (["status", "-i", "a"], "status takes no option but"),
        (["--polcy", "p"], "did you mean --policy?"),
        (["--policy"], "--policy needs a value"),
        (["--policy", "p", "--inside", "a"], "give --inside IF and --outside IF"),
        (["--function", "ids=x"], "built-in function"),
        (["--function", "dlp='x"], "lacks a closing '"),
        (["--rule-set", "a/b=x"], "expected --rule-set NAME=PATH"),
    ],
)
def test_a_wrong_command_line_is_explained(arguments, cause):
    done = run(*arguments)
    assert done.returncode == 2
    assert cause in done.stderr
