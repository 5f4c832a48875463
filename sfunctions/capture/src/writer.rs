//! Writes classic pcap with nanosecond timestamps.

use std::io::{self, Write};

use crate::MAX_FRAME;
use crate::format::SECOND;
use crate::pcap::NANOSECOND_MAGIC;

/// Makes two writes for each frame, so a file belongs behind a [`io::BufWriter`].
pub struct Writer<W: Write> {
    out: W,
}

impl<W: Write> Writer<W> {
    /// Writes the file header. All frames are of the LINKTYPE `link`.
    pub fn new(mut out: W, link: u32) -> io::Result<Self> {
        const VERSION_2_4: u32 = 2 | 4 << 16;
        let header = [NANOSECOND_MAGIC, VERSION_2_4, 0, 0, MAX_FRAME as u32, link];
        out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        Ok(Self { out })
    }

    /// `time` is in nanoseconds since 1970. A frame is cut at [`MAX_FRAME`], as readers demand.
    pub fn write(&mut self, time: u64, frame: &[u8], wire_len: u32) -> io::Result<()> {
        let seconds = u32::try_from(time / SECOND).unwrap_or(u32::MAX);
        let wire_len = wire_len.max(frame.len().try_into().unwrap_or(u32::MAX));
        let frame = &frame[..frame.len().min(MAX_FRAME)];
        let header = [seconds, (time % SECOND) as u32, frame.len() as u32, wire_len];
        self.out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        self.out.write_all(frame)
    }

    /// Flushes, and gives the output back.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.flush()?;
        Ok(self.out)
    }
}
