//! What a function says of a job.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pass_ring::message::{self, LONGEST_TEXT, MOST_DETAILS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Only `commit` hears of it.
    Ignore,
    Alert,
    /// Alerts, and drops the packet that completed the finding, with the rest of its TCP flow.
    Drop,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding<Detail> {
    /// The index in [`Job::bytes`](crate::Job::bytes) after its last byte. It tells the packet.
    pub end: usize,
    pub action: Action,
    pub detail: Detail,
}

/// Collects the findings of one job.
pub struct Findings<Detail> {
    pub(crate) found: Vec<Finding<Detail>>,
    pub(crate) counts: BTreeMap<Cow<'static, str>, u64>,
}

impl<Detail> Findings<Detail> {
    pub(crate) fn new() -> Self {
        Self { found: Vec::new(), counts: BTreeMap::new() }
    }

    /// `end` is zero in a message job, which has no bytes.
    pub fn add(&mut self, end: usize, action: Action, detail: Detail) {
        self.found.push(Finding { end, action, detail });
    }

    /// Adds to a counter of the engine's statistics. A function has at most 64, each named by 1 to
    /// 64 letters, digits and underscores.
    pub fn count(&mut self, counter: impl Into<Cow<'static, str>>, amount: u64) {
        let count = self.counts.entry(counter.into()).or_default();
        *count = count.saturating_add(amount);
    }
}

/// The function's part of a line of `eve.json`. Texts are cut after 512 bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Alert(pub(crate) message::Alert);

impl Alert {
    pub fn new(sid: u32, msg: &str) -> Self {
        Self(message::Alert { sid, severity: 3, msg: cut(msg), ..Default::default() })
    }

    pub fn category(mut self, category: &str) -> Self {
        self.0.category = cut(category);
        self
    }

    /// 1 is the worst, and 3 the default.
    pub fn severity(mut self, severity: u8) -> Self {
        self.0.severity = severity;
        self
    }

    /// Named like a counter. The first 16 are kept, and bytes that are not UTF-8 are replaced.
    pub fn detail(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        if self.0.details.len() < MOST_DETAILS {
            self.0.details.push((name.into(), cut(&String::from_utf8_lossy(value.as_ref()))));
        }
        self
    }
}

fn cut(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].into()
}
