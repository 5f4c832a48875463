use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use pass_capture::{Cause, Reader, Skip};

use crate::files::Order::{Big, Little};
use crate::files::*;
use crate::{drain, read, read_path};

#[test]
fn a_trickling_pipe_gives_the_same_batches_as_a_file() {
    let (folder, file) = (tempfile::tempdir().unwrap(), Big.pcapng(&frames(1, 1500, 1500)));
    let path = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let piped = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut pipe = File::create(&path).unwrap();
            file.chunks(777).for_each(|chunk| pipe.write_all(chunk).unwrap());
        });
        let mut reader = Reader::open(&path).unwrap();
        // Also shows that a reader can move to another thread.
        scope.spawn(move || (drain(&mut reader), reader.progress())).join().unwrap()
    });
    let ((piped, progress), direct) = (piped, read(&file));
    assert!(piped.batches.len() > 2 && piped.frames == direct.frames);
    assert_eq!(piped.batches, direct.batches);
    assert_eq!(progress, (file.len() as u64, None));
}

#[test]
fn a_folder_is_read_by_time_and_then_name_past_its_faults() {
    let (folder, frames) = (tempfile::tempdir().unwrap(), frames(1, 4, 60));
    let pcap = |at: usize| Little.pcap(MICRO, 1, &frames[at..=at]);
    let entries = [
        ("z", 1, pcap(0)),
        ("notes.txt", 2, b"taken on Monday".into()),
        ("b", 3, [pcap(2), vec![0; 5]].concat()),
        ("a", 3, xz(&Big.pcapng(&frames[1..2]))),
        ("c", 4, [pcap(3), vec![0xff; 16]].concat()),
    ];
    for (name, seconds, bytes) in &entries {
        let mut file = File::create(folder.path().join(name)).unwrap();
        file.write_all(bytes).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(*seconds)).unwrap();
    }
    fs::create_dir(folder.path().join("older")).unwrap();

    let mut reader = Reader::open(folder.path()).unwrap();
    let reading = drain(&mut reader);
    assert!(reading.error.is_none());
    assert_eq!(reading.frames, frames);
    let counts =
        [Skip::NotCapture, Skip::CutOff, Skip::Unreadable].map(|it| reader.skipped().get(it));
    assert_eq!((counts, reader.notes().len()), ([2, 1, 1], 4));
    assert!(reader.notes()[1].contains("notes.txt: is not a capture"));
    let total = entries.iter().map(|(_, _, bytes)| bytes.len() as u64).sum();
    assert_eq!(reader.progress(), (total, Some(total)));
}

#[test]
fn a_folder_without_captures_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "taken on Monday").unwrap();
    assert!(matches!(read_path(folder.path()).error.unwrap().cause(), Cause::NoCaptures));
}
