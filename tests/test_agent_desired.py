"""The agent brings the engine to a controller's desired state, whatever fails on the way."""

import json
import os
import random
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests.agent.controller import EVERYTHING, NOTHING, PUT, delete, digest_of, put
from tests.agent.rig import DLP, await_end, kill, run
from tests.agent.site import ALLOW, policy, site_fixture, tenant  # noqa: F401
from tests.limits.stepped_clock import DAY, SteppedClock
from tests.live.process import eventually

RULES = {"web.rules": "alert one\nalert two\n", "é.rules": ""}
LARGE = {"large.rules": "slow\n" + "alert\n" * 20_000}
UNKNOWN = {"function": "ids", "categories": "unknown"}


def test_a_change_writes_only_its_own_entries(site):
    peer = site.join(tenant("a", 1), tenant("b", 2), policy("a", "x"), policy("b", "x"))
    assert peer.change(2, policy("b", "w")) == {}
    change = site.requests("prepare")[-1]
    assert set(change) == {"op", "epoch", "put", "functions"}
    # Equal priorities go by name, so "x" has moved back.
    ranked = sorted(change["put"], key=lambda entry: entry["priority"])
    assert [entry["policy"] for entry in ranked] == ["w", "x"]
    assert peer.change(3, NOTHING) == {} and site.running()["epoch"] == 2
    assert peer.change(4, delete("tenant", name="b"), delete("policy", name="nothing")) == {}
    assert list(site.entries()) == ["a/x"]
    # As from a restored backup.
    assert peer.change(1, EVERYTHING, ALLOW, tenant("a", 1), policy("a", "x")) == {}
    assert site.running()["epoch"] == 3


def test_a_new_tenant_of_an_old_name_inherits_nothing(site):
    peer = site.join(tenant("a", 1), policy("a", "old"))
    old = site.tenants()["a"]
    assert peer.change(2, policy("a", "new"), tenant("a", 2)) == {}
    assert list(site.entries()) == ["a/new"]
    assert site.tenants()["a"]["generation"] > old["generation"]
    assert list(peer.change(3, tenant("a", 3), policy("a", "new", "dlp"))) == ["a"]
    assert not site.tenants()
    assert peer.change(4, policy("a", "new")) == {} and list(site.entries()) == ["a/new"]


def test_a_tenant_cannot_name_anothers_rules(site):
    peer = site.join(tenant("a", 1), tenant("b", 2))
    theirs = {"function": "ids", "ruleSet": "tenant.1"}
    errors = peer.change(2, peer.rule_set("tenant.1", RULES), policy("b", "x", theirs))
    assert errors == {"b": 'this device has no rule set "tenant.1"'}


@pytest.mark.parametrize("padding", [0, 20_000])
def test_a_rule_set_that_kills_the_engine_is_given_up(site, padding):
    peer = site.join()
    errors = peer.change(2, peer.rule_set("et", {"a.rules": "fatal\n" + "#" * padding}))
    assert "fails each time" in errors[None] and len(site.requests("rules")) == 3


def test_revisions_that_wait_are_applied_as_one(site):
    peer = site.join()
    site.fault("flip", "hold")
    peer.push(2, policy(None, "p2"))
    site.await_fault()
    for revision in 3, 4, 5:
        peer.push(revision, policy(None, f"p{revision}"))
    peer.send("renewed")
    site.agent.await_output("cannot renew")
    site.release()
    assert [peer.expect("applied")["revision"] for _ in range(2)] == [2, 5]
    assert (site.running()["epoch"], len(site.entries())) == (3, 4)


