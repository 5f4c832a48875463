//! One mail, part after part. It holds one header at a time, and no body.

use std::ops::Range;

use super::boundaries::{Boundaries, Delimiter};
use super::head::{Head, Kind};
use super::transfer::Decoder;
use crate::bytes::{append_up_to, chomp, release, until_newline};
use crate::fields::*;
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::search::search;
use crate::{Body, Sink, Skip};

const MAX_HEADER: usize = 64 << 10;
/// A multipart beyond either of these is taken for one file.
const MAX_DEPTH: usize = 64;
const MAX_BOUNDARY: usize = 1024;
/// Of the attachments that a record lists.
const MOST_NAME_BYTES: usize = 64 << 10;
/// Bounds the scratch space that decoding takes.
const DECODED_AT_ONCE: usize = 32 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Header,
    /// The next byte tells whether the header goes on.
    AfterHeader,
    Body,
    /// The rest of a delimiter's line, and whether a part follows.
    Delimiter(bool),
}

#[derive(Default)]
pub(crate) struct Mail {
    state: State,
    /// A header, or what may be the start of a delimiter.
    held: Vec<u8>,
    head: Head,
    /// The outermost head is over.
    is_inside: bool,
    boundaries: Boundaries,
    outlet: Outlet,
    names: Vec<Vec<u8>>,
    name_bytes: usize,
}

/// Where the body of the current part goes.
#[derive(Default)]
struct Outlet {
    is_file: bool,
    is_read: bool,
    decoder: Option<Decoder>,
    /// A line feed was made up, since a delimiter may come first in a body.
    has_lead: bool,
    /// After a gap, base64 falls into step again at the next line.
    awaits_line: bool,
}

impl Mail {
    /// `input` stands for `span` of the bytes being fed, which is empty if it was held back.
    pub fn push(&mut self, input: &[u8], span: Range<usize>, sink: &mut impl Sink) {
        let place = |read: usize| span.end.min(span.start + read);
        let mut read = 0;
        while let rest @ [first, ..] = &input[read..] {
            match self.state {
                State::AfterHeader => {
                    if !matches!(first, b' ' | b'\t') {
                        self.end_header(place(read), sink);
                    }
                    self.state = State::Header;
                }
                State::Header => {
                    let (piece, is_whole) = until_newline(rest);
                    sink.skipped(
                        Skip::MailHead,
                        append_up_to(&mut self.held, piece, MAX_HEADER) as u64,
                    );
                    read += piece.len() + usize::from(is_whole);
                    if is_whole {
                        self.end_line(place(read), sink);
                    }
                }
                State::Body => {
                    let found = search(&self.boundaries, &mut self.held, rest, |bytes, to| {
                        self.outlet.push(bytes, place(read + to), sink);
                    });
                    let Some(len) = found else { return };
                    read += len;
                    self.outlet.close(place(read), sink);
                    let line = self.held.trim_ascii_start();
                    let has_ended = line.ends_with(b"\n");
                    if let Ok(delimiter) = self.boundaries.delimiter(line) {
                        self.pass(delimiter, has_ended);
                    }
                }
                State::Delimiter(has_part) => {
                    let (piece, is_whole) = until_newline(rest);
                    read += piece.len() + usize::from(is_whole);
                    if is_whole {
                        self.after_delimiter(has_part);
                    }
                }
            }
        }
    }

    fn end_line(&mut self, at: usize, sink: &mut impl Sink) {
        self.held.truncate(chomp(&self.held).len());
        if self.held.is_empty() {
            return self.end_head(at, sink);
        }
        self.held.push(b'\n');
        let delimiter = self.boundaries.delimiter(&self.held);
        self.held.pop();
        self.state = State::AfterHeader;
        // A part may be only a head.
        if let Ok(delimiter) = delimiter {
            self.head = Head::default();
            self.pass(delimiter, true);
        }
    }

    fn end_header(&mut self, at: usize, sink: &mut impl Sink) {
        self.head.add(&self.held, !self.is_inside, at, sink);
        release(&mut self.held);
    }

    fn end_head(&mut self, at: usize, sink: &mut impl Sink) {
        let kind = std::mem::take(&mut self.head).kind(at, sink);
        if !std::mem::replace(&mut self.is_inside, true) {
            sink.publish(at);
        }
        self.enter_body();
        match kind {
            Kind::Multipart(boundary)
                if self.boundaries.0.len() < MAX_DEPTH && boundary.len() <= MAX_BOUNDARY =>
            {
                self.boundaries.0.push(boundary);
            }
            Kind::Multipart(_) => {
                sink.event(MimeParseFailed, at);
                sink.skipped(Skip::MailDepth, 1);
                self.begin_file(Vec::new(), None, at, sink);
            }
            Kind::Mail => self.after_delimiter(true),
            Kind::File(name, decoder) => self.begin_file(name, decoder, at, sink),
            Kind::Text => {}
        }
    }

