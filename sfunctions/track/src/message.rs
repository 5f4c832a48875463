//! What a parser reports, turned into message jobs.

use std::collections::VecDeque;
use std::net::IpAddr;

use pass_app::{Body, Field, FieldSet, Protocol, Scripts, Sink, Transfer, Wanted};
use pass_decode::Direction;
use pass_flow::{Side, Window};

use crate::anchors::AnchorLog;
use crate::body::BodyBytes;
use crate::frames::Frames;
use crate::job::{FULL_JOB, OpenJob};
use crate::strands::Parked;
use crate::tracker::Context;
use crate::{
    Anchor, Announcement, Fields, FileView, FrameView, MessageJob, Piece, Skip, Source, Text,
    Transaction,
};

/// How many unanswered requests are kept to describe the alerts on their responses.
const REMEMBERED_REQUESTS: usize = 32;
/// And how many bytes of their fields, besides the latest's. Some protocols answer few requests.
const REMEMBERED_BYTES: usize = 512 << 10;
/// Jobs hold no more body bytes at once. Only a packet that releases megabytes of highly
/// compressed data from behind a hole can get there.
pub(crate) const MOST_BODY_BYTES: u64 = 256 << 20;
/// Most heads fit, so their fields never move.
const FIRST_FIELDS_BLOCK: usize = 2000;
/// Several fields show each byte of a head.
const FIELD_BYTES_PER_BYTE: usize = 6;

/// One direction's current message, or its last one.
#[derive(Default)]
pub(crate) struct Message {
    pub strand: u32,
    pub slot: u16,
    pub is_open: bool,
    is_lone_file: bool,
    pub frame: Option<FrameView>,
    /// How many files it has begun, and the one that is open.
    files: u32,
    file: Option<FileView>,
    /// Of the open file.
    scripts: Option<Box<Scripts>>,
    has_had_job: bool,
    serial: u64,
    transaction: Transaction,
    store: Window,
    given: FieldSet,
    published: FieldSet,
    publications: u8,
    bodies: [BodyBytes; 2],
    /// For each body: where in the stream its last bytes ended, and where their run began in it.
    verbatim: [(u64, u64); 2],
    /// Where the message starts in the stream.
    pub origin: u64,
    /// Where its last fields were published.
    head_end: u64,
    /// The latest piece.
    marked: Piece,
    job: OpenJob,
    /// Of the latest job.
    stamp: u64,
}

impl Message {
    pub fn of_strand(strand: u32, slot: u16) -> Self {
        Self { strand, slot, ..Self::default() }
    }

    /// Raw offsets start again with each datagram.
    pub fn forget_raw(&mut self) {
        (self.origin, self.marked.ends[Source::Raw as usize]) = (0, 0);
    }

    pub fn describe(&self, transaction: &mut Transaction) {
        (transaction.id, transaction.direction) = (self.transaction.id, self.transaction.direction);
        transaction.fields.0.clone_from(&self.transaction.fields.0);
        transaction.request.0.clone_from(&self.transaction.request.0);
    }

    pub fn memory(&self) -> usize {
        let scripts = self.scripts.as_ref().map_or(0, |scripts| scripts.memory());
        scripts + self.store.memory() + self.bodies.iter().map(BodyBytes::memory).sum::<usize>()
    }

    /// The raw bytes from here on may be in the open job.
    pub fn pinned(&self, context: &Context) -> u64 {
        let open = self.job.index_in(context.round);
        open.map_or(u64::MAX, |index| {
            context.work.messages[index].texts[Source::Raw as usize].start
        })
    }

    /// Where its raw bytes have come to.
    pub fn shown(&self) -> u64 {
        self.marked.stream_end()
    }

    pub fn show_fields(&mut self) {
        self.published = self.given;
        self.store.show(&mut self.transaction.fields.0, 0, u64::MAX);
    }

    /// The route changes here, so the open job takes no more.
    pub fn switch(&mut self) {
        self.job = OpenJob::default();
    }

