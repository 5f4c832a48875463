//! What there is to do on a live device, and in which order. All of it is under one lock.

use std::sync::Arc;

use pass_reorder::Class;
use pass_runtime::{Bank, Errand, Lane, Pipeline, Runtime, SHARES, WorkerReport, share_of};
use pass_wire::Readiness;

use crate::Config;
use crate::cargo::{Cargo, Share};
use crate::receive::{Visit, wall_clock};
use crate::traffic::{Outgoing, Traffic};

/// The cost of what one task takes on, by class. A mouse may have to wait for one such task.
const GATHERED: [usize; 2] = [64 << 10, 256 << 10];
const SENT: usize = 128 << 10;
/// Less work than this is done sooner than a sleeping worker wakes.
const WORTH_WAKING: usize = 24 << 10;
const TICK: u64 = 1_000_000_000;

pub(crate) enum Task {
    Receive(Visit),
    /// To a port. The indexes are of the frames that it refused.
    Send(usize, Vec<Outgoing>, Vec<usize>),
    Inspect(pass_runtime::Task<Cargo>),
    #[expect(clippy::vec_box, reason = "shares move between tasks")]
    Commit(Vec<Box<Share>>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Running,
    /// Asked to stop, while the rings still take frames.
    Closing,
    Draining,
}

#[expect(clippy::vec_box, reason = "shares move between tasks")]
pub(crate) struct Board {
    pub bank: Option<Arc<Bank>>,
    pub traffic: Traffic,
    pub pipeline: Pipeline<Cargo>,
    pub workers: Vec<WorkerReport>,
    pub function_alerts: u64,
    /// How many workers wait on the condition variable, and whether one watches the rings.
    pub sleepers: usize,
    pub is_watched: bool,
    /// How many tasks the workers have taken.
    pub turns: u64,
    rings: Vec<Readiness>,
    is_receiving: bool,
    is_sending: [bool; 2],
    is_committing: bool,
    /// Puts the shares of each index back in order for commit.
    confirmed: Vec<Lane<(), Box<Share>>>,
    committable: Vec<Box<Share>>,
    spare: Vec<Box<Share>>,
    /// Shares between the inbox and the end of commit, by class.
    in_flight: [usize; 2],
    /// By worker: it has taken on mice since it last did something for an elephant.
    owes_elephants: Vec<bool>,
    next_tick: u64,
    phase: Phase,
}

fn class_of(share: &Share) -> Class {
    if share.is_urgent { Class::Mouse } else { Class::Elephant }
}

impl Board {
    pub fn new(runtime: &Runtime, config: Config, rings: Vec<Readiness>, is_inline: bool) -> Self {
        let workers = runtime.config.workers;
        Self {
            bank: None,
            traffic: Traffic::new(config, is_inline),
            pipeline: runtime.pipeline(),
            workers: vec![WorkerReport::default(); workers],
            function_alerts: 0,
            sleepers: 0,
            is_watched: false,
            turns: 0,
            rings,
            is_receiving: false,
            is_sending: [false; 2],
            is_committing: false,
            confirmed: (0..SHARES).map(|_| Lane::new(())).collect(),
            committable: Vec::new(),
            spare: Vec::new(),
            in_flight: [0; 2],
            owes_elephants: vec![false; workers],
            next_tick: 0,
            phase: Phase::Running,
        }
    }

    pub fn stop(&mut self) {
        self.phase = self.phase.max(Phase::Closing);
    }

    pub fn is_stopping(&self) -> bool {
        self.phase > Phase::Running
    }

    fn is_drained(&self) -> bool {
        self.phase == Phase::Draining
            && !(self.is_receiving || self.has_frames_to_receive())
            && self.traffic.is_empty()
            && self.in_flight == [0; 2]
    }

    pub fn is_finished(&self) -> bool {
        let has_flows = || (0..SHARES).any(|index| self.pipeline.has_flows(index));
        (self.is_stopping() && self.bank.is_none()) || (self.is_drained() && !has_flows())
    }

    /// Whether somebody has to sleep on the rings.
    pub fn needs_watching(&self) -> bool {
        self.bank.is_some() && !self.is_receiving && !self.is_watched
    }

    pub fn until_tick(&self, now: u64) -> u64 {
        self.next_tick.saturating_sub(now)
    }

    fn has_frames_to_receive(&self) -> bool {
        self.rings.iter().any(Readiness::has_frames)
    }

    fn sendable(&self) -> impl Iterator<Item = usize> {
        let outboxes = self.traffic.outboxes.iter().enumerate();
        outboxes
            .filter(|&(port, it)| !it.is_empty() && !self.is_sending[port])
            .map(|(port, _)| port)
    }

