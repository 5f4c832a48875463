//! What there is to do on a live device, and in which order. All of it is under one lock.
//!
//! Each worker goes round: it receives, inspects some mice, commits, sends the mice, and does one
//! task for the elephants. So a mouse waits for one such task at most, and no kind of flood keeps
//! any kind of work from its turn.

use std::ops::Range;
use std::sync::Arc;

use pass_decode::clock;
use pass_reorder::Class;
use pass_runtime::{Bank, Errand, Runtime, WorkerReport};
use pass_wire::Readiness;

use crate::cargo::Cargo;
use crate::exit::Outgoing;
use crate::receive::{Haul, Visit};
use crate::shares::{Boxed, Shares};
use crate::traffic::Traffic;

/// The cost of what one task sends.
const SENT: usize = 128 << 10;
/// Less work than this is done sooner than a sleeping worker wakes.
const WORTH_WAKING: usize = 24 << 10;
const LONG_SEND: usize = 8;
const TICK: u64 = 1_000_000_000;

pub(crate) enum Task {
    Receive(Visit),
    /// To a port. The indexes are of the frames that it refused.
    Send(usize, Vec<Outgoing>, Vec<usize>),
    Inspect(pass_runtime::Task<Cargo>),
    Commit(Vec<Boxed>),
}

#[derive(Clone, Copy)]
enum Step {
    Receive,
    Inspect(Class),
    Commit,
    Send(usize, Class),
    /// The next of [`FOR_ELEPHANTS`] that has work.
    Elephants,
}

const ROUND: [Step; 6] = [
    Step::Receive,
    Step::Inspect(Class::Mouse),
    Step::Commit,
    Step::Send(0, Class::Mouse),
    Step::Send(1, Class::Mouse),
    Step::Elephants,
];
const FOR_ELEPHANTS: [Step; 3] = [
    Step::Inspect(Class::Elephant),
    Step::Send(0, Class::Elephant),
    Step::Send(1, Class::Elephant),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Running,
    /// Asked to stop, while the rings still take frames.
    Closing,
    Draining,
}

pub(crate) struct Board {
    pub bank: Option<Arc<Bank>>,
    /// Only behind a hardware target, whose frames may have its epoch before the flip.
    pub prepared: Option<Arc<Bank>>,
    /// The tag of a barrier that has yet to come back from that target.
    pub barrier: Option<u16>,
    pub traffic: Traffic,
    pub shares: Shares,
    pub workers: Vec<WorkerReport>,
    pub function_alerts: u64,
    /// How many workers wait on the condition variable, and whether one watches the rings.
    pub sleepers: usize,
    pub is_watched: bool,
    /// How many tasks the workers have taken.
    pub turns: u64,
    rings: Vec<Readiness>,
    is_receiving: bool,
    /// The front has frames that wait for their ruling.
    is_front_busy: bool,
    is_sending: [bool; 2],
    is_committing: bool,
    /// By worker, where it is in [`ROUND`] and in [`FOR_ELEPHANTS`].
    places: Vec<[usize; 2]>,
    next_tick: u64,
    /// From one heartbeat to the next, if a target needs them.
    beat: Option<u64>,
    next_beat: u64,
    /// When frames that wait in the front are due.
    next_visit: u64,
    phase: Phase,
}

impl Board {
    pub fn new(
        runtime: &Runtime,
        traffic: Traffic,
        rings: Vec<Readiness>,
        beat: Option<u64>,
    ) -> Self {
        let workers = runtime.config.workers;
        Self {
            bank: None,
            prepared: None,
            barrier: None,
            traffic,
            shares: Shares::new(runtime),
            workers: vec![WorkerReport::default(); workers],
            function_alerts: 0,
            sleepers: 0,
            is_watched: false,
            turns: 0,
            rings,
            is_receiving: false,
            is_front_busy: false,
            is_sending: [false; 2],
            is_committing: false,
            places: vec![[0; 2]; workers],
            next_tick: 0,
            beat,
            next_beat: beat.map_or(u64::MAX, |_| 0),
            next_visit: u64::MAX,
            phase: Phase::Running,
        }
    }

    /// The running bank or, before the first flip, one that a hardware target may already use.
    pub fn any_bank(&self) -> Option<&Arc<Bank>> {
        self.bank.as_ref().or(self.prepared.as_ref())
    }

