//! The batches in flight: splitting each into shares, and putting it together again in order.

use std::collections::VecDeque;

use super::batch::{Batch, Cargo, Share};
use super::feedback::Feedback;
use super::parse::Parser;
use super::read::Source;
use super::release::Releaser;
use crate::{Errand, Lane, Pipeline};

pub(super) enum Task<'a> {
    Read(Box<Source<'a>>, Box<Batch>),
    Parse(Box<Parser<'a>>, Box<Batch>),
    Inspect(crate::Task<Cargo>),
    Commit(Box<Releaser<'a>>, Box<Batch>),
}

/// The state of every ordered stage, once the run is over.
pub(super) struct Stages<'a> {
    pub source: Source<'a>,
    pub parser: Parser<'a>,
    pub pipeline: Pipeline<Cargo>,
    pub releaser: Releaser<'a>,
}

pub(super) struct Board<'a> {
    source: Option<Box<Source<'a>>>,
    parse: Lane<Box<Parser<'a>>, Box<Batch>>,
    /// The parser, while it waits for the first part of its batch to be committed.
    paused: Option<Box<Parser<'a>>>,
    feedback: Feedback,
    pipeline: Pipeline<Cargo>,
    commit: Lane<Box<Releaser<'a>>, Box<Batch>>,
    /// The batches whose shares are out, each with how many are.
    split: Vec<(Box<Batch>, usize)>,
    /// Tasks of the two stages that all shares wait for, so whoever readies one goes on with it.
    serial: VecDeque<Task<'a>>,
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
        pipeline: Pipeline<Cargo>,
        releaser: Releaser<'a>,
        batches_in_flight: usize,
    ) -> Self {
        Self {
            source: Some(Box::new(source)),
            parse: Lane::new(Box::new(parser)),
            paused: None,
            feedback: Feedback::default(),
            pipeline,
            commit: Lane::new(Box::new(releaser)),
            split: Vec::new(),
            serial: VecDeque::new(),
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
        self.may_read() || !self.serial.is_empty() || self.pipeline.has_tasks(false)
    }

    pub fn is_finished(&self) -> bool {
        self.batches_committed == self.batches_read && !self.may_read()
    }

    /// The worker's own work first, then new input, and only then another worker's.
    pub fn take(&mut self, worker: usize) -> Option<Task<'a>> {
        let own = || self.pipeline.own_task(worker, false).map(Task::Inspect);
        if let Some(task) = self.serial.pop_back().or_else(own) {
            return Some(task);
        }
        if !self.may_read() {
            return self.pipeline.any_task(false).map(Task::Inspect);
        }
        let own = self.spare.iter().rposition(|batch| batch.reader == worker);
        let (source, mut batch) = (self.source.take()?, self.spare.remove(own.unwrap_or(0)));
        (batch.number, batch.reader) = (self.batches_read, worker);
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
            }
            Task::Parse(parser, batch) => {
                if batch.rest.is_empty() {
                    self.parse.give_back(parser);
                } else {
                    self.paused = Some(parser);
                }
                self.deal(batch, worker);
            }
            Task::Inspect(task) => {
                if let Some(share) = self.pipeline.complete(task, worker) {
                    self.collect(share);
                }
            }
            Task::Commit(releaser, mut batch) => {
                self.feedback.add(batch.number, &mut batch.wishes);
                if let Some(parser) = self.paused.take_if(|_| !batch.rest.is_empty()) {
                    self.go_on(parser, batch);
                } else {
                    self.batches_committed += 1;
                    self.spare.push(batch);
                }
                self.commit.give_back(releaser);
            }
        }
        if let Some(whole) = self.split.iter().position(|&(_, out)| out == 0) {
            let (batch, _) = self.split.swap_remove(whole);
            self.commit.arrive(batch.number, batch);
        }
        if let Some((parser, mut batch)) = self.parse.start() {
            batch.wishes.extend(self.feedback.due_at(batch.number));
            self.serial.push_back(Task::Parse(parser, batch));
        }
        self.serial
            .extend(self.commit.start().map(|(releaser, batch)| Task::Commit(releaser, batch)));
    }

    /// With the rest of a batch, now that all before it is committed.
    fn go_on(&mut self, mut parser: Box<Parser<'a>>, mut batch: Box<Batch>) {
        parser.catch_up();
        batch.frames_before += batch.records.len() as u64;
        batch.records = std::mem::take(&mut batch.rest);
        batch.wishes.extend(self.feedback.all());
        self.commit.book_again(batch.number);
        self.serial.push_back(Task::Parse(parser, batch));
    }

    fn deal(&mut self, mut batch: Box<Batch>, worker: usize) {
        let mut dealt = 0;
        for share in
            batch.shares.iter_mut().filter_map(|place| place.take_if(|share| share.bank.is_some()))
        {
            self.pipeline.enter(share, worker);
            dealt += 1;
        }
        self.split.push((batch, dealt));
    }

    fn collect(&mut self, share: Box<Share>) {
        let index = share.index;
        self.needs_drain |= share.errand == Errand::Drain && self.pipeline.has_flows(index);
        let home = self.split.iter_mut().find(|(batch, _)| batch.number == share.cargo.batch);
        let (batch, out) = home.expect("a share's batch waits for it");
        (batch.shares[index], *out) = (Some(share), *out - 1);
    }

    pub fn into_stages(self) -> Stages<'a> {
        Stages {
            source: *self.source.expect("no task is left"),
            parser: *self.parse.into_state(),
            pipeline: self.pipeline,
            releaser: *self.commit.into_state(),
        }
    }
}
