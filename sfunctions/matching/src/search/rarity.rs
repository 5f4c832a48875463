//! How unlikely a literal is in ordinary traffic, in rough bits.
//!
//! Traffic is a blend of text, which favours letters and a little punctuation, and of binary
//! formats, which favour zeros and small numbers. Everything else is about as rare as noise.
//!
//! But length is no rarity: `document.getElementById(` is on most pages. Two lists of phrases, with
//! escapes as in Rust, say what is in nearly every message of its kind (`usual.txt`) and what is in
//! many (`frequent.txt`). A byte that goes on with such a phrase adds next to nothing. The lists
//! only steer which of a rule's literals is looked for, and change no result.

use std::sync::LazyLock;

const GRAM: usize = 4;
const GRAM_BITS: u32 = 18;
/// Costs are in these parts of a bit.
pub(crate) const BIT: u32 = 4;
/// What a byte costs that goes on with a phrase.
const USUAL: u8 = 1;
const FREQUENT: u8 = 4;
/// And what the bytes before it do, if the literal starts with them.
const OPENING: u32 = 5;

const fn guess(byte: u8) -> u8 {
    match byte {
        0 => 2,
        b' ' | b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b'r' | b's' => 3,
        b'c' | b'd' | b'l' | b'm' | b'p' | b'u' | b'h' | b'f' | b'g' | b'\r' | b'\n' | 0xff => 4,
        b'.' | b',' | b'/' | b'"' | b'=' | b'(' | b')' | b'-' | b':' | b';' | b'0' | 1 => 4,
        b'j' | b'q' | b'z' => 6,
        b'a'..=b'z' | b'0'..=b'9' | b'<' | b'>' | b'_' | b'{' | b'}' | b'\t' | 2..=4 => 5,
        b'!'..=b'~' | 5..=0x10 | 0x80 => 6,
        _ => 8,
    }
}

pub(crate) fn of_byte(byte: u8) -> u32 {
    const BITS: [u8; 256] = {
        let (mut bits, mut byte) = ([0; 256], 0);
        while byte < bits.len() {
            bits[byte] = guess(byte as u8);
            byte += 1;
        }
        bits
    };
    BITS[usize::from(byte)].into()
}

/// Runs, and the every other zero of UTF-16, say next to nothing.
fn after_its_neighbours(bytes: &[u8], at: usize) -> u32 {
    let (byte, repeats) = (bytes[at], |back: usize| at >= back && bytes[at - back] == bytes[at]);
    match (repeats(1), repeats(2)) {
        (true, true) => u32::from(byte != 0 && byte != b' '),
        (false, true) | (true, false) => of_byte(byte) / 2,
        (false, false) => of_byte(byte),
    }
}

/// By its bytes alone, which says how often it may be repeated within one buffer.
pub(crate) fn of_letters(bytes: &[u8]) -> u32 {
    (0..bytes.len()).map(|at| after_its_neighbours(bytes, at)).sum()
}

fn gram(bytes: &[u8]) -> usize {
    let word = bytes.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
    ((word | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> (32 - GRAM_BITS)) as usize
}

fn unescaped(line: &str) -> Vec<u8> {
    let mut parts = line.split('\\');
    let mut bytes: Vec<u8> = parts.next().unwrap_or_default().into();
    for part in parts {
        let (byte, length) = match part.as_bytes()[0] {
            b'r' => (b'\r', 1),
            b'n' => (b'\n', 1),
            b't' => (b'\t', 1),
            _ => (u8::from_str_radix(&part[1..3], 16).expect("the lists have no other escape"), 3),
        };
        bytes.push(byte);
        bytes.extend(&part.as_bytes()[length..]);
    }
    bytes
}

/// By [`gram`]: what its last byte costs, or zero if no phrase has it.
static PHRASES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut costs = vec![0; 1 << GRAM_BITS];
    let lists = [(include_str!("frequent.txt"), FREQUENT), (include_str!("usual.txt"), USUAL)];
    for (list, cost) in lists {
        for phrase in list.lines().map(unescaped) {
            phrase.windows(GRAM).for_each(|bytes| costs[gram(bytes)] = cost);
        }
    }
    costs
});

/// What each byte adds, in parts of a [`BIT`].
pub(crate) fn costs(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let phrases = &**PHRASES;
    (0..bytes.len()).map(move |at| {
        let (own, start) = (BIT * after_its_neighbours(bytes, at), at.saturating_sub(GRAM - 1));
        match bytes.get(start..start + GRAM).map_or(0, |bytes| phrases[gram(bytes)]) {
            0 => own,
            cost if at < GRAM - 1 => own.min(u32::from(cost) + OPENING),
            cost => own.min(cost.into()),
        }
    })
}

pub(crate) fn of_literal(bytes: &[u8]) -> u32 {
    costs(bytes).sum::<u32>() / BIT
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_odd_literal_is_rarer_than_a_long_phrase() {
        for phrase in ["Accept-Encoding: gzip, deflate\r\n", "document.getelementbyid("] {
            assert!(of_letters(phrase.as_bytes()) > of_letters(b"/gate7.cgi"));
            assert!(of_literal(phrase.as_bytes()) < of_literal(b"/gate7.cgi"), "{phrase}");
        }
    }
}
