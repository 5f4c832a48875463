//! An entry's `applications`.

use pass_decode::build;
use serde_json::{Value, json};

use crate::harness::{Engine, Frame, Run};
use crate::http2_wire::{END_STREAM, PREFACE, headers, settings};
use crate::wire::{CLIENT, Connection, SERVER, response, talk};

const MARKER: &str = r#"drop tcp any any -> any any (content:"marker"; sid:1;)"#;

fn engine(rules: Value) -> Engine {
    let mut engine = Engine::new(MARKER).inline();
    engine.document.entries[0].applications = serde_json::from_value(rules).unwrap();
    engine
}

fn counted(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&bytes.len().to_be_bytes()[size_of::<usize>() - width..], bytes].concat()
}

/// In records of at most `record` bytes.
fn hello_in(host: Option<&str>, record: usize) -> Vec<u8> {
    let name = host.map(|host| [&[0], &*counted(2, host.as_bytes())].concat());
    let extension = name.map(|name| [&[0, 0], &*counted(2, &counted(2, &name))].concat());
    let extensions = counted(2, &extension.unwrap_or_default());
    let body = [&[3, 3], &[7; 32][..], &[0, 0, 2, 0x13, 1, 1, 0], &extensions].concat();
    let message = [&[1], &*counted(3, &body)].concat();
    message.chunks(record).flat_map(|part| [&[22, 3, 1], &*counted(2, part)].concat()).collect()
}

fn hello(host: &str) -> Vec<u8> {
    hello_in(Some(host), 1 << 14)
}

fn request(host: &str) -> Vec<u8> {
    format!("GET / HTTP/1.1\r\nHost: {host}\r\n\r\n").into()
}

fn torrent() -> Vec<u8> {
    [b"\x13BitTorrent protocol".as_slice(), &[7; 48]].concat()
}

fn denied(run: &Run) -> Vec<&Value> {
    run.alerts.iter().filter_map(|record| record.get("application")).collect()
}

fn is_denied(engine: &Engine, opening: &[u8]) -> bool {
    let run = engine.run(&talk(&[opening]));
    assert_eq!(run.forwarded.len(), if denied(&run).is_empty() { 7 } else { 3 });
    run.count("drop.policy") == 1
}

#[test]
fn a_host_matches_itself_or_below_a_wildcard_however_it_is_spelt() {
    let engine = engine(json!([{"host": ["a.org", "*.b.org"], "action": "deny"}]));
    for host in ["a.org", "A.Org.", "x.b.org", "x.y.b.org"] {
        assert!(is_denied(&engine, &hello(host)) && is_denied(&engine, &request(host)), "{host}");
    }
    for host in ["x.a.org", "b.org", "xb.org", "a.org.uk"] {
        assert!(!is_denied(&engine, &hello(host)) && !is_denied(&engine, &request(host)), "{host}");
    }
    for host in ["a.org:80", "a.org:x", "c.org\r\nHost: a.org"] {
        assert!(is_denied(&engine, &request(host)), "{host}");
    }
    assert!(is_denied(&engine, b"GET http://a@b@a.org/ HTTP/1.1\r\nHost: c.org\r\n\r\n"));
}

#[test]
fn the_first_rule_that_matches_in_all_its_keys_decides() {
    let engine = engine(json!([
        {"application": ["http"], "category": ["video"], "action": "allow"},
        {"category": ["video"], "action": "deny"},
        {"host": ["*"], "action": "allow"},
        {"application": ["tls", "http"], "action": "deny"},
    ]));
    assert!(!is_denied(&engine, &request("www.youtube.com")));
    assert!(!is_denied(&engine, &hello("example.com")) && !is_denied(&engine, &torrent()));
    assert!(
        is_denied(&engine, &hello_in(None, 99)) && is_denied(&engine, b"GET / HTTP/1.0\r\n\r\n")
    );
    let run = engine.run(&talk(&[&hello("www.youtube.com")]));
    let record = json!({
        "name": "youtube", "category": "video", "protocol": "tls", "host": "www.youtube.com",
        "action": "blocked",
    });
    assert_eq!(denied(&run), [&record]);
}

#[test]
fn no_cutting_gets_round_a_deny_or_past_an_allow() {
    let denying = json!([
        {"host": ["a.org"], "action": "deny"}, {"application": ["bittorrent"], "action": "deny"},
    ]);
    let allowing = json!([
        {"host": ["a.org"], "action": "allow"}, {"application": ["bittorrent"], "action": "allow"},
        {"action": "deny"},
    ]);
    let mut frames = Vec::new();
    for seed in 0..90 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let openings = [hello_in(Some("a.org"), random.usize(1..80)), request("a.org"), torrent()];
        let mut connection = Connection::open(40000 + seed as u16);
        connection.send_mangled(CLIENT, &openings[seed as usize % 3], random);
        frames.extend(connection.send(SERVER, "answer").close());
    }
    let runs = [1, 3].map(|workers| {
        engine(denying.clone())
            .with(|it| (it.workers, it.batch_frames) = (workers, 50))
            .run(&frames)
    });
    assert_eq!((&runs[0].alerts, &runs[0].forwarded), (&runs[1].alerts, &runs[1].forwarded));
    assert_eq!(denied(&runs[0]).len(), 90);
    assert!(!runs[0].forwarded.iter().any(|frame| frame.ends_with(b"answer")));
    assert_eq!(engine(allowing).run(&frames).alerts, [] as [Value; 0]);
}

