//! What can go wrong with an input, and where.

use std::io;
use std::path::PathBuf;

use crate::MAX_FRAME;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", file.display())]
    Open { file: PathBuf, cause: Cause },
    #[error("{}: at byte {offset}, packet {packet}: {cause}", file.display())]
    Read {
        file: PathBuf,
        /// Where the last sound record or block ends, counted after decompression.
        offset: u64,
        /// The first packet of this file that was not delivered, counted from 1.
        packet: u64,
        cause: Cause,
    },
}

impl Error {
    pub fn cause(&self) -> &Cause {
        let (Self::Open { cause, .. } | Self::Read { cause, .. }) = self;
        cause
    }

    /// The capture is sound as far as it goes, but ends in mid-record.
    pub fn is_cut_off(&self) -> bool {
        matches!(self.cause(), Cause::CutOff)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Io(io::Error),
    #[error("is empty, without even a capture header")]
    Empty,
    #[error("is not a capture (expected pcap or pcapng, plain or in gzip, xz or zstd)")]
    NotCapture,
    #[error("is a folder with no captures in it (its subfolders are not searched)")]
    NoCaptures,
    #[error("the capture is cut off")]
    CutOff,
    #[error("format version {0}.{1} is not supported")]
    Version(u16, u16),
    #[error("the capture is damaged: a frame claims {0} bytes, and the limit is {MAX_FRAME}")]
    FrameTooLong(u32),
    #[error("the capture is damaged: a packet names interface {0}, which was never described")]
    UnknownInterface(u32),
    #[error("the capture is damaged: {0}")]
    Damaged(&'static str),
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        // This is how each decompressor reports a stream that stops early.
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::Io(error) }
    }
}
