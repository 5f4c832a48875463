//! Literals and regular expressions, searched for together and in linear time.
//!
//! A match is known by where it ends, because that does not depend on how the text was cut into
//! jobs. Leftmost-first matches would: a job that ends within one changes where the next may start.

use std::fmt::Write;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use regex_automata::hybrid::dfa::{Cache, DFA, OverlappingState};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, PatternID};

use crate::Job;

const MOST_COMPILED_BYTES: usize = 32 << 20;
const CACHE_BYTES: usize = 8 << 20;
const NEVER_FAILS: &str = "a lazy DFA without quit bytes or a limit on clearing never fails";

#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pattern {
    regex: String,
    ignores_case: bool,
}

impl Pattern {
    pub fn literal(bytes: impl AsRef<[u8]>) -> Self {
        let mut regex = String::new();
        bytes.as_ref().iter().for_each(|byte| _ = write!(regex, "\\x{byte:02x}"));
        Self { regex, ignores_case: false }
    }

    /// In the syntax of the `regex` crate, on bytes: classes are ASCII, and `\xff` is one byte.
    /// Without a bound on its length, as with `*` and `+`, it makes each job search its whole window.
    pub fn regex(regex: &str) -> Self {
        Self { regex: regex.into(), ignores_case: false }
    }

    pub fn ignoring_case(self) -> Self {
        Self { ignores_case: true, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match {
    /// In the order given to [`Patterns::new`].
    pub pattern: usize,
    /// The index after its last byte.
    pub end: usize,
}

/// A pattern is found wherever it can end, but once for a run of such places: `key\d+` is found in
/// `key123` once, after the `1`.
pub struct Patterns {
    forward: Automaton,
    reverse: Automaton,
    /// How long a match can be.
    reach: usize,
}

type NewCache = Box<dyn Fn() -> Cache + Send + Sync + UnwindSafe + RefUnwindSafe>;

struct Automaton {
    dfa: Arc<DFA>,
    caches: Pool<Cache, NewCache>,
}

impl Automaton {
    fn new(dfa: DFA) -> Self {
        let dfa = Arc::new(dfa);
        Self { dfa: dfa.clone(), caches: Pool::new(Box::new(move || dfa.create_cache())) }
    }
}

impl Patterns {
    pub fn new(patterns: impl IntoIterator<Item = Pattern>) -> Result<Self, String> {
        let mut parsed = Vec::new();
        for Pattern { regex, ignores_case } in patterns {
            let dialect =
                syntax::Config::new().unicode(false).utf8(false).case_insensitive(ignores_case);
            let tree = syntax::parse_with(&regex, &dialect).map_err(|error| error.to_string())?;
            if tree.properties().minimum_len() == Some(0) {
                return Err(format!("the pattern {regex:?} matches the empty text"));
            }
            parsed.push(tree);
        }
        let build = |reverse: bool, config: regex_automata::hybrid::dfa::Config| {
            let shape = thompson::Config::new()
                .utf8(false)
                .reverse(reverse)
                .which_captures(WhichCaptures::None)
                .nfa_size_limit(Some(MOST_COMPILED_BYTES));
            let nfa = thompson::Compiler::new().configure(shape).build_many_from_hir(&parsed);
            let config = config
                .match_kind(MatchKind::All)
                .cache_capacity(CACHE_BYTES)
                .skip_cache_capacity_check(true);
            let nfa = nfa.map_err(|error| error.to_string())?;
            let dfa = DFA::builder().configure(config).build_from_nfa(nfa);
            dfa.map(Automaton::new).map_err(|error| error.to_string())
        };
        let prefilter = Prefilter::from_hirs_prefix(MatchKind::All, &parsed);
        let lengths = parsed.iter().map(|tree| tree.properties().maximum_len());
        Ok(Self {
            forward: build(false, DFA::config().prefilter(prefilter.filter(Prefilter::is_fast)))?,
            reverse: build(true, DFA::config().starts_for_each_pattern(true))?,
            reach: lengths.map(|length| length.unwrap_or(usize::MAX)).max().unwrap_or(0),
        })
    }

    /// The matches that a job's new bytes complete, in order. `^` and `$` see the job's edges.
    pub fn find(&self, job: &Job) -> Vec<Match> {
        self.find_after(job.bytes(), job.fresh())
    }

    /// All the matches in a field, or in any other bytes.
    pub fn find_in(&self, bytes: &[u8]) -> Vec<Match> {
        self.find_after(bytes, 0)
    }

    /// Where the longest match of a pattern that ends at `end` starts, if one does.
    pub fn start_of(&self, bytes: &[u8], pattern: usize, end: usize) -> Option<usize> {
        let anchor = Anchored::Pattern(PatternID::new(pattern).ok()?);
        let input =
            (end <= bytes.len()).then(|| Input::new(bytes).range(..end).anchored(anchor))?;
        let start = self.reverse.dfa.try_search_rev(&mut self.reverse.caches.get(), &input);
        start.expect(NEVER_FAILS).map(|start| start.offset())
    }

    /// The matches that `bytes[fresh..]` completes.
    pub fn find_after(&self, bytes: &[u8], fresh: usize) -> Vec<Match> {
        let fresh = fresh.min(bytes.len());
        let from = fresh.saturating_sub(self.reach.saturating_add(1));
        // The job before did not know the next byte, so `\b` may have come out the other way there.
        let was_seen = |pattern| self.start_of(&bytes[..fresh], pattern, fresh).is_some();
        let (input, mut cache) = (Input::new(bytes).range(from..), self.forward.caches.get());
        let (mut state, mut matches) = (OverlappingState::start(), Vec::new());
        let (mut at, mut ending_here, mut ending_before) = (0, Vec::new(), Vec::new());
        loop {
            let searched =
                self.forward.dfa.try_search_overlapping_fwd(&mut cache, &input, &mut state);
            searched.expect(NEVER_FAILS);
            let Some(found) = state.get_match() else { break };
            let (pattern, end) = (found.pattern().as_usize(), found.offset());
            if end != at {
                std::mem::swap(&mut ending_here, &mut ending_before);
                ending_here.clear();
                ending_before.retain(|_| end == at + 1);
                at = end;
            }
            let is_repeat = ending_here.contains(&pattern) || ending_before.contains(&pattern);
            ending_here.push(pattern);
            if !is_repeat && (end > fresh || (end == fresh && !was_seen(pattern))) {
                matches.push(Match { pattern, end });
            }
        }
        matches.sort_unstable_by_key(|found| (found.end, found.pattern));
        matches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn regexes(list: &[&str]) -> Patterns {
        Patterns::new(list.iter().map(|regex| Pattern::regex(regex))).unwrap()
    }

    fn texts<'a>(patterns: &Patterns, text: &'a str) -> Vec<&'a str> {
        let start = |found: &Match| patterns.start_of(text.as_bytes(), found.pattern, found.end);
        let matches = patterns.find_in(text.as_bytes());
        matches.iter().map(|found| &text[start(found).unwrap()..found.end]).collect()
    }

    #[test]
    fn a_pattern_is_found_as_soon_as_it_is_complete() {
        let patterns = regexes(&[r"key\d+", r"\bcat\b", "abc", "bcd"]);
        assert_eq!(texts(&patterns, "key123 cats cat abcd"), ["key1", "cat", "abc", "bcd"]);
    }

    #[test]
    fn literals_are_any_bytes() {
        let list = [Pattern::literal(b"\xff.*"), Pattern::literal("Top").ignoring_case()];
        let found = Patterns::new(list).unwrap().find_in(b"\xffab \xff.* tOP");
        assert_eq!(found, [Match { pattern: 0, end: 7 }, Match { pattern: 1, end: 11 }]);
    }

    #[test]
    fn bad_patterns_are_refused() {
        let error = |regex| Patterns::new([Pattern::regex(regex)]).err().unwrap();
        assert!(error("a(").contains("unclosed group"));
        assert!(error("a*").contains("matches the empty text"));
        assert!(error("((a{1000}){1000}){1000}").contains("limit"));
    }

    #[test]
    fn matches_do_not_depend_on_the_cuts() {
        let mut random = fastrand::Rng::with_seed(1);
        let bounded: &[&str] = &["aba", "b{2,3}", r"\ba ", r"b\B", "a.{0,4}c", "(ab|b)c"];
        for list in [bounded, &["ca+", "a[ab]*c"], &["abc"], &[r"\bab"]] {
            let patterns = regexes(list);
            for _ in 0..500 {
                let text: Vec<u8> = (0..40).map(|_| b"abc "[random.usize(..4)]).collect();
                let (mut fresh, mut found) = (0, Vec::new());
                while fresh < text.len() {
                    let end = text.len().min(fresh + random.usize(..5));
                    found.extend(patterns.find_after(&text[..end], fresh));
                    fresh = end;
                }
                found.sort_by_key(|found| (found.end, found.pattern));
                assert_eq!(found, patterns.find_in(&text), "{}", text.escape_ascii());
            }
        }
    }
}
