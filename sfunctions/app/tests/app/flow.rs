//! Drives a parser, holds it to the sink's contract, and records what it says.

use std::collections::BTreeMap;

use pass_app::{Body, Config, Field, FieldSet, Parser, Protocol, Role, Sink, Skip, Status, Wanted};
use pass_counters::Tally;
use pass_decode::Direction;

pub const CLIENT: Direction = Direction::ToServer;
pub const SERVER: Direction = Direction::ToClient;

/// Offsets are from the start of the stream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub tx: u64,
    pub begin: usize,
    pub fields: Vec<(Field, Vec<u8>)>,
    /// Where, and how many fields there were by then.
    pub published: Vec<(usize, usize)>,
    pub request_body: Vec<u8>,
    pub files: Vec<Vec<u8>>,
    /// One for each of `files`.
    pub file_facts: Vec<File>,
    pub strand: u32,
    /// It is only a file.
    pub is_lone_file: bool,
    pub end: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub is_cut: bool,
    pub lost: u64,
}

impl Message {
    /// Every value of a field, read as Latin-1.
    pub fn all(&self, field: Field) -> Vec<String> {
        let values = self.fields.iter().filter(|(name, _)| *name == field);
        values.map(|(_, value)| value.iter().copied().map(char::from).collect()).collect()
    }

    pub fn get(&self, field: Field) -> Option<String> {
        self.all(field).pop()
    }

    #[track_caller]
    pub fn expect(&self, field: Field, value: &str) {
        assert_eq!(self.all(field), [value], "{field:?}");
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub messages: Vec<Message>,
    pub frames: Vec<usize>,
    /// Each with its place.
    pub events: Vec<(Field, usize)>,
    /// Each with its start and its length.
    pub named_frames: Vec<(Field, usize, u64)>,
    pub expected: Vec<pass_app::Expectation>,
    pub announced: Vec<pass_app::Transfer>,
    pub skipped: Tally<Skip>,
    /// The status that ended the feeding, with its offset in the stream.
    pub stop: Option<Status>,
    pub offset: usize,
}

struct Recorder<'a> {
    record: &'a mut Record,
    /// For each strand with an open message: its index, and whether a file is open.
    strands: &'a mut BTreeMap<u32, (usize, bool)>,
    strand: u32,
    direction: Direction,
    wanted: Wanted,
    last: usize,
    len: usize,
}

impl Recorder<'_> {
    fn place(&mut self, at: usize) -> usize {
        assert!((self.last..=self.len).contains(&at), "offsets rise within the input");
        self.last = at;
        self.record.offset + at
    }

    fn open(&mut self) -> &mut Message {
        &mut self.record.messages[self.strands.get(&self.strand).expect("an open message").0]
    }

    fn file_is_open(&mut self) -> &mut bool {
        &mut self.strands.get_mut(&self.strand).expect("an open message").1
    }

    fn file(&mut self) -> Option<&mut File> {
        let &(index, is_open) = self.strands.get(&self.strand)?;
        self.record.messages[index].file_facts.last_mut().filter(|_| is_open)
    }
}

