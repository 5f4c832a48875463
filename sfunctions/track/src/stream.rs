//! One direction's raw bytes, and the stream jobs that show them.

use pass_decode::Direction;
use pass_flow::{Side, Window};

use crate::anchors::AnchorLog;
use crate::job::{FULL_JOB, OpenJob};
use crate::message::Message;
use crate::tracker::Context;
use crate::{Anchor, Anchors, App, Piece, Skip, StreamJob, Text, Transaction};

#[derive(Default)]
pub(crate) struct Stream {
    pub window: Window,
    pub anchors: AnchorLog,
    /// Jobs have shown the bytes before this.
    pub shown: u64,
    app_from: u64,
    /// Where the current turn began.
    origin: u64,
    /// The turn has bytes and has not been closed.
    speaking: bool,
    /// A turn was closed, and no job has followed it.
    resumes: bool,
    job: OpenJob,
    /// Of the latest job.
    stamp: u64,
}

/// Whose bytes a job holds.
#[derive(Clone, Copy)]
pub(crate) struct Speaker {
    pub side: Side,
    pub direction: Direction,
    pub app: App,
}

impl Stream {
    pub fn starting_at(offset: u64) -> Self {
        Self {
            window: Window::starting_at(offset),
            shown: offset,
            origin: offset,
            ..Self::default()
        }
    }

    pub fn memory(&self) -> usize {
        self.window.memory() + self.anchors.memory()
    }

    pub fn prefetch(&self) {
        self.window.prefetch();
        self.anchors.prefetch();
    }

    /// Takes in the next bytes, and keeps those from `pinned` on whatever the window says.
    pub fn append(
        &mut self,
        bytes: &[u8],
        starts_packet: bool,
        pinned: u64,
        context: &mut Context,
    ) {
        let offset = self.window.end();
        let fresh = match self.job.index_in(context.round) {
            Some(index) => context.work.streams[index].text.fresh,
            None => self.shown,
        };
        let keep_from = fresh.saturating_sub(context.config.window);
        self.window.append(bytes, keep_from.min(pinned), context.pool);
        (self.anchors.keep_from, self.anchors.fresh) = (keep_from, fresh);
        let starts_message = !std::mem::replace(&mut self.speaking, true);
        if starts_message {
            self.origin = offset;
        }
        if starts_message || starts_packet {
            self.anchors.push(Anchor { offset, starts_message }, context.pool);
        }
    }

    /// Puts the bytes up to `end` into a job.
    pub fn show(
        &mut self,
        end: u64,
        speaker: Speaker,
        message: Option<&Message>,
        context: &mut Context,
    ) {
        if end > self.shown {
            let index = self.extend(end, speaker, context);
            message.inspect(|it| it.describe(&mut context.work.streams[index].transaction));
            context
                .skipped
                .add(Skip::AnchorsForgotten, std::mem::take(&mut self.anchors.forgotten));
        }
    }

    /// Shows the bytes since `from` once more, now that their protocol is known.
    pub fn catch_up(&mut self, from: u64, speaker: Speaker, context: &mut Context) {
        self.job = OpenJob::default();
        self.app_from = from;
        let (end, resumes) = (self.shown, self.resumes);
        if from < end {
            (self.shown, self.resumes) = (from, false);
            let index = self.extend(end, speaker, context);
            let job = &mut context.work.streams[index];
            (job.catch_up, job.text.closed) = (true, resumes);
            (self.job, self.resumes) = (OpenJob::default(), resumes);
        }
    }

    /// The protocol or the route changes here, so the open job takes no more.
    pub fn switch(&mut self) {
        self.job = OpenJob::default();
    }

    /// Ends the turn, which decides the matches that were waiting for more bytes.
    pub fn close(&mut self, speaker: Speaker, context: &mut Context) {
        if std::mem::take(&mut self.speaking) {
            let index = self.extend(self.shown, speaker, context);
            context.work.streams[index].text.closed = true;
            (self.job, self.resumes) = (OpenJob::default(), true);
        }
    }

    fn extend(&mut self, end: u64, speaker: Speaker, context: &mut Context) -> usize {
        let (step, streams) = (context.step(), &mut context.work.streams);
        let index = self.job.index_in(context.round).unwrap_or_else(|| {
            streams.push(StreamJob {
                step,
                side: speaker.side,
                direction: speaker.direction,
                app: speaker.app,
                app_from: self.app_from,
                text: Text { origin: self.origin, fresh: self.shown, ..Text::default() },
                anchors: Anchors::default(),
                resumes: std::mem::take(&mut self.resumes),
                catch_up: false,
                scanned_under: std::mem::replace(&mut self.stamp, context.stamp),
                transaction: Transaction::default(),
            });
            streams.len() - 1
        });
        let job = &mut streams[index];
        job.text.show(&self.window, 0, context.config.window, end);
        self.anchors.show(&mut job.anchors);
        let round = if end - job.text.fresh < FULL_JOB { context.round } else { 0 };
        (self.job, self.shown) = (OpenJob { round, index: index as u32 }, end);
        let piece = Piece { job: index as u32, step, ends: [end, 0, 0], ..Piece::default() };
        context.work.stream_pieces.push(piece);
        index
    }
}
