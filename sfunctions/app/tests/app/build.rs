//! Messages for the tests.

use std::io::Write;

use flate2::write::{DeflateEncoder, ZlibEncoder};
use flate2::{Compression, GzBuilder};

/// When the packets come: the first second of 2026.
pub const NOW: u64 = 1_767_225_600;

/// `bytes` after their length in `width` bytes.
pub fn vector(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_be_bytes()[8 - width..], bytes].concat()
}

pub fn gzip(plain: &[u8]) -> Vec<u8> {
    let builder = GzBuilder::new().extra([1, 2, 3]).filename("name").comment("comment");
    let mut encoder = builder.write(Vec::new(), Compression::default());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

pub fn zlib(plain: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

pub fn deflate(plain: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn with_length(head: &str, body: &[u8]) -> Vec<u8> {
    [format!("{head}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

pub fn post(headers: &str, body: &[u8]) -> Vec<u8> {
    with_length(&format!("POST / HTTP/1.1\r\n{headers}"), body)
}

pub fn ok(headers: &str, body: &[u8]) -> Vec<u8> {
    with_length(&format!("HTTP/1.1 200 OK\r\n{headers}"), body)
}

pub fn encoded(coding: &str, body: &[u8]) -> Vec<u8> {
    ok(&format!("Content-Encoding: {coding}\r\n"), body)
}

pub const FORM_TYPE: &str = "Content-Type: multipart/form-data; boundary=\"xyz\"\r\n";
pub const FORM: &[u8] =
    b"--xyz\r\nContent-Disposition: form-data; name=\"filename\"\r\n\r\nvalue\r\n\
    --xyz\r\nContent-Disposition: form-data; name=a; filename=\"a\"\r\n\r\none\r\n--xy\r\r\n\
    --xyz\ncontent-disposition: form-data;\n filename*=b\n\ntwo\n--xyz--\r\n";

/// A name as it is on the wire, less its last byte.
pub fn labels(name: &str) -> Vec<u8> {
    name.split('.').flat_map(|label| vector(1, label.as_bytes())).collect()
}

/// A query with id 0x1234 for the addresses of `names`, which are as on the wire.
pub fn dns_questions(names: &[&[u8]]) -> Vec<u8> {
    let mut message = vec![0x12, 0x34, 1, 0, 0, names.len() as u8, 0, 0, 0, 0, 0, 0];
    names.iter().for_each(|name| message.extend([name, &[0, 1, 0, 1][..]].concat()));
    message
}

pub fn dns_query(name: &str) -> Vec<u8> {
    dns_questions(&[&[labels(name), vec![0]].concat()])
}

pub fn dns_response(name: &str) -> Vec<u8> {
    let mut message = dns_query(name);
    message[2] |= 0x80;
    message
}

pub fn record(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind, 3, 3], vector(2, body)].concat()
}

/// Handshake messages in records of at most `size` bytes.
pub fn handshake(messages: &[u8], size: usize) -> Vec<u8> {
    messages.chunks(size).flat_map(|part| record(22, part)).collect()
}

pub fn change_cipher() -> Vec<u8> {
    [record(20, &[1]), record(22, &[0xee; 40])].concat()
}

pub fn application_data(len: usize) -> Vec<u8> {
    record(23, &vec![0xaa; len])
}

pub fn extension(kind: u16, body: &[u8]) -> Vec<u8> {
    [kind.to_be_bytes().to_vec(), vector(2, body)].concat()
}

pub fn hello(kind: u8, ciphers_and_compression: &[u8], extensions: &[u8]) -> Vec<u8> {
    let body = [&[3, 3], &[b'r'; 32][..], &[0], ciphers_and_compression, &vector(2, extensions)];
    [vec![kind], vector(3, &body.concat())].concat()
}

/// Offers TLS 1.3, with GREASE everywhere.
pub fn client_hello(name: &str) -> Vec<u8> {
    let extensions = [
        extension(0x1a1a, &[]),
        extension(0, &vector(2, &[vec![0], vector(2, name.as_bytes())].concat())),
        extension(10, &vector(2, &[0x2a, 0x2a, 0, 29])),
        extension(11, &vector(1, &[0, 1])),
        extension(43, &vector(1, &[0x0a, 0x0a, 3, 4, 3, 3])),
    ];
    hello(1, &[vector(2, &[0x0a, 0x0a, 0x13, 1, 0, 47]), vec![1, 0]].concat(), &extensions.concat())
}

pub fn server_hello(tls_1_3: bool) -> Vec<u8> {
    hello(2, &[0, 47, 0], &if tls_1_3 { extension(43, &[3, 4]) } else { Vec::new() })
}

pub fn certificates(chain: &[&[u8]]) -> Vec<u8> {
    let list: Vec<u8> = chain.iter().flat_map(|der| vector(3, der)).collect();
    [vec![11], vector(3, &vector(3, &list))].concat()
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let length = if body.len() < 0x80 { vec![] } else { vec![0x81] };
    [vec![tag], length, vector(1, &body)].concat()
}

/// An unsigned certificate with serial 0x80ab, from `C=FR, CN=issuer` to `C=FR, CN=subject`.
pub fn certificate() -> Vec<u8> {
    certificate_for(["250101000000Z"; 2])
}

pub fn certificate_for(validity: [&str; 2]) -> Vec<u8> {
    let attribute = |id: u8, text: &[u8]| {
        der(0x31, &[&der(0x30, &[&der(6, &[&[0x55, 4, id]]), &der(0x0c, &[text])])])
    };
    let name = |common: &[u8]| der(0x30, &[&attribute(6, b"FR"), &attribute(3, common)]);
    let algorithm = der(0x30, &[&der(6, &[&[0x2b, 0x65, 0x70]])]);
    let ([from, to], bits) =
        (validity.map(|time| der(0x17, &[time.as_bytes()])), der(3, &[&[0, 1]]));
    let (serial, validity) = (der(2, &[&[0, 0x80, 0xab]]), der(0x30, &[&from, &to]));
    let key = der(0x30, &[&algorithm, &bits]);
    let signed =
        der(0x30, &[&serial, &algorithm, &name(b"issuer"), &validity, &name(b"subject"), &key]);
    der(0x30, &[&signed, &algorithm, &bits])
}

pub fn ssh_packet(message: u8) -> Vec<u8> {
    vector(4, &[4, message, 0, 0, 0, 0])
}

/// Its lists are `a` to `j`.
pub fn ssh_offer() -> Vec<u8> {
    let lists: Vec<u8> = (b'a'..=b'j').flat_map(|name| vector(4, &[name])).collect();
    vector(4, &[&[4, 20], &[b'c'; 16][..], &lists, &[0; 9]].concat())
}

pub fn smb2(reply: bool) -> Vec<u8> {
    vector(4, &[b"\xfeSMB", &[0; 12][..], &[reply.into()], &[0; 47]].concat())
}

/// Brotli that stores its blocks as they are.
pub fn brotli(bytes: &[u8]) -> Vec<u8> {
    // The size of the window, and an empty block of metadata to end the byte.
    let mut packed = vec![0x0c];
    for block in bytes.chunks(1 << 16) {
        let header = (block.len() as u32 - 1) << 3 | 1 << 19;
        packed.extend(header.to_le_bytes()[..3].iter().chain(block));
    }
    [packed, vec![3]].concat()
}

pub const PAGE: &[u8] =
    b"<html><body>the words of a page, and the words of another page</body></html>";
/// What the reference encoder makes of that, and of a mebibyte of zeros.
pub const BROTLI_PAGE: &[u8] =
    b"\x13\x4b\x00\x80\x8c\x94\xa9\xeb\x53\x82\x84\xd1\x55\x19\x9a\xc7\xd8\xf8\x03\xf9\
    \xc6\xb5\x8e\xc0\xc6\xd8\xd9\xd2\x10\x9a\x41\xba\xa1\x61\x71\x7a\xb6\x03\x49\x7c\
    \x2a\x63\x20\x19\xe0\x23\x04";
pub const BROTLI_ZEROS: &[u8] =
    b"\xa3\xff\xff\x83\x7f\x02\x20\x1e\x0b\x04\x72\xef\x0f\xea\xff\xff\xf0\x4f\x00\xc4\
    \x61\x11\x80\xee\xfd\x01";

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 1).unwrap()
}

/// Text that compresses, but not without end.
pub fn counting(numbers: u64) -> Vec<u8> {
    (0..numbers).flat_map(|n| format!("{} ", n * n % 9973).into_bytes()).collect()
}
