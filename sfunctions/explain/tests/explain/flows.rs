//! Causes in a rule's header, and in what the engine can make of a flow.

use pass_decode::build;
use pass_decode::tcp_flags::{ACK, SYN};
use pass_explain::{Cause, Error};

use crate::harness::Frame;
use crate::question::{Question, assert_says, expect, marked, rule};
use crate::wire::{CLIENT, Connection, SERVER, get, talk};

const MARKER: &str = r#"content:"marker";"#;

fn between(client: &str, server: &str, bytes: &str) -> Vec<Frame> {
    Connection::between(client, server, None).send(CLIENT, bytes).close()
}

fn headed(header: &str, options: &str) -> String {
    format!("alert {header} ({options} sid:1;)")
}

#[test]
fn a_rule_that_fires_is_said_to() {
    let answer =
        expect(&rule(MARKER), &talk(&[b"a marker"]), Cause::Fired, &["alerts in packet 4"]);
    assert_eq!((answer.alerts, marked(&answer)), (1, "marker"));
}

#[test]
fn the_flow_with_the_marker_is_found_among_those_that_fit_the_header() {
    let inside = |port| between(&format!("198.51.100.7:{port}"), "10.0.0.5:80", "nothing here");
    let mut frames: Vec<_> = (1000..1020).flat_map(inside).collect();
    frames.extend(between("198.51.100.7:2000", "192.0.2.5:80", "a marker"));
    let mut question = Question::new(&headed("tcp any any -> $HOME_NET any", MARKER));
    question.engine.library.variables.set("HOME_NET", "10.0.0.0/8").unwrap();
    let answer = question.ask(&frames);
    let phrases =
        ["destination 192.0.2.5 lies outside $HOME_NET", "$HOME_NET is 10.0.0.0/8", "--set"];
    assert_says(&answer, Cause::Address, &phrases);
    assert_eq!((answer.flows_seen, answer.flows.len(), marked(&answer)), (21, 1, "marker"));
    let funnel: Vec<_> = answer.conditions.iter().map(|tally| tally.flows).collect();
    assert_eq!(funnel, [21, 20, 20, 0]);
}

#[test]
fn a_source_at_home_is_not_external_and_every_failing_condition_is_named() {
    let rule = headed("tcp $EXTERNAL_NET any -> $HOME_NET 25", MARKER);
    let frames = between("10.0.0.1:1000", "10.0.0.2:80", "marker");
    let phrases = ["source 10.0.0.1 lies outside $EXTERNAL_NET", "$EXTERNAL_NET is !$HOME_NET"];
    let answer = expect(&rule, &frames, Cause::Address, &phrases);
    assert_eq!(answer.flows[0].also_failing, ["destination port 25"]);
}

#[test]
fn addresses_that_fit_the_other_way_round_are_pointed_out() {
    let rule = headed("tcp $EXTERNAL_NET any -> $HOME_NET any", MARKER);
    expect(&rule, &talk(&[b"marker", b"fine"]), Cause::Address, &["the other way round"]);
}

#[test]
fn a_port_outside_the_group() {
    let rule = headed("tcp any any -> any $HTTP_PORTS", MARKER);
    let frames = between("10.0.0.1:1000", "10.0.0.2:8080", "marker");
    expect(&rule, &frames, Cause::Port, &["destination port is 8080", "$HTTP_PORTS is 80"]);
}

#[test]
fn bytes_in_the_other_direction() {
    let rule = rule(&format!("flow:to_server; {MARKER}"));
    expect(&rule, &talk(&[b"hello", b"marker"]), Cause::Direction, &["flow:to_client"]);
}

#[test]
fn another_transport_or_application_protocol() {
    let (from, to) = ("10.0.0.1:1000".parse().unwrap(), "10.0.0.2:999".parse().unwrap());
    let datagram = [build::udp(from, to).payload("marker").ethernet()];
    expect(&rule(MARKER), &datagram, Cause::Protocol, &["udp over IPv4, not tcp"]);
    let tls = headed("tls any any -> any any", MARKER);
    expect(
        &tls,
        &talk(&[&get("/marker", "")]),
        Cause::Protocol,
        &["is http, not tls", "GET /marker"],
    );
    let unanswered = headed("udp any any -> any any", &format!("flow:established; {MARKER}"));
    expect(&unanswered, &datagram, Cause::NotEstablished, &["a packet each way"]);
}

#[test]
fn a_flow_without_its_handshake_is_not_established() {
    let frames = &talk(&[&get("/marker", ""), b"HTTP/1.1 200 OK\r\n\r\n"])[3..];
    let phrases = ["With --set stream.midstream=true, the rule matches this flow"];
    for options in ["flow:established;", "http.uri;"] {
        expect(&rule(&format!("{options} {MARKER}")), frames, Cause::NotEstablished, &phrases);
    }
}

