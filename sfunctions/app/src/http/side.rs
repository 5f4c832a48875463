//! One direction of a connection, message after message.

use pass_decode::Direction;

use super::buffers;
use super::chunks::{Chunks, Piece};
use super::content::Content;
use super::events::{BAD_CHUNK, Review, TOO_LONG};
use super::head::{Head, Step, block_len};
use super::headers::{Headers, Known};
use super::line::{self, Line};
use super::pairing::{Pairing, Special};
use super::uri::Uri;
use crate::bytes::{find_caseless, share, split_before};
use crate::detect::Miss;
use crate::scratch::Scratch;
use crate::search::{Marker, search};
use crate::{Config, Field, Sink, Skip, Status};

/// What a side needs from its surroundings during one call.
pub(super) struct Call<'a, S> {
    pub direction: Direction,
    pub config: &'a Config,
    pub pairing: &'a mut Pairing,
    pub sink: &'a mut S,
}

const FRAMES: [Field; 2] = [Field::HttpRequestFrame, Field::HttpResponseFrame];

impl<S: Sink> Call<'_, S> {
    fn begin(&mut self, at: usize) {
        self.sink.begin(self.pairing.next(self.direction), at);
        self.sink.begin_frame(FRAMES[self.direction as usize], at as isize, u64::MAX);
    }

    fn end(&mut self, at: usize) {
        self.sink.end(at);
        self.sink.end_frame(FRAMES[self.direction as usize], at);
    }

    /// A flow that was taken for HTTP starts with a request, however odd its line.
    fn awaits_first_request(&self) -> bool {
        self.direction == Direction::ToServer && self.pairing.next(self.direction) == 0
    }
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Between,
    Head,
    Counted(u64),
    Chunked(Chunks),
    UntilClose,
    /// Bytes with no framing. They are a body, up to whatever looks like the next message.
    Loose,
    /// After a gap: as `Loose`, but no message is open.
    Lost,
    /// The message that just ended has handed the connection to another protocol.
    Switched,
}

#[derive(Default)]
pub(super) struct Side {
    state: State,
    head: Head,
    content: Content,
}

impl Marker for Direction {
    fn candidate(&self, bytes: &[u8]) -> Option<usize> {
        line::next_opening(*self, bytes)
    }

    fn test(&self, bytes: &[u8]) -> Result<usize, Miss> {
        line::opening(*self, bytes)
    }
}

impl Side {
    pub fn held(&self) -> usize {
        2 * self.head.held.len() + self.content.held()
    }

    pub fn feed(&mut self, input: &[u8], call: &mut Call<impl Sink>) -> Status {
        let mut at = 0;
        while at < input.len() {
            at = match self.state {
                State::Between if matches!(input[at], b'\r' | b'\n') => at + 1,
                State::Between | State::Switched => self.begin(input, at, call),
                State::Head => self.collect_head(input, at, call),
                State::Counted(left) => {
                    let end = at + share(left, input.len() - at);
                    self.content.push(&input[at..end], end, call.config, call.sink);
                    self.count_down(left - (end - at) as u64, end, call);
                    end
                }
                State::Chunked(chunks) => self.read_chunks(chunks, input, at, call),
                State::UntilClose => {
                    self.content.push(&input[at..], input.len(), call.config, call.sink);
                    input.len()
                }
                State::Loose | State::Lost => self.find_next_message(input, at, call),
            };
            if matches!(self.state, State::Switched) {
                return Status::Switch { from: at };
            }
        }
        Status::Parsing
    }

    pub fn gap(&mut self, missing: u64, call: &mut Call<impl Sink>) {
        let within_body = match &mut self.state {
            State::Counted(left) => *left >= missing,
            State::Chunked(chunks) => chunks.pass_over(missing),
            State::UntilClose => true,
            _ => false,
        };
        if !within_body {
            call.sink.cut_file();
            self.close(call);
            self.state = State::Lost;
            return;
        }
        self.content.gap(call.sink);
        if let State::Counted(left) = self.state {
            self.count_down(left - missing, 0, call);
        }
    }