def test_revisions_do_not_pile_up_while_the_engine_is_away(site):
    peer = site.join()
    site.fault("flip", "hold")
    peer.push(2, policy(None, "old"))
    site.await_fault()
    for revision in range(3, 21):
        peer.push(revision, policy(None, "old", description="x" * 1_000_000))
    site.agent.await_output("too many revisions wait")
    peer = site.controller.greet()
    assert peer.hello["revision"] == 0
    # Had the old ones stayed, these would pass the limit again.
    peer.push(21, EVERYTHING, ALLOW, policy(None, "new"))
    peer.push(22, policy(None, "newer", description="x" * 1_000_000))
    peer.send("renewed")
    site.agent.await_output("cannot renew")
    site.release()
    assert peer.applied(22)["errors"] == [] and set(site.entries()) == {"/new", "/newer"}


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (policy("b", "x", UNKNOWN), "no such category"),
        (policy("b", "x", "dlp"), 'policy "x": the agent was started with no --function dlp'),
        (policy("b", "x", {"function": "ids", "ruleSet": "et"}), 'no rule set "et"'),
        (policy("b", "x", match={"source": "10.0.0.1\0"}), "zero byte"),
        (tenant("b", 2, quota=0), "its quota is 0"),
        (tenant("b", 2, scope="10.0.1.0/24"), "conflicts with another tenant"),
    ],
)
def test_a_refused_tenant_keeps_what_it_had_and_the_others_go_on(site, bad, complaint):
    tenants = [tenant(name, uid) for uid, name in enumerate("abc", 1)]
    peer = site.join(*tenants, policy("b", "x", []))
    assert peer.change(2, peer.rule_set("default", RULES)) == {}
    before = site.entries()["b/x"], site.tenants()["b"]
    errors = peer.change(3, policy("a", "x"), bad, policy("c", "x"), policy(None, "x"))
    assert list(errors) == ["b"] and complaint in errors["b"]
    assert len(site.entries()) == 4 and (site.entries()["b/x"], site.tenants()["b"]) == before
    assert "REFUSED         tenant b: " in site.ask("status").stdout

    kill(site.agent)
    site.run()
    peer = site.controller.greet()
    assert peer.hello["errors"] == [{"tenant": "b", "message": errors["b"]}]
    assert peer.change(3, NOTHING) == errors and site.entries()["b/x"] == before[0]
    assert peer.change(4, tenants[1], policy("b", "x")) == {}


def test_a_refused_tenant_is_tried_again_when_another_makes_room(site):
    peer = site.join(tenant("a", 1))
    assert list(peer.change(2, tenant("b", 2, scope="10.0.1.0/24"))) == ["b"]
    peer.push(3, delete("tenant", name="a"))
    assert peer.expect("applied", lambda body: not body["errors"])["revision"] == 3
    assert list(site.tenants()) == ["b"]


def test_rule_sets_are_fetched_once_and_forgotten_when_unused(site):
    peer = site.join(tenant("a", 1))
    peer.push(2, put("ruleSet", name="default", digest=digest_of(RULES)), policy("a", "x", "ids"))
    assert peer.expect("fetch") == {"digest": digest_of(RULES)}
    assert not site.entries() and "HELD BACK" in site.ask("status").stdout
    peer.supply(RULES)
    assert peer.applied(2)["errors"] == [] and site.running()["epoch"] == 2

    engine = site.pid()
    os.kill(engine, signal.SIGKILL)
    site.pid(other_than=engine)
    sent = [{file["name"]: file["text"] for file in r["files"]} for r in site.requests("rules")]
    assert sent == [RULES, RULES] and list(site.entries()) == ["a/x"]

    assert peer.change(3, delete("ruleSet", name="default"), policy("a", "x")) == {}
    assert not site.running()["ruleSets"] and not peer.waiting["fetch"]
    with closing(sqlite3.connect(site.state / "state.db")) as state:
        eventually(lambda: not state.execute("SELECT 1 FROM contents").fetchall(), "the pruning")


def test_a_damaged_copy_of_a_rule_set_is_fetched_again(site):
    peer = site.join(tenant("a", 1))
    assert peer.change(2, peer.rule_set("default", RULES), policy("a", "x", "ids")) == {}
    assert site.agent.stop() == 0
    with closing(sqlite3.connect(site.state / "state.db")) as state, state:
        state.execute("UPDATE contents SET bytes = x'00' WHERE CAST(bytes AS TEXT) LIKE 'alert%'")
    site.run()
    peer = site.controller.greet()
    peer.rule_set("default", RULES)
    assert peer.change(2, NOTHING) == {} and list(site.entries()) == ["a/x"]


@pytest.mark.parametrize("fault", ["bad rule", "does not have", "another digest"])
def test_a_tenants_bad_rules_are_its_own_error(site, fault):
    peer = site.join(tenant("a", 1))
    own = peer.rule_set("tenant.1", RULES), tenant("a", 1, rules="tenant.1")
    assert peer.change(2, *own, policy("a", "x", "ids")) == {}
    bad = {"own.rules": "bad rule\n"}
    peer.push(3, put("ruleSet", name="tenant.1", digest=digest_of(bad)))
    digest = peer.expect("fetch")["digest"]
    if fault == "does not have":
        peer.send("missing", digest=digest)
    else:
        peer.supply(bad if fault == "bad rule" else RULES, digest)
    [error] = peer.applied(3)["errors"]
    assert error["tenant"] == "a" and fault in error["message"] and "tenant.1" in error["message"]
    assert site.running()["ruleSets"] == {"tenant.1": digest_of(RULES)}


