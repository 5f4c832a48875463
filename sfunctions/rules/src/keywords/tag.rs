//! `tag`: which packets after an alert are to be logged.

use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{arguments, choose};

const DEFAULT_PACKETS: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub scope: TagScope,
    /// It ends with the first of these limits that is reached. At least one is set.
    pub packets: Option<u32>,
    pub bytes: Option<u32>,
    pub seconds: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagScope {
    Flow,
    /// 0 for the alert's source, 1 for its destination.
    Host(usize),
}

pub(super) fn tag(draft: &mut Draft, value: &str) -> Outcome {
    let mut words = arguments(value).flat_map(str::split_whitespace);
    let scopes = [
        ("session", TagScope::Flow),
        ("host", TagScope::Host(1)),
        ("host_src", TagScope::Host(0)),
        ("host_dst", TagScope::Host(1)),
    ];
    match limited(choose(words.next().unwrap_or_default(), &scopes)?, words) {
        Some(tag) => draft.rule.about.tags.push(tag),
        // What is logged decides no match, so it is no reason to lose the rule.
        None => {
            let why =
                "tag: expected COUNT,packets|bytes|seconds; the rule alerts, but tags nothing";
            draft.notice = Some(why.into());
        }
    }
    Ok(())
}

/// A count stands before its unit, or in Snort 3 after it. Zero is no limit.
fn limited<'a>(scope: TagScope, mut words: impl Iterator<Item = &'a str>) -> Option<Tag> {
    let mut tag = Tag { scope, packets: None, bytes: None, seconds: None };
    while let Some(word) = words.next() {
        if let Some(end) = ["src", "dst"].iter().position(|&end| end == word) {
            tag.scope = if scope == TagScope::Flow { scope } else { TagScope::Host(end) };
            continue;
        }
        let (count, unit) = match word.parse::<u32>() {
            Ok(count) => (count, words.next()?),
            Err(_) => (words.next()?.parse().ok()?, word),
        };
        *match unit {
            "packets" => &mut tag.packets,
            "bytes" => &mut tag.bytes,
            "seconds" => &mut tag.seconds,
            _ => return None,
        } = (count > 0).then_some(count);
    }
    if tag.bytes.or(tag.seconds).is_none() {
        tag.packets.get_or_insert(DEFAULT_PACKETS);
    }
    Some(tag)
}
