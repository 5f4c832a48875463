//! One input: a file, a pipe, or the files of a folder in turn.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pass_counters::Tally;

use crate::error::{Cause, Error};
use crate::file::CaptureFile;
use crate::source::{Meter, Source};
use crate::{MIN_BUFFER, Record, Skip};

#[derive(Default)]
pub struct Reader {
    current: Option<CaptureFile>,
    /// The files of a folder that are yet to be opened. `None` if the input is not a folder.
    queue: Option<VecDeque<Entry>>,
    /// Bytes read of the current file.
    meter: Meter,
    /// The sizes of a folder's files: those before the current one, and those up to its end.
    passed: u64,
    opened: u64,
    total: Option<u64>,
    skipped: Tally<Skip>,
    notes: Vec<String>,
}

/// Sorts in the order in which a folder is read.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    modified: Option<SystemTime>,
    path: PathBuf,
    /// `None` unless it is a regular file.
    len: Option<u64>,
}

impl Reader {
    /// Opens a file, a FIFO, a folder, or `-` for standard input. On a pipe it waits for the first
    /// bytes, since they decide whether this is a capture at all.
    pub fn open(path: &Path) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::of_stream(Path::new("standard input"), io::stdin());
        }
        let mut reader = Self::default();
        let failed = |cause| Error::Open { file: path.into(), cause };
        if path.is_dir() {
            let entries = list(path).map_err(|error| failed(error.into()))?;
            reader.total = Some(entries.iter().filter_map(|entry| entry.len).sum());
            reader.queue = Some(entries.into());
            reader.next_file();
            if reader.current.is_none() && reader.only_skipped_other_files() {
                return Err(failed(Cause::NoCaptures));
            }
        } else {
            reader.total = Entry::of(path.into()).len;
            reader.current = Some(reader.open_file(path)?);
        }
        Ok(reader)
    }

    /// One capture of unknown length, which errors call `name`.
    pub fn of_stream(name: &Path, stream: impl io::Read + Send + 'static) -> Result<Self, Error> {
        let meter = Meter::default();
        let file = CaptureFile::open(name, Ok(Box::new(stream)), meter.clone())?;
        Ok(Self { current: Some(file), meter, ..Self::default() })
    }

    /// Reads the next batch straight into `buffer`, replaces `records` with its frames, and
    /// returns how many bytes of `buffer` are in use. No records means that the input has ended.
    ///
    /// Batches depend only on the input and on the buffer's size. The records before a fault are
    /// delivered first, and the next call reports it; in a folder it is only noted.
    ///
    /// # Panics
    /// If `buffer` is shorter than [`MIN_BUFFER`].
    pub fn fill(&mut self, buffer: &mut [u8], records: &mut Vec<Record>) -> Result<usize, Error> {
        assert!(buffer.len() >= MIN_BUFFER, "the buffer must be able to hold any record");
        let addressable = buffer.len().min(u32::MAX as usize);
        records.clear();
        while let Some(file) = &mut self.current {
            match file.fill(&mut buffer[..addressable], records) {
                Ok(used) if !records.is_empty() => return Ok(used),
                end if self.queue.is_none() => return end,
                Ok(_) => {}
                Err(error) => self.note(&error),
            }
            self.next_file();
        }
        Ok(0)
    }

    /// The file bytes consumed, before decompression, and their total unless this is a pipe.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let consumed = self.passed + self.meter.get();
        // A file can grow while it is read.
        (consumed, self.total.map(|total| total.max(consumed)))
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.skipped
    }

    /// One line for each file counted in [`Self::skipped`].
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Moves on to the folder's next capture, if there is one.
    fn next_file(&mut self) {
        self.current = None;
        while self.current.is_none() {
            (self.passed, self.meter) = (self.opened, Meter::default());
            let Some(entry) = self.queue.as_mut().and_then(VecDeque::pop_front) else { return };
            self.opened += entry.len.unwrap_or(0);
            let file = match entry.len {
                Some(_) => self.open_file(&entry.path),
                // Left unopened, since a stray FIFO would block for ever.
                None => Err(Error::Open { file: entry.path, cause: Cause::NotCapture }),
            };
            self.current = file.inspect_err(|error| self.note(error)).ok();
        }
    }

    fn open_file(&self, path: &Path) -> Result<CaptureFile, Error> {
        let file = File::open(path).map(|file| Box::new(file) as Source);
        CaptureFile::open(path, file, self.meter.clone())
    }

    fn note(&mut self, error: &Error) {
        let skip = match error.cause() {
            Cause::Empty | Cause::NotCapture => Skip::NotCapture,
            Cause::CutOff => Skip::CutOff,
            _ => Skip::Unreadable,
        };
        self.skipped.add(skip, 1);
        self.notes.push(error.to_string());
    }

    /// If not, the notes explain an empty run better than "no captures" would.
    fn only_skipped_other_files(&self) -> bool {
        self.skipped.get(Skip::NotCapture) == self.notes.len() as u64
    }
}

impl Entry {
    fn of(path: PathBuf) -> Self {
        let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file);
        let modified = metadata.as_ref().and_then(|metadata| metadata.modified().ok());
        Self { modified, path, len: metadata.map(|metadata| metadata.len()) }
    }
}

fn list(folder: &Path) -> io::Result<Vec<Entry>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(Entry::of(entry?.path())));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}
