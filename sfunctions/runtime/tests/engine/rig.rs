//! Track, inspect and commit, driven by hand, so that each batch can have an epoch and a route.

use std::sync::Arc;

use pass_arena::{Arena, Pool};
use pass_counters::Counter;
use pass_decode::{Decoder, SECOND, Time};
use pass_ids::{Committer, Inspected, Library, Tables};
use pass_matching::{Armed, Inspection, Inspector, Limits};
use pass_protocol::tables::{self, DEFAULT_RULE_SET, Entry, Mode, Scope, Step, Tenant};
use pass_protocol::{DropReason, Judgement, Port};
use pass_track::{Config, Route, Tracker, Work};
use serde_json::Value;

use crate::harness::{Frame, compile, library};

/// One epoch, whose one entry takes every packet.
pub struct Policy {
    pub library: Library,
    pub tenant: Tenant,
    pub entry: Entry,
    pub tables: Arc<Tables>,
}

impl Policy {
    /// The inline, closed policy `web` of the tenant `acme`, who has 10.0.0.0/8.
    pub fn new(rules: &str) -> Self {
        let library = library(&[(DEFAULT_RULE_SET, &[&compile(rules, true)])]);
        let scope = vec![Scope { prefix: "10.0.0.0/8".parse().unwrap(), vlan: None, vni: None }];
        let (name, variables) = ("acme".into(), Default::default());
        let tenant =
            Tenant { id: 7, generation: 1, name, weight: 1, variables, scope, ..Tenant::default() };
        let chain = vec![Step { function: "ids".into(), ..Step::default() }];
        let entry = Entry {
            fid: 3,
            priority: 1,
            tenant: 7,
            policy: "web".into(),
            chain,
            ..Entry::default()
        };
        let tables = Tables::build(&tables::Tables::default(), &library, None).unwrap().into();
        Self { library, tenant, entry, tables }.with(|_| ())
    }

    /// The next epoch.
    pub fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut next = Self {
            library: self.library.clone(),
            tenant: self.tenant.clone(),
            entry: self.entry.clone(),
            tables: self.tables.clone(),
        };
        change(&mut next);
        next.entry.tenant = next.tenant.id;
        let (tenants, entries) = (vec![next.tenant.clone()], vec![next.entry.clone()]);
        let document = tables::Tables { tenants, entries, ..tables::Tables::default() };
        next.tables = Tables::build(&document, &next.library, Some(&self.tables)).unwrap().into();
        next
    }

    pub fn with_ids(&self, change: impl FnOnce(&mut Step)) -> Self {
        self.with(|policy| change(&mut policy.entry.chain[0]))
    }

    pub fn mirror(&self) -> Self {
        self.with_ids(|ids| ids.mode = Some(Mode::Mirror))
    }

    pub fn reloaded(&self, rules: &str) -> Self {
        self.with(|policy| {
            policy.library = library(&[(DEFAULT_RULE_SET, &[&compile(rules, true)])])
        })
    }

    fn route(&self, resumed: bool) -> Route {
        let Entry { fid, audit, ref chain, .. } = self.entry;
        let inline = !audit && chain.iter().any(Step::is_inline);
        Route {
            fid,
            owner: self.tenant.owner(),
            stamp: self.tables.stamp(fid),
            inline,
            resumed,
            ..Route::default()
        }
    }
}

pub struct Rig {
    pub tracker: Tracker,
    pub armed: Armed,
    pub committer: Committer,
    /// Of the latest frame. Frames are 100 µs apart.
    pub now: Time,
    /// What the target says of every packet.
    pub resumed: bool,
    pub checksums_trusted: bool,
    decoder: Decoder,
    inspector: Inspector,
    pool: Pool,
    log: Vec<u8>,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    pub fn with(change: impl FnOnce(&mut Config)) -> Self {
        let mut config = Config::default();
        change(&mut config);
        let pool = Pool::new(&Arena::new(1 << 30).unwrap(), 64 << 20);
        Self {
            inspector: Inspector::new(Limits { window: config.window, ..Limits::default() }),
            tracker: Tracker::new(config, pool.clone(), 0, 1),
            armed: Armed::new(Limits::default().memory_cap),
            committer: Committer::new(Limits::default().memory_cap),
            now: 0,
            resumed: false,
            checksums_trusted: false,
            decoder: Decoder::new(pass_decode::Config::default()),
            pool,
            log: Vec::new(),
        }
    }

