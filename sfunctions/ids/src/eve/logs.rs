//! Which records the operator has asked for, besides alerts.

use std::collections::BTreeSet;

use pass_app::Wanted;

use super::protocols::{FORMATS, described_fields};

/// The kinds of record that are no protocol's.
const OTHER_KINDS: &[&str] = &[];

#[derive(Clone, Debug, Default)]
pub struct Logs {
    kinds: BTreeSet<&'static str>,
}

impl Logs {
    /// Every `event_type` that can be asked for.
    pub fn known_kinds() -> impl Iterator<Item = &'static str> {
        OTHER_KINDS.iter().copied().chain(FORMATS.iter().map(|format| format.name))
    }

    /// Returns whether there is such a kind.
    pub fn ask_for(&mut self, kind: &str) -> bool {
        let known = Self::known_kinds().find(|&known| known == kind);
        self.kinds.extend(known);
        known.is_some()
    }

    pub fn has(&self, kind: &str) -> bool {
        self.kinds.contains(kind)
    }

    /// What the parsers have to compute for alerts and for these records.
    pub(crate) fn wanted(&self) -> Wanted {
        let formats = FORMATS.iter().filter(|format| self.has(format.name));
        let fields = formats.flat_map(|format| format.record_fields).copied().collect();
        Wanted { fields: described_fields().union(fields), ..Wanted::default() }
    }
}
