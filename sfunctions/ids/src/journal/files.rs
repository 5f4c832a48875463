//! What becomes of a file at its end: a copy, if a rule or the operator has asked for one.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use pass_app::{Body, FileFact, FileFacts, Wanted};
use pass_counters::Tally;
use pass_decode::Direction;
use pass_files::{Report, Store};
use pass_matching::{Finding, Found};
use pass_rules::{StoreScope, Storing};
use pass_track::{FileView, FlowId, MessageJob, Work};

use crate::{Inspected, Skip};

/// A flow remembers this many transactions whose files are to be stored.
const MOST_TRANSACTIONS: usize = 64;

/// What the operator wants of every file.
#[derive(Clone, Debug, Default)]
pub struct FileOptions {
    /// What records show although no rule asks for it.
    pub forced: FileFacts,
    pub store: Option<Arc<Store>>,
    pub stores_all: bool,
}

impl FileOptions {
    pub(crate) fn wanted(&self, is_logged: bool) -> Wanted {
        let stores = self.stores_all && self.store.is_some();
        if !is_logged && !stores {
            return Wanted::default();
        }
        let facts = [FileFact::Name].into_iter().chain(stores.then_some(FileFact::Copy));
        let facts = self.forced.union(facts.collect());
        Wanted { files: [true; 2], carriers: Body::File.protocols(), facts, ..Wanted::default() }
    }
}

/// Which files of a flow the rules have asked to store.
#[derive(Default)]
struct Orders {
    /// Open ones, by the serial of their message and their number.
    files: Vec<(u64, u32)>,
    transactions: VecDeque<(u64, Direction)>,
    /// By direction.
    flow: [bool; 2],
}

#[derive(Default)]
pub(crate) struct Files {
    orders: HashMap<FlowId, Orders>,
    partial: u64,
    unstored: u64,
}

impl Files {
    /// A rule with `filestore` has fired.
    pub fn order(&mut self, storing: Storing, work: &Work, finding: &Finding) {
        let Some(flow) = work.steps[finding.step as usize].flow else { return };
        let orders = self.orders.entry(flow.id).or_default();
        let (job, tx) = match finding.found {
            Found::InMessage { job, .. } => {
                let job = &work.messages[job as usize];
                (Some(job), job.transaction.id)
            }
            Found::InStream { job, .. } => (None, work.streams[job as usize].transaction.id),
            _ => (None, None),
        };
        let ways =
            Direction::BOTH.into_iter().filter(|&way| storing.direction.unwrap_or(way) == way);
        match (storing.scope, tx) {
            (StoreScope::File, _) => {
                orders
                    .files
                    .extend(job.and_then(|job| Some((job.serial, job.file.as_ref()?.number))));
            }
            (StoreScope::Transaction, Some(tx)) => {
                let known = &mut orders.transactions;
                known.extend(ways.map(|way| (tx, way)));
                known.drain(..known.len().saturating_sub(MOST_TRANSACTIONS));
            }
            _ => ways.for_each(|way| orders.flow[way as usize] = true),
        }
    }

    /// Returns whether the file, which has ended, is now in the store.
    pub(super) fn settle(
        &mut self,
        options: &FileOptions,
        flow: FlowId,
        (job, file): (&MessageJob, &FileView),
    ) -> bool {
        let Report { digests, copy, .. } = &file.report;
        let digest = |hash| digests.as_ref()?.get(hash);
        let is_hashed = [FileFact::Md5, FileFact::Sha1, FileFact::Sha256].map(digest) != [None; 3];
        self.partial += u64::from(is_hashed && !file.is_whole());
        let is_ordered = self.orders.get_mut(&flow).is_some_and(|orders| orders.take(job, file));
        if options.store.is_none() || !(is_ordered || options.stores_all) {
            return false;
        }
        let named = copy.as_ref().zip(digest(FileFact::Sha256));
        let is_stored = named.is_some_and(|(copy, name)| copy.keep(name));
        self.unstored += u64::from(!is_stored);
        is_stored
    }

    pub fn end_batch(&mut self, shares: &[Inspected], skipped: &mut Tally<Skip>) {
        skipped.add(Skip::PartialFiles, std::mem::take(&mut self.partial));
        skipped.add(Skip::UnstoredFiles, std::mem::take(&mut self.unstored));
        if !self.orders.is_empty() {
            let ended = shares.iter().flat_map(|share| &share.work.ended);
            ended.for_each(|flow| _ = self.orders.remove(flow));
        }
    }
}

impl Orders {
    fn take(&mut self, job: &MessageJob, file: &FileView) -> bool {
        let open = self.files.len();
        self.files.retain(|&order| order != (job.serial, file.number));
        self.files.len() < open
            || self.flow[job.direction as usize]
            || job.transaction.id.is_some_and(|tx| self.transactions.contains(&(tx, job.direction)))
    }
}
