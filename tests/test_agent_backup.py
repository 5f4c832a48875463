"""A device's state is backed up and restored, and never by halves."""

import hashlib
import json
import shutil
import sqlite3
import stat
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.agent.controller import EVERYTHING
from tests.agent.rig import denying
from tests.agent.site import ALLOW, policy, site_fixture, tenant  # noqa: F401
from tests.agent.spool import alerts, collect, log, marks, tally
from tests.command_line import write

FIXTURES = Path(__file__).with_name("agent")


def database(path, *fixtures):
    with closing(sqlite3.connect(path)) as made:
        for name in fixtures:
            made.executescript((FIXTURES / name).read_text())
    return path


def format_1(folder, sql="", **members):
    """A backup as the first release wrote it, which every later one must restore."""
    identity = json.loads((FIXTURES / "format-1-identity.json").read_text()) | members
    path = database(folder / "old.db", "format-1-controller.sql")
    with closing(sqlite3.connect(path)) as store:
        store.executescript(sql)
    body = json.dumps(identity).encode() + b"\n" + path.read_bytes()
    digest = hashlib.blake2b(body, digest_size=32).hexdigest()
    return f"pass-agent backup 1 {digest}\n".encode() + body


def restore(site, content):
    (site.folder / "backup").write_bytes(content)
    return site.ask("restore", site.folder / "backup")


def test_a_restored_device_enforces_alone_and_then_catches_up_without_a_token(site):
    peer = site.join(tenant("a", 1))
    rules = peer.rule_set("default", {"a.rules": "one\n"})
    assert peer.change(2, rules, policy("a", "web")) == {}
    old_spool, tables, file = peer.hello["spool"], site.running(), site.folder / "backup"
    assert site.ask("backup", file).returncode == 0
    assert peer.change(3, policy("a", "later")) == {}
    log(site, alerts([1]))
    assert marks(peer, 1) == [1]
    assert "another pass-agent is using" in site.ask("restore", file).stderr
    assert site.agent.stop() == 0
    shutil.rmtree(site.state)

    assert site.ask("restore", file).returncode == 0
    assert {each.name for each in site.state.iterdir()} == {"state.db", "identity.json"}
    for each in file, site.state, *site.state.iterdir():
        assert not each.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    site.run().await_output("ready:")
    assert site.running() == tables
    peer = site.controller.greet()
    assert peer.hello["revision"] == 2 and peer.hello["spool"] != old_spool
    assert peer.change(3, EVERYTHING, ALLOW, tenant("a", 1), policy("a", "later")) == {}
    log(site, alerts([2], site.tenants()["a"]))
    assert collect(peer, 2) == [(2, 1)]


def test_a_device_without_a_controller_needs_no_policy_file_after_a_restore(site):
    agent = site.start(denying(23))
    tables, file = site.running(), site.folder / "backup"
    assert json.loads(site.ask("backup", file, "--json").stdout) == {"ok": True}
    assert agent.stop() == 0
    shutil.rmtree(site.state)
    site.policy.unlink()
    assert site.ask("restore", file).returncode == 0
    site.start(None)
    assert site.running() == tables


def test_a_backup_an_identity_and_a_spool_of_format_1_are_taken_up(site):
    assert restore(site, format_1(site.folder)).returncode == 0
    database(site.state / "spool.db", "format-1-spool.sql", "format-1-drops.sql")
    site.run().await_output("ready:")
    assert sorted(site.entries()) == ["/block", "a/web"]
    assert site.status()["controller"]["device"] == "edge"
    assert site.agent.stop() == 0
    site.run("--enrol-token", site.controller.token)
    site.controller.enrol()
    totals = tally(site.controller.greet(), Counter(), **{"spool.dropped": 3})
    assert totals[5, None, "spool.dropped"] == 3


def flip(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda folder: b"", "no backup of pass-agent"),
        (lambda folder: format_1(folder)[:-1], "damaged or cut short"),
        (lambda folder: flip(format_1(folder), 9000), "damaged or cut short"),
        (lambda folder: format_1(folder).replace(b"backup 1", b"backup 2"), "format 2, from a new"),
        (lambda folder: format_1(folder, "PRAGMA user_version = 2"), "format 2, from a newer"),
        (lambda folder: format_1(folder, format=2), "format 2, from a newer"),
    ],
    ids=["empty", "short", "flipped", "newer", "newer tables", "newer identity"],
)
def test_a_damaged_or_newer_backup_leaves_nothing(site, make, cause):
    done = restore(site, make(site.folder))
    assert done.returncode == 1 and cause in done.stderr
    assert not list(site.state.glob("*"))


@pytest.mark.parametrize("name", ["state.db", "state.db-wal", "identity.json"])
def test_a_restore_replaces_nothing(site, name):
    site.state.mkdir()
    write(site.state / name, "mine")
    assert f"{name} away first" in restore(site, format_1(site.folder)).stderr
    assert {each.name: each.read_text() for each in site.state.iterdir()} == {name: "mine"}


def test_a_backup_replaces_nothing_and_copies_no_damage(site):
    file = site.folder / "new"
    assert "there is no" in site.ask("backup", file).stderr and not site.state.exists()
    restore(site, format_1(site.folder))
    assert "File exists" in site.ask("backup", write(file, "mine")).stderr
    assert file.read_text() == "mine"
    file.unlink()
    with (site.state / "state.db").open("r+b") as store:
        store.seek(4096)
        store.write(b"\xff" * 4096)
    done = site.ask("backup", file)
    assert done.returncode == 1 and "afresh" in done.stderr and not file.exists()


@pytest.mark.parametrize("name", ["identity.json", "spool.db"])
def test_a_file_of_a_newer_release_is_refused_untouched(site, name):
    site.join()
    assert site.agent.stop() == 0
    path = site.state / name
    if name == "spool.db":
        with closing(sqlite3.connect(path)) as spool:
            spool.execute("PRAGMA user_version = 2")
    else:
        write(path, json.dumps(json.loads(path.read_text()) | {"format": 2}))
    before = path.read_bytes()
    assert site.run().wait() == 1
    assert f"{name} has format 2, from a newer" in site.agent.output
    assert path.read_bytes() == before
