//! The capture through the whole engine, under one set of tables: what becomes of each flow.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::net::IpAddr;

use anyhow::{Result, anyhow, bail};
use pass_decode::link_name;
use pass_ids::{Library, LoggedAlert, LoggedPass};
use pass_protocol::tables::Tables;
use pass_protocol::{DropReason, Judgement, Owner};
use pass_runtime::{Bank, Outputs, Payer, Progress, Report, Runtime};
use pass_soft::Ruling;
use serde::Deserialize;

use super::census::Census;
use super::{Capture, Notes, shortened};

/// A gid and a sid.
pub type RuleId = (u32, u32);

/// The packets of a flow that were dropped, or under `audit` would have been.
#[derive(Clone, Copy)]
pub struct Loss {
    pub reason: DropReason,
    pub is_audited: bool,
    /// Counted from 1.
    pub first_packet: usize,
    pub packets: u64,
}

#[derive(Clone, Default)]
pub struct Fate {
    /// Of its first dropped packet, else of its first.
    payer: Option<Payer>,
    pub loss: Option<Loss>,
}

#[derive(Clone, Default)]
pub struct Findings {
    pub alerts: BTreeMap<RuleId, u64>,
    /// The first that blocked, or would have.
    pub blocker: Option<RuleId>,
    /// What it was identified as, if that had it denied.
    pub application: Option<String>,
}

#[derive(PartialEq, Eq)]
pub struct Policy {
    pub name: String,
    pub is_operators: bool,
}

/// Its lists go by the flows of the census.
pub struct Replay {
    pub fates: Vec<Fate>,
    pub findings: Vec<Findings>,
    pub messages: HashMap<RuleId, String>,
    policies: HashMap<Payer, Policy>,
}

impl Replay {
    pub fn policy(&self, flow: usize) -> Option<&Policy> {
        self.policies.get(&self.fates[flow].payer?)
    }
}

pub fn run(
    runtime: Runtime,
    (tables, library): (Tables, &Library),
    capture: &Capture,
    census: &Census,
    notes: &mut Notes,
) -> Result<Replay> {
    let bank =
        Bank::build(&runtime, (1, tables.into()), library, None).map_err(|why| anyhow!(why))?;
    notes.extend(bank.ids.warnings().iter().cloned());
    let (mut fates, mut frames) = (vec![Fate::default(); census.flows.len()], 1..);
    let mut judged = |payers: &[Payer], judgements: &[Judgement]| {
        for ((&payer, judgement), number) in payers.iter().zip(judgements).zip(frames.by_ref()) {
            if let Some(flow) = census.flow_of[number - 1] {
                fates[flow as usize].note(number, payer, judgement);
            }
        }
    };
    let findings = vec![Findings::default(); census.flows.len()];
    let mut log = Log { census, findings, messages: HashMap::new(), unfinished: Vec::new() };
    let outputs = Outputs { eve: &mut log, fast: None, forwarded: None, judged: Some(&mut judged) };
    let report = runtime.replay(capture.open()?, &bank, outputs, &Progress::default())?;
    heed(&report, notes)?;
    Ok(Replay { fates, findings: log.findings, messages: log.messages, policies: policies(&bank) })
}

fn heed(report: &Report, notes: &mut Notes) -> Result<()> {
    if let Some(&link) = report.unknown_links.first() {
        let name = link_name(link).map(|name| format!(" ({name})")).unwrap_or_default();
        bail!("capture: link type {link}{name} is not supported");
    }
    // Without their counts, which differ between the two replays.
    for (counter, _) in &report.not_inspected {
        let is_checksum = counter.name.contains("bad_checksum");
        let advice = " If they were captured before checksum offload, ask to ignore checksums.";
        notes.insert(format!("Some {}.{}", counter.text, if is_checksum { advice } else { "" }));
    }
    Ok(())
}

fn policies(bank: &Bank) -> HashMap<Payer, Policy> {
    let owners = [bank.document.tenants[0].owner(), Owner::default()];
    let pairs = bank.document.entries.iter().flat_map(|entry| owners.map(|owner| (entry, owner)));
    pairs
        .map(|(entry, owner)| {
            let payer = bank.payer(&Ruling { fid: Some(entry.fid), owner, ..Ruling::default() });
            (payer, Policy { name: entry.policy.clone(), is_operators: entry.tenant == 0 })
        })
        .collect()
}

impl Fate {
    /// A real drop displaces those under `audit`.
    fn note(&mut self, number: usize, payer: Payer, judgement: &Judgement) {
        self.payer.get_or_insert(payer);
        let Some(reason) = judgement.drop.or(judgement.audited) else { return };
        let is_audited = judgement.drop.is_none();
        match &mut self.loss {
            Some(loss) if loss.is_audited == is_audited => loss.packets += 1,
            Some(_) if is_audited => {}
            _ => {
                self.loss = Some(Loss { reason, is_audited, first_packet: number, packets: 1 });
                self.payer = Some(payer);
            }
        }
    }
}

/// Takes EVE as it is written, so that no alert is kept.
struct Log<'a> {
    census: &'a Census,
    findings: Vec<Findings>,
    messages: HashMap<RuleId, String>,
    unfinished: Vec<u8>,
}

#[derive(Deserialize)]
struct Event {
    pcap_cnt: Option<usize>,
    src_ip: IpAddr,
    dest_ip: IpAddr,
    #[serde(default)]
    src_port: u16,
    #[serde(default)]
    dest_port: u16,
    alert: Option<LoggedAlert>,
    application: Option<Application>,
    #[serde(default)]
    pass: LoggedPass,
}

#[derive(Deserialize)]
struct Application {
    name: String,
}

impl Log<'_> {
    fn take(&mut self, event: Event) {
        let flow = match event.pcap_cnt {
            Some(number) => self.census.flow_of[number - 1],
            None => (self.census)
                .flow_between([(event.src_ip, event.src_port), (event.dest_ip, event.dest_port)]),
        };
        let Some(findings) = flow.map(|flow| &mut self.findings[flow as usize]) else { return };
        if let Some(alert) = event.alert {
            let rule = (alert.gid, alert.signature_id);
            *findings.alerts.entry(rule).or_default() += 1;
            self.messages.entry(rule).or_insert_with(|| shortened(&alert.signature));
            if alert.is_blocked() || event.pass.would_block {
                findings.blocker.get_or_insert(rule);
            }
        } else if let Some(application) = event.application {
            findings.application = Some(application.name);
        }
    }
}

impl Write for Log<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.unfinished.extend(piece);
            if piece.ends_with(b"\n") {
                self.take(serde_json::from_slice(&self.unfinished)?);
                self.unfinished.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
