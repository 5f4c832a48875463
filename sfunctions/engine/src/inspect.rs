//! `-r`: compile the rules, then open the capture, and run it to its end.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pass_capture::Skip;
use pass_counters::Counter;
use pass_decode::{SECOND, clock, link_name};
use pass_explain::RuleProfile;
use pass_runtime::{Bank, Input, Outputs, Progress, Report, Runtime};

use crate::cli::Cli;
use crate::load::load;
use crate::settings::Settings;
use crate::summary::{Summary, cpu_time};
use crate::{complain, functions, input, progress, show, stats, syslog, tables, warn};

/// What a shell reports for a program that SIGINT has ended.
const INTERRUPTED: u8 = 130;

pub fn run(cli: &Cli, capture: &Path, settings: &Settings, started: Instant) -> Result<ExitCode> {
    // Before the rules, which can take seconds. The capture itself is not opened until after them.
    vet_paths(cli, capture)?;
    let (document, mut loaded) = (tables::of(cli)?, load(cli, settings)?);
    loaded.vet(cli)?;
    loaded.saves.open_folder(None)?;
    if cli.forwarded.is_some() && !cli.simulate_ips && cli.tables.is_none() {
        warn("without --simulate-ips nothing is dropped, so -w writes every packet");
    }
    let runtime = Runtime::new(settings.runtime.clone(), Input::Capture)?;
    let _functions = functions::start(cli, &runtime.host)?;
    let bank = Bank::build(&runtime, (1, document.into()), &loaded.library, None);
    let bank = bank.map_err(|why| tables::refusal(cli, why))?;
    bank.ids.warnings().iter().filter(|warning| tables::is_news(cli, warning)).for_each(warn);
    let eve_path = cli.log_dir.join("eve.json");
    let append = |path: &Path| {
        let open = |()| File::options().create(true).append(true).open(path);
        let opened = fs::create_dir_all(&cli.log_dir).and_then(open);
        opened.with_context(|| format!("cannot open {}", path.display()))
    };
    let mut eve = syslog::Tee(append(&eve_path)?, syslog::start(settings)?);
    let mut fast = settings.fast_log.then(|| append(&cli.log_dir.join("fast.log"))).transpose()?;
    crate::files::open_store(&settings.runtime.logs.files)?;
    let create = |path: &Path| {
        File::create(path).with_context(|| format!("cannot create {}", path.display()))
    };

    let (startup, clock, cpu) = (started.elapsed(), Instant::now(), cpu_time());
    let progress = Progress::default();
    let reader = match input::open(capture, &progress.stop) {
        Err(_) if progress.stop.load(Ordering::Relaxed) => return Ok(INTERRUPTED.into()),
        reader => reader?,
    };
    let mut forwarded = cli.forwarded.as_deref().map(create).transpose()?.map(BufWriter::new);
    let outputs = Outputs {
        eve: &mut eve,
        fast: fast.as_mut().map(|file| file as &mut (dyn Write + Send)),
        forwarded: forwarded.as_mut().map(|file| file as &mut (dyn Write + Send)),
        judged: None,
    };
    let run = || runtime.replay(reader, &bank, outputs, &progress);
    let mut report = progress::while_running(&progress, cli.quiet, run)?;
    if let Some(syslog) = &eve.1 {
        syslog.close(syslog::PATIENCE);
        report.not_inspected.extend(syslog.skipped().raised());
    }
    let saved = loaded.saves.write(&report.learned);

    let (wall, cpu) = (clock.elapsed(), cpu_time() - cpu);
    let rule_sets_alive = loaded.library.rule_sets.values().map(Vec::len).sum();
    let profile = cli.profile_rules.map(|shown| RuleProfile::new(&report, &loaded.library, shown));
    let summary = Summary {
        profile: profile.as_ref(),
        report: &report,
        rules: &loaded.count(),
        rule_sets_alive,
        eve: &eve_path,
        startup,
        wall,
        cpu,
    };
    if settings.runtime.logs.has("stats") {
        let (first, last) = report.span.unwrap_or_else(|| (clock::now(), clock::now()));
        let record = stats::record(&summary, (last, last.saturating_sub(first) / SECOND), false);
        eve.write_all(&record).map_err(pass_runtime::Error::Eve)?;
    }
    drop(eve);
    let shown = if cli.quiet { Ok(()) } else { show(&summary.as_text()) };
    // Unless it would end up in the JSON on standard output.
    let mut listed = profile.iter().filter(|_| !cli.quiet || cli.summary_json.is_none());
    let shown = shown.and(listed.try_for_each(|profile| show(&profile.to_string())));
    let status = conclude(&report, cli, progress.stop.load(Ordering::Relaxed));
    if let Some(path) = &cli.summary_json {
        summary.save(path, File::create(path))?;
    }
    // Freeing tens of thousands of rules one by one would only delay the exit.
    std::mem::forget((loaded, bank));
    saved.and(shown).map(|()| status)
}

