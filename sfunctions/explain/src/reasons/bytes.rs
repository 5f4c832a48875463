//! Conditions on the bytes of a buffer.

use std::cmp::Reverse;

use pass_app::{Body, Role};
use pass_rules::{Buffer, Content, Operand, Part, Regex, Test};

use super::{Case, listed};
use crate::conditions::Condition;
use crate::evidence::Nearest;
use crate::miss::{Bound, Miss};
use crate::spelling::{self, counted};
use crate::{Cause, Reason};

/// Of the buffers that a flow has.
const LISTED_BUFFERS: usize = 12;

impl Case<'_> {
    pub(super) fn on_bytes(&self, failing: Condition) -> Reason {
        let (rule, nearest) = (&self.probes.rule, self.evidence.nearest.as_ref());
        let mut reason = match failing {
            Condition::Buffer(part) => self.absent_buffer(rule.parts[part].buffer),
            Condition::Test(part, test) => {
                self.test(&rule.parts[part], &rule.parts[part].tests[test])
            }
            Condition::Lookup(part, lookup) => {
                let (buffer, name) =
                    (rule.parts[part].buffer, &rule.parts[part].lookups[lookup].name);
                let why = format!("The look-up of {buffer} in the dataset {name} fails.");
                Reason::new(Cause::Dataset, why)
                    .advise("The whole buffer is looked up, after its transforms. A missing dataset fails every look-up.")
            }
            Condition::FileHash(_) => {
                Reason::new(Cause::Dataset, "No whole file has a hash that passes this list.")
            }
            _ => Reason::new(
                Cause::BufferAbsent,
                "No file is sent where the conditions before hold.",
            ),
        };
        let is_shown =
            |it: &&Nearest| it.miss != Miss::Plain || reason.cause != Cause::BufferAbsent;
        reason.bytes = nearest.filter(is_shown).map(|nearest| nearest.excerpt.clone());
        if let Some((fix, reached)) = nearest.and_then(|it| it.fix.as_ref()).zip(self.fixed) {
            let advice = format!("With {}, {}.", spelling::test(fix), self.outlook(reached));
            reason.advice.insert(0, advice);
        }
        reason
    }

    fn absent_buffer(&self, buffer: Buffer) -> Reason {
        let facts = &self.evidence.facts;
        if facts.buffers.contains(&buffer) && buffer != Buffer::Payload {
            let why = format!("The flow has {buffer}, but not where the conditions before hold.");
            return Reason::new(Cause::BufferAbsent, why).advise(
                "All the buffers of a rule have to be in one request, or in one response.",
            );
        }
        let why = match buffer {
            Buffer::Payload if facts.payload_bytes == 0 => "This side sends no payload.".into(),
            Buffer::Payload => "None of this side's payload reaches this kind of rule.".into(),
            Buffer::Field(field) if matches!(field.role(), Role::Event(_)) => {
                "The parser does not raise this event.".into()
            }
            Buffer::Body(Body::File) => "This side sends no file and no response body.".into(),
            _ => format!("No message from this side has {buffer}."),
        };
        let mut reason = Reason::new(Cause::BufferAbsent, why);
        let named = facts.buffers.iter().filter(|&&it| it != Buffer::Payload);
        let mut names: Vec<String> =
            named.filter_map(|it| Some(it.sticky_keyword()?.into())).collect();
        let more = names.len().saturating_sub(LISTED_BUFFERS);
        names.truncate(LISTED_BUFFERS);
        names.extend((more > 0).then(|| format!("{more} more")));
        match &self.evidence.nearest {
            Some(Nearest { miss: Miss::Elsewhere(_), excerpt, .. }) => {
                reason.why += &format!(" The content is in {}.", excerpt.buffer);
                reason.advise(move_to(&excerpt.buffer))
            }
            _ if names.is_empty() => reason,
            _ => reason.advise(format!("It has {}.", listed(&names, "and"))),
        }
    }

    fn test(&self, part: &Part, test: &Test) -> Reason {
        let nearest = self.evidence.nearest.as_ref();
        let miss = nearest.map_or(&Miss::Plain, |nearest| &nearest.miss);
        let after = if part.transforms.is_empty() { "" } else { " after its transforms" };
        let buffer = match part.buffer {
            Buffer::Payload => "the payload".into(),
            buffer => format!("{buffer}{after}"),
        };
        match (test, miss) {
            (_, Miss::Apart) => Reason::new(
                Cause::Apart,
                "This holds, but not in the same message, packet or stretch of the stream as the conditions before it.",
            )
            .advise("Flowbits tie together what different messages hold."),
            (_, Miss::Split) => Reason::new(
                Cause::ContentSplit,
                "The match spans several packets, and this rule sees one packet at a time.",
            )
            .advise("dsize, flags, tcp-pkt, endswith and open-ended negations make a packet rule. Take them out, or write tcp-stream for the last two."),
            (_, Miss::Present) => {
                Reason::new(Cause::Negation, format!("What this rules out is there in {buffer}."))
            }
            (Test::Content(Content { negated: true, .. }) | Test::Pcre { negated: true, .. }, _) => {
                Reason::new(Cause::Negation, "The negation is never decided: its bytes do not all arrive.")
            }
            (Test::Content(content), _) => self.content(content, &buffer),
            (Test::Pcre { regex, .. }, _) => pcre(regex, miss, &buffer),
            (Test::Size(_), Miss::Size(size)) => {
                Reason::new(Cause::Size, format!("The size of {buffer} is {}.", counted(*size, "byte")))
            }
            (Test::IsDataAt { relative, .. }, Miss::Left(left)) => {
                let from = if *relative { "the previous match" } else { "its start" };
                Reason::new(Cause::Size, format!("In {buffer}, {from} is followed by {}.", counted(*left, "byte")))
            }
            (Test::Size(_) | Test::IsDataAt { .. }, _) => {
                Reason::new(Cause::Size, format!("The size of {buffer} is not as asked."))
            }
            (Test::ByteTest(_) | Test::ByteJump(_) | Test::ByteExtract(_) | Test::ByteMath(_), _) => {
                Reason::new(Cause::ByteTest, number(test, miss, &buffer))
            }
            (Test::Number(_), Miss::Read(value)) => Reason::new(Cause::Value, format!("The value of {buffer} is {value}.")),
            (Test::Base64 { .. }, _) => {
                Reason::new(Cause::Value, "The bytes here are no base64, or what they decode to fails the tests.")
            }
            _ => Reason::new(Cause::Value, format!("This does not hold in {buffer}.")),
        }
    }

    fn content(&self, content: &Content, buffer: &str) -> Reason {
        let absent = format!("The content is not in {buffer}.");
        let Some(Nearest { miss, excerpt, fix, .. }) = &self.evidence.nearest else {
            return Reason::new(Cause::ContentAbsent, absent);
        };
        match *miss {
            Miss::Case => {
                Reason::new(Cause::ContentCase, "The content is there in another letter case.")
            }
            Miss::Off(Reverse(by), bound) => misplaced(content, (by, bound), fix.as_ref()),
            Miss::Misplaced => Reason::new(
                Cause::ContentAbsent,
                format!(
                    "The content is in {buffer}, but no single change to its case or place lets it match."
                ),
            ),
            Miss::Elsewhere(_) => Reason::new(
                Cause::ContentElsewhere,
                format!("{absent} It is in {}.", excerpt.buffer),
            )
            .advise(move_to(&excerpt.buffer)),
            Miss::Similar(Reverse(count)) => {
                let why =
                    format!("{absent} The nearest differs from it in {}.", counted(count, "byte"));
                Reason::new(Cause::ContentAbsent, why)
            }
            _ => Reason::new(
                Cause::ContentAbsent,
                format!("{absent} Nor is it in another case, or another buffer."),
            ),
        }
    }
}

