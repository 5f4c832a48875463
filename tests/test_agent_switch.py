"""The bmv2 driver, against a fake P4Runtime server that has the checked-in P4Info."""

import itertools
import json
import os
import shutil
import signal
import threading
from collections import Counter

import grpc
import pytest

from tests.agent.authority import Authority
from tests.agent.controller import NOTHING, delete
from tests.agent.fake_switch import FakeSwitch
from tests.agent.rig import AGENT, denying, kill, run
from tests.agent.site import policy, tenant
from tests.agent.switched import NO_FID, switched_fixture  # noqa: F401
from tests.command_line import write
from tests.live.process import eventually

LOOPS = range(8, 37, 4)
ACME = {"name": "acme", "scope": "10.1.0.0/24", "policies": [{"name": "web", "chain": "sfw"}]}


def written(switch, table="entries"):
    """The operations on a table since the last call."""
    done = [
        operation for batch in switch.writes for operation, row in batch if row["table"] == table
    ]
    switch.writes.clear()
    return Counter(done)


def assert_copies(switch):
    wanted = {("clone", port): [port] for port in (3, *LOOPS)}
    for group in range(1, 144):
        ports = [port for bit, port in enumerate((1, 2, 3, 5)) if group >> bit & 1]
        wanted["group", group] = ports + ([LOOPS[group // 16 - 1]] if group > 15 else [])
    assert switch.copies == wanted


def test_a_new_switch_gets_the_program_the_engines_settings_and_canonical_rows(rig):
    match = {"protocol": "tcp", "destination": "10.1.0.0/25", "destinationPorts": "80-89"}
    chain = ["sfw", {"function": "ids", "mode": "mirror"}]
    web = {"name": "web", "match": match | {"direction": "inbound"}, "chain": chain}
    acme = {"name": "acme", "scope": {"prefix": "10.1.0.0/24", "vlan": 7}, "policies": [web]}
    rules = write(rig.folder / "a.rules", "a rule")
    rig.start({"tenants": [acme], "default": "deny"}, "-S", rules)
    switch = rig.switch
    assert switch.pushes == 1 and rig.status()["target"] == "bmv2"
    assert_copies(switch)

    settings = switch.default("settings")
    assert settings["hash_key"] % 2 == 1 and settings["hash_key"] >> 400
    assert list(settings.values())[4:] == [16383, 262143, 1, 0, 500, 3000, 1, 2, 3, 4, 5]
    for table in "tunnel_ports", "inner_tunnel_ports":
        ports = [
            (row["action"], row.get("destination"), row.get("source")) for row in switch.rows(table)
        ]
        assert ports[:2] == [("vxlan", 4789, None), ("other_tunnel", 6081, None)]
        assert set(ports[2:]) == {("other_tunnel", 3544, None), ("other_tunnel", None, 3544)}
    assert switch.default("device").items() >= {"epoch": 1, "denies_other_frames": 1}.items()

    owned, spoofed = switch.running("scopes")
    assert (owned["vlan"], owned["ipv6"], owned["address"]) == (7, 0, (0x0A010000, 0xFFFFFF00))
    assert (owned["tenant"], owned["generation"], spoofed["tenant"]) == (1, 1, 0)
    assert "address" not in spoofed and "vni" not in owned

    entries = {entry["policy"]: entry for entry in rig.running()["tables"]["entries"]}
    first, last = switch.running()
    priority = entries["web"]["priority"]
    assert first == {
        **{"table": "entries", "rank": 2**31 - priority, "bank": 1, "tenant": 1, "ipv6": 0},
        **{"protocol": 6, "server": (0x0A010000, 0xFFFFFF80), "has_ports": 1},
        **{"server_port": (80, 89), "opener_outside": 1, "action": "set_entry"},
        **{"fid": entries["web"]["fid"], "priority": priority, "path": 6, "denies": 0},
        **{"strict": 1, "loose": 0, "is_inline": 0, "fails_open": 0, "audit": 0},
    }
    assert last["denies"] and not last.keys() & {"tenant", "server", "server_port", "ipv6"}
    second = [row | {"table": "entries"} for row in switch.running("second_entries")]
    assert second == [first, last]


def test_wildcards_are_left_out_host_bits_masked_and_the_last_rank_is_above_zero(rig):
    match = {"source": "any", "destination": "10.0.1.1/24", "destinationPorts": "0-65535"}
    last = {"name": "last", "priority": 999_999, "match": match | {"protocol": "tcp"}}
    rig.start({"policies": [last | {"chain": ["sfw"]}], "default": "deny"})
    row, default = rig.switch.running()
    assert row["server"] == (0x0A000100, 0xFFFFFF00)
    assert not row.keys() & {"client", "client_port", "server_port"}
    assert row["rank"] > default["rank"] > 0


def test_a_tenants_id_is_used_again_only_under_another_generation(rig):
    """Flows are filed under both, so no register has to be cleared."""
    rig.start({"tenants": [ACME]})
    before = rig.switch.running("scopes")[0]
    rig.apply({"default": "allow"})
    rig.apply({"tenants": [ACME | {"name": "globex"}]})
    after = rig.switch.running("scopes")[0]
    assert after["tenant"] == before["tenant"] and after["generation"] != before["generation"]


def test_an_update_writes_a_difference_to_the_idle_bank_and_flips_in_one_write(rig):
    ports = set(range(1000, 1600))
    rig.start(denying(*ports))
    assert max(map(len, rig.switch.writes)) == 500
    assert rig.apply(denying(*ports, 1))["ok"]

    seen = []
    rig.switch.after_write = lambda: seen.append(rig.enforced())
    rig.switch.writes.clear()
    assert rig.apply(denying(*ports, 1, 2))["ok"]
    assert [row["table"] for _, row in rig.switch.writes[-1]] == ["device"]
    assert seen == [ports | {1}] * 2 + [ports | {1, 2}]
    assert written(rig.switch) == {"INSERT": 2}

    assert rig.apply(denying(*ports, 1, 2, linkControl="deny"))["ok"]
    assert not written(rig.switch) and rig.switch.default("device")["denies_link_control"]

    assert rig.apply(denying(2))["ok"]
    for table in "entries", "second_entries":
        eventually(lambda table=table: len(rig.switch.rows(table)) == 4, "the stale rows to go")
    assert rig.enforced() == {2}


def test_a_refused_row_names_its_policy_or_tenant_and_changes_nothing(rig):
    rig.start(denying(1))
    rig.switch.veto = lambda row: "Table is full" if row.get("server_port") == (3, 3) else None
    error = rig.apply(denying(1, 2, 3, 4))["error"]
    assert error.startswith('policy "no-3": fid ') and error.endswith("entries: Table is full")
    rig.switch.veto = lambda row: "Table is full" if "address" in row else None
    assert rig.apply(denying(1, tenants=[ACME]))["error"].startswith("tenant acme: the switch")
    assert rig.enforced() == {1} and rig.status()["live"] and rig.running()["epoch"] == 1

    assert rig.apply(denying(1, 2))["ok"]
    assert rig.enforced() == {1, 2} and not rig.switch.running("scopes")


def test_more_entries_than_the_switch_holds_are_refused(rig):
    rig.start(denying(1))
    match = {
        "protocol": "tcp",
        "sourcePorts": [*range(1, 256, 2)],
        "destinationPorts": [*range(1, 256, 2)],
    }
    document = {"policies": [{"name": "many", "match": match, "chain": []}], "default": "allow"}
    assert "take 16385 entries, and the target holds 16384" in rig.apply(document)["error"]
    assert rig.enforced() == {1}


def test_a_restart_of_the_agent_or_the_engine_writes_nothing_to_the_switch(rig):
    wide = {"name": "wide", "match": {"source": "fd00::1", "sourcePorts": 0, "vni": 0}, "chain": []}
    rig.start({"policies": [wide], "tenants": [ACME], "default": "allow"})
    rig.switch.writes.clear()
    kill(rig.agent)
    rig.start(None)
    os.kill(engine := rig.pid(), signal.SIGKILL)
    rig.pid(other_than=engine)
    assert rig.agent.stop() == 0
    assert (rig.switch.pushes, rig.switch.writes, rig.epoch_of_switch()) == (1, [], 1)


def test_new_settings_keep_the_hash_key_and_only_a_new_program_is_pushed(rig):
    rig.start(denying(1)).stop()
    key = rig.switch.default("settings")["hash_key"]
    write(rig.folder / "target", json.dumps({"flows": 16, "vxlanPorts": [8472]}))
    rig.start(None).stop()
    wanted = {"hash_key": key, "bucket_mask": 3, "mark_mask": 63}
    assert rig.switch.default("settings").items() >= wanted.items() and rig.switch.pushes == 1
    assert [row["destination"] for row in rig.switch.rows("tunnel_ports", rank=3)] == [8472]

    write(rig.pipeline / "pass.json", "{ }")
    rig.start(None)
    assert rig.switch.pushes == 2 and rig.enforced() == {1}
    assert_copies(rig.switch)


def kill_at_write(rig, number, action):
    """Kills the agent once the switch has done that write. False if `action` needs fewer."""
    writes, killed, turn = itertools.count(1), [], threading.Lock()

    def after_write():
        with turn:
            if next(writes) == number:
                killed.append(kill(rig.agent))

    rig.switch.after_write = after_write
    action(killed)
    with turn:
        writes = itertools.repeat(0)
    return bool(killed)


def test_a_kill_after_any_write_of_an_update_leaves_one_whole_policy_and_is_mended(rig):
    rig.start(denying(0))
    for number in itertools.count(1):
        rig.write_policy(denying(number, tenants=[ACME | {"scope": f"10.{number}.0.0/16"}]))
        if not kill_at_write(rig, number, lambda _: rig.ask("apply")):
            break
        assert rig.enforced() in ({number - 1}, {number})
        rig.start(None)
        assert rig.enforced() == {number} and rig.epoch_of_switch() == rig.running()["epoch"]
        assert len(rig.switch.running("scopes")) == len(rig.switch.running("second_entries")) - 1
    assert number > 4 and rig.switch.pushes == 1


def test_a_kill_between_the_two_flips_never_takes_the_switch_back(rig):
    rig.start(denying(1))
    rig.write_policy(denying(2))
    rig.switch.after_write = lambda: rig.epoch_of_switch() == 2 and kill(rig.agent)
    rig.ask("apply")
    assert (rig.epoch_of_switch(), rig.running()["epoch"]) == (2, 1)
    rig.switch.after_write = lambda: None
    rig.switch.writes.clear()
    rig.start(None)
    assert rig.running()["epoch"] == 2 and not written(rig.switch, "device")


def test_a_kill_after_any_write_of_the_set_up_is_mended(rig):
    def start(killed):
        agent = rig.launch(denying(1))
        eventually(lambda: killed or "ready:" in agent.output, "the start or the kill")

    rig.start(denying(1))
    for number in itertools.count(1):
        kill(rig.agent)
        rig.switch.push(cookie=0)
        if not kill_at_write(rig, number, start):
            break
        rig.start(None)
        assert rig.enforced() == {1} and len(rig.switch.rows("inner_tunnel_ports")) == 4
        assert_copies(rig.switch)
    assert number > 10


def test_the_agent_waits_for_a_switch_and_restores_one_that_restarts(rig):
    rig.switch.stop()
    agent = rig.launch(denying(1))
    rig.await_trouble(f"the switch at {rig.switch.address}")
    rig.switch.start()
    agent.await_output("ready:")

    rig.switch.stop()
    rig.await_trouble("failed to connect")
    assert "NOT LIVE" in rig.ask("status").stdout and "bmv2: the switch" in rig.ask("status").stdout
    assert "the switch at" in rig.apply(denying(2))["error"]
    rig.switch.start()
    rig.await_in_step()
    assert rig.enforced() == {1} and "trouble" not in rig.status()
    assert len(rig.requests("prepare")) == 1 and "epoch 1 is live again" in agent.output

    rig.switch.stop()
    rig.await_trouble("failed to connect")
    agent.signal(signal.SIGHUP)
    agent.await_output("got SIGHUP")
    rig.switch.start()
    eventually(lambda: rig.enforced() == {2}, "the files to be read")


def test_a_switch_that_hangs_is_noticed(rig):
    rig.start(denying(1))
    rig.switch.answers.clear()
    rig.await_trouble("it does not answer")
    rig.switch.answers.set()
    rig.await_in_step()
    assert rig.switch.pushes == 1


def test_a_switch_that_is_lost_at_the_flip_gets_the_saved_change_when_it_is_back(rig):
    rig.start(denying(1))
    rig.switch.veto = lambda row: "Not now" if row["table"] == "device" else None
    assert "the change is saved" in rig.apply(denying(2))["error"]
    assert rig.enforced() == {1} and not rig.status()["live"]
    rig.switch.veto = lambda _: None
    rig.await_in_step()
    assert rig.enforced() == {2}


def test_the_agent_yields_to_a_higher_election_id_and_reads_back_after_it(rig):
    rig.start(denying(1))
    rig.switch.join((0, 10))
    assert rig.apply(denying(2))["ok"]
    rig.switch.join((2**64 - 1, 0))
    rig.await_trouble("another P4Runtime client is its primary")
    rig.switch.push(rig.switch.cookie)
    assert not rig.apply(denying(3))["ok"] and not rig.enforced()
    rig.switch.leave((2**64 - 1, 0))
    rig.await_in_step()
    assert rig.enforced() == {2}
    assert_copies(rig.switch)


def test_a_new_agent_outranks_the_session_that_a_dead_one_has_left(rig):
    rig.start(denying(1))
    rig.switch.leave = lambda _: None
    kill(rig.agent)
    rig.start(denying(2))
    assert rig.enforced() == {2}


def test_an_engine_never_gets_an_epoch_under_which_the_switch_runs_other_tables(rig):
    rig.start(denying(1)).stop()
    shutil.rmtree(rig.state)
    rig.fault("prepare", "hold")
    agent = rig.launch(denying(2))
    rig.await_fault()
    assert rig.epoch_of_switch() == 0
    rig.release()
    agent.await_output("ready:")
    assert (rig.epoch_of_switch(), rig.enforced()) == (1, {2})


def test_tls_is_mutual_and_neither_side_takes_a_stranger(rig):
    ours, theirs = Authority(rig.folder / "ours"), Authority(rig.folder / "theirs")
    certificate, key = (file.read_bytes() for file in ours.issue("serverAuth"))
    rig.use(
        FakeSwitch(
            "127.0.0.1:0",
            grpc.ssl_server_credentials([(key, certificate)], ours.pem.encode(), True),
        )
    )

    def flags(trusted, signer):
        certificate, key = signer.issue("clientAuth")
        return "--switch-ca", trusted.file, "--switch-cert", certificate, "--switch-key", key

    for trusted, signer, words in (
        (theirs, ours, 6),
        (ours, theirs, 6),
        (ours, ours, 2),
        (ours, ours, 0),
    ):
        agent = rig.launch(denying(1), *flags(trusted, signer)[:words])
        agent.await_output("error: the policy is not live: the switch at 127.0.0.1:")
        kill(agent)
    assert rig.switch.pushes == 0
    rig.start(denying(1), *flags(ours, ours))
    assert rig.enforced() == {1}

    rig.use(FakeSwitch("127.0.0.1:0", grpc.ssl_server_credentials([(key, certificate)])))
    kill(rig.agent)
    rig.start(None, "--switch-ca", ours.file)
    assert rig.enforced() == {1}


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('name: "scopes"', 'name: "scope"', 'there is no table "scopes"'),
        ('name: "has_ports"', 'name: "ports"', 'table entries has no TERNARY field "has_ports"'),
        ("match_type: RANGE", "match_type: LPM", 'table entries has no RANGE field "client_port"'),
        ('InnerPorts.vxlan"', 'x"', 'table inner_tunnel_ports has no action "vxlan"'),
        ('name: "grace"', 'name: "mercy"', 'action set_settings has no parameter "grace"'),
        ('name: "activity"', 'name: "x"', 'there is no counter "activity"'),
        ("pkg_info {", "pkg_info {{", "line "),
    ],
)
def test_a_p4info_that_lacks_a_name_is_refused_at_the_start(rig, old, new, error):
    info = rig.pipeline / "pass.p4info.txtpb"
    write(info, info.read_text().replace(old, new))
    agent = rig.launch(denying(1))
    assert agent.wait() == 1 and f"{info}: {error}" in agent.output


def test_missing_files_are_named_at_the_start(rig):
    def refusal(*options):
        agent = rig.launch(denying(1), *options)
        assert agent.wait() == 1
        return agent.output

    assert "--switch-ca none.pem: No such file" in refusal("--switch-ca", "none.pem")
    assert "policy.yaml: this is no PEM file" in refusal("--switch-ca", "policy.yaml")
    assert "none/pass.p4info.txtpb: No such file" in refusal("--pipeline", "none")
    (rig.folder / "bin").mkdir()
    alone = shutil.copy(AGENT, rig.folder / "bin")
    done = run("--policy", rig.policy, "--state", rig.state, *rig.ports, executable=alone)
    assert done.returncode == 1 and "lib/pass/p4runtime.so" in done.stderr


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--target fpga", 'expected soft, bmv2 or opennic, found "fpga"'),
        ("--target bmv2 --link l", "needs one --link IF, and --switch"),
        ("--target bmv2 --switch unix:s", "needs one --link IF, and --switch"),
        ("--target bmv2 --link l --switch unix:s -i a", "leave out --inside"),
        ("--target bmv2 --link l --switch localhost", "expected HOST:PORT"),
        ("--target bmv2 --link l --switch unix:", "expected HOST:PORT"),
        ("--target bmv2 --link l --switch unix:s --switch-id -1", "expected a number from 1"),
        ("--target bmv2 --link l --switch unix:s --switch-ca a --switch-key k", "go together"),
        ("--target bmv2 --link l --switch unix:s --switch-cert c --switch-key k", "go together"),
        ("--target opennic --link l", "needs one --link IF, and --card"),
        ("--target opennic --link l --card c -i a", "the card has the ports"),
        ("--target opennic --link l --card c --switch unix:s", "go with --target bmv2"),
        ("-i a --card c", "goes with --target opennic"),
        ("-i a --link l", "goes with --target bmv2 or opennic"),
        ("-i a --switch unix:s", "go with --target bmv2"),
    ],
)
def test_options_that_do_not_go_together_are_refused(tmp_path, words, error):
    done = run("--policy", "p", "--state", tmp_path, *words.split())
    assert done.returncode == 2 and error in done.stderr


