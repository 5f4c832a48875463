"""Traffic that reaches a limit is not counted, and one more of it is."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pytest

from demo.messages import tls_client_hello, with_length
from demo.packets import Connection, Flag, Side
from tests.command_line import CLIENT, MARKER, SERVER, rule
from tests.limits import messages as make
from tests.limits.capped import count, settings
from tests.limits.messages import answers, asks, talk

KIB, MIB = 1 << 10, 1 << 20
# Parsers fill only the buffers that some rule or record reads.
READS_ALL = "\n".join(
    f'alert {protocol} any any -> any any ({buffer}; content:"{MARKER.decode()}"; sid:{sid};)'
    for sid, (protocol, buffer) in enumerate(
        [
            ("http", "http.header"),
            ("http", "file.data"),
            ("http", "file.name"),
            ("smb", "file.data"),
            ("smtp", "file.data"),
            ("smtp", "email.to"),
            ("tls", "tls.certs"),
            ("ssh", "ssh.hassh.string"),
            ("dcerpc", "dce_stub_data"),
            ("dnp3", "dnp3_data"),
        ],
        10,
    )
)


class Edge(NamedTuple):
    most: int
    counter: str
    frames: Callable[[int], Iterable[bytes]]


def head(*lines: bytes) -> Iterable[bytes]:
    return talk(80, asks(b"\r\n".join([b"GET / HTTP/1.1", *lines, b"\r\n"])))


def last_header_at(offset: int) -> Iterable[bytes]:
    lines, rest = divmod(offset - len("GET / HTTP/1.1\r\n") - 100, 100)
    return head(*[b"A: ".ljust(98, b"a")] * lines, b"B: ".ljust(98 + rest, b"b"), b"C: c")


def layers(count: int) -> Iterable[bytes]:
    body = MARKER
    for _ in range(count):
        body = make.gzipped(body)
    return talk(80, *make.download(", ".join(["gzip"] * count), body))


def form(boundary: bytes, *lines: bytes) -> Iterable[bytes]:
    """An upload of one part, which has these headers and holds the marker."""
    body = b"\r\n".join([b"--" + boundary, *lines, b"", MARKER, b"--%s--" % boundary])
    headers = b"Content-Type: multipart/form-data; boundary=%s\r\nContent-Length: %d"
    return talk(
        80, asks(b"POST / HTTP/1.1\r\n%s\r\n\r\n" % (headers % (boundary, len(body))) + body)
    )


def folded_disposition(size: int) -> Iterable[bytes]:
    first = b"Content-Disposition: form-data;"
    return form(
        b"b", first, *(b" ".ljust(it, b"a") for it in make.lengths(size - len(first), 1000))
    )


def unanswered(line: bytes, count: int) -> Iterable[bytes]:
    """They follow a request that has had its response."""
    first = asks(b"GET /a HTTP/1.1\r\n\r\n"), answers(b"HTTP/1.1 204 None\r\n\r\n")
    return talk(80, *first, asks(b"%s HTTP/1.1\r\n\r\n" % line * count))


def table_entry(size: int) -> Iterable[bytes]:
    """One stream asks for a far larger table and adds to it, and the next names that entry."""
    name_and_overhead, newest = 1 + 32, b"\xbe"
    entry = make.hpack_header(size - name_and_overhead, is_kept=True)
    return talk(80, make.http2(make.hpack_table_size(MIB) + entry, newest))


def dns(questions: int) -> Iterable[bytes]:
    queries = (with_length(2, make.dns_questions(count)) for count in (1, questions))
    return talk(53, *map(asks, queries))


def files(count: int) -> Iterable[bytes]:
    writes = (make.smb_write(number, number, 0, b"x") for number in range(1, count + 1))
    return talk(445, *make.smb_handles(count), *writes)


def nfs_calls(count: int) -> Iterable[bytes]:
    lookup = with_length(4, b"root") + with_length(4, b"name")
    return talk(2049, asks(b"".join(make.nfs_call(1 + n, 3, 3, lookup) for n in range(count))))


def nfs_lookup(words: int) -> Iterable[bytes]:
    arguments = with_length(4, b"root") + with_length(4, b"name" * (words - 3))
    return talk(2049, asks(make.nfs_call(1, 3, 3, arguments)))


def unfinished_dnp3(count: int) -> Iterable[bytes]:
    parts = [(0x40, b"\xc0"), (0x81, b"\x0d")]
    return talk(20000, *(asks(b"".join(make.dnp3(n, *it) for n in range(count))) for it in parts))


def unfinished_calls(count: int) -> Iterable[bytes]:
    return talk(135, asks(make.dcerpc_requests(count, flags=1)))


def mail_of_fields(size: int) -> Iterable[bytes]:
    lines = (b"To: ".ljust(length, b"a") for length in make.lengths(size, 1000))
    return talk(25, *make.mail(b"\r\n".join([*lines, b"", b"text"])))


def mail_to(size: int) -> Iterable[bytes]:
    lines = [b"RCPT TO:".ljust(it - 1, b"a") + b"\r\n" for it in make.lengths(size, 1000)]
    start = asks(b"".join([b"EHLO a\r\nMAIL FROM:<a@b>\r\n", *lines]))
    return talk(25, answers(b"220 hi\r\n"), start)


def multipart(boundary: bytes) -> Iterable[bytes]:
    text = b"Content-Type: multipart/mixed; boundary=%s\r\n\r\n--%s\r\n\r\ntext"
    return talk(25, *make.mail(text % (boundary, boundary)))


def ftp_reply(size: int) -> Iterable[bytes]:
    lines = [b"211-".ljust(it - 2, b"a") + b"\r\n" for it in make.lengths(size, 1000)]
    reply = b"".join(lines[:-1]) + lines[-1].replace(b"-", b" ")
    return talk(21, answers(b"220 hi\r\n"), asks(b"USER a\r\n"), answers(reply))


def contexts(count: int) -> Iterable[bytes]:
    parts = (range(first, min(count, first + 200)) for first in range(0, count, 200))
    return talk(135, asks(b"".join(map(make.dcerpc_bind, parts))))


EDGES = {
    "http-line": Edge(64 * KIB, "app.http.head_bytes", lambda n: head(b"A: ".ljust(n - 1, b"a"))),
    "http-head": Edge(128 * KIB, "app.http.head_bytes", last_header_at),
    "http-layers": Edge(2, "app.http.unknown_encodings", layers),
    "http-boundary": Edge(256, "app.http.unopened_multiparts", lambda n: form(b"b" * n)),
    "http-part": Edge(
        8 * KIB, "app.http.head_bytes", lambda n: form(b"b", b"A: ".ljust(n - 1, b"a"))
    ),
    "http-disposition": Edge(8 * KIB, "app.http.head_bytes", folded_disposition),
    "http-paths": Edge(64, "app.http.forgotten_requests", lambda n: unanswered(b"GET /a", n)),
    "http-heads": Edge(1024, "app.http.forgotten_requests", lambda n: unanswered(b"HEAD ?a", n)),
    "zstd-window": Edge(
        23,
        "app.http.broken_bodies",
        lambda n: talk(80, *make.download("zstd", make.zstd(n, MARKER))),
    ),
    "http2-streams": Edge(
        1000, "app.http2.abandoned_streams", lambda n: talk(80, make.http2(*[b""] * n, ends=False))
    ),
    "http2-header": Edge(
        128 * KIB, "app.http2.damaged_heads", lambda n: talk(80, make.http2(make.hpack_header(n)))
    ),
    "http2-table": Edge(64 * KIB, "app.http2.damaged_heads", table_entry),
    "dns-questions": Edge(256, "app.dns.malformed", dns),
    "tls-message": Edge(
        256 * KIB,
        "app.tls.malformed",
        lambda n: talk(443, asks(tls_client_hello(b"a")), answers(make.tls_certificates(n))),
    ),
    "ssh-offer": Edge(35_000, "app.ssh.malformed", lambda n: talk(22, asks(make.ssh_offer(n)))),
    "smtp-line": Edge(
        4 * KIB,
        "app.long_line_bytes",
        lambda n: talk(25, *make.mail(b"", b"NOOP ".ljust(n - 1, b"a") + b"\r\n")),
    ),
    "mail-depth": Edge(
        64,
        "app.smtp.unopened_multiparts",
        lambda n: talk(25, *make.mail(make.nested_multiparts(n))),
    ),
    "mail-header": Edge(
        64 * KIB,
        "app.smtp.head_bytes",
        lambda n: talk(25, *make.mail(b"X: ".ljust(n - 1, b"a") + b"\r\n\r\ntext")),
    ),
    "mail-fields": Edge(256 * KIB, "app.smtp.head_bytes", mail_of_fields),
    "mail-recipients": Edge(256 * KIB, "app.smtp.head_bytes", mail_to),
    "mail-boundary": Edge(1024, "app.smtp.unopened_multiparts", lambda n: multipart(b"b" * n)),
    "ftp-reply": Edge(64 * KIB, "app.long_line_bytes", ftp_reply),
    "unit": Edge(256 * KIB, "app.mqtt.malformed", lambda n: talk(1883, asks(make.mqtt_publish(n)))),
    "sip-head": Edge(
        64 * KIB - 1,
        "app.sip.malformed",
        lambda n: talk(5060, asks(make.sip_request(99)), asks(make.sip_request(n))),
    ),
    "dnp3-fragment": Edge(
        16 * KIB, "app.unparsed_bytes", lambda n: talk(20000, asks(make.dnp3_fragment(n)))
    ),
    "dnp3-unfinished": Edge(16, "app.dnp3.malformed", unfinished_dnp3),
    "smb-trees": Edge(256, "app.forgotten", lambda n: talk(445, *make.smb_trees(n))),
    "smb-handles": Edge(1024, "app.forgotten", lambda n: talk(445, *make.smb_handles(n))),
    "smb-commands": Edge(
        1024, "app.forgotten", lambda n: talk(445, asks(b"".join(map(make.smb_create, range(n)))))
    ),
    "smb-chain": Edge(32, "app.smb.malformed", lambda n: talk(445, asks(make.smb1_logoffs(n)))),
    "files": Edge(128, "app.forgotten", files),
    "file-chunks": Edge(256, "app.file_holes", lambda n: talk(445, *make.smb_behind_a_hole(n))),
    # The bind is one of them.
    "dcerpc-calls": Edge(
        256, "app.forgotten", lambda n: talk(135, asks(make.dcerpc_requests(n - 1, flags=3)))
    ),
    "dcerpc-contexts": Edge(512, "app.forgotten", contexts),
    "dcerpc-unfinished": Edge(16, "app.forgotten", unfinished_calls),
    "dcerpc-stub": Edge(
        4 * MIB, "app.dcerpc.stub_bytes", lambda n: talk(135, asks(make.dcerpc_call(n)))
    ),
    "nfs-calls": Edge(1024, "app.forgotten", nfs_calls),
    "nfs-step": Edge(128 * KIB // 4, "app.nfs.malformed", nfs_lookup),
    "nfs-operations": Edge(
        1024, "app.nfs.unread", lambda n: talk(2049, asks(make.nfs_compound(n)))
    ),
}


@pytest.mark.parametrize("name", EDGES)
def test_the_edge(bench, name):
    most, counter, frames = EDGES[name]
    options = settings("outputs.eve-log.types=all")
    within, past = (bench.inspect(frames(size), READS_ALL, *options) for size in (most, most + 1))
    assert (count(within, counter), count(past, counter) > 0) == (0, True)


def test_detection_looks_at_only_the_first_bytes(bench):
    rules = """
        alert http any any -> any any (http.uri; content:"/late"; sid:1;)
        alert tcp any any -> any any (app-layer-event:applayer_proto_detection_skipped; sid:2;)
        alert tcp any any -> any any (content:"/late"; sid:3;)
    """
    # Empty lines may come before a request, and the start of its target tells the protocol.
    texts = (
        b"GET /".rjust(size, b"\n") + b"late HTTP/1.1\r\n\r\n" for size in (8 * KIB, 8 * KIB + 1)
    )
    runs = (bench.inspect(talk(80, asks(text)), rules) for text in texts)
    assert [sorted(run.sids) for run in runs] == [[1, 3], [2, 3]]


@pytest.mark.parametrize(
    ("port", "upload", "most"),
    [(445, make.smb_upload, 1024), (2049, make.nfs_upload, 255)],
    ids=["smb", "nfs"],
)
def test_the_name_of_a_shared_file_is_cut(bench, port, upload, most):
    rules = f"""
        alert tcp any any -> any any (file.name; bsize:{most}; sid:1;)
        alert tcp any any -> any any (file.name; content:".exe"; sid:2;)
    """
    names = (".exe".rjust(size, "n") for size in (most, most + 1))
    runs = (bench.inspect(talk(port, *upload(name)), rules) for name in names)
    assert [sorted(run.sids) for run in runs] == [[1, 2], [1]]


@pytest.mark.parametrize("fold", [b"", b"\r\n"], ids=["one-line", "folded"])
def test_padding_before_its_name_does_not_hide_an_upload(bench, fold):
    disposition = b"Content-Disposition: form-data;%s a=%s; filename=a" % (fold, b"a" * 9 * KIB)
    assert bench.inspect(form(b"b", disposition), READS_ALL).sids == [11]


def test_an_endless_head_hides_neither_its_host_nor_the_next_request(bench):
    endless = b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * MIB + b"Host: first\r\n\r\n"
    frames = talk(80, asks(endless + b"GET / HTTP/1.1\r\nHost: second\r\n\r\n"))
    run = bench.inspect(frames, 'alert http any any -> any any (http.host; content:"s"; sid:1;)')
    assert [alert["http"]["hostname"] for alert in run.alerts] == ["first", "second"]
    assert count(run, "app.http.head_bytes") > 5 * MIB


def test_a_bomb_of_four_gigabytes_ends_at_the_ratio(bench):
    body = make.gzipped(make.gzipped(bytes(16 * MIB)) * 256)
    run = bench.inspect(talk(80, *make.download("gzip, gzip", body)), READS_ALL)
    inspected = sum(worker["inspected_bytes"] for worker in run.summary["workers"])
    assert count(run, "app.http.compression_bombs") == 1
    assert 1100 * 64 < inspected < 1101 * len(body)


def behind_a_hole(data: bytes, size: int) -> list[bytes]:
    """A response whose first byte comes last, and of which nothing is acknowledged."""
    connection = Connection(CLIENT, SERVER._replace(port=80))
    start = [*connection.open(), *connection.send(Side.CLIENT, b"GET / HTTP/1.1\r\n\r\n")]
    pieces = [data[:1], *(data[at : at + size] for at in range(1, len(data), size))]
    first, *rest = (connection.segment(Side.SERVER, Flag.ACK, piece) for piece in pieces)
    return [*start, *rest, first]


def test_what_waits_behind_a_hole_is_bounded(bench):
    runs = (
        bench.inspect(behind_a_hole(bytes(size) + MARKER, 60_000), rule())
        for size in (10 * MIB + 512 * KIB, 11 * MIB)
    )
    outcomes = [(run.sids, count(run, "stream.out_of_order_overflows") > 0) for run in runs]
    assert outcomes == [([1], False), ([1], True)]


@pytest.mark.long
def test_one_packet_releases_only_so_much(bench, monkeypatch):
    # The buffer doubles as it grows, and at most half of an address space goes to buffers.
    monkeypatch.setattr("tests.limits.capped.MEMORY", 4 << 30)

    def overflow(mebibytes):
        _, response = make.download("gzip", make.gzipped(bytes(mebibytes * MIB)))
        run = bench.inspect(behind_a_hole(response.data, 1400), READS_ALL)
        return count(run, "stream.overflowing_body_bytes")

    assert (overflow(256), overflow(257) > 0) == (0, True)


def test_a_match_spans_at_most_the_window(bench):
    far = 'alert tcp any any -> any any (content:"first"; content:"last"; distance:0; sid:1;)'
    texts = (b"first".ljust(span - 4) + b"last" for span in (64 * KIB, 64 * KIB + 1))
    assert [bench.inspect(talk(7000, asks(text)), far).sids for text in texts] == [[1], []]


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_segments_of_one_byte_are_put_together(bench, order):
    connection = Connection(CLIENT, SERVER)
    opening, data = list(connection.open()), bytes(30_000) + MARKER
    segments = [connection.segment(Side.CLIENT, Flag.ACK, bytes([byte])) for byte in data]
    run = bench.inspect([*opening, *segments[::order]], rule())
    assert (run.sids, run.summary["not_inspected"]) == ([1], {})


def test_message_starts_that_are_too_dense_are_counted(bench):
    def forgotten(turns):
        trade = [asks(b"?"), answers(b"!")] * turns
        return count(bench.inspect(talk(7000, *trade), rule()), "stream.forgotten_anchors")

    assert (forgotten(2048), forgotten(8192) > 0) == (0, True)


@pytest.mark.long
def test_a_flood_of_fragments_stays_within_its_memory(bench):
    flood = (make.fragments(CLIENT, number, bytes(1400))[1] for number in range(40_000))
    run = bench.inspect([*flood, *make.fragments(CLIENT, 50_000, MARKER)], rule())
    assert run.sids == [1]
    assert count(run, "defrag.evicted") + count(run, "defrag.incomplete") == 40_000
    assert 60 * MIB < count(run, "defrag.incomplete") * 2000 < 68 * MIB
