"""Protocol messages of a chosen size or number. Each has only the members that its parser reads."""

import struct
import zlib
from collections.abc import Iterator

from demo.messages import with_length
from demo.packets import UDP, Connection, Endpoint, Message, Side, checksum, ip_frame, udp_frame
from tests.command_line import CLIENT, SERVER
from tests.rulehits.certificate import certificate

ETHERNET_BYTES, IP_BYTES, GRE = 14, 20, 47


def asks(data: bytes) -> Message:
    return Message(Side.CLIENT, data)


def answers(data: bytes) -> Message:
    return Message(Side.SERVER, data)


def talk(port: int, *messages: Message, client: Endpoint = CLIENT) -> Iterator[bytes]:
    """A connection that stays open, so that nothing is counted as cut short by its end."""
    connection = Connection(client, SERVER._replace(port=port))
    yield from connection.open()
    for side, data in messages:
        yield from connection.send(side, data)


def laid_out(size: int, *members: tuple[int, bytes]) -> bytes:
    data = bytearray(size)
    for at, value in members:
        data[at : at + len(value)] = value
    return bytes(data)


def lengths(total: int, each: int) -> list[int]:
    """Of lines that add up to `total`. The first takes the rest."""
    lines, rest = divmod(total, each)
    return [each + rest, *[each] * (lines - 1)]


def little(value: int, width: int) -> bytes:
    return value.to_bytes(width, "little")


def fragments(source: Endpoint, number: int, data: bytes) -> list[bytes]:
    """A UDP datagram as its header and its data. `number` is its id."""
    whole = udp_frame(source, SERVER, data)[ETHERNET_BYTES + IP_BYTES :]

    def fragment(flags_and_offset: int, piece: bytes) -> bytes:
        frame = bytearray(ip_frame(source, SERVER, UDP, piece))
        frame[18:22], frame[24:26] = struct.pack("!HH", number, flags_and_offset), bytes(2)
        frame[24:26] = checksum(bytes(frame[ETHERNET_BYTES : ETHERNET_BYTES + IP_BYTES]))
        return bytes(frame)

    return [fragment(0x2000, whole[:8]), fragment(1, whole[8:])]


def in_gre(source: Endpoint, destination: Endpoint, frame: bytes) -> bytes:
    return ip_frame(source, destination, GRE, b"\0\0\x08\0" + frame[ETHERNET_BYTES:])


def gzipped(data: bytes) -> bytes:
    return zlib.compress(data, wbits=31)


def download(coding: str, body: bytes) -> list[Message]:
    head = f"HTTP/1.1 200 OK\r\nContent-Encoding: {coding}\r\nContent-Length: {len(body)}\r\n\r\n"
    return [asks(b"GET / HTTP/1.1\r\nHost: h\r\n\r\n"), answers(head.encode() + body)]


def zstd(window_log: int, data: bytes) -> bytes:
    """One raw block, in a frame that asks for that window."""
    return (
        b"\x28\xb5\x2f\xfd\0"
        + bytes([(window_log - 10) << 3])
        + little(len(data) << 3 | 1, 3)
        + data
    )