def test_the_switchs_outcomes_are_added_to_the_engines_counters(rig):
    web = {
        "tenant": "acme",
        "policy": "web",
        "packets": 7,
        "bytes": 70,
        "dropped": {"drop.flow": 1},
    }
    own = {
        "packets": 7,
        "bytes": 70,
        "forwarded": 6,
        "dropped": {"drop.flow": 1},
        "policies": [web],
    }
    write(rig.folder / "stats", json.dumps(own))
    rig.start(denying(23, tenants=[ACME]))
    fids = rig.fids()
    outcomes = {"to_host": 7, "passed": 10, "drop_flow": 2, "open_down": 3, "audited_state": 1}
    for outcome, packets in (outcomes | {"then_drop_deadline": 1, "late_verdict": 1}).items():
        rig.count(fids["web"], outcome, packets)
    rig.count(fids["no-23"], "drop_policy", 20)
    rig.count(NO_FID, "drop_no_entry", 100)
    rig.switch.count("unmatched", 1, 40)

    stats = rig.stats()
    assert stats["policies"]["acme/web"] == web | {
        "packets": 22,
        "bytes": 1570,
        "dropped": {"drop.flow": 3, "drop.deadline": 1},
        "audited": {"drop.state": 1},
        "not_inspected": {"open.function_down": 3},
    }
    assert stats["policies"]["/no-23"]["dropped"] == {"drop.policy": 20}
    assert stats["tenants"]["acme"]["dropped"]["drop.no_entry"] == 40
    assert (stats["packets"], stats["forwarded"], stats["late_verdicts"]) == (142, 18, 1)
    assert stats["target"] == {"alone": 135, "to_host": 7}
    assert "target.alone" in rig.ask("stats").stdout

    rig.switch.count("queued", 2, 9)
    rig.switch.count("sent", 2, 5)
    assert eventually(lambda: rig.stats()["dropped"].get("drop.send"), "the loss to show") == 4


