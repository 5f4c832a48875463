//! A live device: the runtime between two interfaces, or behind one.
//!
//! ```text
//! receive ▶ credits ─┬───────────────────────────────────▶ reorder ▶ fair queue ▶ send
//!                    └▶ fair queue ▶ pipeline ▶ commit ─verdict─┘
//! ```
//!
//! `receive` empties the rings at once and has the soft target rule on each `frame`, so frames wait
//! in `traffic`, where it is known whose they are, and not in a ring. They become the `cargo` of
//! `shares`, and the `board` hands the `crew` its tasks. Alerts leave through the `log`.

mod board;
mod cargo;
mod crew;
mod frame;
mod log;
mod receive;
mod shares;
mod traffic;

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use board::Board;
pub use log::Log;
use pass_arena::Pool;
use pass_ids::Committer;
use pass_protocol::DropReason;
use pass_runtime::{Bank, Payer, Report, Runtime};
use pass_wire::{Receiver, Sender, Sleeper};
use receive::Intake;

pass_counters::counters! {
    /// What a live device lost that is no packet.
    pub enum Skip {
        Records => "log.lost_records", "records could not be written to eve.json",
            "see the error above: the disk may be full or too slow";
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// How long a frame waits for its verdicts.
    pub deadline: Duration,
    /// For the frames that are in the device.
    pub memory: usize,
}

pub enum Ports {
    /// Inside, then outside.
    Inline([(Receiver, Sender); 2]),
    Passive(Receiver),
}

/// Of its locks, none is taken while another is held.
pub struct Device {
    pub runtime: Runtime,
    pub log: Log,
    config: Config,
    board: Mutex<Board>,
    /// The board gives each of these three to one task at a time. Only a report contends for them.
    intake: Mutex<Intake>,
    committer: Mutex<Committer>,
    senders: Vec<Mutex<Sender>>,
    pool: Pool,
    /// One idle worker watches the rings in `sleeper`, and the others wait for `wake`.
    sleeper: Sleeper,
    wake: Condvar,
    started: Instant,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl Device {
    /// It reads no frame until the first [`Self::flip`].
    pub fn new(runtime: Runtime, config: Config, ports: Ports, log: Log) -> io::Result<Arc<Self>> {
        let (receivers, senders): (Vec<_>, Vec<_>) = match ports {
            Ports::Inline(ports) => ports.into_iter().unzip(),
            Ports::Passive(receiver) => (vec![receiver], Vec::new()),
        };
        let (rings, is_inline) = (receivers.iter().map(Receiver::readiness), !senders.is_empty());
        let rings: Vec<_> = rings.collect();
        Ok(Arc::new(Self {
            sleeper: Sleeper::new(&rings)?,
            board: Mutex::new(Board::new(&runtime, config, rings, is_inline)),
            intake: Mutex::new(Intake::new(receivers, runtime.target(), is_inline)),
            committer: Mutex::new(Committer::new()),
            senders: senders.into_iter().map(Mutex::new).collect(),
            pool: runtime.pool(16 << 20),
            wake: Condvar::new(),
            started: Instant::now(),
            runtime,
            config,
            log,
        }))
    }

    pub fn is_inline(&self) -> bool {
        !self.senders.is_empty()
    }

    /// Forwards until [`Self::stop`], and until every frame that has come in by then is settled.
    pub fn run(self: &Arc<Self>) -> io::Result<()> {
        thread::scope(|scope| {
            let named = |name| thread::Builder::new().name(name);
            let warden = named("warden".into()).spawn_scoped(scope, || self.keep_watch())?;
            let spawn = |number| {
                named(format!("worker-{number}")).spawn_scoped(scope, move || self.work(number))
            };
            let others: io::Result<Vec<_>> = (1..self.runtime.config.workers).map(spawn).collect();
            if others.is_err() {
                self.stop();
            }
            self.work(0);
            warden.thread().unpark();
            others.map(drop)
        })?;
        lock(&self.intake).target.finish();
        Ok(())
    }

    pub fn stop(&self) {
        lock(&self.board).stop();
        self.wake_all();
    }

    pub fn bank(&self) -> Option<Arc<Bank>> {
        lock(&self.board).bank.clone()
    }

    /// Frames that are read from now on meet `bank`. Returns the one that the others still hold.
    pub fn flip(&self, bank: Arc<Bank>) -> Option<Arc<Bank>> {
        let heirs = bank.heirs();
        let mut board = lock(&self.board);
        board.traffic.ledger.close_accounts(&heirs);
        let old = board.bank.replace(bank);
        drop(board);
        self.wake_all();
        old
    }

    pub fn report(&self) -> Report {
        let mut report = Report { functions: self.runtime.host.status(), ..Report::default() };
        let lost = {
            let mut intake = lock(&self.intake);
            report.add_target(&intake.target);
            intake.lost()
        };
        let (mut ledger, bank) = {
            let board = lock(&self.board);
            report.add_pipeline(&board.shares.pipeline, board.workers.clone());
            report.late_verdicts = board.traffic.late_verdicts;
            report.function_alerts = board.function_alerts;
            (board.traffic.ledger.clone(), board.bank.clone())
        };
        report.add_committer(&lock(&self.committer));
        // Nobody has read these frames, so it is not known whose they were.
        let unread = ledger.of(Payer::default());
        unread.packets += lost;
        unread.dropped.add(DropReason::Ring, lost);
        bank.inspect(|bank| report.add_ledger(&ledger, bank));
        report.not_inspected.extend(self.log.skipped().raised());
        report
    }

    /// Nanoseconds, by a clock that is never set.
    fn now(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }
}
