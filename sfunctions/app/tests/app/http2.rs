use pass_app::fields::*;
use pass_app::{Detection, Field, Protocol, Skip, detect_stream};

use crate::build::gzip;
use crate::flow::{CLIENT, Flow, Record, SERVER, one_side};
use crate::http2_wire::*;
use crate::vocabulary::http2::{OK, coded, get};

fn client(frames: &[Vec<u8>]) -> Record {
    one_side(Protocol::Http2, CLIENT, [PREFACE, &frames.concat()].concat())
}

fn server(frames: &[Vec<u8>]) -> Record {
    one_side(Protocol::Http2, SERVER, frames.concat())
}

fn events(record: &Record) -> Vec<Field> {
    record.events.iter().map(|&(event, _)| event).collect()
}

#[test]
fn either_side_names_the_protocol() {
    let is_http2 = Detection::Is { protocol: Protocol::Http2, reversed: false };
    assert_eq!(detect_stream([1, 2], [PREFACE, b""]), is_http2);
    assert_eq!(detect_stream([1, 2], [b"", &settings(&[0; 6])]), is_http2);
    assert_ne!(detect_stream([1, 2], [b"", &settings(&[0; 5])]), is_http2);
}

#[test]
fn a_request_fills_the_buffers_of_http() {
    let request = [
        (":method", "GET"),
        (":path", "/a/../%41"),
        (":authority", "Ex.com:81"),
        ("cookie", "a=1"),
        ("user-agent", "u"),
        ("cookie", "b=2"),
    ];
    let message = &client(&[headers(1, END_STREAM, &request)]).messages[0];
    message.expect(HttpUri, "/A");
    message.expect(HttpRequestLine, "GET /a/../%41 HTTP/2\r\n");
    message.expect(HttpHost, "ex.com");
    message.expect(HttpCookie, "a=1; b=2");
    message.expect(HttpUserAgent, "u");
    message.expect(
        HttpHeader,
        ":method: GET\r\n:path: /a/../%41\r\n:authority: Ex.com:81\r\nuser-agent: u\r\n",
    );
    assert_eq!(message.all(HttpRequestHeader)[3], "cookie: a=1");
}

#[test]
fn headers_come_from_both_tables() {
    let (method_get, newest) = (0x82, 0xbe);
    let record = client(&[get(1, "/first"), frame(1, END_HEADERS, 3, &[method_get, newest])]);
    record.messages[1].expect(HttpRequestLine, "GET /first HTTP/2\r\n");
}

#[test]
fn any_text_survives_the_huffman_code() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let (is_plain, len) = (rng.bool(), rng.usize(1..9));
        let byte = |_| if is_plain { rng.alphanumeric() as u8 } else { rng.u8(..) };
        let text: Vec<u8> = (0..len).map(byte).collect();
        let record = client(&[frame(1, END_HEADERS, 1, &[vec![0x04], coded(&text)].concat())]);
        assert!(record.messages[0].fields.contains(&(HttpUriRaw, text.clone())), "{text:?}");
    }
}

#[test]
fn interleaved_streams_keep_their_bodies_and_their_requests_names() {
    let mut flow = Flow::new(Protocol::Http2);
    flow.feed(CLIENT, [PREFACE, &get(1, "/one"), &get(3, "/two?x")].concat());
    let zipped = gzip(b"second");
    let frames = [
        headers(3, 0, &[OK, ("content-encoding", "gzip")]),
        headers(1, 0, &[(":status", "103")]),
        headers(1, 0, &[OK]),
        data(3, 0, &zipped[..12]),
        data(1, 8, b"\x03firxxx"),
        data(3, END_STREAM, &zipped[12..]),
        data(1, END_STREAM, "st"),
    ];
    let [_, responses] = flow.feed(SERVER, frames.concat()).close();
    let files = responses.messages.iter().filter(|message| !message.files.is_empty());
    let files: Vec<_> =
        files.map(|it| (it.tx, &it.file_facts[0].name[..], &it.files[0][..])).collect();
    assert_eq!(files, [(1, "/two", &b"second"[..]), (0, "/one", b"first")]);
}

#[test]
fn trailers_give_single_headers_only() {
    let record = server(&[headers(1, 0, &[OK]), headers(1, END_STREAM, &[("grpc-status", "0")])]);
    record.messages[1].expect(HttpResponseHeader, "grpc-status: 0");
    assert_eq!(record.messages[1].get(HttpHeaderNames), None);
}

