//! One direction of a connection, frame after frame.

use super::PREFACE;
use super::frame::{self, CONTINUATION, DATA, Frame, HEADER, PUSH_PROMISE};
use super::head::{Credit, Head};
use super::hpack::Hpack;
use super::streams::Call;
use crate::bytes::{Fixed, release};
use crate::fields::*;
use crate::{Sink, Skip};

#[derive(Clone, Copy)]
enum State {
    /// This much of the client's preface has come.
    Preface(usize),
    Header(Fixed<HEADER>),
    /// The start of the payload is being collected.
    Lead(Frame),
    /// How many bytes are left, and how many of those say nothing.
    Rest {
        frame: Frame,
        left: usize,
        padding: usize,
    },
    /// The last bytes seen, until they look like a header.
    Lost([u8; HEADER]),
}

const BETWEEN: State = State::Header(Fixed::EMPTY);
const LOST: State = State::Lost([0xff; HEADER]);

pub(super) struct Side {
    state: State,
    lead: Vec<u8>,
    hpack: Hpack,
    credit: Credit,
    head: Option<Box<Head>>,
    was_lost: bool,
}

impl Side {
    pub fn new(has_preface: bool) -> Self {
        let state = if has_preface { State::Preface(0) } else { BETWEEN };
        Self {
            state,
            lead: Vec::new(),
            hpack: Hpack::default(),
            credit: Credit::FULL,
            head: None,
            was_lost: false,
        }
    }

    pub fn held(&self) -> usize {
        self.lead.len() + self.hpack.held() + self.head.as_ref().map_or(0, |head| 2 * head.held())
    }

    pub fn feed(&mut self, bytes: &[u8], call: &mut Call<impl Sink>) {
        let mut at = 0;
        while at < bytes.len() {
            match self.state {
                State::Preface(seen) if bytes[at] == PREFACE[seen] => {
                    self.state =
                        if seen + 1 < PREFACE.len() { State::Preface(seen + 1) } else { BETWEEN };
                    at += 1;
                }
                State::Preface(_) => {
                    call.event(Http2InvalidClientMagic, at);
                    self.lose_track(call);
                }
                State::Header(mut header) => {
                    if header.is_empty() {
                        call.sink.frame(at);
                    }
                    match header.fill(bytes, &mut at) {
                        Some(whole) => self.begin(Frame::parse(whole), at, call),
                        None => self.state = State::Header(header),
                    }
                }
                State::Lead(frame) => {
                    let end = bytes.len().min(at + frame.lead() - self.lead.len());
                    self.lead.extend_from_slice(&bytes[at..end]);
                    at = end;
                    self.read_lead(frame, at, call);
                }
                State::Rest { frame, left, padding } => {
                    let end =
                        bytes.len().min(at + if left > padding { left - padding } else { left });
                    if left > padding {
                        self.take(frame, &bytes[at..end], end, call);
                    }
                    let left = left - (end - at);
                    at = end;
                    self.go_on(frame, (left, padding), at, call);
                }
                State::Lost(mut recent) => {
                    let found = bytes[at..].iter().position(|&byte| {
                        recent.copy_within(1.., 0);
                        recent[HEADER - 1] = byte;
                        Frame::parse(recent).is_likely(call.streams.highest)
                    });
                    let len = found.map_or(bytes.len() - at, |last| last + 1);
                    call.sink.skipped(Skip::Unparsed, len as u64);
                    (at, self.state) = (at + len, State::Lost(recent));
                    if found.is_some() {
                        self.begin(Frame::parse(recent), at, call);
                    }
                }
            }
        }
    }

    /// Its header ends at `at`.
    fn begin(&mut self, frame: Frame, at: usize, call: &mut Call<impl Sink>) {
        let (start, len) = (at as isize - HEADER as isize, frame.len as u64);
        call.sink.begin_frame(Http2PduFrame, start, HEADER as u64 + len);
        call.sink.begin_frame(Http2HeaderFrame, start, HEADER as u64);
        call.sink.begin_frame(Http2DataFrame, at as isize, len);
        call.end_reset(at);
        let continues =
            |head: &Head| frame.kind == CONTINUATION && frame.stream == head.frame.stream;
        match &mut self.head {
            Some(head) if continues(head) => head.is_continued = true,
            Some(_) => self.break_head(at, call),
            None => {}
        }
        if frame.has_sound_length() {
            self.state = State::Lead(frame);
            return self.read_lead(frame, at, call);
        }
        call.event(Http2InvalidFrameLength, at);
        call.sink.skipped(Skip::Unparsed, len);
        self.go_on(frame, (frame.len, frame.len), at, call);
    }

