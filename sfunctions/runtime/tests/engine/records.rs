//! The records that are no alerts, and what an alert shows of its bytes.

use fastrand::Rng;
use pass_decode::{SECOND, build};
use pass_ids::{Kinds, Logs, fast_lines};
use serde_json::{Value, json};

use crate::harness::{Engine, Frame, Run};
use crate::properties::{EVERYTHING, for_each_seed, scripts};
use crate::random::{mangled, rules};
use crate::wire::{CLIENT, Connection, SERVER, get, response, talk};

const QUIET: &str = r#"alert tcp any any -> any any (content:"never sent"; sid:1;)"#;
const MARKER: &str = r#"alert ip any any -> any any (content:"marker"; sid:1;)"#;
const RESOLVER: ([u8; 4], u16) = ([192, 0, 2, 1], 53);

fn logging(rules: &str, kinds: &[&str], change: impl FnOnce(&mut Logs)) -> Engine {
    Engine::new(rules).with(|config| {
        kinds.iter().for_each(|kind| assert!(config.logs.kinds.add(kind)));
        config.logs.evidence.most_payload = 4096;
        change(&mut config.logs);
    })
}

fn records(kind: &str, frames: &[Frame]) -> Vec<Value> {
    logging(QUIET, &[kind], |_| ()).run(frames).alerts
}

/// The members at these pointers, for each record of a kind.
fn table(run: &Run, kind: &str, pointers: &[&str]) -> Value {
    let row = |record: &Value| -> Value {
        pointers.iter().map(|at| record.pointer(at).cloned()).collect()
    };
    run.alerts.iter().filter(|record| record["event_type"] == kind).map(row).collect()
}

fn datagram(port: u16, bytes: &[u8]) -> Frame {
    build::udp(([10, 0, 0, 1], port).into(), RESOLVER.into()).payload(bytes).ethernet()
}

#[test]
fn a_flow_is_logged_once_with_its_totals_and_its_fate() {
    let frames = talk(&[b"a marker", b"an answer"]);
    let run = logging(MARKER, &["flow"], |_| ()).run(&frames);
    let [_, record] = &run.alerts[..] else { panic!("an alert, then the flow") };
    let sum = |unit: &str| {
        let count = |way| record["flow"][format!("{unit}_{way}")].as_u64().unwrap() as usize;
        count("toserver") + count("toclient")
    };
    assert_eq!((sum("pkts"), sum("bytes")), (frames.len(), frames.concat().len()));
    assert_eq!(record["flow_id"], run.alerts[0]["flow_id"]);
    let members = ["/dest_port", "/flow/state", "/flow/alerted", "/flow/action", "/tcp/tcp_flags"];
    assert_eq!(table(&run, "flow", &members), json!([[80, "closed", true, null, "13"]]));

    let dropped =
        logging(&MARKER.replace("alert", "drop"), &["flow"], |_| ()).inline().run(&frames);
    assert_eq!(table(&dropped, "flow", &["/flow/action"]), json!([["drop"]]));
}

#[test]
fn a_flow_says_why_it_ended() {
    let mut engine = logging(QUIET, &["flow"], |_| ());
    engine.interval = 31 * SECOND;
    let run = engine.run(&[datagram(1, b"x"), datagram(1, b"x")]);
    assert_eq!(table(&run, "flow", &["/flow/reason"]), json!([["timeout"], ["shutdown"]]));
}

#[test]
fn pipelined_requests_get_their_own_responses_and_an_unanswered_one_is_logged_with_its_flow() {
    let requests = [get("/1", ""), get("/2", ""), get("/3", "")].concat();
    let interim = b"HTTP/1.1 100 Continue\r\n\r\n".to_vec();
    let responses = [interim, response("", b"one"), response("", b"second")].concat();
    let run = logging(QUIET, &["http"], |_| ()).run(&talk(&[&requests, &responses]));
    assert_eq!(
        table(&run, "http", &["/tx_id", "/http/url", "/http/status", "/http/length", "/pkt_src"]),
        json!([
            [0, "/1", 200, 3, "wire/pcap"],
            [1, "/2", 200, 6, "wire/pcap"],
            [2, "/3", null, 0, "stream (flow timeout)"]
        ])
    );
}

