use fastrand::Rng;
use pass_app::fields::*;
use pass_app::{Config, Detection, Parser, Protocol, Skip, Wanted, detect_datagram};

use crate::build::*;
use crate::flow::{CLIENT, Flow, Record, SERVER};
use crate::properties::mutate;
use crate::vocabulary::quic::{crypto, initial};

fn flow() -> Flow {
    Flow::of(Parser::for_datagrams(Protocol::Quic, &Config::default()))
}

fn names(record: &Record) -> Vec<String> {
    record.messages.iter().filter_map(|message| message.get(QuicSni)).collect()
}

fn opening(id: &[u8], name: &str) -> Vec<u8> {
    initial(CLIENT, id, 0, &crypto(0, &client_hello(name)))
}

#[test]
fn both_hellos_are_read_and_nothing_after_them() {
    let first = opening(b"first-id", "ex.com");
    let quic = Detection::Is { protocol: Protocol::Quic, reversed: false };
    assert_eq!(detect_datagram([1, 2], &first), quic);
    assert_eq!(detect_datagram([1, 2], &first[..60]), Detection::Unknown);
    let acknowledged = [vec![3, 0, 0, 0, 0, 0, 0, 0], crypto(0, &server_hello(true))].concat();
    let [client, server] = flow()
        .feed(CLIENT, &first)
        .feed(SERVER, [initial(SERVER, b"first-id", 0, &acknowledged), vec![0x40; 30]].concat())
        .feed(CLIENT, &first)
        .feed(CLIENT, [0x40; 50])
        .close();
    let [hello] = &client.messages[..] else { panic!() };
    hello.expect(QuicVersion, "\0\0\0\x01");
    hello.expect(QuicSni, "ex.com");
    hello.expect(Ja3String, "771,4865-47,0-10-11-43,29,0-1");
    assert!(hello.get(Ja4Hash).unwrap().starts_with("q13d020400_"));
    server.messages[0].expect(Ja3sString, "771,47,43");
    assert_eq!(client.skipped.get(Skip::QuicUnread) + server.skipped.get(Skip::QuicUnread), 0);
}

#[test]
fn a_hello_is_read_once_however_it_is_cut_ordered_and_repeated() {
    let hello = client_hello("ex.com");
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let size = rng.usize(5..60);
        let mut frames: Vec<_> = (0..hello.len())
            .step_by(size)
            .map(|at| crypto(at, &hello[at..hello.len().min(at + size + rng.usize(..9))]))
            .collect();
        frames.extend([frames[0].clone(), vec![1, 0, 0]]);
        rng.shuffle(&mut frames);
        let packets = (0..).zip(frames.chunks(rng.usize(1..4)));
        let packets: Vec<_> =
            packets.map(|(n, frames)| initial(CLIENT, b"id", n, &frames.concat())).collect();
        let mut flow = flow();
        for datagram in packets.chunks(rng.usize(1..3)) {
            flow.feed(CLIENT, datagram.concat());
        }
        assert_eq!(names(&flow.close()[0]), ["ex.com"], "seed {seed}");
    }
}

#[test]
fn a_decoy_hello_does_not_hide_the_next_connections() {
    let [client, _] =
        flow().feed(CLIENT, opening(b"one", "decoy")).feed(CLIENT, opening(b"two", "real")).close();
    assert_eq!(names(&client), ["decoy", "real"]);
    assert_eq!(client.events, [], "a Retry looks the same");
}

#[test]
fn a_hello_that_replaces_an_unanswered_one_is_read_too() {
    let (real, mut flow) = (client_hello("real.example.com"), flow());
    flow.feed(CLIENT, opening(b"id", "decoy"));
    for (number, at) in (1..).zip((0..real.len()).step_by(40)) {
        let piece = &real[at..real.len().min(at + 40)];
        flow.feed(CLIENT, initial(CLIENT, b"id", number, &crypto(at, piece)));
    }
    flow.feed(SERVER, initial(SERVER, b"id", 0, &crypto(0, &server_hello(true))));
    assert!(flow.memory() <= self::flow().memory());
    let [client, _] = flow.feed(CLIENT, opening(b"id", "late")).close();
    assert_eq!(names(&client).last().unwrap(), "real.example.com");
    assert_eq!(client.events[0].0, QuicErrorOnData);
}

#[test]
fn what_cannot_be_read_is_an_event_and_is_counted() {
    let mut forged = opening(b"id", "a");
    forged[40] ^= 1;
    for (datagram, event) in [
        (forged, QuicFailedDecrypt),
        (initial(CLIENT, b"id", 0, &crypto(64 << 10, b"a")), QuicCryptoTooLong),
        (initial(CLIENT, b"id", 0, &[crypto(0, b"a"), crypto(0, b"b")].concat()), QuicErrorOnData),
        (initial(CLIENT, b"id", 0, &[8]), QuicErrorOnData),
    ] {
        let [client, _] = flow().feed(CLIENT, datagram).close();
        assert_eq!((client.events[0].0, client.skipped.get(Skip::QuicUnread)), (event, 1));
    }
}

#[test]
fn nothing_is_decrypted_unless_it_is_wanted() {
    let mut flow = flow();
    flow.wanted = Wanted { fields: [TlsSni].into_iter().collect(), ..Wanted::default() };
    assert!(flow.feed(CLIENT, opening(b"id", "a")).close()[0].messages.is_empty());
}

const GOOGLE: &[u8] = b"\x0dconn-id.Q043\x01hash-of-this\xa0\x01\0\x04CHLO\x03\0\0\0\
    PAD\0\x02\0\0\0SNI\0\x08\0\0\0UAID\x0e\0\0\0--ex.comChrome";

#[test]
fn googles_hello_gives_its_tags() {
    let [client, _] = flow().feed(CLIENT, GOOGLE).close();
    client.messages[0].expect(QuicSni, "ex.com");
    client.messages[0].expect(QuicUserAgent, "Chrome");
    client.messages[0].expect(QuicCyuString, "43,PAD-SNI-UAID");
}

#[test]
fn damage_inside_or_outside_the_encryption_leaves_the_next_connection_readable() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let mut frames = [vec![2, 0, 0, 1, 0, 0, 0], crypto(0, &client_hello("a"))].concat();
        mutate(&mut frames, rng);
        let (mut outer, mut google) = (opening(b"id", "a"), GOOGLE.to_vec());
        mutate(&mut outer, rng);
        mutate(&mut google, rng);
        let mut flow = flow();
        flow.feed(CLIENT, google).feed(CLIENT, initial(CLIENT, b"id", 0, &frames));
        flow.feed(CLIENT, &outer).feed(SERVER, &outer).feed(CLIENT, opening(b"next", "last"));
        assert_eq!(names(&flow.close()[0]).last().unwrap(), "last", "seed {seed}");
    }
}
