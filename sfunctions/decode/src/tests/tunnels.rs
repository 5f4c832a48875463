use super::*;

const VXLAN: [u8; 8] = [8, 0, 0, 0, 0, 0, 42, 0];

fn gre(payload: &[&[u8]]) -> Builder {
    ip(false, protocol::GRE, payload)
}

fn vxlan(inner: &[u8]) -> Builder {
    udp(false, 4789).payload([&VXLAN, inner].concat())
}

/// One TCP segment in each kind of tunnel.
pub(super) fn examples() -> Vec<Builder> {
    let (v4, v6, frame) = (&tcp(false).ip()[..], &tcp(true).ip()[..], &tcp(false).ethernet()[..]);
    let over_udp = |port, parts: &[&[u8]]| udp(false, port).payload(parts.concat());
    vec![
        ip(false, 4, &[v4]),
        ip(false, 41, &[v6]),
        ip(true, 4, &[v4]),
        ip(true, 41, &[v6]),
        ip(false, 137, &[&[0, 2, 1, 64], v4]),
        gre(&[&[0, 0, 8, 0], v4]),
        // Checksum, key and sequence number; then a source route.
        gre(&[&[0xb0, 0, 0x86, 0xdd], &[1; 12], v6]),
        gre(&[&[0x40, 0, 8, 0], &[0; 4], &[8, 0, 0, 4, 10, 0, 0, 9], &[0; 4], v4]),
        gre(&[&[0x20, 0, 0x65, 0x58], &[1; 4], frame]),
        // PPTP, with an acknowledgment.
        gre(&[&[0x30, 0x81, 0x88, 0x0b], &[1; 12], &[0xff, 3, 0, 0x21], v4]),
        // ERSPAN I, II, III, and III with its subheader.
        gre(&[&[0, 0, 0x88, 0xbe], frame]),
        gre(&[&[0x10, 0, 0x88, 0xbe], &[0; 4], &[0x10; 8], frame]),
        gre(&[&[0x10, 0, 0x22, 0xeb], &[0; 4], &[0x20; 10], &[0, 0], frame]),
        gre(&[&[0, 0, 0x22, 0xeb], &[0x20; 10], &[0, 1], &[0; 8], frame]),
        vxlan(frame),
        over_udp(6081, &[&[2, 0, 0x65, 0x58, 0, 0, 42, 0], &[0; 8], frame]),
        over_udp(6081, &[&[0, 0, 8, 0, 0, 0, 42, 0], v4]),
        // Teredo, bare and with authentication and origin.
        over_udp(3544, &[v6]),
        over_udp(3544, &[&[0, 1, 1, 2], &[7; 12], &[0; 8], v6]),
    ]
}

#[test]
fn a_tunnel_gives_its_outer_packet_and_then_its_inner_one() {
    for tunnel in examples() {
        let bench = Bench::of(ETHERNET, &tunnel.ethernet());
        let layers: Vec<_> = bench.packets.iter().map(|it| (it.depth, it.carries_tunnel)).collect();
        assert_eq!(layers, [(0, true), (1, false)], "{tunnel:?}");
        assert_eq!(bench.payload(), HELLO);
        assert!(bench.read(Packet::checksum_ok));
    }
}

#[test]
fn an_inner_packet_inherits_vlans_unless_it_has_its_own() {
    let segment = |inner: Builder| {
        Bench::of(ETHERNET, &vxlan(&inner.ethernet()).vlan(5).vlan(6).ethernet()).last().segment
    };
    assert_eq!(segment(tcp(false)), Segment { vlans: [5, 6], vni: 42 });
    assert_eq!(segment(tcp(false).vlan(9)), Segment { vlans: [9, 0], vni: 42 });
}

#[test]
fn other_traffic_on_a_tunnel_port_is_plain_udp() {
    for port in [4789, 6081, 3544] {
        for payload in
            [&b""[..], b"hi", b"hello, you", b"(hello, and a good many more words than that)"]
        {
            let bench = Bench::of(ETHERNET, &udp(false, port).payload(payload).ethernet());
            assert!(!bench.last().carries_tunnel);
            assert_eq!(bench.payload(), payload);
        }
    }
}

#[test]
fn tunnel_ports_are_configurable() {
    let mut bench = Bench::with(Config { vxlan_ports: vec![8472], ..Config::default() });
    bench.send(&vxlan(&tcp(false).ethernet()).ethernet());
    assert_eq!(bench.packets.len(), 1);
    bench.send(&udp(false, 8472).payload([&VXLAN, &tcp(false).ethernet()[..]].concat()).ethernet());
    assert_eq!(bench.packets.len(), 3);
}

#[test]
fn ipv4_in_ipv4_can_be_left_shut() {
    for (outer_is_ipv6, packets) in [(false, 1), (true, 2)] {
        let mut bench = Bench::with(Config { opens_ipv4_in_ipv4: false, ..Config::default() });
        bench.send(&ip(outer_is_ipv6, 4, &[&tcp(false).ethernet()[14..]]).ethernet());
        assert_eq!(bench.packets.len(), packets);
    }
}

#[test]
fn a_tunnel_without_ip_in_it_is_left_as_payload() {
    let arp = [&MACS[..], &[8, 6], &[0; 28]].concat();
    assert!(!Bench::of(ETHERNET, &vxlan(&arp).ethernet()).last().carries_tunnel);
}

#[test]
fn a_malformed_inner_packet_spoils_the_frame_but_leaves_the_outer_one() {
    let mut bench = Bench::new();
    assert_eq!(bench.send(&ip(false, 4, &[HELLO]).ethernet()), Outcome::Malformed);
    assert_eq!((bench.packets.len(), bench.last().carries_tunnel), (1, false));
}

#[test]
fn nesting_stops_after_eight_tunnels() {
    let nested = |depth| (0..depth).fold(tcp(false), |inner, _| ip(false, 4, &[&inner.ip()]));
    assert_eq!(Bench::of(ETHERNET, &nested(8).ethernet()).payload(), HELLO);
    let mut bench = Bench::new();
    assert_eq!(bench.send(&nested(9).ethernet()), Outcome::Malformed);
    assert_eq!((bench.packets.len(), bench.skipped(Skip::TooDeep)), (9, 1));
}

#[test]
fn a_cut_tunnel_is_counted_once_and_never_as_malformed() {
    for frame in examples().iter().map(Builder::ethernet) {
        for len in 0..frame.len() {
            let mut bench = Bench::new();
            bench.cut(ETHERNET, &frame, len);
            assert_eq!((bench.skipped(Skip::Truncated), bench.skipped(Skip::Malformed)), (1, 0));
        }
    }
}
