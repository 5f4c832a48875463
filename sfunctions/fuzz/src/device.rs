//! Every stage from parse to commit, on one thread. It is new for each input, but for the arena, whose
//! mapping would cost more than the rest of a run.

use std::sync::{Arc, LazyLock};

use pass_app::Wanted;
use pass_arena::Pool;
use pass_decode::{Frame, SECOND, Time};
use pass_ids::{Committer, Inspected, Kinds, Library, Logs, Wish, fast_lines};
use pass_matching::{Armed, Cache, Inspection, Inspector, Limits, Options, RuleSet};
use pass_protocol::tables::{DEFAULT_RULE_SET, Mode, OnFailure, Tables};
use pass_protocol::{Judgement, Port};
use pass_rules::{Classifications, Rule, Variables};
use pass_runtime::{Bank, Config, Input, Runtime, catch_all};
use pass_soft::{Arrival, Target};
use pass_track::{Tracker, Work};
use serde_json::Value;

pub const ETHERNET: u32 = 1;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut logs = Logs { kinds: Kinds::all(), community_seed: Some(0), ..Logs::default() };
    let shown = &mut logs.evidence;
    (shown.packet, shown.payload, shown.payload_printable, shown.matched) =
        (true, true, true, true);
    shown.most_payload = 64;
    let mut config = Config { logs, flow_memory: 64 * Target::BYTES_PER_FLOW, ..Config::default() };
    // Small, so that an input of a few kilobytes reaches them.
    config.decode.fragment_memory = 8 << 10;
    config.track.window = 4 << 10;
    config.track.held_limit = 8 << 10;
    config.track.app.max_inflated = 256 << 10;
    Runtime::new(config, Input::Live { grace: 0 }).unwrap()
});
static POOL: LazyLock<Pool> = LazyLock::new(|| RUNTIME.pool(64 << 20));

/// Rules that do something with the bytes of each kind of job.
pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let files = [("traffic.rules", include_str!("traffic.rules"))];
    let parsed = pass_rules::parse(&files, &Classifications::standard());
    assert_eq!(parsed.rejected, []);
    library(parsed.rules, true)
});

pub fn library(rules: Vec<Rule>, prefilter: bool) -> Library {
    let (set, _) = RuleSet::compile(rules, &Cache::default(), Options { prefilter, threads: 1 });
    Library {
        rule_sets: [(DEFAULT_RULE_SET.into(), vec![set])].into(),
        variables: Variables::standard(),
        may_grow: true,
        ..Library::default()
    }
}

pub fn bank(tables: Tables, library: &Library) -> Result<Arc<Bank>, String> {
    Bank::build(&RUNTIME, (1, tables.into()), library, None)
}

pub fn inspecting_all(mode: Mode, library: &Library) -> Result<Arc<Bank>, String> {
    bank(catch_all(mode, OnFailure::Closed), library)
}

pub struct Device<'a> {
    /// Frames are 100 µs apart.
    pub now: Time,
    pub wanted: Wanted,
    /// Whether a wrong checksum counts. Few mutations leave one right.
    pub verifies_checksums: bool,
    bank: &'a Bank,
    target: Target,
    tracker: Tracker,
    inspector: Inspector,
    armed: Armed,
    committer: Committer,
    batch: Batch,
    log: Vec<u8>,
}

#[derive(Default)]
struct Batch {
    captured: Vec<u8>,
    rebuilt: Vec<u8>,
    frames: u32,
    work: Work,
}

pub struct Outcome {
    pub records: Vec<Value>,
    /// No evaluation of a rule was stopped by a limit.
    pub is_exact: bool,
}

