//! The chunked transfer coding.

use crate::bytes::{hex_digit, share, until_newline};

#[derive(Clone, Copy, Default)]
pub(super) enum Chunks {
    #[default]
    BeforeSize,
    Size(u64),
    /// The rest of the size's line.
    Extension(u64),
    Data(u64),
    /// The rest of the line that the data ends.
    AfterData,
    /// At the start of a trailer or of the final blank line.
    BeforeTrailer,
    Trailer,
}

pub(super) enum Piece<'a> {
    Framing,
    Data(&'a [u8]),
    /// A size is followed by an extension.
    Extension,
    Trailer(usize),
    End,
    /// The body is not chunked from here on.
    Malformed,
}

impl Chunks {
    /// Reads on from `input[*at]`, which must exist.
    pub fn next<'a>(&mut self, input: &'a [u8], at: &mut usize) -> Piece<'a> {
        let rest = &input[*at..];
        if matches!(self, Self::Extension(_))
            && let Some(semicolon) =
                memchr::memchr2(b';', b'\n', rest).filter(|&it| rest[it] == b';')
        {
            *at += semicolon + 1;
            return Piece::Extension;
        }
        let mut skip_line = |this: &mut Self, then: Self| {
            let (piece, whole) = until_newline(rest);
            let len = piece.len() + usize::from(whole);
            *at += len;
            if whole {
                *this = then;
            }
            len
        };
        match (*self, rest[0]) {
            (Self::BeforeSize, byte) if byte.is_ascii_hexdigit() => *self = Self::Size(0),
            (Self::BeforeSize, byte) if byte.is_ascii_whitespace() => *at += 1,
            (Self::BeforeSize, _) => return Piece::Malformed,
            (Self::Size(size), byte) => match hex_digit(byte) {
                Some(digit) => {
                    *self = Self::Size(size.saturating_mul(16) | u64::from(digit));
                    *at += 1;
                }
                None => *self = Self::Extension(size),
            },
            (Self::Extension(0), _) => _ = skip_line(self, Self::BeforeTrailer),
            (Self::Extension(size), _) => _ = skip_line(self, Self::Data(size)),
            (Self::Data(left), _) => {
                let data = &rest[..share(left, rest.len())];
                self.pass_over(data.len() as u64);
                *at += data.len();
                return Piece::Data(data);
            }
            (Self::AfterData, _) => _ = skip_line(self, Self::BeforeSize),
            (Self::BeforeTrailer, b'\r') => *at += 1,
            (Self::BeforeTrailer, b'\n') => {
                *at += 1;
                return Piece::End;
            }
            (Self::BeforeTrailer, _) => *self = Self::Trailer,
            (Self::Trailer, _) => return Piece::Trailer(skip_line(self, Self::BeforeTrailer)),
        }
        Piece::Framing
    }

    /// Moves `count` bytes on, if they all lie in the data of the current chunk.
    pub fn pass_over(&mut self, count: u64) -> bool {
        match *self {
            Self::Data(left) if left > count => *self = Self::Data(left - count),
            Self::Data(left) if left == count => *self = Self::AfterData,
            _ => return false,
        }
        true
    }
}
