//! Which tasks are ready, and whose they are.
//!
//! The workers share the board under one lock, and take it a few times for each share of a batch,
//! never for a packet. A task owns all that it works on, the state of its stage included.

use std::collections::VecDeque;

use pass_matching::Armed;
use pass_track::Tracker;

use crate::batch::{Batch, Share};
use crate::lane::Lane;
use crate::parse::Parser;
use crate::read::Source;
use crate::release::Releaser;

pub(crate) enum Task<'a> {
    Read(Box<Source<'a>>, Box<Batch>),
    Parse(Box<Parser<'a>>, Box<Batch>),
    Track(Box<Tracker>, Box<Share>),
    Scan(Box<Share>),
    Arm(Box<Armed>, Box<Share>),
    Confirm(Box<Share>),
    Commit(Box<Releaser<'a>>, Box<Batch>),
}

/// The state of every ordered stage, once the run is over.
pub(crate) struct Stages<'a> {
    pub source: Source<'a>,
    pub parser: Parser<'a>,
    pub trackers: Vec<Tracker>,
    pub releaser: Releaser<'a>,
}

pub(crate) struct Board<'a> {
    source: Option<Box<Source<'a>>>,
    parse: Lane<Box<Parser<'a>>, Box<Batch>>,
    track: Vec<Lane<Box<Tracker>, Box<Share>>>,
    arm: Vec<Lane<Box<Armed>, Box<Share>>>,
    commit: Lane<Box<Releaser<'a>>, Box<Batch>>,
    /// The batches whose shares are out, each with how many are.
    split: Vec<(Box<Batch>, usize)>,
    /// By worker. The owner takes from the front, and others from the back.
    ready: Vec<VecDeque<Task<'a>>>,
    /// Their number bounds the batches in flight.
    #[expect(clippy::vec_box, reason = "batches move between tasks")]
    spare: Vec<Box<Batch>>,
    batches_read: u64,
    batches_committed: u64,

    /// The input has ended, and trackers may still hold flows.
    needs_drain: bool,
}

impl<'a> Board<'a> {
    pub fn new(
        source: Source<'a>,
        parser: Parser<'a>,
        trackers: Vec<Tracker>,
        releaser: Releaser<'a>,
        (workers, batches_in_flight): (usize, usize),
    ) -> Self {
        Self {
            source: Some(Box::new(source)),
            parse: Lane::new(Box::new(parser)),
            arm: trackers.iter().map(|_| Lane::new(Box::default())).collect(),
            track: trackers.into_iter().map(|tracker| Lane::new(Box::new(tracker))).collect(),
            commit: Lane::new(Box::new(releaser)),
            split: Vec::new(),
            ready: (0..workers).map(|_| VecDeque::new()).collect(),
            spare: (0..batches_in_flight).map(|_| Box::default()).collect(),
            batches_read: 0,
            batches_committed: 0,

            needs_drain: false,
        }
    }

    fn may_read(&self) -> bool {
        let has_input = |source: &Source| !source.has_ended() || self.needs_drain;
        !self.spare.is_empty() && self.source.as_deref().is_some_and(has_input)
    }

    pub fn has_tasks(&self) -> bool {
        self.may_read() || self.ready.iter().any(|tasks| !tasks.is_empty())
    }

    pub fn is_finished(&self) -> bool {
        self.batches_committed == self.batches_read && !self.may_read()
    }

