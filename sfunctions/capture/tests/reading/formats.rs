use pass_capture::{MAX_FRAME, Writer};

use crate::files::Order::{Big, Little};
use crate::files::*;
use crate::read_sound;

#[test]
fn every_dialect_gives_the_same_frames() {
    for (seed, count, max_len) in [(1, 0, 0), (2, 9000, 100), (3, 600, 1500), (4, 8, MAX_FRAME)] {
        let frames = frames(seed, count, max_len);
        for order in [Little, Big] {
            for magic in [MICRO, NANO, MODIFIED] {
                assert!(read_sound(&order.pcap(magic, 1, &frames)) == frames, "seed {seed}");
            }
            assert!(read_sound(&order.pcapng(&frames)) == frames, "seed {seed}");
        }
    }
}

#[test]
fn compression_is_undone_also_across_members() {
    let frames = frames(1, 500, 1500);
    for file in [Little.pcap(MICRO, 1, &frames), Big.pcapng(&frames)] {
        for compress in COMPRESSORS {
            let members = [&file[..2], &file[2..1001], &file[1001..]].map(compress);
            assert!(read_sound(&members.concat()) == frames);
        }
    }
}

#[test]
fn what_the_writer_wrote_is_read_back() {
    let mut frames = frames(1, 20, 1500);
    frames[3] = Frame { bytes: vec![7; MAX_FRAME], wire_len: 300_000, link: 1, time: 123 };
    let mut writer = Writer::new(Vec::new(), 1).unwrap();
    for frame in &frames {
        writer.write(frame.time, &frame.bytes, frame.wire_len).unwrap();
    }
    assert!(read_sound(&writer.finish().unwrap()) == frames);
}

#[test]
fn check_sequence_bits_are_no_part_of_the_link_type() {
    assert_eq!(read_sound(&Little.pcap(MICRO, 0x2400_0001, &frames(1, 1, 60)))[0].link, 1);
}

#[test]
fn each_section_and_interface_has_its_own_link_and_clock() {
    let frame = &frames(1, 1, 60)[0];
    let file = [
        Little.section(),
        Little.interface(1, 0, &[(2, b"eth0x"), (9, &[9])]),
        Little.interface(113, 0, &[(9, &[0x80 | 10])]),
        Little.packet(1, 1024 + 256, frame),
        Little.packet(0, 42, frame),
        Big.section(),
        Big.interface(101, 0, &[(9, &[12]), (14, &Big.arrange((-2i64).to_le_bytes()))]),
        Big.packet(0, 5000 * SECOND, frame),
    ];
    let seen: Vec<_> = read_sound(&file.concat()).iter().map(|it| (it.link, it.time)).collect();
    assert_eq!(seen, [(113, SECOND + SECOND / 4), (1, 42), (101, 3 * SECOND)]);
}

#[test]
fn obsolete_and_simple_packet_blocks_are_read() {
    let file = [
        Big.section(),
        Big.interface(1, 5, &[]),
        Big.block(2, &[&Big.halves(&[0, 9]), &Big.words(&[0, 7, 5, 60]), b"hello"]),
        Big.block(3, &[&Big.words(&[60]), b"hello"]),
    ];
    let frame = Frame { bytes: b"hello".into(), wire_len: 60, link: 1, time: 7000 };
    assert_eq!(read_sound(&file.concat()), [frame.clone(), frame]);
}

#[test]
fn unknown_blocks_of_any_size_are_skipped() {
    let frames = frames(1, 2, 60);
    for len in [0, 100, 327_668, 327_672, 2_000_000] {
        let unknown = Little.block(0xbad, &[&vec![6; len]]);
        let last = Little.packet(0, frames[1].time / 1000, &frames[1]);
        let file = [Little.pcapng(&frames[..1]), unknown.clone(), last, unknown];
        assert_eq!(read_sound(&file.concat()), frames);
    }
}
