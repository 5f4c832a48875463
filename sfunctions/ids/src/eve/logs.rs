//! What the operator has asked for, besides alerts.

use std::collections::BTreeSet;

use pass_app::{Protocol, Wanted};
use pass_track::{HOST_FIELDS, Kept};

use super::protocols::{FORMATS, Format, described_fields};

/// The kinds of record that are no protocol's.
const OTHER_KINDS: &[&str] = &["alert", "application", "drop", "fileinfo", "flow", "stats"];

#[derive(Clone, Debug, Default)]
pub struct Logs {
    pub kinds: Kinds,
    /// Records have a Community ID, made with this seed.
    pub community_seed: Option<u16>,
    /// A record for each dropped packet, not only for a flow's first in each direction.
    pub every_drop: bool,
    /// `packet` records for the packets that a rule's `tag` names.
    pub tagged_packets: bool,
    /// What an alert shows of the bytes that raised it.
    pub evidence: Evidence,
    pub files: crate::FileOptions,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    pub packet: bool,
    pub payload: bool,
    pub payload_printable: bool,
    pub most_payload: usize,
    /// `pass.match`.
    pub matched: bool,
}

/// A set of `event_type`s.
#[derive(Clone, Debug, Default)]
pub struct Kinds(BTreeSet<&'static str>);

impl Kinds {
    pub fn all() -> Self {
        Self(OTHER_KINDS.iter().copied().chain(FORMATS.iter().map(|format| format.name)).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().copied()
    }

    /// Returns whether there is such a kind.
    pub fn add(&mut self, kind: &str) -> bool {
        let known = Self::all().0.get(kind).copied();
        self.0.extend(known);
        // As in Suricata.
        self.0.extend((kind == "ftp").then_some("ftp_data"));
        known.is_some()
    }
}

impl Logs {
    pub fn has(&self, kind: &str) -> bool {
        self.kinds.0.contains(kind)
    }

    pub(crate) fn has_records(&self) -> bool {
        self.kinds.names().any(|kind| kind != "alert") || self.tagged_packets
    }

    /// What the parsers have to compute for alerts and for these records.
    pub(crate) fn wanted(&self) -> Wanted {
        // A file's record shows its request or mail, and a flow's whether it is FTP's data.
        let is_shown = |format: &&&Format| match format.protocol {
            Protocol::Http | Protocol::Smtp => self.has(format.name) || self.has("fileinfo"),
            Protocol::FtpData => self.has("ftp_data") || self.has("flow"),
            _ => self.has(format.name),
        };
        let formats = FORMATS.iter().filter(is_shown);
        let hosts = if self.has("application") { HOST_FIELDS } else { &[] };
        let fields =
            formats.flat_map(|format| format.record_fields).chain(hosts).copied().collect();
        Wanted { fields: described_fields().union(fields), ..Wanted::default() }
            .union(self.files.wanted(self.has("fileinfo")))
    }

    pub fn kept(&self) -> Kept {
        let raw_bytes = self.evidence.payload || self.evidence.payload_printable;
        Kept { endings: self.has_records(), raw_bytes, identities: self.has("application") }
    }
}
