use super::*;

/// Runs of frames with their link type, which together reach every parser.
fn corpus() -> Vec<(u32, Vec<Vec<u8>>)> {
    let mut packets = tunnels::examples();
    packets.extend([
        headers::with_extensions(),
        tcp(false).ip_options(&[131, 7, 4, 10, 0, 0, 2]).tcp_options(&[2, 4, 5, 180, 3, 3, 7]),
        ip(true, 43, &[&[6, 2, 0, 1, 0, 0, 0, 0], &tcp(true).ip()[24..]]),
        icmp(false, 3).payload(tcp(false).ip()),
        icmp(true, 2).payload(headers::with_extensions().ip()),
    ]);
    let links = links::examples().into_iter();
    links
        .map(|(link, header, ipv6)| (link, vec![[header, tcp(ipv6).ip()].concat()]))
        .chain(packets.iter().map(|packet| (ETHERNET, vec![packet.ethernet()])))
        .chain(packets.iter().map(|packet| (ETHERNET, packet.fragments(1, 32))))
        .collect()
}

fn read_every_field(packet: &Packet, bytes: &[u8]) {
    std::hint::black_box((
        (packet.checksum_ok(bytes), packet.ttl(bytes), packet.tos(bytes), packet.ip_id(bytes)),
        (packet.frag_bits(bytes), packet.frag_offset(bytes), packet.fragment_id(bytes)),
        (packet.tcp_mss(bytes), packet.tcp_window_scale(bytes)),
        (packet.icmp_id(bytes), packet.icmp_seq(bytes), packet.icmpv6_mtu(bytes)),
        (packet.has_ip_option(bytes, Some(7)), packet.quoted_tuple(bytes)),
        crate::Event::all().filter(|event| event.shows_in(packet, bytes)).count(),
    ));
}

#[test]
fn mutated_frames_never_panic_and_are_never_lost_in_silence() {
    const TELLING_BYTES: [u8; 12] = [0, 1, 4, 6, 8, 17, 0x20, 43, 44, 51, 0x60, 0xff];
    let corpus = corpus();
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (fragment_memory, inline) = (random.usize(..8000), random.bool());
        let mut bench = Bench::with(Config { fragment_memory, inline, ..Config::default() });
        for _ in 0..20 {
            let (link, frames) = random.choice(&corpus).unwrap().clone();
            for mut frame in frames {
                for _ in 0..random.usize(..4) {
                    let at = random.usize(..frame.len());
                    let telling = random.choice(TELLING_BYTES).filter(|_| random.bool());
                    frame[at] = telling.unwrap_or_else(|| random.u8(..));
                }
                frame.truncate(random.usize(..frame.len() * 8));
                let len = frame.len().min(random.usize(..=frame.len() * 8));
                bench.time = random.u64(..70) * SECOND;
                let before = (bench.packets.len(), bench.decoder.skipped().clone());
                match bench.cut(link, &frame, len) {
                    Outcome::Decoded => assert!(bench.packets.len() > before.0, "seed {seed}"),
                    _ => assert_ne!(*bench.decoder.skipped(), before.1, "seed {seed}"),
                }
            }
        }
        for packet in &bench.packets {
            let (Packet { network_at, transport_at, payload_at, end, .. }, bytes) =
                (*packet, bench.source(packet));
            let offsets = [network_at, transport_at, payload_at, end, bytes.len() as u32];
            assert!(offsets.is_sorted(), "seed {seed}");
            read_every_field(packet, bytes);
        }
    }
}
