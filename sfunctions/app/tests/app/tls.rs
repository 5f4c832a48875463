use pass_app::fields::*;
use pass_app::{Config, Parser, Protocol, Skip, Status};

use crate::build::*;
use crate::flow::{CLIENT, Flow, SERVER, one_side};

fn after_hellos(config: &Config, tls_1_3: bool) -> Flow {
    let mut flow = Flow::of(Parser::for_stream(Protocol::Tls, config));
    flow.feed(CLIENT, record(22, &client_hello("a")))
        .feed(SERVER, record(22, &server_hello(tls_1_3)));
    flow
}

#[test]
fn a_client_hello_may_span_records() {
    let record = one_side(Protocol::Tls, CLIENT, handshake(&client_hello("Ex.com"), 40));
    assert_eq!(record.frames, [0, 45, 90]);
    let hello = &record.messages[0];
    hello.expect(TlsSni, "Ex.com");
    hello.expect(TlsVersion, "\x03\x04");
    hello.expect(TlsRandom, &"r".repeat(32));
    hello.expect(Ja3String, "771,4865-47,0-10-11-43,29,0-1");
    hello.expect(Ja3Hash, "104d6938a29c43508106e52185421e0c");
}

#[test]
fn a_server_gives_its_hello_and_then_its_chain() {
    let messages = [server_hello(false), certificates(&[&certificate(), b"second"])].concat();
    let message = &one_side(Protocol::Tls, SERVER, handshake(&messages, 100)).messages[0];
    assert_eq!(message.published.len(), 2);
    message.expect(TlsVersion, "\x03\x03");
    message.expect(Ja3sString, "771,47,");
    message.expect(TlsCertSubject, "C=FR, CN=subject");
    message.expect(TlsCertIssuer, "C=FR, CN=issuer");
    message.expect(TlsCertSerial, "00:80:AB");
    message.expect(TlsCertChainLen, "\0\0\0\x02");
    assert_eq!(message.all(TlsCerts)[1], "second");
}

#[test]
fn a_malformed_certificate_still_has_a_fingerprint() {
    let client = one_side(Protocol::Tls, CLIENT, record(22, &certificates(&[b"abc"])));
    let sha1 = "a9:99:3e:36:47:06:81:6a:ba:3e:25:71:78:50:c2:6c:9c:d0:d8:9d";
    client.messages[0].expect(TlsCertFingerprint, sha1);
    assert_eq!(client.skipped.get(Skip::TlsMalformed), 1);
}

#[test]
fn an_sslv2_hello_may_open_a_later_version() {
    let hello = [vec![0x80], vector(1, &[1, 3, 1, 0, 0, 0, 0, 0, 0])].concat();
    let client = one_side(Protocol::Tls, CLIENT, [hello, change_cipher()].concat());
    client.messages[0].expect(TlsVersion, "\x03\x01");
    assert_eq!(client.frames, [0, 11, 17]);
}

#[test]
fn inspection_stops_a_packet_into_each_directions_application_data() {
    for tls_1_3 in [false, true] {
        let mut flow = after_hellos(&Config::default(), tls_1_3);
        if !tls_1_3 {
            flow.feed(CLIENT, change_cipher()).feed(SERVER, change_cipher());
        }
        flow.feed(CLIENT, record(24, &[0; 3000])).feed(CLIENT, record(21, &[0; 3000]));
        let from = flow.records[0].offset + 5 + 1460;
        let [client, server] = flow.feed(CLIENT, application_data(500).repeat(9)).close();
        assert_eq!([client.stop, server.stop], [Some(Status::Encrypted { from }), None]);
    }
}

#[test]
fn one_peer_cannot_stop_inspection() {
    let data = [change_cipher(), application_data(9000)].concat();
    assert_eq!(one_side(Protocol::Tls, CLIENT, &data).stop, None);
    assert_eq!(after_hellos(&Config::default(), false).feed(CLIENT, &data).close()[0].stop, None);
    let alone = [record(22, &server_hello(true)), data].concat();
    assert_eq!(one_side(Protocol::Tls, SERVER, alone).stop, None);
}

#[test]
fn ciphertext_is_inspected_on_request() {
    let config = Config { inspect_encrypted: true, ..Config::default() };
    assert_eq!(
        after_hellos(&config, true).feed(SERVER, application_data(9000)).close()[1].stop,
        None
    );
}

#[test]
fn records_are_found_again_after_a_gap() {
    let mut flow = after_hellos(&Config::default(), true);
    flow.gap(SERVER, 100).feed(SERVER, [0xaa; 50]).feed(SERVER, application_data(9000));
    assert!(matches!(flow.close()[1].stop, Some(Status::Encrypted { .. })));
}

#[test]
fn ja4_sorts_ciphers_and_extensions_and_leaves_out_grease() {
    let alpn = extension(16, &vector(2, b"\x02h2\x08http/1.1"));
    let algorithms = extension(13, &vector(2, &[8, 4, 4, 3]));
    let ciphers = [vector(2, &[0x13, 2, 0x1a, 0x1a, 0x13, 1]), vec![1, 0]].concat();
    let mut extensions = [alpn, extension(0x2a2a, &[]), extension(23, &[]), algorithms];
    for _ in 0..2 {
        let hello = record(22, &hello(1, &ciphers, &extensions.concat()));
        let message = &one_side(Protocol::Tls, CLIENT, hello).messages[0];
        // The SHA-256 of "1301,1302", and of "000d,0017_0804,0403".
        message.expect(Ja4Hash, "t12i0203h2_62ed6f6ca7ad_3f112aaff7ce");
        assert_eq!(message.all(TlsAlpn), ["h2", "http/1.1"]);
        extensions.reverse();
    }
    let bare = one_side(Protocol::Tls, CLIENT, record(22, &hello(1, &[0, 0, 0], &[])));
    bare.messages[0].expect(Ja4Hash, "t12i000000_000000000000_000000000000");
}

#[test]
fn a_certificate_is_judged_at_the_time_of_its_packet() {
    for (validity, standing) in [
        (["250203040506Z", "260101000000Z"], [true, false]),
        (["250203040506Z", "251231235959Z"], [false, true]),
        (["260101000001Z", "270101000000Z"], [false, false]),
    ] {
        let chain = record(22, &certificates(&[&certificate_for(validity)]));
        let message = &one_side(Protocol::Tls, SERVER, chain).messages[0];
        assert_eq!(
            [TlsCertValid, TlsCertExpired].map(|field| message.get(field).is_some()),
            standing
        );
        if standing[0] {
            message.expect(TlsCertNotBefore, "2025-02-03T04:05:06");
        }
    }
}
