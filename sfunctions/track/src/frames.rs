//! The frames that rules name. Each is shown as a message of its own, whose one field says what it is.

use pass_app::{Field, Sink};

use crate::message::{Message, Recorder};
use crate::{FrameView, Source};

/// One direction's latest frame of each wanted kind. Its place here is its slot.
#[derive(Default)]
pub(crate) struct Frames {
    latest: Vec<Message>,
    count: u64,
}

impl Frames {
    pub fn is_unused(&self) -> bool {
        self.latest.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.latest.iter().map(|frame| size_of::<Message>() + frame.memory()).sum()
    }

    fn place_of(&self, kind: Field) -> Option<usize> {
        self.latest.iter().position(|latest| latest.frame.is_some_and(|frame| frame.kind == kind))
    }
}

impl Recorder<'_, '_> {
    pub fn open_frame(&mut self, kind: Field, start: isize, len: u64) {
        let start = self.base.saturating_add_signed(start as i64);
        let place = self.frames.place_of(kind).unwrap_or_else(|| {
            self.frames.latest.push(Message::default());
            self.frames.latest.len() - 1
        });
        // Two of a kind never overlap.
        self.advance_frame(place, start.min(self.raw.end()), true);
        self.frames.count += 1;
        let (id, len) = (self.frames.count, (len != u64::MAX).then_some(len));
        self.frames.latest[place] = Message::of_strand(0, place as u16);
        self.in_frame(place, start, |recorder| {
            recorder.open_aside(0);
            recorder.message.frame = Some(FrameView { kind, id, len });
            recorder.field(kind, &[]);
            recorder.message.show_fields();
        });
    }

    pub fn close_frame(&mut self, kind: Field, at: usize) {
        if let Some(place) = self.frames.place_of(kind) {
            self.advance_frame(place, self.base + at as u64, true);
        }
    }

    pub fn advance_frames(&mut self, at: usize) {
        for place in 0..self.frames.latest.len() {
            self.advance_frame(place, self.base + at as u64, false);
        }
    }

    /// The parser will say no more of this direction, or of this datagram.
    pub fn end_frames(&mut self) {
        for place in 0..self.frames.latest.len() {
            let shown = self.frames.latest[place].shown();
            self.advance_frame(place, shown, true);
        }
        self.frames.latest.clear();
    }

    /// Shows a frame's bytes before `reached` in a job, which then takes no more.
    fn advance_frame(&mut self, place: usize, reached: u64, is_over: bool) {
        let message = &mut self.frames.latest[place];
        let (origin, shown) = (message.origin, message.shown());
        let Some(frame) = message.frame.as_mut().filter(|_| message.is_open) else { return };
        if is_over {
            frame.len.get_or_insert(reached.max(shown) - origin);
        }
        let end = frame.len.map_or(u64::MAX, |len| origin.saturating_add(len));
        let is_last = is_over || reached >= end;
        if reached <= shown && !is_last {
            return;
        }
        let reached = reached.min(end).max(shown);
        self.in_frame(place, shown, |recorder| {
            // The frame's kind is known from its start, however many bytes come at once.
            recorder.mark(0);
            let job = recorder.mark((reached - shown) as usize);
            job.is_last = is_last;
            job.texts[Source::Raw as usize].closed = reached == end;
            recorder.message.is_open = !is_last;
            recorder.message.switch();
        });
    }

    /// Makes a frame the recorder's message for one call, whose offsets count from `base`.
    fn in_frame(&mut self, place: usize, base: u64, call: impl FnOnce(&mut Self)) {
        std::mem::swap(self.message, &mut self.frames.latest[place]);
        let base = std::mem::replace(&mut self.base, base);
        call(self);
        self.base = base;
        std::mem::swap(self.message, &mut self.frames.latest[place]);
    }
}
