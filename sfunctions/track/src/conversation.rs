//! A connection's bytes in order: which protocol they speak, and what its parser makes of them.

use pass_app::{Detection, Field, Parser, Protocol, Sink, Status, Transfer, detect_stream};
use pass_arena::prefetch;
use pass_decode::Direction;
use pass_flow::{Event, Held, Side, Window};

use crate::frames::Frames;
use crate::message::{Exchange, Message, Recorder};
use crate::strands::Parked;
use crate::stream::{Speaker, Stream};
use crate::tracker::Context;
use crate::{App, Skip};

/// Detection gives up on a direction that has sent this much.
const DETECTION_BYTES: usize = 8 << 10;

/// Who is who. It outlives the conversation, which is freed when the connection closes.
#[derive(Clone, Copy)]
pub(crate) struct Roles {
    pub client: Side,
    /// No handshake said who the client is, so the protocol may.
    pub guessed: bool,
    pub ports: [u16; 2],
    pub app: App,
    /// See [`FlowView::introduced`](crate::FlowView::introduced).
    pub introduced: bool,
}

impl Roles {
    pub fn direction_of(&self, side: Side) -> Direction {
        if side == self.client { Direction::ToServer } else { Direction::ToClient }
    }

    fn speaker(&self, side: Side) -> Speaker {
        Speaker { side, direction: self.direction_of(side), app: self.app }
    }

    pub fn decide(&mut self, detection: Detection) {
        self.app = match detection {
            Detection::Is { protocol, reversed } if self.guessed || !reversed => {
                self.client ^= Side::from(reversed);
                App::Is(protocol)
            }
            Detection::NeedMore => App::Undecided,
            _ => App::Unknown,
        };
    }
}

#[derive(Default)]
pub(crate) struct Half {
    pub stream: Stream,
    pub held: Held,
    /// Where the bytes start that detection looks at.
    undetected_from: u64,
    /// The stream has no gap from here on.
    pub whole_from: u64,
    /// Bytes from here on may be sent again and have to be compared. Inline only.
    pub unacknowledged_from: Option<u64>,
    pub encrypted: bool,
    /// Its first bytes have been held against the protocol, or no longer can be.
    is_compared: bool,
    closed: bool,
}

impl Half {
    fn undetected(&self) -> &[u8] {
        let bytes = self.stream.window.since(self.undetected_from);
        &bytes[..bytes.len().min(DETECTION_BYTES)]
    }
}

/// What a parser has made of one direction.
#[derive(Default)]
struct Voice {
    message: Message,
    frames: Frames,
    parked: Parked,
    /// Stands in for the stream once that is encrypted, if rules read its frames.
    ciphertext: Option<Box<Window>>,
}

/// Most of a conversation's size, and only for one in a known protocol.
#[derive(Default)]
struct Reading {
    parser: Option<(Protocol, Parser)>,
    exchange: Exchange,
    voices: [Voice; 2],
}

impl Reading {
    fn memory(&self) -> usize {
        let voices = self.voices.iter().map(|voice| {
            voice.message.memory()
                + voice.frames.memory()
                + voice.parked.memory()
                + voice.ciphertext.as_deref().map_or(0, Window::memory)
        });
        let parser = self.parser.as_ref().map_or(0, |(_, parser)| parser.memory());
        size_of::<Self>() + voices.sum::<usize>() + parser + self.exchange.memory()
    }
}

#[derive(Default)]
pub(crate) struct Conversation {
    pub halves: [Half; 2],
    reading: Option<Box<Reading>>,
    last_speaker: Side,
    has_asked: bool,
}

impl Conversation {
    pub fn start_at(&mut self, offsets: [u64; 2]) {
        for (half, offset) in self.halves.iter_mut().zip(offsets) {
            (half.stream, half.undetected_from) = (Stream::starting_at(offset), offset);
        }
    }

    pub fn memory(&self) -> usize {
        let halves = self.halves.iter().map(|half| half.stream.memory() + half.held.memory());
        size_of::<Self>()
            + halves.sum::<usize>()
            + self.reading.as_deref().map_or(0, Reading::memory)
    }

