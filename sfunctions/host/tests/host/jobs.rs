//! What a function is shown.

use pass_host::Tables;
use serde_json::json;

use crate::probe;
use crate::rig::{Connection, LIVE, Rig, SERVER, datagram, entry};

fn echoing(kinds: &str) -> (Rig, Tables, Connection) {
    let mut rig = Rig::new(LIVE);
    rig.host.start("probe", &probe::command(kinds)).unwrap();
    let tables = rig.build([entry(0, json!({"echo": ""}), json!({}))], None).unwrap();
    let connection = Connection::open(&mut rig, &tables, 1);
    (rig, tables, connection)
}

#[test]
fn a_stream_job_has_the_new_bytes_and_the_window() {
    let (mut rig, tables, mut tcp) = echoing("Stream");
    rig.route.owner.tenant = 5;
    let first = rig.run(&tables, &[tcp.say("~ab"), tcp.say("cd"), datagram("unwanted")]);
    assert_eq!((&*first.verdicts, first.details("job")), ("...", vec!["Stream |~abcd"]));
    assert_eq!(first.details("from"), ["10.0.0.1:1 ToServer 192.0.2.1:80 tenant 5"]);

    let (early, late) = (tcp.say("ef"), tcp.say("gh"));
    let second = rig.run(&tables, &[late, early.clone(), early]);
    assert_eq!(second.details("job"), ["Stream ~abcd|efgh"]);
}

#[test]
fn an_alert_on_the_end_of_a_turn_names_the_sender_of_the_bytes() {
    let (mut rig, tables, mut tcp) = echoing("Stream");
    rig.run(&tables, &[tcp.say("~ask")]);
    let outcome = rig.run(&tables, &[tcp.send(SERVER, "~tell")]);
    assert_eq!(outcome.details("job"), ["Stream ~ask|$", "Stream |~tell"]);
    let [closing, answer] = &outcome.alerts[..] else { panic!() };
    assert_eq!((&closing["src_port"], &closing["direction"]), (&json!(1), &json!("to_server")));
    assert_eq!((&answer["src_port"], &closing["flow"]), (&json!(80), &answer["flow"]));
}

#[test]
fn messages_and_bodies_come_in_the_order_of_their_packets() {
    let (mut rig, tables, mut tcp) = echoing("Message Body");
    let frames = [
        tcp.say("POST /a%20b HTTP/1.1\r\n"),
        tcp.say("Host: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"),
        tcp.say("1\r\nc\r\n0\r\n\r\n"),
        tcp.send(SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"),
    ];
    let expected = [
        "Message | +http.uri=/a b",
        "Message | http.uri=/a b +http.host=h",
        "Body |abc$ http.uri=/a b http.host=h",
        "Message | http.uri=/a b http.host=h +http.stat_code=200",
        "Body |ok$ http.uri=/a b http.host=h http.stat_code=200",
    ];
    assert_eq!(rig.run(&tables, &frames).details("job"), expected);
}

#[test]
fn a_stream_and_its_body_take_turns() {
    let (mut rig, tables, mut tcp) = echoing("Stream Body");
    rig.run(&tables, &[tcp.say("PUT / HTTP/1.1\r\nContent-Length: 9\r\n\r\n")]);
    let outcome = rig.run(&tables, &[tcp.say("a"), tcp.say("b")]);
    let new: Vec<_> = outcome
        .details("job")
        .iter()
        .map(|job| (&job[..4], &job.split('|').nth(1).unwrap()[..1]))
        .collect();
    assert_eq!(new, [("Stre", "a"), ("Body", "a"), ("Stre", "b"), ("Body", "b")]);
}

#[test]
fn a_datagram_is_whole_and_may_be_a_message_too() {
    let (mut rig, tables, _) = echoing("Datagram Message");
    let query = b"\x00\x01\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x01a\x02bc\x00\x00\x01\x00\x01";
    let outcome = rig.run(&tables, &[datagram(query)]);
    let whole = format!("Datagram |{}$", query.escape_ascii());
    assert_eq!(outcome.details("job"), ["Message | +dns.query=a.bc", &whole]);
}

#[test]
fn the_engine_parses_what_is_wanted_and_all_for_a_function_it_has_not_met() {
    let rig = Rig::new(LIVE);
    let tables = rig.build([entry(0, json!({}), json!({}))], None).unwrap();
    assert!(tables.wanted().request_bodies);
    rig.start();
    assert!(!tables.wanted().request_bodies);
}

#[test]
fn a_slot_lasts_as_long_as_its_flow() {
    let (mut rig, tables, mut tcp) = echoing("Stream Datagram");
    rig.run(&tables, &[tcp.say("~a")]);
    let outcome = rig.run(&tables, &[tcp.say("b"), datagram("c")]);
    assert_eq!(
        (outcome.details("nth"), outcome.details("slots")),
        (vec!["2", "1"], vec!["1", "2"])
    );
    assert_eq!(rig.status().flows, 2);

    let flush = rig.end_all_flows(&tables);
    assert_eq!((&*flush.verdicts, flush.details("job")), ("", vec!["Stream ~ab|$"]));
    assert_eq!(rig.status().flows, 0);
    assert_eq!(rig.run(&tables, &[datagram("d")]).details("slots"), ["1"]);
    assert_eq!(rig.count("looks"), rig.count("host.jobs"));
}

#[test]
fn a_flush_is_not_shown_to_the_tenant_that_has_its_fid_now() {
    let (mut rig, tables, mut tcp) = echoing("Stream");
    rig.run(&tables, &[tcp.say("~secret")]);
    let next = rig.build([entry(0, json!({"echo": ""}), json!({"tenant": 2}))], Some(&tables));
    assert!(rig.end_all_flows(&next.unwrap()).alerts.is_empty());
}
