"""Alerts and counters reach the controller exactly once."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.agent.controller import EVERYTHING, NOTHING, delete
from tests.agent.rig import kill
from tests.agent.site import ALLOW, policy, site_fixture, tenant  # noqa: F401
from tests.agent.spool import alerts, collect, log, marks, tally
from tests.command_line import write
from tests.live.process import eventually


def test_only_whole_and_sound_alerts_are_sent_and_the_rest_are_counted(site):
    peer = site.join()
    deep = '{"event_type": "alert", "a": ' + "[" * 29 + "]" * 29 + "}\n"
    log(site, alerts([1]) + '{"event_type": "drop"}\n' + deep + alerts([0], padding=3 << 20))
    log(site, b'{"event_type": "alert", "a": "\xff"}\n' + (alerts([2]) + alerts([3])[:9]).encode())
    assert marks(peer, 2) == [1, 2]
    log(site, alerts([3])[9:])
    assert marks(peer, 3) == [3]
    assert tally(peer, Counter(), **{"spool.dropped": 3})[None, None, "spool.dropped"] == 3


def test_a_deleted_tenants_alerts_do_not_go_to_its_successor(site):
    peer = site.join(tenant("a", 1))
    old = site.tenants()["a"]
    assert peer.change(2, delete("tenant", name="a")) == peer.change(3, tenant("a", 2)) == {}
    new = site.tenants()["a"]
    assert new["id"] == old["id"]
    kill(site.agent)
    log(site, alerts([1], old) + alerts([2], new) + alerts([3], new | {"generation": 99}))
    site.run()
    peer = site.controller.greet()
    assert [alert.get("tenant") for alert in peer.expect("alerts")["alerts"]] == [1, 2, None]

    # Another controller has other tenants under those uids.
    peer.close()
    peer = site.controller.greet(history="other")
    assert peer.change(1, EVERYTHING, ALLOW, tenant("a", 2)) == {}
    log(site, alerts([4], new) + alerts([5], site.tenants()["a"]))
    assert collect(peer, 5) == [(1, None), (2, None), (3, None), (4, None), (5, 2)]


@pytest.mark.parametrize("is_away", [False, True])
@pytest.mark.parametrize("way", ["rename", "copy", "truncate"])
def test_the_log_is_followed_through_rotation(site, way, is_away):
    peer = site.join()
    eve = site.state / "log/eve.json"
    log(site, alerts([1, 2]))
    assert marks(peer, 2) == [1, 2]
    site.agent.signal(signal.SIGKILL if is_away else signal.SIGSTOP)
    if way == "rename":
        eve.rename(eve.with_name("eve.json.1"))
        eve.touch()
        log(site, alerts([3]), "eve.json.1")
    elif way == "copy":
        log(site, alerts([3]))
        shutil.copy(eve, eve.with_name("eve.json.1"))
    os.truncate(eve, 0)
    log(site, alerts(range(3 if way == "truncate" else 4, 10)))
    if is_away:
        site.agent.wait()
        site.run()
        peer = site.controller.greet(stored=2)
    else:
        site.agent.signal(signal.SIGCONT)
    assert marks(peer, 9) == list(range(3, 10))


def test_kills_neither_lose_nor_double_an_alert(site):
    dice = random.Random(1)
    peer = site.join()
    stored, got, logged = 0, [], 0
    for _ in range(6):
        log(site, alerts(range(logged, logged := logged + 6000), padding=200))
        for _ in range(dice.randint(1, 4)):
            batch = peer.expect("alerts")["alerts"]
            assert batch[0]["number"] > stored and len(batch) <= 1000
            stored = batch[-1]["number"]
            got += [alert["event"]["mark"] for alert in batch]
            if dice.random() < 0.5:
                peer.send("stored", number=stored)
        kill(site.agent)
        site.run()
        peer = site.controller.greet(stored=stored)
    assert got + marks(peer, logged - 1) == list(range(logged))


def test_a_flood_fills_only_its_own_share_of_the_spool(site):
    peer = site.join(tenant("loud", 1), tenant("quiet", 2), options=("--spool-size", "1M"))
    peer.close()
    site.agent.await_output("lost the controller")
    loud, quiet = site.tenants()["loud"], site.tenants()["quiet"]
    for start in range(0, 20_000, 1000):
        log(site, alerts(range(start, start + 990), loud, padding=400))
        log(site, alerts(range(start + 990, start + 1000), quiet, padding=400))
    peer = site.controller.greet()
    got = Counter(owner for _, owner in collect(peer, 19_999))
    totals = tally(peer, Counter(), **{"spool.dropped": 20_000 - got.total()})
    assert got[2] == 200 and got[1] + totals[1, None, "spool.dropped"] == 19_800
    assert (site.state / "spool.db").stat().st_size < 3 << 20


def test_alerts_wait_in_the_log_while_the_disk_is_full(site):
    peer = site.join()
    limits = resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    log(site, alerts(range(100)))
    site.agent.await_output("have to wait")
    resource.prlimit(site.agent.pid, resource.RLIMIT_FSIZE, limits)
    assert marks(peer, 99) == list(range(100))


def test_a_damaged_spool_is_set_aside(site):
    old = site.join().hello["spool"]
    assert site.agent.stop() == 0
    write(site.state / "spool.db", "rubbish" * 1000)
    site.run().await_output("ready:")
    peer = site.controller.greet()
    log(site, alerts([1]))
    assert marks(peer, 1) == [1] and peer.hello["spool"] != old
    assert (site.state / "spool.db.damaged").exists()


def leave_in_spool(site, count):
    """Stops an agent that has sent that many alerts, of which none was stored."""
    peer = site.join()
    log(site, alerts(range(count), padding=400))
    peer.expect("alerts", lambda body: body["alerts"][-1]["number"] == count)
    assert site.agent.stop() == 0
    return site.state / "spool.db"


def test_a_damaged_note_in_the_spool_does_not_stop_the_agent(site):
    with closing(sqlite3.connect(leave_in_spool(site, 1), isolation_level=None)) as spool:
        spool.execute("UPDATE notes SET body = '{'")
    site.run().await_output("ready:")
    assert (site.state / "spool.db.damaged").exists()


def test_a_damaged_alert_is_counted_and_holds_up_no_other(site):
    path = leave_in_spool(site, 3)
    path.write_bytes(path.read_bytes().replace(b'"mark": 1,', b'"mark": \xff,'))
    site.run()
    peer = site.controller.greet()
    assert marks(peer, 2) == [0, 2]
    assert tally(peer, Counter(), **{"spool.dropped": 1})[None, None, "spool.dropped"] == 1


def test_damage_that_shows_only_when_alerts_are_read_gets_a_new_spool(site):
    path = leave_in_spool(site, 100)
    content = path.read_bytes()
    page = content.rindex(b'"mark": 50,') // 4096 * 4096
    path.write_bytes(content[:page] + b"\xff" * 4096 + content[page + 4096 :])
    site.run()
    peer = site.controller.greet()
    site.agent.await_output("spool.db is damaged")
    log(site, alerts([100]))
    assert peer.expect("alerts", lambda body: body["alerts"][-1]["number"] == 101)
    assert tally(peer, Counter(), **{"spool.dropped": 1})[None, None, "spool.dropped"] == 100
    assert site.agent.stop() == 0
    site.run()
    assert site.controller.greet().hello["spool"] == peer.hello["spool"]


def test_a_disk_that_is_set_back_loses_no_new_alert(site):
    path = leave_in_spool(site, 2)
    site.run().await_output("ready:")
    log(site, alerts([7, 8, 9]))
    with closing(sqlite3.connect(path)) as spool:
        eventually(lambda: spool.execute("SELECT 1 FROM alerts WHERE number = 5").fetchall(), "5")
    # Before the disk went back, the controller got two more from it.
    assert marks(site.controller.greet(stored=4), 9) == [7, 8, 9]


def test_a_log_from_before_the_clock_stepped_back_is_not_read_again(site):
    peer = site.join()
    eve = site.state / "log/eve.json"
    log(site, alerts([1]))
    assert marks(peer, 1) == [1]
    log(site, alerts([0]), "old")
    os.utime(eve.with_name("old"), (time.time() + 3600,) * 2)
    eve.with_name("old").rename(eve.with_name("eve.json.2"))
    assert site.agent.stop() == 0
    eve.rename(eve.with_name("eve.json.1"))
    site.run()
    peer = site.controller.greet(stored=1)
    peer.expect("deltas")  # It has looked at the logs by then.
    log(site, alerts([2]))
    assert marks(peer, 2) == [2]


def test_a_state_and_a_spool_of_format_1_are_taken_up(site):
    site.state.mkdir()
    for name, fixture in ("state", "controller"), ("spool", "spool"):
        with closing(sqlite3.connect(site.state / f"{name}.db")) as database:
            script = Path(__file__).with_name("agent") / f"format-1-{fixture}.sql"
            database.executescript(script.read_text())
    site.run("--enrol-token", site.controller.token).await_output("ready:")
    assert sorted(site.entries()) == ["/block", "a/web"] and len(site.running()["ruleSets"]) == 1
    site.controller.enrol()
    peer = site.controller.greet()
    assert (peer.hello["history"], peer.hello["revision"]) == ("h", 2)
    assert peer.change(3, policy("a", "more")) == {} and len(site.entries()) == 3
    log(site, alerts([2], site.tenants()["a"]))
    assert collect(peer, 2) == [(1, 5), (2, 5)]
    assert tally(peer, Counter(), packets=10)[5, "web", "packets"] == 5


def count(site, device, own, web):
    """Sets the engine's counters."""
    account = {"packets": web, "dropped": {"drop.rule": 1}, "audited": {"drop.pfw": 1}}
    policies = [{"tenant": "a", "policy": "web", **account}]
    stats = {"packets": device, "tenants": {"a": {"packets": own}}, "policies": policies}
    write(site.folder / "draft", json.dumps(stats)).rename(site.folder / "stats")


