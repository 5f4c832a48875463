//! `requires`: lets one file hold rules for several engines.

use super::{Keyword, valued};
use crate::problem::{Outcome, Shown};
use crate::value::{arguments, split_word, strip_relation};

/// The release of Suricata whose language this is.
const VERSION: u64 = version_number([7, 0, 10]);

pub(super) const KEYWORDS: &[Keyword] = &[valued(
    &["requires"],
    "version >= X.Y.Z, feature NAME, keyword NAME",
    "Skips the rule, with a notice, unless all hold. PASS counts as 7.0.10 with the feature `ja3`.",
    // It has been tested before any other option was read.
    |_, _| Ok(()),
)];

pub(crate) fn is_met(value: &str) -> Outcome<bool> {
    arguments(value).try_fold(true, |met, requirement| {
        let holds = match split_word(requirement) {
            ("feature", name) => matches!(name, "ja3" | "ja4"),
            ("keyword", name) => super::find(name, crate::dialect::Dialect::Suricata).is_ok(),
            _ => requirement.strip_prefix("version").map_or(Ok(false), any_range_holds)?,
        };
        Ok(met && holds)
    })
}

/// `>= 7.0.3 < 8 | >= 8.0.3`
fn any_range_holds(ranges: &str) -> Outcome<bool> {
    ranges.split('|').try_fold(false, |any, range| {
        let holds = range_holds(range.trim()).ok_or_else(|| {
            format!("expected a version such as \">= 7.0.3\", found {}", Shown(range))
        })?;
        Ok(any || holds)
    })
}

fn range_holds(mut range: &str) -> Option<bool> {
    let mut holds = true;
    loop {
        let (relation, rest) = strip_relation(range)?;
        let (version, rest) = split_word(rest.trim_start());
        let mut parts = [0; 3];
        for (index, part) in version.split('.').enumerate() {
            *parts.get_mut(index)? = part.parse().ok()?;
        }
        holds &= relation.holds(VERSION, version_number(parts));
        if rest.is_empty() {
            return Some(holds);
        }
        range = rest;
    }
}

const fn version_number([major, minor, patch]: [u16; 3]) -> u64 {
    (major as u64) << 32 | (minor as u64) << 16 | patch as u64
}
