//! Runs the pipeline in memory.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;

use pass_capture::{Reader, Writer};
use pass_decode::SECOND;
use pass_ids::Library;
use pass_matching::{Cache, Options, RuleSet};
use pass_protocol::tables::{self, DEFAULT_RULE_SET, Entry, Mode, OnFailure, Step};
use pass_rules::{Classifications, Variables};
use pass_runtime::{Bank, Config, Input, Outputs, Progress, Report, Runtime};
use serde_json::Value;

pub type Frame = Vec<u8>;

pub fn compile(rules: &str, prefilter: bool) -> Arc<RuleSet> {
    let parsed = pass_rules::parse(&[("test.rules", rules)], &Classifications::standard());
    assert_eq!(parsed.rejected, [], "{rules}");
    let (set, rejected) =
        RuleSet::compile(parsed.rules, &Cache::default(), Options { prefilter, threads: 1 });
    assert_eq!(rejected, []);
    set
}

pub fn library(sets: &[(&str, &[&Arc<RuleSet>])]) -> Library {
    let named = |(name, sets): &(&str, &[&Arc<RuleSet>])| {
        (name.to_string(), sets.iter().copied().cloned().collect())
    };
    Library {
        rule_sets: sets.iter().map(named).collect(),
        variables: Variables::standard(),
        ..Library::default()
    }
}

/// Mirrors everything to the default rules.
pub fn catch_all() -> Entry {
    let chain = vec![Step { function: "ids".into(), mode: Some(Mode::Mirror), ..Step::default() }];
    Entry { priority: 1, chain, on_failure: OnFailure::Open, ..Entry::default() }
}

/// An IPv4 frame that is shorter than its header says counts as cut by the capture.
fn wire_len(frame: &[u8]) -> u32 {
    let promised = match frame.get(12..18) {
        Some(&[8, 0, _, _, high, low]) => 14 + u32::from(u16::from_be_bytes([high, low])),
        _ => 0,
    };
    promised.max(frame.len() as u32)
}

pub struct Engine {
    pub document: tables::Tables,
    pub library: Library,
    pub config: Config,
    /// Between frames.
    pub interval: u64,
}

impl Engine {
    pub fn new(rules: &str) -> Self {
        Self::of(library(&[(DEFAULT_RULE_SET, &[&compile(rules, true)])]))
    }

    pub fn without_prefilter(rules: &str) -> Self {
        Self::of(library(&[(DEFAULT_RULE_SET, &[&compile(rules, false)])]))
    }

    pub fn of(library: Library) -> Self {
        let document = tables::Tables { entries: vec![catch_all()], ..tables::Tables::default() };
        Self { document, library, config: Config::default(), interval: SECOND / 1000 }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Config)) -> Self {
        change(&mut self.config);
        self
    }

    pub fn inline(self) -> Self {
        self.inline_if(true)
    }

    pub fn inline_if(mut self, inline: bool) -> Self {
        for step in self.document.entries.iter_mut().flat_map(|entry| &mut entry.chain) {
            step.mode = Some(if inline { Mode::Inline } else { Mode::Mirror });
        }
        self
    }

    pub fn run(&self, frames: &[Frame]) -> Run {
        let mut writer = Writer::new(Vec::new(), 1).unwrap();
        for (frame, index) in frames.iter().zip(1..) {
            writer.write(index * self.interval, frame, wire_len(frame)).unwrap();
        }
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&writer.finish().unwrap()).unwrap();
        let (mut eve, mut pcap) = (Vec::new(), Vec::new());
        let outputs =
            Outputs { eve: &mut eve, fast: None, forwarded: Some(&mut pcap), judged: None };
        let reader = Reader::open(file.path()).unwrap();
        let runtime = Runtime::new(self.config.clone(), Input::Capture).unwrap();
        let bank = Bank::build(&runtime, (1, self.document.clone().into()), &self.library, None);
        let report = runtime.replay(reader, &bank.unwrap(), outputs, &Progress::default()).unwrap();
        let alerts =
            str::from_utf8(&eve).unwrap().lines().map(|line| serde_json::from_str(line).unwrap());
        let (mut forwarded, mut rest) = (Vec::new(), &pcap[24..]);
        while let Some((header, tail)) = rest.split_first_chunk::<16>() {
            let frame;
            (frame, rest) =
                tail.split_at(u32::from_le_bytes(header[8..12].try_into().unwrap()) as usize);
            forwarded.push(frame.to_vec());
        }
        Run { alerts: alerts.collect(), forwarded, report }
    }
}

pub struct Run {
    pub alerts: Vec<Value>,
    pub forwarded: Vec<Frame>,
    pub report: Report,
}

fn sid(alert: &Value) -> u64 {
    alert["alert"]["signature_id"].as_u64().unwrap()
}

impl Run {
    pub fn sids(&self) -> Vec<u64> {
        self.alerts.iter().map(sid).collect()
    }

    /// Each alert's sid with the number of its frame, or zero for a flush.
    pub fn by_frame(&self) -> Vec<(u64, u64)> {
        self.alerts
            .iter()
            .map(|alert| (sid(alert), alert["pcap_cnt"].as_u64().unwrap_or(0)))
            .collect()
    }

    /// Which rules fired on which flow, named by its client's port.
    pub fn fired(&self) -> BTreeSet<(u64, u64)> {
        self.alerts
            .iter()
            .map(|alert| (alert["flow"]["src_port"].as_u64().unwrap(), sid(alert)))
            .collect()
    }

    pub fn count(&self, name: &str) -> u64 {
        let mut counters =
            self.report.not_inspected.iter().copied().chain(self.report.total.dropped.raised());
        counters.find(|(counter, _)| counter.name == name).map_or(0, |(_, count)| count)
    }
}