    /// The worker's own work first, then new input, and only then another worker's.
    pub fn take(&mut self, worker: usize) -> Option<Task<'a>> {
        if let Some(task) = self.ready[worker].pop_front() {
            return Some(task);
        }
        if !self.may_read() {
            return self.ready.iter_mut().find_map(VecDeque::pop_back);
        }
        let (source, mut batch) = self.source.take().zip(self.spare.pop())?;
        batch.number = self.batches_read;
        self.parse.book(batch.number);
        self.commit.book(batch.number);
        (self.batches_read, self.needs_drain) = (self.batches_read + 1, false);
        Some(Task::Read(source, batch))
    }

    /// Takes back a task that `worker` has run, and readies what waited for it.
    pub fn complete(&mut self, task: Task<'a>, worker: usize) {
        match task {
            Task::Read(source, batch) => {
                self.source = Some(source);
                self.parse.arrive(batch.number, batch);
                self.start_parse(worker);
            }
            Task::Parse(parser, batch) => {
                self.parse.give_back(parser);
                self.deal(batch, worker);
                self.start_parse(worker);
            }
            Task::Track(tracker, mut share) => {
                self.needs_drain |= share.drains && tracker.has_flows();
                if share.work.is_unfinished() {
                    share.tracker = Some(tracker);
                } else {
                    self.track[share.index].give_back(tracker);
                    self.start_track(share.index);
                }
                share.owner = worker;
                self.ready[worker].push_front(Task::Scan(share));
            }
            Task::Scan(mut share) => {
                let index = share.index;
                share.owner = worker;
                self.arm[index].arrive(share.batch, share);
                self.start_arm(index, worker);
            }
            Task::Arm(armed, share) => {
                let index = share.index;
                if share.tracker.is_some() {
                    self.arm[index].book_again(share.batch);
                }
                self.arm[index].give_back(armed);
                self.ready[share.owner].push_front(Task::Confirm(share));
                self.start_arm(index, worker);
            }
            Task::Confirm(mut share) => match share.tracker.take() {
                Some(tracker) => self.ready[worker].push_front(Task::Track(tracker, share)),
                None => self.collect(share, worker),
            },
            Task::Commit(releaser, batch) => {
                self.batches_committed += 1;
                self.spare.push(batch);
                self.commit.give_back(releaser);

                self.start_commit(worker);
            }
        }
    }

    fn deal(&mut self, mut batch: Box<Batch>, worker: usize) {
        let mut dealt = 0;
        for place in &mut batch.shares {
            let Some(mut share) =
                place.take_if(|share| share.drains || !share.work.packets.is_empty())
            else {
                continue;
            };
            let index = share.index;
            (share.batch, share.owner, dealt) = (batch.number, worker, dealt + 1);
            self.arm[index].book(batch.number);
            self.track[index].book(batch.number);
            self.track[index].arrive(batch.number, share);
            self.start_track(index);
        }
        self.split.push((batch, dealt));
        self.gather_whole(worker);
    }

    fn collect(&mut self, share: Box<Share>, worker: usize) {
        let home = self.split.iter_mut().find(|(batch, _)| batch.number == share.batch);
        let (batch, out) = home.expect("a share's batch waits for it");
        let index = share.index;
        (batch.shares[index], *out) = (Some(share), *out - 1);
        self.gather_whole(worker);
    }

    fn gather_whole(&mut self, worker: usize) {
        if let Some(whole) = self.split.iter().position(|&(_, out)| out == 0) {
            let (batch, _) = self.split.swap_remove(whole);
            self.commit.arrive(batch.number, batch);
            self.start_commit(worker);
        }
    }

    fn start_parse(&mut self, worker: usize) {
        if let Some((parser, batch)) = self.parse.start() {
            self.ready[worker].push_front(Task::Parse(parser, batch));
        }
    }

    fn start_track(&mut self, index: usize) {
        if let Some((tracker, share)) = self.track[index].start() {
            self.ready[share.owner].push_back(Task::Track(tracker, share));
        }
    }

    /// Arming is brief and others wait for it, so whoever frees the lane goes on with it.
    fn start_arm(&mut self, index: usize, worker: usize) {
        if let Some((armed, share)) = self.arm[index].start() {
            self.ready[worker].push_front(Task::Arm(armed, share));
        }
    }

    fn start_commit(&mut self, worker: usize) {
        if let Some((releaser, batch)) = self.commit.start() {
            self.ready[worker].push_front(Task::Commit(releaser, batch));
        }
    }

    pub fn into_stages(self) -> Stages<'a> {
        Stages {
            source: *self.source.expect("no task is left"),
            parser: *self.parse.into_state(),
            trackers: self.track.into_iter().map(|lane| *lane.into_state()).collect(),
            releaser: *self.commit.into_state(),
        }
    }
}
