//! Cuts a script into tokens, without its comments and white space.

use super::Token;
use super::escape::Escapes;
use super::known::is_keyword;

const LONGEST_WORD: usize = 256;
pub(super) const DEEPEST: usize = 256;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Between,
    Word,
    /// In the braces of a name's `\u{41}`.
    WordEscape,
    /// A comment, a regex or a division follows.
    Slash,
    /// So many bytes of `<!--`, which starts a comment.
    Markup(usize),
    LineComment,
    BlockComment {
        after_star: bool,
    },
    /// A string, a template, a regex or a class in one, by the byte that ends it.
    Quoted {
        until: u8,
        last: u8,
    },
}

/// What the last token leaves the parser expecting.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expects {
    #[default]
    Value,
    Operator,
    Property,
    /// The parenthesis after `if` and its kind, which is followed by no operator.
    Condition,
}

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Plain,
    Condition,
    /// A template's `${`.
    Substitution,
}

#[derive(Default)]
pub(super) struct Lexer {
    pub met_limit: bool,
    state: State,
    word: Vec<u8>,
    escapes: Escapes<b'\\'>,
    expects: Expects,
    brackets: Vec<Bracket>,
    /// The last token, if it is a sign.
    sign: u8,
    after_space: bool,
    after_newline: bool,
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

impl Lexer {
    pub fn take(&mut self, byte: u8, out: &mut impl FnMut(Token)) {
        self.state = match (self.state, byte) {
            (State::Between, _) => self.start(byte, out),
            (State::Word, b'{') if self.word.ends_with(b"\\u") => {
                self.spell(byte, State::WordEscape)
            }
            (State::WordEscape, b'}') => self.spell(byte, State::Word),
            (State::Word | State::WordEscape, _) if is_in_word(byte) => {
                self.spell(byte, self.state)
            }
            (State::Slash, b'/') | (State::Markup(3), b'-') => State::LineComment,
            (State::Slash, b'*') => State::BlockComment { after_star: false },
            (State::Markup(seen), _) if byte == b"<!--"[seen] => State::Markup(seen + 1),
            (State::LineComment, b'\n' | b'\r') => self.start(byte, out),
            (State::LineComment, _) => State::LineComment,
            (State::BlockComment { after_star: true }, b'/') => self.start(b' ', out),
            (State::BlockComment { .. }, _) => {
                self.after_newline |= byte == b'\n';
                State::BlockComment { after_star: byte == b'*' }
            }
            (State::Quoted { until, last }, _) => self.quote(byte, until, last, out),
            (State::Word | State::WordEscape | State::Slash | State::Markup(_), _) => {
                self.settle(out);
                return self.take(byte, out);
            }
        };
    }

    pub fn finish(&mut self, out: &mut impl FnMut(Token)) {
        self.settle(out);
        *self = Self { met_limit: self.met_limit, ..Self::default() };
    }

    /// The bytes that were held turn out to be all of their token.
    fn settle(&mut self, out: &mut impl FnMut(Token)) {
        match std::mem::take(&mut self.state) {
            State::Word | State::WordEscape => self.give_word(out),
            State::Slash if self.expects == Expects::Operator => self.give_sign(b'/', out),
            State::Slash => self.state = self.open(b'/', Token::Verbatim(b'/'), out),
            State::Markup(seen) => {
                b"<!--"[..seen].iter().for_each(|&sign| self.give_sign(sign, out))
            }
            _ => {}
        }
    }

    fn start(&mut self, byte: u8, out: &mut impl FnMut(Token)) -> State {
        match byte {
            b'\n' | b'\r' => (self.after_space, self.after_newline) = (true, true),
            ..=b' ' => self.after_space = true,
            b'/' => return State::Slash,
            b'<' => return State::Markup(1),
            b'"' | b'\'' => {
                self.end_statement(out);
                return self.open(byte, Token::Open(byte), out);
            }
            b'`' => return self.open(byte, Token::Verbatim(byte), out),
            b'}' if self.brackets.pop_if(|last| *last == Bracket::Substitution).is_some() => {
                return self.open(b'`', Token::Verbatim(byte), out);
            }
            _ if is_in_word(byte) => return self.spell(byte, State::Word),
            _ => self.give_sign(byte, out),
        }
        State::Between
    }

