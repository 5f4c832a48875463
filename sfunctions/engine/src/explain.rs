//! `explain`: why one rule does, or does not, fire on a capture.

use std::fs::File;
use std::io::{self, IsTerminal, Seek};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, value_parser};
use pass_capture::Reader;
use pass_explain::{End, Error, RuleId, Scope, Setup, Sought};

use crate::cli::{Checksums, Cli, MOST_WORKERS, named};
use crate::load::load_seeking;
use crate::settings::Settings;
use crate::{show, tables};

const MOST_FLOWS: i64 = 100;

/// Says why a rule does, or does not, fire on a capture.
#[derive(Parser)]
#[command(
    bin_name = "pass-engine explain",
    arg_required_else_help = true,
    args_override_self = true
)]
#[command(after_help = "Examples:
  pass-engine explain --sid 1000001 -r traffic.pcap -S local.rules
  pass-engine explain --sid 2019401 -r traffic.pcap -S et-open.rules --flow 10.1.0.2:80 --json")]
pub struct Question {
    /// The rule
    #[arg(long, value_name = "[GID:]SID")]
    sid: RuleId,

    /// The capture, a folder of them, or - for stdin
    #[arg(short = 'r', value_name = "CAPTURE")]
    capture: PathBuf,

    /// Only flows with this end: ADDRESS, ADDRESS:PORT or :PORT. Give it twice for both ends
    #[arg(long = "flow", value_name = "END")]
    ends: Vec<End>,

    /// Only this tenant's flows, and its own rule if it has one of that sid
    #[arg(long, value_name = "NAME", requires = "tables")]
    tenant: Option<String>,

    /// How many of the closest flows to explain
    #[arg(long, value_name = "N", default_value = "3", value_parser = value_parser!(u8).range(1..=MOST_FLOWS))]
    top: u8,

    /// Print the answer as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    run: Run,
}

// Those of `Cli` that decide what a run of a capture finds.
#[derive(Args)]
#[command(next_help_heading = "As in the run that is to be explained")]
struct Run {
    /// A rule file, a folder of .rules files, or a name with *
    #[arg(short = 'S', value_name = "RULES")]
    rules: Vec<PathBuf>,

    /// One more rule set
    #[arg(short = 's', value_name = "RULES")]
    more_rules: Vec<PathBuf>,

    /// The entries from `pass-agent compile`
    #[arg(long, value_name = "FILE")]
    tables: Option<PathBuf>,

    /// The rules of the entries that name this rule set
    #[arg(long = "rule-set", value_name = "NAME=RULES", value_parser = named)]
    rule_sets: Vec<(String, String)>,

    /// A suricata.yaml
    #[arg(short = 'c', value_name = "YAML")]
    config: Option<PathBuf>,

    /// A setting or a variable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,

    /// Which TCP checksums to verify [default: all]
    #[arg(short = 'k', value_name = "WHICH")]
    checksums: Option<Checksums>,

    /// Let drop and reject rules take effect
    #[arg(long)]
    simulate_ips: bool,

    /// The log folder, which saved datasets are read from. Nothing is written there
    #[arg(short = 'l', value_name = "DIR", default_value = ".")]
    log_dir: PathBuf,

    /// How many threads inspect [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MOST_WORKERS))]
    workers: Option<u16>,

    /// Keep compiled rules here
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,

    /// Neither read nor write compiled rules
    #[arg(long)]
    no_cache: bool,
}

impl From<Run> for Cli {
    fn from(run: Run) -> Self {
        let mut cli = Self::parse_from(["pass-engine", "-r", "-"]);
        (cli.rules, cli.more_rules, cli.rule_sets) = (run.rules, run.more_rules, run.rule_sets);
        (cli.tables, cli.config, cli.settings) = (run.tables, run.config, run.settings);
        (cli.checksums, cli.simulate_ips) = (run.checksums, run.simulate_ips);
        (cli.log_dir, cli.workers) = (run.log_dir, run.workers);
        (cli.cache_dir, cli.no_cache) = (run.cache_dir, run.no_cache);
        cli
    }
}

pub fn run(Question { sid, capture, ends, tenant, top, json, run }: Question) -> Result<ExitCode> {
    ensure!(ends.len() <= 2, "--flow: a flow has two ends, not {}", ends.len());
    if capture != Path::new("-") {
        capture.metadata().with_context(|| capture.display().to_string())?;
    }
    let (cli, mut sought) = (Cli::from(run), Sought::new(sid));
    let settings = Settings::gather(&cli)?;
    let (document, loaded) = (tables::of(&cli)?, load_seeking(&cli, &settings, Some(&mut sought))?);
    sought.see_problems(&loaded.rejected, &loaded.notices);
    let copy = copy_of_pipe(&capture)?;
    let open = || -> Result<Reader, Error> {
        let Some((name, file)) = &copy else { return Ok(Reader::open(&capture)?) };
        let mut file = file.try_clone()?;
        file.rewind()?;
        Ok(Reader::of_stream(name, file)?)
    };
    let setup = Setup {
        open: &open,
        config: &settings.runtime,
        document: &document,
        library: &loaded.library,
    };
    let scope = Scope { ends, tenant, flows: top.into() };
    let explanation =
        pass_explain::explain(setup, &sought, &scope).map_err(|error| match error {
            Error::Tables(why) => tables::refusal(&cli, why),
            error => error.into(),
        })?;
    match json {
        true => show(&format!("{}\n", serde_json::to_string(&explanation)?))?,
        false => show(&explanation.to_string())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The capture is read several times, which a pipe does not allow. Also returns its name.
fn copy_of_pipe(capture: &Path) -> Result<Option<(&Path, File)>> {
    let (name, mut pipe): (_, Box<dyn io::Read>) = if capture == Path::new("-") {
        ensure!(!io::stdin().is_terminal(), "-r -: standard input is a terminal, not a capture");
        (Path::new("standard input"), Box::new(io::stdin()))
    } else if capture.is_file() || capture.is_dir() {
        return Ok(None);
    } else {
        (capture, Box::new(File::open(capture).with_context(|| capture.display().to_string())?))
    };
    let copy =
        tempfile::tempfile().and_then(|mut file| io::copy(&mut pipe, &mut file).map(|_| file));
    Ok(Some((name, copy.context("cannot copy the capture to a temporary file")?)))
}
