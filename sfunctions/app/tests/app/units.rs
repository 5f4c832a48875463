//! The protocols that are read a unit at a time. The engine's tests have their keywords and records.

use fastrand::Rng;
use pass_app::Protocol::{self, *};
use pass_app::fields::*;
use pass_app::{Config, Detection, Field, Parser, Skip, Status, detect_datagram, detect_stream};

use crate::flow::{CLIENT, Flow, Record, SERVER, one_side};
use crate::properties::mutate;
use crate::samples::*;

const STREAMS: [Protocol; 7] = [Sip, Mqtt, Modbus, Dnp3, Enip, Rfb, Pgsql];
const DATAGRAMS: [Protocol; 7] = [Sip, Dnp3, Enip, Snmp, Dhcp, Tftp, Ike];
const ANY_PORTS: [u16; 2] = [40000, 8000];

fn datagrams(protocol: Protocol) -> Flow {
    Flow::of(Parser::for_datagrams(protocol, &Config::default()))
}

fn datagram(protocol: Protocol, bytes: impl AsRef<[u8]>) -> Record {
    datagrams(protocol).feed(CLIENT, bytes).close()[0].clone()
}

fn events(record: &Record) -> Vec<Field> {
    record.events.iter().map(|(event, _)| *event).collect()
}

fn transactions(record: &Record) -> Vec<u64> {
    record.messages.iter().map(|message| message.tx).collect()
}

fn values(record: &Record, field: Field) -> Vec<String> {
    record.messages.iter().flat_map(|message| message.all(field)).collect()
}

fn is(protocol: Protocol) -> Detection {
    Detection::Is { protocol, reversed: false }
}

#[test]
fn each_is_detected_on_any_port_and_no_prefix_says_otherwise() {
    for protocol in STREAMS {
        let opening = &vocabulary(protocol)[0][0];
        let answer = |len| detect_stream(ANY_PORTS, [&opening[..len], b""]);
        assert_eq!(answer(opening.len()), is(protocol));
        let is_consistent = |len| [Detection::NeedMore, is(protocol)].contains(&answer(len));
        assert!((0..opening.len()).all(is_consistent), "{protocol:?}");
    }
    for protocol in DATAGRAMS {
        assert_eq!(detect_datagram(ANY_PORTS, &vocabulary(protocol)[0][0]), is(protocol));
    }
}

#[test]
fn a_plain_opening_is_believed_only_on_its_port() {
    let diagnosis = modbus(1, 8, &[4, 0], &[]);
    for (protocol, port, bytes) in [
        (Modbus, 502, diagnosis),
        (Mqtt, 1883, subscribe(1, &["a"])),
        (Enip, 44818, cip_requests()),
    ] {
        let detect = |port| detect_stream([40000, port], [&bytes, &[0xff; 9]]);
        assert_eq!([detect(port), detect(8000)], [is(protocol), Detection::Unknown]);
    }
}

#[test]
fn lookalikes_and_noise_are_not_claimed() {
    assert_eq!(detect_stream([40000, 5060], [b"OPTIONS sip:a HTTP/1.1\r\n", b""]), is(Http));
    assert_eq!(detect_datagram(ANY_PORTS, b"M-SEARCH * HTTP/1.1\r\n\r\n"), Detection::Unknown);
    let mut rng = Rng::with_seed(1);
    for _ in 0..10_000 {
        let noise: Vec<u8> = (0..64).map(|_| if rng.bool() { 0 } else { rng.u8(..) }).collect();
        let found = [detect_stream(ANY_PORTS, [&noise, b""]), detect_datagram(ANY_PORTS, &noise)];
        assert!(!STREAMS.iter().chain(&DATAGRAMS).any(|&it| found.contains(&is(it))), "{noise:?}");
    }
}

#[test]
fn damaged_datagrams_keep_the_contract_and_bounded_memory() {
    for protocol in DATAGRAMS {
        let (vocabulary, rng) = (vocabulary(protocol), &mut Rng::with_seed(1));
        let mut flow = datagrams(protocol);
        for _ in 0..2000 {
            let direction = if rng.bool() { CLIENT } else { SERVER };
            let mut bytes = rng.choice(&vocabulary[direction as usize]).unwrap().clone();
            mutate(&mut bytes, rng);
            detect_datagram([500, 44818], &bytes);
            flow.feed(direction, bytes);
        }
        assert!(flow.memory() < 64 << 10, "{protocol:?}");
        assert!(flow.close()[0].messages.iter().any(|message| !message.fields.is_empty()));
    }
}

