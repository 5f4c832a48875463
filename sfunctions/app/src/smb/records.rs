//! One direction's NetBIOS records, and the commands in them.
//!
//! A command's *head* is held until it can be read. The data of a read or a write comes after that,
//! and is passed on as it arrives.

use super::session::Session;
use super::{SESSION_MESSAGE, v1, v2};
use crate::bytes::{Fixed, release};
use crate::layout::Layout;
use crate::outlet::Outlet;
use crate::{Field, Sink, Skip};

const HEADER: usize = 4;
const SIGNATURE: usize = 4;
const TRANSFORM_HEADER: usize = 52;
/// Offsets in a head have 16 bits, and so have most lengths.
const MOST_HEAD: usize = 256 << 10;

/// What is known of a command from its first bytes. More of them may tell better.
pub(super) struct Extent {
    pub head: usize,
    pub len: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    /// The rest of the record is passed over.
    #[default]
    Passing,
    Head {
        need: usize,
    },
    /// In a command of `len` bytes.
    Tail {
        position: usize,
        len: usize,
    },
}

#[derive(Default)]
pub(super) struct Records {
    header: Fixed<HEADER>,
    /// Bytes of the record still to come.
    left: usize,
    stage: Stage,
    head: Vec<u8>,
    /// After a gap, the last eight bytes, until they are the start of a record.
    lost: Option<u64>,
}

type Slot = Option<Box<Session>>;

impl Records {
    pub fn memory(&self) -> usize {
        2 * self.head.len()
    }

    pub fn feed(&mut self, bytes: &[u8], session: &mut Slot, out: &mut Outlet<impl Sink>) {
        while out.at < bytes.len() {
            if let Some(recent) = &mut self.lost {
                *recent = *recent << 8 | u64::from(bytes[out.at]);
                out.at += 1;
                let start @ [a, b, c, d, signature @ ..] = recent.to_be_bytes();
                if super::version(&start).is_ok() && record_len([a, b, c, d]) >= SIGNATURE {
                    self.lost = None;
                    self.enter([a, b, c, d], SIGNATURE, out);
                    self.take(&signature, session, out);
                }
            } else if self.left == 0 {
                if self.header.is_empty() {
                    out.sink.frame(out.at);
                    if bytes[out.at] == SESSION_MESSAGE && super::is_wanted(out.sink) {
                        out.begin();
                    }
                }
                if let Some(header) = self.header.fill(bytes, &mut out.at) {
                    self.enter(header, 0, out);
                }
            } else {
                let most = match self.stage {
                    Stage::Passing => self.left,
                    Stage::Head { need } => need - self.head.len(),
                    Stage::Tail { position, len } => len - position,
                };
                let piece = &bytes[out.at..bytes.len().min(out.at + most)];
                if self.head.is_empty() && matches!(self.stage, Stage::Head { .. }) {
                    out.begin();
                }
                out.at += piece.len();
                self.take(piece, session, out);
            }
        }
    }

    /// `out.at` is `past` bytes after the header.
    fn enter(&mut self, header: [u8; HEADER], past: usize, out: &mut Outlet<impl Sink>) {
        (self.left, self.stage) = (record_len(header), Stage::Passing);
        if super::is_wanted(out.sink) {
            let frames = [Field::NbssPdu, Field::NbssHeader, Field::NbssData];
            begin_frames(frames, HEADER + past, [HEADER, HEADER + self.left], out);
            if header[0] == SESSION_MESSAGE && self.left > 0 {
                self.stage = Stage::Head { need: SIGNATURE.min(self.left) };
                return;
            }
        }
        out.end();
    }

    fn take(&mut self, piece: &[u8], session: &mut Slot, out: &mut Outlet<impl Sink>) {
        self.left -= piece.len();
        match &mut self.stage {
            Stage::Passing => return,
            Stage::Head { need } => {
                self.head.extend_from_slice(piece);
                if self.head.len() == *need {
                    self.read_head(session.get_or_insert_default(), out);
                }
            }
            Stage::Tail { position, .. } => {
                session.get_or_insert_default().stream(*position, piece, out);
                *position += piece.len();
            }
        }
        self.end_if_whole(session, out);
    }

