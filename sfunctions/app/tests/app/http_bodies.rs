use pass_app::fields::*;
use pass_app::{Config, Parser, Protocol, Skip, Status, Wanted};

use crate::build::*;
use crate::flow::{CLIENT, Flow, Record, SERVER, one_side};

const TEXT: &[u8] = b"<p>The quick brown fox jumps over the lazy dog.</p>";
const GET: &str = "GET / HTTP/1.1\r\n\r\n";

fn responses(bytes: impl AsRef<[u8]>) -> Record {
    one_side(Protocol::Http, SERVER, bytes)
}

fn transactions(record: &Record) -> Vec<u64> {
    record.messages.iter().map(|message| message.tx).collect()
}

#[test]
fn pipelined_responses_pair_with_their_requests() {
    let mut flow = Flow::new(Protocol::Http);
    flow.feed(CLIENT, format!("{GET}HEAD / HTTP/1.1\r\n\r\n{GET}{GET}"));
    flow.feed(SERVER, "HTTP/1.1 100 Continue\r\n\r\n").feed(SERVER, ok("", b"first"));
    flow.feed(SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n");
    flow.feed(SERVER, "HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n");
    let [client, server] = flow.feed(SERVER, "HTTP/1.0 200 OK\r\n\r\nto the end").close();
    assert_eq!(transactions(&client), [0, 1, 2, 3]);
    assert_eq!(transactions(&server), [0, 0, 1, 2, 3]);
    assert_eq!(server.messages[1].files, [b"first"]);
    assert_eq!(server.messages[4].files, [b"to the end"]);
}

#[test]
fn chunks_are_joined_and_outrank_a_length() {
    let head = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: Chunked\r\n\r\n";
    let record =
        responses(format!("{head}2;x=y\r\nab\r\nA\n0123456789\n0\r\nT: 1\r\n\r\n{head}plain"));
    assert_eq!(record.messages[0].files, [b"ab0123456789"]);
    assert_eq!(record.skipped.get(Skip::HttpTrailer), 6);
    assert_eq!(record.messages[1].files, [b"plain"]);
}

#[test]
fn compressed_and_mislabelled_bodies_come_out_plain() {
    for (coding, body) in [
        ("gzip", gzip(TEXT)),
        ("deflate", zlib(TEXT)),
        ("deflate", deflate(TEXT)),
        ("deflate", gzip(TEXT)),
        ("deflate, GZIP", gzip(&deflate(TEXT))),
        ("x-gzip", [gzip(&TEXT[..9]), gzip(&TEXT[9..])].concat()),
        ("gzip", TEXT.to_vec()),
        ("deflate", TEXT.to_vec()),
        ("identity", TEXT.to_vec()),
    ] {
        assert_eq!(responses(encoded(coding, &body)).messages[0].files, [TEXT], "{coding}");
    }
    assert_eq!(responses(encoded("gzip", b"x")).messages[0].files, [b"x"]);
}

#[test]
fn a_request_body_is_inflated_and_is_a_file() {
    let record = one_side(Protocol::Http, CLIENT, post("Content-Encoding: gzip\r\n", &gzip(TEXT)));
    assert_eq!(record.messages[0].request_body, TEXT);
    assert_eq!(record.messages[0].files, [TEXT]);
}

#[test]
fn an_unknown_compression_is_counted() {
    assert_eq!(responses(encoded("lzma", TEXT)).skipped.get(Skip::HttpEncoding), 1);
}

#[test]
fn a_bomb_is_cut_off_but_one_layer_never_is() {
    let once = gzip(&vec![0; 6 << 20]);
    let record = responses([encoded("gzip, gzip", &gzip(&once)), encoded("gzip", &once)].concat());
    assert_eq!(record.skipped.get(Skip::HttpBomb), 1);
    assert_eq!(record.messages[0].files[0].len(), 128 * 1100);
    assert_eq!(record.messages[1].files[0].len(), 6 << 20);
}

#[test]
fn nothing_is_inflated_unless_it_is_wanted() {
    let mut flow = Flow::new(Protocol::Http);
    let mut broken = gzip(TEXT);
    broken[28..].fill(0xff);
    assert_eq!(responses(encoded("gzip", &broken)).skipped.get(Skip::HttpBroken), 1);
    flow.wanted = Wanted::default();
    let [_, server] = flow.feed(SERVER, encoded("gzip", &broken)).close();
    assert_eq!(server.skipped.raised().count(), 0);
}

#[test]
fn each_part_with_a_filename_is_a_file() {
    let record = one_side(Protocol::Http, CLIENT, post(FORM_TYPE, FORM));
    assert_eq!(record.messages[0].request_body, FORM);
    assert_eq!(record.messages[0].files, [&b"one\r\n--xy\r"[..], b"two"]);
}

#[test]
fn an_upload_with_no_length_runs_to_the_next_request() {
    let record =
        one_side(Protocol::Http, CLIENT, "POST / HTTP/1.0\r\n\r\nid=1GET /b HTTP/1.0\r\n\r\n");
    assert_eq!(record.messages[0].request_body, b"id=1");
    record.messages[1].expect(HttpRequestLine, "GET /b HTTP/1.0");
}

#[test]
fn junk_between_messages_is_a_body_and_takes_no_number() {
    let record = responses([&ok("", b"a")[..], b"junk", &ok("", b"b")].concat());
    assert_eq!(transactions(&record), [0, 1, 1]);
    assert_eq!(record.messages[1].files, [b"junk"]);
    assert_eq!(record.messages[2].files, [b"b"]);
}

#[test]
fn a_gap_within_a_body_loses_only_its_bytes() {
    let mut flow = Flow::new(Protocol::Http);
    flow.feed(SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nab").gap(SERVER, 2);
    flow.feed(SERVER, "efHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\na")
        .gap(SERVER, 2);
    let [_, server] = flow.feed(SERVER, "\r\n1\r\nd\r\n0\r\n\r\n").close();
    assert_eq!(server.messages[0].files, [b"abef"]);
    assert_eq!(server.messages[1].files, [b"ad"]);
}

#[test]
fn after_any_other_gap_the_next_response_answers_the_last_request() {
    let mut flow = Flow::new(Protocol::Http);
    flow.feed(CLIENT, GET.repeat(3)).feed(SERVER, "HTTP/1.1 200 OK\r\nSer").gap(SERVER, 900);
    let [_, server] = flow.feed(SERVER, "tail").feed(SERVER, ok("", b"c")).close();
    assert_eq!(transactions(&server), [0, 2]);
    assert_eq!(server.messages[1].files, [b"c"]);
}

#[test]
fn tunnels_and_upgrades_switch_protocol_unless_refused() {
    for (method, status, switches) in
        [("CONNECT", 200, true), ("GET", 101, true), ("CONNECT", 407, false)]
    {
        let head = format!("HTTP/1.1 {status} X\r\n\r\n");
        let mut flow = Flow::new(Protocol::Http);
        flow.feed(CLIENT, format!("{method} a:1 HTTP/1.1\r\n\r\n"));
        let [_, server] = flow.feed(SERVER, format!("{head}more")).close();
        assert_eq!(server.stop, switches.then_some(Status::Switch { from: head.len() }));
    }
}

#[test]
fn a_file_is_named_by_its_header_or_else_by_its_path() {
    let mut flow = Flow::new(Protocol::Http);
    flow.feed(CLIENT, "GET /a/../b%3f.exe?c.txt HTTP/1.1\r\n\r\nGET /d HTTP/1.1\r\n\r\n");
    flow.feed(SERVER, ok("", b"one"));
    let named = ok("Content-Disposition: attachment; filename=\"e.pdf\"\r\n", b"two");
    let [_, server] = flow.feed(SERVER, &named[..named.len() - 1]).close();
    let files = server.messages.iter().flat_map(|message| &message.file_facts);
    let files: Vec<_> = files.map(|file| (&*file.name, file.is_cut)).collect();
    assert_eq!(files, [("/b?.exe", false), ("e.pdf", true)]);
}

#[test]
fn brotli_and_zstd_come_out_plain_also_when_mislabelled() {
    let long = [TEXT, &counting(60_000)].concat();
    for text in [TEXT, &long, b"<b>"] {
        for (coding, body) in [
            ("br", brotli(text)),
            ("zstd", zstd(text)),
            ("zstd", [zstd(&text[..1]), zstd(&text[1..])].concat()),
            ("gzip, br", brotli(&gzip(text))),
            ("br", text.to_vec()),
            ("zstd", text.to_vec()),
        ] {
            let record = responses(encoded(coding, &body));
            assert!(record.messages[0].files == [text], "{coding}, {} bytes", body.len());
        }
    }
    assert!(responses(encoded("br", &brotli(b""))).messages[0].files.is_empty());
    assert!(responses(encoded("zstd", &zstd(b""))).messages[0].files.is_empty());
}

#[test]
fn brotli_and_zstd_stop_at_the_limits_on_ratio_and_size() {
    for (coding, body) in [("br", BROTLI_ZEROS.to_vec()), ("zstd", zstd(&vec![0; 1 << 20]))] {
        let record = responses(encoded(coding, &body));
        assert_eq!(record.skipped.get(Skip::HttpBomb), 1);
        assert!(record.messages[0].files[0].len() <= body.len().next_multiple_of(64) * 1100);
        assert!(record.messages[0].file_facts[0].is_cut);

        let config = Config { max_inflated: 1000, ..Config::default() };
        let mut flow = Flow::of(Parser::for_stream(Protocol::Http, &config));
        let [_, record] = flow.feed(SERVER, encoded(coding, &body)).close();
        assert_eq!(record.messages[0].files[0].len(), 1000);
    }
}

#[test]
fn damaged_brotli_shows_in_one_piece_all_that_it_shows_in_many() {
    let body = |record: &Record| record.messages[0].files.concat();
    assert_eq!(body(&responses(encoded("br", BROTLI_PAGE))), PAGE);
    for seed in 0..500 {
        let mut damaged = [&brotli(&counting(30))[..], BROTLI_PAGE][seed as usize % 2].to_vec();
        crate::properties::mutate(&mut damaged, &mut fastrand::Rng::with_seed(seed));
        let (response, mut flow) = (encoded("br", &damaged), Flow::new(Protocol::Http));
        response.chunks(1).for_each(|byte| _ = flow.feed(SERVER, byte));
        assert!(body(&responses(&response)).starts_with(&body(&flow.close()[1])), "seed {seed}");
    }
}

#[test]
fn an_upload_that_only_claims_to_be_multipart_is_one_whole_file() {
    let upload = post(FORM_TYPE, b"MZ\r\n--xy and the rest\r\n");
    for size in [1, upload.len()] {
        let mut flow = Flow::new(Protocol::Http);
        upload.chunks(size).for_each(|piece| _ = flow.feed(CLIENT, piece));
        let [client, _] = flow.close();
        assert_eq!(client.messages[0].files, [b"MZ\r\n--xy and the rest\r\n"]);
        assert!(!client.messages[0].file_facts[0].is_cut);
    }
}

#[test]
fn brotli_with_the_largest_window_is_decoded_as_that_grows() {
    let (text, mut body) = (counting(2000), brotli(&counting(2000)));
    // A window of 16 MiB, and an empty block of metadata.
    body.splice(..1, [0x6f, 0]);
    for size in [1, 100, 1 << 20] {
        let mut flow = Flow::new(Protocol::Http);
        encoded("br", &body).chunks(size).for_each(|piece| _ = flow.feed(SERVER, piece));
        assert!(flow.close()[1].messages[0].files == [&text[..]], "{size}");
    }
}