    /// No match may span the bytes that were lost.
    pub fn skip(&mut self, missing: u64) {
        for (body, end) in self.bodies.iter_mut().zip(&mut self.marked.ends[1..]) {
            *end = body.end() + missing;
            *body = BodyBytes::starting_at(*end);
        }
        if let Some(file) = &mut self.file {
            file.has_gaps = true;
        }
        self.job = OpenJob::default();
    }
}

/// What both directions share.
#[derive(Default)]
pub(crate) struct Exchange {
    requests: VecDeque<(u64, Fields)>,
    pub introduced: bool,
}

impl Exchange {
    pub fn memory(&self) -> usize {
        self.requests.iter().map(|(_, fields)| fields.0.len().next_power_of_two()).sum()
    }

    fn remember(&mut self, id: u64, fields: &Fields) {
        self.requests.pop_back_if(|(last, _)| *last == id);
        while self.requests.len() == REMEMBERED_REQUESTS || self.memory() > REMEMBERED_BYTES {
            self.requests.pop_front();
        }
        self.requests.push_back((id, fields.clone()));
    }

    fn request(&self, id: u64) -> Fields {
        let known = self.requests.iter().find(|(known, _)| *known == id);
        known.map(|(_, fields)| fields.clone()).unwrap_or_default()
    }

    fn take_request(&mut self, id: u64, protocol: Protocol) -> Fields {
        // Some protocols answer in any order.
        if let Some(place) = self.requests.iter().position(|(known, _)| *known == id) {
            return self.requests.remove(place).unwrap_or_default().1;
        }
        // In HTTP/2 a server has many transactions of its own, between those that it answers.
        if protocol != Protocol::Http2 {
            while self.requests.pop_front_if(|(first, _)| *first < id).is_some() {}
        }
        Fields::default()
    }
}

/// The [`Sink`] for one call to a parser.
pub(crate) struct Recorder<'a, 'c> {
    pub context: &'a mut Context<'c>,
    pub message: &'a mut Message,
    pub frames: &'a mut Frames,
    pub parked: &'a mut Parked,
    pub exchange: &'a mut Exchange,
    pub raw: &'a Window,
    /// `None` where the bytes are in no stream job.
    pub anchors: Option<&'a mut AnchorLog>,
    /// The stream offset of the bytes being fed.
    pub base: u64,
    pub side: Side,
    pub direction: Direction,
    pub protocol: Protocol,
}

impl Recorder<'_, '_> {
    /// Rules may read the raw bytes of a message, also where the parser had nothing to say of them.
    pub fn fed(&mut self, at: usize) {
        self.select(0);
        if self.message.is_open && self.message.marked.stream_end() < self.base + at as u64 {
            self.mark(at);
        }
        let (span, pool) = (self.context.config.window, self.context.pool);
        for (body, source) in self.message.bodies.iter_mut().zip(&Source::ALL[1..]) {
            if body.is_left_behind(self.raw) {
                let job = self.message.job.index_in(self.context.round);
                let fresh = job.map_or(body.end(), |job| {
                    self.context.work.messages[job].texts[*source as usize].fresh
                });
                body.append(&[], fresh.saturating_sub(span), self.raw, pool);
            }
        }
        self.advance_frames(at);
    }

    /// An event between messages is a message of its own, in no transaction.
    fn lone_event(&mut self, event: Field, at: usize) {
        let lone = Message::of_strand(self.message.strand, self.message.slot);
        let last = std::mem::replace(self.message, lone);
        self.open_aside(at);
        self.field(event, &[]);
        self.message.show_fields();
        self.mark(at).is_last = true;
        *self.message = last;
    }

    pub fn open_aside(&mut self, at: usize) {
        self.open(Transaction { direction: self.direction, ..Transaction::default() }, at);
    }

    fn begin_scripts(&mut self, name: &[u8]) {
        if self.context.work.wanted.scripts && Body::has_scripts(self.protocol, self.direction) {
            let kind = self.message.transaction.fields.get(Field::HttpContentType);
            self.message.scripts = Some(Box::new(Scripts::new(name, kind.unwrap_or_default())));
        }
    }

