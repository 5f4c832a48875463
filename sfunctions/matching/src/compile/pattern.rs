//! A regex, compiled, and what is known about it.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use pass_native::pcre2;
use pass_rules::{Position, Regex};

use super::program::Failure;
use super::regex_shape::Shape;

/// How near the end of the bytes so far a regex match has to be to wait for more, at most.
pub(crate) const FAR_AHEAD: usize = 256;
/// What the regexes of one set may compile to: so much, and so many bytes for each of their text. A
/// repeated group is written out, so a few bytes can become 64 KiB.
const COMPILED_RESERVE: usize = 2 << 20;
const COMPILED_PER_BYTE: usize = 16;
/// What any regex takes, which does not count.
const COMPILED_HEADER: usize = 256;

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
    options: u32,
    /// For a tenant's own rules.
    metered: OnceLock<Option<pcre2::Metered>>,
    /// Worked out on first use: most regexes never run.
    shape: OnceLock<Shape>,
}

/// Regexes by their text and flags: rules repeat them often.
#[derive(Default)]
pub(crate) struct Patterns {
    known: HashMap<(String, u32, bool), Arc<Pattern>>,
    text_bytes: usize,
    compiled_bytes: usize,
}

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
        if let Some(pattern) = self.known.get(&key) {
            return Ok(pattern.clone());
        }
        let compiled = pcre2::Regex::new(regex.pattern.as_bytes(), options).map_err(|error| {
            let before = regex.pattern.char_indices().take_while(|&(at, _)| at < error.offset);
            let column = regex.at.column + before.count() as u32;
            (Position { column, ..regex.at }, format!("bad regex: {error}"))
        })?;
        let text_bytes = self.text_bytes + regex.pattern.len();
        let compiled_bytes = self.compiled_bytes + compiled.size().saturating_sub(COMPILED_HEADER);
        if compiled_bytes > COMPILED_RESERVE + COMPILED_PER_BYTE * text_bytes {
            let why = format!(
                "the regexes of this rule set compile to over {} MiB and {COMPILED_PER_BYTE} times \
                 their text: give repeated groups smaller counts",
                COMPILED_RESERVE >> 20
            );
            return Err((regex.at, why));
        }
        (self.text_bytes, self.compiled_bytes) = (text_bytes, compiled_bytes);
        let pattern = Arc::new(Pattern::new(compiled, regex, options));
        Ok(self.known.entry(key).or_insert(pattern).clone())
    }
}

impl Pattern {
    pub fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| Shape::of(&self.source))
    }

    /// `None` if it is too large for that.
    pub fn metered(&self) -> Option<&pcre2::Metered> {
        let compile = || pcre2::Metered::new(self.source.pattern.as_bytes(), self.options).ok();
        self.metered.get_or_init(compile).as_ref()
    }

    /// Reads the pattern only for its assertions. Seeing one too many costs time, never a match.
    fn new(compiled: pcre2::Regex, regex: &Regex, options: u32) -> Self {
        let mut pattern = Self {
            is_anchored: compiled.is_anchored(),
            regex: compiled,
            source: regex.clone(),
            options,
            metered: OnceLock::new(),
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