    pub fn close(&mut self, call: &mut Call<impl Sink>) {
        let held = &self.head.held;
        match self.state {
            State::Head if self.head.has_start_line() => {
                let (line, block) = self.head.parts();
                publish_head(Line::parse(call.direction, line), block, 0, &mut self.content, call);
            }
            State::Head => _ = publish_line(held, 0, &mut self.content, call),
            State::Loose if !held.is_empty() => self.content.push(held, 0, call.config, call.sink),
            State::Lost if !held.is_empty() => call.sink.skipped(Skip::Unparsed, held.len() as u64),
            _ => {}
        }
        self.head.clear();
        if matches!(self.state, State::Counted(_) | State::Chunked(_)) {
            call.sink.cut_file();
        }
        if !matches!(self.state, State::Between | State::Lost | State::Switched) {
            self.end(0, call);
        }
    }

    /// Starts a message. A head that is all there is read in place.
    fn begin(&mut self, input: &[u8], at: usize, call: &mut Call<impl Sink>) -> usize {
        call.begin(at);
        if !line::may_open(call.direction, input[at]) && !call.awaits_first_request() {
            open_loose(&mut self.content, call);
            self.state = State::Loose;
            return at;
        }
        self.state = State::Head;
        // Within these bytes no limit can apply.
        let limit = call.config.max_http_line.min(call.config.max_http_head);
        let rest = &input[at..at + share(limit.into(), input.len() - at)];
        let Some(newline) = memchr::memchr(b'\n', rest) else { return at };
        let (raw_line, rest) = rest.split_at(newline + 1);
        let at = at + raw_line.len();
        let Some(line) = publish_line(raw_line, at, &mut self.content, call) else {
            self.state = State::Loose;
            return at;
        };
        let Some(len) = block_len(rest) else {
            self.head.set_start_line(raw_line);
            return at;
        };
        let body = publish_head(line, &rest[..len], at + len, &mut self.content, call);
        self.enter(body, at + len, call);
        at + len
    }

    fn collect_head(&mut self, input: &[u8], mut at: usize, call: &mut Call<impl Sink>) -> usize {
        match self.head.take(input, &mut at, call.config, call.sink) {
            Step::More => {}
            Step::StartLine => {
                if publish_line(&self.head.held, at, &mut self.content, call).is_none() {
                    self.head.clear();
                    self.state = State::Loose;
                }
            }
            Step::Whole => {
                if self.head.is_cut {
                    call.sink.event(TOO_LONG[call.direction as usize], at);
                }
                let (line, block) = self.head.parts();
                let line = Line::parse(call.direction, line);
                let body = publish_head(line, block, at, &mut self.content, call);
                self.head.clear();
                self.enter(body, at, call);
            }
        }
        at
    }

    fn enter(&mut self, body: State, at: usize, call: &mut Call<impl Sink>) {
        if matches!(body, State::Between | State::Switched) {
            call.end(at);
        }
        self.state = body;
    }

    fn count_down(&mut self, left: u64, at: usize, call: &mut Call<impl Sink>) {
        self.state = State::Counted(left);
        if left == 0 {
            self.end(at, call);
        }
    }

    fn read_chunks(
        &mut self,
        mut chunks: Chunks,
        input: &[u8],
        mut at: usize,
        call: &mut Call<impl Sink>,
    ) -> usize {
        let piece = chunks.next(input, &mut at);
        self.state = State::Chunked(chunks);
        match piece {
            Piece::Framing => {}
            Piece::Data(data) => self.content.push(data, at, call.config, call.sink),
            Piece::Trailer(len) => call.sink.skipped(Skip::HttpTrailer, len as u64),
            Piece::End => self.end(at, call),
            Piece::Extension => call.sink.event(Field::HttpRequestChunkExtension, at),
            Piece::Malformed => {
                call.sink.event(BAD_CHUNK[call.direction as usize], at);
                self.state = State::Loose;
            }
        }
        at
    }

    /// The message found begins where it is recognised, since its first bytes may be gone by then.
    fn find_next_message(&mut self, input: &[u8], at: usize, call: &mut Call<impl Sink>) -> usize {
        let lost = matches!(self.state, State::Lost);
        let found = search(&call.direction, &mut self.head.held, &input[at..], |bytes, end| {
            if lost {
                call.sink.skipped(Skip::Unparsed, bytes.len() as u64);
            } else {
                self.content.push(bytes, at + end, call.config, call.sink);
            }
        });
        let Some(end) = found else { return input.len() };
        if lost {
            call.pairing.catch_up(call.direction);
        } else {
            self.end(at + end, call);
        }
        call.begin(at + end);
        self.state = State::Head;
        at + end
    }