    /// Takes more of the open file, or with `None` its end.
    fn normalise(&mut self, bytes: Option<&[u8]>, at: usize) {
        let Some(mut scripts) = self.message.scripts.take() else { return };
        let mut normal = Vec::new();
        if let Some(bytes) = bytes {
            scripts.push(bytes, &mut normal);
            self.message.scripts = Some(scripts);
        } else if scripts.finish(&mut normal) {
            self.skipped(pass_app::Skip::Script, 1);
        }
        if !normal.is_empty() {
            self.body(Body::Script, &normal, at);
        }
    }

    fn open_job(&mut self) -> usize {
        let (message, step) = (&mut *self.message, self.context.step());
        let jobs = &mut self.context.work.messages;
        message.job.index_in(self.context.round).unwrap_or_else(|| {
            let mut texts = message.marked.ends.map(|fresh| Text { fresh, ..Text::default() });
            texts[Source::Raw as usize].origin = message.origin;
            jobs.push(MessageJob {
                step,
                side: self.side,
                direction: self.direction,
                protocol: self.protocol,
                serial: message.serial,
                slot: 2 * message.slot + u16::from(message.frame.is_some()),
                frame: message.frame,
                is_lone_file: message.is_lone_file,
                file: None,
                transaction: Transaction::default(),
                fields: message.marked.fields,
                stale: message.marked.fields,
                texts,
                is_first: !std::mem::replace(&mut message.has_had_job, true),
                is_last: false,
                scanned_under: std::mem::replace(&mut message.stamp, self.context.stamp),
            });
            message.job = OpenJob { round: self.context.round, index: jobs.len() as u32 - 1 };
            jobs.len() - 1
        })
    }

    pub fn mark(&mut self, at: usize) -> &mut MessageJob {
        self.mark_as(at, false)
    }

    /// Brings the open job up to date, and notes which step brought it there.
    fn mark_as(&mut self, at: usize, decoded: bool) -> &mut MessageJob {
        let (index, step, span) =
            (self.open_job(), self.context.step(), self.context.config.window);
        let (message, work) = (&mut *self.message, &mut *self.context.work);
        let job = &mut work.messages[index];
        let [request_body, file] = &message.bodies;
        let ends = [self.base + at as u64, request_body.end(), file.end()];
        let [raw, bodies @ ..] = &mut job.texts;
        raw.show(self.raw, raw.origin, span, ends[Source::Raw as usize]);
        for (text, body) in bodies.iter_mut().zip(&message.bodies).filter(|(_, it)| it.end() > 0) {
            body.show(text, self.raw, span);
        }
        if job.texts.iter().any(|text| text.end() - text.fresh >= FULL_JOB) {
            message.job = OpenJob::default();
        }
        message.describe(&mut job.transaction);
        job.transaction.tail = ends[Source::Raw as usize].saturating_sub(message.head_end);
        job.fields = message.published;
        if let Some(file) = &mut message.file {
            let shown = job.file.get_or_insert_with(|| file.clone());
            (shown.is_cut, shown.has_gaps) = (file.is_cut, file.has_gaps);
            file.size_before = Some(ends[Source::File as usize]);
        }
        let (fields, in_file) = (message.published, message.file.is_some());
        message.marked = Piece { job: index as u32, step, ends, fields, decoded, in_file };
        work.message_pieces.push(message.marked);
        job
    }

    fn open(&mut self, transaction: Transaction, at: usize) {
        let origin = self.base + at as u64;
        self.context.totals.messages += 1;
        *self.message = Message {
            is_open: true,
            serial: self.context.totals.messages,
            transaction,
            origin,
            head_end: origin,
            stamp: self.context.stamp,
            marked: Piece { ends: [origin, 0, 0], ..Piece::default() },
            ..Message::of_strand(self.message.strand, self.message.slot)
        };
    }
}

impl Sink for Recorder<'_, '_> {
    fn wanted(&self) -> Wanted {
        let wanted = self.context.work.wanted;
        let is_carrier = wanted.carriers.contains(self.protocol);
        Wanted { files: wanted.files.map(|is_wanted| is_wanted && is_carrier), ..wanted }
    }

    fn seconds(&self) -> u64 {
        self.context.flow.2 / pass_decode::SECOND
    }

