//! Files go in through the public interface; this file holds what the tests share.

mod faults;
mod files;
mod formats;
mod inputs;

use std::path::Path;

use files::Frame;
use pass_capture::{Error, MIN_BUFFER, Reader};

/// All that an input gave.
#[derive(Default)]
struct Reading {
    frames: Vec<Frame>,
    /// The number of records in each batch.
    batches: Vec<usize>,
    error: Option<Error>,
}

fn drain(reader: &mut Reader) -> Reading {
    let (mut buffer, mut records, mut reading) = (vec![0; MIN_BUFFER], vec![], Reading::default());
    loop {
        let used = match reader.fill(&mut buffer, &mut records) {
            Ok(_) if records.is_empty() => return reading,
            Ok(used) => used,
            Err(error) => return Reading { error: Some(error), ..reading },
        };
        reading.batches.push(records.len());
        reading.frames.extend(records.iter().map(|record| Frame {
            bytes: buffer[..used][record.at as usize..][..record.len as usize].to_vec(),
            wire_len: record.wire_len,
            link: record.link,
            time: record.time,
        }));
    }
}

fn read_path(path: &Path) -> Reading {
    match Reader::open(path) {
        Ok(mut reader) => drain(&mut reader),
        Err(error) => Reading { error: Some(error), ..Reading::default() },
    }
}

fn read(bytes: &[u8]) -> Reading {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    read_path(&path)
}

/// The frames of a file that must be sound.
#[track_caller]
fn read_sound(bytes: &[u8]) -> Vec<Frame> {
    let reading = read(bytes);
    assert!(reading.error.is_none(), "{:?}", reading.error);
    reading.frames
}
