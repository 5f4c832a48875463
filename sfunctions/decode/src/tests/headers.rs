use super::*;

const BOTH: [bool; 2] = [false, true];

fn decode(packet: &Builder) -> Bench {
    Bench::of(RAW, &packet.ip())
}

/// Hop-by-hop, destination options, an atomic fragment and AH, and then TCP.
pub(super) fn with_extensions() -> Builder {
    let (hop, destination) = ([60, 0, 1, 4, 0, 0, 0, 0], [44, 0, 1, 4, 0, 0, 0, 0]);
    let (fragment, ah) = ([51, 0, 0, 0, 0, 0, 0, 1], [6, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]);
    ip(true, 0, &[&hop, &destination, &fragment, &ah, &tcp(true).ip()[40..]])
}

#[test]
fn a_tcp_header_is_read_whole() {
    let options = [2, 4, 5, 180, 1, 3, 3, 7];
    for ipv6 in BOTH {
        let bench = decode(&tcp(ipv6).seq(1).ack(2).flags(0x12).window(3).tcp_options(&options));
        assert_eq!(
            bench.last().transport,
            Transport::Tcp { seq: 1, ack: 2, flags: 0x12, window: 3 }
        );
        assert_eq!(bench.last().tuple.ports, [40000, 80]);
        assert_eq!(bench.read(Packet::tcp_mss), Some(1460));
        assert_eq!(bench.read(Packet::tcp_window_scale), Some(7));
        assert_eq!(bench.payload(), HELLO);
        assert_eq!(decode(&tcp(ipv6)).read(Packet::tcp_mss), None);
    }
}

#[test]
fn ipv4_fields_are_absent_from_ipv6() {
    let fields = |packet: &Packet, bytes: &[u8]| {
        let v4_only = (packet.tos(bytes), packet.ip_id(bytes), packet.frag_bits(bytes));
        (packet.ttl(bytes), v4_only, packet.frag_offset(bytes))
    };
    let mut v4 = tcp(false).ttl(9).ip();
    (v4[1], v4[6]) = (0x10, 0x40);
    assert_eq!(Bench::of(RAW, &v4).read(fields), (9, (Some(0x10), Some(1), Some(0x40)), Some(0)));
    assert_eq!(decode(&tcp(true).ttl(9)).read(fields), (9, (None, None, None), None));
}

#[test]
fn ip_options_are_found_up_to_the_end_of_their_list() {
    let bench = decode(&tcp(false).ip_options(&[1, 7, 3, 4, 0, 68]));
    let has = |kind| bench.read(|packet, bytes| packet.has_ip_option(bytes, kind));
    assert_eq!(
        [None, Some(1), Some(7), Some(0), Some(68)].map(has),
        [true, true, true, true, false]
    );
    assert_eq!(bench.payload(), HELLO);
    assert!(!decode(&tcp(false)).read(|packet, bytes| packet.has_ip_option(bytes, None)));
}

#[test]
fn extension_headers_do_not_hide_the_transport() {
    let ah_over_v4 = ip(false, 51, &[&[6, 1], &[0; 10], &tcp(false).ip()[20..]]);
    for packet in [with_extensions(), ah_over_v4] {
        let bench = decode(&packet);
        assert_eq!((bench.last().tuple.protocol, bench.last().fragment), (protocol::TCP, false));
        assert_eq!(bench.payload(), HELLO);
        assert!(bench.read(Packet::checksum_ok));
    }
}

#[test]
fn an_offloaded_segment_takes_its_length_from_the_frame() {
    for ipv6 in BOTH {
        assert_eq!(decode(&tcp(ipv6).payload([7; 70_000])).payload().len(), 70_000);
    }
}

#[test]
fn a_short_capture_is_told_from_a_lying_length() {
    let (frame, mut bench) = (tcp(false).bad_checksum().ethernet(), Bench::new());
    assert_eq!(bench.cut(ETHERNET, &frame, frame.len() - 5), Outcome::Decoded);
    assert_eq!((bench.last().missing, bench.payload().len()), (5, HELLO.len() - 5));
    assert!(bench.read(Packet::checksum_ok));
    assert_eq!(bench.send(&frame[..frame.len() - 5]), Outcome::Malformed);
    assert_eq!((bench.skipped(Skip::Truncated), bench.skipped(Skip::Malformed)), (1, 1));
    assert_eq!(bench.packets.len(), 1);
}

