//! The text after `DATA`: the dots that start lines are taken off, and a lone one ends it.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Inside,
    AfterCr,
    LineStart,
    AfterDot,
    AfterDotCr,
}

pub(super) enum Piece<'a> {
    Text(&'a [u8]),
    /// A lone dot beside a bare line feed, which servers differ on.
    Doubtful,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Dots {
    place: Place,
    /// The line before this one ended in CR LF.
    follows_crlf: bool,
    /// The client ends its commands with bare line feeds, so it ends its text so too.
    is_lax: bool,
}

impl Dots {
    pub fn new(is_lax: bool) -> Self {
        Self { place: Place::LineStart, follows_crlf: true, is_lax }
    }

    pub fn gap(&mut self) {
        self.place = Place::Inside;
    }

    /// Reads on from `input[*at]`. The text may be empty.
    pub fn next<'a>(&mut self, input: &'a [u8], at: &mut usize) -> Piece<'a> {
        let rest = &input[*at..];
        match (self.place, rest[0]) {
            (Place::LineStart, b'.') => self.step(Place::AfterDot, at),
            (Place::AfterDot, b'\r') => self.step(Place::AfterDotCr, at),
            (Place::AfterDot | Place::AfterDotCr, b'\n') => {
                let is_crlf = self.place == Place::AfterDotCr;
                let is_proper = std::mem::replace(&mut self.follows_crlf, is_crlf) && is_crlf;
                self.step(Place::LineStart, at);
                if is_proper || self.is_lax { Piece::End } else { Piece::Doubtful }
            }
            (Place::AfterDotCr, _) => {
                self.place = Place::AfterCr;
                Piece::Text(b"\r")
            }
            _ => {
                let text = memchr::memmem::find(rest, b"\n.").map_or(rest, |end| &rest[..=end]);
                let was_after_cr = self.place == Place::AfterCr;
                (self.place, self.follows_crlf) = match text {
                    [b'\n'] => (Place::LineStart, was_after_cr),
                    [.., before, b'\n'] => (Place::LineStart, *before == b'\r'),
                    [.., b'\r'] => (Place::AfterCr, false),
                    _ => (Place::Inside, false),
                };
                *at += text.len();
                Piece::Text(text)
            }
        }
    }

    fn step(&mut self, place: Place, at: &mut usize) -> Piece<'static> {
        (self.place, *at) = (place, *at + 1);
        Piece::Text(&[])
    }
}
