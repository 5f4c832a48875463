use super::*;

/// A datagram of `len` equal bytes, so that the result shows which fragment won where.
fn filled(byte: u8, len: usize) -> Builder {
    ip(false, 253, &[&vec![byte; len]])
}

fn whole(bench: &Bench) -> usize {
    bench.packets.iter().filter(|packet| packet.rebuilt && !packet.fragment).count()
}

#[test]
fn the_completing_fragment_is_followed_by_the_original_packet() {
    for (ipv6, id) in [(false, 1), (true, 0x10001)] {
        let (packet, mut bench) = (tcp(ipv6).vlan(7), Bench::new());
        for (index, frame) in packet.fragments(id, 16).iter().enumerate() {
            assert_eq!(bench.send(frame), Outcome::Decoded);
            let piece = bench.packets[index];
            assert_eq!((piece.fragment, piece.transport), (true, Transport::Opaque));
            assert_eq!(piece.frag_offset(&bench.bytes), Some(index as u16 * 16));
            assert_eq!(piece.fragment_id(&bench.bytes), Some(id));
        }
        let last = bench.last();
        assert_eq!((bench.packets.len(), last.rebuilt, last.segment.vlans), (4, true, [7, 0]));
        assert_eq!(bench.rebuilt[last.network_at as usize..], packet.ip());
    }
}

#[test]
fn any_order_overlap_and_repetition_rebuilds_the_same_datagram() {
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let payload: Vec<_> = (0..random.usize(9..400)).map(|_| random.u8(..)).collect();
        let (packet, len) = (udp(random.bool(), 53).payload(&payload), payload.len() + 8);
        let mut frames = packet.fragments(1, random.usize(8..len));
        for _ in 0..random.usize(..12) {
            let from = random.usize(..len) & !7;
            let to = random.usize(from + 1..=len - usize::from(from == 0));
            frames.push(packet.fragment(1, from..to));
        }
        random.shuffle(&mut frames);
        let mut bench = Bench::with(Config { inline: random.bool(), ..Config::default() });
        assert!(frames.iter().all(|frame| bench.send(frame) == Outcome::Decoded), "seed {seed}");
        assert!(whole(&bench) > 0, "seed {seed}");
        assert_eq!(bench.rebuilt[5..], packet.ip().repeat(whole(&bench)), "seed {seed}");
    }
}

#[test]
fn in_an_overlap_the_lower_offset_wins_and_then_the_earlier_fragment() {
    let mut bench = Bench::new();
    let pieces = [(b'a', 8..24), (b'b', 0..16), (b'c', 8..32), (b'd', 24..40)];
    let outcomes = pieces.map(|(byte, range)| bench.send(&filled(byte, 40).fragment(1, range)));
    assert_eq!(outcomes[1..], [Outcome::FragmentConflict; 3]);
    assert_eq!(bench.payload(), b"bbbbbbbbbbbbbbbbaaaaaaaaccccccccdddddddd");
    assert_eq!(bench.skipped(Skip::FragmentConflicts), 3);
}

#[test]
fn inline_a_conflicting_fragment_has_no_part_in_the_datagram() {
    let mut bench = Bench::with(Config { inline: true, ..Config::default() });
    bench.send(&filled(b'a', 24).fragment(1, 8..24));
    assert_eq!(bench.send(&filled(b'b', 24).fragment(1, 0..16)), Outcome::FragmentConflict);
    assert_eq!(bench.send(&filled(b'a', 24).fragment(1, 0..8)), Outcome::Decoded);
    assert_eq!(bench.payload(), [b'a'; 24]);
}

#[test]
fn fragments_that_disagree_on_the_length_conflict() {
    let mut bench = Bench::new();
    bench.send(&filled(0, 24).fragment(1, 16..24));
    assert_eq!(bench.send(&filled(0, 16).fragment(1, 8..16)), Outcome::FragmentConflict);
    assert_eq!(bench.send(&filled(0, 40).fragment(1, 24..32)), Outcome::FragmentConflict);
    bench.send(&filled(0, 24).fragment(1, 0..8));
    assert_eq!(bench.payload().len(), 24);
}

#[test]
fn fragments_in_different_segments_stay_apart() {
    let mut bench = Bench::new();
    bench.send(&filled(0, 16).vlan(10).fragment(1, 0..8));
    bench.send(&filled(0, 16).vlan(20).fragment(1, 8..16));
    bench.decoder.finish();
    assert_eq!((whole(&bench), bench.skipped(Skip::FragmentsIncomplete)), (0, 2));
}

#[test]
fn a_datagram_waits_a_minute_for_its_next_fragment() {
    for (pause, datagrams, lost) in [(60, 1, 0), (61, 0, 2)] {
        let mut bench = Bench::new();
        for frame in filled(0, 24).fragments(1, 8) {
            bench.send(&frame);
            bench.time += pause * SECOND;
        }
        assert_eq!((whole(&bench), bench.skipped(Skip::FragmentsIncomplete)), (datagrams, lost));
    }
}