#[test]
fn sip_on_tcp_follows_its_lengths_past_keep_alives_and_junk() {
    let record = one_side(Sip, CLIENT, [INVITE, b"\r\n\r\njunk\r\n", RINGING].concat());
    record.messages[0].expect(SipUri, "sip:bob@b.example");
    record.messages[0].expect(SipHeader, "Via: a\r\nl : 3\r\n");
    record.messages[0].expect(SipBody, "v=0");
    record.messages[2].expect(SipStatMsg, "Still Ringing");
    assert_eq!(record.skipped.get(Skip::SipMalformed), 1);
}

#[test]
fn sip_has_the_same_frames_on_both_transports() {
    let frames = [
        (SipPdu, 0, 54),
        (SipRequestLineFrame, 0, 34),
        (SipRequestHeadersFrame, 34, 15),
        (SipRequestBodyFrame, 51, 3),
    ];
    assert_eq!(datagram(Sip, INVITE).named_frames, frames);
    assert_eq!(one_side(Sip, CLIENT, INVITE).named_frames, frames);
}

#[test]
fn snmp_gives_any_community_and_what_precedes_a_fault() {
    let record = datagram(Snmp, snmp_v2(b"\xffpublic", &snmp_pdu(3, 0)[..5]));
    record.messages[0].expect(SnmpCommunity, "\u{ff}public");
    record.messages[0].expect(SnmpPduType, "\x03");
    assert_eq!(record.skipped.get(Skip::SnmpMalformed), 1);
}

#[test]
fn dhcp_options_may_lie_in_the_fixed_fields() {
    let mut message = dhcp(2, &[52, 1, 1, 255]);
    message[108..][..LEASE.len()].copy_from_slice(LEASE);
    datagram(Dhcp, message).messages[0].expect(DhcpLeaseTime, "\0\0\x0e\x10");
    assert_eq!(events(&datagram(Dhcp, dhcp(1, &[53, 1, 1]))), [DhcpTruncatedOptions]);
    assert_eq!(events(&datagram(Dhcp, dhcp(1, &[12, 9, 1]))), [DhcpMalformedOptions]);
}

#[test]
fn mqtt_acknowledgements_join_their_packets_in_any_order() {
    let mut flow = Flow::new(Mqtt);
    flow.feed(CLIENT, [connect(), publish(2, 7, "a", b""), subscribe(8, &["b"])].concat());
    flow.feed(SERVER, [connack(0), suback(8, &[0]), ack(5, 7)].concat());
    let [client, server] = flow.feed(CLIENT, ack(6, 7)).feed(SERVER, ack(7, 7)).close();
    assert_eq!([transactions(&client), transactions(&server)], [[0, 1, 2, 1], [0, 2, 1, 1]]);
    assert_eq!([events(&client), events(&server)], [[], []]);
}

#[test]
fn mqtt_faults_are_events() {
    let flood = (1..=1024).flat_map(|id| publish(1, id, "a", b"")).collect();
    for (packets, event) in [
        (connect(), MqttDoubleConnect),
        (ack(4, 9), MqttMissingPublish),
        (suback(9, &[0]), MqttMissingSubscribe),
        (ack(11, 9), MqttMissingUnsubscribe),
        (publish(3, 9, "a", b""), MqttInvalidQosLevel),
        (publish(1, 0, "a", b""), MqttMissingMsgId),
        (mqtt(0, &[]), MqttUnassignedMsgType),
        (mqtt(0x30, &[&[0, 9]]), MqttMalformedTraffic),
        (flood, MqttTooManyTransactions),
    ] {
        assert_eq!(events(&one_side(Mqtt, CLIENT, [connect(), packets].concat())), [event]);
    }
    assert_eq!(events(&one_side(Mqtt, SERVER, connack(0))), [MqttMissingConnect]);
    assert_eq!(events(&one_side(Mqtt, CLIENT, mqtt(0xc0, &[]))), [MqttUnintroducedMessage]);
}

