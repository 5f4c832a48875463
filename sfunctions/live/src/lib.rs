//! A live device: the runtime between two interfaces, behind one, on netfilter's queues, or behind a hardware target.
//!
//! ```text
//! receive ▶ credits ─┬───────────────────────────────────▶ reorder ▶ fair queue ▶ send
//!                    └▶ fair queue ▶ pipeline ▶ commit ─verdict─┘
//! ```
//!
//! `receive` empties the rings at once, and gets a ruling on each `frame`: from the soft target if the
//! device has its own `ports`, else over the `link`. So frames wait in `traffic`, where it is known whose
//! they are, and not in a ring. They become the `cargo` of `shares`, and the `board` hands the `crew` its
//! tasks. Each frame leaves by its `exit` and that one's `outlet`, and alerts leave through the `log`.

mod board;
mod cargo;
mod crew;
mod exit;
mod frame;
mod link;
mod log;
mod outlet;
mod ports;
mod receive;
mod shares;
mod traffic;

use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use board::Board;
use link::Link;
pub use log::{Log, LogFiles};
use outlet::Outlet;
use pass_arena::Pool;
use pass_decode::clock;
use pass_ids::Committer;
use pass_protocol::{DropReason, Uninspected};
use pass_runtime::{Bank, Payer, Report, Runtime};
use pass_wire::{Hardware, Lease, Queues, Readiness, Receiver, Sender, Sleeper, Verdicts};
use ports::{Inlet, OwnPorts};
use receive::Front;
use traffic::Traffic;

/// A hardware target hears from the engine at least this often, and four times within a deadline.
const LONGEST_SILENCE: Duration = Duration::from_millis(100);
const LONGEST_BARRIER: Duration = Duration::from_secs(1);
const RENEWALS_IN_A_TERM: u32 = 8;
/// How many flows are listed while the front waits.
const ROSTER_STRIDE: usize = 512;

