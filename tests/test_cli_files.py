"""Hash lists, `fileinfo` records and the file store."""

import base64
import hashlib
import json
from pathlib import Path

import pytest

from demo.packets import Message, Side, tcp_flow
from tests.command_line import CLIENT, SERVER, write

PDF = b"%PDF-1.4\n" + bytes(range(256)) * 400
TEXT = b"plain words\n"
HEADER = "alert tcp any any -> any any"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def downloads(*files: bytes) -> list[bytes]:
    """Of /0, /1 and so on."""
    messages = []
    for number, file in enumerate(files):
        head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(file)
        messages += [
            Message(Side.CLIENT, b"GET /%d HTTP/1.1\r\nHost: a\r\n\r\n" % number),
            Message(Side.SERVER, head + file),
        ]
    return list(tcp_flow(CLIENT, SERVER, messages))


def settings(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ("--set", f"outputs.{pair}")]


def records(kind: str) -> list[dict]:
    events = map(json.loads, Path("run-1/eve.json").read_text().splitlines())
    return [event for event in events if event["event_type"] == kind]


def stored() -> list[bytes]:
    files = [path for path in Path("run-1/filestore").rglob("*") if path.is_file()]
    assert all(path.name == hashlib.sha256(path.read_bytes()).hexdigest() for path in files)
    return sorted(path.read_bytes() for path in files)


@pytest.mark.parametrize("kind", ["md5", "sha1", "sha256"])
def test_a_list_beside_the_rules_names_files_by_hash(engine, kind):
    others = [hashlib.new(kind, b"%d" % number).hexdigest() for number in range(2000)]
    listed = f"{hashlib.new(kind, PDF).hexdigest().upper()}  a.pdf"
    write(Path("rules/bad.txt"), "\n".join(["# known", *others, listed]))
    text = f"{HEADER} (file{kind}:bad.txt; sid:1;)\n{HEADER} (file{kind}:!bad.txt; sid:2;)"
    run = engine.inspect(downloads(PDF, TEXT), write(Path("rules/a.rules"), text)).checked()
    assert run.sids == [1, 2]
    assert run.alerts[0]["files"][0][kind] == hashlib.new(kind, PDF).hexdigest()


def test_a_files_type_can_be_looked_up_in_a_dataset(engine):
    write(Path("rules/types"), "PDF")
    rule = (
        f'{HEADER} (file.magic; pcrexform:"^(\\w+)"; dataset:isset,t,type text,load types; sid:1;)'
    )
    assert engine.inspect(downloads(PDF, TEXT), write(Path("rules/a.rules"), rule)).sids == [1]


def test_the_last_packet_of_a_listed_file_is_not_forwarded(forward):
    write(Path("bad.md5"), hashlib.md5(PDF).hexdigest())
    frames, rule = downloads(PDF), "drop http any any -> any any (filemd5:bad.md5; sid:1;)"
    run, forwarded = forward(frames, rule, "--simulate-ips", "--set", "default-rule-path=.")
    assert forwarded == frames[: run.alerts[0]["pcap_cnt"] - 1]
    assert frames[len(forwarded)].endswith(PDF[-8:])


@pytest.mark.parametrize("name", ["../outside.md5", "{folder}/outside.md5", "absent.md5"])
def test_a_rule_reads_no_list_outside_its_folder(engine, tmp_path, name):
    write(Path("outside.md5"), hashlib.md5(PDF).hexdigest())
    rule = f"{HEADER} (filemd5:{name.format(folder=tmp_path)}; sid:1;)"
    run = engine.run("-T", "-S", write(Path("rules/a.rules"), rule))
    assert run.stdout.endswith("0 rules loaded, 1 rejected\n")


def test_a_bad_line_in_a_list_is_placed_and_not_shown(engine):
    write(Path("bad.md5"), f"{hashlib.md5(PDF).hexdigest()}\nprivate\n")
    run = engine.run("-T", "-S", write(Path("a.rules"), f"{HEADER} (filemd5:bad.md5; sid:1;)"))
    assert run.status == 1
    assert "2" in run.stdout.splitlines()[0].partition("bad.md5")[2]
    assert "private" not in run.output


def test_fileinfo_describes_an_attachment_and_its_mail(engine):
    mail = (
        b"HELO me\r\nMAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA\r\n"
        b'To: "D, C" <c@d>, e@f\r\nContent-Type: application/pdf; name=a.pdf\r\n'
        b"Content-Transfer-Encoding: base64\r\n\r\n" + base64.encodebytes(PDF) + b"\r\n.\r\n"
    )
    options = settings(
        "eve-log.types=files,smtp",
        "eve-log.types.files.force-hash=md5",
        "eve-log.types.files.force-magic=yes",
    )
    frames = tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, mail)])
    engine.inspect(frames, f'{HEADER} (content:"nothing"; sid:1;)', *options).checked()
    [file], [smtp] = records("fileinfo"), records("smtp")
    assert file["fileinfo"].pop("magic").startswith("PDF document")
    assert file["fileinfo"] == {
        "filename": "a.pdf",
        "gaps": False,
        "state": "CLOSED",
        "md5": hashlib.md5(PDF).hexdigest(),
        "stored": False,
        "size": len(PDF),
        "tx_id": 0,
    }
    assert (
        file["smtp"] == smtp["smtp"] == {"helo": "me", "mail_from": "<a@b>", "rcpt_to": ["<c@d>"]}
    )
    assert smtp["email"] == {
        "status": "PARSE_DONE",
        "to": ['"D, C" <c@d>', "e@f"],
        "attachment": ["a.pdf"],
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ('filemagic:"PDF"; filestore;', [PDF]),
        ("filesize:<100; filestore; noalert;", [b"last", TEXT]),
        ('http.uri; content:"/1"; filestore:response,tx;', [TEXT]),
        ('http.uri; content:"/1"; filestore:both,flow;', [b"last", TEXT]),
    ],
)
def test_only_the_files_that_a_rule_names_are_stored(engine, options, expected):
    more = settings("file-store.enabled=yes", "eve-log.types=files")
    engine.inspect(downloads(PDF, TEXT, b"last"), f"{HEADER} ({options} sid:1;)", *more).checked()
    assert stored() == expected
    assert sum(record["fileinfo"]["stored"] for record in records("fileinfo")) == len(expected)


def test_a_file_that_does_not_fit_in_the_store_is_counted(engine):
    more = settings("file-store.enabled=yes", "file-store.disk-limit=80kb")
    run = engine.inspect(downloads(PDF, TEXT), f"{HEADER} (filestore; sid:1;)", *more).checked()
    assert stored() == [TEXT]
    assert run.summary["not_inspected"]["files.unstored"] == 1


def test_without_the_setting_nothing_is_stored(engine):
    assert engine.inspect(downloads(TEXT), f"{HEADER} (filestore; sid:1;)").checked().sids == [1]
    assert not Path("run-1/filestore").exists()
