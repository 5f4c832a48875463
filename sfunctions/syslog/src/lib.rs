//! Alerts to syslog. They wait for a thread of their own, which makes each `message` and sends it to
//! the `receiver`. So one that is slow or away costs alerts at worst, and never holds a packet up.

mod message;
mod options;
mod receiver;

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;
use std::{io, thread};

use message::Composer;
pub use options::{Address, Format, Options, facility, identity, level};
use pass_counters::Tally;
use pass_ids::alert_lines;
use receiver::Receiver;

const RETRY: Duration = Duration::from_secs(1);

pass_counters::counters! {
    pub enum Skip {
        Alerts => "syslog.lost_alerts", "alerts did not reach syslog",
            "its receiver was away or too slow, or they were too long for it";
    }
}

#[derive(Default)]
struct Queue {
    /// EVE lines. The first stays here while it is being sent.
    waiting: VecDeque<Arc<[u8]>>,
    bytes: usize,
    is_closing: bool,
    is_over: bool,
    skipped: Tally<Skip>,
}

struct Shared {
    queue: Mutex<Queue>,
    news: Condvar,
    memory: usize,
}

#[derive(Clone)]
pub struct Syslog(Arc<Shared>);

impl Syslog {
    /// `complain` hears of the first error in each run of them.
    pub fn start(
        options: &Options,
        complain: impl Fn(io::Error) + Send + 'static,
    ) -> io::Result<Self> {
        let (queue, news) = Default::default();
        let shared = Arc::new(Shared { queue, news, memory: options.memory });
        let (composer, receiver) = (Composer::new(options), Receiver::new(&options.address));
        let (theirs, sender) = (shared.clone(), thread::Builder::new().name("syslog".into()));
        sender.spawn(move || theirs.send_all(&composer, receiver, complain))?;
        Ok(Self(shared))
    }

    /// Takes the alerts among these whole lines of EVE.
    pub fn write(&self, eve: &[u8]) {
        let alerts: Vec<Arc<[u8]>> = alert_lines(eve).map(Arc::from).collect();
        if alerts.is_empty() {
            return;
        }
        let mut queue = self.0.lock();
        for alert in alerts {
            if queue.is_over || queue.bytes + alert.len() > self.0.memory {
                queue.skipped.add(Skip::Alerts, 1);
            } else {
                queue.bytes += alert.len();
                queue.waiting.push_back(alert);
            }
        }
        self.0.news.notify_all();
    }

    /// Returns once all is sent, the receiver has failed or `patience` is used up. The thread is not
    /// joined, since nothing can end its wait for a receiver that does not read.
    pub fn close(&self, patience: Duration) {
        let mut queue = self.0.lock();
        queue.is_closing = true;
        self.0.news.notify_all();
        let is_sending = |queue: &mut Queue| !queue.waiting.is_empty();
        let waited = self.0.news.wait_timeout_while(queue, patience, is_sending);
        waited.expect("no holder panics").0.give_up();
    }

    pub fn skipped(&self) -> Tally<Skip> {
        self.0.lock().skipped.clone()
    }
}

impl Queue {
    fn give_up(&mut self) {
        self.skipped.add(Skip::Alerts, self.waiting.len() as u64);
        (self.waiting, self.bytes, self.is_over) = (VecDeque::new(), 0, true);
    }

    fn finish_first(&mut self, was_sent: bool) {
        if let Some(alert) = self.waiting.pop_front() {
            self.bytes -= alert.len();
            self.skipped.add(Skip::Alerts, u64::from(!was_sent));
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().expect("no holder panics")
    }

    fn send_all(&self, composer: &Composer, mut receiver: Receiver, complain: impl Fn(io::Error)) {
        // Over UDP, every other send to nobody succeeds. So it takes two to end a run of errors.
        let mut successes = 2_u8;
        while let Some((alert, is_last_try)) = self.next() {
            let Some(message) = composer.compose(&alert) else {
                self.settle(|queue| queue.finish_first(false));
                continue;
            };
            let Err(failure) = receiver.send(&message) else {
                successes = successes.saturating_add(1);
                self.settle(|queue| queue.finish_first(true));
                continue;
            };
            if std::mem::take(&mut successes) >= 2 {
                complain(failure.error);
            }
            self.lock().skipped.add(Skip::Alerts, failure.has_lost_earlier.into());
            if failure.is_too_long {
                self.settle(|queue| queue.finish_first(false));
            } else if is_last_try {
                self.settle(Queue::give_up);
            } else {
                drop(self.news.wait_timeout_while(self.lock(), RETRY, |queue| !queue.is_closing));
            }
        }
    }

    /// The first alert, and whether the log is being closed.
    fn next(&self) -> Option<(Arc<[u8]>, bool)> {
        let is_idle = |queue: &mut Queue| queue.waiting.is_empty() && !queue.is_closing;
        let queue = self.news.wait_while(self.lock(), is_idle).expect("no holder panics");
        Some((queue.waiting.front()?.clone(), queue.is_closing))
    }

    fn settle(&self, change: impl FnOnce(&mut Queue)) {
        let mut queue = self.lock();
        change(&mut queue);
        if queue.is_closing {
            self.news.notify_all();
        }
    }
}