#[test]
fn each_request_is_judged_and_so_is_the_hello_in_a_tunnel() {
    let engine = engine(json!([{"host": ["a.org"], "action": "deny"}]));
    let connect = b"CONNECT b.org:443 HTTP/1.1\r\nHost: b.org\r\n\r\n";
    for turns in [
        [&*request("b.org"), &response("", b""), &request("a.org")],
        [connect, b"HTTP/1.1 200 OK\r\n\r\n", &hello("a.org")],
    ] {
        assert_eq!(engine.run(&talk(&turns)).forwarded.len(), 5);
    }
}

#[test]
fn each_http2_request_is_judged_by_its_host_or_by_having_none() {
    let engine = engine(json!([
        {"host": ["a.org"], "action": "deny"},
        {"host": ["*"], "action": "allow"},
        {"application": ["http"], "action": "deny"},
    ]));
    let get = |stream, host| headers(stream, END_STREAM, &[(":method", "GET"), host]);
    let opening = [PREFACE, &settings(&[]), &get(1, (":authority", "b.org"))].concat();
    for (host, forwarded) in [
        ((":authority", "c.org"), 9),
        ((":authority", "A.org:80"), 5),
        ((":authority", "b.org:x@a.org"), 5),
        (("host", "a.org"), 5),
        (("accept", "*/*"), 5),
    ] {
        let run = engine.run(&talk(&[&opening, &settings(&[]), &get(3, host)]));
        assert_eq!(run.forwarded.len(), forwarded, "{host:?}");
    }
}

#[test]
fn pop3_is_mail_although_it_opens_like_ftp() {
    let (mut connection, engine) =
        (Connection::open(40000), engine(json!([{"category": ["email"], "action": "deny"}])));
    connection.send(SERVER, "+OK ready\r\n").send(CLIENT, "USER ann\r\n").send(SERVER, "+OK\r\n");
    connection.send(CLIENT, "PASS secret\r\n").send(SERVER, "+OK\r\n").send(CLIENT, "STAT\r\n");
    let run = engine.run(&connection.send(SERVER, "+OK 1 20\r\n").close());
    assert_eq!(denied(&run)[0]["name"], "pop3");
}

#[test]
fn what_fits_nothing_passes_for_twelve_turns_and_is_then_unknown() {
    let ends = ["10.0.0.1:40000", "192.0.2.1:53"].map(|end| end.parse().unwrap());
    let datagrams: Vec<Frame> =
        vec![build::udp(ends[0], ends[1]).payload([0xfe; 99]).ethernet(); 20];
    let engine = engine(json!([{"application": ["unknown"], "action": "deny"}]));
    assert_eq!(engine.run(&datagrams).forwarded.len(), 11);
    assert_eq!(engine.run(&talk(&[&[0xfe; 20 << 10]])).forwarded.len(), 3 + 11);
}

#[test]
fn a_bypass_ends_inspection_after_the_packet_that_identifies() {
    let engine = engine(json!([{"host": ["a.org"], "action": "bypass"}]));
    let sids = |turns: &[&[u8]]| engine.run(&talk(turns)).sids();
    assert_eq!(sids(&[&request("a.org"), &response("", b"marker")]), [] as [u64; 0]);
    assert_eq!(sids(&[&request("b.org"), &response("", b"marker")]), [1]);
    assert_eq!(sids(&[&request("a.org\r\nX: marker")]), [1]);
}

#[test]
fn the_rules_need_no_ids_and_only_log_under_audit() {
    let mut engine = engine(json!([{"application": ["ssh"], "action": "deny"}]));
    engine.document.entries[0].chain.clear();
    assert!(is_denied(&engine, b"SSH-2.0-client\r\n"));

    engine.document.entries[0].audit = true;
    let run = engine.run(&talk(&[b"SSH-2.0-client\r\n"]));
    assert_eq!((run.forwarded.len(), &denied(&run)[0]["action"]), (7, &json!("would_block")));
}

#[test]
fn a_quic_flow_is_judged_by_the_name_in_its_hello() {
    let engine = engine(json!([{"host": ["a.org"], "action": "deny"}]));
    for (host, forwarded) in [("a.org", 0), ("b.org", 1)] {
        let hello =
            [b"\x0dconn-id.Q043\x01CHLO\x01\0\0\0SNI\0\x05\0\0\0", host.as_bytes()].concat();
        let ends = ["10.0.0.1:1000", "192.0.2.1:443"].map(|end| end.parse().unwrap());
        let run = engine.run(&[build::udp(ends[0], ends[1]).payload(&hello).ethernet()]);
        assert_eq!(run.forwarded.len(), forwarded, "{host}");
    }
}