def test_counters_are_summed_across_restarts_and_deletions(site):
    count(site, 0, 0, 0)
    peer = site.join(tenant("a", 1), policy("a", "web"))
    totals = Counter()

    def sums(device):
        tally(peer, totals, packets=device)
        keys = (None, None), (1, None), (2, None), (1, "web")
        return [totals[*key, "packets"] for key in keys]

    count(site, 10, 8, 5)
    assert sums(10) == [10, 8, 0, 5]
    assert totals[1, "web", "drop.rule"] == totals[1, "web", "audited.drop.pfw"] == 1

    # A new engine has counted as much again.
    os.kill(site.pid(), signal.SIGKILL)
    assert sums(20) == [20, 16, 0, 10]

    assert peer.change(2, delete("policy", tenant="a", name="web")) == {}
    assert peer.change(3, policy("a", "web")) == {}
    count(site, 16, 14, 6)
    assert sums(26) == [26, 22, 0, 16]

    count(site, 16, 0, 0)
    assert peer.change(4, tenant("a", 2)) == {}
    count(site, 46, 30, 0)
    assert sums(56) == [56, 22, 30, 16]


def test_deltas_carry_load_table_use_and_elephants(site):
    flow = {"protocol": 6, "source": "10.1.0.2", "source_port": 5, "bytes": 2_000_000}
    elephants = [{**flow, "tenant": name, "policy": None} for name in ("a", "gone", None)]

    def deltas_at(seconds, busy):
        stats = {
            "packets": seconds,
            "seconds": seconds,
            "workers": [{"busy_seconds": 0}, {"busy_seconds": busy, "packets": seconds}],
            "tables": {"flows": {"used": 3, "size": 9}},
            "elephants": elephants,
        }
        write(site.folder / "draft", json.dumps(stats)).rename(site.folder / "stats")
        while True:
            deltas = peer.expect("deltas")
            peer.send("counted", number=deltas["number"])
            if deltas["gauges"].get("worker.1.packets") == seconds:
                return deltas

    peer = site.join(tenant("a", 1))
    deltas_at(10, busy=1)
    deltas = deltas_at(14, busy=4)
    gauges = deltas["gauges"]
    assert (gauges["worker.0.load"], gauges["worker.1.load"]) == (0, 0.75)
    assert (gauges["table.flows.used"], gauges["table.flows.size"]) == (3, 9)
    assert gauges["table.spool.size"] > gauges["table.spool.used"]
    sent = {"protocol": 6, "source": "10.1.0.2", "sourcePort": 5, "bytes": 2_000_000}
    assert deltas["elephants"] == [{"tenant": 1, **sent}, sent]
    command = Path(f"/proc/{site.pid()}/cmdline").read_text()
    assert "outputs.eve-log.types.alert.match=yes" in command


def test_deltas_are_repeated_unchanged_until_they_are_counted(site):
    count(site, 10, 0, 0)
    peer = site.join()
    while not (first := peer.expect("deltas"))["counters"]:
        peer.send("counted", number=first["number"])
    assert {"entries", "spool_bytes", "worker_busy_seconds"} <= set(first["gauges"])
    count(site, 15, 0, 0)
    kill(site.agent)
    site.run()
    peer = site.controller.greet(counted=first["number"] - 1)
    assert peer.change(1, NOTHING) == {} and peer.expect("deltas") == first
    kill(site.agent)
    site.run()
    second = site.controller.greet(counted=first["number"]).expect("deltas")
    assert (second["number"], second["counters"]) == (
        first["number"] + 1,
        [{"add": {"packets": 5}}],
    )
