//! One layer of gzip or deflate.
//!
//! The wrappers are read here and not by zlib, which would spend time on checksums that browsers
//! ignore, and could not tell a mislabelled body from a broken one.

use std::cell::RefCell;

use flate2::{Decompress, FlushDecompress, Status};

use crate::Skip;

/// A body that fails within this many bytes, having given nothing, was never compressed.
pub(super) const PROBATION: usize = 64;
const OUTPUT: usize = 32 << 10;
const MAX_SPARE: usize = 4;
pub(super) const ENGINE_BYTES: usize = OUTPUT + (48 << 10);

const GZIP_CRC: u8 = 2;
const GZIP_EXTRA: u8 = 4;
const GZIP_NAME: u8 = 8;
const GZIP_COMMENT: u8 = 16;

thread_local! {
    /// An engine is some 80 KB: too much to allocate for each body, or for an idle flow to keep.
    static SPARE: RefCell<Vec<Engine>> = const { RefCell::new(Vec::new()) };
}

struct Engine {
    zlib: Decompress,
    output: Box<[u8]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Coding {
    Gzip,
    Deflate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Sniffing,
    /// Passes over `skip` bytes, and then over the optional parts of a gzip header in `flags`.
    GzipHeader {
        skip: u16,
        flags: u8,
    },
    GzipExtraLength {
        low: u8,
        flags: u8,
    },
    Inflating,
    /// A checksum, after which another gzip member may follow.
    Trailer(u8),
    Plain,
}

pub(super) struct Inflater {
    label: Coding,
    state: State,
    trailer: u8,
    /// The first bytes, while they may yet turn out to be plain.
    first: [u8; PROBATION],
    first_len: usize,
    on_probation: bool,
    produced: u64,
    engine: Option<Engine>,
}

impl Inflater {
    pub fn new(label: Coding) -> Self {
        Self {
            label,
            state: State::Sniffing,
            trailer: 0,
            first: [0; PROBATION],
            first_len: 0,
            on_probation: true,
            produced: 0,
            engine: None,
        }
    }

    /// Decodes `input`, up to `allowance` bytes of output since the body began.
    pub fn push(&mut self, mut input: &[u8], allowance: u64, out: Out) -> Result<(), Skip> {
        while let [byte, rest @ ..] = input {
            let mut next = rest;
            match self.state {
                State::Sniffing => {
                    self.first[self.first_len] = *byte;
                    self.first_len += 1;
                    self.sniff(allowance, out)?;
                }
                State::GzipHeader { skip: 0, flags } => self.state = gzip_option(flags, *byte),
                State::GzipHeader { skip, flags } => self.state = gzip_header(skip - 1, flags),
                State::GzipExtraLength { low, flags } => {
                    self.state = gzip_header(u16::from_le_bytes([low, *byte]), flags);
                }
                State::Inflating => next = &input[self.inflate(input, allowance, out)?..],
                State::Trailer(left @ 2..) => self.state = State::Trailer(left - 1),
                State::Trailer(_) => self.state = State::Sniffing,
                State::Plain => return out(input),
            }
            input = next;
        }
        Ok(())
    }

    /// The body is over: one too short to be told by its start is plain.
    pub fn finish(&mut self, out: Out) -> Result<(), Skip> {
        if self.state == State::Sniffing { self.fall_back(out) } else { Ok(()) }
    }

    fn sniff(&mut self, allowance: u64, out: Out) -> Result<(), Skip> {
        match self.first[..self.first_len] {
            [_] | [0x1f, 0x8b] | [0x1f, 0x8b, _] => {}
            [0x1f, 0x8b, _, flags] => {
                // Modification time, extra flags and operating system.
                self.start(gzip_header(6, flags), 8, false);
            }
            [method, check] if is_zlib(method, check) => self.start(State::Inflating, 4, true),
            [a, b] if self.label == Coding::Deflate => {
                self.first_len = 0;
                self.start(State::Inflating, 0, true);
                self.push(&[a, b], allowance, out)?;
            }
            _ => self.fall_back(out)?,
        }
        Ok(())
    }

