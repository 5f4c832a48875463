//! A regex, compiled, and what is known about it.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use pass_native::pcre2;
use pass_rules::{Position, Regex};

use super::program::Failure;
use super::regex_shape::Shape;

/// How near the end of the bytes so far a regex match has to be to wait for more, at most.
pub(crate) const FAR_AHEAD: usize = 256;

pub(crate) struct Pattern {
    pub regex: pcre2::Regex,
    pub pinned: bool,
    pub unlimited: bool,
    /// How far past its end a match may have looked and found the end of the subject.
    pub lookahead: usize,
    pub asserts_start: bool,
    pub asserts_end: bool,
    pub is_anchored: bool,
    source: Regex,
    /// Worked out on first use: most regexes never run.
    shape: OnceLock<Shape>,
}

/// Regexes by their text and flags: rules repeat them often.
#[derive(Default)]
pub(crate) struct Patterns(HashMap<(String, u32, bool), Arc<Pattern>>);

impl Patterns {
    pub(super) fn get(&mut self, regex: &Regex) -> Result<Arc<Pattern>, Failure> {
        let flags = [
            (regex.caseless, pcre2::CASELESS),
            (regex.dot_all, pcre2::DOTALL),
            (regex.multiline, pcre2::MULTILINE),
            (regex.extended, pcre2::EXTENDED),
            (regex.anchored, pcre2::ANCHORED),
            (regex.dollar_end_only, pcre2::DOLLAR_ENDONLY),
            (regex.ungreedy, pcre2::UNGREEDY),
        ];
        let options = flags.iter().filter(|(on, _)| *on).fold(0, |all, (_, flag)| all | flag);
        let key = (regex.pattern.clone(), options, regex.unlimited);
        if let Some(pattern) = self.0.get(&key) {
            return Ok(pattern.clone());
        }
        let compiled = pcre2::Regex::new(regex.pattern.as_bytes(), options).map_err(|error| {
            let before = regex.pattern.char_indices().take_while(|&(at, _)| at < error.offset);
            let column = regex.at.column + before.count() as u32;
            (Position { column, ..regex.at }, format!("bad regex: {error}"))
        })?;
        Ok(self.0.entry(key).or_insert(Arc::new(Pattern::new(compiled, regex))).clone())
    }
}

impl Pattern {
    pub fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| Shape::of(&self.source))
    }

    /// Reads the pattern only for its assertions. Seeing one too many costs time, never a match.
    fn new(compiled: pcre2::Regex, regex: &Regex) -> Self {
        let mut pattern = Self {
            is_anchored: compiled.is_anchored(),
            regex: compiled,
            source: regex.clone(),
            shape: OnceLock::new(),
            pinned: regex.anchored,
            unlimited: regex.unlimited,
            lookahead: 0,
            asserts_start: regex.anchored,
            asserts_end: false,
        };
        let (mut rest, mut in_class) = (regex.pattern.as_bytes(), false);
        while !rest.is_empty() {
            let (length, lookahead) = match (in_class, rest) {
                (false, [b'\\', b'b' | b'B', ..]) => (2, 1),
                (false, [b'\\', b'z' | b'Z', ..]) => {
                    pattern.asserts_end = true;
                    (2, 2)
                }
                (false, [b'\\', b'A', ..] | [b'^', ..]) => {
                    pattern.asserts_start = true;
                    (1, 0)
                }
                (_, [b'\\', ..]) => (2, 0),
                (false, [b'$', ..]) => {
                    pattern.asserts_end |= !regex.multiline;
                    (1, 2)
                }
                (false, [b'(', b'?', b'!', ..]) => (3, FAR_AHEAD),
                (false, [b'[', ..]) | (true, [b']', ..]) => {
                    in_class = !in_class;
                    (1, 0)
                }
                _ => (1, 0),
            };
            pattern.lookahead = pattern.lookahead.max(lookahead);
            rest = rest.get(length..).unwrap_or_default();
        }
        pattern
    }
}
