//! A frame's header, as in RFC 9113.

pub(super) const HEADER: usize = 9;

pub(super) const DATA: u8 = 0;
pub(super) const HEADERS: u8 = 1;
pub(super) const PRIORITY: u8 = 2;
pub(super) const RST_STREAM: u8 = 3;
pub(super) const SETTINGS: u8 = 4;
pub(super) const PUSH_PROMISE: u8 = 5;
const PING: u8 = 6;
pub(super) const GOAWAY: u8 = 7;
pub(super) const WINDOW_UPDATE: u8 = 8;
pub(super) const CONTINUATION: u8 = 9;

const END_STREAM: u8 = 0x01;
const END_HEADERS: u8 = 0x04;
const PADDED: u8 = 0x08;
const HAS_PRIORITY: u8 = 0x20;

pub(super) const SETTING_BYTES: usize = 6;
const MOST_SETTINGS: usize = 256;
/// Unless the receiver allows more.
const USUAL_LONGEST: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub len: usize,
    pub kind: u8,
    flags: u8,
    pub stream: u32,
}

/// Without its reserved bit.
pub(super) fn stream_id(bytes: [u8; 4]) -> u32 {
    u32::from_be_bytes(bytes) & u32::MAX >> 1
}

impl Frame {
    pub fn parse([high, middle, low, kind, flags, stream @ ..]: [u8; HEADER]) -> Self {
        let len = u32::from_be_bytes([0, high, middle, low]) as usize;
        Self { len, kind, flags, stream: stream_id(stream) }
    }

    pub fn ends_stream(self) -> bool {
        matches!(self.kind, DATA | HEADERS) && self.flags & END_STREAM != 0
    }

    pub fn has_headers(self) -> bool {
        matches!(self.kind, HEADERS | PUSH_PROMISE | CONTINUATION)
    }

    pub fn ends_headers(self) -> bool {
        self.flags & END_HEADERS != 0
    }

    pub fn is_padded(self) -> bool {
        matches!(self.kind, DATA | HEADERS | PUSH_PROMISE) && self.flags & PADDED != 0
    }

    pub fn has_priority(self) -> bool {
        self.kind == HEADERS && self.flags & HAS_PRIORITY != 0
    }

    /// How many bytes of fixed meaning its payload starts with.
    pub fn lead(self) -> usize {
        usize::from(self.is_padded())
            + match self.kind {
                PRIORITY => 5,
                HEADERS if self.has_priority() => 5,
                RST_STREAM | PUSH_PROMISE | WINDOW_UPDATE => 4,
                GOAWAY | PING => 8,
                SETTINGS => self.len.min(MOST_SETTINGS * SETTING_BYTES),
                _ => 0,
            }
    }

    pub fn has_sound_length(self) -> bool {
        match self.kind {
            PRIORITY | RST_STREAM | WINDOW_UPDATE | PING => self.len == self.lead(),
            SETTINGS => self.len.is_multiple_of(SETTING_BYTES),
            _ => self.len >= self.lead(),
        }
    }

    /// Whether these bytes, met anywhere, are likely the header of data or a head.
    pub fn is_likely(self, highest_stream: u32) -> bool {
        let flags = match self.kind {
            DATA => END_STREAM | PADDED,
            HEADERS => END_STREAM | END_HEADERS | PADDED | HAS_PRIORITY,
            _ => return false,
        };
        self.flags & !flags == 0
            && (1..=USUAL_LONGEST).contains(&self.len)
            && (1..=highest_stream.saturating_add(1 << 10)).contains(&self.stream)
    }
}
