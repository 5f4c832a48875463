//! SMTP. A transaction is one message of the client: the commands up to the end of a mail.
//!
//! Its text comes through `dots`, or in chunks, and goes to `mime`. The server's replies are read
//! only for what they change.

mod dots;
pub(crate) mod fields;

use std::ops::Range;

use dots::{Dots, Piece};
use pass_decode::Direction;

use crate::bytes::{share, split_before};
use crate::detect::{Probe, prefix};
use crate::fields::*;
use crate::line::Line;
use crate::mime::{HEADER_FIELDS, Mail};
use crate::parser::{Parse, offer, wants};
use crate::{Sink, Skip, Status};

const MAX_LINE: usize = 4096;
const MOST_RECIPIENT_BYTES: usize = 256 << 10;

// Both SMTP and FTP greet with 220, so it is the client's first command that tells them apart.
pub(crate) fn probe(bytes: &[u8]) -> Probe {
    prefix(bytes, &[b"EHLO", b"HELO", b"QUIT"]).map(|_| Some(Direction::ToServer))
}

#[derive(Clone, Copy, Default)]
enum Mode {
    #[default]
    Commands,
    /// It starts with `DATA` and not with the reply, which may never be seen.
    Text(Dots),
    /// After `BDAT`: the bytes left, and whether they are the mail's last.
    Chunk(u64, bool),
}

/// How far the open message has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Closed,
    Open,
    Greeted,
    HasSender,
    /// The envelope is published.
    Sealed,
}

#[derive(Default)]
pub(crate) struct Smtp {
    lines: [Line<MAX_LINE>; 2],
    mode: Mode,
    stage: Stage,
    next_tx: u64,
    helo: Option<Box<[u8]>>,
    recipient_bytes: usize,
    /// From the first byte of its text, if anything in it is wanted.
    mail: Option<Box<Mail>>,
    has_text: bool,
    has_gap: bool,
    /// A reply has ended the message, which the client's next bytes tell the sink.
    is_over: bool,
    is_welcomed: bool,
    unanswered: u32,
    asked_for_tls: bool,
}

impl Parse for Smtp {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let mut at = 0;
        while at < bytes.len() {
            if direction == Direction::ToServer {
                self.hear_client(bytes, &mut at, sink);
            } else if self.lines[1].take(bytes, &mut at) && self.reply(at, sink) {
                return Status::Switch { from: at };
            }
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        self.lines[direction as usize].clear();
        if direction == Direction::ToClient {
            (self.is_welcomed, self.unanswered) = (true, 0);
            return;
        }
        self.has_gap = true;
        match &mut self.mode {
            Mode::Text(dots) => dots.gap(),
            Mode::Chunk(left, _) if *left > missing => *left -= missing,
            _ => return self.close(direction, sink),
        }
        if self.stage != Stage::Closed {
            self.start_text(sink);
            self.mail.iter_mut().for_each(|mail| mail.gap(sink));
        }
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        if direction == Direction::ToServer {
            self.end(false, 0, sink);
            self.mode = Mode::Commands;
        }
    }

    fn held(&self) -> usize {
        let lines: usize = self.lines.iter().map(Line::len).sum();
        lines
            + self.helo.as_ref().map_or(0, |helo| helo.len())
            + self.mail.as_ref().map_or(0, |mail| mail.held())
    }
}