fn with_bad_checksums() -> Vec<Frame> {
    let mut connection = Connection::open(40000);
    let request = get("/marker", "");
    let client = |ahead, bytes: &[u8]| connection.segment(CLIENT, ahead, bytes).bad_checksum();
    let frames = vec![
        client(-1, b"").flags(SYN).ack(0).ethernet(),
        connection.segment(SERVER, -1, b"").flags(SYN | ACK).ethernet(),
        client(0, b"").ethernet(),
        client(0, &request).ethernet(),
    ];
    connection.take();
    [frames, connection.advance(CLIENT, request.len()).signal(SERVER, ACK).take()].concat()
}

#[test]
fn bad_checksums_are_blamed_and_not_what_follows_from_them() {
    let phrases = ["bad in 3 packets", "With -k none, the rule matches this flow"];
    for options in ["flow:established;", "http.uri;"] {
        expect(
            &rule(&format!("{options} {MARKER}")),
            &with_bad_checksums(),
            Cause::BadChecksum,
            &phrases,
        );
    }
}

#[test]
fn two_settings_that_are_needed_together_are_both_named() {
    let phrases = ["With -k none and --set stream.midstream=true, the rule matches"];
    let rule = rule(&format!("http.uri; {MARKER}"));
    expect(&rule, &with_bad_checksums()[2..], Cause::BadChecksum, &phrases);
}

#[test]
fn bad_checksums_in_another_flow_are_not_blamed() {
    let frames = [with_bad_checksums(), between("10.0.0.9:1", "10.0.0.2:80", "TOKEN")].concat();
    expect(&rule(r#"flow:established; content:"token";"#), &frames, Cause::ContentCase, &[]);
}

#[test]
fn a_check_is_judged_on_the_packet_that_has_the_content() {
    let rule = rule(&format!("dsize:<10; {MARKER}"));
    let frames = talk(&[b"hi", b"ho", b"here is the marker"]);
    expect(&rule, &frames, Cause::PacketCheck, &["dsize:<10", "in packet 6, where dsize is 18"]);
    expect(&crate::question::rule("flags:R;"), &frames, Cause::PacketCheck, &["flags is S"]);
}

#[test]
fn limits_that_cut_a_match_short() {
    let long = format!("first{}second", ".".repeat(5000));
    let mut question = Question::new(&rule(r#"content:"first"; content:"second";"#));
    question.engine.config.track.window = 1024;
    assert_says(&question.ask(&talk(&[long.as_bytes()])), Cause::Window, &["stream.window=16kb"]);

    let rule = rule(r#"pcre:"/^(a+)+b|!/";"#);
    expect(&rule, &talk(&[b"aaaaaaaaaaaaaaa!b"]), Cause::Limit, &["pcre.match-limit"]);
}

#[test]
fn a_filter_chooses_among_flows() {
    let frames = [
        between("10.0.0.1:1", "10.0.0.2:80", "marker"),
        between("10.0.0.1:2", "10.0.0.2:80", "MARKER"),
    ]
    .concat();
    let mut question = Question::new(&rule(MARKER));
    let causes: Vec<_> = question.ask(&frames).flows.iter().map(|flow| flow.reason.cause).collect();
    assert_eq!(causes, [Cause::Fired, Cause::ContentCase]);
    question.scope.ends = vec![":80".parse().unwrap(), "10.0.0.1:2".parse().unwrap()];
    assert_says(&question.ask(&frames), Cause::ContentCase, &["10.0.0.1:2 -> 10.0.0.2:80"]);
    question.scope.ends = vec!["10.9.9.9".parse().unwrap()];
    assert_says(&question.ask(&frames), Cause::NoTraffic, &["--flow"]);
}

#[test]
fn a_rule_with_too_many_conditions_is_refused() {
    let question = Question::new(&rule(&MARKER.repeat(200)));
    assert!(matches!(question.try_ask(1, &[]), Err(Error::TooLong(203))));
}

#[test]
fn a_flow_that_is_established_too_soon() {
    let rule = rule(&format!("flow:not_established; {MARKER}"));
    expect(&rule, &talk(&[b"marker"]), Cause::Established, &["already established in packet 4"]);
}

#[test]
fn bytes_after_encryption_has_begun() {
    let new_keys = [&[0, 0, 0, 12, 10, 21][..], &[0; 10]].concat();
    let mut connection = Connection::open(40000);
    connection.send(CLIENT, "SSH-2.0-a\r\n").send(SERVER, "SSH-2.0-b\r\n");
    connection.send(CLIENT, &new_keys).send(SERVER, &new_keys).send(CLIENT, "a marker");
    expect(&rule(MARKER), &connection.close(), Cause::Encrypted, &["encryption-handling=full"]);
}