    fn read_lead(&mut self, frame: Frame, at: usize, call: &mut Call<impl Sink>) {
        if self.lead.len() < frame.lead() {
            return;
        }
        let left = frame.len - self.lead.len();
        let (mut padding, lead) = match &self.lead[..] {
            [padding, rest @ ..] if frame.is_padded() => (usize::from(*padding), rest),
            lead => (0, lead),
        };
        if padding > left || (frame.kind == DATA && frame.stream == 0) {
            call.event(Http2InvalidFrameData, at);
            padding = 0;
        }
        if frame.has_headers() {
            let head = self.head.get_or_insert_with(|| Box::new(Head::new(frame)));
            match (frame.kind, lead) {
                (PUSH_PROMISE, &[a, b, c, d]) => {
                    head.promised = Some(frame::stream_id([a, b, c, d]))
                }
                (_, &[.., weight]) => head.priority = Some(weight),
                _ => {}
            }
        } else if frame.kind == DATA && frame.stream != 0 {
            call.begin_data(frame.stream, at);
        } else {
            call.control(frame, lead, at);
        }
        release(&mut self.lead);
        self.go_on(frame, (left, padding), at, call);
    }

    fn take(&mut self, frame: Frame, bytes: &[u8], end: usize, call: &mut Call<impl Sink>) {
        match &mut self.head {
            Some(head) => {
                self.hpack.push(bytes, |item| head.add(item, &mut self.credit, call.config))
            }
            None if frame.kind == DATA => call.data(frame.stream, bytes, end),
            None => {}
        }
    }

    fn go_on(
        &mut self,
        frame: Frame,
        (left, padding): (usize, usize),
        at: usize,
        call: &mut Call<impl Sink>,
    ) {
        self.state = if left > 0 { State::Rest { frame, left, padding } } else { BETWEEN };
        match () {
            () if left > 0 => {}
            () if frame.has_headers() && frame.ends_headers() => self.end_head(at, call),
            () if frame.kind == DATA && frame.ends_stream() => call.end(frame.stream, at),
            () => {}
        }
    }

    fn end_head(&mut self, at: usize, call: &mut Call<impl Sink>) {
        let is_whole = self.hpack.end_block();
        if let Some(mut head) = self.head.take() {
            head.is_damaged |= !is_whole;
            call.head(&head, at);
        }
    }

    /// Publishes what there is of a head whose rest will not come.
    fn break_head(&mut self, at: usize, call: &mut Call<impl Sink>) {
        self.hpack.lose();
        self.end_head(at, call);
    }

    fn lose_track(&mut self, call: &mut Call<impl Sink>) {
        call.sink.skipped(Skip::Http2, (!std::mem::replace(&mut self.was_lost, true)).into());
        release(&mut self.lead);
        self.state = LOST;
    }

    pub fn gap(&mut self, missing: u64, call: &mut Call<impl Sink>) {
        match self.state {
            State::Rest { frame, left, padding } if missing <= left as u64 => {
                let lost = missing.min(left.saturating_sub(padding) as u64);
                match frame.kind {
                    DATA if lost > 0 => call.lose(Some(frame.stream), lost),
                    _ if lost > 0 && frame.has_headers() => self.hpack.lose(),
                    _ => {}
                }
                self.go_on(frame, (left - missing as usize, padding), 0, call);
            }
            _ => {
                self.break_head(0, call);
                call.lose(None, missing);
                self.lose_track(call);
            }
        }
    }

    pub fn close(&mut self, call: &mut Call<impl Sink>) {
        if self.head.is_some() {
            self.break_head(0, call);
        }
        call.end_all();
    }
}
