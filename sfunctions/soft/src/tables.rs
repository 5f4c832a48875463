//! One bank of tables, built for searching.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use pass_decode::Packet;
use pass_protocol::pattern::{ANY, FIELDS, Field, has_ports};
use pass_protocol::tables::{self as document, Action, Device, OnFailure};
use pass_protocol::{Fid, Owner, path};
use pass_sdk::Function;

use crate::classify::{Classifier, Query, Rank};
use crate::pfw::Pfw;
use crate::scopes::Scopes;
use crate::sfw::{Sfw, Strictness};

pub struct Tables {
    /// Tells a flow whether the entry that it remembers is of this bank. Never zero.
    pub(crate) identity: u64,
    pub(crate) link_control: Action,
    pub(crate) other_frames: Action,
    /// How many there are.
    pub(crate) tenants: usize,
    pub(crate) scopes: Scopes,
    pub(crate) classifier: Classifier,
    /// By rank.
    entries: Vec<Entry>,
    pub(crate) posture: Posture,
    /// Some entry depends on who opened a flow, on its state, or on what an ICMP error quotes.
    pub(crate) needs_flows: bool,
    /// The fid that takes every packet straight to the host, if the tables come down to that.
    pub(crate) catch_all: Option<Fid>,
}

pub(crate) struct Entry {
    pub fid: Fid,
    pub path: u8,
    pub pfw: Action,
    pub sfw: Strictness,
    pub audit: bool,
    /// A payload half gives verdicts.
    pub is_inline: bool,
    /// The watchdog forwards its frames.
    pub fails_open: bool,
    names_ports: bool,
    names_protocol: bool,
}

/// What the tables as a whole do with a frame too damaged to have an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Posture {
    /// No entry can drop, and every packet has one.
    Watch,
    /// Those that can drop are all under `audit`.
    Audit,
    Enforce,
}

impl Entry {
    fn new(entry: &document::Entry) -> Result<Self, String> {
        let fid = entry.fid;
        let mut built = Self {
            fid,
            path: if entry.identifies() { path::IDS } else { 0 },
            pfw: Action::Allow,
            sfw: Strictness::Absent,
            audit: entry.audit,
            is_inline: entry.is_inline(),
            fails_open: entry.audit || entry.on_failure == OnFailure::Open,
            names_ports: entry.names_ports(),
            names_protocol: entry.pattern.protocol.is_some(),
        };
        for step in &entry.chain {
            built.path |= match &*step.function {
                "pfw" => {
                    built.pfw = Pfw.add_rule(fid, step)?;
                    path::PFW
                }
                "sfw" => {
                    built.sfw = Sfw.add_rule(fid, step)?;
                    path::SFW
                }
                "ids" => path::IDS,
                _ => path::OUTSIDE,
            };
        }
        Ok(built)
    }

    /// Lower for an entry that lets more pass.
    fn severity(&self) -> u8 {
        u8::from(self.pfw == Action::Deny) * if self.audit { 1 } else { 2 }
    }

    fn posture(&self) -> Posture {
        let can_drop = self.pfw == Action::Deny || self.sfw == Strictness::Strict || self.is_inline;
        match (can_drop, self.audit) {
            (false, _) => Posture::Watch,
            (true, true) => Posture::Audit,
            (true, false) => Posture::Enforce,
        }
    }
}

impl Tables {
    /// Refuses what [`document::Tables::check`] does.
    pub fn build(document: &document::Tables) -> Result<Self, String> {
        static BUILT: AtomicU64 = AtomicU64::new(1);
        document.check()?;
        let mut sources: Vec<_> = document.entries.iter().collect();
        sources.sort_unstable_by_key(|entry| (entry.priority, entry.fid));
        // No packet gets past the first entry that matches all.
        let last = sources.iter().position(|entry| entry.spans() == [ANY; FIELDS]);
        sources.truncate(last.map_or(usize::MAX, |last| last + 1));

        let entries: Vec<_> = sources.iter().copied().map(Entry::new).collect::<Result<_, _>>()?;
        let classifier = Classifier::new(sources.iter().map(|entry| entry.spans()).collect());
        let postures = entries.iter().map(Entry::posture);
        let posture = last.and(postures.max()).unwrap_or(Posture::Enforce);
        let by_flow = {
            use Field::*;
            [Protocol, Client, Server, ClientPort, ServerPort, Opener]
        };
        let needs_flows = by_flow.into_iter().any(|field| classifier.asks_about(field))
            || entries.iter().any(|entry| entry.path & path::SFW != 0);
        let Device { link_control, other_frames, .. } = document.device;
        let is_plain =
            last == Some(0) && document.tenants.is_empty() && link_control == Action::Allow;
        let catch_all = entries.first().filter(|entry| {
            is_plain && entry.path != 0 && entry.path & (path::PFW | path::SFW) == 0
        });
        Ok(Self {
            identity: BUILT.fetch_add(1, Ordering::Relaxed),
            link_control,
            other_frames,
            tenants: document.tenants.len(),
            scopes: Scopes::new(&document.tenants, classifier.asks_about(Field::Opener)),
            catch_all: catch_all.map(|entry| entry.fid),
            classifier,
            entries,
            posture,
            needs_flows,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn entry(&self, rank: Rank) -> &Entry {
        &self.entries[rank as usize]
    }

    /// For a fragment that does not show its ports: the best entry that might let its datagram pass,
    /// whichever end is the client, or else the best one that surely denies it.
    pub(crate) fn best_without_ports(
        &self,
        packet: &Packet,
        owner: Owner,
        knows_protocol: bool,
    ) -> Option<Rank> {
        let best = |client| {
            let mut query = Query::new(packet, owner, client);
            if !knows_protocol {
                query.ignore(Field::Protocol);
            }
            if !knows_protocol || has_ports(packet.tuple.protocol) {
                query.ignore(Field::ClientPort);
                query.ignore(Field::ServerPort);
            }
            self.classifier.search(&query, |rank| {
                let entry = self.entry(rank);
                let is_unsure = entry.names_ports || !knows_protocol && entry.names_protocol;
                if entry.pfw == Action::Deny && is_unsure {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(rank)
                }
            })
        };
        let found = [0, 1].into_iter().filter_map(best);
        found.min_by_key(|&rank| (self.entry(rank).severity(), rank))
    }
}
