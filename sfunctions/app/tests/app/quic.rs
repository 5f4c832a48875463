use aes_gcm::aes::Aes128;
use aes_gcm::aes::cipher::BlockCipherEncrypt;
use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use fastrand::Rng;
use hkdf::Hkdf;
use pass_app::fields::*;
use pass_app::{Config, Detection, Parser, Protocol, Skip, Wanted, detect_datagram};
use pass_decode::Direction;
use sha2::Sha256;

use crate::build::*;
use crate::flow::{CLIENT, Flow, Record, SERVER};
use crate::properties::mutate;

const SALT: &[u8] =
    b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a";

fn expand<const N: usize>(secret: &Hkdf<Sha256>, label: &str) -> [u8; N] {
    let label = vector(1, format!("tls13 {label}").as_bytes());
    let mut out = [0; N];
    secret.expand(&[&[0, N as u8], &label[..], &[0]].concat(), &mut out).unwrap();
    out
}

fn varint(number: usize) -> [u8; 4] {
    (number as u32 | 0x8000_0000).to_be_bytes()
}

/// An Initial packet of version 1, in the connection that the client opened with the id `first`.
fn initial(direction: Direction, first: &[u8], number: u8, frames: &[u8]) -> Vec<u8> {
    let side = if direction == CLIENT { "client in" } else { "server in" };
    let secret = Hkdf::from_prk(&expand::<32>(&Hkdf::new(Some(SALT), first), side)).unwrap();
    let mut body = [frames, &[0; 4]].concat();
    let ids = [vector(1, if direction == CLIENT { first } else { b"" }), vec![0]].concat();
    let mut header =
        [&[0xc0, 0, 0, 0, 1], &ids[..], &[0], &varint(body.len() + 17), &[number]].concat();
    let mut nonce = expand::<12>(&secret, "quic iv");
    nonce[11] ^= number;
    let cipher = Aes128Gcm::new(&expand::<16>(&secret, "quic key").into());
    let tag = cipher.encrypt_inout_detached(&nonce.into(), &header, (&mut body[..]).into());
    body.extend(tag.unwrap());
    let mut mask = (*body[3..].first_chunk::<16>().unwrap()).into();
    Aes128::new(&expand::<16>(&secret, "quic hp").into()).encrypt_block(&mut mask);
    header[0] ^= mask[0] & 0xf;
    *header.last_mut().unwrap() ^= mask[1];
    [header, body].concat()
}

fn crypto(offset: usize, bytes: &[u8]) -> Vec<u8> {
    [&[6], &varint(offset)[..], &varint(bytes.len()), bytes].concat()
}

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
