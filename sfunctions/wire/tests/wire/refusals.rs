use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_decode::{Config, Decoder, Frame, Packet};
use pass_protocol::Reject;
use pass_wire::refusals;

use crate::lab::{at, tagged};

const BOTH: Reject = Reject { source: true, destination: true };
const FAMILIES: [[&str; 2]; 2] =
    [["10.0.0.1:4000", "10.0.0.2:80"], ["[fd00::1]:4000", "[fd00::2]:80"]];

fn parse(bytes: &[u8]) -> Vec<Packet> {
    let len = bytes.len() as u32;
    let frame = Frame { len, wire_len: len, link: 1, ..Frame::default() };
    let mut packets = Vec::new();
    Decoder::new(Config::default()).decode(bytes, &frame, &mut Vec::new(), &mut packets);
    packets
}

/// The IP packets for the source and for the destination.
fn answers(packet: Builder) -> [Option<Vec<u8>>; 2] {
    let frame = packet.ethernet();
    refusals(&frame, &parse(&frame)[0], BOTH).map(|answer| Some(answer?[14..].to_vec()))
}

#[test]
fn each_end_gets_a_reset_at_the_byte_that_it_expects() {
    for [client, server] in FAMILIES.map(|ends| ends.map(at)) {
        let reset = |from, to, seq, ack| {
            Some(build::tcp(from, to).seq(seq).ack(ack).flags(RST | ACK).window(0).ip())
        };
        let last = build::tcp(client, server).seq(u32::MAX).ack(500).flags(ACK | FIN);
        assert_eq!(
            answers(last.payload("hello")),
            [reset(server, client, 500, 5), reset(client, server, u32::MAX, 500)]
        );
        let syn = build::tcp(client, server).seq(100).ack(77).flags(SYN);
        assert_eq!(answers(syn), [reset(server, client, 0, 101), None]);
    }
}

#[test]
fn a_datagram_is_administratively_prohibited_within_the_smallest_mtu() {
    for (ends, (kind, code, mtu)) in FAMILIES.into_iter().zip([(3, 13, 576), (1, 1, 1280)]) {
        let [client, server] = ends.map(at);
        let datagram = build::udp(client, server).payload([7; 1400]);
        let [back, onward] = answers(datagram.clone()).map(Option::unwrap);
        let error = build::icmp(server.ip(), client.ip(), kind, code);
        let quoted = mtu - error.ip().len();
        assert_eq!(back, error.payload(&datagram.ip()[..quoted]).ip());
        let error = build::icmp(client.ip(), server.ip(), kind, code);
        assert_eq!(onward, error.payload(build::udp(server, client).ip()).ip());
    }
}

#[test]
fn an_answer_keeps_the_tags_and_goes_only_where_asked() {
    let [client, server] = FAMILIES[0].map(at);
    let frame = tagged(&build::tcp(client, server).ethernet(), &[[0x88a8, 0x6005], [0x8100, 6]]);
    let answer =
        |source, destination| refusals(&frame, &parse(&frame)[0], Reject { source, destination });
    let [Some(back), None] = answer(true, false) else { panic!("only the source") };
    assert_eq!(back[..22], [&frame[6..12], &frame[..6], &frame[12..22]].concat());
    let [None, Some(onward)] = answer(false, true) else { panic!("only the destination") };
    assert_eq!(onward[..22], frame[..22]);
}

#[test]
fn resets_errors_groups_fragments_and_tunnels_get_no_answer() {
    let ([client, server], [client6, server6]) = (FAMILIES[0].map(at), FAMILIES[1].map(at));
    let datagram = build::udp(client, server).payload([0; 100]);
    let mut broadcast = datagram.ethernet();
    broadcast[..6].fill(0xff);
    let unanswered = [
        build::tcp(client, server).flags(RST).ethernet(),
        build::icmp(client.ip(), server.ip(), 3, 3).ethernet(),
        build::icmp(client6.ip(), server6.ip(), 2, 0).ethernet(),
        build::udp(client, at("255.255.255.255:9")).ethernet(),
        build::udp(client, at("224.0.0.1:9")).ethernet(),
        build::udp(client6, at("[ff02::1]:9")).ethernet(),
        build::udp(at("0.0.0.0:68"), server).ethernet(),
        build::ip(client.ip(), server.ip(), 4).payload(datagram.ip()).ethernet(),
        datagram.fragment(1, 0..64),
        broadcast,
    ];
    for (number, frame) in unanswered.iter().enumerate() {
        assert!(!parse(frame).is_empty());
        for packet in parse(frame) {
            assert_eq!(refusals(frame, &packet, BOTH), [None, None], "frame {number}");
        }
    }
    assert!(answers(build::icmp(client.ip(), server.ip(), 8, 0))[0].is_some());
}

#[test]
fn no_answer_to_a_damaged_frame_is_itself_answered() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let [client, server] = random.choice(FAMILIES).unwrap().map(at);
        let packet = if random.bool() { build::tcp } else { build::udp }(client, server);
        let mut frame = packet.vlan(5).payload("hello").ethernet();
        for _ in 0..3 {
            let place = random.usize(..frame.len());
            frame[place] = random.u8(..);
        }
        frame.truncate(random.usize(..frame.len() * 4));
        for packet in parse(&frame) {
            for answer in refusals(&frame, &packet, BOTH).into_iter().flatten() {
                assert_eq!(refusals(&answer, &parse(&answer)[0], BOTH), [None, None]);
            }
        }
    }
}
