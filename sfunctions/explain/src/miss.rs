//! How nearly one test holds in some bytes. It is loosened until the engine's evaluator lets it pass.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem;
use pass_matching::{Evaluator, Stretch};
use pass_rules::{Buffer, ByteExtract, Content, MAX_REGISTERS, Operand, Part, Read, Regex, Test};

/// A content this long is also sought with some of its bytes changed.
const SHORTEST_SIMILAR: usize = 6;
/// So many places are compared for each piece of it.
const SIMILAR_PLACES: usize = 64;
/// Only so much of a regex is cut back to find how far it matches.
const LONGEST_STEM: usize = 200;

/// From the farthest to the nearest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Miss {
    /// Nothing more is known. The mark is the cursor.
    Plain,
    /// So many bytes follow the cursor, or the start.
    Left(u64),
    Size(u64),
    /// The bytes at the mark are too few, or no number.
    Unreadable,
    Read(u64),
    /// So much of the regex matches.
    Stem(usize),
    /// All but so many bytes are alike.
    Similar(Reverse<usize>),
    /// It is in another buffer, of this size.
    Elsewhere(Reverse<usize>),
    /// It holds, but not where the conditions before it do.
    Apart,
    /// It is in the buffer, and more than one thing keeps it from matching.
    Misplaced,
    /// It matches in the stream, and the rule sees single packets.
    Split,
    /// It lies so far from where the content may start, or end, or from the buffer's end.
    Off(Reverse<u64>, Bound),
    Case,
    /// What a negated test rules out is there.
    Present,
    Holds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bound {
    Start,
    Reach,
    End,
}

pub(crate) struct Sighting {
    pub miss: Miss,
    pub mark: Range<usize>,
    /// The test, changed so that it holds here.
    pub fix: Option<Test>,
}

/// The tests that come before the one in question, on bytes that the transforms have been applied to.
pub(crate) struct Trial<'a> {
    evaluator: &'a mut Evaluator,
    before: &'a [Test],
    stretch: Stretch<'a>,
    cursor: usize,
}

fn seen(miss: Miss, mark: Range<usize>) -> Sighting {
    Sighting { miss, mark, fix: None }
}

fn end_of_match(evaluator: &mut Evaluator, tests: Vec<Test>, stretch: Stretch) -> Option<usize> {
    let (transforms, lookups) = Default::default();
    evaluator.end_of_match(Part { buffer: Buffer::Payload, transforms, tests, lookups }, stretch)
}

fn moves_cursor(test: &Test) -> bool {
    match test {
        Test::Content(Content { negated, .. }) | Test::Pcre { negated, .. } => !negated,
        Test::ByteJump(_) | Test::ByteExtract(_) | Test::ByteMath(_) | Test::Ber(_) => true,
        _ => false,
    }
}

impl<'a> Trial<'a> {
    /// `None` unless the earlier tests hold.
    pub fn new(
        evaluator: &'a mut Evaluator,
        before: &'a [Test],
        stretch: Stretch<'a>,
    ) -> Option<Self> {
        let moving = before.iter().rposition(moves_cursor).map_or(0, |last| last + 1);
        let cursor = end_of_match(evaluator, before[..moving].into(), stretch)?;
        if moving < before.len() {
            end_of_match(evaluator, before.into(), stretch)?;
        }
        Some(Self { evaluator, before, stretch, cursor })
    }

    /// Where the last content of the earlier tests is, or else the cursor.
    pub fn last_match(&self) -> Range<usize> {
        let content = self.before.iter().rev().find_map(|test| match test {
            Test::Content(content) if !content.negated => Some(content),
            _ => None,
        });
        content.map_or(0..self.cursor, |content| self.mark_of(content, self.cursor))
    }

