//! Finding every occurrence of thousands of literals in one pass.
//!
//! Each literal has a *key*: 4, 5, 8 or 12 of its bytes, the most that it has. One table says, for the
//! hash of any four bytes, which *parts* of which lengths of key those could be. So a byte of the
//! input costs one look-up and no branch. Where all parts of some length line up, which is at about
//! one place in a hundred, the whole key is hashed, and the few literals that have it are compared.
//!
//! The loops are plain code, which the compiler vectorises for each instruction set that `pulp` may
//! pick.

use wide::u8x16;

use super::needle::is_same;
use super::{Needle, Occurrences};

pub(crate) const SHORTEST_KEY: usize = 4;
const KEY_LENGTHS: [usize; 4] = [SHORTEST_KEY, 5, 8, 12];
/// For each length of key, the bit and the offset of each of its parts. See [`line_up`].
const PARTS: [&[(u8, usize)]; 4] =
    [&[(0, 0)], &[(1, 0), (2, 1)], &[(3, 0), (4, 4)], &[(5, 0), (6, 4), (7, 8)]];
const FIRST_PARTS: u8 = 0b10_1011;
const LAST_PART: usize = 8;
/// Hashes ignore the bit that case is.
const FOLD: u8 = 0x20;
/// Follows the input. Few keys have it, unlike zero.
const PADDING: u8 = 0xb5;
/// A shorter input is not worth a whole step.
const FEW_BYTES: usize = 16;
/// The sizes of table. The largest stays in the first-level cache.
const SMALL: usize = 1 << 10;
const MEDIUM: usize = 1 << 13;
const LARGE: usize = 1 << 15;
/// The places that pass each stage together, and the step by which there can be fewer.
const BLOCK: usize = 512;
const STEP: usize = 32;
/// How far past a block's last step bytes are read.
const MARGIN: usize = STEP + 3;

pub(crate) struct Sieve {
    parts: Box<[u8]>,
    /// Two bits for the hash of each key, so that most false starts cost no branch.
    keys: Box<[u64]>,
    /// By word of `keys`: where its entries start.
    bounds: Box<[u32]>,
    entries: Box<[Entry]>,
    /// Of all literals, end to end.
    bytes: Box<[u8]>,
}

struct Entry {
    hash: u32,
    id: u32,
    bytes_at: u32,
    len: u8,
    key_at: u8,
    nocase: bool,
}

/// What each stage leaves for the next.
pub(crate) struct Scratch {
    hashes: [u16; BLOCK + STEP],
    parts: [u8; BLOCK + STEP],
    /// By place, the first bit of each length whose parts line up.
    lengths: [u8; BLOCK + STEP],
    places: [u16; BLOCK + 1],
    keyed: [(u16, u32); KEY_LENGTHS.len() * BLOCK],
}

impl Default for Scratch {
    fn default() -> Self {
        Self { hashes: [0; _], parts: [0; _], lengths: [0; _], places: [0; _], keyed: [(0, 0); _] }
    }
}

fn class_of(length: usize) -> usize {
    KEY_LENGTHS.partition_point(|&key| key <= length) - 1
}

/// Of a literal with at least [`SHORTEST_KEY`] bytes.
pub(super) fn key_length(literal: usize) -> usize {
    KEY_LENGTHS[class_of(literal)]
}

#[inline(always)]
fn hash_part(bytes: &[u8], at: usize) -> u16 {
    let term = |byte: usize, factor: u16| u16::from(bytes[at + byte] | FOLD).wrapping_mul(factor);
    let halves = [
        term(0, 0x9e37).wrapping_add(term(1, 0x2c1b)),
        term(2, 0x6c8d).wrapping_add(term(3, 0x12a7)),
    ];
    halves[0].wrapping_add(halves[1])
}

