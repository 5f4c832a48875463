//! Writes tokens, with a script's own identifiers as `var_0000`, `var_0001` and so on.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;

use super::Token;
use super::known::{is_built_in, is_common_property, is_keyword};
use super::lexer::DEEPEST;

const MOST_NAMES: usize = 1 << 16;
const MOST_ALIASES: usize = 256;
const LONGEST_ALIAS: usize = 128;

/// A variable that holds something built in.
struct Alias {
    variable: u16,
    /// What is written in its place. Empty for an object made by `new`, which keeps its number.
    text: Vec<u8>,
    /// It ends with the braces that it was assigned in.
    braces: usize,
}

/// How much of `a = console.log` or of `a = new Array` has been seen.
#[derive(Default)]
enum Assignment {
    #[default]
    None,
    Variable(u16),
    Equals(u16),
    New(u16),
    Chain(u16, Vec<u8>),
}

#[derive(Default)]
pub(super) struct Names {
    pub met_limit: bool,
    /// By a hash of the name, so that long names take no room.
    numbers: HashMap<u64, u16>,
    aliases: Vec<Alias>,
    assignment: Assignment,
    /// The chain of properties and calls that is being written starts at something built in.
    is_intact: bool,
    /// The same, outside each open bracket.
    outer: Vec<bool>,
    braces: usize,
    last: Last,
    quote: u8,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    /// Nothing, or the end of a statement.
    #[default]
    Stop,
    Word,
    /// `var`, `let` or `const`.
    Declaration,
    Dot,
    RegexEnd,
    Other,
}

impl Names {
    pub fn memory(&self) -> usize {
        40 * self.numbers.len() + 2 * (size_of::<Alias>() + LONGEST_ALIAS) * self.aliases.len()
    }

    pub fn write(&mut self, token: Token, out: &mut Vec<u8>) {
        let (byte, last) = match token {
            Token::Word(word) => return self.write_word(word, out),
            Token::Text(byte) => return out.push(byte),
            Token::Sign(sign) => (sign, self.follow_sign(sign)),
            Token::Space => (b' ', Last::Other),
            Token::Open(quote) => {
                self.quote = quote;
                (quote, Last::Other)
            }
            Token::Close => (self.quote, Last::Other),
            Token::Verbatim(b'/') => (b'/', Last::RegexEnd),
            Token::Verbatim(byte) => (byte, Last::Other),
        };
        if !matches!(token, Token::Sign(_)) {
            (self.is_intact, self.assignment) = Default::default();
        }
        self.last = last;
        out.push(byte);
    }

    /// The scripts of a page share their names, and each ends with a semicolon.
    pub fn end_script(&mut self, out: &mut Vec<u8>) {
        if self.last != Last::Stop {
            self.write(Token::Sign(b';'), out);
        }
        (self.outer, self.braces) = Default::default();
    }

    fn follow_sign(&mut self, sign: u8) -> Last {
        self.assignment = match (std::mem::take(&mut self.assignment), sign) {
            (Assignment::Variable(variable), b'=') => Assignment::Equals(variable),
            (chain @ Assignment::Chain(..), b'.') => chain,
            (Assignment::Chain(variable, text), b';' | b',') => self.alias(variable, text),
            _ => Assignment::None,
        };
        match sign {
            b'.' => return Last::Dot,
            b'(' | b'[' => {
                let is_intact = std::mem::take(&mut self.is_intact);
                self.outer.extend((self.outer.len() < DEEPEST).then_some(is_intact));
            }
            b')' | b']' => self.is_intact = self.outer.pop().unwrap_or_default(),
            _ => self.is_intact = false,
        }
        if sign == b'{' {
            self.braces += 1;
        } else if sign == b'}' {
            self.braces = self.braces.saturating_sub(1);
            while self.aliases.pop_if(|alias| alias.braces > self.braces).is_some() {}
        }
        if matches!(sign, b';' | b'}') { Last::Stop } else { Last::Other }
    }

    fn write_word(&mut self, word: &[u8], out: &mut Vec<u8>) {
        let is_declaration = matches!(word, b"var" | b"let" | b"const");
        let last = std::mem::replace(
            &mut self.last,
            if is_declaration { Last::Declaration } else { Last::Word },
        );
        if matches!(last, Last::Word | Last::Declaration) {
            out.push(b' ');
        }
        self.is_intact = match last {
            Last::Dot => self.is_intact || is_common_property(word),
            _ => is_built_in(word),
        };
        let is_literal = word.first().is_some_and(u8::is_ascii_digit) || last == Last::RegexEnd;
        let number =
            if self.is_intact || is_literal || is_keyword(word) { None } else { self.number(word) };
        let variable = number.filter(|_| last != Last::Dot);
        let alias = self.aliases.iter().rfind(|alias| Some(alias.variable) == variable);
        let alias = alias.filter(|_| last != Last::Declaration).map(|alias| &alias.text[..]);
        self.is_intact |= alias.is_some();
        let start = out.len();
        match (alias, number) {
            (Some(text @ [_, ..]), _) => out.extend_from_slice(text),
            (_, Some(number)) => _ = write!(out, "var_{number:04x}"),
            _ => out.extend_from_slice(word),
        }
        self.follow_word(&out[start..], variable, last);
    }

    fn follow_word(&mut self, written: &[u8], variable: Option<u16>, last: Last) {
        let is_built_in = self.is_intact && !written.starts_with(b"var_");
        self.assignment = match std::mem::take(&mut self.assignment) {
            Assignment::Equals(target) if written == b"new" => Assignment::New(target),
            Assignment::New(target) if is_built_in => self.alias(target, Vec::new()),
            Assignment::Equals(target) if is_built_in => Assignment::Chain(target, written.into()),
            Assignment::Chain(target, text)
                if last == Last::Dot && text.len() + written.len() < LONGEST_ALIAS =>
            {
                Assignment::Chain(target, [&text, &b"."[..], written].concat())
            }
            earlier => {
                if let Assignment::Equals(target) = earlier {
                    self.aliases
                        .retain(|alias| alias.variable != target || alias.braces < self.braces);
                }
                variable.map_or(Assignment::None, Assignment::Variable)
            }
        };
    }

    fn alias(&mut self, variable: u16, text: Vec<u8>) -> Assignment {
        let braces = self.braces;
        self.aliases.retain(|alias| (alias.variable, alias.braces) != (variable, braces));
        self.met_limit |= self.aliases.len() == MOST_ALIASES;
        self.aliases.extend((self.aliases.len() < MOST_ALIASES).then_some(Alias {
            variable,
            text,
            braces,
        }));
        Assignment::None
    }

    /// `None` once the numbers have run out.
    fn number(&mut self, word: &[u8]) -> Option<u16> {
        let (key, next) =
            (BuildHasherDefault::<DefaultHasher>::new().hash_one(word), self.numbers.len());
        if next < MOST_NAMES {
            return Some(*self.numbers.entry(key).or_insert(next as u16));
        }
        self.met_limit |= !self.numbers.contains_key(&key);
        self.numbers.get(&key).copied()
    }
}
