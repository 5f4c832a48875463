//! Keeps the open connections in `inline.connections-file`, for the next engine.

use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, thread};

use pass_live::Device;
use pass_soft::ROSTER_RECORD_BYTES;

use super::epochs::lock;
use crate::warn;

/// The pause between two saves grows with the roster, so that the disk is not kept busy.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE_PER_FLOW: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Roster {
    path: PathBuf,
    /// Whether the last save failed. Held for the whole of one.
    has_failed: Mutex<bool>,
}

impl Roster {
    /// Gives the device what the last engine has left. Without that, there is still `inline.grace`.
    pub fn open(path: PathBuf, device: &Device) -> Self {
        let outcome = match fs::read(&path) {
            Ok(roster) => device.read_roster(&roster).map_err(String::from),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error.to_string()),
        };
        if let Err(why) = outcome {
            let path = path.display();
            warn(format_args!("{path}: {why}; open connections have only inline.grace to go on"));
        }
        Self { path, has_failed: false.into() }
    }

    pub fn keep(&self, device: &Device) -> ! {
        let mut flows = 0;
        loop {
            thread::sleep(LONGEST_PAUSE.min(SHORTEST_PAUSE + PAUSE_PER_FLOW * flows));
            flows = self.save(device) as u32;
        }
    }

    /// Returns how many flows there are.
    pub fn save(&self, device: &Device) -> usize {
        let mut has_failed = lock(&self.has_failed);
        let roster = device.roster();
        let is_saved = fs::metadata(&self.path).is_ok_and(|it| it.len() == roster.len() as u64)
            && fs::read(&self.path).is_ok_and(|saved| saved == roster);
        let outcome = if is_saved { Ok(()) } else { self.replace(&roster) };
        if let (Err(error), false) = (&outcome, *has_failed) {
            let path = self.path.display();
            warn(format_args!("cannot save {path}: {error}; a restart may cut idle connections"));
        }
        *has_failed = outcome.is_err();
        roster.len() / ROSTER_RECORD_BYTES
    }

    /// It is not synced: one that a power cut has damaged is only passed over.
    fn replace(&self, roster: &[u8]) -> io::Result<()> {
        let draft = self.path.with_added_extension("new");
        let _ = fs::remove_file(&draft);
        let file = fs::File::options().write(true).create_new(true).mode(0o600).open(&draft);
        file.and_then(|mut file| file.write_all(roster))
            .and_then(|()| fs::rename(&draft, &self.path))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    }
}
