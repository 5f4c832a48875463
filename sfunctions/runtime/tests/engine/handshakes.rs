//! Openings and endings of connections that are odd, by accident or by design.

use pass_decode::build;
use pass_decode::tcp_flags::{ACK, FIN, PSH, RST, SYN, URG};

use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, SERVER, get};

const RULE: &str =
    r#"drop http any any -> any any (flow:established; http.uri; content:"/evil"; sid:1;)"#;

fn evil() -> Vec<u8> {
    get("/evil", "")
}

/// The rule fires once, passively and inline, and the end of the request never gets through.
#[track_caller]
fn assert_caught(frames: &[Frame]) {
    assert_eq!(Engine::new(RULE).run(frames).sids(), [1]);
    let inline = Engine::new(RULE).inline().run(frames);
    assert_eq!(inline.sids(), [1]);
    assert!(!inline.forwarded.iter().any(|frame| frame.ends_with(b"\r\n\r\n")));
}

#[test]
fn bytes_that_come_before_the_handshake_is_complete_meet_the_rules_for_established_flows() {
    for (place, flags) in [(1, ACK), (2, PSH)] {
        let mut connection = Connection::open(1);
        let early = connection.segment(CLIENT, 0, &evil()).flags(flags).ack(7).ethernet();
        connection.frames.insert(place, early);
        assert_caught(&connection.send(CLIENT, evil()).close());
    }
}

#[test]
fn so_do_the_bytes_in_a_syn() {
    let mut connection = Connection::open(1);
    connection.frames[0] = connection.segment(CLIENT, -1, &evil()).flags(SYN).ethernet();
    assert_caught(&connection.send(CLIENT, evil()).close());
}

#[test]
fn a_dropped_syn_does_not_silence_the_packets_after_it_that_join_no_stream() {
    let rules = r#"drop tcp any any -> any any (content:"first"; sid:1;)
        alert tcp any any -> any any (content:"second"; sid:2;)"#;
    let connection = Connection::open(1);
    let syn = connection.segment(CLIENT, -1, b"first").flags(SYN).ethernet();
    let stray = connection.segment(CLIENT, 5, b"second").flags(PSH).ethernet();
    let run = Engine::new(rules).inline().run(&[syn, stray]);
    assert_eq!((run.by_frame(), run.forwarded.len()), (vec![(1, 1), (2, 2)], 0));
}

#[test]
fn of_many_syns_the_answered_one_counts() {
    let mut connection = Connection::open(1);
    let syn = |ahead| connection.segment(CLIENT, ahead, b"").flags(SYN).ethernet();
    let (before, after) = (syn(900_000), syn(700_000));
    connection.frames.insert(0, before);
    connection.frames.insert(2, after);
    assert_caught(&connection.send(CLIENT, evil()).close());
}

#[test]
fn a_reset_and_an_unanswered_syn_wipe_neither_a_stream_nor_its_verdict() {
    let (mut connection, request) = (Connection::open(1), evil());
    let wipe = [(1000, RST), (90_000, SYN)]
        .map(|(ahead, flags)| connection.segment(CLIENT, ahead, b"").flags(flags).ethernet());
    connection.send(CLIENT, &request[..7]).frames.extend(wipe.clone());
    connection.push(CLIENT, 0, &request[7..]).frames.extend(wipe);
    assert_caught(&connection.send(CLIENT, &request[7..]).close());
}

#[test]
fn ports_are_reused_after_a_close_or_a_reset_even_with_the_same_numbers() {
    let closed = Connection::open(1).send(CLIENT, get("/fine", "")).close();
    let reset =
        Connection::open(1).send(CLIENT, get("/fine", "")).signal(CLIENT, RST).frames.clone();
    for first in [closed, reset] {
        let run = Engine::new(RULE)
            .run(&[first, Connection::open(1).send(CLIENT, evil()).close()].concat());
        assert_eq!((run.sids(), run.report.flows, run.report.not_inspected.len()), (vec![1], 2, 0));
    }
}

#[test]
fn a_fin_that_the_receiver_ignores_does_not_cut_a_request_in_two() {
    let (mut connection, request) = (Connection::open(1), evil());
    connection.send(CLIENT, &request[..7]).signal(CLIENT, FIN | ACK);
    connection.push(CLIENT, -1, &request[7..]);
    assert_eq!(Engine::new(RULE).run(&connection.frames).sids(), [1]);
    assert_eq!(
        Engine::new(RULE).inline().run(&connection.frames).forwarded,
        connection.frames[..5]
    );
}

#[test]
fn one_side_of_a_connection_is_counted_or_followed() {
    let mut frames = Connection::open(1).send(CLIENT, evil()).frames.clone();
    frames.remove(1);
    let run = Engine::new(RULE).run(&frames);
    assert_eq!(
        (run.alerts.len(), run.count("stream.half_handshake_bytes")),
        (0, evil().len() as u64)
    );
    assert_eq!(
        Engine::new(RULE).with(|config| config.track.pickup.one_sided = true).run(&frames).sids(),
        [1]
    );
}

#[test]
fn a_keep_alive_is_no_conflict() {
    let frames = Connection::open(1)
        .push(CLIENT, -1, b"?")
        .send(CLIENT, "hello")
        .signal(SERVER, ACK)
        .push(CLIENT, -1, b"?")
        .close();
    assert_eq!(Engine::new(RULE).inline().run(&frames).forwarded, frames);
}

#[test]
fn urgent_bytes_and_broken_http2_are_named() {
    let mut connection = Connection::open(1);
    connection
        .send(CLIENT, "PRI * HTTP/2.0\r\n\r\nXX\r\n\r\n")
        .send(SERVER, [0, 0, 0, 4, 0, 0, 0, 0, 0].repeat(9));
    connection.frames.push(connection.segment(CLIENT, 0, b"x").flags(ACK | URG).ethernet());
    let run = Engine::new(RULE).run(&connection.frames);
    assert_eq!((run.count("stream.urgent_packets"), run.count("app.http2_flows")), (1, 1));
}

#[test]
fn an_icmp_error_takes_its_direction_from_the_flow_that_it_quotes() {
    let datagram = build::udp("10.0.0.1:1000".parse().unwrap(), "192.0.2.1:9".parse().unwrap());
    let error = build::icmp("198.51.100.1".parse().unwrap(), "10.0.0.1".parse().unwrap(), 3, 3)
        .payload(datagram.ip());
    let engine = Engine::new("alert icmp any any -> any any (flow:to_client; itype:3; sid:1;)");
    assert_eq!(
        engine.run(&[error.ethernet(), datagram.ethernet(), error.ethernet()]).by_frame(),
        [(1, 3)]
    );
}