#[test]
fn a_malformed_transport_leaves_an_opaque_packet() {
    let (mut segment, mut datagram) = (tcp(false).ethernet(), udp(false, 53).ethernet());
    (segment[14 + 20 + 12], datagram[14 + 20 + 5]) = (0x40, 200);
    for frame in [segment, datagram] {
        let mut bench = Bench::new();
        assert_eq!(bench.send(&frame), Outcome::Malformed);
        assert_eq!((bench.last().transport, bench.last().tuple.ports), (Transport::Opaque, [0, 0]));
        assert_eq!(bench.last().payload_at, bench.last().transport_at);
    }
}

#[test]
fn udp_ends_where_its_own_length_says() {
    let bench = decode(&ip(false, protocol::UDP, &[&udp(false, 53).ip()[20..], b"trailer"]));
    assert_eq!(bench.payload(), HELLO);
    assert!(bench.read(Packet::checksum_ok));
}

#[test]
fn the_sum_is_that_of_rfc_1071() {
    assert_eq!(checksum::sum(&[0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7]), 0xddf2);
    assert_eq!(checksum::sum(&[0xff, 0xff, 0xff, 0xff, 0x00, 0x01, 0x02]), 0x0201);
}

#[test]
fn checksums_are_judged_at_every_length() {
    let mut random = fastrand::Rng::with_seed(1);
    for len in 0..200 {
        let payload: Vec<_> = (0..len).map(|_| random.u8(..)).collect();
        for packet in [tcp(false), tcp(true), udp(false, 53), udp(true, 53)] {
            let packet = packet.payload(&payload);
            assert!(decode(&packet).read(Packet::checksum_ok));
            assert!(!decode(&packet.bad_checksum()).read(Packet::checksum_ok));
        }
    }
}

#[test]
fn udp_may_omit_its_checksum_only_over_ipv4() {
    for (ipv6, checksum_at) in [(false, 26), (true, 46)] {
        let mut packet = udp(ipv6, 53).ip();
        packet[checksum_at..][..2].fill(0);
        assert_eq!(Bench::of(RAW, &packet).read(Packet::checksum_ok), !ipv6);
    }
}

#[test]
fn a_source_routed_packet_is_summed_with_its_final_destination() {
    let mut v4 = tcp(false).ip_options(&[131, 7, 4, 10, 0, 0, 2]).ip();
    v4[19] = 99;
    let direct = tcp(true).ip();
    let mut v6 = ip(true, 43, &[&[6, 2, 0, 1, 0, 0, 0, 0], &direct[24..]]).ip();
    v6[39] = 99;
    assert!([v4, v6].iter().all(|packet| Bench::of(RAW, packet).read(Packet::checksum_ok)));
}

#[test]
fn icmp_payload_starts_after_the_fields_of_its_type() {
    let header_len = |ipv6, kind| decode(&icmp(ipv6, kind)).last().transport_header().len();
    assert_eq!([0, 3, 8, 13, 17].map(|kind| header_len(false, kind)), [8, 8, 8, 20, 8]);
    assert_eq!([1, 4, 128, 129, 135].map(|kind| header_len(true, kind)), [8, 8, 8, 8, 4]);
}

#[test]
fn the_second_word_of_icmp_depends_on_its_type() {
    let word = |ipv6, kind| {
        decode(&icmp(ipv6, kind).echo(0, 1280))
            .read(|it, bytes| (it.icmp_id(bytes), it.icmp_seq(bytes), it.icmpv6_mtu(bytes)))
    };
    assert_eq!([word(false, 8), word(true, 129)], [(Some(0), Some(1280), None); 2]);
    assert_eq!(word(true, 2), (None, None, Some(1280)));
    assert_eq!(word(false, 3), (None, None, None));
}

#[test]
fn an_icmp_error_names_the_packet_that_it_quotes() {
    for (ipv6, unreachable, echo, quoted_len) in [(false, 3, 8, 28), (true, 1, 128, 48)] {
        let quoted = |kind| {
            decode(&icmp(ipv6, kind).payload(&tcp(ipv6).ip()[..quoted_len]))
                .read(Packet::quoted_tuple)
        };
        assert_eq!(quoted(unreachable), Some(decode(&tcp(ipv6)).last().tuple));
        assert_eq!(quoted(echo), None);
    }
}

#[test]
fn protocols_are_named_as_in_eve() {
    let names = [6, 47, 58, 132, 200].map(protocol_name);
    assert_eq!(names, [Some("TCP"), Some("GRE"), Some("IPv6-ICMP"), Some("SCTP"), None]);
}