/// The capture exists, and no output would overwrite it or the rules.
fn vet_paths(cli: &Cli, capture: &Path) -> Result<()> {
    if capture != "-" {
        capture.metadata().with_context(|| capture.display().to_string())?;
    }
    let identity = |path: &Path| {
        let facts = path.metadata().ok().filter(fs::Metadata::is_file)?;
        Some((facts.dev(), facts.ino()))
    };
    let mut inputs = vec![if capture == "-" { "/dev/stdin".into() } else { capture.to_owned() }];
    inputs.extend(
        cli.rules.iter().chain(&cli.more_rules).chain(&cli.config).chain(&cli.tables).cloned(),
    );
    inputs.extend(cli.rule_sets.iter().map(|(_, path)| path.into()));
    let folder: Vec<_> =
        capture.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    for (flag, output, others) in
        [("-w", &cli.forwarded, &folder[..]), ("--summary-json", &cli.summary_json, &[])]
    {
        let Some(output) = output else { continue };
        ensure!(
            output != Path::new("-"),
            "{flag} -: for standard output, use -q {flag} /dev/stdout"
        );
        let is_input = identity(output).is_some_and(|written| {
            inputs.iter().chain(others).any(|input| identity(input) == Some(written))
        });
        ensure!(!is_input, "{}: {flag} would overwrite this input", output.display());
    }
    Ok(())
}

/// Names, even under `--quiet`, whatever could make a lack of alerts misleading.
fn conclude(report: &Report, cli: &Cli, interrupted: bool) -> ExitCode {
    report.notes.iter().for_each(warn);
    if report.total.packets == 0 && report.input_error.is_none() && !interrupted {
        warn("the capture has no packets");
    }
    // Tables bring variables of their own.
    if report.all_outside_home && cli.tables.is_none() {
        warn(
            "no packet has an address in $HOME_NET, which most rules need; use --set HOME_NET=[a.b.c.d/n,...]",
        );
    }
    // Otherwise the summary has them.
    for (counter, count) in report.not_inspected.iter().filter(|_| cli.quiet) {
        if !counter.advice.is_empty() {
            warn(format_args!("{count} {}; {}", counter.text, counter.advice));
        } else if report.signatures.is_empty() {
            warn(format_args!("{count} {}", counter.text));
        }
    }
    let unreadable = Skip::Unreadable.description().name;
    let mut failed = !report.unknown_links.is_empty()
        || report.not_inspected.iter().any(|(counter, _)| counter.name == unreadable);
    for &link in &report.unknown_links {
        let name = link_name(link).map(|name| format!(" ({name})")).unwrap_or_default();
        complain(
            "error",
            format_args!(
                "link type {link}{name} is not supported, and its packets were not inspected"
            ),
        );
    }
    if let Some(error) = &report.input_error {
        // A capture that was stopped mid-packet is an everyday thing, and all it holds was read.
        failed |= !error.is_cut_off();
        let level = if error.is_cut_off() { "warning" } else { "error" };
        complain(
            level,
            format_args!(
                "{error}; the {} packets before that were inspected",
                report.total.packets
            ),
        );
    }
    if interrupted {
        warn(format_args!("interrupted after {} packets", report.total.packets));
        return INTERRUPTED.into();
    }
    if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
