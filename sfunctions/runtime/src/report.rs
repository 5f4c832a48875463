//! What a run did, and what it could not do.

use std::time::Duration;

use pass_counters::{Description, Tally};
use pass_ids::Signature;

use crate::Error;
use crate::board::Stages;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Read,
    Parse,
    Track,
    Scan,
    Arm,
    Confirm,
    Commit,
}

impl Stage {
    /// By `stage as usize`.
    pub const NAMES: [&str; 7] = ["read", "parse", "track", "scan", "arm", "confirm", "commit"];
}

#[derive(Clone, Debug, Default)]
pub struct WorkerReport {
    pub packets: u64,
    pub jobs: u64,
    /// The new bytes of streams and bodies that this worker scanned.
    pub job_bytes: u64,
    /// By [`Stage`].
    pub busy: [Duration; Stage::NAMES.len()],
    pub(crate) skipped: Tally<pass_matching::Skip>,
}

#[derive(Debug)]
pub struct Report {
    pub frames: u64,
    pub bytes: u64,
    pub flows: u64,
    pub workers: Vec<WorkerReport>,
    /// Most frequent first.
    pub signatures: Vec<Signature>,
    /// Every counter of every stage that is not zero, in the order of the stages.
    pub not_inspected: Vec<(&'static Description, u64)>,
    pub dropped: Vec<(&'static Description, u64)>,
    /// There were IP packets, and none had an address in [`Config::home`](crate::Config::home).
    pub all_outside_home: bool,
    pub unknown_links: Vec<u32>,
    /// About the files of a folder.
    pub notes: Vec<String>,
    /// Why the input ended early. All that came before was inspected.
    pub input_error: Option<pass_capture::Error>,
}

impl Report {
    pub(crate) fn gather(stages: Stages, workers: Vec<WorkerReport>) -> Result<Self, Error> {
        let Stages { source, mut parser, trackers, mut releaser } = stages;
        releaser.finish()?;
        parser.decoder.finish();
        let (mut untracked, mut unparsed, mut unmatched) =
            (Tally::default(), Tally::default(), Tally::default());
        for (track, app) in trackers.iter().map(|tracker| tracker.skipped()) {
            untracked.merge(track);
            unparsed.merge(app);
        }
        workers.iter().for_each(|worker| unmatched.merge(&worker.skipped));
        let not_inspected = (source.reader.skipped().raised())
            .chain(parser.decoder.skipped().raised())
            .chain(untracked.raised())
            .chain(unparsed.raised())
            .chain(unmatched.raised())
            .chain(releaser.committer.skipped().raised())
            .collect();
        Ok(Self {
            frames: source.frames,
            bytes: source.bytes,
            flows: trackers.iter().map(|tracker| tracker.totals().flows).sum(),
            workers,
            signatures: releaser.committer.signatures(),
            not_inspected,
            dropped: releaser.dropped.raised().collect(),
            all_outside_home: parser.unseen_home.is_some() && parser.packets_seen > 0,
            unknown_links: parser.decoder.unknown_links().to_vec(),
            notes: source.reader.notes().to_vec(),
            input_error: source.error,
        })
    }
}
