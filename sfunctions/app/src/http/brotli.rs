//! Brotli, with a window that grows with the output that is allowed.
//!
//! The decoder fills its window before it returns, so twenty bytes could cost 16 MiB of memory and
//! of copying. But until the output outgrows a window, a stream decodes the same under any. So it
//! is first read as if it had named a small one, and again from its start when more is allowed.

use brotli_decompressor::{
    BrotliDecoderErrorCode, BrotliDecoderTakeOutput, BrotliDecompressStream, BrotliResult,
    BrotliState, SliceWrapper, StandardAlloc,
};

use super::inflate::Out;
use super::unpack::{OUTPUT, Pause};
use crate::Skip;
use crate::bytes::share;

/// A first byte of `xxxx_nnn1` names a window of 2^(17 + n) bytes. Other forms name smaller ones.
const WINDOW_MASK: u8 = 0b1110;
const WINDOW_BASE: u8 = 17;
/// The windows that are tried, in bits. There are few, since each means decoding again.
const WINDOWS: [u8; 2] = [18, 21];
/// The format keeps this much of a window for itself.
const RESERVED: u64 = 16;
/// For all but the window and the Huffman codes.
const TABLE_BYTES: usize = 64 << 10;

type Decoder = BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>;

pub(super) struct Brotli {
    decoder: Decoder,
    /// The window in force, in bits, while that is not the stream's own.
    narrowed: Option<u8>,
    /// All input so far, for as long.
    kept: Vec<u8>,
    given: u64,
}

fn decoder() -> Decoder {
    let [a, b, c] = [StandardAlloc::default(); 3];
    BrotliState::new_strict(a, b, c)
}

impl Default for Brotli {
    fn default() -> Self {
        Self { decoder: decoder(), narrowed: Some(0), kept: Vec::new(), given: 0 }
    }
}

impl Brotli {
    pub fn held(&self) -> usize {
        let Decoder { literal_hgroup, insert_copy_hgroup, distance_hgroup, ringbuffer, .. } =
            &self.decoder;
        let codes = [literal_hgroup, insert_copy_hgroup, distance_hgroup]
            .map(|group| size_of_val(group.codes.slice()));
        TABLE_BYTES + codes.iter().sum::<usize>() + ringbuffer.slice().len() + self.kept.len()
    }

    /// `input` is not empty. Output beyond `allowance` may be wrong, and `out` has to refuse it.
    pub fn run(&mut self, input: &[u8], allowance: u64, out: Out) -> Result<Pause, Skip> {
        let Some(bits) = self.narrowed else { return self.decode(input, 0, out) };
        let earlier = self.kept.len();
        self.kept.extend_from_slice(input);
        // Input counts too, so that what is kept stays bounded if it gives no output.
        let needed = allowance.max(self.kept.len() as u64).saturating_add(RESERVED);
        if needed < 1 << bits {
            return self.decode(input, 0, out);
        }
        let mut all = std::mem::take(&mut self.kept);
        let first = all[0];
        let own = if first & 1 == 1 { WINDOW_BASE + ((first & WINDOW_MASK) >> 1) } else { 0 };
        self.narrowed = WINDOWS.into_iter().find(|&bits| needed < 1 << bits && bits < own);
        if let Some(bits) = self.narrowed {
            self.kept.clone_from(&all);
            all[0] = first & !WINDOW_MASK | (bits - WINDOW_BASE) << 1;
        }
        if earlier > 0 {
            self.decoder = decoder();
        }
        Ok(match self.decode(&all, self.given, out)? {
            Pause::Hungry(_) => Pause::Hungry(input.len()),
            Pause::Ended(taken) => Pause::Ended(taken.saturating_sub(earlier)),
            Pause::Broken => Pause::Broken,
        })
    }

    /// The first `repeated` bytes of the output have been given before.
    fn decode(&mut self, input: &[u8], mut repeated: u64, out: Out) -> Result<Pause, Skip> {
        let (state, mut left, mut taken) = (&mut self.decoder, input.len(), 0);
        loop {
            // Given no room, it leaves its output in its window, where that is read in place.
            let (room, written, total) = (&mut 0, &mut 0, &mut 0);
            let result = BrotliDecompressStream(
                &mut left,
                &mut taken,
                input,
                room,
                written,
                &mut [],
                total,
                state,
            );
            if matches!(result, BrotliResult::ResultFailure) {
                // Other cuts would have shown what came before the error, and so may the receiver.
                state.meta_block_remaining_len = 0;
                state.error_code = BrotliDecoderErrorCode::BROTLI_DECODER_NO_ERROR;
            }
            while let plain @ [_, ..] = BrotliDecoderTakeOutput(state, &mut { OUTPUT }) {
                let (old, new) = plain.split_at(share(repeated, plain.len()));
                repeated -= old.len() as u64;
                self.given += new.len() as u64;
                if !new.is_empty() {
                    out(new)?;
                }
            }
            match result {
                BrotliResult::NeedsMoreOutput => {}
                BrotliResult::NeedsMoreInput => return Ok(Pause::Hungry(input.len())),
                BrotliResult::ResultSuccess => return Ok(Pause::Ended(taken)),
                BrotliResult::ResultFailure => return Ok(Pause::Broken),
            }
        }
    }
}