#[test]
fn an_overlong_or_holed_unit_is_counted_and_the_next_is_read() {
    let (large, next) = (publish(0, 0, "large", &[0; 300_000]), publish(0, 0, "next", b""));
    let overlong = one_side(Mqtt, CLIENT, [&large[..], &next].concat());
    let mut flow = Flow::new(Mqtt);
    flow.feed(CLIENT, &large[..50]).gap(CLIENT, 9).feed(CLIENT, &large[59..]).feed(CLIENT, next);
    for record in [&overlong, &flow.close()[0]] {
        assert_eq!(values(record, MqttPublishTopic), ["large", "next"]);
        assert_eq!(record.skipped.get(Skip::MqttMalformed), 1);
    }
}

#[test]
fn ike_proposals_are_judged() {
    let judge =
        |algorithms: &[_]| events(&datagram(Ike, ike(2, false, &[association_v2(algorithms)])));
    let sound = [(1, 12), (2, 5), (3, 12), (4, 19)];
    assert_eq!([judge(&sound), judge(&[(1, 20), (2, 5), (4, 31)])], [[], []]);
    assert_eq!(judge(&sound[..2]), [IkeWeakCryptoNoDh, IkeWeakCryptoNoAuth]);
    for (algorithm, event) in [
        ((1, 3), IkeWeakCryptoEnc),
        ((1, 11), IkeNoEncryption),
        ((2, 1), IkeWeakCryptoPrf),
        ((3, 2), IkeWeakCryptoAuth),
        ((4, 2), IkeWeakCryptoDh),
        ((4, 0), IkeInvalidProposal),
        ((99, 1), IkeUnknownProposal),
    ] {
        assert_eq!(judge(&[&sound[..], &[algorithm]].concat()), [event]);
    }
    let twice = ike(1, true, &[association_v1(), association_v1()]);
    assert_eq!(events(&datagram(Ike, &twice)), [IkeMultipleServerProposal]);
    assert_eq!(events(&datagram(Ike, &twice[..40])), [IkeMalformedData]);
}

#[test]
fn ike_is_told_from_esp_by_its_marker_and_not_by_its_spi() {
    let mut message = ike(2, false, &[(40, b"nonce".into())]);
    let mut flow = datagrams(Ike);
    flow.feed(CLIENT, [&[0; 4], &message[..]].concat()).feed(CLIENT, [7; 60]).feed(CLIENT, [255]);
    message[..4].fill(0);
    let [record, _] = flow.feed(CLIENT, message).close();
    assert_eq!(values(&record, IkeNonce), ["nonce", "nonce"]);
    assert_eq!(events(&record), []);
}

#[test]
fn modbus_responses_are_paired_and_checked() {
    let mut flow = Flow::new(Modbus);
    flow.feed(CLIENT, [1, 2, 3].map(|id| modbus(id, 3, &[0, 1], &[])).concat());
    flow.feed(SERVER, [modbus(2, 3, &[], &[2, 0, 0]), modbus(1, 3, &[], &[1, 0])].concat());
    flow.feed(SERVER, [modbus(3, 0x83, &[], &[99]), modbus(3, 0x83, &[], &[2])].concat());
    let [_, server] = flow.close();
    assert_eq!(transactions(&server), [1, 0, 2, 3]);
    let expected = [ModbusValueMismatch, ModbusInvalidExceptionCode, ModbusUnsolicitedResponse];
    assert_eq!(events(&server), expected);
}

#[test]
fn modbus_faults_are_events_and_hide_no_request() {
    let read = modbus(1, 1, &[0, 1], &[]);
    for (requests, event) in [
        (modbus(1, 0, &[], &[]), ModbusInvalidFunctionCode),
        (modbus(1, 3, &[0], &[]), ModbusInvalidLength),
        (modbus(1, 3, &[0, 126], &[]), ModbusInvalidValue),
        (modbus(1, 16, &[0, 2], &[2, 0, 0]), ModbusInvalidValue),
        ([&[0, 1, 0, 9], &read[4..]].concat(), ModbusInvalidProtocolId),
        (vec![0xff; 11], ModbusInvalidLength),
        (read.repeat(500), ModbusFlooded),
    ] {
        let record = one_side(Modbus, CLIENT, [requests, read.clone()].concat());
        assert_eq!(events(&record), [event]);
        assert_eq!(values(&record, ModbusRequest).last().unwrap().as_bytes(), read);
    }
}