    /// It goes with the next heartbeat, which is now due, and with each until it has come back.
    pub fn ask_for_barrier(&mut self, tag: u16) {
        (self.barrier, self.next_beat) = (Some(tag), 0);
    }

    pub fn stop(&mut self) {
        self.phase = self.phase.max(Phase::Closing);
    }

    pub fn is_stopping(&self) -> bool {
        self.phase > Phase::Running
    }

    fn is_drained(&self) -> bool {
        self.phase == Phase::Draining
            && !(self.is_receiving || self.is_front_busy || self.has_frames_to_receive())
            && self.traffic.is_empty()
            && self.shares.is_idle()
    }

    pub fn is_finished(&self) -> bool {
        (self.is_stopping() && self.any_bank().is_none())
            || (self.is_drained() && !self.shares.has_flows())
    }

    /// Whether somebody has to sleep on the rings.
    pub fn needs_watching(&self) -> bool {
        self.any_bank().is_some() && !self.is_receiving && !self.is_watched
    }

    pub fn until_tick(&self, now: u64) -> u64 {
        self.next_tick.min(self.next_beat).min(self.next_visit).saturating_sub(now)
    }

    fn has_frames_to_receive(&self) -> bool {
        self.rings.iter().any(Readiness::has_frames) && !self.traffic.is_clogged()
    }

    /// The cost of what waits for ports that nobody is sending to.
    pub fn unsent(&self) -> usize {
        let ports = self.traffic.outboxes.iter().zip(self.is_sending);
        ports.filter(|&(_, is_sending)| !is_sending).map(|(outbox, _)| outbox.cost()).sum()
    }

    /// Whether another worker would find enough to do, now that one has taken `task`.
    pub fn is_worth_waking(&self, task: &Task) -> bool {
        let inbox = &self.traffic.inbox;
        let is_long = match task {
            Task::Inspect(task) => !task.share().is_urgent,
            Task::Send(_, frames, _) => frames.len() > LONG_SEND,
            Task::Receive(_) | Task::Commit(_) => false,
        };
        let may_gather = || inbox.next_class().is_some_and(|class| self.shares.has_room(class));
        (is_long && self.needs_watching())
            || self.shares.pipeline.has_tasks(false)
            || self.unsent() >= WORTH_WAKING
            || (inbox.cost() >= WORTH_WAKING && may_gather())
    }

    pub fn take(&mut self, worker: usize, now: u64) -> Option<Task> {
        self.any_bank()?;
        let task = (self.shares.pipeline.own_task(worker, true).map(Task::Inspect))
            .or_else(|| self.go_round(&ROUND, 0, worker, now))
            .or_else(|| self.shares.pipeline.any_task(true).map(Task::Inspect))
            .or_else(|| self.send_any())
            .or_else(|| self.flush(worker));
        match task {
            Some(_) => self.turns += 1,
            None => self.places[worker][0] = 0,
        }
        task
    }

    /// For the warden, which stands in at the ports while every worker is held up.
    pub fn take_port_task(&mut self, now: u64) -> Option<Task> {
        self.send_any().or_else(|| self.receive(now))
    }

    fn go_round(&mut self, steps: &[Step], level: usize, worker: usize, now: u64) -> Option<Task> {
        (0..steps.len()).find_map(|_| {
            let place = &mut self.places[worker][level];
            match steps[std::mem::replace(place, (*place + 1) % steps.len())] {
                Step::Receive => self.receive(now),
                Step::Inspect(class) => self.inspect(class, worker, now).map(Task::Inspect),
                Step::Commit => self.commit(),
                Step::Send(port, class) => self.send(port, class),
                Step::Elephants => self.go_round(&FOR_ELEPHANTS, 1, worker, now),
            }
        })
    }

