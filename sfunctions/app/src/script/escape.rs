//! Characters that are written by their numbers: `\x41`, `\u0041`, `\u{41}`, `%41` and `%u0041`.

/// `\u{10ffff}`
const LONGEST: usize = 10;

/// Decodes the escapes that start with `LEAD`, and passes on all other bytes as they are.
#[derive(Default)]
pub(super) struct Escapes<const LEAD: u8> {
    held: Vec<u8>,
}

enum Reading {
    Unfinished,
    Byte(u8),
    Character(u32),
    /// A `\` at the end of a line.
    Nothing,
    Plain,
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, &digit| Some(number << 4 | char::from(digit).to_digit(16)?))
}

fn read(escape: &[u8]) -> Reading {
    let (digits, wanted) = match escape {
        [_] | [b'\\', b'\r'] => return Reading::Unfinished,
        [b'\\', b'\n'] | [b'\\', b'\r', b'\n'] => return Reading::Nothing,
        [b'\\', b'u', b'{', digits @ .., b'}'] if !digits.is_empty() => (digits, digits.len()),
        [b'\\', b'u', b'{', digits @ ..] if escape.len() < LONGEST => (digits, usize::MAX),
        [_, b'u', digits @ ..] if digits.len() <= 4 => (digits, 4),
        [b'\\', b'x', digits @ ..] | [b'%', digits @ ..] => (digits, 2),
        _ => return Reading::Plain,
    };
    match hex(digits) {
        None => Reading::Plain,
        Some(_) if digits.len() < wanted => Reading::Unfinished,
        Some(number) if escape[1] == b'u' => Reading::Character(number),
        Some(number) => Reading::Byte(number as u8),
    }
}

/// As UTF-8. Half of a surrogate pair is U+FFFD.
pub(super) fn write_character(number: u32, out: &mut impl FnMut(u8)) {
    let character = char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER);
    character.encode_utf8(&mut [0; 4]).bytes().for_each(out);
}

impl<const LEAD: u8> Escapes<LEAD> {
    pub fn take(&mut self, byte: u8, out: &mut impl FnMut(u8)) {
        if self.held.is_empty() && byte != LEAD {
            return out(byte);
        }
        self.held.push(byte);
        match read(&self.held) {
            Reading::Unfinished => return,
            Reading::Byte(byte) => out(byte),
            Reading::Character(number) => write_character(number, out),
            Reading::Nothing => {}
            // The byte that spoils one escape may start the next, unless it is itself escaped.
            Reading::Plain if byte == LEAD && self.held != b"\\\\" => {
                self.held.pop();
                self.finish(out);
                return self.held.push(LEAD);
            }
            Reading::Plain => self.finish(out),
        }
        self.held.clear();
    }

    pub fn finish(&mut self, out: &mut impl FnMut(u8)) {
        self.held.drain(..).for_each(out);
    }
}
