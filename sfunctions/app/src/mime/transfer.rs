//! Base64 and quoted-printable, in pieces. Each byte comes out as soon as it is decided.

use crate::bytes::hex_digit;

const PADDING: u8 = 64;
const FOREIGN: u8 = 65;
const SEXTETS: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    let (mut table, mut index) = ([FOREIGN; 256], 0);
    while index < alphabet.len() {
        table[alphabet[index] as usize] = index as u8;
        index += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub(super) struct Decoder {
    state: State,
    /// It has met what its encoding does not allow.
    pub is_faulty: bool,
}

#[derive(Clone, Copy)]
enum State {
    /// The bits that are no whole byte yet, and how many they are.
    Base64(u32, u8),
    QuotedPrintable(Escape),
}

#[derive(Clone, Copy)]
enum Escape {
    None,
    Begun,
    Digit(u8),
    /// After `=` and a blank or a CR: a soft line break, if an LF comes.
    Break(u8),
}

impl Decoder {
    pub fn base64() -> Self {
        Self { state: State::Base64(0, 0), is_faulty: false }
    }

    pub fn quoted_printable() -> Self {
        Self { state: State::QuotedPrintable(Escape::None), is_faulty: false }
    }

    pub fn is_base64(&self) -> bool {
        matches!(self.state, State::Base64(..))
    }

    /// After a gap. Returns whether the rest of the line is of no use.
    pub fn lose_step(&mut self) -> bool {
        self.finish(&mut Vec::new());
        self.is_base64()
    }

    pub fn push(&mut self, input: &[u8], out: &mut Vec<u8>) {
        out.reserve(input.len());
        match &mut self.state {
            State::Base64(bits, count) => {
                for &byte in input {
                    match SEXTETS[usize::from(byte)] {
                        FOREIGN => self.is_faulty |= !byte.is_ascii_whitespace(),
                        // Mail clients go on after padding.
                        PADDING => *count = 0,
                        sextet => (*bits, *count) = (*bits << 6 | u32::from(sextet), *count + 6),
                    }
                    if *count >= 8 {
                        *count -= 8;
                        out.push((*bits >> *count) as u8);
                    }
                }
            }
            State::QuotedPrintable(escape) => {
                input.iter().for_each(|&byte| self.is_faulty |= !escape.take(byte, out));
            }
        }
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) {
        match &mut self.state {
            State::Base64(_, count) => *count = 0,
            // A lone `=` is the soft break before a boundary.
            State::QuotedPrintable(escape @ Escape::Digit(_)) => escape.give_up(out),
            State::QuotedPrintable(escape) => *escape = Escape::None,
        }
    }
}

impl Escape {
    /// Returns whether the byte is in order.
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool {
        *self = match (*self, byte, hex_digit(byte)) {
            (Self::None, b'=', _) => Self::Begun,
            (Self::None, ..) => {
                out.push(byte);
                Self::None
            }
            (Self::Begun | Self::Break(_), b'\n', _) => Self::None,
            (Self::Begun | Self::Break(_), b'\r' | b' ' | b'\t', _) => Self::Break(byte),
            (Self::Begun, _, Some(_)) => Self::Digit(byte),
            (Self::Digit(high), _, Some(low)) => {
                out.extend(hex_digit(high).map(|high| high << 4 | low));
                Self::None
            }
            _ => {
                self.give_up(out);
                self.take(byte, out);
                return false;
            }
        };
        true
    }

    /// A malformed escape stays as it is.
    fn give_up(&mut self, out: &mut Vec<u8>) {
        match std::mem::replace(self, Self::None) {
            Self::None => {}
            Self::Begun => out.push(b'='),
            Self::Digit(byte) | Self::Break(byte) => out.extend([b'=', byte]),
        }
    }
}
