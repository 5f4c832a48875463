use super::*;

const SNAP: [u8; 8] = [0xaa, 0xaa, 3, 0, 0, 0, 8, 0];
const MPLS_STACK: [u8; 10] = [0x88, 0x47, 0, 1, 0, 64, 0, 2, 1, 64];

/// Each link type and header, with the family of the IP packet that follows it.
pub(super) fn examples() -> Vec<(u32, Vec<u8>, bool)> {
    let example = |link, header: &[&[u8]], ipv6| (link, header.concat(), ipv6);
    vec![
        example(ETHERNET, &[&MACS, &[8, 0]], false),
        example(ETHERNET, &[&MACS, &[0x86, 0xdd]], true),
        example(ETHERNET, &[&MACS, &[0, 75], &SNAP], false),
        example(ETHERNET, &[&MACS, &[0x81, 0, 0, 5, 0, 75], &SNAP], false),
        example(ETHERNET, &[&MACS, &[0x88, 0x64, 0x11, 0, 0, 1, 0, 69, 0, 0x21]], false),
        example(ETHERNET, &[&MACS, &MPLS_STACK], true),
        example(ETHERNET, &[&MACS, &MPLS_STACK, &[0; 4], &MACS, &[8, 0]], false),
        example(ETHERNET, &[&MACS, &MPLS_STACK, &[0xa2; 12], &[8, 0]], false),
        example(ETHERNET, &[&MACS, &[0x88, 0xe7, 0, 0, 0, 9], &MACS, &[8, 0]], false),
        example(ETHERNET, &[&MACS, &[0x89, 0x26, 0, 0, 0, 9, 8, 0]], false),
        example(113, &[&[0; 14], &[8, 0]], false),
        example(276, &[&[0x86, 0xdd], &[0; 18]], true),
        example(0, &[&2u32.to_le_bytes()], false),
        example(0, &[&30u32.to_le_bytes()], true),
        example(0, &[&28u32.to_be_bytes()], true),
        example(108, &[&24u32.to_be_bytes()], true),
        example(RAW, &[], false),
        example(RAW, &[], true),
        example(228, &[], false),
        example(229, &[], true),
        example(9, &[&[0xff, 3, 0, 0x21]], false),
        example(9, &[&[0, 0x57]], true),
        example(9, &[&[0x21]], false),
        example(50, &[&[0xff, 3, 0x57]], true),
        example(50, &[&[0x0f, 0, 8, 0]], false),
        example(51, &[&[0x11, 0, 0, 1, 0, 69, 0, 0x21]], false),
        example(104, &[&[0x0f, 0, 8, 0]], false),
    ]
}

#[test]
fn every_link_leads_to_the_same_packet() {
    for (link, header, ipv6) in examples() {
        let bench = Bench::of(link, &[header, tcp(ipv6).ip()].concat());
        assert_eq!(bench.packets.len(), 1);
        assert_eq!(bench.last().tuple.address(0), ends(ipv6).0.ip());
        assert_eq!(bench.payload(), HELLO);
    }
}

#[test]
fn the_two_outer_vlan_tags_make_the_segment() {
    let vlans = |frame: &[u8]| Bench::of(ETHERNET, frame).last().segment.vlans;
    assert_eq!(vlans(&tcp(false).vlan(7).ethernet()), [7, 0]);
    assert_eq!(vlans(&tcp(false).vlan(7).vlan(8).vlan(9).ethernet()), [7, 8]);
    for outer_type in [[0x88, 0xa8], [0x91, 0]] {
        let mut frame = tcp(true).vlan(7).vlan(8).ethernet();
        frame[12..14].copy_from_slice(&outer_type);
        assert_eq!(vlans(&frame), [7, 8]);
    }
}

#[test]
fn a_priority_tag_is_no_vlan() {
    let frame = tcp(false).vlan(0xe000).vlan(0xe007).ethernet();
    assert_eq!(Bench::of(ETHERNET, &frame).last().segment.vlans, [7, 0]);
}

#[test]
fn link_padding_is_not_payload() {
    let frame = [tcp(false).ethernet(), vec![0; 9]].concat();
    let bench = Bench::of(ETHERNET, &frame);
    assert_eq!(bench.payload(), HELLO);
    assert_eq!(bench.last().wire_len as usize, frame.len());
}

#[test]
fn frames_without_ip_are_counted() {
    let mut bench = Bench::new();
    let (arp, stp) = (&[8, 6, 0, 1, 8, 0][..], &[0, 38, 0x42, 0x42, 3, 0][..]);
    for rest in [arp, stp] {
        assert_eq!(bench.send(&[&MACS, rest].concat()), Outcome::LinkControl);
    }
    let appletalk = [0x80, 0x9b, 0, 0];
    assert_eq!(bench.send(&[&MACS[..], &appletalk].concat()), Outcome::NotIp);
    assert_eq!((bench.skipped(Skip::NotIp), bench.packets.len()), (3, 0));
}

#[test]
fn an_unknown_link_is_remembered_once() {
    let mut bench = Bench::new();
    for link in [127, 220, 127] {
        assert_eq!(bench.cut(link, HELLO, HELLO.len()), Outcome::UnknownLink);
    }
    assert_eq!(bench.decoder.unknown_links(), [127, 220]);
    assert_eq!(bench.skipped(Skip::UnknownLink), 3);
    assert_eq!(link_name(220), Some("USB"));
}