impl<'a> Device<'a> {
    pub fn new(bank: &'a Bank) -> Self {
        let Config { track, limits, .. } = &RUNTIME.config;
        let track = pass_track::Config { announced: Arc::default(), ..track.clone() };
        Self {
            now: crate::build::NOW * SECOND,
            wanted: bank.wanted(),
            verifies_checksums: false,
            bank,
            target: RUNTIME.target(),
            inspector: Inspector::new(Limits { window: track.window, ..*limits }),
            tracker: Tracker::new(track, POOL.clone(), 0, 1),
            armed: Armed::new(limits.memory_cap),
            committer: RUNTIME.committer(),
            batch: Batch::default(),
            log: Vec::new(),
        }
    }

    /// Adds a frame to the batch. The capture has left off its last `missing` bytes.
    pub fn receive(&mut self, link: u32, ingress: Option<Port>, bytes: &[u8], missing: u32) {
        let Batch { captured, rebuilt, frames, work } = &mut self.batch;
        self.now += SECOND / 10_000;
        if *frames == 0 {
            work.now = self.now;
        }
        let (at, len) = (captured.len() as u32, bytes.len() as u32);
        let frame =
            Frame { at, len, wire_len: len + missing, link, time: self.now, index: *frames };
        captured.extend(bytes);
        *frames += 1;
        let arrival = Arrival { frame, ingress, checksum_trusted: !self.verifies_checksums };
        let mut to_host = Vec::new();
        self.target.judge(&self.bank.soft, captured, &arrival, rebuilt, &mut to_host);
        to_host.iter().for_each(|bound| work.push(bound.packet, self.bank.route(bound)));
    }

    pub fn receive_all(&mut self, frames: &[Vec<u8>]) {
        frames.iter().for_each(|frame| self.receive(ETHERNET, None, frame, 0));
    }

    pub fn end_batch(&mut self) {
        if self.batch.frames > 0 {
            self.run(Tracker::track);
        }
    }

    /// Ends every flow, after which nothing may be left of any, and the log must be JSON.
    pub fn finish(mut self) -> Outcome {
        self.end_batch();
        while let left @ 1.. = self.tracker.flows() {
            self.batch.work.now = self.now;
            self.run(Tracker::drain);
            assert!(self.tracker.flows() < left, "a flow does not end");
        }
        assert_eq!(self.committer.flows(), 0, "commit remembers a flow that has ended");
        assert_eq!((self.armed.memory(), self.committer.flow_memory()), (0, 0), "a grant is lost");
        fast_lines(&self.log);
        let lines = str::from_utf8(&self.log).expect("the log is UTF-8").lines();
        let record =
            |line| serde_json::from_str(line).unwrap_or_else(|why| panic!("{why}: {line}"));
        let is_exact = self.inspector.skipped().raised().next().is_none();
        Outcome { records: lines.map(record).collect(), is_exact }
    }

    fn run(&mut self, track: fn(&mut Tracker, &mut Work)) {
        let Batch { captured, rebuilt, frames, mut work } = std::mem::take(&mut self.batch);
        [work.captured, work.rebuilt] = [captured, rebuilt].map(|bytes| {
            let mut buffer = POOL.buffer(bytes.len());
            buffer.append(&bytes);
            buffer.view(0..bytes.len())
        });
        let (tables, mut inspection) = (&self.bank.ids, Inspection::default());
        (work.wanted, work.kept) = (self.wanted, tables.logs.kept());
        loop {
            track(&mut self.tracker, &mut work);
            self.inspector.scan(tables, &work, &mut inspection);
            self.armed.examine_files(&mut work, None);
            self.armed.arm(tables, &work, &mut inspection);
            self.inspector.confirm(tables, &work, &mut inspection);
            work.shows_matches = !inspection.findings.is_empty();
            work.end_round();
            if !work.is_unfinished() {
                break;
            }
        }
        let mut judgements = vec![Judgement::default(); frames as usize];
        let share = Inspected { work: &work, findings: &inspection.findings };
        self.committer.commit(tables, &[share], None, &mut judgements, &mut self.log);
        for wish in self.committer.wishes() {
            match wish {
                Wish::Bypass(packet) => self.target.bypass_flow(packet),
                Wish::Expect(packet, expected) => self.target.expect(packet, *expected),
            }
        }
    }
}