#[test]
fn at_the_memory_cap_the_oldest_datagram_goes() {
    let mut bench = Bench::with(Config { fragment_memory: 10_000, ..Config::default() });
    let half = |id, index: usize| filled(0, 4008).fragments(id, 4000).swap_remove(index);
    for id in 1..=3 {
        assert_eq!(bench.send(&half(id, 0)), Outcome::Decoded);
    }
    assert_eq!(bench.skipped(Skip::FragmentsEvicted), 1);
    let completes = [2, 3, 1].map(|id| {
        bench.send(&half(id, 1));
        bench.last().rebuilt
    });
    assert_eq!(completes, [true, true, false]);
}

#[test]
fn inline_the_memory_cap_refuses_instead_of_forgetting() {
    let mut bench =
        Bench::with(Config { fragment_memory: 6000, inline: true, ..Config::default() });
    let packet = filled(0, 4008);
    bench.send(&packet.fragment(1, 0..4000));
    assert_eq!(bench.send(&packet.fragment(2, 0..4000)), Outcome::FragmentConflict);
    bench.send(&packet.fragment(1, 4000..4008));
    assert_eq!((whole(&bench), bench.skipped(Skip::FragmentsRefused)), (1, 1));
}

#[test]
fn a_datagram_has_at_most_1024_pieces() {
    for (pieces, outcome) in [(1024, Outcome::Decoded), (1025, Outcome::FragmentConflict)] {
        let mut bench = Bench::new();
        let outcomes: Vec<_> =
            filled(0, pieces * 8).fragments(1, 8).iter().map(|it| bench.send(it)).collect();
        assert_eq!(outcomes.last(), Some(&outcome));
    }
}

#[test]
fn a_datagram_too_long_for_ip_is_malformed() {
    for len in [65_530, 66_000] {
        let mut bench = Bench::new();
        let frames = filled(0, len).fragments(1, 60_000);
        assert_eq!(
            [0, 1].map(|at| bench.send(&frames[at])),
            [Outcome::Decoded, Outcome::Malformed]
        );
        assert_eq!(whole(&bench), 0);
    }
}

#[test]
fn a_fragment_that_the_capture_cut_is_not_used() {
    let (frames, mut bench) = (filled(0, 32).fragments(1, 16), Bench::new());
    bench.send(&frames[0]);
    bench.cut(ETHERNET, &frames[1], frames[1].len() - 8);
    assert_eq!((whole(&bench), bench.skipped(Skip::Truncated)), (0, 1));
}

#[test]
fn headers_before_the_fragment_header_are_kept() {
    let (hop_by_hop, mut bench) = (|next| [next, 0, 1, 4, 0, 0, 0, 0], Bench::new());
    for frame in tcp(true).fragments(1, 24) {
        bench.send(&ip(true, 0, &[&hop_by_hop(44), &frame[14 + 40..]]).ethernet());
    }
    assert_eq!(bench.rebuilt[5..], ip(true, 0, &[&hop_by_hop(6), &tcp(true).ip()[40..]]).ip());
}

#[test]
fn a_rebuilt_datagram_may_be_a_tunnel_that_holds_fragments() {
    let mut bench = Bench::new();
    for inner in tcp(true).fragments(1, 24) {
        for outer in ip(false, 41, &[&inner[14..]]).fragments(2, 32) {
            assert_eq!(bench.send(&outer), Outcome::Decoded);
        }
    }
    assert_eq!((bench.payload(), bench.last().depth), (HELLO.to_vec(), 1));
    assert!(bench.read(Packet::checksum_ok));
}

#[test]
fn inline_one_frame_never_completes_two_datagrams() {
    let tunnelled = |inner: &Vec<u8>| ip(false, 41, &[&inner[14..]]);
    for last in 0..3 {
        let mut bench = Bench::with(Config { inline: true, ..Config::default() });
        let mut inner = tcp(true).fragments(1, 16);
        let last = tunnelled(&inner.remove(last));
        for outer in inner.iter().flat_map(|inner| tunnelled(inner).fragments(2, 32)) {
            assert_eq!(bench.send(&outer), Outcome::Decoded);
        }
        let outcomes: Vec<_> = last.fragments(3, 32).iter().map(|it| bench.send(it)).collect();
        assert_eq!(outcomes, [Outcome::Decoded, Outcome::Malformed]);
        assert_eq!(bench.skipped(Skip::TooDeep), 1);

        // The receiver still has the other fragments, so a second copy has to be judged with them.
        assert_eq!(bench.send(&last.ethernet()), Outcome::Decoded);
        assert_eq!(bench.payload(), HELLO);
    }
}
