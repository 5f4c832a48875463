//! What a run has covered.

use std::collections::{BTreeMap, BTreeSet};

use pass_protocol::wire::{Action, Metadata};
use serde::Serialize;

use crate::vectors::{compared, reason_of};

/// The counter of `protocol/bmv2.md` that a frame with this trace has.
pub(super) fn outcome_of(trace: &Metadata) -> String {
    match (trace.action, reason_of(trace)) {
        (Action::Drop, Some(reason)) => reason.replace('.', "_"),
        (Action::ToPort, None) => "passed".into(),
        _ => "to_host".into(),
    }
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub frames: u64,
    /// By the target itself.
    pub classified: u64,
    pub left: u64,
    /// Of those that have left.
    pub lengths: BTreeSet<usize>,
    /// How often each result came from the target itself, and each kind of message passed.
    pub seen: BTreeMap<String, u64>,
}

impl Tally {
    pub(super) fn note(&mut self, what: impl Into<String>) {
        *self.seen.entry(what.into()).or_default() += 1;
    }

    pub(super) fn note_exit(&mut self, length: usize) {
        self.left += 1;
        self.lengths.insert(length);
    }

    pub(super) fn note_frame(&mut self, trace: &Metadata) {
        self.frames += 1;
        if trace.unclassified {
            return;
        }
        self.classified += 1;
        let fields = compared(trace);
        for name in ["action", "tcp_state", "http_method", "drop_reason", "audited", "resumed"] {
            self.note(format!("{name} {}", fields[name]).replace('"', ""));
        }
    }
}