def test_counters_outlive_restarts_and_a_fids_next_owner_inherits_none(rig):
    def packets():
        stats = rig.stats()
        rows = {name: row["packets"] for name, row in stats["policies"].items()}
        return stats["packets"], {name: count for name, count in rows.items() if count}

    write(rig.folder / "stats", "{}")
    rig.start(denying(1))
    fid = rig.fids()["no-1"]
    rig.count(fid, "drop_policy", 1)
    assert packets() == (1, {"/no-1": 1})
    kill(rig.agent)
    rig.count(fid, "drop_policy", 2)
    rig.start(None)
    assert packets() == (3, {"/no-1": 3})

    rig.switch.stop()
    rig.await_trouble("the switch at")
    assert packets() == (3, {"/no-1": 3})
    rig.switch.start()
    rig.await_in_step()
    rig.count(fid, "drop_policy", 4)
    assert packets() == (7, {"/no-1": 7})

    assert rig.apply(denying())["ok"]
    rig.count(fid, "drop_policy", 8)
    assert rig.apply(denying(2))["ok"] and rig.fids()["no-2"] == fid
    rig.count(fid, "drop_policy", 16)
    assert packets() == (31, {"/no-2": 16})

    rig.fault("stats", "refuse")
    assert "only the target's counters" in rig.stats()["warnings"][0]
    rig.agent.stop()
    write(rig.state / "switch.json", '{"format": 1, "accounts": []')
    rig.start(None)
    rig.count(fid, "drop_policy", 32)
    assert packets() == (32, {"/no-2": 32}) and "start from zero" in rig.agent.output


