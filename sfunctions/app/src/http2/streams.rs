//! Streams as transactions. Each direction of a stream is a message, on the strand of its id.
//! A frame that belongs to no message is a transaction by itself, on strand 0.

use std::collections::BTreeMap;

use pass_decode::Direction;

use super::frame::{self, Frame};
use super::head::Head;
use crate::fields::*;
use crate::http::{Content, Headers, file_name_in};
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Config, FieldSet, Sink, Skip};

/// Beyond this many at once, the oldest is given up.
const MOST_STREAMS: usize = 1000;
const STREAM_BYTES: usize = 256;

const OF_CONTROL: FieldSet =
    FieldSet::of(&[Http2FrameType, Http2ErrorCode, Http2Priority, Http2Window, Http2Setting]);

/// What both directions know of a stream.
struct Pair {
    tx: u64,
    /// What a file in the response is named by.
    path: Box<[u8]>,
    has_ended: [bool; 2],
}

/// A message that is open.
#[derive(Default)]
struct Open {
    content: Content,
    has_data: bool,
}

#[derive(Default)]
pub(super) struct Streams {
    next_tx: u64,
    pairs: BTreeMap<u32, Pair>,
    /// By direction.
    open: [BTreeMap<u32, Open>; 2],
    /// By direction: the open messages that the other side has reset.
    reset: [Vec<u32>; 2],
    pub highest: u32,
    last_request: u32,
}

/// The streams during one call to the parser.
pub(super) struct Call<'a, S> {
    pub streams: &'a mut Streams,
    pub direction: Direction,
    pub config: &'a Config,
    pub sink: &'a mut S,
}

impl Streams {
    pub fn held(&self) -> usize {
        let open = self.open.iter().flat_map(BTreeMap::values).map(|open| open.content.held());
        let pairs = self.pairs.values().map(|pair| pair.path.len());
        open.chain(pairs).map(|bytes| STREAM_BYTES + bytes).sum()
    }

    fn new_tx(&mut self) -> u64 {
        self.next_tx += 1;
        self.next_tx - 1
    }

    fn pair(&mut self, stream: u32) -> &mut Pair {
        self.highest = self.highest.max(stream);
        if !self.pairs.contains_key(&stream) {
            if self.pairs.len() == 2 * MOST_STREAMS {
                self.pairs.pop_first();
            }
            let pair = Pair { tx: self.new_tx(), path: Box::default(), has_ended: [false; 2] };
            self.pairs.insert(stream, pair);
        }
        self.pairs.get_mut(&stream).expect("it is there by now")
    }

    fn note_end(&mut self, stream: u32, direction: Direction) {
        if let Some(pair) = self.pairs.get_mut(&stream) {
            pair.has_ended[direction as usize] = true;
            if pair.has_ended == [true; 2] {
                self.pairs.remove(&stream);
            }
        }
    }
}

