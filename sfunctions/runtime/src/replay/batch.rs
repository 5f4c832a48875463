//! A run of frames on its way through the stages. Batches and their shares are recycled.

use std::sync::mpsc::Receiver;

use pass_arena::View;
use pass_capture::Record;
use pass_host::Reply;
use pass_ids::Wish;
use pass_protocol::Judgement;
use pass_soft::Fragment;

use crate::{Payer, SHARES};

pub(super) type Share = crate::Share<Cargo>;

#[derive(Default)]
pub(super) struct Cargo {
    pub batch: u64,
    pub frames_before: u64,
    /// For each round, where the outside functions reply, and how many replies are to come.
    pub replies: Vec<(Receiver<Reply>, usize)>,
}

pub(super) struct Batch {
    pub number: u64,
    /// The worker that read it last, and has most of it in its cache.
    pub reader: usize,
    /// How many frames came before these.
    pub frames_before: u64,
    pub bytes: View,
    /// Empty once the input has ended: the batch then drains the flows that are left.
    pub records: Vec<Record>,
    /// The frames from the first that waits for commit. They are the batch's next part.
    pub rest: Vec<Record>,
    /// Before parse, the wishes that are due. After commit, its own.
    pub wishes: Vec<Wish>,
    /// One for each record, like the next.
    pub judgements: Vec<Judgement>,
    pub payers: Vec<Payer>,
    /// By index of the record.
    pub fragments: Vec<(usize, Fragment)>,
    /// Lines of EVE.
    pub log: Vec<u8>,
    /// `None` while a share is out with a task.
    pub shares: [Option<Box<Share>>; SHARES],
}

impl Default for Batch {
    fn default() -> Self {
        let share = |index| {
            let mut share = Box::<Share>::default();
            share.index = index;
            Some(share)
        };
        Self {
            number: 0,
            reader: 0,
            frames_before: 0,
            bytes: View::default(),
            records: Vec::new(),
            rest: Vec::new(),
            wishes: Vec::new(),
            judgements: Vec::new(),
            payers: Vec::new(),
            fragments: Vec::new(),
            log: Vec::new(),
            shares: std::array::from_fn(share),
        }
    }
}
