use pass_capture::Cause;

use crate::files::Order::{Big, Little};
use crate::files::*;
use crate::{read, read_path};

#[test]
fn what_is_no_capture_is_refused_by_name() {
    let message = |bytes: &[u8]| read(bytes).error.unwrap().to_string();
    assert!(message(b"").contains("input: is empty"));
    for text in [&b"hi"[..], b"alert tcp any any", &gzip(b"alert tcp any any")] {
        assert!(message(text).contains("input: is not a capture"));
    }
    let missing = read_path("no/such.pcap".as_ref()).error.unwrap();
    assert!(missing.to_string().starts_with("no/such.pcap: "));
}

#[test]
fn a_cut_anywhere_keeps_the_frames_before_it() {
    let frames = frames(1, 3, 30);
    let dialects: [Encoder<Frame>; 2] = [|it| Little.pcap(MICRO, 1, it), |it| Big.pcapng(it)];
    for write in dialects {
        let file = write(&frames);
        let ends: Vec<_> = (0..=frames.len()).map(|count| write(&frames[..count]).len()).collect();
        for len in ends[0]..file.len() {
            let reading = read(&file[..len]);
            assert_eq!(reading.frames, frames[..ends.partition_point(|&end| end <= len) - 1]);
            assert_eq!(reading.error.is_some_and(|it| it.is_cut_off()), !ends.contains(&len));
        }
        assert!(read(&file[..10]).error.unwrap().is_cut_off());
    }
}

#[test]
fn a_cut_in_compressed_data_keeps_the_frames_before_it() {
    let frames = frames(1, 600, 1500);
    for compress in COMPRESSORS {
        let file = compress(&Little.pcap(MICRO, 1, &frames));
        let reading = read(&file[..file.len() - 1000]);
        assert!(reading.error.unwrap().is_cut_off());
        assert!(reading.frames.len() > 400 && frames.starts_with(&reading.frames));
    }
}

#[test]
fn a_cut_in_a_skipped_block_is_noticed() {
    let file = [Little.pcapng(&[]), Little.block(0xbad, &[&vec![0; 1 << 20]])].concat();
    assert!(read(&file[..file.len() - 1]).error.unwrap().is_cut_off());
}

#[test]
fn damage_is_reported_with_its_place() {
    let frames = frames(1, 2, 60);
    let sound = Little.pcap(MICRO, 1, &frames);
    let reading = read(&[&sound[..], &[0xff; 16]].concat());
    let error = reading.error.unwrap();
    assert_eq!(reading.frames, frames);
    assert!(error.to_string().contains(&format!("input: at byte {}, packet 3: ", sound.len())));
    assert!(matches!(error.cause(), Cause::FrameTooLong(u32::MAX)));
}

#[test]
fn a_packet_needs_its_interface() {
    let file = [Little.pcapng(&[]), Little.packet(1, 0, &frames(1, 1, 60)[0])].concat();
    assert!(matches!(read(&file).error.unwrap().cause(), Cause::UnknownInterface(1)));
}

#[test]
fn a_decompressor_cannot_be_made_to_take_a_gigabyte() {
    let frame_with_huge_window = [0x28, 0xb5, 0x2f, 0xfd, 0, (30 - 10) << 3, 0, 0, 0];
    let error = read(&frame_with_huge_window).error.unwrap();
    assert!(error.to_string().contains("memory"), "{error}");
}

#[test]
fn mutated_files_never_panic() {
    let frames = frames(1, 4, 20);
    let options = Big.interface(1, 0, &[(9, &[0x80 | 30]), (14, &[1; 8])]);
    let rich = [Big.section(), options, Big.packet(0, 1, &frames[0]), Big.block(3, &[&[0; 8]])];
    let mut corpus = vec![Little.pcap(NANO, 1, &frames), Little.pcapng(&frames), rich.concat()];
    corpus.extend(COMPRESSORS.map(|compress| compress(&corpus[0])));
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut file = random.choice(&corpus).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..file.len());
            file[at] = [0, 12, 0xff, random.u8(..)][random.usize(..4)];
        }
        let sane = |frame: &Frame| frame.wire_len as usize >= frame.bytes.len();
        assert!(read(&file).frames.iter().all(sane), "seed {seed}");
    }
}