#[test]
fn padding_a_head_hides_neither_its_path_nor_later_requests() {
    let filler = "x".repeat(4000);
    let bomb = [block(&[("a", &filler)]), vec![0xbe; 5000], block(&[(":path", "/late")])].concat();
    let record = client(&[frame(1, END_HEADERS, 1, &bomb), frame(1, END_HEADERS, 3, &[0xbe])]);
    record.messages.iter().for_each(|message| message.expect(HttpUri, "/late"));
    assert!(record.messages[0].get(HttpHeader).unwrap().len() < 140_000);
    assert_eq!(events(&record), [Http2HeadTooLong]);
}

#[test]
fn small_frames_cannot_go_on_growing_into_large_heads() {
    let mut frames = vec![headers(1, END_STREAM, &[("cookie", &"x".repeat(4000))])];
    frames.extend((1..1000).map(|n| frame(1, END_HEADERS | END_STREAM, 2 * n + 1, &[0xbe])));
    frames.push(get(9999, "/plain"));
    let record = client(&frames);
    let cookies = record.messages.iter().filter_map(|message| message.get(HttpCookie));
    assert!(cookies.map(|cookie| cookie.len()).sum::<usize>() < 400_000);
    assert!(record.skipped.get(Skip::HttpHead) > 3_000_000);
    record.messages[1000].expect(HttpUri, "/plain");
}

#[test]
fn after_a_lost_head_old_entries_are_missing_and_not_wrong() {
    let mut flow = Flow::new(Protocol::Http2);
    flow.feed(CLIENT, [PREFACE, &get(1, "/old")].concat()).gap(CLIENT, 40);
    let later = [vec![0xbe], block(&[("user-agent", "u")])].concat();
    let [record, _] =
        flow.feed(CLIENT, [b"rest", &frame(1, END_HEADERS, 5, &later)[..]].concat()).close();
    assert_eq!(record.messages[1].get(HttpUri), None);
    record.messages[1].expect(HttpUserAgent, "u");
    assert_eq!([Skip::Http2, Skip::Http2Heads].map(|why| record.skipped.get(why)), [1, 1]);
}

#[test]
fn the_body_of_a_stream_that_was_crowded_out_is_still_read() {
    let mut frames: Vec<_> = (0..1001).map(|n| headers(2 * n + 1, 0, &[])).collect();
    frames.push(data(1, END_STREAM, "late"));
    let record = client(&frames);
    assert_eq!(record.messages.last().unwrap().request_body, b"late");
    assert_eq!(record.skipped.get(Skip::Http2Streams), 2);
}

#[test]
fn a_reset_ends_both_directions() {
    let mut flow = Flow::new(Protocol::Http2);
    flow.feed(SERVER, [headers(1, 0, &[OK]), data(1, 0, "half")].concat());
    flow.feed(CLIENT, [PREFACE, &frame(3, 0, 1, &[0, 0, 0, 8])].concat())
        .feed(SERVER, settings(&[]));
    let response = &flow.records[1].messages[0];
    assert!(response.end.is_some() && response.file_facts[0].is_cut);
}

#[test]
fn each_fault_raises_its_event() {
    for (frames, event) in [
        (vec![frame(8, 0, 0, &[1])], Http2InvalidFrameLength),
        (vec![data(1, 8, [9, 0])], Http2InvalidFrameData),
        (vec![frame(1, END_HEADERS, 1, &[0x40, 5, b'a'])], Http2InvalidHeader),
        (vec![frame(1, END_HEADERS, 1, &[0xff])], Http2InvalidHeader),
        (vec![get(3, "/"), get(1, "/")], Http2StreamIdReuse),
        (vec![headers(1, 0, &[(":authority", "a"), ("host", "b")])], Http2AuthorityHostMismatch),
        (vec![headers(1, 0, &[(":authority", "u:p@a")])], Http2UserInfoInUri),
    ] {
        assert_eq!(events(&client(&frames)), [event]);
    }
    assert_eq!(
        events(&one_side(Protocol::Http2, CLIENT, "PRI * HTTP/2.1")),
        [Http2InvalidClientMagic]
    );
}