def http2(*heads: bytes, ends: bool = True) -> Message:
    """A stream for each block of headers."""

    def frames(stream: int, block: bytes) -> Iterator[bytes]:
        for at in range(0, len(block), 1 << 14):
            piece, is_last = block[at : at + (1 << 14)], at + (1 << 14) >= len(block)
            kind, flags = (9, 0) if at else (1, int(ends))
            yield len(piece).to_bytes(3) + struct.pack("!BBI", kind, flags | 4 * is_last, stream)
            yield piece

    streams = (b"".join(frames(2 * n + 1, b"\x82\x86\x84" + it)) for n, it in enumerate(heads))
    return asks(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0" + b"".join(streams))


def hpack_digits(rest: int) -> bytes:
    """What a number has beyond its full first byte."""
    return bytes([rest]) if rest < 128 else bytes([rest & 127 | 128]) + hpack_digits(rest >> 7)


def hpack_header(length: int, *, is_kept: bool = False) -> bytes:
    """With a name of one byte, and a value of that length, which is over 126."""
    return bytes([is_kept << 6]) + b"\x01x\x7f" + hpack_digits(length - 127) + b"v" * length


def hpack_table_size(size: int) -> bytes:
    return b"\x3f" + hpack_digits(size - 31)


def dns_questions(questions: int) -> bytes:
    return struct.pack("!6H", 1, 0x100, questions, 0, 0, 0) + b"\x01a\0\0\x01\0\x01" * questions


def tls_certificates(length: int) -> bytes:
    """A server's hello, and a message of certificates that has that length."""
    hello = b"\x02" + with_length(3, b"\x03\x03" + bytes(33) + b"\xc0\x2f\0")
    leaf = with_length(3, certificate(b"CN=a", b"CN=b", b"01", b""))
    chain = leaf + with_length(3, bytes(length - 6 - len(leaf)))
    data = hello + b"\x0b" + with_length(3, with_length(3, chain))
    records = (data[at : at + (1 << 14)] for at in range(0, len(data), 1 << 14))
    return b"".join(b"\x16\x03\x03" + with_length(2, record) for record in records)


def ssh_offer(length: int) -> bytes:
    """A KEXINIT whose cookie and lists of algorithms have that length."""
    lists = with_length(4, b"a" * (length - 16 - 32)) + bytes(36)
    return b"SSH-2.0-x\r\n" + with_length(4, b"\x04\x14" + bytes(16) + lists + bytes(9))


def mqtt_publish(length: int) -> bytes:
    """Of that length in all, which is over 16 KiB."""
    rest = length - 4
    size = bytes([rest & 127 | 128, rest >> 7 & 127 | 128, rest >> 14])
    connect = b"\x10\x0d\0\x04MQTT\x04\x02\0\x3c\0\x01c"
    return connect + b"\x30" + size + b"\0\x01t".ljust(rest, b"p")


def sip_request(head: int) -> bytes:
    start, end = b"OPTIONS sip:a@b SIP/2.0\r\nContent-Length: 0\r\nX: ", b"\r\n\r\n"
    return start.ljust(head - len(end), b"x") + end


def dnp3(station: int, transport: int, data: bytes) -> bytes:
    def sealed(block: bytes) -> bytes:
        crc = 0
        for byte in block:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0xA6BC * (crc & 1)
        return block + little(crc ^ 0xFFFF, 2)

    data = bytes([transport]) + data
    blocks = (data[at : at + 16] for at in range(0, len(data), 16))
    header = bytes([5, 0x64, 5 + len(data), 0xC4, station, 0, 1, 0])
    return b"".join(map(sealed, [header, *blocks]))


def dnp3_fragment(length: int) -> bytes:
    data = b"\xc0\x0d".ljust(length, b"\0")
    starts = range(0, length, 249)
    return b"".join(
        dnp3(1, (at == starts[-1]) << 7 | (at == 0) << 6 | n & 63, data[at : at + 249])
        for n, at in enumerate(starts)
    )


def dcerpc(kind: int, flags: int, call: int, body: bytes) -> bytes:
    return (
        bytes([5, 0, kind, flags, 0x10, 0, 0, 0])
        + struct.pack("<HxxI", 16 + len(body), call)
        + body
    )


def dcerpc_bind(contexts: range = range(1)) -> bytes:
    items = (laid_out(44, (0, little(it, 2) + b"\x01"), (4, b"\x07")) for it in contexts)
    return dcerpc(11, 3, 1, laid_out(12, (8, bytes([len(contexts)]))) + b"".join(items))


def dcerpc_requests(count: int, flags: int) -> bytes:
    return dcerpc_bind() + b"".join(dcerpc(0, flags, 2 + n, bytes(12)) for n in range(count))


def dcerpc_call(stub: int) -> bytes:
    starts = range(0, stub, 60_000)
    return dcerpc_bind() + b"".join(
        dcerpc(0, (at == 0) | (at == starts[-1]) << 1, 2, bytes(8 + min(60_000, stub - at)))
        for at in starts
    )


def smb2(code: int, number: int, body: bytes, *, answer: bool = False, tree: int = 0) -> bytes:
    members = (12, bytes([code])), (16, bytes([answer])), (24, little(number, 8))
    return with_length(4, laid_out(64, (0, b"\xfeSMB"), *members, (36, little(tree, 4))) + body)


def smb1_logoffs(count: int) -> bytes:
    """As one chain."""
    links = (b"\x02\x74\0" + little(32 + 7 * n, 2) + b"\0\0" for n in range(1, count))
    last = laid_out(7, (0, b"\x02\xff"))
    return with_length(4, laid_out(32, (0, b"\xffSMB\x74")) + b"".join(links) + last)


def smb_create(number: int, name: str = "f") -> bytes:
    text = name.encode("utf-16-le")
    return smb2(5, number, laid_out(56, (44, b"\x78"), (46, little(len(text), 2))) + text)


def smb_trees(count: int) -> Iterator[Message]:
    for number in range(1, count + 1):
        yield asks(smb2(3, number, laid_out(10, (4, b"\x48"), (6, b"\x02"), (8, b"t"))))
        yield answers(smb2(3, number, laid_out(16, (2, b"\x01")), answer=True, tree=number))


def smb_handles(count: int, name: str = "f") -> Iterator[Message]:
    for number in range(1, count + 1):
        yield asks(smb_create(number, name))
        yield answers(smb2(5, number, laid_out(88, (64, little(number, 16))), answer=True))


def smb_write(number: int, file: int, offset: int, data: bytes) -> Message:
    members = (4, little(len(data), 4)), (8, little(offset, 8)), (16, little(file, 16))
    return asks(smb2(9, 10_000 + number, laid_out(48, (2, b"\x70"), *members) + data))


def smb_behind_a_hole(chunks: int) -> Iterator[Message]:
    """The last write fills the hole."""
    yield from smb_handles(1)
    for number, offset in enumerate([0, *range(2, chunks + 2), 1]):
        yield smb_write(number, 1, offset, b"x")


def smb_upload(name: str) -> list[Message]:
    return [*smb_handles(1, name), smb_write(1, 1, 0, b"x")]


def nfs_record(data: bytes) -> bytes:
    return (1 << 31 | len(data)).to_bytes(4) + data


def nfs_call(number: int, version: int, procedure: int, arguments: bytes) -> bytes:
    call = struct.pack("!10I", number, 0, 2, 100_003, version, procedure, 0, 0, 0, 0) + arguments
    return nfs_record(call)


def nfs_upload(name: str) -> list[Message]:
    """The file is looked up, and then written."""
    root, file = with_length(4, b"root"), with_length(4, b"file")
    lookup = root + with_length(4, name.encode()) + bytes(-len(name) % 4)
    found = struct.pack("!2I20x", 1, 1) + file + bytes(8)
    write = file + struct.pack("!QII", 0, 4, 0) + with_length(4, b"data")
    return [
        asks(nfs_call(1, 3, 3, lookup)),
        answers(nfs_record(found)),
        asks(nfs_call(2, 3, 7, write)),
    ]


def nfs_compound(operations: int) -> bytes:
    return nfs_call(1, 4, 1, struct.pack("!3I", 0, 0, operations) + (24).to_bytes(4) * operations)


def mail(text: bytes, command: bytes = b"") -> list[Message]:
    start = b"EHLO a\r\n" + command + b"MAIL FROM:<a@b>\r\nRCPT TO:<c@d>\r\nDATA\r\n"
    replies = b"250 ok\r\n" * (3 + bool(command)) + b"354 go\r\n"
    return [answers(b"220 hi\r\n"), asks(start), answers(replies), asks(text + b"\r\n.\r\n")]


def nested_multiparts(depth: int) -> bytes:
    level = b"Content-Type: multipart/mixed; boundary=%d.\r\n\r\n--%d.\r\n"
    return b"".join(level % (n, n) for n in range(depth)) + b"\r\ntext"