    /// A regex that is known to match as far as `stem` is only tried further. `None` spares all that.
    pub fn examine(&mut self, test: &Test, stem: Option<usize>) -> Option<Sighting> {
        let at_cursor = self.cursor..self.cursor;
        if let Some(end) = self.passes(test.clone()) {
            let mark = match test {
                Test::Content(content) if !content.negated => self.mark_of(content, end),
                _ => at_cursor,
            };
            return Some(seen(Miss::Holds, mark));
        }
        let (Stretch { bytes, base, .. }, plain) = (self.stretch, seen(Miss::Plain, at_cursor));
        match test {
            Test::Content(content) if content.negated => {
                let end =
                    self.passes(Test::Content(Content { negated: false, ..content.clone() }))?;
                Some(seen(Miss::Present, self.mark_of(content, end)))
            }
            Test::Content(content) => self.content(content).or(Some(plain)),
            Test::Pcre { regex, relative, negated: true } => {
                let end = self.regex_passes(regex.clone(), *relative)?;
                Some(seen(Miss::Present, self.up_to(end)))
            }
            Test::Pcre { regex, relative, .. } => {
                self.regex(regex, *relative, stem).or(Some(plain))
            }
            Test::IsDataAt { relative, .. } => {
                let from = if *relative { base + self.cursor as u64 } else { 0 };
                Some(Sighting { miss: Miss::Left(base + bytes.len() as u64 - from), ..plain })
            }
            Test::Size(_) => Some(seen(Miss::Size(base + bytes.len() as u64), 0..0)),
            Test::Number(_) => Some(seen(Miss::Read(pass_app::big_endian(bytes)), 0..bytes.len())),
            Test::ByteTest(it) => Some(self.number(it.read)),
            Test::ByteJump(it) => Some(self.number(it.read)),
            Test::ByteExtract(it) => Some(self.number(it.read)),
            Test::ByteMath(it) => Some(self.number(Read { mask: None, ..it.read })),
            Test::Predicate(_) | Test::Ber(_) | Test::Asn1(_) | Test::Base64 { .. } => Some(plain),
        }
    }

    /// Where the content is, wherever that may be.
    pub fn find(&mut self, content: &Content, nocase: bool) -> Option<Range<usize>> {
        let free = Content { bytes: content.bytes.clone(), nocase, ..Content::default() };
        let end = end_of_match(self.evaluator, vec![Test::Content(free)], self.stretch)?;
        Some(end - content.bytes.len()..end)
    }

    fn passes(&mut self, test: Test) -> Option<usize> {
        let tests = self.before.iter().cloned().chain([test]).collect();
        end_of_match(self.evaluator, tests, self.stretch)
    }

    fn regex_passes(&mut self, regex: Regex, relative: bool) -> Option<usize> {
        self.passes(Test::Pcre { regex, relative, negated: false })
    }

    fn value(&self, operand: Operand) -> i64 {
        match operand {
            Operand::Number(number) => number,
            Operand::Register(index) => self.evaluator.register(index).min(u32::MAX.into()) as i64,
        }
    }

    /// An earlier test may have read further than the content, so its end is at most `end`.
    fn mark_of(&self, content: &Content, end: usize) -> Range<usize> {
        let (mut places, length) =
            (self.stretch.bytes[..end].windows(content.bytes.len()), content.bytes.len());
        let start = places.rposition(|bytes| bytes.eq_ignore_ascii_case(&content.bytes));
        start.map_or(end..end, |start| start..start + length)
    }

    /// The last byte of a match whose start is not known.
    fn up_to(&self, end: usize) -> Range<usize> {
        end.saturating_sub(1)..end
    }

    fn content(&mut self, content: &Content) -> Option<Sighting> {
        let Some(anywhere) = self.find(content, true) else { return self.similar(&content.bytes) };
        let in_any_case = self.fixed(Miss::Case, Content { nocase: true, ..content.clone() });
        let moved = [self.early(content), self.late(content), self.unended(content)];
        let nearest = moved.into_iter().chain([in_any_case]).flatten();
        nearest.max_by_key(|it| it.miss.clone()).or(Some(seen(Miss::Misplaced, anywhere)))
    }

    fn fixed(&mut self, miss: Miss, content: Content) -> Option<Sighting> {
        let fix = Test::Content(content.clone());
        let end = self.passes(fix.clone())?;
        Some(Sighting { miss, mark: self.mark_of(&content, end), fix: Some(fix) })
    }

    /// The least `by`, of at most `most`, with which the content matches.
    fn least(&mut self, most: i64, bound: Bound, by: impl Fn(i64) -> Content) -> Option<Sighting> {
        self.passes(Test::Content(by(most))).filter(|_| most > 0)?;
        let (mut fails, mut holds) = (0, most);
        while holds - fails > 1 {
            let middle = fails.midpoint(holds);
            *(if self.passes(Test::Content(by(middle))).is_some() {
                &mut holds
            } else {
                &mut fails
            }) = middle;
        }
        self.fixed(Miss::Off(Reverse(holds as u64), bound), by(holds))
    }

    fn size(&self) -> i64 {
        self.stretch.base as i64 + self.stretch.bytes.len() as i64
    }