def test_a_long_compile_holds_back_applied_but_no_other_policy(site):
    peer = site.join(tenant("a", 1), tenant("b", 2))
    step = {"function": "ids", "ruleSet": "et"}
    peer.push(2, peer.rule_set("et", LARGE), policy("a", "x", step))
    peer.push(3, peer.rule_set("tenant.2", RULES), tenant("b", 2, rules="tenant.2"))
    peer.push(4, policy("b", "x", "ids"))
    peer.texts.clear()
    files = {digest_of(each): each for each in (LARGE, RULES)}
    for _ in files:
        peer.supply(files[peer.expect("fetch")["digest"]])
    eventually(lambda: list(site.entries()) == ["b/x"], "the other tenant's policy")
    assert site.status()["controller"]["applied"] == 1

    # What it holds is no longer revision 1, so it asks for everything.
    peer.close()
    peer = site.controller.greet()
    assert peer.hello["revision"] == 0
    owners = tenant("a", 1), tenant("b", 2), policy("a", "x", step)
    peer.push(5, EVERYTHING, ALLOW, peer.rule_set("et", LARGE), *owners)
    site.release()
    assert peer.expect("applied")["revision"] == 5 and list(site.entries()) == ["a/x"]


def test_a_set_that_a_flip_made_the_engine_forget_is_sent_again(site):
    peer = site.join()
    peer.push(2, put("ruleSet", name="et", digest=digest_of(LARGE)))
    peer.supply(LARGE, peer.expect("fetch")["digest"])
    eventually(lambda: site.requests("rules"), "the compile to start")
    site.fault("flip", "late")
    peer.push(3, policy(None, "x"))
    site.await_fault()
    site.release()
    assert peer.applied(3)["errors"] == [] and len(site.requests("rules")) == 2


def test_the_first_tables_wait_for_every_rule_set(site):
    site.run("--enrol-token", site.controller.token)
    site.controller.enrol()
    peer = site.controller.greet()
    parts = [EVERYTHING, ALLOW]
    for uid in range(1, 201):
        own = peer.rule_set(f"tenant.{uid}", {"own.rules": f"alert {uid}\n"})
        parts += own, tenant(f"t{uid}", uid, rules=f"tenant.{uid}"), policy(f"t{uid}", "x", "ids")
    assert peer.change(1, *parts) == {}
    running = site.running()
    assert (running["epoch"], len(running["ruleSets"]), len(site.entries())) == (1, 200, 200)


def test_a_policy_lapses_without_the_controller_even_for_a_refused_tenant(site):
    peer = site.join(tenant("a", 1))
    expires = int(time.time()) + 3
    blocks = [policy(owner, "block", expires=expires) for owner in (None, "a")]
    assert peer.change(2, *blocks, policy("a", "x")) == {}
    assert list(peer.change(3, policy("a", "x", "dlp"))) == ["a"]
    kill(site.agent)
    site.run()
    eventually(lambda: list(site.entries()) == ["a/x"], "the blocks to lapse")
    assert time.time() >= expires and "expires" not in json.dumps(site.requests("prepare"))


def test_a_step_of_the_clock_ends_no_session_and_brings_no_lapsed_policy_back(site):
    clock = SteppedClock(site.folder)
    # ASan would refuse a library that comes before its own.
    preloaded = *clock.variables, "ASAN_OPTIONS=verify_asan_link_order=0"
    site.run("--enrol-token", site.controller.token, before=preloaded)
    site.controller.enrol()
    peer = site.controller.greet()
    block = policy("a", "block", expires=int(time.time()) + DAY)
    assert peer.change(1, EVERYTHING, ALLOW, tenant("a", 1), tenant("b", 2), block) == {}
    assert list(site.entries()) == ["a/block"]

    clock.step_to(30 * DAY)
    eventually(lambda: not site.entries(), "the block to lapse")
    assert peer.change(2, policy("b", "x")) == {}
    clock.step_to(0)
    assert peer.change(3, policy("b", "y")) == {}
    assert sorted(site.entries()) == ["b/x", "b/y"]


def test_a_policy_of_a_file_lapses_too_and_the_file_is_not_read_for_it(site):
    block = {"name": "block", "chain": [], "expires": int(time.time()) + 3}
    site.start({"default": "allow", "policies": [block]})
    site.write_policy({"default": "allow", "policies": [{"name": "draft", "chain": []}]})
    eventually(lambda: not site.entries(), "the block to lapse")


def test_functions_are_stopped_started_and_configured(site):
    step = {"function": "dlp", "config": {"action": "drop"}}
    peer = site.join(tenant("a", 1), policy("a", "x", step), options=DLP)

    def await_state(state):
        peer.expect("states", lambda body: body["functions"]["dlp"]["state"] == state)

    await_state("up")
    first = site.pid("dlp")
    config = {"action": "alert", "level": "2"}
    stranger = put("function", name="sh", running=True, command="sh")
    assert peer.change(2, put("function", name="dlp", running=True, config=config), stranger) == {}
    assert site.entries()["a/x"]["chain"][0]["config"] == {"action": "drop", "level": "2"}
    assert peer.change(3, put("function", name="dlp", running=False)) == {}
    await_state("stopped")
    await_end(first)

    kill(site.agent)
    site.run(*DLP)
    peer = site.controller.greet()
    assert peer.change(3, NOTHING) == {}
    assert site.status()["functions"] == {"dlp": {"state": "stopped", "pid": None, "restarts": 0}}
    assert peer.change(4, delete("function", name="dlp")) == {}
    await_state("up")