    fn select(&mut self, strand: u32) {
        self.parked.select(strand, self.message);
    }

    fn begin(&mut self, tx: u64, at: usize) {
        // These make messages only on demand, which must not move the anchors of raw rules.
        if !matches!(
            self.protocol,
            Protocol::Smb | Protocol::Dcerpc | Protocol::Nfs | Protocol::Http2
        ) {
            self.frame(at);
        }
        let request = match self.direction {
            Direction::ToServer => Fields::default(),
            Direction::ToClient => self.exchange.request(tx),
        };
        let (direction, fields) = (self.direction, Fields::default());
        self.open(Transaction { id: Some(tx), direction, fields, request, tail: 0 }, at);
    }

    fn set_tx(&mut self, tx: u64) {
        self.message.transaction.id = Some(tx);
    }

    fn field(&mut self, field: Field, value: &[u8]) {
        if matches!(self.protocol, Protocol::Http | Protocol::Http2) {
            let head = self.raw.end().saturating_sub(self.message.origin) as usize;
            self.message
                .store
                .reserve(FIRST_FIELDS_BLOCK.min(FIELD_BYTES_PER_BYTE * head), self.context.pool);
        }
        Fields::write(&mut self.message.store, field, value, self.context.pool);
        self.message.given.insert(field);
        if let Some(identifier) = &mut self.context.work.identifier {
            identifier.note_field(self.protocol, field, value);
        }
    }

    fn publish(&mut self, at: usize) {
        let message = &mut *self.message;
        if let (Direction::ToClient, Some(id), 0) =
            (self.direction, message.transaction.id, message.publications)
        {
            message.transaction.request = self.exchange.take_request(id, self.protocol);
        }
        message.show_fields();
        message.head_end = self.base + at as u64;
        message.publications = message.publications.saturating_add(1);
        if let (Direction::ToServer, Some(id)) = (self.direction, message.transaction.id) {
            self.exchange.remember(id, &message.transaction.fields);
        }
        if let Some(identifier) = &mut self.context.work.identifier {
            let names_host = message.given.contains(Field::HttpHostRaw);
            identifier.note_publication(
                self.protocol,
                self.direction,
                (message.publications, message.strand != 0),
                names_host,
            );
        }
        // HTTP publishes its first line ahead of the rest of the head.
        self.exchange.introduced |= self.protocol != Protocol::Http || message.publications > 1;
        self.mark(at);
    }

    fn begin_file(&mut self, name: &[u8], at: usize) {
        if !self.message.is_open {
            let transaction = self.parked.plain().unwrap_or(self.message).transaction.clone();
            self.open(Transaction { direction: self.direction, ..transaction }, at);
            self.message.is_lone_file = true;
        }
        self.begin_scripts(name);
        if !self.wanted().facts.is_empty() {
            self.message.files = self.message.files.wrapping_add(1);
            let (number, name) = (self.message.files, name.into());
            let has_gaps = self.message.bodies[Body::File as usize].end() > 0;
            self.message.file = Some(FileView { number, name, has_gaps, ..FileView::default() });
            self.mark(at);
        }
    }

    fn cut_file(&mut self) {
        if let Some(file) = &mut self.message.file {
            file.is_cut = true;
        }
    }

    fn lose(&mut self, missing: u64) {
        self.message.skip(missing);
    }

