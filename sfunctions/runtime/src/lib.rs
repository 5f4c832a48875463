//! The runtime: packets through every stage, on any number of workers.
//!
//! ```text
//! target ▶ track ▶ scan ▶ arm ▶ confirm ▶ commit
//!  one    one for   any  one for   any      one
//!        each share     each share
//! ```
//!
//! A `bank` holds one epoch's tables. The target deals packets into a fixed number of shares by
//! flow, the `pipeline` keeps the ordered stages in order, and any `worker` runs its tasks. What
//! becomes of each frame goes into the `ledger`, and from there into the `report`.
//!
//! `replay` drives all this from a capture, and `pass-live` from interfaces.

mod audit;
mod bank;
mod datagrams;
mod elephants;
mod lane;
mod ledger;
mod pipeline;

mod replay;
mod report;
mod worker;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub use audit::AuditLog;
pub use bank::{Bank, Plan, catch_all};
pub use datagrams::Datagrams;
pub use elephants::Elephant;
pub use lane::Lane;
pub use ledger::{Account, Heirs, Ledger, Payer};
use pass_arena::{Arena, Pool};
use pass_decode::Time;
use pass_host::Host;
use pass_ids::Logs;
use pass_rules::AddressSet;
use pass_soft::Target;
use pass_track::{Timeouts, Tracker};
pub use pipeline::{Errand, Pipeline, Share, Task, share_of};
pub use replay::{Outputs, Progress};
pub use report::{Report, Stage, Usage, WorkerReport};
pub use worker::Worker;

/// How many shares the flows are split into, and so how many workers can track at once. It is
/// fixed because it decides when flows are swept and evicted.
pub const SHARES: usize = 16;
/// Address space, not memory: room for the jobs in flight on top of the flows' cap.
const ARENA_HEADROOM: usize = 32 << 30;
const SMALLEST_ARENA: usize = 128 << 20;

#[derive(Clone)]
pub struct Config {
    pub workers: usize,
    /// The most frames in a batch of a capture.
    pub batch_frames: usize,
    pub decode: pass_decode::Config,
    /// For the target's flow table.
    pub flow_memory: usize,
    pub track: pass_track::Config,
    /// `window` is set from `track`.
    pub limits: pass_matching::Limits,
    /// An outside function that is silent for this long is cut off.
    pub function_timeout: Duration,
    /// The report says whether any packet had one of these addresses.
    pub home: Option<AddressSet>,
    pub logs: Logs,
    /// The report of a capture says what each rule has cost.
    pub profiles_rules: bool,
}

impl Default for Config {
    fn default() -> Self {
        let (decode, track, limits) = Default::default();
        Self {
            workers: 1,
            batch_frames: 2048,
            decode,
            flow_memory: 512 << 20,
            track,
            limits,
            function_timeout: Duration::from_secs(1),
            home: None,
            logs: Logs::default(),
            profiles_rules: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Capture,
    /// `grace` is for how long connections from before the start are picked up.
    Live {
        grace: Time,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot map shared memory for the jobs (is `ulimit -v` too low?): {0}")]
    Arena(io::Error),
    #[error("cannot start a worker: {0}")]
    Thread(io::Error),
    #[error("cannot write the alerts: {0}")]
    Eve(io::Error),
    #[error("cannot write the forwarded packets: {0}")]
    Forwarded(io::Error),
}

/// What outlasts every epoch, and makes the stages.
pub struct Runtime {
    pub config: Config,
    pub host: Arc<Host>,
    input: Input,
    arena: Arc<Arena>,
}

impl Runtime {
    pub fn new(mut config: Config, input: Input) -> Result<Self, Error> {
        config.track.announced = Arc::new(pass_track::Announced::new(input == Input::Capture));
        let arena =
            map_arena(config.track.memory_cap.saturating_mul(4).saturating_add(ARENA_HEADROOM))?;
        let patience = pass_host::Config {
            hang_after: config.function_timeout,
            blocking: input == Input::Capture,
            community_seed: config.logs.community_seed,
        };
        let host = Host::new(&arena, patience).map_err(Error::Arena)?;
        Ok(Self { config, host, input, arena })
    }

    pub fn pool(&self, idle_limit: usize) -> Pool {
        Pool::new(&self.arena, idle_limit)
    }

    pub fn target(&self) -> Target {
        Target::new(self.target_config())
    }

    /// A target forgets a flow when track does: a packet of a flow that only one of them knows is dropped.
    pub fn target_config(&self) -> pass_soft::Config {
        let timeouts = |Timeouts { new, established, closed }| pass_soft::Timeouts {
            new,
            established,
            closed,
        };
        let Config { decode, track, flow_memory, .. } = &self.config;
        pass_soft::Config {
            decode: decode.clone(),
            live: self.input != Input::Capture,
            grace: if let Input::Live { grace } = self.input { grace } else { 0 },
            memory_cap: *flow_memory,
            tcp_timeouts: timeouts(track.tcp_timeouts),
            other_timeouts: timeouts(track.other_timeouts),
            verify_checksums: track.verify_checksums,
        }
    }

    pub fn pipeline<C>(&self) -> Pipeline<C> {
        let tracker =
            |share| Tracker::new(self.config.track.clone(), self.pool(64 << 20), share, SHARES);
        let trackers = (0..SHARES).map(tracker).collect();
        Pipeline::new(trackers, self.config.limits.memory_cap, self.config.workers)
    }

    pub fn committer(&self) -> pass_ids::Committer {
        pass_ids::Committer::new(self.config.limits.memory_cap)
    }

    pub fn worker(&self) -> Worker {
        let limits =
            pass_matching::Limits { window: self.config.track.window, ..self.config.limits };
        Worker::new(limits, self.config.profiles_rules)
    }
}

/// Settles for less where the address space is limited.
fn map_arena(mut size: usize) -> Result<Arc<Arena>, Error> {
    let mut is_limited = false;
    loop {
        match Arena::new(size) {
            // The heap needs its part of a limited address space too.
            Ok(_) if std::mem::take(&mut is_limited) && size / 2 >= SMALLEST_ARENA => size /= 2,
            Ok(arena) => return Ok(arena),
            Err(error) if size / 2 < SMALLEST_ARENA => return Err(Error::Arena(error)),
            Err(_) => (size, is_limited) = (size / 2, true),
        }
    }
}