impl Smtp {
    fn hear_client(&mut self, input: &[u8], at: &mut usize, sink: &mut impl Sink) {
        if self.is_over {
            self.end(false, *at, sink);
        }
        let start = *at;
        self.reach(Stage::Open, start, sink);
        match self.mode {
            Mode::Commands => {
                if self.lines[0].take(input, at) {
                    let mut line = std::mem::take(&mut self.lines[0]);
                    self.command(&line, *at, sink);
                    line.clear();
                    self.lines[0] = line;
                }
            }
            Mode::Text(mut dots) => {
                self.reach(Stage::Sealed, *at, sink);
                let piece = dots.next(input, at);
                self.mode = Mode::Text(dots);
                match piece {
                    Piece::Text(text) => self.text(text, start..*at, sink),
                    Piece::Doubtful => {
                        // Some servers read another mail here. Its headers would be text to us.
                        sink.skipped(Skip::MailDoubtful, 1);
                        self.text(b"\n", start..*at, sink);
                        sink.event(SmtpUnparsable, *at);
                    }
                    Piece::End => {
                        self.unanswered = self.unanswered.saturating_add(1);
                        self.count_down(0, true, *at, sink);
                    }
                }
            }
            Mode::Chunk(left, is_last) => {
                self.reach(Stage::Sealed, *at, sink);
                let text = &input[*at..][..share(left, input.len() - *at)];
                *at += text.len();
                self.text(text, start..*at, sink);
                self.count_down(left - text.len() as u64, is_last, *at, sink);
            }
        }
    }

    fn command(&mut self, line: &Line<MAX_LINE>, at: usize, sink: &mut impl Sink) {
        self.unanswered = self.unanswered.saturating_add(1);
        if line.excess > 0 {
            sink.event(SmtpLongCommand, at);
            sink.skipped(Skip::LongLines, line.excess);
        }
        let (verb, rest) = line.words();
        let is = |known: &[u8]| verb.eq_ignore_ascii_case(known);
        if is(b"HELO") || is(b"EHLO") {
            self.restart_unless(self.stage < Stage::Greeted, at, sink);
            self.helo = wants(sink, SmtpHelo).then(|| rest.trim_ascii_end().into());
            self.reach(Stage::Greeted, at, sink);
        } else if is(b"MAIL") {
            if self.stage == Stage::HasSender {
                sink.event(SmtpDuplicateFields, at);
            }
            self.restart_unless(self.stage < Stage::HasSender, at, sink);
            self.reach(Stage::HasSender, at, sink);
            offer(sink, SmtpMailFrom, address(rest));
            sink.publish(at);
        } else if is(b"RCPT") {
            self.restart_unless(self.stage < Stage::Sealed, at, sink);
            self.reach(Stage::HasSender, at, sink);
            self.recipient_bytes = self.recipient_bytes.saturating_add(line.len());
            match self.recipient_bytes {
                ..=MOST_RECIPIENT_BYTES => offer(sink, SmtpRcptTo, address(rest)),
                _ => sink.skipped(Skip::MailHead, line.len() as u64),
            }
        } else if is(b"DATA") {
            self.restart_unless(!self.has_text, at, sink);
            self.reach(Stage::Sealed, at, sink);
            self.mode = Mode::Text(Dots::new(!line.ends_in_crlf()));
        } else if is(b"BDAT") {
            let (size, flag) = split_before(rest, |byte| !byte.is_ascii_digit());
            let Some(size) = str::from_utf8(size).ok().and_then(|size| size.parse().ok()) else {
                return sink.event(SmtpUnparsable, at);
            };
            self.reach(Stage::Sealed, at, sink);
            self.count_down(size, flag.trim_ascii().eq_ignore_ascii_case(b"LAST"), at, sink);
        } else if is(b"RSET") {
            self.end(false, at, sink);
        } else if is(b"STARTTLS") {
            self.asked_for_tls |= rest.is_empty();
        }
    }