#[test]
fn requests_beyond_those_that_may_wait_are_logged_early_and_counted() {
    let mut connection = Connection::open(1);
    (0..300).for_each(|number| _ = connection.send(CLIENT, get(&format!("/{number}"), "")));
    let run = logging(QUIET, &["http"], |_| ()).run(&connection.close());
    let urls: Value = (0..300).map(|number| json!([format!("/{number}")])).collect();
    assert_eq!(table(&run, "http", &["/http/url"]), urls);
    assert_eq!(run.count("log.unfinished_transactions"), 300 - 256);
}

/// About `a.example`, whose name the answers point at.
fn dns_response(answers: &[(u8, &[u8])]) -> Vec<u8> {
    let [high, low] = (answers.len() as u16).to_be_bytes();
    let mut message = vec![0, 7, 0x81, 0x80, 0, 1, high, low, 0, 0, 0, 0];
    message.extend(b"\x01a\x07example\0\0\xff\0\x01");
    for (kind, data) in answers {
        message.extend([0xc0, 12, 0, *kind, 0, 1, 0, 0, 0, 60, 0, data.len() as u8]);
        message.extend(*data);
    }
    message
}

fn from_resolver(message: &[u8]) -> Frame {
    build::udp(RESOLVER.into(), ([10, 0, 0, 1], 1).into()).payload(message).ethernet()
}

#[test]
fn a_dns_answer_spells_out_each_kind_of_record() {
    let answers: [(u8, &[u8]); 5] = [
        (1, &[192, 0, 2, 9]),
        (15, b"\0\x0a\x02mx\xc0\x0c"),
        (16, b"\x03one\x03two"),
        (33, b"\0\x01\0\x02\0\x03\xc0\x0c"),
        (65, b"\0\x01\0"),
    ];
    let [record] = &records("dns", &[from_resolver(&dns_response(&answers))])[..] else { panic!() };
    let service = json!({"priority": 1, "weight": 2, "port": 3, "name": "a.example"});
    assert_eq!(
        record["dns"]["grouped"],
        json!({"A": ["192.0.2.9"], "MX": ["mx.a.example"], "TXT": ["one", "two"], "SRV": [service]})
    );
    assert_eq!(
        record["dns"]["answers"][5],
        json!({"rrname": "a.example", "rrtype": "HTTPS", "ttl": 60})
    );
    assert_eq!((&record["dest_port"], &record["dns"]["rrtype"]), (&json!(53), &json!("ANY")));
}

#[test]
fn a_dns_answer_that_is_damaged_or_huge_gives_a_bounded_record() {
    let huge = records("dns", &[from_resolver(&dns_response(&[(5, &b"\xc0\x0c"[..]); 3000]))]);
    assert_eq!(huge[0]["dns"]["partial"], true);
    assert!(huge[0]["dns"]["answers"].as_array().unwrap().len() < 1024);

    let sound = dns_response(&[(6, &[0; 22]), (16, b"\x01a\x01b"), (33, &[0; 7]), (44, &[1; 4])]);
    let mut random = Rng::with_seed(1);
    let mut damaged = || {
        let mut message = sound[..random.usize(27..=sound.len())].to_vec();
        for _ in 0..3 {
            let at = random.usize(4..message.len());
            message[at] = random.u8(..);
        }
        from_resolver(&message)
    };
    let frames: Vec<_> =
        [from_resolver(&sound)].into_iter().chain((0..2000).map(|_| damaged())).collect();
    assert_eq!(records("dns", &frames).len(), frames.len());
}

#[test]
fn a_dropped_flow_is_logged_once_for_each_direction_or_for_every_packet() {
    let (rule, frames) = (MARKER.replace("alert", "drop"), talk(&[b"a marker", b"an answer"]));
    let run =
        |every| logging(&rule, &["drop"], |logs| logs.every_drop = every).inline().run(&frames);
    assert_eq!(
        table(&run(false), "drop", &["/pcap_cnt", "/direction", "/drop/reason", "/drop/ttl"]),
        json!([[4, "to_server", "rules", 64], [5, "to_client", "flow drop", 64]])
    );
    let all = run(true);
    assert_eq!(
        table(&all, "drop", &[]).as_array().unwrap().len(),
        frames.len() - all.forwarded.len()
    );
}

