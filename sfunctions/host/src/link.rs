//! One connection to a function: what it has been sent, and still owes.

use std::collections::VecDeque;
use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use pass_protocol::Owner;
use pass_ring::Sender;
use pass_ring::message::{self, Request};

use crate::tables::RuleId;
use crate::ticket::{Sent, Ticket};

/// Of unanswered jobs. A tenant may have as much as is still free, so half at most.
const MOST_PENDING_BYTES: u64 = 64 << 20;
/// Packets without a job wait too, and only a function that all but hangs collects this many.
const MOST_SEATS: usize = 512 << 10;

pub(crate) enum Owed {
    Rule(RuleId),
    Ticket(Ticket),
}

pub(crate) enum Failure {
    HungUp,
    Hung,
    Violation(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Violation(error)
    }
}

pub(crate) struct Link {
    sender: Sender,
    socket: Arc<UnixStream>,
    /// In the order of the answers to come.
    pub owed: VecDeque<Owed>,
    pub refusals: HashMap<RuleId, String>,
    /// The last rule that was running before the function connected, and the last it has answered.
    pub inherited: RuleId,
    pub answered: RuleId,
    pending: HashMap<Owner, u64>,
    all_pending: u64,
    seats: usize,
    /// When it last answered, or began to owe.
    pub heard: Instant,
    /// The link's thread has no timer running.
    is_idle: bool,
}

impl Link {
    pub fn new(sender: Sender, socket: Arc<UnixStream>) -> Self {
        Self {
            sender,
            socket,
            owed: VecDeque::new(),
            refusals: HashMap::default(),
            inherited: 0,
            answered: 0,
            pending: HashMap::default(),
            all_pending: 0,
            seats: 0,
            heard: Instant::now(),
            is_idle: false,
        }
    }

    pub fn push(&mut self, request: &Request) {
        self.sender.push(request);
    }

    /// The link's thread flushes too, and cuts off a function whose ring is broken.
    pub fn flush(&mut self) {
        if self.sender.flush().is_err() {
            self.sender.wake_receiver();
        }
    }

    pub fn add_rule(&mut self, rule: &message::Rule) {
        self.push(&Request::AddRule(rule.clone()));
        self.expect(Owed::Rule(rule.id));
    }

    pub fn expect(&mut self, owed: Owed) {
        if self.owed.is_empty() {
            self.heard = Instant::now();
        }
        if let Owed::Ticket(ticket) = &owed {
            self.seats += ticket.seats.len();
        }
        self.owed.push_back(owed);
        if std::mem::take(&mut self.is_idle) {
            self.sender.wake_receiver();
        }
    }

    /// The oldest ticket, if it lacks no answer.
    pub fn take_complete(&mut self) -> Option<Ticket> {
        let is_complete = |owed: &mut Owed| matches!(owed, Owed::Ticket(t) if t.jobs.is_empty());
        let Owed::Ticket(ticket) = self.owed.pop_front_if(is_complete)? else { return None };
        self.seats -= ticket.seats.len();
        Some(ticket)
    }

    pub fn is_crowded(&self) -> bool {
        self.all_pending > MOST_PENDING_BYTES / 2 || self.seats > MOST_SEATS / 2
    }

    pub fn has_room_for(&self, job: &Sent) -> bool {
        let own = self.pending.get(&job.owner).copied().unwrap_or(0);
        own + self.all_pending + job.cost() <= MOST_PENDING_BYTES
    }

    pub fn charge(&mut self, job: &Sent) {
        *self.pending.entry(job.owner).or_default() += job.cost();
        self.all_pending += job.cost();
    }

    pub fn refund(&mut self, job: &Sent) {
        *self.pending.entry(job.owner).or_default() -= job.cost();
        self.all_pending -= job.cost();
        if self.all_pending == 0 {
            self.pending.clear();
        }
    }

    /// How long the link's thread may sleep. Its timer outlasts the last answer, so that steady
    /// traffic need not wake it to start one.
    pub fn patience(&mut self, hang_after: Duration) -> Result<Option<Duration>, Failure> {
        self.sender.flush()?;
        let left = hang_after.checked_sub(self.heard.elapsed());
        if self.seats > MOST_SEATS || (left.is_none() && !self.owed.is_empty()) {
            return Err(Failure::Hung);
        }
        self.is_idle = left.is_none();
        Ok(left)
    }

    pub fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