    /// Returns whether TLS starts.
    fn reply(&mut self, at: usize, sink: &mut impl Sink) -> bool {
        let (code, excess) = (self.lines[1].code(), self.lines[1].excess);
        self.lines[1].clear();
        if excess > 0 {
            sink.event(SmtpLongReply, at);
        }
        let Some((code, goes_on)) = code else {
            sink.event(SmtpInvalidReply, at);
            return false;
        };
        if goes_on {
            return false;
        }
        let is_first = !std::mem::replace(&mut self.is_welcomed, true);
        if is_first && !matches!(code, 220 | 421 | 554) {
            sink.event(SmtpNoWelcome, at);
        } else if !is_first && self.unanswered == 0 && code != 421 && !self.has_gap {
            sink.event(SmtpUnaskedReply, at);
        }
        self.unanswered = self.unanswered.saturating_sub((!is_first).into());
        let is_refusal = code >= 400 && self.unanswered == 0;
        match self.mode {
            // Text that came before the refusal stays text: it may hold a mail that is accepted.
            Mode::Text(_) if is_refusal && !self.has_text => {
                sink.event(SmtpDataRejected, at);
                (self.mode, self.is_over) = (Mode::Commands, true);
            }
            // The end of the text was lost.
            Mode::Text(_) if self.has_gap && code != 354 && self.unanswered == 0 => {
                (self.mode, self.is_over) = (Mode::Commands, true);
            }
            Mode::Commands if code == 354 && self.unanswered == 0 => {
                self.mode = Mode::Text(Dots::new(false));
                self.is_over |= self.has_text;
            }
            _ => {}
        }
        // Other successes answer commands that were pipelined before the request.
        if code >= 400 && std::mem::take(&mut self.asked_for_tls) {
            sink.event(SmtpTlsRejected, at);
        }
        self.asked_for_tls && code == 220 && !is_first
    }

    /// Brings the message at least as far as `stage`.
    fn reach(&mut self, stage: Stage, at: usize, sink: &mut impl Sink) {
        let passes = |mark| self.stage < mark && mark <= stage;
        if passes(Stage::Open) {
            sink.begin(self.next_tx, at);
            self.next_tx += 1;
        }
        if passes(Stage::Greeted)
            && let Some(helo) = &self.helo
        {
            offer(sink, SmtpHelo, helo);
        }
        if passes(Stage::Greeted) || passes(Stage::Sealed) {
            sink.publish(at);
        }
        self.stage = self.stage.max(stage);
    }

    fn restart_unless(&mut self, fits: bool, at: usize, sink: &mut impl Sink) {
        if !fits {
            self.end(false, at, sink);
        }
    }

    fn start_text(&mut self, sink: &impl Sink) {
        if !std::mem::replace(&mut self.has_text, true) && reads_mail(sink) {
            self.mail = Some(Box::default());
        }
    }

    fn text(&mut self, text: &[u8], span: Range<usize>, sink: &mut impl Sink) {
        self.start_text(sink);
        self.mail.iter_mut().for_each(|mail| mail.push(text, span.clone(), sink));
    }

    fn count_down(&mut self, left: u64, is_last: bool, at: usize, sink: &mut impl Sink) {
        self.mode = if left > 0 { Mode::Chunk(left, is_last) } else { Mode::Commands };
        if left == 0 && is_last {
            self.end(true, at, sink);
        }
    }

    fn end(&mut self, is_whole: bool, at: usize, sink: &mut impl Sink) {
        if self.stage != Stage::Closed {
            self.reach(Stage::Greeted, at, sink);
            if let Some(mail) = self.mail.take() {
                mail.finish(is_whole, at, sink);
            }
            sink.publish(at);
            sink.end(at);
        }
        (self.stage, self.recipient_bytes) = Default::default();
        (self.has_text, self.has_gap, self.is_over) = Default::default();
    }
}

fn reads_mail(sink: &impl Sink) -> bool {
    let events = [MimeParseFailed, MimeMalformed, MimeInvalidBase64, MimeInvalidQp];
    let lengths = [MimeLongHeaderName, MimeLongHeaderValue, MimeLongBoundary, MimeLongFileName];
    let fields =
        HEADER_FIELDS.map(|(_, field)| field).into_iter().chain([EmailAttachment, EmailIsWhole]);
    let wanted = sink.wanted();
    wanted.files[Direction::ToServer as usize]
        || wanted.fields.overlaps(fields.chain(events).chain(lengths).collect())
}

/// `<a@b>` of `FROM: <a@b> SIZE=1`.
fn address(argument: &[u8]) -> &[u8] {
    let path = argument.splitn(2, |&byte| byte == b':').last().unwrap_or_default().trim_ascii();
    match memchr::memchr(b'>', path) {
        Some(end) => &path[..=end],
        None => split_before(path, |byte| byte == b' ').0,
    }
}
