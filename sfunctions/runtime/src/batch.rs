//! A run of frames on its way through the stages. Batches and their shares are recycled.

use pass_arena::View;
use pass_capture::Record;
use pass_matching::Inspection;
use pass_protocol::Judgement;
use pass_track::{Tracker, Work};

use crate::SHARES;

pub(crate) struct Batch {
    pub number: u64,
    /// How many frames came before these.
    pub frames_before: u64,
    pub bytes: View,
    /// Empty once the input has ended: the batch then drains the flows that are left.
    pub records: Vec<Record>,
    /// For each record, why it is not forwarded.
    pub verdicts: Vec<Judgement>,
    /// `None` while a share is out with a task.
    pub shares: [Option<Box<Share>>; SHARES],
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            number: 0,
            frames_before: 0,
            bytes: View::default(),
            records: Vec::new(),
            verdicts: Vec::new(),
            shares: std::array::from_fn(|index| {
                Some(Box::new(Share { index, ..Share::default() }))
            }),
        }
    }
}

/// The part of a batch that belongs to one tracker.
#[derive(Default)]
pub(crate) struct Share {
    pub index: usize,
    pub batch: u64,
    /// The worker that touched it last, and has it in its cache.
    pub owner: usize,
    pub drains: bool,
    /// The tracker stays with the share between rounds, so that no later batch gets ahead.
    pub tracker: Option<Box<Tracker>>,
    pub work: Work,
    pub inspection: Inspection,
}