    /// Starts loading what the next bytes from `side` will touch.
    pub fn prefetch(&self, side: Side) {
        self.halves[side].stream.prefetch();
        if let Some(reading) = &self.reading {
            prefetch(&**reading, size_of::<Reading>());
        }
    }

    fn voice(&mut self, side: Side) -> Option<&mut Voice> {
        Some(&mut self.reading.as_mut()?.voices[side])
    }

    /// Puts the stream's bytes up to `end` into a job.
    fn show(&mut self, roles: &Roles, side: Side, end: u64, context: &mut Context) {
        let message = self.reading.as_ref().map(|reading| &reading.voices[side].message);
        self.halves[side].stream.show(end, roles.speaker(side), message, context);
    }

    pub fn holds_segments(&self) -> bool {
        self.halves.iter().any(|half| !half.held.is_empty())
    }

    /// A job has one route, so that all of it is judged by one entry.
    pub fn end_jobs(&mut self) {
        for side in 0..2 {
            self.halves[side].stream.switch();
            self.voice(side).into_iter().for_each(|voice| voice.message.switch());
        }
    }

    fn is_introduced(&self) -> bool {
        let has_fields = |protocol| {
            matches!(protocol, Protocol::Http | Protocol::Http2 | Protocol::Dns | Protocol::Tls)
        };
        self.reading.as_ref().is_none_or(|it| {
            it.exchange.introduced || !it.parser.as_ref().is_some_and(|(p, _)| has_fields(*p))
        })
    }

    /// The next bytes of a stream. Returns how many of them went into a job.
    pub fn hear(
        &mut self,
        roles: &mut Roles,
        side: Side,
        bytes: &[u8],
        starts_packet: bool,
        context: &mut Context,
    ) -> usize {
        context.work.identifier.iter_mut().for_each(|it| it.hear(roles, side, bytes));
        if std::mem::replace(&mut self.last_speaker, side) != side {
            self.halves[1 - side].stream.close(roles.speaker(1 - side), context);
        }
        if self.halves[side].encrypted {
            context.skipped.add(Skip::Encrypted, bytes.len() as u64);
            if let Some(window) = self.voice(side).and_then(|voice| voice.ciphertext.as_mut()) {
                let offset = window.end();
                window.append(bytes, offset.saturating_sub(context.config.window), context.pool);
                self.feed(roles, side, offset, context);
            }
            return 0;
        }
        let pinned = self.voice(side).map_or(u64::MAX, |voice| voice.message.pinned(context));
        let half = &mut self.halves[side];
        let offset = half.stream.window.end();
        let undetected = if roles.app == App::Undecided { half.undetected_from } else { u64::MAX };
        let pinned = pinned.min(undetected).min(half.unacknowledged_from.unwrap_or(u64::MAX));
        half.stream.append(bytes, starts_packet, pinned, context);
        half.closed = false;
        self.parse(roles, side, offset, context);
        roles.introduced = self.is_introduced();
        if context.work.wanted.flow_events {
            context.events.extend([0, 1].into_iter().filter_map(|side| self.compare(roles, side)));
        }
        if !self.halves[side].encrypted {
            self.show(roles, side, self.halves[side].stream.window.end(), context);
        }
        self.halves[side].stream.shown.saturating_sub(offset) as usize
    }

