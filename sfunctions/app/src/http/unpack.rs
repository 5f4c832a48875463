//! One layer of Brotli or zstd.

use zstd::zstd_safe::{DCtx, DParameter, InBuffer, OutBuffer};

use super::brotli::Brotli;
use super::inflate::{Out, PROBATION};
use crate::Skip;
use crate::scratch::Scratch;

pub(super) const OUTPUT: usize = 32 << 10;
/// 8 MiB, which is what browsers allow (RFC 9659).
const ZSTD_WINDOW_BITS: u32 = 23;
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const ZSTD_BLOCK_HEADER: usize = 3;

enum Codec {
    Brotli(Box<Brotli>),
    /// With how much input its next step takes.
    Zstd(DCtx<'static>, usize),
    /// What follows the end of Brotli data, or was never compressed.
    Plain,
}

/// Why a codec has stopped, having given all its output.
pub(super) enum Pause {
    /// It took this many bytes.
    Hungry(usize),
    Ended(usize),
    Broken,
}

pub(super) struct Unpacker {
    codec: Codec,
    /// The first bytes, while they may yet turn out to be plain.
    first: Option<Vec<u8>>,
    produced: u64,
}

impl Unpacker {
    pub fn brotli() -> Self {
        Self::new(Codec::Brotli(Box::default()))
    }

    pub fn zstd() -> Self {
        let mut context = DCtx::create();
        context.set_parameter(DParameter::WindowLogMax(ZSTD_WINDOW_BITS)).expect("it is in range");
        Self::new(Codec::Zstd(context, 1))
    }

    fn new(codec: Codec) -> Self {
        Self { codec, first: Some(Vec::new()), produced: 0 }
    }

    /// A header alone makes a codec take the memory that it names.
    pub fn held(&self) -> usize {
        match &self.codec {
            Codec::Brotli(brotli) => brotli.held(),
            Codec::Zstd(context, _) => context.sizeof(),
            Codec::Plain => 0,
        }
    }

    /// Decodes `input`, up to `allowance` bytes of output since the body began.
    pub fn push(&mut self, mut input: &[u8], allowance: u64, out: Out) -> Result<(), Skip> {
        while !input.is_empty() {
            if matches!(self.codec, Codec::Plain) {
                return self.fall_back(out).and_then(|()| out(input));
            }
            self.first.take_if(|first| first.len() == PROBATION);
            // One byte at a time, so that where it fails does not depend on the cutting.
            let piece = if self.first.is_some() { &input[..1] } else { input };
            self.first.iter_mut().for_each(|first| first.extend_from_slice(piece));
            let pause = self.codec.run(piece, allowance, &mut |plain| {
                let allowed = (plain.len() as u64).min(allowance.saturating_sub(self.produced));
                self.produced += allowed;
                if allowed > 0 {
                    out(&plain[..allowed as usize])?;
                }
                if allowed < plain.len() as u64 { Err(Skip::HttpBomb) } else { Ok(()) }
            })?;
            self.first.take_if(|_| self.produced > 0);
            let taken = match pause {
                Pause::Hungry(taken) => taken,
                Pause::Ended(taken) => {
                    self.codec = Codec::Plain;
                    taken
                }
                // With that magic it is no plain text, though it may ask for too large a window.
                Pause::Broken
                    if self.first.as_ref().is_none_or(|it| it.starts_with(ZSTD_MAGIC)) =>
                {
                    return Err(Skip::HttpBroken);
                }
                Pause::Broken => {
                    self.fall_back(out)?;
                    1
                }
            };
            input = &input[taken..];
        }
        Ok(())
    }

    /// The body is over: a short one that has given nothing, and is not whole, is plain.
    pub fn finish(&mut self, out: Out) -> Result<(), Skip> {
        match self.codec {
            Codec::Plain | Codec::Zstd(_, 0) => Ok(()),
            _ => self.fall_back(out),
        }
    }

    fn fall_back(&mut self, out: Out) -> Result<(), Skip> {
        self.codec = Codec::Plain;
        self.first.take().filter(|first| !first.is_empty()).map_or(Ok(()), |first| out(&first))
    }
}

impl Codec {
    fn run(&mut self, input: &[u8], allowance: u64, out: Out) -> Result<Pause, Skip> {
        match self {
            Self::Brotli(brotli) => brotli.run(input, allowance, out),
            Self::Zstd(context, step) => run_zstd(context, step, input, out),
            Self::Plain => out(input).map(|()| Pause::Hungry(input.len())),
        }
    }
}

/// Gives it at most one block or header, since an error loses all the output of its call.
fn run_zstd(context: &mut DCtx, step: &mut usize, input: &[u8], out: Out) -> Result<Pause, Skip> {
    let len = step.saturating_sub(ZSTD_BLOCK_HEADER).clamp(1, input.len());
    let (mut input, mut plain) = (InBuffer::around(&input[..len]), Scratch::new());
    plain.reserve(OUTPUT);
    loop {
        let result = context.decompress_stream(&mut OutBuffer::around(&mut *plain), &mut input);
        let Ok(hint) = result else { return Ok(Pause::Broken) };
        *step = hint;
        if !plain.is_empty() {
            out(&plain)?;
        }
        if input.pos() == len && (hint == 0 || plain.len() < plain.capacity()) {
            return Ok(Pause::Hungry(len));
        }
        plain.clear();
    }
}