#[test]
fn an_alert_shows_the_stream_up_to_its_match_and_the_packet_that_completed_it() {
    let mut connection = Connection::open(1);
    connection.send(SERVER, "hello").send(CLIENT, "0123456789 mar").send(CLIENT, "ker\t!");
    let frames = [connection.send(CLIENT, "later").close(), vec![datagram(1, b"marker?")]].concat();
    let shown = |most| {
        let engine = logging(MARKER, &[], |logs| {
            (logs.evidence.payload_printable, logs.evidence.most_payload) = (true, most);
        });
        table(&engine.run(&frames), "alert", &["/payload_printable", "/stream"])
    };
    assert_eq!(shown(4096), json!([["0123456789 marker.!", 1], ["marker?", 0]]));
    assert_eq!(shown(8)[0], json!(["9 marker", 1]));
}

#[test]
fn a_tag_logs_the_packet_that_alerted_and_as_many_after_it_as_it_says() {
    let frames = [(1, "x"), (1, "marker"), (2, "x"), (1, "x"), (1, "x"), (1, "x")];
    let frames = frames.map(|(port, text)| datagram(port, text.as_bytes()));
    for (tag, numbers) in [
        ("session", &[2, 4, 5, 6][..]),
        ("session,2,packets", &[2, 4, 5]),
        ("session, packets 1", &[2, 4]),
        ("session,50,bytes", &[2, 4]),
        ("session,0,packets,2,seconds", &[2, 4]),
        ("host,2,packets,src", &[2, 3, 4]),
    ] {
        let rule = MARKER.replace("sid:", &format!("tag:{tag}; sid:"));
        let mut engine = logging(&rule, &[], |logs| logs.tagged_packets = true);
        engine.interval = SECOND;
        let expected: Value = numbers.iter().map(|number| json!([number])).collect();
        assert_eq!(table(&engine.run(&frames), "packet", &["/pcap_cnt"]), expected, "{tag}");
        assert_eq!(Engine::new(&rule).run(&frames).alerts.len(), 1);
    }
}

#[test]
fn community_ids_are_the_same_for_both_directions_and_follow_the_seed() {
    let frames = [datagram(1, b"marker"), from_resolver(b"marker")];
    let ids = |seed| {
        let run = logging(MARKER, &[], |logs| logs.community_seed = seed).run(&frames);
        table(&run, "alert", &["/community_id"])
    };
    let (plain, seeded) = (ids(Some(0)), ids(Some(1)));
    assert!(plain[0] == plain[1] && plain[0] != seeded[0] && plain[0][0].is_string());
    assert_eq!(ids(None), json!([[null], [null]]));
}

#[test]
fn a_fast_line_is_one_line_whatever_its_record_holds() {
    let mut alert = Engine::new(MARKER).run(&[datagram(1, b"marker")]).alerts.remove(0);
    alert["timestamp"] = json!("2025-06-15T15:10:22.000001+0200");
    alert["alert"]["signature"] = json!("two\nlines");
    alert["pass"] = json!({"details": {"event_type": "alert"}});
    let eve = format!("{alert}\n{}\n", json!({"event_type": "flow"}));
    assert_eq!(
        String::from_utf8(fast_lines(eve.as_bytes())).unwrap(),
        "06/15/2025-15:10:22.000001  [**] [1:1:0] two\\nlines [**] [Classification: (null)] \
         [Priority: 3] {UDP} 10.0.0.1:1 -> 192.0.2.1:53\n"
    );
}

#[test]
fn records_are_the_same_on_any_number_of_workers_and_change_no_alert_or_verdict() {
    for_each_seed(|seed, random| {
        let rules = rules(random, EVERYTHING, &["alert", "alert", "alert", "drop"], 20);
        let scripts = scripts(random, 8, true);
        let frames = mangled(random, &scripts);
        let mut engine = Engine::new(&rules).inline_if(seed % 2 == 0).with(|config| {
            config.batch_frames = [7, 60, 2048][seed as usize % 3];
            config.track.tcp_timeouts.established = 400_000_000;
        });
        let plain = engine.run(&frames);
        let logs = &mut engine.config.logs;
        (logs.kinds, logs.evidence.payload, logs.evidence.most_payload) = (Kinds::all(), true, 100);
        let one = engine.run(&frames);
        engine.config.workers = 4;
        assert!(engine.run(&frames).alerts == one.alerts, "seed {seed}");

        let alerts = |run| table(run, "alert", &["/pcap_cnt", "/alert"]);
        assert!(alerts(&one) == alerts(&plain) && one.forwarded == plain.forwarded, "seed {seed}");
        let flows = table(&one, "flow", &[]).as_array().unwrap().len();
        assert_eq!(flows as u64, one.report.flows, "seed {seed}");
        one.alerts.len()
    });
}