    /// Feeds the bytes from `offset` on to the parser, after finding one if need be.
    fn parse(&mut self, roles: &mut Roles, side: Side, offset: u64, context: &mut Context) {
        match roles.app {
            App::Unknown => return,
            App::Is(_) => self.feed(roles, side, offset, context),
            App::Undecided => {}
        }
        // A protocol switch leaves the flow undecided again, with fewer bytes left each time.
        while roles.app == App::Undecided {
            let before = self.undetected_from();
            let transfer = self.announced(roles, context);
            let detection = match transfer {
                Some(_) => Detection::Is { protocol: Protocol::FtpData, reversed: false },
                None => self.detect(roles, context),
            };
            roles.decide(detection);
            if roles.app == App::Unknown && detection != Detection::Unknown {
                context.events.insert(Event::WrongDirection);
            }
            let App::Is(protocol) = roles.app else { return };
            let detected = || Parser::for_stream(protocol, &context.config.app);
            self.reading.get_or_insert_default().parser =
                Some((protocol, transfer.map_or_else(detected, Parser::for_transfer)));
            for side in [1 - side, side] {
                self.halves[side].stream.catch_up(before[side], roles.speaker(side), context);
            }
            for side in [1 - side, side] {
                if roles.app != App::Undecided {
                    self.feed(roles, side, before[side], context);
                }
            }
            if roles.app == App::Undecided && self.undetected_from() == before {
                roles.app = App::Unknown;
            }
        }
    }

    /// Only a connection's first bytes ask.
    fn announced(&mut self, roles: &Roles, context: &Context) -> Option<Transfer> {
        if std::mem::replace(&mut self.has_asked, true) {
            return None;
        }
        let listeners = [1 - roles.client].into_iter().chain(roles.guessed.then_some(roles.client));
        let mut ends = listeners.map(|side| (side, roles.ports[side]));
        let transfer = ends.find_map(|end| context.config.announced.find(context.flow, end))?;
        let lacks_start = self.halves.iter().any(|half| half.whole_from > 0);
        Some(Transfer { is_resumed: transfer.is_resumed || lacks_start, ..transfer })
    }

    fn undetected_from(&self) -> [u64; 2] {
        [self.halves[0].undetected_from, self.halves[1].undetected_from]
    }

    fn detect(&self, roles: &Roles, context: &mut Context) -> Detection {
        let (client, server) = (roles.client, 1 - roles.client);
        let first_bytes = [self.halves[client].undetected(), self.halves[server].undetected()];
        match detect_stream([roles.ports[client], roles.ports[server]], first_bytes) {
            Detection::NeedMore if first_bytes.iter().any(|b| b.len() == DETECTION_BYTES) => {
                context.events.insert(Event::DetectionSkipped);
                Detection::Unknown
            }
            detection => detection,
        }
    }

    /// Either side may have named the protocol, so this asks what one of them speaks by itself.
    fn compare(&mut self, roles: &Roles, side: Side) -> Option<Event> {
        let (half, protocol) = (&mut self.halves[side], roles.app.protocol()?);
        if half.is_compared || half.stream.window.start() > half.undetected_from {
            return None;
        }
        let ports = [roles.ports[roles.client], roles.ports[1 - roles.client]];
        let detection = detect_stream(ports, [half.undetected(); 2]);
        half.is_compared =
            detection != Detection::NeedMore || half.undetected().len() == DETECTION_BYTES;
        // Of the other protocols, the probes need not know both sides.
        let is_mutual = matches!(protocol, Protocol::Http | Protocol::Tls | Protocol::Ssh);
        match detection {
            Detection::Is { protocol: own, .. } if own != protocol => Some(Event::ProtocolMismatch),
            Detection::Unknown if is_mutual => Some(Event::ProtocolInOneDirection),
            _ => None,
        }
    }

