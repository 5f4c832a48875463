//! The classic pcap format: one file header, then records.

use crate::Record;
use crate::error::Cause;
use crate::format::{Order, SECOND, Step, frame_len};

const MICROSECOND_MAGIC: u32 = 0xa1b2_c3d4;
pub(crate) const NANOSECOND_MAGIC: u32 = 0xa1b2_3c4d;
/// From Kuznetsov's patched libpcap, whose records also name their interface.
const MODIFIED_MAGIC: u32 = 0xa1b2_cd34;
const FILE_HEADER_LEN: usize = 24;

pub(crate) struct Pcap {
    order: Order,
    /// Nanoseconds in one unit of a timestamp's fraction.
    tick: u64,
    record_header_len: usize,
    /// Known once the file header has been read.
    link: Option<u32>,
}

impl Pcap {
    pub fn detect(bytes: [u8; 4]) -> Option<Self> {
        [(MICROSECOND_MAGIC, 1000, 16), (NANOSECOND_MAGIC, 1, 16), (MODIFIED_MAGIC, 1000, 24)]
            .into_iter()
            .find_map(|(magic, tick, record_header_len)| {
                Some(Self { order: Order::of(&bytes, magic)?, tick, record_header_len, link: None })
            })
    }

    #[inline]
    pub fn step(&mut self, bytes: &[u8]) -> Result<Step, Cause> {
        let Some(link) = self.link else { return self.file_header(bytes) };
        let at = self.record_header_len;
        if bytes.len() < at {
            return Ok(Step::More);
        }
        let word = |at| self.order.u32(bytes, at);
        let (seconds, fraction, len, wire_len) = (word(0), word(4), word(8), word(12));
        let end = at + frame_len(len)?;
        if bytes.len() < end {
            return Ok(Step::More);
        }
        let time = u64::from(seconds) * SECOND + u64::from(fraction) * self.tick;
        let record = Record { at: at as u32, len, wire_len: wire_len.max(len), link, time };
        Ok(Step::Block { len: end, record: Some(record) })
    }

    fn file_header(&mut self, bytes: &[u8]) -> Result<Step, Cause> {
        if bytes.len() < FILE_HEADER_LEN {
            return Ok(Step::More);
        }
        let (major, minor) = (self.order.u16(bytes, 4), self.order.u16(bytes, 6));
        if major != 2 {
            return Err(Cause::Version(major, minor));
        }
        // The upper bits tell of a frame check sequence, which is just padding to the decoder.
        self.link = Some(self.order.u32(bytes, 20) & 0xffff);
        Ok(Step::Block { len: FILE_HEADER_LEN, record: None })
    }
}
