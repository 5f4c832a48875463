//! Capture files: batches of frames in bounded memory.
//!
//! The [`Reader`] goes through the files of its input. For each, `source` undoes any compression,
//! and `file` cuts the bytes into records as `pcap` or `pcapng` directs.

mod error;
mod file;
mod format;
mod pcap;
mod pcapng;
mod reader;
mod source;
mod writer;

pub use error::{Cause, Error};
pub use reader::Reader;
pub use writer::Writer;

/// The longest frame that a record may hold, as in libpcap.
pub const MAX_FRAME: usize = 262_144;

/// The smallest buffer for [`Reader::fill`]: the longest frame, with the block around it.
pub const MIN_BUFFER: usize = MAX_FRAME + (64 << 10);

/// One frame in the buffer that [`Reader::fill`] filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub at: u32,
    /// Bytes captured.
    pub len: u32,
    /// Never less than `len`.
    pub wire_len: u32,
    /// A LINKTYPE number.
    pub link: u32,
    /// Nanoseconds since 1970.
    pub time: u64,
}

pass_counters::counters! {
    /// What was not read of a folder. [`Reader::notes`] names each file.
    pub enum Skip {
        NotCapture => "capture.not_a_capture", "entries of the folder were not captures", "";
        CutOff => "capture.cut_off", "captures were cut off, and were read up to the cut", "";
        Unreadable => "capture.unreadable",
            "captures were damaged or unreadable, and were read only up to the fault", "";
    }
}