    fn begin_file(
        &mut self,
        name: Vec<u8>,
        decoder: Option<Decoder>,
        at: usize,
        sink: &mut impl Sink,
    ) {
        let outlet = &mut self.outlet;
        outlet.is_file = sink.wanted().files[pass_decode::Direction::ToServer as usize];
        outlet.is_read =
            outlet.is_file || wants(sink, MimeInvalidBase64) || wants(sink, MimeInvalidQp);
        outlet.decoder = decoder;
        if outlet.is_file {
            sink.begin_file(&name, at);
        }
        if !name.is_empty() && self.name_bytes < MOST_NAME_BYTES && wants(sink, EmailAttachment) {
            self.name_bytes += size_of_val(&name) + name.len();
            self.names.push(name);
        }
    }

    fn enter_body(&mut self) {
        release(&mut self.held);
        self.held.push(b'\n');
        (self.state, self.outlet) = (State::Body, Outlet { has_lead: true, ..Outlet::default() });
    }

    fn pass(&mut self, Delimiter { depth, is_last, .. }: Delimiter, has_line_ended: bool) {
        self.boundaries.0.truncate(depth + usize::from(!is_last));
        self.held.clear();
        self.state = State::Delimiter(!is_last);
        if has_line_ended {
            self.after_delimiter(!is_last);
        }
    }

    fn after_delimiter(&mut self, has_part: bool) {
        self.held.clear();
        if has_part { self.state = State::Header } else { self.enter_body() }
    }

    /// The sink has been told of it. The part that it fell in goes on up to the next delimiter.
    pub fn gap(&mut self, sink: &mut impl Sink) {
        sink.skipped(Skip::Unparsed, (self.held.len() - usize::from(self.is_at_lead())) as u64);
        self.held.clear();
        self.outlet.has_lead = false;
        self.outlet.awaits_line = self.outlet.decoder.as_mut().is_some_and(Decoder::lose_step);
        if !self.has_open_file() && sink.wanted().files[pass_decode::Direction::ToServer as usize] {
            // The gap is no part of the next file.
            sink.end_body(Body::File, 0);
        }
    }

    fn is_at_lead(&self) -> bool {
        self.state == State::Body && self.outlet.has_lead
    }

    fn has_open_file(&self) -> bool {
        self.state == State::Body && self.outlet.is_file
    }

    /// Leaves fields to be published.
    pub fn finish(mut self, is_whole: bool, at: usize, sink: &mut impl Sink) {
        match self.state {
            State::Header | State::AfterHeader if !self.held.is_empty() => {
                self.end_header(at, sink)
            }
            State::Body => {
                if !self.held.is_empty() {
                    self.outlet.push(&self.held, at, sink);
                }
                if !is_whole {
                    sink.cut_file();
                }
                self.outlet.close(at, sink);
            }
            _ => {}
        }
        self.names.iter().for_each(|name| offer(sink, EmailAttachment, name));
        offer(sink, EmailIsWhole, &[is_whole.into()]);
    }

    pub fn held(&self) -> usize {
        let boundaries: usize = self.boundaries.0.iter().map(Vec::len).sum();
        self.held.len() + self.head.held() + boundaries + self.name_bytes
    }
}

impl Outlet {
    fn push(&mut self, mut bytes: &[u8], at: usize, sink: &mut impl Sink) {
        if std::mem::take(&mut self.has_lead) {
            bytes = &bytes[1..];
        }
        if self.awaits_line {
            let (lost, is_whole) = until_newline(bytes);
            sink.skipped(Skip::Unparsed, lost.len() as u64);
            (bytes, self.awaits_line) = (&bytes[lost.len()..], !is_whole);
        }
        match self.decoder.as_mut().filter(|_| self.is_read) {
            None => give(self.is_file, bytes, at, sink),
            Some(decoder) => {
                while let piece @ [_, ..] = &bytes[..bytes.len().min(DECODED_AT_ONCE)] {
                    let plain = &mut Scratch::new();
                    decoder.push(piece, plain);
                    bytes = &bytes[piece.len()..];
                    give(self.is_file, plain, at.saturating_sub(bytes.len()), sink);
                }
            }
        }
    }

    fn close(&mut self, at: usize, sink: &mut impl Sink) {
        let Self { is_file, decoder, .. } = std::mem::take(self);
        if let Some(mut decoder) = decoder {
            let plain = &mut Scratch::new();
            decoder.finish(plain);
            give(is_file, plain, at, sink);
            if decoder.is_faulty {
                sink.event(if decoder.is_base64() { MimeInvalidBase64 } else { MimeInvalidQp }, at);
            }
        }
        if is_file {
            sink.end_body(Body::File, at);
        }
    }
}

fn give(is_file: bool, bytes: &[u8], at: usize, sink: &mut impl Sink) {
    if is_file && !bytes.is_empty() {
        sink.body(Body::File, bytes, at);
    }
}
