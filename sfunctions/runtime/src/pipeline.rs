//! The shares on their way from track to confirm: which tasks are ready, and whose they are.
//!
//! The workers share this under one lock, and take it a few times for each share, never for a
//! packet. A task owns all that it works on, the state of its stage included.

use std::collections::VecDeque;
use std::sync::Arc;

use pass_counters::Tally;
use pass_matching::{Armed, Inspection};
use pass_soft::Bound;
use pass_track::{Tracker, Work};

use crate::elephants::Herd;
use crate::{Bank, Lane, SHARES, Usage};

pub fn share_of(bound: &Bound) -> usize {
    bound.fingerprint as usize % SHARES
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Errand {
    #[default]
    Track,
    /// Ends the flows that have timed out, when no packets come to do it.
    Expire,
    /// Ends some of the flows that are left at the end of the input.
    Drain,
}

/// Packets of one epoch that belong to one tracker, with the driver's own `cargo`. Recycled.
#[derive(Default)]
pub struct Share<C> {
    pub index: usize,
    /// Its place in the lanes of its index.
    pub turn: u64,
    pub errand: Errand,
    /// Its tasks are kept apart, so that a driver can run them first.
    pub is_urgent: bool,
    /// `None` while it is spare, so that an old epoch is not kept alive.
    pub bank: Option<Arc<Bank>>,
    pub work: Work,
    pub inspection: Inspection,
    pub cargo: C,
    /// The worker that touched it last, and has it in its cache.
    worker: usize,
    /// The tracker stays with the share between rounds, so that no later share gets ahead.
    tracker: Option<Box<Tracker>>,
}

impl<C> Share<C> {
    pub fn bank(&self) -> &Bank {
        self.bank.as_deref().expect("a share in use has a bank")
    }

    pub fn clear(&mut self) {
        self.bank = None;
        self.work.clear();
        self.inspection.findings.clear();
    }
}

pub enum Task<C> {
    Track(Box<Tracker>, Box<Share<C>>),
    Scan(Box<Share<C>>),
    Arm(Box<Armed>, Box<Share<C>>),
    Confirm(Box<Share<C>>),
}

impl<C> Task<C> {
    pub fn cargo(&mut self) -> &mut C {
        let (Self::Track(_, share)
        | Self::Scan(share)
        | Self::Arm(_, share)
        | Self::Confirm(share)) = self;
        &mut share.cargo
    }
    pub fn share(&self) -> &Share<C> {
        let (Self::Track(_, share)
        | Self::Scan(share)
        | Self::Arm(_, share)
        | Self::Confirm(share)) = self;
        share
    }
}

/// A tracker as of its latest task. A busy one is never at home to be asked.
#[derive(Clone, Default)]
pub(crate) struct Census {
    pub flows: u64,
    pub inspected: pass_track::Inspected,
    has_flows: bool,
    pub memory: Usage,
    pub herd: Herd,
    pub untracked: Tally<pass_track::Skip>,
    pub unparsed: Tally<pass_app::Skip>,
}

pub struct Pipeline<C> {
    track: Vec<Lane<Box<Tracker>, Box<Share<C>>>>,
    arm: Vec<Lane<Box<Armed>, Box<Share<C>>>>,
    /// By urgency and worker. The worker takes from the front, and others from the back.
    ready: [Vec<VecDeque<Task<C>>>; 2],
    turns: u64,
    pub(crate) census: Vec<Census>,
}

impl<C> Pipeline<C> {
    pub(crate) fn new(trackers: Vec<Tracker>, armed_cap: usize, workers: usize) -> Self {
        let armed = || Box::new(Armed::new(armed_cap / trackers.len()));
        Self {
            census: trackers.iter().map(Census::of).collect(),
            arm: trackers.iter().map(|_| Lane::new(armed())).collect(),
            track: trackers.into_iter().map(|tracker| Lane::new(Box::new(tracker))).collect(),
            ready: [(); 2].map(|()| (0..workers).map(|_| VecDeque::new()).collect()),
            turns: 0,
        }
    }

    pub fn has_flows(&self, index: usize) -> bool {
        self.census[index].has_flows
    }

    pub fn has_tasks(&self, urgent: bool) -> bool {
        self.ready[usize::from(urgent)].iter().any(|tasks| !tasks.is_empty())
    }

    /// The shares of one index pass the ordered stages as they enter. Returns the share's turn.
    pub fn enter(&mut self, mut share: Box<Share<C>>, worker: usize) -> u64 {
        self.turns += 1;
        let (index, turn) = (share.index, self.turns);
        (share.turn, share.worker) = (turn, worker);
        self.arm[index].book(turn);
        self.track[index].book(turn);
        self.track[index].arrive(turn, share);
        self.start_track(index);
        turn
    }

    pub fn own_task(&mut self, worker: usize, urgent: bool) -> Option<Task<C>> {
        self.ready[usize::from(urgent)][worker].pop_front()
    }

    pub fn any_task(&mut self, urgent: bool) -> Option<Task<C>> {
        self.ready[usize::from(urgent)].iter_mut().find_map(VecDeque::pop_back)
    }

    /// Takes back a task that `worker` has run, and readies what waited for it. Returns the share
    /// once it is ready for commit.
    pub fn complete(&mut self, task: Task<C>, worker: usize) -> Option<Box<Share<C>>> {
        match task {
            Task::Track(tracker, mut share) => {
                self.census[share.index].take_from(&tracker);
                self.census[share.index].herd.watch(&share.work);
                if share.work.is_unfinished() {
                    share.tracker = Some(tracker);
                } else {
                    self.track[share.index].give_back(tracker);
                    self.start_track(share.index);
                }
                self.continue_with(Task::Scan(share), worker);
            }
            Task::Scan(mut share) => {
                let index = share.index;
                share.worker = worker;
                self.arm[index].arrive(share.turn, share);
                self.start_arm(index, worker);
            }
            Task::Arm(armed, share) => {
                let (index, scanner) = (share.index, share.worker);
                if share.tracker.is_some() {
                    self.arm[index].book_again(share.turn);
                }
                self.arm[index].give_back(armed);
                self.continue_with(Task::Confirm(share), scanner);
                self.start_arm(index, worker);
            }
            Task::Confirm(mut share) => match share.tracker.take() {
                Some(tracker) => self.continue_with(Task::Track(tracker, share), worker),
                None => return Some(share),
            },
        }
        None
    }

    fn continue_with(&mut self, task: Task<C>, worker: usize) {
        self.ready[usize::from(task.share().is_urgent)][worker].push_front(task);
    }

    fn start_track(&mut self, index: usize) {
        if let Some((tracker, share)) = self.track[index].start() {
            let tasks = &mut self.ready[usize::from(share.is_urgent)][share.worker];
            tasks.push_back(Task::Track(tracker, share));
        }
    }

    /// Arming is brief and others wait for it, so whoever frees the lane goes on with it.
    fn start_arm(&mut self, index: usize, worker: usize) {
        if let Some((armed, share)) = self.arm[index].start() {
            self.continue_with(Task::Arm(armed, share), worker);
        }
    }
}

impl Census {
    fn of(tracker: &Tracker) -> Self {
        Self { memory: Usage { used: 0, size: tracker.memory_cap() }, ..Self::default() }
    }

    fn take_from(&mut self, tracker: &Tracker) {
        let (untracked, unparsed) = tracker.skipped();
        (self.flows, self.has_flows) = (tracker.totals().flows, tracker.has_flows());
        self.inspected = tracker.totals().inspected;
        self.memory.used = tracker.memory();
        self.untracked.copy_from(untracked);
        self.unparsed.copy_from(unparsed);
    }
}
