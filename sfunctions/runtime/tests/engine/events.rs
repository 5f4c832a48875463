//! Rules on events and on frames.

use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use serde_json::json;

use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, SERVER, get, response, talk};

/// The names of those among all such events that the frames raise.
fn raised(keyword: &str, names: &[&'static str], frames: &[Frame]) -> Vec<&'static str> {
    let rule =
        |(sid, name)| format!("alert pkthdr any any -> any any ({keyword}:{name}; sid:{sid};)\n");
    let run = Engine::new(&(1..).zip(names).map(rule).collect::<String>()).run(frames);
    run.sids().into_iter().map(|sid| names[sid as usize - 1]).collect()
}

fn v4(protocol: u8, payload: &[u8]) -> Builder {
    build::ip("10.0.0.1".parse().unwrap(), "10.0.0.2".parse().unwrap(), protocol).payload(payload)
}

fn v6(protocol: u8, payload: &[u8]) -> Builder {
    build::ip("2001:db8::1".parse().unwrap(), "2001:db8::2".parse().unwrap(), protocol)
        .payload(payload)
}

#[test]
fn each_fault_of_a_header_raises_its_event_and_no_other() {
    let names: Vec<_> = pass_decode::Event::all().map(pass_decode::Event::name).collect();
    let tcp = |words: u8, options: &[u8]| {
        v4(6, &[&[0; 12][..], &[words << 4], &[0; 7], options].concat())
    };
    let twice =
        |kind: u8| v6(kind, &[[kind, 0, 2, 0, 0, 0, 0, 0], [59, 0, 2, 0, 0, 0, 0, 0]].concat());
    let cases = [
        (tcp(4, &[]), "tcp.hlen_too_small"),
        (tcp(6, &[]), "tcp.invalid_optlen"),
        (tcp(6, &[2, 3, 0, 1]), "tcp.opt_invalid_len"),
        (tcp(6, &[4, 2, 4, 2]), "tcp.opt_duplicate"),
        (v4(6, &[0; 19]), "tcp.pkt_too_small"),
        (v4(17, &[0; 7]), "udp.hlen_too_small"),
        (v4(17, &[0, 1, 0, 1, 0, 7, 0, 0]), "udp.len_invalid"),
        (v4(17, &[0, 1, 0, 1, 0, 9, 0, 0]), "udp.pkt_too_small"),
        (v4(1, &[99; 8]), "icmpv4.unknown_type"),
        (v4(1, &[8; 8]), "icmpv4.unknown_code"),
        (v4(58, &[0; 8]), "ipv4.icmpv6"),
        (v4(47, &[0, 2, 8, 0]), "gre.wrong_version"),
        (v6(58, &[130, 0, 0, 0, 0, 0, 0, 0]), "icmpv6.mld_message_with_invalid_hl"),
        (v6(43, &[59, 0, 0, 0, 0, 0, 0, 0]), "ipv6.rh_type_0"),
        (v6(44, &[59, 0, 0, 0, 0, 0, 0, 1]), "ipv6.exthdr_useless_fh"),
        (twice(43), "ipv6.exthdr_dupl_rh"),
        (v6(59, b"x"), "ipv6.data_after_none_header"),
        (v6(4, &[0x55; 20]), "ipv6.ipv4_in_ipv6_wrong_version"),
        (v6(41, &[0x60; 20]), "ipv6.ipv6_in_ipv6_too_small"),
    ];
    let mut frames = talk(&[b"sound"]);
    frames.extend(cases.iter().map(|(packet, _)| packet.ethernet()));
    assert_eq!(raised("decode-event", &names, &frames), cases.map(|(_, name)| name));
}

fn flow_events(frames: &[Frame]) -> Vec<&'static str> {
    let names: Vec<_> = pass_flow::Event::ALL.iter().map(|event| event.name()).collect();
    raised("engine-event", &names, frames)
}

#[test]
fn a_sound_connection_raises_no_event() {
    assert_eq!(flow_events(&talk(&[&get("/", ""), &response("", b"body")])), [""; 0]);
}

#[test]
fn each_fault_of_a_connection_raises_its_event() {
    let after = |more: &dyn Fn(&Connection) -> Builder| {
        let mut connection = Connection::open(1);
        connection.send(CLIENT, "hello");
        let last = more(&connection).ethernet();
        flow_events(&[connection.take(), vec![last]].concat())
    };
    assert_eq!(after(&|it| it.segment(CLIENT, -5, b"hello")), ["stream.pkt_retransmission"]);
    assert_eq!(
        after(&|it| it.segment(CLIENT, -1, b"xy")),
        ["stream.reassembly_overlap_different_data"]
    );
    assert_eq!(
        after(&|it| it.segment(CLIENT, 9, b"").flags(SYN).ack(0)),
        ["stream.est_syn_resend_diff_seq"]
    );
    assert_eq!(
        after(&|it| it.segment(SERVER, 0, b"").flags(SYN).ack(0)),
        ["stream.est_syn_toclient"]
    );
    assert_eq!(
        after(&|it| it.segment(CLIENT, 0, b"").flags(SYN | ACK)),
        ["stream.est_synack_toserver"]
    );
    assert_eq!(after(&|it| it.segment(SERVER, 0, b"x").flags(RST | ACK)), ["stream.rst_with_data"]);
    assert_eq!(after(&|it| it.segment(CLIENT, 0, b"").flags(0)), ["stream.pkt_broken_ack"]);
    let stray = Connection::open(1).segment(CLIENT, 0, b"").flags(FIN | ACK).ethernet();
    assert_eq!(flow_events(&[stray]), ["stream.fin_but_no_session"]);
}

#[test]
fn detection_tells_when_the_sides_disagree() {
    let request = get("/", "");
    assert_eq!(
        flow_events(&talk(&[&request, b"SSH-2.0-a\r\n"])),
        ["applayer_mismatch_protocol_both_directions"]
    );
    assert_eq!(
        flow_events(&talk(&[&request, &[0xee; 99]])),
        ["applayer_detect_protocol_only_one_direction"]
    );
    assert_eq!(flow_events(&talk(&[&response("", b"")])), ["applayer_wrong_direction_first_data"]);
    assert_eq!(flow_events(&talk(&[&[0xee; 9000]])), ["applayer_proto_detection_skipped"]);
}

#[test]
fn an_event_counts_once_and_with_the_buffers_of_its_own_message() {
    let rules = r#"
alert http any any -> any any (app-layer-event:http.request_chunk_extension; http.uri; content:"/a"; sid:1;)
alert http any any -> any any (app-layer-event:http.request_chunk_extension; http.uri; content:"/b"; sid:2;)
"#;
    let chunked =
        [get("/a", "Transfer-Encoding: chunked\r\n"), b"1;x\r\na\r\n0;y\r\n\r\n".into()].concat();
    assert_eq!(Engine::new(rules).run(&talk(&[&[chunked, get("/b", "")].concat()])).sids(), [1]);
}

const FRAME_RULES: &str = r#"
alert tls any any -> any any (frame:tls.pdu; content:"|17 03 03|"; startswith; sid:1;)
alert tls any any -> any any (frame:data; content:"ab"; startswith; bsize:4; sid:2;)
alert tls any any -> any any (frame:data; content:"cd"; endswith; sid:3;)
alert tls any any -> any any (frame:pdu; content:"cd|17|"; sid:4;)
alert tls any any -> any any (frame:stream; content:"cd|17|"; sid:5;)
alert tls any any -> any any (frame:hdr; content:"ab"; sid:6;)
alert tls any any -> any any (frame:data; content:!"ab"; sid:7;)
"#;

#[test]
fn a_rule_alerts_once_for_each_frame_however_the_stream_is_cut() {
    let records = b"\x16\x03\x03\0\x01\x01\x17\x03\x03\0\x04abcd\x17\x03\x03\0\x05abcde";
    let engines = [Engine::new(FRAME_RULES), Engine::without_prefilter(FRAME_RULES)];
    let (mut frames, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for port in 1..=40 {
        let mut connection = Connection::open(port);
        connection.send_mangled(CLIENT, records, &mut random);
        frames.extend(connection.close());
    }
    for engine in engines {
        let mut sids = engine.run(&frames).sids();
        sids.sort_unstable();
        assert_eq!(sids, [1, 1, 2, 3, 5, 7].map(|sid| [sid; 40]).concat());
    }
}

#[test]
fn an_alert_describes_its_frame() {
    let rule = r#"alert http any any -> any any (frame:http1.request; content:"/b"; sid:1;)"#;
    let (first, second) = (get("/a", ""), get("/b", ""));
    let run = Engine::new(rule).run(&talk(&[&[&first[..], &second].concat()]));
    let frame = json!({
        "type": "request", "id": 2, "direction": "toserver",
        "stream_offset": first.len(), "length": second.len(), "complete": true,
    });
    assert_eq!(run.alerts[0]["frame"], frame);
}

#[test]
fn inline_the_packet_that_completes_a_match_in_a_frame_is_dropped() {
    let rule = r#"drop http any any -> any any (frame:request; content:"/bad"; sid:1;)"#;
    let frames = Connection::open(1).send(CLIENT, "GET /ba").send(CLIENT, "d").take();
    assert_eq!(Engine::new(rule).inline().run(&frames).forwarded, frames[..4]);
}

#[test]
fn tls_frames_go_on_where_raw_rules_have_stopped() {
    let rules = r#"
alert tls any any -> any any (frame:data; content:"late"; bsize:4; sid:1;)
alert tls any any -> any any (content:"late"; sid:2;)
"#;
    let record = |kind: u8, body: &[u8]| {
        [&[kind, 3, 3], &(body.len() as u16).to_be_bytes()[..], body].concat()
    };
    let hello = |kind: u8, suites: &[u8]| {
        let body = [&[3, 3][..], &[0; 33], suites].concat();
        [record(22, &[&[kind, 0, 0, body.len() as u8], &body[..]].concat()), record(20, &[1])]
            .concat()
    };
    let data = [record(23, &[0; 3000]), record(23, b"late").repeat(2)].concat();
    let frames = talk(&[&hello(1, &[0, 2, 0, 47, 1, 0]), &hello(2, &[0, 47, 0]), &data]);
    assert_eq!(Engine::new(rules).run(&frames).sids(), [1, 1]);
}