#[test]
fn dnp3_checksums_are_those_of_the_standard() {
    // A reset of the link, as the specification prints it.
    let reset = [0x05, 0x64, 0x05, 0xc0, 0x01, 0x00, 0x00, 0x04, 0xe9, 0x21];
    assert_eq!(detect_datagram(ANY_PORTS, &reset), is(Dnp3));
}

#[test]
fn dnp3_fragments_are_put_together_for_each_station() {
    let (first, rest) = OPERATE.split_at(4);
    let frames = [dnp3(9, 0x7f, first), dnp3(8, WHOLE, &[0xc0, 13]), dnp3(9, 0x80, rest)];
    let record = one_side(Dnp3, CLIENT, frames.concat());
    assert_eq!(values(&record, Dnp3Function), ["\x0d", "\x05"]);
    assert_eq!(values(&record, Dnp3Object), ["\x0c\x01", "\x29\x02"]);
    assert_eq!(events(&record), []);
}

#[test]
fn dnp3_faults_are_events_and_hide_no_frame() {
    let restart = dnp3(9, WHOLE, &[0xc0, 13]);
    let damaged = |at: usize| [&restart[..at], &[!restart[at]], &restart[at + 1..]].concat();
    for (frames, event) in [
        (damaged(8), Dnp3BadLinkCrc),
        (vec![5, 0x64], Dnp3BadLinkCrc),
        (damaged(11), Dnp3BadTransportCrc),
        (dnp3(9, WHOLE, &[0xc0, 2, 200, 1, 7, 1, 0]), Dnp3UnknownObject),
        (dnp3(9, WHOLE, &OPERATE[..10]), Dnp3Malformed),
        (restart.repeat(500), Dnp3Flooded),
    ] {
        let record = one_side(Dnp3, CLIENT, [frames, restart.clone()].concat());
        assert_eq!(events(&record), [event]);
        record.messages.last().unwrap().expect(Dnp3Function, "\x0d");
    }
}

#[test]
fn cip_services_that_nest_and_overlap_are_bounded() {
    // Each level names the next one twice.
    let nest = [0x0a, 0, 2, 0, 6, 0, 6, 0].repeat(25);
    let items = [0, 0, 0, 0, 0, 0, 1, 0, 0xb2, 0, 202, 0];
    let record = one_side(Enip, CLIENT, enip(0x6f, &[&items[..], &nest, &[1, 0]].concat()));
    assert_eq!(values(&record, CipService).len(), 256);
    assert_eq!(record.skipped.get(Skip::EnipMalformed), 1);
}

#[test]
fn rfb_is_followed_to_the_end_of_its_handshake_or_to_a_fault() {
    let play = |messages: &[Vec<u8>]| {
        let mut flow = Flow::new(Rfb);
        for (message, direction) in messages.iter().zip([SERVER, CLIENT].repeat(9)) {
            flow.feed(direction, message);
        }
        flow.feed(CLIENT, [9; 20]).close()
    };
    let handshake = rfb_handshake();
    let [client, server] = play(&handshake);
    assert_eq!(values(&server, RfbName), ["desk"]);
    assert_eq!([client.messages.len(), client.events.len(), server.events.len()], [4, 0, 0]);
    for (kept, last, event) in [
        (1, vec![b'?'; 12], RfbMalformedMessage),
        (3, vec![16], RfbUnimplementedSecurityType),
        (6, vec![9; 4], RfbUnknownSecurityResult),
        (3, vec![2], RfbConfusedState),
    ] {
        let records = play(&[&handshake[..kept], &[last]].concat());
        assert_eq!(records.iter().flat_map(events).collect::<Vec<_>>(), [event]);
    }
}

#[test]
fn pgsql_turns_into_tls_only_if_that_is_asked_for_and_granted() {
    let stop = |request, answer| {
        Flow::new(Pgsql).feed(CLIENT, request).feed(SERVER, answer).close()[1].stop
    };
    assert_eq!(stop(PGSQL_TLS, b"S"), Some(Status::Switch { from: 1 }));
    assert_eq!([stop(PGSQL_TLS, b"N"), stop(PGSQL_STARTUP, b"S")], [None; 2]);
}