@pytest.mark.parametrize("op", ["rules", "prepare", "flip"])
@pytest.mark.parametrize("victim", ["agent", "engine"])
def test_all_converge_after_a_kill(site, victim, op):
    peer = site.join(tenant("a", 1))
    change = peer.rule_set("default", RULES), policy("a", "x", "ids")
    site.fault(op, "hold" if victim == "agent" else "die")
    peer.push(2, *change)
    peer.texts.clear()
    peer.supply(RULES, peer.expect("fetch")["digest"])
    site.await_fault()
    if victim == "agent":
        kill(site.agent)
        site.release()
        site.run()
        peer = site.controller.greet()
        whole = EVERYTHING, ALLOW, tenant("a", 1), *change
        peer.push(2, *{0: whole, 1: change, 2: [NOTHING]}[peer.hello["revision"]])
    assert peer.applied(2)["errors"] == [] and list(site.entries()) == ["a/x"]


def test_a_full_disk_stops_no_policy_and_undoes_none(site):
    peer = site.join(tenant("a", 1))
    limits = resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    assert peer.change(2, policy("a", "x")) == {} and "cannot save" in site.agent.output
    resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE, limits)
    site.agent.await_output("saved again")
    resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    assert peer.change(3, policy("a", "y")) == {}

    kill(site.agent)
    site.run().await_output("ready:")
    assert sorted(site.entries()) == ["a/x", "a/y"]
    peer = site.controller.greet()
    assert peer.hello["revision"] in (0, 2)
    assert peer.change(4, EVERYTHING, ALLOW, tenant("a", 1), policy("a", "z")) == {}
    assert list(site.entries()) == ["a/z"]


def unnumbered(tables):
    names = {0: None} | {each.pop("id"): each["name"] for each in tables["tenants"]}
    tenants = [each | {"generation": 0} for each in tables["tenants"]]
    entries = [each | {"fid": 0, "tenant": names[each["tenant"]]} for each in tables["entries"]]
    return tables["device"], sorted(map(json.dumps, tenants)), sorted(map(json.dumps, entries))


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_and_kills_end_in_the_tables_of_the_whole_document(site, seed):
    dice = random.Random(seed)
    peer = site.join()
    settings, tenants, policies = {"default": "allow"}, {}, {None: {}}

    def random_part(revision):
        name, owner, roll = dice.choice("abcd"), dice.choice(list(policies)), dice.random()
        if roll < 0.1:
            settings.update(default=dice.choice(["allow", "deny"]), audit=dice.random() < 0.5)
            return put("settings", **settings)
        if roll < 0.2:
            tenants.pop(name, None), policies.pop(name, None)
            return delete("tenant", name=name)
        if roll < 0.4:
            uid = tenants[name]["uid"] if name in tenants else revision
            tenants[name] = tenant(name, uid, weight=dice.randint(1, 3), default="deny")[2]
            policies.setdefault(name, {})
            return "tenant", PUT, tenants[name]
        if roll < 0.55:
            policies[owner].pop(name, None)
            return delete("policy", name=name, **({"tenant": owner} if owner else {}))
        members = {"priority": dice.randint(1, 2), "match": {"vlan": dice.sample(range(6), 2)}}
        policies[owner][name] = {"name": name, "chain": "sfw", **members}
        return policy(owner, name, **members)

    def listed(owner):
        return {"policies": [body for _, body in sorted(policies[owner].items())]}

    for revision in range(2, 122):
        peer.push(revision, random_part(revision))
        if revision % 40 != 1:
            continue
        assert peer.applied(revision)["errors"] == []
        owners = [body | listed(name) for name, body in tenants.items()]
        bare = [{key: value for key, value in each.items() if key != "uid"} for each in owners]
        whole = run("compile", "-", input=json.dumps(settings | listed(None) | {"tenants": bare}))
        assert unnumbered(site.running()["tables"]) == unnumbered(json.loads(whole.stdout))

        running, engine = site.running(), site.pid()
        kill(site.agent)
        os.kill(engine, signal.SIGKILL)
        site.run().await_output("ready:")
        assert site.running() == running
        peer = site.controller.greet()
        assert peer.hello["revision"] == revision