    fn feed(&mut self, roles: &mut Roles, side: Side, offset: u64, context: &mut Context) {
        let status = self.with_parser(roles, side, offset, context, |parser, recorder| {
            let bytes = recorder.raw.since(offset);
            if bytes.is_empty() {
                return Status::Parsing;
            }
            if recorder.frames.is_unused() {
                recorder.begin_frame(Field::Stream, 0, u64::MAX);
            }
            let status = parser.feed(recorder.direction, bytes, recorder);
            recorder.fed(match status {
                Status::Parsing => bytes.len(),
                Status::Encrypted { from } | Status::Switch { from } => from,
            });
            status
        });
        match status {
            Some(Status::Encrypted { from }) => {
                self.show(roles, side, offset + from as u64, context);
                let half = &mut self.halves[side];
                context.skipped.add(Skip::Encrypted, half.stream.window.end() - half.stream.shown);
                let voice = self.reading.as_mut().map(|reading| &mut reading.voices[side]);
                let is_framed = |voice: &&mut Voice| {
                    roles.app == App::Is(Protocol::Tls) && !voice.frames.is_unused()
                };
                if let Some(voice) = voice.filter(is_framed) {
                    let mut copy = Window::starting_at(half.stream.window.start());
                    copy.append(half.stream.window.bytes(), 0, context.pool);
                    voice.ciphertext = Some(Box::new(copy));
                    half.stream.close(roles.speaker(side), context);
                    self.feed(roles, side, offset + from as u64, context);
                } else {
                    self.close(roles, side, context);
                }
                let half = &mut self.halves[side];
                half.encrypted = true;
                // Inline, the bytes that announced encryption could yet be sent again as others.
                if half.unacknowledged_from.is_none() {
                    half.stream = Stream::default();
                }
            }
            Some(Status::Switch { from }) => {
                self.show(roles, side, offset + from as u64, context);
                for side in [side, 1 - side] {
                    self.close_parser(roles, side, context);
                    self.halves[side].stream.switch();
                    self.halves[side].is_compared = false;
                    self.halves[side].undetected_from = self.halves[side].stream.shown;
                }
                roles.app = App::Undecided;
                if let Some(reading) = &mut self.reading {
                    (reading.parser, reading.exchange) = Default::default();
                }
            }
            _ => {}
        }
    }

    fn with_parser<R>(
        &mut self,
        roles: &Roles,
        side: Side,
        base: u64,
        context: &mut Context,
        call: impl FnOnce(&mut Parser, &mut Recorder) -> R,
    ) -> Option<R> {
        let Reading { parser, exchange, voices } = self.reading.as_deref_mut()?;
        let ((protocol, parser), stream) = (parser.as_mut()?, &mut self.halves[side].stream);
        let Voice { ciphertext, frames, message, parked } = &mut voices[side];
        let mut recorder = Recorder {
            context,
            message,
            frames,
            parked,
            exchange,
            raw: ciphertext.as_deref().unwrap_or(&stream.window),
            anchors: ciphertext.is_none().then_some(&mut stream.anchors),
            base,
            side,
            direction: roles.direction_of(side),
            protocol: *protocol,
        };
        let result = call(parser, &mut recorder);
        recorder.select(0);
        Some(result)
    }

    /// The bytes up to `resume_at` will never come.
    pub fn skip(
        &mut self,
        roles: &Roles,
        side: Side,
        missing: u64,
        resume_at: u64,
        context: &mut Context,
    ) {
        let half = &mut self.halves[side];
        half.stream.close(roles.speaker(side), context);
        half.stream = Stream::starting_at(resume_at);
        half.is_compared = true;
        (half.undetected_from, half.whole_from) = (resume_at, resume_at);
        let is_encrypted = half.encrypted;
        let Some(voice) = self.voice(side) else { return };
        voice.message.skip(missing);
        if let Some(window) = &mut voice.ciphertext {
            **window = Window::starting_at(resume_at);
        }
        if !is_encrypted || voice.ciphertext.is_some() {
            self.with_parser(roles, side, resume_at, context, |parser, recorder| {
                parser.gap(recorder.direction, missing, recorder);
            });
        }
    }

    /// `side` has said all it has to say.
    pub fn close(&mut self, roles: &Roles, side: Side, context: &mut Context) {
        if !std::mem::replace(&mut self.halves[side].closed, true) {
            self.close_parser(roles, side, context);
            self.halves[side].stream.close(roles.speaker(side), context);
        }
    }

    fn close_parser(&mut self, roles: &Roles, side: Side, context: &mut Context) {
        self.with_parser(
            roles,
            side,
            self.halves[side].stream.shown,
            context,
            |parser, recorder| {
                parser.close(recorder.direction, recorder);
                recorder.end_frames();
            },
        );
    }
}