    pub fn has_frames_to_send(&self) -> bool {
        self.sendable().next().is_some()
    }

    /// Whether another worker would find enough to do, now that one has taken `task`.
    pub fn is_worth_waking(&self, task: &Task) -> bool {
        let outboxes = &self.traffic.outboxes;
        let is_long = match task {
            Task::Inspect(task) => !task.share().is_urgent,
            Task::Send(_, frames, _) => frames.len() > 8,
            Task::Receive(_) | Task::Commit(_) => false,
        };
        (is_long && self.needs_watching())
            || self.pipeline.has_tasks(false)
            || self.sendable().any(|port| outboxes[port].cost() >= WORTH_WAKING)
            || (self.traffic.inbox.cost() >= WORTH_WAKING && self.gatherable().is_some())
    }

    /// The ports come first, but no worker receives twice in a row while there is other work, so a
    /// flood cannot keep the device from forwarding. Mice come next, and elephants get a task for
    /// each batch of mice.
    pub fn take(&mut self, worker: usize, has_just_received: bool, now: u64) -> Option<Task> {
        self.bank.as_ref()?;
        let task = (if has_just_received { None } else { self.receive(now) })
            .or_else(|| self.commit())
            .or_else(|| self.send(Class::Mouse))
            .or_else(|| self.serve_mice(worker, now))
            .or_else(|| self.send(Class::Elephant))
            .or_else(|| self.serve_elephants(worker, now))
            .or_else(|| self.pipeline.any_task(true).map(Task::Inspect))
            .or_else(|| self.send(Class::Mouse))
            .or_else(|| self.receive(now))
            .or_else(|| self.flush(worker));
        self.turns += u64::from(task.is_some());
        task
    }

    /// For the warden, which stands in at the ports while every worker is held up.
    pub fn take_port_task(&mut self, now: u64) -> Option<Task> {
        self.send(Class::Elephant).or_else(|| self.receive(now))
    }

    fn receive(&mut self, now: u64) -> Option<Task> {
        let (is_tick, closes) = (now >= self.next_tick, self.phase == Phase::Closing);
        if self.is_receiving || !(is_tick || closes || self.has_frames_to_receive()) {
            return None;
        }
        let (bank, notices) = (self.bank.clone()?, std::mem::take(&mut self.traffic.notices));
        self.is_receiving = true;
        let (frames, log) = Default::default();
        Some(Task::Receive(Visit { bank, notices, is_tick, closes, frames, log }))
    }

    /// With `Mouse`, only to a port where mice are next.
    fn send(&mut self, at_most: Class) -> Option<Task> {
        let next = |port: usize| Some((port, self.traffic.outboxes[port].next_class()?));
        let is_due = |&(_, class): &(usize, Class)| class == Class::Mouse || at_most == class;
        // The shorter queue first: it is mostly the acknowledgements of the longer.
        let ports = self.sendable().filter_map(next).filter(is_due);
        let (port, class) = ports.min_by_key(|&(port, _)| self.traffic.outboxes[port].cost())?;
        let mut frames = Vec::new();
        self.traffic.outboxes[port].pop(class, SENT, |frame| {
            frames.push(frame);
            true
        });
        self.is_sending[port] = true;
        Some(Task::Send(port, frames, Vec::new()))
    }

    fn commit(&mut self) -> Option<Task> {
        if self.is_committing || self.committable.is_empty() {
            return None;
        }
        self.is_committing = true;
        Some(Task::Commit(std::mem::take(&mut self.committable)))
    }

    /// Few shares are in flight, so that frames wait where the order can still be chosen. Mice
    /// have room of their own.
    fn has_room(&self, class: Class) -> bool {
        let workers = self.workers.len();
        self.in_flight[class as usize] < [SHARES * workers, workers + 1][class as usize]
    }

    fn gatherable(&self) -> Option<Class> {
        self.traffic.inbox.next_class().filter(|&class| self.has_room(class))
    }

    fn serve_mice(&mut self, worker: usize, now: u64) -> Option<Task> {
        let elephants_wait = self.pipeline.has_tasks(false) || self.send_is_behind();
        let may_gather = !(self.owes_elephants[worker] && elephants_wait);
        let own = self.pipeline.own_task(worker, true);
        if own.is_none() && may_gather && self.gatherable() == Some(Class::Mouse) {
            self.owes_elephants[worker] = true;
            self.gather(Class::Mouse, worker, now);
        }
        own.or_else(|| self.pipeline.own_task(worker, true)).map(Task::Inspect)
    }

    fn send_is_behind(&self) -> bool {
        self.sendable().any(|port| self.traffic.outboxes[port].has(Class::Elephant))
    }