pass_counters::counters! {
    /// What a live device lost that is no packet.
    pub enum Skip {
        Records => "log.lost_records", "records could not be written to eve.json",
            "see the error above: the disk may be full or too slow";
        Verdicts => "nfq.refused_verdicts", "verdicts came after the kernel had dropped their packets, as it does when an interface goes down", "";
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// How long a frame waits for its verdicts.
    pub deadline: Duration,
    /// For the frames that are in the device.
    pub memory: usize,
}

impl Config {
    /// Half of the longest silence, which leaves the warden time to stand in.
    fn beat(&self) -> Duration {
        LONGEST_SILENCE.min(self.deadline / 4) / 2
    }
}

pub enum Ports {
    /// Inside, then outside, and the lease on them if there is a watchdog.
    Inline([(Receiver, Sender); 2], Option<Arc<Lease>>),
    Passive(Receiver),
    Link(pass_wire::Link),
    Queues(Box<(Queues, Verdicts)>),
}

impl Ports {
    fn hardware(&self) -> Option<Hardware> {
        if let Self::Link(link) = self { Some(link.hardware) } else { None }
    }

    fn readiness(&self) -> Vec<Readiness> {
        match self {
            Self::Inline(ports, _) => ports.iter().map(|port| port.0.readiness()).collect(),
            Self::Queues(queues) => vec![queues.0.readiness()],
            Self::Passive(receiver) | Self::Link(pass_wire::Link { receiver, .. }) => {
                vec![receiver.readiness()]
            }
        }
    }
}

/// Of its locks, none is taken while another is held.
pub struct Device {
    pub runtime: Runtime,
    pub log: Log,
    config: Config,
    is_behind_hardware: bool,
    lease: Option<Arc<Lease>>,
    /// From one heartbeat to the next, behind a hardware target or under a watchdog.
    beat: Option<Duration>,
    board: Mutex<Board>,
    /// The board gives each of these three to one task at a time. Only a report contends for them.
    front: Mutex<Box<dyn Front>>,
    committer: Mutex<Committer>,
    senders: Vec<Mutex<Outlet>>,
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
    /// It reads no frame until the first [`Self::prepare`] or [`Self::flip`].
    pub fn new(runtime: Runtime, config: Config, ports: Ports, log: Log) -> io::Result<Arc<Self>> {
        let (rings, hardware) = (ports.readiness(), ports.hardware());
        let lease = if let Ports::Inline(_, lease) = &ports { lease.clone() } else { None };
        let renewal = lease.as_ref().map(|lease| lease.term() / RENEWALS_IN_A_TERM);
        let beat = hardware.map(|_| config.beat()).or(renewal);
        let (front, senders, patience): (Box<dyn Front>, _, _) = match ports {
            Ports::Inline(ports, lease) => {
                let ports = ports.map(|(receiver, sender)| (receiver, Outlet::Port(sender)));
                let (receivers, senders) = ports.into_iter().unzip();
                let mut front = OwnPorts::new(Inlet::Ports(receivers), runtime.target());
                front.lease = lease;
                (Box::new(front), senders, config.deadline)
            }
            Ports::Queues(queues) => {
                let (queues, verdicts) = *queues;
                let front = OwnPorts::new(Inlet::Queues(queues.into()), runtime.target());
                (Box::new(front), vec![Outlet::Queues(verdicts)], config.deadline)
            }
            Ports::Passive(receiver) => {
                let front = OwnPorts::new(Inlet::Ports(vec![receiver]), runtime.target());
                (Box::new(front), Vec::new(), config.deadline)
            }
            Ports::Link(pass_wire::Link { hardware, receiver, verdicts, claims }) => {
                let front =
                    Link::new(hardware, (receiver, claims), runtime.target_config(), config);
                // The engine settles a late frame before the target does, so only one of them counts it.
                (Box::new(front), vec![Outlet::Link(verdicts, hardware)], config.deadline / 8 * 7)
            }
        };
        let nanoseconds = |time: Duration| time.as_nanos() as u64;
        let traffic = Traffic::new(nanoseconds(patience), config.memory, senders.len());
        Ok(Arc::new(Self {
            sleeper: Sleeper::new(&rings)?,
            board: Mutex::new(Board::new(&runtime, traffic, rings, beat.map(nanoseconds))),
            front: Mutex::new(front),
            is_behind_hardware: hardware.is_some(),
            lease,
            beat,
            committer: Mutex::new(runtime.committer()),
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

    pub fn is_behind_hardware(&self) -> bool {
        self.is_behind_hardware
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
        lock(&self.front).finish();
        Ok(())
    }

    pub fn stop(&self) {
        lock(&self.board).stop();
        self.wake_all();
    }

    pub fn bank(&self) -> Option<Arc<Bank>> {
        lock(&self.board).bank.clone()
    }

    /// A hardware target may flip to `bank` from now on.
    pub fn prepare(&self, bank: &Arc<Bank>) {
        if self.is_behind_hardware() {
            let _replaced = lock(&self.board).prepared.replace(bank.clone());
            self.wake_all();
        }
    }

    /// Returns once all that a hardware target has sent so far is in the device, or it seems to be gone.
    pub fn catch_up(&self) {
        let mut board = lock(&self.board);
        let Some(epoch) = board.prepared.as_ref().map(|bank| bank.epoch) else { return };
        board.ask_for_barrier(epoch as u16);
        drop(board);
        self.wake_all();
        let (asked, patience) = (Instant::now(), LONGEST_BARRIER.min(self.config.deadline));
        while lock(&self.board).barrier.is_some() && asked.elapsed() < patience {
            thread::sleep(Duration::from_micros(200));
        }
        lock(&self.board).barrier = None;
    }

    /// Frames that are read from now on meet `bank`. Returns the one that the others still hold.
    pub fn flip(&self, bank: Arc<Bank>) -> Option<Arc<Bank>> {
        let heirs = bank.heirs();
        self.lease.as_ref().inspect(|lease| lease.set_epoch(bank.epoch));
        let mut board = lock(&self.board);
        board.traffic.ledger.close_accounts(&heirs);
        let (old, _prepared) = (board.bank.replace(bank), board.prepared.take());
        drop(board);
        self.wake_all();
        old
    }

    /// The established flows, for another engine's [`Self::read_roster`].
    pub fn roster(&self) -> Vec<u8> {
        let (mut roster, mut next) = (pass_soft::ROSTER_HEADER.to_vec(), Some(0));
        while let Some(slot) = next {
            // Neither growing nor a run of strides may keep the front from its rings.
            roster.reserve(ROSTER_STRIDE * pass_soft::ROSTER_RECORD_BYTES);
            thread::sleep(Duration::from_micros(50));
            let mut front = lock(&self.front);
            next =
                front.own_target().and_then(|it| it.write_roster(slot, ROSTER_STRIDE, &mut roster));
        }
        roster
    }

    pub fn read_roster(&self, roster: &[u8]) -> Result<(), &'static str> {
        let mut front = lock(&self.front);
        front.own_target().map_or(Ok(()), |it| it.read_roster(roster, clock::now()).map(drop))
    }

    pub fn report(&self) -> Report {
        let mut report = Report { functions: self.runtime.host.status(), ..Report::default() };
        let (lost, fails_open) = {
            let mut front = lock(&self.front);
            front.add_to(&mut report);
            (front.lost(), front.fails_open())
        };
        let (mut ledger, bank) = {
            let board = lock(&self.board);
            report.add_pipeline(&board.shares.pipeline, board.workers.clone());
            report.late_verdicts = board.traffic.late_verdicts;
            report.function_alerts = board.function_alerts;
            (board.traffic.ledger.clone(), board.any_bank().cloned())
        };
        report.add_committer(&lock(&self.committer));
        // Nobody has read these frames, so it is not known whose they were.
        let unread = ledger.of(Payer::default());
        unread.packets += lost;
        if fails_open {
            unread.uninspected.add(Uninspected::Overload, lost);
        } else {
            unread.dropped.add(DropReason::Ring, lost);
        }
        bank.inspect(|bank| report.add_ledger(&ledger, bank));
        report.not_inspected.extend(self.log.skipped().raised());
        self.log.syslog.iter().for_each(|it| report.not_inspected.extend(it.skipped().raised()));
        report
    }

    /// Nanoseconds, by a clock that is never set.
    fn now(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }
}