    fn open(&mut self, until: u8, token: Token, out: &mut impl FnMut(Token)) -> State {
        self.give(token, Expects::Operator, out);
        State::Quoted { until, last: 0 }
    }

    fn quote(&mut self, byte: u8, until: u8, last: u8, out: &mut impl FnMut(Token)) -> State {
        let (is_string, is_escaped) = (matches!(until, b'"' | b'\''), last == b'\\');
        // Only a template spans lines. Ending the others there keeps one slip from spoiling the rest.
        let is_broken = byte == b'\n' && until != b'`' && !is_escaped;
        let ends = is_broken || (byte == until && !is_escaped);
        out(match is_string {
            true if ends => Token::Close,
            true => Token::Text(byte),
            false => Token::Verbatim(byte),
        });
        match (until, byte) {
            (_, b'\r') if is_escaped => State::Quoted { until, last },
            _ if is_escaped => State::Quoted { until, last: 0 },
            (b'/', b'[') => State::Quoted { until: b']', last: 0 },
            (b']', b']') => State::Quoted { until: b'/', last: 0 },
            (b'`', b'{') if last == b'$' => {
                self.push(Bracket::Substitution);
                self.expects = Expects::Value;
                State::Between
            }
            _ if ends => State::Between,
            _ => State::Quoted { until, last: byte },
        }
    }

    fn spell(&mut self, byte: u8, next: State) -> State {
        self.met_limit |= self.word.len() == LONGEST_WORD;
        self.word.extend((self.word.len() < LONGEST_WORD).then_some(byte));
        next
    }

    fn give_word(&mut self, out: &mut impl FnMut(Token)) {
        let mut word = std::mem::take(&mut self.word);
        if word.contains(&b'\\') {
            let (written, spell) = (std::mem::take(&mut word), &mut |byte| word.push(byte));
            written.into_iter().for_each(|byte| self.escapes.take(byte, spell));
            self.escapes.finish(spell);
        }
        let expects = match &word[..] {
            _ if self.expects == Expects::Property => Expects::Operator,
            b"if" | b"while" | b"for" | b"with" => Expects::Condition,
            b"this" | b"null" | b"true" | b"false" | b"super" => Expects::Operator,
            word if is_keyword(word) => Expects::Value,
            _ => Expects::Operator,
        };
        if !matches!(&word[..], b"in" | b"of" | b"instanceof") {
            self.end_statement(out);
        }
        self.give(Token::Word(&word), expects, out);
        word.clear();
        self.word = word;
    }

    /// Where a value follows a value on a new line, the language supplies a semicolon.
    fn end_statement(&mut self, out: &mut impl FnMut(Token)) {
        if self.after_newline && self.expects == Expects::Operator {
            out(Token::Sign(b';'));
        }
    }

    fn give_sign(&mut self, sign: u8, out: &mut impl FnMut(Token)) {
        let is_doubled = matches!(sign, b'+' | b'-') && sign == self.sign;
        if is_doubled && self.after_space {
            out(Token::Space);
        }
        let expects = match sign {
            b'(' | b'[' | b'{' => {
                let is_condition = self.expects == Expects::Condition;
                self.push(if is_condition { Bracket::Condition } else { Bracket::Plain });
                Expects::Value
            }
            b')' | b']' | b'}' => match self.brackets.pop() {
                Some(Bracket::Plain) | None if sign != b'}' => Expects::Operator,
                _ => Expects::Value,
            },
            b'.' => Expects::Property,
            _ if is_doubled && !self.after_space => Expects::Operator,
            _ => Expects::Value,
        };
        self.give(Token::Sign(sign), expects, out);
        self.sign = sign;
    }

    fn give(&mut self, token: Token, expects: Expects, out: &mut impl FnMut(Token)) {
        (self.expects, self.sign, self.after_space, self.after_newline) =
            (expects, 0, false, false);
        out(token);
    }

    fn push(&mut self, bracket: Bracket) {
        self.met_limit |= self.brackets.len() == DEEPEST;
        self.brackets.extend((self.brackets.len() < DEEPEST).then_some(bracket));
    }
}
