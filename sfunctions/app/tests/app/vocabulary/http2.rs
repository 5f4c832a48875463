//! HTTP/2.

use crate::build::gzip;
use crate::http2_wire::*;

pub const OK: (&str, &str) = (":status", "200");

pub fn get(stream: u32, path: &str) -> Vec<u8> {
    headers(stream, END_STREAM, &[(":method", "GET"), (":path", path)])
}

pub fn coded(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    httlib_huffman::encode(text, &mut bytes).unwrap();
    [integer(0x80, 7, bytes.len()), bytes].concat()
}

pub fn vocabulary() -> [Vec<Vec<u8>>; 2] {
    let long = [
        block(&[(":method", "POST"), ("cookie", "a")]),
        vec![0x3f, 9, 0xbe, 0x44],
        coded(b"/a/../b"),
    ]
    .concat();
    let shared = [
        settings(&[0, 1, 0, 0, 1, 0]),
        [
            frame(1, 0x28, 1, &[&[2, 0, 0, 0, 0, 7], &long[..9], b"xx"].concat()),
            frame(9, END_HEADERS, 1, &long[9..]),
        ]
        .concat(),
        data(1, 0, "some"),
        data(3, 8 | END_STREAM, b"\x02padded\0\0"),
        [headers(3, 0, &[OK, ("content-encoding", "gzip")]), data(3, 0, gzip(b"zipped"))].concat(),
        frame(3, 0, 1, &[0, 0, 0, 8]),
        frame(5, END_HEADERS, 1, &[0, 0, 0, 2, 0x82]),
        headers(1, 0, &[(":status", "100")]),
    ];
    let requests = shared.iter().flat_map(|word| [word.clone(), [PREFACE, word].concat()]);
    [requests.chain([get(5, "/")]).collect(), shared.into()]
}