    /// The worker's own work first, then new input, and only then another worker's.
    fn serve_elephants(&mut self, worker: usize, now: u64) -> Option<Task> {
        self.owes_elephants[worker] = false;
        let own = self.pipeline.own_task(worker, false);
        if own.is_none()
            && self.traffic.inbox.has(Class::Elephant)
            && self.has_room(Class::Elephant)
        {
            self.gather(Class::Elephant, worker, now);
        }
        let task = own.or_else(|| self.pipeline.own_task(worker, false));
        task.or_else(|| self.pipeline.any_task(false)).map(Task::Inspect)
    }

    fn gather(&mut self, class: Class, worker: usize, now: u64) {
        let (mut shares, spare) = (Vec::<Box<Share>>::new(), &mut self.spare);
        let mut open = [usize::MAX; SHARES];
        self.traffic.gather(class, GATHERED[class as usize], now, |parcel| {
            let (index, bank) = (share_of(parcel.bound()), &parcel.frame.bank);
            if shares.get(open[index]).is_none_or(|share| !std::ptr::eq(share.bank(), &**bank)) {
                open[index] = shares.len();
                shares.push(blank(spare, index, Errand::Track, bank));
            }
            shares[open[index]].cargo.parcels.push(parcel);
        });
        self.traffic.release();
        shares.into_iter().for_each(|share| self.enter(share, class, worker));
    }

    fn enter(&mut self, mut share: Box<Share>, class: Class, worker: usize) {
        share.is_urgent = class == Class::Mouse;
        self.in_flight[class as usize] += 1;
        self.confirmed[share.index].book(self.pipeline.enter(share, worker));
    }

    fn send_on_errand(&mut self, errand: Errand, now: pass_decode::Time, worker: usize) {
        let Some(bank) = self.bank.clone() else { return };
        for index in 0..SHARES {
            if self.pipeline.has_flows(index) {
                let mut share = blank(&mut self.spare, index, errand, &bank);
                share.work.now = now;
                self.enter(share, Class::Mouse, worker);
            }
        }
    }

    /// Once the last frame has left, inspects what the flows still hold.
    fn flush(&mut self, worker: usize) -> Option<Task> {
        self.is_drained().then(|| self.send_on_errand(Errand::Drain, 0, worker))?;
        self.pipeline.own_task(worker, true).map(Task::Inspect)
    }

    pub fn complete(&mut self, task: Task, worker: usize, now: u64) {
        match task {
            Task::Receive(visit) => {
                self.is_receiving = false;
                if visit.closes {
                    self.phase = Phase::Draining;
                }
                if visit.is_tick {
                    self.tick(worker, now);
                }
                visit.frames.into_iter().for_each(|frame| self.traffic.admit(frame, now));
            }
            Task::Send(port, frames, refused) => {
                self.is_sending[port] = false;
                for (index, frame) in frames.into_iter().enumerate() {
                    self.traffic.note_sent(frame, refused.contains(&index));
                }
            }
            Task::Inspect(task) => {
                if let Some(share) = self.pipeline.complete(task, worker) {
                    self.line_up(share);
                }
            }
            Task::Commit(shares) => {
                self.is_committing = false;
                shares.into_iter().for_each(|share| self.pass_on_verdicts(share));
            }
        }
        self.traffic.release();
    }

    fn tick(&mut self, worker: usize, now: u64) {
        self.next_tick = now + TICK;
        self.traffic.tidy();
        // A flow must not time out ahead of a packet of its own that is still in the inbox.
        if self.traffic.inbox.is_empty() && self.has_room(Class::Mouse) {
            self.send_on_errand(Errand::Expire, wall_clock(), worker);
        }
    }

    fn line_up(&mut self, share: Box<Share>) {
        let lane = &mut self.confirmed[share.index];
        lane.arrive(share.turn, share);
        while let Some(((), share)) = lane.start() {
            self.committable.push(share);
            lane.give_back(());
        }
    }

    fn pass_on_verdicts(&mut self, mut share: Box<Share>) {
        let Cargo { parcels, judgements } = &mut share.cargo;
        for (parcel, judgement) in parcels.drain(..).zip(judgements.drain(..)) {
            self.traffic.judge(parcel.receipt(), judgement);
            self.traffic.let_go(parcel.frame);
        }
        self.in_flight[class_of(&share) as usize] -= 1;
        self.spare.push(share);
    }
}

#[expect(clippy::vec_box, reason = "shares move between tasks")]
fn blank(
    spare: &mut Vec<Box<Share>>,
    index: usize,
    errand: Errand,
    bank: &Arc<Bank>,
) -> Box<Share> {
    let mut share = spare.pop().unwrap_or_default();
    (share.index, share.errand, share.bank) = (index, errand, Some(bank.clone()));
    share
}
