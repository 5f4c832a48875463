//! Opens the capture so that a signal can end it, even while a pipe is silent.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use pass_capture::Reader;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// A signal wakes only one thread, which need not be the one that reads.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// From here on, the first signal sets `stop`, and a second ends the process.
pub fn open(capture: &Path, stop: &Arc<AtomicBool>) -> Result<Reader> {
    let (name, pipe) = if capture == "-" {
        ensure!(!io::stdin().is_terminal(), "-r -: standard input is a terminal, not a capture");
        (Path::new("standard input"), Some(io::stdin().as_fd().try_clone_to_owned()?.into()))
    } else if capture.is_file() || capture.is_dir() {
        (capture, None)
    } else {
        // A FIFO waits here for its writer, while one signal is still enough.
        (capture, Some(File::open(capture).with_context(|| capture.display().to_string())?))
    };
    crate::stop::catch(stop)?;
    Ok(match pipe {
        Some(file) => Reader::of_stream(name, Pipe { file, stop: stop.clone() })?,
        None => Reader::open(capture)?,
    })
}

struct Pipe {
    file: File,
    stop: Arc<AtomicBool>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // What the pipe already holds is read even after a signal.
            match poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&PATIENCE)) {
                Ok(0) if self.stop.load(Ordering::Relaxed) => return Ok(0),
                Ok(0) | Err(Errno::INTR) => {}
                Ok(_) => return self.file.read(buffer),
                Err(error) => return Err(error.into()),
            }
        }
    }
}
