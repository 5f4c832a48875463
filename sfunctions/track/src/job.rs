//! Jobs: immutable views of new bytes and of the window before them.
//!
//! A job is numbers and views into the arena, so another process could be handed one. The packets
//! that a flow has in a row within a batch share a job; its pieces say which packet brought what.

use pass_app::{Body, Field, FieldSet, Protocol};
use pass_arena::View;
use pass_decode::Direction;
use pass_flow::{Side, Window};

use crate::{Anchors, App, Fields, FileView};

/// A job takes no more new bytes once it has this many.
pub(crate) const FULL_JOB: u64 = 256 << 10;

/// A stretch of a stream or a body. Offsets count from the start of the whole.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub bytes: View,
    /// The offset of `bytes[0]`.
    pub start: u64,
    /// Where the current message starts. It may lie before `start`.
    pub origin: u64,
    /// Earlier jobs have shown the bytes before this.
    pub fresh: u64,
    /// From here on, a body is one unbroken run of its stream's own bytes.
    pub verbatim_from: u64,
    /// Where in the stream that run starts.
    pub verbatim_at: u64,
    /// The message ends with these bytes.
    pub closed: bool,
}

impl Text {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub fn slice(&self, from: u64, to: u64) -> &[u8] {
        &self.bytes[(from - self.start) as usize..(to - self.start) as usize]
    }

    /// Shows the bytes up to `end`, with `span` of history but none from before `floor`.
    pub(crate) fn show(&mut self, window: &Window, floor: u64, span: u64, end: u64) {
        self.start = window.show(&mut self.bytes, self.fresh.saturating_sub(span).max(floor), end);
        self.fresh = self.fresh.clamp(self.start, self.end());
    }
}

/// New bytes of one direction of a TCP stream, all in one turn.
#[derive(Clone, Debug)]
pub struct StreamJob {
    /// The step that began the job.
    pub step: u32,
    pub side: Side,
    pub direction: Direction,
    pub app: App,
    /// Where the protocol began, after a switch.
    pub app_from: u64,
    pub text: Text,
    pub anchors: Anchors,
    /// The previous job of this direction was closed.
    pub resumes: bool,
    /// The bytes were shown before their protocol was known, so only rules that name it are left.
    pub catch_up: bool,
    /// The stamp under which the bytes before the new ones were scanned.
    pub scanned_under: u64,
    pub transaction: Transaction,
}

/// The buffers of a message that arrive in pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Raw,
    /// Or [`Body::Script`], in a message that is no HTTP request.
    RequestBody,
    File,
}

impl Source {
    pub const ALL: [Self; 3] = [Self::Raw, Self::RequestBody, Self::File];
}

impl From<Body> for Source {
    fn from(body: Body) -> Self {
        match body {
            Body::Request | Body::Script => Self::RequestBody,
            Body::File => Self::File,
        }
    }
}

/// News of one message: one direction's half of a transaction.
#[derive(Clone, Debug)]
pub struct MessageJob {
    pub step: u32,
    pub side: Side,
    pub direction: Direction,
    pub protocol: Protocol,
    /// Tells the messages of one flow apart.
    pub serial: u64,
    /// Tells apart those of one direction that are open at once. It is small, and used again.
    pub slot: u16,
    /// The job shows a frame, in no transaction, and only the rules on such frames read it.
    pub frame: Option<FrameView>,
    /// It is a file that outlasts messages, and no transaction of its own.
    pub is_lone_file: bool,
    /// Only if some fact about files is wanted.
    pub file: Option<FileView>,
    pub transaction: Transaction,
    pub fields: FieldSet,
    /// The fields that earlier jobs have shown.
    pub stale: FieldSet,
    /// By [`Source`].
    pub texts: [Text; 3],
    pub is_first: bool,
    pub is_last: bool,
    /// The stamp under which the stale fields and the old bytes were scanned.
    pub scanned_under: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Transaction {
    /// `None` before the first message.
    pub id: Option<u64>,
    pub direction: Direction,
    pub fields: Fields,
    /// For a response, the fields of its request.
    pub request: Fields,
    /// The stream bytes of the message so far that follow its last fields.
    pub tail: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameView {
    pub kind: Field,
    /// Counts the frames of a direction that some rule reads, from one.
    pub id: u64,
    /// If it is known yet.
    pub len: Option<u64>,
}

/// How far a job had come at some point of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    pub job: u32,
    pub step: u32,
    /// By [`Source`].
    pub ends: [u64; 3],
    pub fields: FieldSet,
    /// The piece brought body bytes that do not stand in the stream as they are.
    pub decoded: bool,
    /// The job's file had begun.
    pub in_file: bool,
}

impl Piece {
    pub fn stream_end(&self) -> u64 {
        self.ends[Source::Raw as usize]
    }
}

/// The pieces of all jobs of one kind. They arrive interleaved, and are grouped when track is done.
#[derive(Default)]
pub struct Pieces {
    arrived: Vec<Piece>,
    grouped: Vec<Piece>,
    /// Where each job's pieces end.
    bounds: Vec<u32>,
}

impl Pieces {
    /// In order, and never empty.
    pub fn of(&self, job: usize) -> &[Piece] {
        let from = job.checked_sub(1).map_or(0, |previous| self.bounds[previous]);
        &self.grouped[from as usize..self.bounds[job] as usize]
    }

    pub(crate) fn count(&self) -> usize {
        self.arrived.len()
    }

    pub(crate) fn push(&mut self, piece: Piece) {
        self.arrived.push(piece);
    }

    pub(crate) fn group(&mut self, jobs: usize) {
        self.bounds.clear();
        self.bounds.resize(jobs, 0);
        self.arrived.iter().for_each(|piece| self.bounds[piece.job as usize] += 1);
        let mut total = 0;
        for bound in &mut self.bounds {
            total += std::mem::replace(bound, total);
        }
        self.grouped.resize(self.arrived.len(), Piece::default());
        for piece in &self.arrived {
            let next = &mut self.bounds[piece.job as usize];
            self.grouped[*next as usize] = *piece;
            *next += 1;
        }
    }

    pub(crate) fn clear(&mut self) {
        self.arrived.clear();
        self.bounds.clear();
    }
}

/// A job that may still grow. It closes by itself when its [`Work`](crate::Work) moves on.
#[derive(Clone, Copy, Default)]
pub(crate) struct OpenJob {
    /// Rounds count from one.
    pub round: u64,
    pub index: u32,
}

impl OpenJob {
    pub fn index_in(self, round: u64) -> Option<usize> {
        (self.round == round).then_some(self.index as usize)
    }
}