fn move_to(buffer: &str) -> String {
    format!("Look for it under {}.", if buffer == "payload" { "pkt_data" } else { buffer })
}

fn misplaced(content: &Content, (by, bound): (u64, Bound), fix: Option<&Test>) -> Reason {
    let ([skip, reach], bytes) = (spelling::placing(content), counted(by, "byte"));
    let [early, late] = match content.relative {
        true => [Cause::Distance, Cause::Within],
        false => [Cause::Offset, Cause::Depth],
    };
    let length = content.bytes.len() as i64;
    let is_before = matches!(fix, Some(Test::Content(Content { skip: Some(Operand::Number(skip)), .. })) if *skip <= -length);
    match bound {
        Bound::Reach => {
            let reason = Reason::new(late, format!("The content ends {bytes} beyond `{reach}`."));
            let may_be_startswith = !content.relative && content.skip.is_none();
            match content.reach == Some(Operand::Number(length)) && may_be_startswith {
                true => reason.advise("startswith is the same as a depth of the content's length."),
                false => reason,
            }
        }
        Bound::Start if is_before => {
            Reason::new(early, "The content comes before the previous match, not after it.")
                .advise("Swap the two, or take out distance and within to allow any order.")
        }
        Bound::Start => {
            Reason::new(early, format!("The content starts {bytes} short of `{skip}`."))
        }
        Bound::End => Reason::new(Cause::Endswith, format!("The content is followed by {bytes}.")),
    }
}

fn pcre(regex: &Regex, miss: &Miss, buffer: &str) -> Reason {
    let why = match *miss {
        Miss::Case => "The regex matches only in another letter case.".into(),
        Miss::Misplaced => {
            format!("The regex matches in {buffer}, but not from the previous match on.")
        }
        Miss::Stem(length) => {
            let (stem, rest) = regex.pattern.split_at(length);
            format!("The regex matches as far as /{stem}/, and /{rest}/ does not follow.")
        }
        _ => format!("The regex does not match in {buffer}."),
    };
    Reason::new(Cause::Pcre, why)
}

fn number(test: &Test, miss: &Miss, buffer: &str) -> String {
    let Miss::Read(value) = *miss else {
        return format!("There is no number to read here: {buffer} ends first, or has no digits.");
    };
    let outcome = match test {
        Test::ByteJump(_) => "a jump by that leaves the buffer",
        Test::ByteTest(_) => "that fails the test",
        _ => "nothing can be computed from that",
    };
    format!("The bytes read as {value} ({value:#x}), and {outcome}.")
}