    fn start(&mut self, state: State, trailer: u8, on_probation: bool) {
        (self.state, self.trailer, self.on_probation) = (state, trailer, on_probation);
        if let Some(engine) = &mut self.engine {
            engine.zlib.reset(false);
        }
    }

    fn fall_back(&mut self, out: Out) -> Result<(), Skip> {
        self.state = State::Plain;
        if self.first_len == 0 { Ok(()) } else { out(&self.first[..self.first_len]) }
    }

    /// Returns how many bytes it took.
    fn inflate(&mut self, mut input: &[u8], allowance: u64, out: Out) -> Result<usize, Skip> {
        self.on_probation &= self.first_len < PROBATION;
        if self.on_probation {
            // One byte at a time, so that where it fails does not depend on the cutting.
            input = &input[..1];
            self.first[self.first_len] = input[0];
            self.first_len += 1;
        }
        let Engine { zlib, output } = self.engine.get_or_insert_with(Engine::take);
        let mut taken = 0;
        loop {
            let (read_before, written_before) = (zlib.total_in(), zlib.total_out());
            let result = zlib.decompress(&input[taken..], output, FlushDecompress::None);
            taken += (zlib.total_in() - read_before) as usize;
            let written = zlib.total_out() - written_before;
            let allowed = written.min(allowance.saturating_sub(self.produced));
            self.produced += allowed;
            if allowed > 0 {
                self.on_probation = false;
                out(&output[..allowed as usize])?;
            }
            match result {
                _ if allowed < written => return Err(Skip::HttpBomb),
                Ok(Status::StreamEnd) => {
                    self.first_len = 0;
                    // Only a wrapper can vouch for what follows.
                    self.label = Coding::Gzip;
                    self.state = if self.trailer > 0 {
                        State::Trailer(self.trailer)
                    } else {
                        State::Sniffing
                    };
                    return Ok(taken);
                }
                Ok(_) if written as usize == OUTPUT => {}
                Ok(_) if taken == input.len() => return Ok(taken),
                _ if self.on_probation => return self.fall_back(out).map(|()| input.len()),
                _ => return Err(Skip::HttpBroken),
            }
        }
    }
}

/// Where a layer's output goes. It is never given an empty slice.
pub(super) type Out<'a, 'b> = &'a mut (dyn FnMut(&[u8]) -> Result<(), Skip> + 'b);

fn is_zlib(method: u8, check: u8) -> bool {
    method & 0x8f == 8
        && check & 0x20 == 0
        && u16::from_be_bytes([method, check]).is_multiple_of(31)
}

fn gzip_header(skip: u16, flags: u8) -> State {
    match (skip, flags & (GZIP_CRC | GZIP_EXTRA | GZIP_NAME | GZIP_COMMENT)) {
        (0, 0) => State::Inflating,
        (_, flags) => State::GzipHeader { skip, flags },
    }
}

/// The state after one byte of the first optional part that `flags` still names.
fn gzip_option(flags: u8, byte: u8) -> State {
    match [GZIP_EXTRA, GZIP_NAME, GZIP_COMMENT].into_iter().find(|part| flags & part != 0) {
        Some(GZIP_EXTRA) => State::GzipExtraLength { low: byte, flags: flags & !GZIP_EXTRA },
        Some(text) => gzip_header(0, if byte == 0 { flags & !text } else { flags }),
        None => gzip_header(1, 0),
    }
}

impl Engine {
    fn take() -> Self {
        let spare = SPARE.with_borrow_mut(Vec::pop);
        spare.unwrap_or_else(|| Self {
            zlib: Decompress::new(false),
            output: vec![0; OUTPUT].into(),
        })
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        let Some(mut engine) = self.engine.take() else { return };
        engine.zlib.reset(false);
        // This fails only while the thread is ending.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < MAX_SPARE {
                spare.push(engine);
            }
        });
    }
}