    fn late(&mut self, content: &Content) -> Option<Sighting> {
        let (reach, skip) =
            (self.value(content.reach?), content.skip.map_or(0, |it| self.value(it)));
        self.least(self.size() + skip.abs(), Bound::Reach, |by| Content {
            reach: Some(Operand::Number(reach + by)),
            ..content.clone()
        })
    }

    /// The far bound stays where it is.
    fn early(&mut self, content: &Content) -> Option<Sighting> {
        let skip = content.skip.map_or(0, |skip| self.value(skip));
        let reach = content.reach.map(|reach| self.value(reach));
        let most = if content.relative { skip + self.size() } else { skip };
        self.least(most, Bound::Start, |by| Content {
            skip: Some(Operand::Number(skip - by)),
            reach: reach.map(|reach| Operand::Number(reach + by)),
            ..content.clone()
        })
    }

    fn unended(&mut self, content: &Content) -> Option<Sighting> {
        (content.ends_with && self.stretch.is_closed).then_some(())?;
        let found = self.fixed(Miss::Plain, Content { ends_with: false, ..content.clone() })?;
        let mark = self.mark_of(content, self.stretch.bytes.len());
        let miss = Miss::Off(Reverse((self.stretch.bytes.len() - mark.end) as u64), Bound::End);
        Some(Sighting { miss, mark, ..found })
    }

    /// With at most a third of its bytes changed, and one of its pieces as it is.
    fn similar(&self, wanted: &[u8]) -> Option<Sighting> {
        let (bytes, piece) = (self.stretch.bytes, (wanted.len() / 4).max(SHORTEST_SIMILAR / 2));
        let pieces = wanted.chunks_exact(piece).filter(|_| wanted.len() >= SHORTEST_SIMILAR);
        let starts = pieces.enumerate().flat_map(|(index, part)| {
            let places = memmem::find_iter(bytes, part).take(SIMILAR_PLACES);
            places.filter_map(move |at| at.checked_sub(index * piece))
        });
        let differing = |start: usize| {
            let alike = wanted.iter().zip(&bytes[start..]).filter(|(one, other)| one == other);
            (wanted.len() - alike.count(), start)
        };
        let (count, start) = starts.map(differing).min().filter(|it| 3 * it.0 <= wanted.len())?;
        Some(seen(Miss::Similar(Reverse(count)), start..start + wanted.len()))
    }

    fn regex(&mut self, regex: &Regex, relative: bool, stem: Option<usize>) -> Option<Sighting> {
        let caseless = Regex { caseless: true, ..regex.clone() };
        for (miss, regex, relative) in
            [(Miss::Case, caseless, relative), (Miss::Misplaced, regex.clone(), false)]
        {
            let fix = Test::Pcre { regex, relative, negated: false };
            if let Some(end) = self.passes(fix.clone()) {
                return Some(Sighting { miss, mark: self.up_to(end), fix: Some(fix) });
            }
        }
        (stem? + 1..regex.pattern.len().min(LONGEST_STEM)).rev().find_map(|length| {
            let pattern =
                regex.pattern.get(..length).filter(|_| is_between_atoms(regex, length))?;
            let end =
                self.regex_passes(Regex { pattern: pattern.into(), ..regex.clone() }, relative)?;
            Some(seen(Miss::Stem(length), self.up_to(end)))
        })
    }

    fn number(&mut self, read: Read) -> Sighting {
        let (register, Stretch { base, .. }) = (MAX_REGISTERS as u8 - 1, self.stretch);
        let from = if read.relative { self.cursor as i64 } else { -(base as i64) };
        let start = (from + self.value(read.offset)).max(0) as usize;
        let mark = start..start + self.value(read.bytes).max(1) as usize;
        match self.passes(Test::ByteExtract(ByteExtract {
            read,
            multiplier: 1,
            align: 1,
            register,
        })) {
            Some(_) => seen(Miss::Read(self.evaluator.register(register)), mark),
            None => seen(Miss::Unreadable, mark),
        }
    }
}

/// Cuts inside a group or a class do not compile. These others would, and mean something else.
fn is_between_atoms(regex: &Regex, length: usize) -> bool {
    let (stem, rest) = regex.pattern.split_at(length);
    let in_escape = stem.rsplit_once("\\x").is_some_and(|(_, digits)| digits.len() < 2);
    let in_count = stem.rfind('{') > stem.rfind('}');
    !(in_escape
        || in_count
        || stem.ends_with('|')
        || stem == "^"
        || rest.starts_with(['*', '+', '?', '{']))
}