    fn body(&mut self, body: Body, bytes: &[u8], at: usize) {
        self.context.work.body_bytes += bytes.len() as u64;
        if self.context.work.body_bytes > MOST_BODY_BYTES {
            self.context.skipped.add(Skip::Overflowing, bytes.len() as u64);
            return self.message.skip(bytes.len() as u64);
        }
        let (index, source) = (self.open_job(), Source::from(body) as usize);
        let texts = &self.context.work.messages[index].texts;
        let end = self.base + at as u64;
        let start = end.saturating_sub(bytes.len() as u64);
        // Parsers hand on plain bytes as the very memory that they were given.
        let is_plain = self.raw.since(start).as_ptr() == bytes.as_ptr();
        self.context.totals.inspected.decoded_bytes +=
            if is_plain { 0 } else { bytes.len() as u64 };
        let is_alone = self.message.strand == 0;
        let (window, run) =
            (&mut self.message.bodies[source - 1], &mut self.message.verbatim[source - 1]);
        // What the scan of the stream finds goes to the job that has those raw bytes.
        *run = match is_plain && is_alone && start >= texts[Source::Raw as usize].fresh {
            true if run.0 == start => (end, run.1.min(window.end())),
            true => (end, window.end()),
            false => (0, window.end() + bytes.len() as u64),
        };
        let verbatim_from = run.1;
        // These read one stream, which stays in place for as long as a message is open.
        let may_borrow =
            is_plain && is_alone && matches!(self.protocol, Protocol::Http | Protocol::FtpData);
        if !(may_borrow && window.borrow(start, bytes.len() as u64)) {
            let keep_from = texts[source].fresh.saturating_sub(self.context.config.window);
            window.append(bytes, keep_from, self.raw, self.context.pool);
        }
        let verbatim_at = end.saturating_sub(window.end() - verbatim_from);
        let text = &mut self.mark_as(at, !is_plain).texts[source];
        (text.verbatim_from, text.verbatim_at) = (verbatim_from, verbatim_at);
        if body == Body::File {
            self.normalise(Some(bytes), at);
        }
    }

    fn end_body(&mut self, body: Body, at: usize) {
        self.normalise(None, at);
        let source = Source::from(body) as usize;
        let job = self.mark(at);
        job.texts[source].closed = true;
        job.file.iter_mut().for_each(|file| file.has_ended |= body == Body::File);
        // A request has one body but may carry many files, and a job shows only one of them.
        if body == Body::File {
            self.message.file = None;
            self.message.bodies[body as usize] = BodyBytes::default();
            self.message.marked.ends[source] = 0;
            self.message.job = OpenJob::default();
        }
    }

    fn end(&mut self, at: usize) {
        self.normalise(None, at);
        let job = self.mark(at);
        job.is_last = true;
        job.texts.iter_mut().for_each(|text| text.closed = true);
        job.file.iter_mut().for_each(|file| file.has_ended = true);
        let message = &mut *self.message;
        (message.is_open, message.job, message.bodies, message.file) = Default::default();
        self.exchange.introduced = true;
    }

    fn frame(&mut self, at: usize) {
        let anchor = Anchor { offset: self.base + at as u64, starts_message: true };
        if let Some(anchors) = &mut self.anchors {
            anchors.push(anchor, self.context.pool);
        }
    }

    fn event(&mut self, event: Field, at: usize) {
        let message = &mut *self.message;
        if !self.context.work.wanted.fields.contains(event)
            || (message.is_open && message.given.contains(event))
        {
            return;
        }
        if !message.is_open {
            return self.lone_event(event, at);
        }
        // Fields that wait to be published take the event with them.
        let waits = message.given != message.published;
        self.field(event, &[]);
        if !waits {
            self.message.show_fields();
            self.mark(at);
        }
    }

    fn begin_frame(&mut self, frame: Field, start: isize, len: u64) {
        if self.context.work.wanted.fields.contains(frame) {
            self.open_frame(frame, start, len);
        }
    }

    fn end_frame(&mut self, frame: Field, at: usize) {
        self.close_frame(frame, at);
    }

    fn announce(&mut self, transfer: &Transfer) {
        if self.context.work.wanted.follows_transfers() {
            let speaker_listens =
                transfer.server_listens == (self.direction == Direction::ToClient);
            let listener = if speaker_listens { self.side } else { 1 - self.side };
            let announcement = Announcement::new(self.context.flow, listener, transfer);
            self.context.work.announcements.extend(announcement);
        }
    }

    fn sender(&self) -> Option<IpAddr> {
        Some(self.context.flow.0.stand_in(0, 0).tuple.address(self.side))
    }

    fn expect(&mut self, expected: pass_app::Expectation) {
        let step = self.context.step();
        self.context.work.expectations.push((step, expected));
    }

    fn skipped(&mut self, why: pass_app::Skip, amount: u64) {
        self.context.unparsed.add(why, amount);
    }
}
