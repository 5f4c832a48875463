//! What the parsers allocate and copy.

use allocation_counter::measure;
use pass_app::{Body, Config, Field, Parser, Protocol, Sink, Skip, Wanted};
use pass_decode::Direction;

use crate::build::*;
use crate::flow::{CLIENT, SERVER};
use crate::properties::mutate;
use crate::vocabulary::vocabulary;

/// Keeps only the addresses of the last raw header block and piece of a body.
#[derive(Default)]
struct Addresses {
    block: usize,
    body: usize,
}

impl Sink for Addresses {
    fn seconds(&self) -> u64 {
        crate::build::NOW
    }

    fn wanted(&self) -> Wanted {
        Wanted { facts: Default::default(), ..Wanted::ALL }
    }
    fn field(&mut self, field: Field, value: &[u8]) {
        if field == Field::HttpHeaderRaw {
            self.block = value.as_ptr().addr();
        }
    }
    fn body(&mut self, _: Body, bytes: &[u8], _: usize) {
        self.body = bytes.as_ptr().addr();
    }
    fn begin(&mut self, _: u64, _: usize) {}
    fn select(&mut self, _: u32) {}
    fn begin_file(&mut self, _: &[u8], _: usize) {}
    fn cut_file(&mut self) {}
    fn lose(&mut self, _: u64) {}
    fn set_tx(&mut self, _: u64) {}
    fn publish(&mut self, _: usize) {}
    fn end_body(&mut self, _: Body, _: usize) {}
    fn end(&mut self, _: usize) {}
    fn frame(&mut self, _: usize) {}
    fn event(&mut self, _: Field, _: usize) {}
    fn begin_frame(&mut self, _: Field, _: isize, _: u64) {}
    fn end_frame(&mut self, _: Field, _: usize) {}
    fn skipped(&mut self, _: Skip, _: u64) {}
}

fn parser(protocol: Protocol) -> Parser {
    Parser::for_stream(protocol, &Config::default())
}

#[test]
fn a_parser_is_small_and_can_change_threads() {
    fn size<T: Send>() -> usize {
        size_of::<T>()
    }
    assert!(size::<Parser>() <= 24);
    for protocol in Protocol::ALL {
        assert!(measure(|| drop(parser(protocol))).bytes_max <= 400, "{protocol:?}");
    }
}

#[test]
fn a_whole_head_and_a_plain_body_are_not_copied() {
    let (response, mut sink) = (ok("", b"body"), Addresses::default());
    parser(Protocol::Http).feed(SERVER, &response, &mut sink);
    let start = response.as_ptr().addr();
    assert_eq!([sink.block - start, sink.body - start], [17, response.len() - 4]);
}

#[test]
fn messages_after_the_first_allocate_nothing() {
    for (protocol, direction, message) in [
        (Protocol::Http, CLIENT, b"GET /a/../%41 HTTP/1.1\r\nHost: H\r\n\r\n".to_vec()),
        (Protocol::Http, SERVER, ok("Set-Cookie: a\r\nSet-Cookie: b\r\n", b"body")),
        (Protocol::Http, SERVER, encoded("gzip", &gzip(b"body"))),
        (Protocol::Dns, CLIENT, vector(2, &dns_query("a.b"))),
    ] {
        let (mut parser, mut sink) = (parser(protocol), Addresses::default());
        let mut feed = || {
            for piece in message.chunks(9).chain([&message[..]]) {
                parser.feed(direction, piece, &mut sink);
            }
        };
        feed();
        assert_eq!(measure(feed).count_total, 0);
    }
}

#[test]
fn a_tiny_compressed_body_takes_little_memory_or_is_charged_for_it() {
    // A window of 16 MiB, and a block of as many zeros.
    let brotli = b"\xcf\xff\xff\x7f\xf8\x27\x00\xe2\xb1\x40\x20\xf7\xfe\x1f";
    let (mut parser, mut sink) = (parser(Protocol::Http), Addresses::default());
    let used = measure(|| _ = parser.feed(SERVER, &encoded("br", brotli), &mut sink));
    assert!(sink.body != 0 && used.bytes_max < 1 << 20, "{}", used.bytes_max);

    // A header that names a window of 8 MiB, and the start of a block.
    let zstd = encoded("zstd", b"\x28\xb5\x2f\xfd\x00\x68\x80\x00\x00ab");
    parser.feed(SERVER, &zstd[..zstd.len() - 1], &mut sink);
    assert!(parser.memory() > 8 << 20);
}

#[test]
fn endless_input_takes_bounded_memory() {
    let mut rng = fastrand::Rng::with_seed(1);
    let fillers: [&[u8]; 5] = [b"a", b"\xff", b"A: b\r\n", b" b\r\n", b"HEAD / HTTP/1.1\r\n\r\n"];
    for (protocol, direction) in
        Protocol::ALL.into_iter().flat_map(|p| Direction::BOTH.map(|d| (p, d)))
    {
        for mut start in vocabulary(protocol)[direction as usize].clone() {
            mutate(&mut start, &mut rng);
            start.truncate(rng.usize(..=start.len()));
            let filler = rng.choice(fillers).unwrap();
            let filler = filler.repeat(65536 / filler.len());
            let (mut parser, mut sink) = (parser(protocol), Addresses::default());
            let used = measure(|| {
                for bytes in [&start].into_iter().chain([&filler; 48]) {
                    parser.feed(direction, bytes, &mut sink);
                }
            });
            assert!(used.bytes_max < 1 << 20, "{protocol:?} took {}", used.bytes_max);
        }
    }
}
