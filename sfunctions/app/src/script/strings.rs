//! Makes one string of `"a" + unescape("%62") + String.fromCharCode(99)`.

use super::Token::{self, Close, Open, Sign, Text, Word};
use super::escape::{Escapes, write_character};

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    Escaped,
    Numbers,
}

/// A function that turns constants into a string, up to its parenthesis.
type Call = (&'static [Token<'static>], Argument);

const CALLS: &[Call] = &[
    (&[Word(b"unescape"), Sign(b'(')], Argument::Escaped),
    (&[Word(b"decodeURI"), Sign(b'(')], Argument::Escaped),
    (&[Word(b"decodeURIComponent"), Sign(b'(')], Argument::Escaped),
    (&[Word(b"String"), Sign(b'.'), Word(b"fromCharCode"), Sign(b'(')], Argument::Numbers),
    (&[Word(b"String"), Sign(b'.'), Word(b"fromCodePoint"), Sign(b'(')], Argument::Numbers),
];

#[derive(Default)]
pub(super) struct Strings {
    /// A string's closing quote has not been passed on, since more may join it.
    is_open: bool,
    /// Nor has the `+` after it.
    has_plus: bool,
    /// Nor have these tokens, with which a call starts.
    held: &'static [Token<'static>],
    /// The call whose arguments are being replaced.
    inside: Option<Call>,
    after_dot: bool,
    backslashes: Escapes<b'\\'>,
    percents: Escapes<b'%'>,
}

fn number(word: &[u8]) -> Option<u32> {
    let (digits, base) = match word {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        digits => (digits, 10),
    };
    u32::from_str_radix(str::from_utf8(digits).ok()?, base).ok()
}

impl Strings {
    pub fn take(&mut self, token: Token, out: &mut impl FnMut(Token)) {
        let after_dot = std::mem::replace(&mut self.after_dot, token == Sign(b'.'));
        let starting = CALLS.iter().copied().find(|call| call.0 == self.held);
        let argument = self.inside.or(starting).map(|call| call.1);
        match token {
            Text(_) | Close => self.decode(token, out),
            Open(quote) if argument == Some(Argument::Escaped) => self.join(quote, starting, out),
            Word(word) if argument == Some(Argument::Numbers) && number(word).is_some() => {
                self.join(b'\'', starting, out);
                write_character(number(word).unwrap_or(0), &mut |byte| out(Text(byte)));
            }
            Sign(b',') if matches!(self.inside, Some((_, Argument::Numbers))) => {}
            Sign(b')') if self.inside.is_some() => {
                self.percents.finish(&mut |byte| out(Text(byte)));
                self.inside = None;
            }
            Sign(b'+') if self.is_open && !self.has_plus && self.held.is_empty() => {
                self.has_plus = true
            }
            Open(quote) => {
                if !self.held.is_empty() || self.inside.is_some() {
                    self.release(out);
                }
                self.join(quote, None, out);
            }
            _ => self.hold(token, after_dot, out),
        }
    }

    pub fn finish(&mut self, out: &mut impl FnMut(Token)) {
        self.decode(Close, out);
        self.inside = None;
        self.release(out);
    }

    fn decode(&mut self, token: Token, out: &mut impl FnMut(Token)) {
        let is_escaped = self.inside.is_some();
        let text = &mut |byte| match is_escaped {
            true => self.percents.take(byte, &mut |byte| out(Text(byte))),
            false => out(Text(byte)),
        };
        match token {
            Text(byte) => self.backslashes.take(byte, text),
            _ => self.backslashes.finish(text),
        }
    }

    /// Text follows: in the open string if it is added to that, or else in a new one.
    fn join(&mut self, quote: u8, starting: Option<Call>, out: &mut impl FnMut(Token)) {
        self.held = &[];
        if !self.has_plus && self.inside.is_none() {
            self.release(out);
            out(Open(quote));
        }
        (self.is_open, self.has_plus, self.inside) = (true, false, self.inside.or(starting));
    }

    fn hold(&mut self, token: Token, after_dot: bool, out: &mut impl FnMut(Token)) {
        let longer = |held: &[Token]| {
            let mut starts = CALLS.iter().filter_map(|call| call.0.get(..=held.len()));
            let may_start = !held.is_empty() || !after_dot;
            starts.find(|start| may_start && start.starts_with(held) && start[held.len()] == token)
        };
        if self.inside.is_some() || longer(self.held).is_none() {
            self.release(out);
        }
        match longer(self.held) {
            Some(start) => self.held = start,
            None => out(token),
        }
    }

    /// Passes on what was held back. A call with more than constants goes on as `"ab"+unescape(`.
    fn release(&mut self, out: &mut impl FnMut(Token)) {
        self.percents.finish(&mut |byte| out(Text(byte)));
        if let Some((start, _)) = self.inside.take() {
            (self.has_plus, self.held) = (true, start);
        }
        let closing = [(&mut self.is_open, Close), (&mut self.has_plus, Sign(b'+'))];
        let closing =
            closing.into_iter().filter_map(|(flag, token)| std::mem::take(flag).then_some(token));
        closing.chain(std::mem::take(&mut self.held).iter().copied()).for_each(out);
    }
}