    fn end(&mut self, at: usize, call: &mut Call<impl Sink>) {
        self.content.finish(at, call.config, call.sink);
        call.end(at);
        self.state = State::Between;
    }
}

fn open_loose(content: &mut Content, call: &Call<impl Sink>) {
    content.open_plain(call.direction, call.direction == Direction::ToClient, call.sink);
}

/// Publishes a start line. Any other line starts a loose body.
fn publish_line<'a>(
    raw: &'a [u8],
    at: usize,
    content: &mut Content,
    call: &mut Call<impl Sink>,
) -> Option<Line<'a>> {
    let line = Line::parse(call.direction, raw);
    let is_start_line = match call.direction {
        Direction::ToServer => line.is_request() || call.awaits_first_request(),
        Direction::ToClient => line.is_response(),
    };
    if !is_start_line {
        open_loose(content, call);
        if !raw.is_empty() {
            content.push(raw, at, call.config, call.sink);
        }
        return None;
    }
    if call.direction == Direction::ToServer {
        call.pairing.request(line.first, call.sink);
    }
    buffers::of_line(call.direction, line, call.sink);
    call.sink.publish(at);
    Some(line)
}

/// Publishes the headers, and returns the state in which to read the body.
fn publish_head(
    line: Line,
    block: &[u8],
    at: usize,
    content: &mut Content,
    call: &mut Call<impl Sink>,
) -> State {
    let mut headers = Headers::default();
    headers.read(call.direction, block);
    let is_request = call.direction == Direction::ToServer;
    let is_http_0_9 = is_request && line.rest.is_empty() && headers.is_empty();
    if !is_http_0_9 {
        buffers::of_headers(call.direction, line, block, &headers, call.sink);
    }
    // A head that was cut short lacks what it might have had.
    if matches!(block, [.., b'\n', b'\r', b'\n'] | [.., b'\n', b'\n'] | b"\r\n" | b"\n") {
        Review { direction: call.direction, line, at, sink: call.sink }.all(block, &headers);
    }
    if !is_request
        && call.pairing.next(Direction::ToClient) >= call.pairing.next(Direction::ToServer)
    {
        call.sink.event(Field::HttpUnableToMatchResponseToRequest, at);
    }
    call.sink.publish(at);

    let is_file = !is_request || matches!(line.first, b"POST" | b"PUT");
    let path = match is_request {
        true => {
            let path = buffers::file_name_in(Uri::of(line), call.sink);
            call.pairing.remember_path(path, call.sink)
        }
        false => call.pairing.path(),
    };
    let body = if is_request {
        // An upload that declares no length should have no body, but malware sends one anyway.
        declared_body(&headers).unwrap_or(if is_file { State::Loose } else { State::Between })
    } else {
        response_body(line.status(), &headers, call.pairing)
    };
    if !matches!(body, State::Between | State::Switched) {
        content.open(call.direction, (is_file, path), &headers, call.sink);
    }
    body
}

fn response_body(status: Option<u16>, headers: &Headers, pairing: &mut Pairing) -> State {
    if let Some(100 | 102..200) = status {
        return State::Between;
    }
    match (status, pairing.response()) {
        (Some(101), _) | (Some(200..300), Some(Special::Connect)) => State::Switched,
        (Some(204 | 304), _) | (_, Some(Special::Head)) => State::Between,
        _ => declared_body(headers).unwrap_or(State::UntilClose),
    }
}

fn declared_body(headers: &Headers) -> Option<State> {
    let scratch = &mut Scratch::new();
    let coding = headers.get(Known::TransferEncoding, scratch);
    if coding.is_some_and(|coding| find_caseless(coding, b"chunked").is_some()) {
        return Some(State::Chunked(Chunks::default()));
    }
    let value = headers.get(Known::ContentLength, scratch)?;
    let (_, number) = split_before(value, |byte| byte.is_ascii_digit());
    let (digits, _) = split_before(number, |byte| !byte.is_ascii_digit());
    Some(match std::str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()) {
        Some(0) => State::Between,
        Some(len) => State::Counted(len),
        None => State::Loose,
    })
}
