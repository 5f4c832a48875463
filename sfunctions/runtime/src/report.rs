//! What a run has done so far, and what it could not do.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashMap;
use pass_counters::{Description, Tally};
use pass_decode::{Time, clock};
use pass_host::FunctionStatus;
use pass_ids::{Census, Committer, Signature};
use pass_protocol::contract::MAX_FID;
use pass_soft::Target;

use crate::elephants::Herd;
use crate::{Account, Bank, Elephant, Ledger, Pipeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Read,
    Parse,
    Track,
    Scan,
    Arm,
    Confirm,
    Commit,
    Send,
}

impl Stage {
    /// By `stage as usize`.
    pub const NAMES: [&str; 8] =
        ["read", "parse", "track", "scan", "arm", "confirm", "commit", "send"];
}

#[derive(Clone, Debug, Default)]
pub struct WorkerReport {
    pub packets: u64,
    pub jobs: u64,
    /// The new bytes of streams and bodies that this worker scanned.
    pub job_bytes: u64,
    /// By [`Stage`].
    pub busy: [Duration; Stage::NAMES.len()],
    /// Filled at the end of a capture.
    pub costs: pass_matching::Costs,
    pub(crate) skipped: Tally<pass_matching::Skip>,
}

impl WorkerReport {
    /// `clone_from`, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        (self.packets, self.jobs, self.job_bytes) = (other.packets, other.jobs, other.job_bytes);
        self.busy = other.busy;
        self.skipped.copy_from(&other.skipped);
    }
}

/// How full a table is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used: usize,
    pub size: usize,
}

/// Filled stage by stage, in their order.
#[derive(Debug, Default)]
pub struct Report {
    pub epoch: u64,
    pub total: Account,
    /// By name.
    pub tenants: BTreeMap<String, Account>,
    /// By the name of the tenant, if it is not the operator's, and its own.
    pub policies: BTreeMap<(Option<String>, String), Account>,
    pub flows: u64,
    /// By name.
    pub tables: BTreeMap<&'static str, Usage>,
    /// The largest first.
    pub elephants: Vec<Elephant>,
    /// Until the bank has given them their names.
    pub herd: Herd,
    /// The packets that reached track, by type, with their payload and messages.
    pub inspected: BTreeMap<&'static str, u64>,
    /// Empty unless `stats` records are asked for.
    pub census: Census,
    /// Of a capture: the times of its first and last frames.
    pub span: Option<(Time, Time)>,
    pub workers: Vec<WorkerReport>,
    /// Most frequent first.
    pub signatures: Vec<Signature>,
    /// What rules have added to datasets.
    pub learned: pass_ids::Memory,
    pub functions: Vec<FunctionStatus>,
    pub function_alerts: u64,
    pub late_verdicts: u64,
    /// Every counter of every stage that is not zero.
    pub not_inspected: Vec<(&'static Description, u64)>,
    /// There were IP packets, and none had an address in [`Config::home`](crate::Config::home).
    pub all_outside_home: bool,
    pub unknown_links: Vec<u32>,
    /// About the files of a folder.
    pub notes: Vec<String>,
    /// Why the input ended early. All that came before was inspected.
    pub input_error: Option<pass_capture::Error>,
}

impl Report {
    pub fn add_target(&mut self, target: &Target) {
        self.not_inspected.extend(target.decoder().skipped().raised());
        self.not_inspected.extend(target.skipped().raised());
        self.tables.insert("flows", Usage { used: target.flows(), size: target.flow_capacity() });
        self.unknown_links = target.decoder().unknown_links().to_vec();
    }

    pub fn add_pipeline<C>(&mut self, pipeline: &Pipeline<C>, workers: Vec<WorkerReport>) {
        let (mut untracked, mut unparsed, mut unmatched) =
            (Tally::default(), Tally::default(), Tally::default());
        for census in &pipeline.census {
            untracked.merge(&census.untracked);
            unparsed.merge(&census.unparsed);
            self.flows += census.flows;
            self.herd.0.extend(&census.herd.0);
            let memory = self.tables.entry("flow_memory").or_default();
            memory.used += census.memory.used;
            memory.size += census.memory.size;
            for (name, count) in census.inspected.by_name() {
                *self.inspected.entry(name).or_default() += count;
            }
        }
        workers.iter().for_each(|worker| unmatched.merge(&worker.skipped));
        let skipped = untracked.raised().chain(unparsed.raised()).chain(unmatched.raised());
        self.not_inspected.extend(skipped);
        self.workers = workers;
    }

    pub fn add_committer(&mut self, committer: &Committer) {
        self.signatures = committer.signatures();
        self.learned = committer.memory().clone();
        self.census = committer.census().clone();
        self.not_inspected.extend(committer.skipped().raised());
    }

    pub fn add_ledger(&mut self, ledger: &Ledger, bank: &Bank) {
        let (mut by_owner, mut by_policy) = (HashMap::default(), HashMap::default());
        for (payer, account) in &ledger.0 {
            self.total.merge(account);
            Account::merge(by_owner.entry(payer.owner).or_default(), account);
            Account::merge(by_policy.entry(payer.policy).or_default(), account);
        }
        for tenant in &bank.document.tenants {
            let account = by_owner.remove(&tenant.owner()).unwrap_or_default();
            self.tenants.insert(tenant.name.clone(), account);
        }
        for entry in bank.document.entries.iter().filter(|entry| !entry.policy.is_empty()) {
            let tenant = bank.ids.label(entry.fid).tenant.as_deref().map(String::from);
            let account = || by_policy.remove(&bank.plan(entry.fid).policy).unwrap_or_default();
            self.policies.entry((tenant, entry.policy.clone())).or_insert_with(account);
        }
        let entries = Usage { used: bank.document.entries.len(), size: MAX_FID as usize + 1 };
        self.tables.insert("entries", entries);
        let now = self.span.map_or_else(clock::now, |(_, last)| last);
        self.elephants = self.herd.largest(bank, now);
        self.epoch = bank.epoch;
        self.not_inspected.extend(self.total.uninspected.raised());
    }
}