impl<S: Sink> Call<'_, S> {
    fn open(&mut self) -> &mut BTreeMap<u32, Open> {
        &mut self.streams.open[self.direction as usize]
    }

    /// Leaves the stream's strand selected.
    fn begin(&mut self, stream: u32, at: usize) {
        let is_crowded = self.open().len() == MOST_STREAMS;
        if let Some(&oldest) = self.open().keys().next().filter(|_| is_crowded) {
            self.sink.skipped(Skip::Http2Streams, 1);
            self.abort(oldest, at);
        }
        self.sink.select(stream);
        self.sink.begin(self.streams.pair(stream).tx, at);
        if is_crowded {
            self.sink.event(Http2TooManyStreams, at);
        }
    }

    pub fn end(&mut self, stream: u32, at: usize) {
        if let Some(mut open) = self.open().remove(&stream) {
            self.sink.select(stream);
            open.content.finish(at, self.config, self.sink);
            self.sink.end(at);
        }
        self.streams.note_end(stream, self.direction);
    }

    fn abort(&mut self, stream: u32, at: usize) {
        if self.open().contains_key(&stream) {
            self.sink.select(stream);
            self.sink.cut_file();
        }
        self.end(stream, at);
    }

    /// Only a call in their own direction can end messages.
    pub fn end_reset(&mut self, at: usize) {
        for stream in std::mem::take(&mut self.streams.reset[self.direction as usize]) {
            self.abort(stream, at);
        }
    }

    pub fn end_all(&mut self) {
        while let Some(&stream) = self.open().keys().next() {
            self.abort(stream, 0);
        }
    }

    pub fn head(&mut self, head: &Head, at: usize) {
        let (Frame { stream, kind, .. }, direction) = (head.frame, self.direction);
        self.sink.skipped(Skip::Http2Heads, head.is_damaged.into());
        self.sink.skipped(Skip::HttpHead, head.cut);
        if let Some(promised) = head.promised.filter(|_| direction == Direction::ToClient) {
            self.streams.pair(promised).path = file_name_in(head.path(), self.sink);
            self.streams.note_end(promised, Direction::ToServer);
        }
        if kind == frame::HEADERS && stream != 0 && !self.open().contains_key(&stream) {
            self.open_message(head, at);
        } else {
            self.alone(at, |sink| head.give_headers(direction, at, sink));
        }
        if head.frame.ends_stream() {
            self.end(stream, at);
        }
    }

    fn open_message(&mut self, head: &Head, at: usize) {
        let (stream, direction) = (head.frame.stream, self.direction);
        self.begin(stream, at);
        head.give_headers(direction, at, self.sink);
        head.give_buffers(direction, at, self.sink);
        if direction == Direction::ToServer {
            if stream <= self.streams.last_request {
                self.sink.event(Http2StreamIdReuse, at);
            }
            self.streams.last_request = self.streams.last_request.max(stream);
            self.streams.pair(stream).path = file_name_in(head.path(), self.sink);
        }
        self.sink.publish(at);
        if direction == Direction::ToClient && matches!(head.get(b":status"), Some([b'1', _, _])) {
            return self.sink.end(at);
        }
        let mut open = Open::default();
        if !head.frame.ends_stream() {
            let (mut block, mut headers) = (Scratch::new(), Headers::default());
            head.write_description(&mut block);
            headers.read(direction, &block);
            let is_file = direction == Direction::ToClient
                || matches!(head.get(b":method"), Some(b"POST" | b"PUT"));
            let path = self.streams.pair(stream).path.clone();
            open.content.open(direction, (is_file, path), &headers, self.sink);
        }
        self.open().insert(stream, open);
    }

    /// A DATA frame begins. Without a head, which may have been lost, it is still a body.
    pub fn begin_data(&mut self, stream: u32, at: usize) {
        if !self.open().contains_key(&stream) {
            self.begin(stream, at);
            let mut open = Open::default();
            open.content.open_plain(self.direction, true, self.sink);
            self.open().insert(stream, open);
        }
        let is_first = self
            .open()
            .get_mut(&stream)
            .is_some_and(|open| !std::mem::replace(&mut open.has_data, true));
        if is_first && wants(self.sink, Http2HasData) {
            self.sink.select(stream);
            self.sink.field(Http2HasData, &[]);
            self.sink.publish(at);
        }
    }

    pub fn data(&mut self, stream: u32, bytes: &[u8], at: usize) {
        if let Some(open) = self.streams.open[self.direction as usize].get_mut(&stream) {
            self.sink.select(stream);
            open.content.push(bytes, at, self.config, self.sink);
        }
    }

    /// Of one stream, or of any.
    pub fn lose(&mut self, only: Option<u32>, missing: u64) {
        let streams = only.unwrap_or(0)..=only.unwrap_or(u32::MAX);
        for (&stream, open) in self.streams.open[self.direction as usize].range_mut(streams) {
            self.sink.select(stream);
            open.content.gap(self.sink);
            self.sink.lose(missing);
        }
    }

    /// `lead` is the start of its payload, as long as its kind demands.
    pub fn control(&mut self, frame: Frame, lead: &[u8], at: usize) {
        if self.sink.wanted().fields.overlaps(OF_CONTROL) {
            self.alone(at, |sink| give_control(frame, lead, sink));
        } else {
            self.streams.new_tx();
        }
        if frame.kind == frame::RST_STREAM {
            let (stream, other) = (frame.stream, self.direction.reverse());
            self.abort(stream, at);
            let reset = &mut self.streams.reset[other as usize];
            if !self.streams.open[other as usize].contains_key(&stream) {
                self.streams.note_end(stream, other);
            } else if !reset.contains(&stream) {
                reset.push(stream);
            }
        }
    }

    fn alone(&mut self, at: usize, give: impl FnOnce(&mut S)) {
        self.sink.select(0);
        self.sink.begin(self.streams.new_tx(), at);
        give(self.sink);
        self.sink.publish(at);
        self.sink.end(at);
    }

    pub fn event(&mut self, event: crate::Field, at: usize) {
        self.sink.select(0);
        self.sink.event(event, at);
    }
}

fn give_control(frame: Frame, lead: &[u8], sink: &mut impl Sink) {
    offer(sink, Http2Stream, &frame.stream.to_be_bytes());
    offer(sink, Http2FrameType, &[frame.kind]);
    match (frame.kind, lead) {
        (frame::PRIORITY, &[.., weight]) => offer(sink, Http2Priority, &[weight]),
        (frame::RST_STREAM, code) | (frame::GOAWAY, [_, _, _, _, code @ ..]) => {
            offer(sink, Http2ErrorCode, code)
        }
        (frame::WINDOW_UPDATE, &[a, b, c, d]) => offer(sink, Http2Window, &[a & 0x7f, b, c, d]),
        (frame::SETTINGS, _) => {
            lead.chunks(frame::SETTING_BYTES).for_each(|it| offer(sink, Http2Setting, it))
        }
        _ => {}
    }
}
