//! How unlikely a literal is in ordinary traffic, in rough bits.
//!
//! Traffic is a blend of text, which favours letters and a little punctuation, and of binary
//! formats, which favour zeros and small numbers. Everything else is about as rare as noise.

pub(crate) fn of_byte(byte: u8) -> u32 {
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

pub(crate) fn of_literal(bytes: &[u8], nocase: bool) -> u32 {
    let bits = |at: usize| {
        let byte = if nocase { bytes[at].to_ascii_lowercase() } else { bytes[at] };
        // Runs, and the every other zero of UTF-16, say next to nothing.
        let repeats = |back: usize| at >= back && bytes[at - back] == bytes[at];
        match (repeats(1), repeats(2)) {
            (true, true) => u32::from(byte != 0 && byte != b' '),
            (false, true) | (true, false) => of_byte(byte) / 2,
            (false, false) => of_byte(byte),
        }
    };
    (0..bytes.len()).map(bits).sum()
}