    /// As one batch.
    pub fn judge(&mut self, policy: &Policy, frames: &[Frame]) -> Vec<Judgement> {
        self.judge_mixed(policy, frames, |_| policy.entry.fid)
    }

    /// The frame at each index has the fid that `fid_of` gives it.
    pub fn judge_mixed(
        &mut self,
        policy: &Policy,
        frames: &[Frame],
        fid_of: impl Fn(u32) -> u32,
    ) -> Vec<Judgement> {
        let (bytes, mut rebuilt, mut packets) = (frames.concat(), Vec::new(), Vec::new());
        let (mut work, mut at) = (Work::default(), 0);
        work.now = self.now;
        for (index, frame) in (0..).zip(frames) {
            self.now += SECOND / 10_000;
            let len = frame.len() as u32;
            let frame =
                pass_decode::Frame { at, len, wire_len: len, link: 1, time: self.now, index };
            self.decoder.decode(&bytes, &frame, &mut rebuilt, &mut packets);
            at += len;
        }
        for mut packet in packets {
            let is_inside = packet.tuple.addresses[0] >> 24 == 10;
            packet.ingress = Some(if is_inside { Port::Inside } else { Port::Outside });
            packet.checksum_trusted = self.checksums_trusted;
            let fid = fid_of(packet.frame);
            work.push(
                packet,
                Route { fid, stamp: policy.tables.stamp(fid), ..policy.route(self.resumed) },
            );
        }
        [work.captured, work.rebuilt] = [bytes, rebuilt].map(|bytes| {
            let mut buffer = self.pool.buffer(bytes.len());
            buffer.append(&bytes);
            buffer.view(0..bytes.len())
        });
        self.run(policy, work, frames.len(), Tracker::track)
    }

    pub fn drops(&mut self, policy: &Policy, frames: &[Frame]) -> Vec<Option<DropReason>> {
        self.judge(policy, frames).iter().map(|judgement| judgement.drop).collect()
    }

    #[track_caller]
    pub fn pass(&mut self, policy: &Policy, frames: &[Frame]) -> &mut Self {
        assert_eq!(
            self.drops(policy, frames).iter().enumerate().find(|(_, it)| it.is_some()),
            None
        );
        self
    }

    /// The device is idle for so long.
    pub fn wait(&mut self, policy: &Policy, seconds: u64) -> &mut Self {
        self.now += seconds * SECOND;
        while let before = self.tracker.flows()
            && before > 0
        {
            let mut work = Work::default();
            work.now = self.now;
            self.run(policy, work, 0, Tracker::expire);
            if self.tracker.flows() == before {
                break;
            }
        }
        self
    }

    fn run(
        &mut self,
        policy: &Policy,
        mut work: Work,
        frames: usize,
        track: fn(&mut Tracker, &mut Work),
    ) -> Vec<Judgement> {
        let (tables, mut inspection) = (&*policy.tables, Inspection::default());
        work.wanted = tables.wanted();
        loop {
            track(&mut self.tracker, &mut work);
            self.inspector.scan(tables, &work, &mut inspection);
            self.armed.examine_files(&mut work, None);
            self.armed.arm(tables, &work, &mut inspection);
            self.inspector.confirm(tables, &work, &mut inspection);
            work.end_round();
            if !work.is_unfinished() {
                break;
            }
        }
        let mut judgements = vec![Judgement::default(); frames];
        let share = Inspected { work: &work, findings: &inspection.findings };
        self.committer.commit(tables, &[share], None, &mut judgements, &mut self.log);
        judgements
    }

    pub fn alerts(&self) -> Vec<Value> {
        records(&self.log)
    }

    pub fn sids(&self) -> Vec<u64> {
        self.alerts().iter().map(|alert| alert["alert"]["signature_id"].as_u64().unwrap()).collect()
    }

    pub fn count(&self, name: &str) -> u64 {
        fn find<C: Counter>(tally: &pass_counters::Tally<C>, name: &str) -> Option<u64> {
            let index = C::DESCRIPTIONS.iter().position(|counter| counter.name == name)?;
            Some(tally.raised().find(|it| *it.0 == C::DESCRIPTIONS[index]).map_or(0, |it| it.1))
        }
        let (track, app) = self.tracker.skipped();
        find(track, name).or(find(app, name)).or(find(self.committer.skipped(), name)).expect(name)
    }
}

pub fn records(log: &[u8]) -> Vec<Value> {
    str::from_utf8(log).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
