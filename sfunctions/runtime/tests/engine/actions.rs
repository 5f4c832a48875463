//! `pass`, `drop` and `reject`, and what is forwarded inline.

use fastrand::Rng;
use pass_decode::build;

use crate::harness::Engine;
use crate::wire::{CLIENT, Connection, SERVER, get, talk};

const DROP_MARKER: &str = r#"drop tcp any any -> any any (content:"marker"; sid:1;)"#;

#[test]
fn a_stream_drop_condemns_the_rest_of_its_flow_and_its_retransmissions() {
    let frames = Connection::open(1)
        .send(CLIENT, "mar")
        .send(CLIENT, "ker")
        .push(CLIENT, -3, b"ker")
        .send(SERVER, "hm")
        .close();
    let run = Engine::new(DROP_MARKER).inline().run(&frames);
    assert_eq!(run.forwarded, frames[..4]);
    assert_eq!((run.count("drop.rule"), run.count("drop.flow")), (1, 5));
    assert_eq!(run.alerts[0]["alert"]["action"], "blocked");
}

#[test]
fn nothing_is_dropped_unless_inline() {
    let frames = talk(&[b"marker"]);
    let run = Engine::new(DROP_MARKER).run(&frames);
    assert_eq!((&run.alerts[0]["alert"]["action"], run.forwarded), (&"allowed".into(), frames));
}

#[test]
fn the_packet_that_fills_the_hole_before_a_match_is_dropped() {
    let mut connection = Connection::open(1);
    let frames = connection.push(CLIENT, 3, b"ker").push(CLIENT, 0, b"mar").frames.clone();
    assert_eq!(Engine::new(DROP_MARKER).inline().run(&frames).forwarded, frames[..4]);
}

#[test]
fn an_overlap_whose_bytes_differ_is_dropped_and_the_flow_goes_on() {
    let mut frames = Connection::open(1)
        .send(CLIENT, "mar---")
        .push(CLIENT, -3, b"ker")
        .send(CLIENT, "more")
        .close();
    let run = Engine::new(DROP_MARKER).inline().run(&frames);
    frames.remove(4);
    assert_eq!((run.count("drop.conflict"), run.forwarded), (1, frames));
}

#[test]
fn a_packet_rule_drops_its_packet_alone() {
    let mut frames = talk(&[b"12345", b"ok"]);
    let run = Engine::new("drop tcp any any -> any any (dsize:5; sid:1;)").inline().run(&frames);
    frames.remove(3);
    assert_eq!(run.forwarded, frames);
}

#[test]
fn the_last_fragment_of_a_dropped_datagram_stays_dropped() {
    let datagram = build::udp("10.0.0.1:1".parse().unwrap(), "192.0.2.1:2".parse().unwrap())
        .payload("......marker....");
    let mut frames = datagram.fragments(7, 16);
    frames.push(frames[1].clone());
    let run = Engine::new(&DROP_MARKER.replace("tcp", "udp")).inline().run(&frames);
    assert_eq!((run.count("drop.datagram"), run.forwarded), (1, frames[..1].to_vec()));
}

#[test]
fn an_allow_rule_beats_a_default_deny_however_the_request_is_cut() {
    let rules = "pass http any any -> any any (http.uri; content:\"/public/\"; startswith; http.host; content:\"example\"; sid:1;)\n\
                 drop http any any -> any any (flow:to_server; sid:2;)";
    let engine = Engine::new(rules).inline();
    for seed in 0..30 {
        for (uri, sids) in [("/public/a", &[][..]), ("/private/a", &[2])] {
            let mut connection = Connection::open(1);
            connection.send_mangled(CLIENT, &get(uri, ""), &mut Rng::with_seed(seed));
            let frames = connection.close();
            let run = engine.run(&frames);
            assert_eq!(
                (&run.sids()[..], run.forwarded == frames),
                (sids, sids.is_empty()),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn pass_silences_its_own_packet_and_the_rest_of_the_flow() {
    let rules = format!("{DROP_MARKER}\npass tcp any any -> any any (content:\"friend\"; sid:2;)");
    let frames = talk(&[b"marker friend", b"marker"]);
    let run = Engine::new(&rules).inline().run(&frames);
    assert_eq!((run.alerts.len(), run.forwarded), (0, frames));
}

#[test]
fn a_drop_that_is_not_logged_still_drops() {
    let rule = r#"drop udp any any -> any any (content:"x"; threshold:type limit,track by_src,count 1,seconds 9; sid:1;)"#;
    let frame = build::udp("10.0.0.1:1".parse().unwrap(), "192.0.2.1:2".parse().unwrap())
        .payload("x")
        .ethernet();
    let run = Engine::new(rule).inline().run(&[frame.clone(), frame]);
    assert_eq!((run.alerts.len(), run.forwarded.len()), (1, 0));
}

#[test]
fn a_pass_on_a_request_does_not_cover_the_one_before_it() {
    let rules = "pass http any any -> any any (http.uri; content:\"/health\"; sid:1;)\n\
                 drop http any any -> any any (http.uri; content:\"/evil\"; sid:2;)";
    let frames = talk(&[&[get("/evil", ""), get("/health", "")].concat()]);
    let run = Engine::new(rules).inline().run(&frames);
    assert_eq!((run.sids(), run.forwarded), (vec![2], frames[..3].to_vec()));
}
