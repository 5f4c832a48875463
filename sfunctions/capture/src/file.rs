//! Cuts one capture into batches of whole records.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Record;
use crate::error::{Cause, Error};
use crate::format::{Format, Step};
use crate::source::{self, Meter, Source};

pub(crate) struct CaptureFile {
    path: PathBuf,
    source: Source,
    format: Format,
    /// The start of a block that did not fit in the last batch.
    tail: Vec<u8>,
    /// The rest of a block that was longer than the last batch, and is of no interest.
    unwanted: u64,
    /// Of the next block, after decompression.
    offset: u64,
    packets: u64,
    /// How the file ended. It waits here while the records before it are delivered.
    end: Option<Result<(), Cause>>,
}

impl CaptureFile {
    pub fn open(path: &Path, file: io::Result<Source>, meter: Meter) -> Result<Self, Error> {
        let open = || {
            let mut source = source::open(file?, meter)?;
            let mut tail = Vec::new();
            source.by_ref().take(4).read_to_end(&mut tail)?;
            if tail.is_empty() {
                return Err(Cause::Empty);
            }
            let format = tail.first_chunk().copied().and_then(Format::detect);
            let format = format.ok_or(Cause::NotCapture)?;
            let path = path.into();
            Ok(Self { path, source, format, tail, unwanted: 0, offset: 0, packets: 0, end: None })
        };
        open().map_err(|cause| Error::Open { file: path.into(), cause })
    }

    /// Like [`crate::Reader::fill`], given no `records`. A fault is reported once.
    pub fn fill(&mut self, buffer: &mut [u8], records: &mut Vec<Record>) -> Result<usize, Error> {
        while self.end.is_none() {
            let used = self.batch(buffer, records);
            if !records.is_empty() {
                self.packets += records.len() as u64;
                return Ok(used);
            }
        }
        let Some(Err(cause)) = self.end.replace(Ok(())) else { return Ok(0) };
        let (file, offset, packet) = (self.path.clone(), self.offset, self.packets + 1);
        Err(Error::Read { file, offset, packet, cause })
    }

    /// Reads one buffer's worth, and returns the bytes that its whole blocks take.
    fn batch(&mut self, buffer: &mut [u8], records: &mut Vec<Record>) -> usize {
        if let Err(cause) = self.discard_unwanted() {
            self.end = Some(Err(cause));
            return 0;
        }
        let (carried, fresh) = buffer.split_at_mut(self.tail.len());
        carried.copy_from_slice(&self.tail);
        let (len, read) = source::read_fully(&mut self.source, fresh);
        let (exhausted, filled) = (len < fresh.len(), carried.len() + len);

        let (end, parsed) = self.parse(&buffer[..filled], records);
        let used = end.min(filled);
        self.offset += end as u64;
        self.unwanted = (end - used) as u64;
        self.tail.clear();
        self.tail.extend_from_slice(&buffer[used..filled]);
        self.end = match parsed.and(read.map_err(Cause::from)) {
            Ok(()) if !exhausted => None,
            Ok(()) if end != filled => Some(Err(Cause::CutOff)),
            ended => Some(ended),
        };
        used
    }

    /// Returns where the last sound block ends, which may be beyond `bytes`.
    fn parse(&mut self, bytes: &[u8], records: &mut Vec<Record>) -> (usize, Result<(), Cause>) {
        let mut at = 0;
        while at < bytes.len() {
            match self.format.step(&bytes[at..]) {
                Ok(Step::Block { len, record }) => {
                    if let Some(record) = record {
                        records.push(Record { at: at as u32 + record.at, ..record });
                    }
                    at += len;
                }
                Ok(Step::More) => break,
                Err(cause) => return (at, Err(cause)),
            }
        }
        (at, Ok(()))
    }

    fn discard_unwanted(&mut self) -> Result<(), Cause> {
        let discarded = io::copy(&mut self.source.by_ref().take(self.unwanted), &mut io::sink())?;
        if discarded < self.unwanted { Err(Cause::CutOff) } else { Ok(()) }
    }
}
