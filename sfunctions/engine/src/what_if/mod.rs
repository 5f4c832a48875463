//! `--what-if`: one tenant's capture under two sets of tables, as `protocol/what-if.md` has it.
//!
//! All input comes from the `peer`. Once the `stock` has the operator's rules, the process is
//! `confine`d, and only then takes what a tenant has written. The `census` sorts the frames into
//! flows, each `replay` finds their fates, and `compare` reports those that differ.

mod census;
mod compare;
mod confine;
mod peer;
mod replay;
mod stock;

use std::collections::BTreeSet;
use std::io::Cursor;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use census::Census;
use pass_capture::Reader;
use pass_protocol::tables::Tables;
use pass_runtime::{Input, Runtime};
use peer::{Need, Peer};
use serde::Deserialize;
use serde_json::{Value, json};
use stock::Stock;

use crate::cli::Cli;
use crate::settings::Settings;

const MOST_NOTES: usize = 50;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Job {
    before: Tables,
    after: Tables,
    limits: confine::Limits,
    /// How many changed flows to list.
    listed: usize,
    #[serde(default)]
    midstream: bool,
    #[serde(default)]
    ignore_checksums: bool,
}

/// Sentences for the user, each once.
type Notes = BTreeSet<String>;

#[derive(Clone)]
struct Capture(Arc<Vec<u8>>);

impl AsRef<[u8]> for Capture {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Capture {
    fn open(&self) -> Result<Reader> {
        // Its message has its cause already, which a chain of errors would repeat.
        Reader::of_stream(Path::new("capture"), Cursor::new(self.clone()))
            .map_err(|error| anyhow!("{error}"))
    }
}

pub fn run(cli: &Cli, settings: &Settings) -> Result<ExitCode> {
    let mut peer = Peer::default();
    let job: Job = peer.receive()?;
    confine::limit(&job.limits)?;
    let runtimes = [runtime(settings, &job)?, runtime(settings, &job)?];
    let mut stock = Stock::new(cli, settings)?;
    stock.take_shared_rules(&mut peer, [&job.before, &job.after])?;
    confine::seal()?;
    let outcome = match examine(&mut peer, job, stock, runtimes) {
        Ok(result) => json!({"result": result}),
        Err(why) => json!({"refusal": format!("{why:#}")}),
    };
    peer.send(&outcome)?;
    Ok(ExitCode::SUCCESS)
}

/// With the settings of a device that is inline.
fn runtime(settings: &Settings, job: &Job) -> Result<Runtime> {
    let mut config = settings.runtime.clone();
    config.track.pickup.midstream |= job.midstream;
    config.track.verify_checksums &= !job.ignore_checksums;
    Ok(Runtime::new(config, Input::Capture)?)
}

/// Whatever goes wrong here is the fault of what the tenant has sent.
fn examine(peer: &mut Peer, job: Job, mut stock: Stock, runtimes: [Runtime; 2]) -> Result<Value> {
    let (mut tables, mut notes) = ([job.before, job.after], Notes::new());
    for tables in &mut tables {
        ensure!(tables.tenants.len() == 1, "the tables must have one tenant");
        adapt(tables, job.midstream, &mut notes);
    }
    stock.take_own_rules(peer, tables.each_ref())?;
    stock.take_datasets(peer)?;
    let (_, bytes) = peer.ask(Need::Capture)?.pop().unwrap_or_default();
    let capture = Capture(bytes.into());
    let census = Census::take(&runtimes[0], &tables[0], &capture, &mut notes)?;

    let mut replays = Vec::new();
    // Each runtime's memory is freed before the next one needs its own.
    for (runtime, tables) in runtimes.into_iter().zip(tables) {
        replays.push(replay::run(
            runtime,
            (tables, &stock.library),
            &capture,
            &census,
            &mut notes,
        )?);
    }
    let midstream = census.flows.iter().filter(|flow| flow.is_midstream).count();
    if midstream > 0 && !job.midstream {
        notes.insert(format!(
            "{midstream} TCP flows begin before the capture does, so sfw and an inline ids drop \
             them. Ask for midstream to pick them up."
        ));
    }
    let mut result = compare::report(&census, [&replays[0], &replays[1]], job.listed);
    result["notes"] = notes.iter().take(MOST_NOTES).map(|note| shortened(note)).collect();
    Ok(result)
}

fn adapt(tables: &mut Tables, midstream: bool, notes: &mut Notes) {
    for entry in &mut tables.entries {
        for step in entry.chain.extract_if(.., |step| step.is_outside()) {
            let name = step.function;
            notes.insert(format!("The outside function {name} is not run: it passes everything."));
        }
        for step in entry.chain.iter_mut().filter(|step| midstream && step.function == "sfw") {
            step.loose = Some(true);
        }
    }
}

/// Keeps the report small, whatever its texts quote.
fn shortened(text: &str) -> String {
    const MOST_CHARACTERS: usize = 250;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