class Tally:
    """What a controller makes of the deltas."""

    def __init__(self, peer):
        self.peer, self.totals, self.gauges, self.number = peer, Counter(), {}, 0

    def until(self, condition):
        while not condition():
            deltas = self.peer.expect("deltas")
            for row in deltas["counters"]:
                for name, growth in row["add"].items():
                    self.totals[row.get("tenant"), row.get("policy"), name] += growth
            self.gauges, self.number = deltas["gauges"], deltas["number"]
            self.peer.send("counted", number=self.number)

    def packets(self, device):
        self.until(lambda: self.totals[None, None, "packets"] >= device)
        return [self.totals[*key, "packets"] for key in ((None, None), (1, None), (1, "web"))]


def test_the_controller_gets_each_count_of_the_switch_once(rig):
    write(rig.folder / "stats", "{}")
    tally = Tally(rig.join(tenant("a", 1), policy("a", "web")))
    fid = rig.entries()["a/web"]["fid"]
    rig.count(fid, "then_drop_deadline", 3)
    tally.until(lambda: tally.totals[1, "web", "drop.deadline"] == 3)
    rig.count(fid, "passed", 1)
    assert tally.packets(1) == [1, 1, 1]

    os.kill(engine := rig.pid(), signal.SIGKILL)
    rig.pid(other_than=engine)
    kill(rig.agent)
    rig.count(fid, "passed", 2)
    rig.run()
    tally.peer = rig.controller.greet(counted=tally.number)
    assert tally.peer.hello["target"] == "bmv2" and tally.peer.change(1, NOTHING) == {}
    assert tally.packets(3) == [3, 3, 3]

    assert tally.peer.change(2, delete("policy", tenant="a", name="web")) == {}
    assert tally.peer.change(3, policy("a", "web")) == {}
    rig.count(rig.entries()["a/web"]["fid"], "passed", 4)
    assert tally.packets(7) == [7, 7, 7] and tally.totals[None, None, "target.alone"] == 7


def test_the_controller_sees_a_lost_switch_and_its_revision_waits_for_it(rig):
    tally = Tally(peer := rig.join(tenant("a", 1)))
    tally.until(lambda: tally.gauges.get("live") == 1)
    rig.switch.stop()
    tally.until(lambda: tally.gauges["live"] == 0)
    peer.push(2, policy("a", "web"))
    eventually(lambda: rig.status()["controller"]["received"] == 2, "the revision to arrive")
    assert rig.status()["controller"]["applied"] != 2
    rig.switch.start()
    assert peer.applied(2)["errors"] == [] and len(rig.switch.running()) == 2
    tally.until(lambda: tally.gauges["live"] == 1)


def test_a_row_that_the_switch_refuses_holds_up_only_its_tenant(rig):
    peer = rig.join(tenant("a", 1), tenant("b", 2))
    rig.switch.veto = lambda row: "Table is full" if row.get("vlan") == 9 else None
    errors = peer.change(2, policy("a", "web", match={"vlan": 9}), policy("b", "web"))
    assert list(errors) == ["a"] and "Table is full" in errors["a"]
    assert list(rig.entries()) == ["b/web"] and len(rig.switch.running()) == 2
