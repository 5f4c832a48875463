//! What a regex's text tells about its matches: how they start, and which bytes they can hold.
//!
//! This only saves work, so it reads the common syntax alone and knows nothing of any other regex.

use pass_native::pcre2::{self, Outcome, Search};
use pass_rules::Regex;

use crate::search::Needle;

/// A shorter start is found as fast by PCRE2.
const SHORTEST_START: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Byte(u8),
    /// Its text is a regex for one byte.
    Class(&'a [u8]),
    Dot,
    Open,
    Close,
    Or,
    Repeat,
    Assertion,
    BackReference,
}

fn escape(text: &[u8]) -> Option<(Token<'_>, usize)> {
    let hex = |digit: u8| char::from(digit).to_digit(16);
    Some(match text[1..] {
        [b'x', high, low, ..] => (Token::Byte((hex(high)? * 16 + hex(low)?) as u8), 4),
        [b'r', ..] => (Token::Byte(b'\r'), 2),
        [b'n', ..] => (Token::Byte(b'\n'), 2),
        [b't', ..] => (Token::Byte(b'\t'), 2),
        [b'd' | b'D' | b's' | b'S' | b'w' | b'W', ..] => (Token::Class(&text[..2]), 2),
        [b'b' | b'B' | b'A' | b'z' | b'Z', ..] => (Token::Assertion, 2),
        [b'1'..=b'7', next, ..] if !next.is_ascii_digit() => (Token::BackReference, 2),
        [byte, ..] if byte.is_ascii_punctuation() || byte == b' ' => (Token::Byte(byte), 2),
        _ => return None,
    })
}

