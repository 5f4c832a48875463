//! The runtime: batches of packets through every stage, on any number of workers.
//!
//! ```text
//! read ▶ parse ▶ track ▶ scan ▶ arm ▶ confirm ▶ commit
//!  one    one    one for  any   one for  any      one
//!               each share     each share
//! ```
//!
//! There is no dispatcher. Each `worker` takes a task from the `board`, which keeps the ordered
//! stages in order, and runs it. `read` and `parse` are the soft target; `parse` splits a `batch`
//! into a fixed number of shares by flow, and `release` commits it and lets its frames go. Nothing
//! that a stage computes depends on the number of workers or on which of them ran it.

mod batch;
mod board;
mod lane;
mod parse;
mod read;
mod release;
mod report;
mod worker;

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use board::Board;
use pass_arena::{Arena, Pool};
use pass_capture::Reader;
use pass_ids::Tables;
use pass_rules::AddressSet;
use pass_track::Tracker;
pub use report::{Report, Stage, WorkerReport};
use worker::Crew;

/// How many shares the flows are split into, and so how many workers can track at once. It is
/// fixed because it decides when flows are swept and evicted.
const SHARES: usize = 16;
/// Address space, not memory: room for the jobs in flight on top of the flows' cap.
const ARENA_HEADROOM: usize = 32 << 30;
const SMALLEST_ARENA: usize = 128 << 20;

#[derive(Clone)]
pub struct Config {
    pub workers: usize,
    /// The most frames in a batch.
    pub batch_frames: usize,
    pub decode: pass_decode::Config,
    /// Verdicts take effect.
    pub inline: bool,
    pub classify: fn(&pass_decode::Packet) -> pass_protocol::Fid,
    pub track: pass_track::Config,
    /// `window` is set from `track`.
    pub limits: pass_matching::Limits,
    /// The report says whether any packet had one of these addresses.
    pub home: Option<AddressSet>,
}

impl Default for Config {
    fn default() -> Self {
        let (decode, track, limits) = Default::default();
        Self {
            workers: 1,
            batch_frames: 2048,
            inline: false,
            classify: |_| 0,
            decode,
            track,
            limits,
            home: None,
        }
    }
}

pub struct Outputs<'a> {
    pub eve: &'a mut (dyn Write + Send),
    /// Takes the frames that were forwarded, as a pcap file.
    pub forwarded: Option<&'a mut (dyn Write + Send)>,
}

/// What another thread may watch, and set, during a run.
#[derive(Default)]
pub struct Progress {
    pub input_read: AtomicU64,
    /// Zero if unknown.
    pub input_size: AtomicU64,
    /// Ends the input early. What has been read is still inspected.
    pub stop: Arc<AtomicBool>,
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

/// Runs a capture to its end. The calling thread is one of the workers.
pub fn run(
    reader: Reader,
    tables: &Tables,
    config: &Config,
    outputs: Outputs,
    progress: &Progress,
) -> Result<Report, Error> {
    let arena =
        map_arena(config.track.memory_cap.saturating_mul(4).saturating_add(ARENA_HEADROOM))?;
    let track = &config.track;
    let limits = pass_matching::Limits { window: track.window, ..config.limits };
    let batches_in_flight = 2 * config.workers + 2;
    let batch_pool = Pool::new(&arena, usize::MAX);
    let tracker = |share| Tracker::new(track.clone(), Pool::new(&arena, 64 << 20), share, SHARES);
    let board = Board::new(
        read::Source::new(reader, config.batch_frames, batch_pool.clone(), progress),
        parse::Parser::new(config, tables, batch_pool),
        (0..SHARES).map(tracker).collect(),
        release::Releaser::new(tables, outputs, &progress.stop),
        (config.workers, batches_in_flight),
    );
    let crew = Crew::new(board, tables, limits);
    let workers = thread::scope(|scope| {
        let spawn = |worker| {
            let (crew, name) = (&crew, format!("worker-{worker}"));
            thread::Builder::new().name(name).spawn_scoped(scope, move || crew.work(worker))
        };
        let others =
            (1..config.workers).map(spawn).collect::<Result<Vec<_>, _>>().map_err(Error::Thread)?;
        let first = crew.work(0);
        let others = others.into_iter().map(|worker| worker.join().expect("no worker panics"));
        Ok([first].into_iter().chain(others).collect())
    })?;
    Report::gather(crew.finish(), workers)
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