    fn end_if_whole(&mut self, session: &mut Slot, out: &mut Outlet<impl Sink>) {
        if matches!(self.stage, Stage::Tail { position, len } if position == len) {
            session.get_or_insert_default().end_command(out);
            self.stage = match self.left {
                0 => Stage::Passing,
                left => Stage::Head { need: SIGNATURE.min(left) },
            };
        }
    }

    fn read_head(&mut self, session: &mut Session, out: &mut Outlet<impl Sink>) {
        let (head, room) = (Layout::little(&self.head), self.head.len() + self.left);
        let extent = match head.bytes {
            [0xff, b'S', b'M', b'B', ..] => Some(v1::extent(head, room, out.direction)),
            [0xfe, b'S', b'M', b'B', ..] => v2::extent(head, room, out.direction),
            [kind @ (0xfc | 0xfd), b'S', b'M', b'B'] => {
                if *kind == 0xfd {
                    let frames = [Field::Smb3Pdu, Field::Smb3Header, Field::Smb3Data];
                    begin_frames(frames, SIGNATURE, [TRANSFORM_HEADER, room], out);
                }
                out.sink.skipped(Skip::SmbTransformed, room as u64);
                return self.pass(out);
            }
            _ => None,
        };
        let Some(Extent { head: need, len }) = extent else {
            malformed(out);
            return self.pass(out);
        };
        let is_v1 = head.bytes[0] == 0xff;
        if is_v1 && head.bytes.len() == SIGNATURE {
            let frames = [Field::Smb1Pdu, Field::Smb1Header, Field::Smb1Data];
            begin_frames(frames, SIGNATURE, [v1::HEADER, len], out);
        } else if !is_v1 && head.bytes.len() == v2::HEADER {
            let frames = [Field::Smb2Pdu, Field::Smb2Header, Field::Smb2Data];
            begin_frames(frames, v2::HEADER, [v2::HEADER, len], out);
        }
        let need = need.min(len).min(MOST_HEAD);
        if need > head.bytes.len() {
            self.stage = Stage::Head { need };
            return;
        }
        let read = if is_v1 {
            v1::read(head, len, session, out)
        } else {
            v2::read(head, len, session, out)
        };
        if read.is_none() {
            malformed(out);
        }
        self.stage = Stage::Tail { position: self.head.len(), len };
        release(&mut self.head);
    }

    fn pass(&mut self, out: &mut Outlet<impl Sink>) {
        release(&mut self.head);
        self.stage = Stage::Passing;
        out.end();
    }

    /// Nothing more will be read of this record.
    pub fn abandon(&mut self, session: &mut Slot, out: &mut Outlet<impl Sink>) {
        if matches!(self.stage, Stage::Head { .. }) {
            out.sink.skipped(Skip::SmbMalformed, 1);
        }
        if let (Stage::Tail { position, len }, Some(session)) = (self.stage, session) {
            session.lose(position..len, out);
            session.end_command(out);
        }
        self.pass(out);
    }

    pub fn gap(&mut self, missing: u64, session: &mut Slot, out: &mut Outlet<impl Sink>) {
        let missing = usize::try_from(missing).unwrap_or(usize::MAX);
        let left = self.left.checked_sub(missing);
        self.left = left.unwrap_or(0);
        match &mut self.stage {
            Stage::Tail { position, len } if missing <= *len - *position => {
                session.get_or_insert_default().lose(*position..*position + missing, out);
                *position += missing;
                self.end_if_whole(session, out);
            }
            _ => self.abandon(session, out),
        }
        if left.is_none() {
            *self = Self { lost: Some(u64::MAX), ..Self::default() };
        }
    }
}

fn record_len([_, high, middle, low]: [u8; HEADER]) -> usize {
    u32::from_be_bytes([0, high, middle, low]) as usize
}

fn malformed(out: &mut Outlet<impl Sink>) {
    out.sink.skipped(Skip::SmbMalformed, 1);
    out.event(Field::SmbMalformedData);
}

/// A unit that started `back` bytes ago, its header, and the rest of it.
fn begin_frames(
    frames: [Field; 3],
    back: usize,
    [header, len]: [usize; 2],
    out: &mut Outlet<impl Sink>,
) {
    let (start, header) = (out.at as isize - back as isize, header.min(len));
    for (frame, (from, to)) in frames.into_iter().zip([(0, len), (0, header), (header, len)]) {
        if from < to {
            out.sink.begin_frame(frame, start + from as isize, (to - from) as u64);
        }
    }
}