fn class(text: &[u8]) -> Option<(Token<'_>, usize)> {
    let first = if text.get(1) == Some(&b'^') { 2 } else { 1 };
    let mut at = first;
    loop {
        at += match text.get(at..)? {
            [b']', ..] if at > first => return Some((Token::Class(&text[..=at]), at + 1)),
            [] | [b'[', b':' | b'.' | b'=', ..] | [b'\\', b'Q' | b'E' | b'c', ..] => return None,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}

fn group(text: &[u8]) -> Option<(Token<'_>, usize)> {
    let through = |last: u8| Some(text.iter().position(|&byte| byte == last)? + 1);
    Some(match text[1..] {
        [b'?', b':' | b'=' | b'!' | b'>', ..] => (Token::Open, 3),
        [b'?', b'<', b'=' | b'!', ..] => (Token::Open, 4),
        [b'?', b'P', b'<', ..] => (Token::Open, through(b'>')?),
        [b'?', b'P', b'=', ..] => (Token::BackReference, through(b')')?),
        [b'?' | b'*', ..] => return None,
        _ => (Token::Open, 1),
    })
}

fn tokens(regex: &Regex) -> Option<Vec<Token<'_>>> {
    let (mut rest, mut tokens) = (regex.pattern.as_bytes(), Vec::new());
    while let Some(&first) = rest.first() {
        let (token, length) = match first {
            b'\\' => escape(rest)?,
            b'[' => class(rest)?,
            b'(' => group(rest)?,
            b'{' => {
                let counts = rest[1..].iter().take_while(|it| it.is_ascii_digit() || **it == b',');
                let (length, commas) =
                    (counts.clone().count(), counts.filter(|it| **it == b',').count());
                let is_repeat =
                    rest.get(1)?.is_ascii_digit() && commas < 2 && *rest.get(length + 1)? == b'}';
                is_repeat.then_some((Token::Repeat, length + 2))?
            }
            b')' => (Token::Close, 1),
            b'|' => (Token::Or, 1),
            b'.' => (Token::Dot, 1),
            b'?' | b'*' | b'+' => (Token::Repeat, 1),
            b'^' | b'$' => (Token::Assertion, 1),
            byte => (Token::Byte(byte), 1),
        };
        tokens.push(token);
        rest = &rest[length..];
    }
    (!regex.extended).then_some(tokens)
}

#[derive(Default)]
pub(crate) struct Shape {
    /// Every match starts with it.
    pub start: Option<Needle>,
    /// By byte, whether a match can hold it. `None` if it may hold any.
    pub alphabet: Option<Box<[bool; 256]>>,
}

impl Shape {
    pub fn of(regex: &Regex) -> Self {
        let shape = |tokens: Vec<_>| Self {
            start: start(&tokens, regex),
            alphabet: alphabet(&tokens, regex),
        };
        tokens(regex).map(shape).unwrap_or_default()
    }
}

fn start(tokens: &[Token], regex: &Regex) -> Option<Needle> {
    let mut depth = 0;
    for &token in tokens {
        depth += i32::from(token == Token::Open) - i32::from(token == Token::Close);
        if token == Token::Or && depth == 0 {
            return None;
        }
    }
    let mut bytes = Vec::new();
    for token in tokens.iter().skip_while(|&&token| token == Token::Assertion) {
        let &Token::Byte(byte) = token else {
            bytes.truncate(bytes.len().saturating_sub(usize::from(*token == Token::Repeat)));
            break;
        };
        bytes.push(byte);
    }
    (bytes.len() >= SHORTEST_START).then(|| Needle::new(&bytes, regex.caseless))
}

fn alphabet(tokens: &[Token], regex: &Regex) -> Option<Box<[bool; 256]>> {
    let (mut held, mut scratch) = (Box::new([false; 256]), pcre2::Scratch::default());
    let mut hold = |byte: u8| {
        held[usize::from(byte.to_ascii_lowercase())] = true;
        held[usize::from(byte.to_ascii_uppercase())] = true;
    };
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            Token::Byte(byte) => hold(byte),
            Token::Dot => {
                (0..=255).filter(|&byte| regex.dot_all || byte != b'\n').for_each(&mut hold)
            }
            Token::Class(text) if !tokens[..at].contains(&token) => {
                let class = pcre2::Regex::new(text, 0).ok()?;
                let search = Search {
                    from: 0,
                    last_start: None,
                    cut_start: false,
                    partial: false,
                    match_limit: 100,
                };
                let has =
                    |byte: &u8| class.find(&[*byte], search, &mut scratch) != Outcome::NoMatch;
                (0..=255).filter(has).for_each(&mut hold);
            }
            _ => {}
        }
    }
    held.contains(&false).then_some(held)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_match_has_the_start_and_keeps_to_the_alphabet() {
        let parts = "a b ab aba B \\x61 \\. \\n . \\s \\W [ab] [^a] []a] [^]\\n] \\1 ( (?: (?! (?i) ) ) | ? * + {2} {0,1} {,2} ^ $ \\b";
        let (parts, mut random): (Vec<_>, _) =
            (parts.split(' ').collect(), fastrand::Rng::with_seed(7));
        let (mut scratch, mut compared) = (pcre2::Scratch::default(), [0, 0]);
        for _ in 0..3000 {
            let mut pattern = String::from(["", "aba", "^abb"][random.usize(..3)]);
            pattern.extend((0..random.usize(1..6)).map(|_| parts[random.usize(..parts.len())]));
            let regex = Regex {
                pattern,
                caseless: random.bool(),
                dot_all: random.bool(),
                ..Regex::default()
            };
            let flags = (pcre2::CASELESS * u32::from(regex.caseless))
                | (pcre2::DOTALL * u32::from(regex.dot_all));
            let Ok(compiled) = pcre2::Regex::new(regex.pattern.as_bytes(), flags) else { continue };
            let shape = Shape::of(&regex);
            for _ in 0..20 {
                let text: Vec<u8> = (0..12).map(|_| b"aaabbbAB.\n ]"[random.usize(..12)]).collect();
                let search = Search {
                    from: 0,
                    last_start: None,
                    cut_start: false,
                    partial: false,
                    match_limit: 9999,
                };
                let Outcome::Match(found) = compiled.find(&text, search, &mut scratch) else {
                    continue;
                };
                if let Some(start) = &shape.start {
                    assert!(start.is_at(&text, found.start), "{}", regex.pattern);
                    compared[0] += 1;
                }
                if let Some(alphabet) = &shape.alphabet {
                    assert!(
                        text[found].iter().all(|&it| alphabet[usize::from(it)]),
                        "{}",
                        regex.pattern
                    );
                    compared[1] += 1;
                }
            }
        }
        assert!(compared.iter().all(|&count| count > 300), "{compared:?}");
    }
}