    fn receive(&mut self, now: u64) -> Option<Task> {
        let (is_tick, closes) = (now >= self.next_tick, self.phase == Phase::Closing);
        let is_beat = now >= self.next_beat;
        let is_awaited = now >= self.next_visit || !self.traffic.postponed.is_empty();
        let is_due = is_tick || is_beat || closes || is_awaited;
        if self.is_receiving || !(is_due || self.has_frames_to_receive()) {
            return None;
        }
        let bank = self.any_bank()?.clone();
        self.is_receiving = true;
        if let Some(beat) = self.beat.filter(|_| is_beat) {
            self.next_beat = now + beat;
        }
        Some(Task::Receive(Visit {
            bank,
            prepared: self.prepared.clone(),
            notices: std::mem::take(&mut self.traffic.notices),
            postponed: std::mem::take(&mut self.traffic.postponed),
            is_tick,
            is_beat,
            closes,
            barrier: self.barrier,
            haul: Haul::default(),
        }))
    }

    /// The worker's own work first, then new input, and only then another worker's.
    fn inspect(
        &mut self,
        class: Class,
        worker: usize,
        now: u64,
    ) -> Option<pass_runtime::Task<Cargo>> {
        let (shares, is_urgent) = (&mut self.shares, class == Class::Mouse);
        let own = shares.pipeline.own_task(worker, is_urgent);
        if own.is_none() && self.traffic.inbox.is_due(class) && shares.has_room(class) {
            shares.gather(&mut self.traffic, class, worker, now);
        }
        let task = own.or_else(|| shares.pipeline.own_task(worker, is_urgent));
        task.or_else(|| shares.pipeline.any_task(is_urgent))
    }

    fn commit(&mut self) -> Option<Task> {
        if self.is_committing || self.shares.confirmed.is_empty() {
            return None;
        }
        self.is_committing = true;
        Some(Task::Commit(std::mem::take(&mut self.shares.confirmed)))
    }

    fn send(&mut self, port: usize, class: Class) -> Option<Task> {
        let outbox = self.traffic.outboxes.get_mut(port)?;
        if self.is_sending[port] || !outbox.is_due(class) {
            return None;
        }
        let mut frames = Vec::new();
        outbox.pop(class, SENT, |frame, cost| {
            frames.push(frame);
            cost
        });
        self.is_sending[port] = true;
        Some(Task::Send(port, frames, Vec::new()))
    }

    fn send_any(&mut self) -> Option<Task> {
        (0..self.traffic.outboxes.len())
            .find_map(|port| self.send(port, self.traffic.outboxes[port].next_class()?))
    }

    /// Once the last frame has left, inspects what the flows still hold.
    fn flush(&mut self, worker: usize) -> Option<Task> {
        let bank = self.any_bank().filter(|_| self.is_drained())?.clone();
        self.shares.send_on_errand(Errand::Drain, &bank, clock::now(), worker);
        self.shares.pipeline.own_task(worker, true).map(Task::Inspect)
    }

    /// `time` is when the task ran.
    pub fn complete(&mut self, task: Task, worker: usize, time: Range<u64>) {
        let now = time.end;
        let traffic = &mut self.traffic;
        match task {
            Task::Receive(visit) => {
                self.is_receiving = false;
                if visit.closes {
                    self.phase = Phase::Draining;
                }
                self.is_front_busy = visit.haul.is_incomplete;
                self.next_visit = visit.haul.due_in.map_or(u64::MAX, |wait| now + wait);
                self.barrier.take_if(|tag| Some(*tag) == visit.haul.barrier);
                visit.postponed.into_iter().for_each(|it| traffic.judge(it.0, it.1));
                visit.haul.frames.into_iter().for_each(|frame| traffic.admit(frame, now));
                if visit.is_tick {
                    self.tick(&visit.bank, worker, now);
                }
            }
            Task::Send(port, frames, refused) => {
                self.is_sending[port] = false;
                for (index, frame) in frames.into_iter().enumerate() {
                    traffic.note_sent(frame, refused.contains(&index));
                }
            }
            Task::Inspect(task) => self.shares.complete(task, worker, time.end - time.start),
            Task::Commit(shares) => {
                self.is_committing = false;
                shares.into_iter().for_each(|share| self.shares.retire(share, traffic));
            }
        }
        self.traffic.release();
    }

    fn tick(&mut self, bank: &Arc<Bank>, worker: usize, now: u64) {
        self.next_tick = now + TICK;
        self.traffic.tidy();
        // A flow must not time out ahead of a packet of its own that is still in the inbox.
        if self.traffic.inbox.is_empty() && self.shares.has_room(Class::Mouse) {
            self.shares.send_on_errand(Errand::Expire, bank, clock::now(), worker);
        }
    }
}
