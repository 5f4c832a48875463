//! What a match means in a stream, in a body, and across a message.

use pass_decode::tcp_flags::{ACK, RST};

use crate::harness::Engine;
use crate::wire::{CLIENT, Connection, SERVER, get, gzip, response, talk};

const WINDOW: usize = 64 << 10;

fn tcp(options: &str) -> Engine {
    Engine::new(&format!("alert tcp any any -> any any ({options} sid:1;)"))
}

fn padded(first: &str, padding: usize, last: &str) -> Vec<u8> {
    [first, &".".repeat(padding), last].concat().into()
}

#[test]
fn an_alert_names_the_packet_that_completes_the_match() {
    let frames = Connection::open(1)
        .send(CLIENT, "..mar")
        .send(CLIENT, "ker..")
        .send(CLIENT, "more")
        .close();
    assert_eq!(tcp(r#"content:"marker";"#).run(&frames).by_frame(), [(1, 5)]);
}

#[test]
fn a_match_spans_a_window_and_not_a_byte_more() {
    let (raw, body) = (
        r#"content:"head"; content:"tail"; distance:0;"#,
        r#"file.data; content:"tail"; content:"head";"#,
    );
    for (span, alerts) in [(WINDOW, 1), (WINDOW + 1, 0)] {
        let frames = talk(&[&get("/", ""), &response("", &padded("...head", span - 8, "tail..."))]);
        assert_eq!(tcp(raw).run(&frames).alerts.len(), alerts);
        assert_eq!(tcp(body).run(&frames).alerts.len(), alerts);
    }
}

#[test]
fn a_new_match_uses_no_byte_of_the_one_before() {
    let frames = talk(&[b"GET evil", b"ok", b"GET fine", b"ok", b"GET evil"]);
    assert_eq!(tcp(r#"content:"GET"; content:"evil";"#).run(&frames).by_frame(), [(1, 4), (1, 8)]);
}

#[test]
fn a_regex_looks_back_at_real_bytes_only() {
    let frames = talk(&[b"cat concat", b"ok", b" tomcat"]);
    assert_eq!(tcp(r#"pcre:"/\bcat/"; flowint:n,+,1;"#).run(&frames).by_frame(), [(1, 4)]);
}

#[test]
fn the_buffers_of_a_message_match_any_distance_apart() {
    let body = padded("first", 3 * WINDOW, "second");
    let head = format!("POST /upload HTTP/1.1\r\nContent-Length: {}\r\n\r\n", body.len());
    let frames = talk(&[&[head.as_bytes(), &body].concat()]);
    assert_eq!(
        tcp(r#"http.uri; content:"/upload"; http.request_body; content:"second";"#)
            .run(&frames)
            .sids(),
        [1]
    );
    assert_eq!(
        tcp(r#"file.data; content:"first"; http.request_body; content:"second";"#)
            .run(&frames)
            .sids(),
        [1]
    );
}

#[test]
fn a_long_body_is_inspected_to_its_last_byte_however_it_is_encoded() {
    let (engine, body) =
        (tcp(r#"file.data; content:"marker"; endswith;"#), padded("", 3 << 20, "marker"));
    for reply in [response("", &body), response("Content-Encoding: gzip\r\n", &gzip(&body))] {
        let run = engine.run(&talk(&[&get("/", ""), &reply]));
        assert_eq!((run.sids(), run.report.not_inspected.len()), (vec![1], 0));
    }
}

#[test]
fn a_marker_is_found_wherever_one_job_ends_and_the_next_begins() {
    let rules: String = ["file.data;", "http.request_body;", ""]
        .iter()
        .flat_map(|buffer| (0..400).map(move |index| format!("{buffer} content:\"<{index:03}>\";")))
        .zip(1..)
        .map(|(options, sid)| format!("alert tcp any any -> any any ({options} sid:{sid};)\n"))
        .collect();
    let body: Vec<u8> =
        (0..400).flat_map(|index| padded(&format!("<{index:03}>"), 1454, "")).collect();
    let head = format!("PUT / HTTP/1.1\r\nContent-Length: {}\r\n\r\n", body.len());
    assert_eq!(
        Engine::new(&rules).run(&talk(&[&[head.as_bytes(), &body].concat()])).alerts.len(),
        1200
    );
}

#[test]
fn depth_counts_from_each_turn_each_request_and_each_packet() {
    let engine = tcp(r#"content:"GET /b"; depth:6;"#);
    let split_turn = Connection::open(1)
        .send(CLIENT, "hi")
        .send(SERVER, "ho")
        .send(CLIENT, "GET")
        .send(CLIENT, " /b")
        .close();
    assert_eq!(engine.run(&split_turn).by_frame(), [(1, 7)]);
    assert_eq!(engine.run(&talk(&[&[get("/a", ""), get("/b", "")].concat()])).sids(), [1]);
    assert_eq!(
        engine.run(&Connection::open(1).send(CLIENT, "xx").send(CLIENT, "GET /b").close()).sids(),
        [1]
    );
    assert!(engine.run(&talk(&[b"xxGET /b"])).alerts.is_empty());
}

#[test]
fn a_negation_waits_for_its_range_or_the_end_of_the_turn() {
    let engine = tcp(r#"content:"USER "; content:!"guest"; within:5;"#);
    let run = |rest: &str| {
        engine.run(
            &Connection::open(1)
                .send(CLIENT, "USER gu")
                .send(CLIENT, rest)
                .send(SERVER, "ok")
                .close(),
        )
    };
    assert_eq!(run("est").by_frame(), []);
    assert_eq!(run("ilt").by_frame(), [(1, 5)]);
    assert_eq!(run("y").by_frame(), [(1, 6)]);
    assert_eq!(run("y").alerts[0]["src_ip"], "10.0.0.1");
}

#[test]
fn a_rule_that_names_a_protocol_sees_the_bytes_from_before_it_was_known() {
    let engine = Engine::new(r#"alert smtp any any -> any any (content:"Postfix"; sid:1;)"#);
    let frames = Connection::open(1)
        .send(SERVER, "220 mail Postfix\r\n")
        .send(CLIENT, "EHLO me\r\n")
        .close();
    assert_eq!(engine.run(&frames).sids(), [1]);
}

#[test]
fn no_match_spans_a_gap_and_the_gap_is_counted() {
    let rules = "alert tcp any any -> any any (content:\"marker\"; sid:1;)\nalert tcp any any -> any any (content:\"after\"; sid:2;)";
    let frames = Connection::open(1)
        .send(CLIENT, "mar")
        .advance(CLIENT, 100)
        .send(CLIENT, "ker after")
        .signal(SERVER, ACK)
        .close();
    let run = Engine::new(rules).run(&frames);
    assert_eq!((run.by_frame(), run.count("stream.gap_bytes")), (vec![(2, 6)], 100));
}

#[test]
fn what_waits_behind_a_hole_is_inspected_when_the_flow_ends() {
    let mut connection = Connection::open(1);
    connection.push(CLIENT, 10, b"marker");
    assert_eq!(tcp(r#"content:"marker";"#).run(&connection.frames).by_frame(), [(1, 0)]);
}

#[test]
fn a_repeat_alerts_only_if_its_bytes_differ() {
    let engine = tcp(r#"content:"evil";"#);
    assert_eq!(
        engine
            .run(&Connection::open(1).send(CLIENT, "evil").push(CLIENT, -4, b"evil").close())
            .by_frame(),
        [(1, 4)]
    );
    let run =
        engine.run(&Connection::open(1).send(CLIENT, "good").push(CLIENT, -4, b"evil").close());
    assert_eq!((run.by_frame(), run.count("stream.conflicting_packets")), (vec![(1, 5)], 1));
}

#[test]
fn a_reset_that_the_peer_ignores_hides_nothing() {
    let frames =
        Connection::open(1).send(CLIENT, "mar").signal(CLIENT, RST).send(CLIENT, "ker").close();
    assert_eq!(tcp(r#"content:"marker"; flow:established;"#).run(&frames).sids(), [1]);
}

#[test]
fn a_flow_without_handshake_is_counted_or_picked_up_the_right_way_round() {
    let frames = Connection::open(1).send(SERVER, response("", b"marker")).close();
    let rule = r#"flow:to_client; file.data; content:"marker";"#;
    let ignored = tcp(rule).run(&frames[3..]);
    assert!(ignored.alerts.is_empty() && ignored.count("stream.no_handshake_bytes") == 44);
    assert_eq!(
        tcp(rule).with(|config| config.track.pickup.midstream = true).run(&frames[3..]).sids(),
        [1]
    );
}

#[test]
fn a_flood_of_syns_evicts_the_flood() {
    let mut connection = Connection::open(1);
    connection.send(CLIENT, "mar");
    connection.frames.extend((2..30_000).map(|port| Connection::open(port).frames.swap_remove(0)));
    let frames = connection.send(CLIENT, "ker").close();
    let run =
        tcp(r#"content:"marker";"#).with(|config| config.track.memory_cap = 1 << 20).run(&frames);
    assert!(run.sids() == [1] && run.count("flow.evicted") > 20_000);
}

#[test]
fn a_rule_stops_with_its_protocol() {
    let engine = Engine::new(
        r#"alert http any any -> any any (content:"CONNECT"; content:"inside"; sid:1;)"#,
    );
    let frames =
        talk(&[b"CONNECT a:1 HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n", b"SSH-2.0-inside\r\n"]);
    assert!(engine.run(&frames).alerts.is_empty());
}

#[test]
fn a_raw_negation_is_decided_after_a_head_longer_than_the_window() {
    let request = get("/", &format!("X-Pad: {}\r\n", "p".repeat(20_000)).repeat(7));
    assert_eq!(
        tcp(r#"http.host; content:"example"; pkt_data; content:!"zzzz";"#)
            .run(&talk(&[&request]))
            .sids(),
        [1]
    );
}

#[test]
fn a_body_a_thousand_times_its_size_is_inspected_in_rounds() {
    let reply = response("Content-Encoding: gzip\r\n", &gzip(&padded("first", 40 << 20, "last")));
    let frames = talk(&[&get("/", ""), &reply, &get("/", ""), &reply]);
    for workers in [1, 3] {
        let run = tcp(r#"file.data; content:"first"; file.data; content:"last";"#)
            .with(|config| config.workers = workers)
            .run(&frames);
        assert_eq!((run.sids(), run.report.not_inspected.len()), (vec![1, 1], 0));
    }
}

#[test]
fn decompressors_count_towards_the_memory_cap() {
    let reply = response("Content-Encoding: gzip\r\n", &gzip(b"some body"));
    let half_way = |port| {
        Connection::open(port)
            .send(CLIENT, get("/", ""))
            .send(SERVER, &reply[..reply.len() - 9])
            .frames
            .clone()
    };
    let frames: Vec<_> = (1..400).flat_map(half_way).collect();
    let run = tcp(r#"file.data; content:"marker";"#)
        .with(|config| config.track.memory_cap = 16 << 20)
        .run(&frames);
    assert!(run.count("flow.evicted") > 150);
}

#[test]
fn a_regex_matches_after_any_number_of_false_starts_and_across_packets() {
    let engine = Engine::new(r#"alert tcp any any -> any any (pcre:"/^size:\s*-\d+;/mi"; sid:1;)"#)
        .with(|config| config.batch_frames = 1);
    for (false_starts, gap) in [(0, 0), (3, 3000), (40, 9), (400, 0)] {
        let before = "~".repeat(2000) + &"\nSize: 5; size: -1;".repeat(false_starts) + "\nSIZE:";
        for (last, sids) in [("-12;", &[1][..]), ("12;", &[])] {
            let mut connection = Connection::open(1);
            connection.send(CLIENT, &before).send(CLIENT, " ".repeat(gap + 1)).send(CLIENT, last);
            assert_eq!(engine.run(&connection.close()).sids(), sids, "{false_starts}, {gap}");
        }
    }
}

#[test]
fn a_match_from_an_old_anchor_is_completed_by_a_literal_or_a_regex_far_from_it() {
    for last in [
        r#"content:"end 12"; distance:0;"#,
        r#"pcre:"/end \d\d/";"#,
        r#"content:"end"; pcre:"/^ +12/R";"#,
    ] {
        let engine =
            tcp(&format!(r#"content:"begin"; depth:5; {last}"#)).with(|it| it.batch_frames = 1);
        let mut connection = Connection::open(1);
        for bytes in ["x", "begin", &"~".repeat(9000), "end 1", "2", "3"] {
            connection.send(CLIENT, bytes);
        }
        assert_eq!(engine.run(&connection.close()).sids(), [1], "{last}");
    }
}

#[test]
fn a_hex_number_that_is_cut_after_its_prefix_is_read_whole() {
    for (value, sids) in [(31, &[1][..]), (0, &[])] {
        let engine =
            tcp(&format!(r#"content:"length="; byte_test:0,=,{value},0,relative,string,hex;"#));
        let frames = Connection::open(1).send(CLIENT, "length=0x").send(CLIENT, "1f;").close();
        assert_eq!(engine.with(|it| it.batch_frames = 1).run(&frames).sids(), sids);
    }
}

#[test]
fn a_content_near_the_start_of_a_body_matches_although_the_first_byte_is_lost() {
    let whole = response("", b"_go on");
    let mut connection = Connection::open(1);
    connection.send(CLIENT, get("/", "")).send(SERVER, &whole[..whole.len() - 6]);
    connection.advance(SERVER, 1).send(SERVER, "go on").signal(CLIENT, ACK);
    assert_eq!(tcp(r#"file.data; content:"go"; depth:4;"#).run(&connection.close()).sids(), [1]);
}