impl Sink for Recorder<'_> {
    fn seconds(&self) -> u64 {
        crate::build::NOW
    }

    fn wanted(&self) -> Wanted {
        self.wanted
    }

    fn begin(&mut self, tx: u64, at: usize) {
        let (begin, strand) = (self.place(at), self.strand);
        assert!(self.strands.insert(strand, (self.record.messages.len(), false)).is_none());
        assert!(self.strands.len() <= 1024);
        self.record.messages.push(Message { tx, begin, strand, ..Message::default() });
    }

    fn select(&mut self, strand: u32) {
        self.strand = strand;
    }

    fn begin_file(&mut self, name: &[u8], at: usize) {
        assert!(self.wanted.files[self.direction as usize]);
        self.place(at);
        if !self.strands.contains_key(&self.strand) {
            self.begin(0, at);
            // Where a file is said to begin may depend on the cutting.
            (self.open().is_lone_file, self.open().begin) = (true, 0);
        }
        assert!(!std::mem::replace(self.file_is_open(), true));
        let name = String::from_utf8_lossy(name).into();
        self.open().files.push(Vec::new());
        self.open().file_facts.push(File { name, ..File::default() });
    }

    fn expect(&mut self, expected: pass_app::Expectation) {
        self.record.expected.push(expected);
    }

    fn announce(&mut self, transfer: &pass_app::Transfer) {
        self.record.announced.push(transfer.clone());
    }

    fn sender(&self) -> Option<std::net::IpAddr> {
        ["10.0.0.1", "::2"][self.direction as usize].parse().ok()
    }

    fn cut_file(&mut self) {
        self.file().into_iter().for_each(|file| file.is_cut = true);
    }

    fn lose(&mut self, missing: u64) {
        self.file().into_iter().for_each(|file| file.lost += missing);
    }

    fn set_tx(&mut self, tx: u64) {
        assert!(self.open().published.is_empty());
        self.open().tx = tx;
    }

    fn field(&mut self, field: Field, value: &[u8]) {
        assert!(self.wanted.fields.contains(field) && field.directions().contains(&self.direction));
        let message = self.open();
        let published = &message.fields[..message.published.last().map_or(0, |last| last.1)];
        assert!(!published.iter().map(|(field, _)| *field).collect::<FieldSet>().contains(field));
        message.fields.push((field, value.to_vec()));
    }

    fn publish(&mut self, at: usize) {
        let at = self.place(at);
        let message = self.open();
        message.published.push((at, message.fields.len()));
    }

    fn body(&mut self, body: Body, bytes: &[u8], at: usize) {
        assert!(!bytes.is_empty());
        self.place(at);
        if body == Body::Request {
            assert!(self.wanted.request_bodies && self.direction == CLIENT);
            return self.open().request_body.extend(bytes);
        }
        assert!(*self.file_is_open());
        self.open().files.last_mut().unwrap().extend(bytes);
    }

    fn end_body(&mut self, body: Body, at: usize) {
        self.place(at);
        *self.file_is_open() &= body != Body::File;
    }

    fn end(&mut self, at: usize) {
        let at = self.place(at);
        let message = self.open();
        assert_eq!(message.published.last().map_or(0, |last| last.1), message.fields.len());
        message.end = Some(at);
        self.strands.remove(&self.strand);
    }

    fn frame(&mut self, at: usize) {
        let at = self.place(at);
        self.record.frames.push(at);
    }

    fn event(&mut self, event: Field, at: usize) {
        assert!(matches!(event.role(), Role::Event(_)));
        let at = self.place(at);
        self.record.events.push((event, at));
    }

    fn begin_frame(&mut self, frame: Field, start: isize, len: u64) {
        assert!(matches!(frame.role(), Role::Frame(_)));
        let start = self.record.offset.checked_add_signed(start).expect("a start in the stream");
        self.record.named_frames.push((frame, start, len));
    }

    fn end_frame(&mut self, frame: Field, at: usize) {
        let (at, mut frames) = (self.place(at), self.record.named_frames.iter_mut());
        let (_, start, len) = frames.rfind(|open| open.0 == frame).expect("an open frame");
        *len = at.saturating_sub(*start) as u64;
    }

    fn skipped(&mut self, why: Skip, amount: u64) {
        self.record.skipped.add(why, amount);
    }
}

pub struct Flow {
    parser: Parser,
    pub wanted: Wanted,
    pub records: [Record; 2],
    strands: [BTreeMap<u32, (usize, bool)>; 2],
}

impl Flow {
    pub fn new(protocol: Protocol) -> Self {
        Self::of(Parser::for_stream(protocol, &Config::default()))
    }

    pub fn of(parser: Parser) -> Self {
        Self {
            parser,
            wanted: Wanted::ALL,
            records: Default::default(),
            strands: Default::default(),
        }
    }

    fn call(
        &mut self,
        direction: Direction,
        len: usize,
        call: impl FnOnce(&mut Parser, &mut Recorder),
    ) {
        let record = &mut self.records[direction as usize];
        if record.stop.is_none() {
            let strands = &mut self.strands[direction as usize];
            let wanted = self.wanted;
            call(
                &mut self.parser,
                &mut Recorder { record, strands, strand: 0, direction, wanted, last: 0, len },
            );
        }
        record.offset += len;
    }

    pub fn feed(&mut self, direction: Direction, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.call(direction, bytes.len(), |parser, sink| {
            sink.record.stop = match parser.feed(direction, bytes, sink) {
                Status::Parsing => None,
                Status::Encrypted { from } => Some(Status::Encrypted { from: sink.place(from) }),
                Status::Switch { from } => Some(Status::Switch { from: sink.place(from) }),
            };
        });
        self
    }

    pub fn gap(&mut self, direction: Direction, missing: usize) -> &mut Self {
        self.call(direction, 0, |parser, sink| parser.gap(direction, missing as u64, sink));
        self.records[direction as usize].offset += missing;
        self
    }

    pub fn memory(&self) -> usize {
        self.parser.memory()
    }

    /// The client's record and the server's.
    pub fn close(&mut self) -> [Record; 2] {
        for direction in Direction::BOTH {
            self.call(direction, 0, |parser, sink| parser.close(direction, sink));
        }
        assert!(self.records.iter().flat_map(|record| &record.messages).all(|m| m.end.is_some()));
        self.records.clone()
    }
}

/// What a parser makes of one side of a connection.
pub fn one_side(protocol: Protocol, direction: Direction, bytes: impl AsRef<[u8]>) -> Record {
    Flow::new(protocol).feed(direction, bytes).close()[direction as usize].clone()
}