#[inline(always)]
fn hash_key(bytes: &[u8; 16], class: usize) -> u32 {
    const MASKS: [u128; 4] = [(1 << 32) - 1, (1 << 40) - 1, (1 << 64) - 1, (1 << 96) - 1];
    let key = (u128::from_le_bytes(*bytes) | u128::from_le_bytes([FOLD; 16])) & MASKS[class % 4];
    let low = (key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let high = ((key >> 64) as u64).wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
    ((low ^ high) >> 32) as u32
}

fn padded_key(literal: &[u8], key_at: usize) -> [u8; 16] {
    let (mut key, length) = ([0; 16], key_length(literal.len()));
    key[..length].copy_from_slice(&literal[key_at..][..length]);
    key
}

/// Literals with the same one are compared one after the other.
pub(super) fn hash_of_key(literal: &[u8], key_at: usize) -> u32 {
    hash_key(&padded_key(literal, key_at), class_of(literal.len()))
}

/// The word of [`Sieve::keys`] for a hash, and its bits.
#[inline(always)]
fn place_of(hash: u32, words: usize) -> (usize, u64) {
    (((u64::from(hash) * words as u64) >> 32) as usize, 1 << (hash & 63) | 1 << (hash >> 6 & 63))
}

#[inline(always)]
fn look_up<const SIZE: usize>(table: &[u8; SIZE], hashes: &[u16], parts: &mut [u8]) {
    for (parts, hashes) in parts.as_chunks_mut::<8>().0.iter_mut().zip(hashes.as_chunks::<8>().0) {
        for (part, &hash) in parts.iter_mut().zip(hashes) {
            *part = table[usize::from(hash) / ((1 << 16) / SIZE)];
        }
    }
}

/// Moves the bit of each later part of a key onto that of its first.
#[inline(always)]
fn line_up(parts: &[u8; STEP + LAST_PART], lengths: &mut [u8; STEP]) {
    for (at, lengths) in lengths.iter_mut().enumerate() {
        let (second, fifth, ninth) = (parts[at + 1] >> 1, parts[at + 4] >> 1, parts[at + 8] >> 2);
        *lengths = parts[at] & (1 | second & 2 | fifth & (8 | ninth & 32));
    }
}

impl Sieve {
    /// Each literal comes with its id and the offset of its key, and has at most 255 bytes.
    pub fn new(literals: &[(u32, &Needle, u8)]) -> Self {
        let size = [SMALL, MEDIUM].into_iter().find(|size| literals.len() * 12 <= *size);
        let mut parts = vec![0; size.unwrap_or(LARGE)].into_boxed_slice();
        let (mut entries, mut bytes, slot) = (Vec::new(), Vec::new(), (1 << 16) / parts.len());
        for &(id, needle, key_at) in literals {
            let (key, class) = (padded_key(needle.bytes(), key_at.into()), class_of(needle.len()));
            for &(bit, at) in PARTS[class] {
                parts[usize::from(hash_part(&key, at)) / slot] |= 1 << bit;
            }
            let (hash, bytes_at, len) = (hash_key(&key, class), bytes.len() as u32, needle.len());
            entries.push(Entry {
                hash,
                id,
                bytes_at,
                len: len as u8,
                key_at,
                nocase: needle.nocase(),
            });
            bytes.extend(needle.bytes());
        }
        entries.sort_by_key(|entry| entry.hash);
        let words = literals.len() / 2 + 1;
        let (mut keys, mut bounds) = (vec![0; words], vec![0; words + 1]);
        for entry in &entries {
            let (word, bits) = place_of(entry.hash, words);
            keys[word] |= bits;
            bounds[word + 1] += 1;
        }
        (1..=words).for_each(|word| bounds[word] += bounds[word - 1]);
        let (keys, bounds) = (keys.into(), bounds.into());
        Self { parts, keys, bounds, entries: entries.into(), bytes: bytes.into() }
    }

    pub fn scan(&self, bytes: &[u8], scratch: &mut Scratch, found: &mut Occurrences) {
        let slot = 16 - self.parts.len().ilog2();
        let starts_key =
            |at| self.parts[usize::from(hash_part(bytes, at) >> slot)] & FIRST_PARTS != 0;
        if bytes.len() >= FEW_BYTES
            || (0..(bytes.len() + 1).saturating_sub(SHORTEST_KEY)).any(starts_key)
        {
            pulp::Arch::new().dispatch(Scan { sieve: self, bytes, scratch, found });
        }
    }

    /// Fills `lengths` for so many steps.
    #[inline(always)]
    fn sift(&self, block: &[u8], steps: usize, scratch: &mut Scratch) {
        let Scratch { hashes, parts, lengths, .. } = scratch;
        for (step, hashes) in hashes.as_chunks_mut::<STEP>().0[..=steps].iter_mut().enumerate() {
            let bytes: &[u8; MARGIN] = block[step * STEP..].first_chunk().expect("in the margin");
            for (at, hash) in hashes.iter_mut().enumerate() {
                *hash = hash_part(bytes, at);
            }
        }
        let needed = &mut parts[..steps * STEP + LAST_PART];
        if let Some(table) = self.parts.as_array::<LARGE>() {
            look_up(table, hashes, needed);
        } else if let Some(table) = self.parts.as_array::<MEDIUM>() {
            look_up(table, hashes, needed);
        } else if let Some(table) = self.parts.as_array::<SMALL>() {
            look_up(table, hashes, needed);
        }
        let lengths = lengths.as_chunks_mut::<STEP>().0;
        for (step, lengths) in lengths[..steps].iter_mut().enumerate() {
            line_up(parts[step * STEP..].first_chunk().expect("in the margin"), lengths);
        }
        lengths[steps] = [0; STEP];
    }

    /// Fills `keyed` from `places`, and returns how many there are.
    #[inline(always)]
    fn hash_keys(&self, block: &[u8], places: usize, scratch: &mut Scratch) -> usize {
        let mut count = 0;
        for &place in &scratch.places[..places] {
            let key = block[usize::from(place)..].first_chunk().expect("in the margin");
            let mut lengths = scratch.lengths[usize::from(place)];
            while lengths != 0 {
                let hash = hash_key(key, lengths.trailing_zeros().div_ceil(2) as usize);
                let (word, bits) = place_of(hash, self.keys.len());
                scratch.keyed[count] = (place, hash);
                count += usize::from(self.keys[word] & bits == bits);
                lengths &= lengths - 1;
            }
        }
        count
    }

    #[inline(always)]
    fn compare(&self, bytes: &[u8], key_at: usize, hash: u32, found: &mut Occurrences) {
        let (word, _) = place_of(hash, self.keys.len());
        let entries = &self.entries[self.bounds[word] as usize..self.bounds[word + 1] as usize];
        if !found.may_compare(entries.len()) {
            return;
        }
        for entry in entries {
            if entry.hash == hash
                && let Some(start) = key_at.checked_sub(entry.key_at.into())
                && let Some(there) = bytes.get(start..start + usize::from(entry.len))
                && let own = &self.bytes[entry.bytes_at as usize..][..there.len()]
                && is_same(there, own, entry.nocase)
            {
                found.add(entry.id, start + there.len());
            }
        }
    }
}

/// Lists the places whose `lengths` are not zero, and returns how many there are.
#[inline(always)]
fn list_places(steps: usize, scratch: &mut Scratch) -> usize {
    let mut count = 0;
    for (index, row) in scratch.lengths.as_chunks::<64>().0[..steps.div_ceil(2)].iter().enumerate()
    {
        let mut places = u64::MAX;
        for (lane, &lengths) in row.as_chunks::<16>().0.iter().enumerate() {
            let zeros = u8x16::from_array(lengths).simd_eq(u8x16::splat(0)).to_bitmask();
            places ^= u64::from(zeros) << (16 * lane);
        }
        // Few rows have more than two, and taking two in any case spares a branch.
        loop {
            for _ in 0..2 {
                scratch.places[count] = (index * 64) as u16 + places.trailing_zeros() as u16;
                count += usize::from(places != 0);
                places &= places.wrapping_sub(1);
            }
            if places == 0 {
                break;
            }
        }
    }
    count
}

struct Scan<'a> {
    sieve: &'a Sieve,
    bytes: &'a [u8],
    scratch: &'a mut Scratch,
    found: &'a mut Occurrences,
}

impl pulp::WithSimd for Scan<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self { sieve, bytes, scratch, found } = self;
        let (mut base, mut padded) = (0, [PADDING; 2 * STEP + MARGIN]);
        while base + SHORTEST_KEY <= bytes.len() {
            let rest = &bytes[base..];
            let (block, steps) = match rest.len().checked_sub(STEP + MARGIN) {
                Some(more) => (rest, (more / STEP + 1).min(BLOCK / STEP)),
                None => {
                    padded[..rest.len()].copy_from_slice(rest);
                    (&padded[..], (rest.len() - SHORTEST_KEY) / STEP + 1)
                }
            };
            sieve.sift(block, steps, scratch);
            let places = list_places(steps, scratch);
            let keyed = sieve.hash_keys(block, places, scratch);
            // Two lengths of key at one place may have the same hash.
            let keyed = &scratch.keyed[..keyed];
            for (index, &(place, hash)) in keyed.iter().enumerate() {
                let mut same_place = keyed[..index].iter().rev().take_while(|it| it.0 == place);
                if !same_place.any(|it| it.1 == hash) {
                    sieve.compare(bytes, base + usize::from(place), hash, found);
                }
            }
            base += steps * STEP;
        }
    }
}
