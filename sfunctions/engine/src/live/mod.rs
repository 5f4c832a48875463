//! `--inside` with `--outside`, `--link`, `--queue` and `-i`: open all that needs root, give root up, and forward.
//!
//! The `control` socket and the signals both change the device through `epochs`. `sockets` and
//! `log_folder` are what has to be opened before root goes. `target` is what a target has to know,
//! and the `roster` what the next engine has to.

mod control;
mod epochs;
mod log_folder;
mod roster;
mod sockets;
mod target;

use std::fs::File;
use std::io;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use epochs::Epochs;
use log_folder::LogFolder;
use pass_decode::clock;
use pass_live::{Device, Log, Ports};
use pass_protocol::tables::Tables;
use pass_runtime::{Input, Report, Runtime};
use pass_wire::{Link, Queues, User, Watchdog};
use roster::Roster;
use rustix::process::{Uid, geteuid};
use signal_hook::consts::{SIGHUP, SIGUSR2};
use signal_hook::iterator::Signals;

use crate::cli::Cli;
use crate::compiler::Compiler;
use crate::datasets::Saves;
use crate::load::{Loaded, RuleCount, load};
use crate::settings::Settings;
use crate::summary::{Summary, cpu_time};
use crate::{complain, functions, nfq, show, stats, stop, syslog, tables, warn};

/// What the threads of a live engine share.
pub struct Engine {
    cli: Cli,
    settings: Settings,
    compiler: Compiler,
    device: Arc<Device>,
    epochs: Epochs,
    logs: LogFolder,
    saves: Mutex<Saves>,
    /// Who it was before it gave up root.
    starter: Uid,
    startup: Duration,
    /// The clock and the CPU time when the interfaces were opened.
    opened: (Instant, Duration),
}

pub fn run(cli: Cli, settings: Settings, started: Instant) -> Result<ExitCode> {
    ensure!(cli.interfaces.len() <= 1, "-i takes one interface; run an engine for each");
    let watchdog = cli.under_watchdog.then(Watchdog::inherited).transpose();
    let watchdog = watchdog.context("only pass-agent can give --under-watchdog")?;
    // Early, so that a signal for the running engine does not end one that is still compiling.
    let mut signals = Signals::new([SIGHUP, SIGUSR2])?;
    let user = User::named(cli.user.as_deref().unwrap_or("nobody"))?;
    let user = if cli.queues.is_empty() { user } else { user.giving_verdicts() };
    if let Some((inside, outside)) = cli.inside.as_ref().zip(cli.outside.as_ref()) {
        pass_wire::check_ports(inside, outside, &settings.rings)?;
    }
    if let Some(link) = &cli.link {
        ensure!(
            settings.rings.xdp.is_none(),
            "AF_XDP is for the soft target; a --link runs on AF_PACKET"
        );
        Link::check(link)?;
    }
    let (document, mut loaded) = (tables::of(&cli)?, load(&cli, &settings)?);
    loaded.vet(&cli)?;

    let control = cli.control.as_deref().map(|path| sockets::bind(path, None)).transpose()?;
    let function_socket = cli.function_socket.as_deref();
    let function_socket =
        function_socket.map(|path| sockets::bind(path, Some(&user))).transpose()?;
    let logs = LogFolder::open(&cli.log_dir, &user, settings.fast_log)?;
    let log_files = logs.open_files()?;
    let mut saves = std::mem::take(&mut loaded.saves);
    saves.open_folder(Some(user.ids()))?;
    let summary_file = cli.summary_json.as_deref().map(|path| {
        log_folder::create(path).with_context(|| format!("cannot create {}", path.display()))
    });
    let summary_file = summary_file.transpose()?;
    let compiler = Compiler::new(&cli, &settings)?;
    let ports = open_ports(&cli, &settings, watchdog)?;
    let runtime = Runtime::new(settings.runtime.clone(), Input::Live { grace: settings.grace })?;
    let starter = geteuid();
    user.become_it()?;
    // Only now: a thread that is already running would keep the capabilities of a user who is not root.
    let mut log = Log::new(log_files, logs.complainer())?;
    log.syslog = syslog::start(&settings)?;
    crate::files::open_store(&settings.runtime.logs.files)?;

    function_socket.into_iter().for_each(|listener| runtime.host.listen(listener));
    let _functions = functions::start(&cli, &runtime.host)?;
    let device = Device::new(runtime, settings.live, ports, log)?;
    let roster =
        settings.connections_file.clone().map(|path| Arc::new(Roster::open(path, &device)));
    let epochs = Epochs::new(device.clone(), &loaded.library);
    let (startup, opened) = (started.elapsed(), (Instant::now(), cpu_time()));
    let engine = Arc::new(Engine {
        cli,
        settings,
        compiler,
        device,
        epochs,
        logs,
        saves: saves.into(),
        starter,
        startup,
        opened,
    });

    stop::catch(&Arc::default())?;
    stop::SIGNALS.into_iter().try_for_each(|signal| signals.add_signal(signal))?;
    if !engine.cli.await_tables {
        engine.install(document, loaded)?;
    }
    engine.beside("signals", move |engine| signals.forever().for_each(|it| engine.obey(it)))?;
    if let Some(listener) = control {
        engine.beside("control", move |engine| control::serve(&engine, &listener))?;
    }
    let has_stats = engine.settings.runtime.logs.has("stats");
    if has_stats {
        engine.beside("stats", |engine| {
            loop {
                thread::sleep(engine.settings.stats_interval);
                engine.log_stats();
            }
        })?;
    }
    if let Some(roster) = roster.clone() {
        engine.beside("roster", move |engine| roster.keep(&engine.device))?;
    }
    engine.device.run().context("cannot start a worker")?;
    if let Some(roster) = roster {
        roster.save(&engine.device);
    }
    if has_stats {
        engine.log_stats();
    }
    engine.device.log.close();
    engine.device.log.syslog.iter().for_each(|it| it.close(syslog::PATIENCE));
    engine.conclude(summary_file)
}

fn open_ports(cli: &Cli, settings: &Settings, watchdog: Option<Watchdog>) -> Result<Ports> {
    if !cli.queues.is_empty() {
        let queues = Queues::open(&nfq::numbers(&cli.queues), &settings.nfq.options()?)?;
        return Ok(Ports::Queues(queues.into()));
    }
    if let Some((name, hardware)) = cli.link.as_ref().zip(cli.target.hardware()) {
        let link = Link::open(name, hardware, &settings.rings)?;
        link.receiver.warnings().iter().for_each(warn);
        return Ok(Ports::Link(link));
    }
    let lease = |it: &Watchdog| it.lease(settings.watchdog_timeout, settings.rings.xdp.is_some());
    let lease =
        watchdog.as_ref().map(lease).transpose().context("cannot map the watchdog's lease")?;
    let open = |name: &str| {
        let port = pass_wire::open_under(watchdog.as_ref(), name, &settings.rings)?;
        port.0.warnings().iter().for_each(warn);
        anyhow::Ok(port)
    };
    Ok(match (&cli.inside, &cli.outside, &cli.interfaces[..]) {
        (Some(inside), Some(outside), _) => {
            Ports::Inline([open(inside)?, open(outside)?], lease.map(Arc::new))
        }
        (.., [interface]) => Ports::Passive(open(interface)?.0),
        _ => bail!("give -i, or --inside and --outside"),
    })
}

impl Engine {
    /// The thread ends with the process.
    fn beside(
        self: &Arc<Self>,
        name: &str,
        run: impl FnOnce(Arc<Self>) + Send + 'static,
    ) -> io::Result<()> {
        let engine = self.clone();
        thread::Builder::new().name(name.into()).spawn(move || run(engine)).map(drop)
    }

    fn tell(&self, level: &str, message: impl std::fmt::Display) {
        if !self.cli.quiet || level == "ready" {
            complain(level, message);
        }
    }

    fn install(&self, document: Tables, loaded: Loaded) -> Result<u64> {
        let is_first = self.epochs.running().epoch == 0;
        let installed = self.epochs.replace(document, loaded.count(), loaded.library);
        let (epoch, warnings) = installed.map_err(|why| tables::refusal(&self.cli, why))?;
        warnings.iter().filter(|warning| tables::is_news(&self.cli, warning)).for_each(warn);
        self.announce(is_first);
        Ok(epoch)
    }

    fn announce(&self, is_first: bool) {
        let Cli { inside, outside, interfaces, link, queues, .. } = &self.cli;
        let place = match (inside, outside, link) {
            (Some(inside), Some(outside), _) => format!("inline between {inside} and {outside}"),
            (.., Some(link)) => format!("inline behind the target on {link}"),
            _ if !queues.is_empty() => format!("inline on the queues {:?}", nfq::numbers(queues)),
            _ => format!("listening on {}", interfaces.concat()),
        };
        if is_first {
            self.tell("ready", format_args!("{place}, {}", self.epochs.rule_count()));
        }
    }

    fn obey(self: &Arc<Self>, signal: i32) {
        let outcome = match signal {
            SIGHUP => self.logs.open_files().map(|files| self.device.log.continue_in(files)),
            // A compile must not keep a SIGTERM waiting.
            SIGUSR2 => self.beside("reload", |engine| engine.reload()).map_err(Into::into),
            _ => return self.device.stop(),
        };
        if let Err(error) = outcome {
            complain("error", format_args!("{error:#}; going on as before"));
        }
    }

    fn reload(&self) {
        let reloaded = self.epochs.one_reload_at_a_time(|| {
            ensure!(!self.cli.await_tables, "this engine takes its rules from --control");
            let (document, mut loaded) = (tables::of(&self.cli)?, load(&self.cli, &self.settings)?);
            loaded.vet(&self.cli)?;
            let saves = std::mem::take(&mut loaded.saves);
            self.install(document, loaded)
                .inspect(|_| epochs::lock(&self.saves).continue_with(saves))
        });
        match reloaded {
            Ok(epoch) => {
                self.tell("reloaded", format_args!("epoch {epoch}, {}", self.epochs.rule_count()))
            }
            Err(error) => complain("error", format_args!("{error:#}; the old rules stay in force")),
        }
    }

    fn summary<'a>(&'a self, report: &'a Report, rules: &'a RuleCount) -> Summary<'a> {
        let (wall, cpu) = (self.opened.0.elapsed(), cpu_time() - self.opened.1);
        let rule_sets_alive = self.epochs.rule_sets_alive();
        Summary {
            profile: None,
            report,
            rules,
            rule_sets_alive,
            eve: &self.logs.eve,
            startup: self.startup,
            wall,
            cpu,
        }
    }

    fn log_stats(&self) {
        let (report, rules) = (self.device.report(), self.epochs.rule_count());
        let summary = self.summary(&report, &rules);
        self.device.log.write(&stats::record(
            &summary,
            (clock::now(), summary.wall.as_secs()),
            true,
        ));
    }

    fn conclude(&self, summary_file: Option<File>) -> Result<ExitCode> {
        let (report, rules) = (self.device.report(), self.epochs.rule_count());
        let summary = self.summary(&report, &rules);
        let saved = epochs::lock(&self.saves).write(&report.learned);
        if let Some((path, file)) = self.cli.summary_json.as_ref().zip(summary_file) {
            summary.save(path, Ok(file))?;
        }
        if !self.cli.quiet {
            show(&summary.as_text())?;
        }
        saved.map(|()| ExitCode::SUCCESS)
    }
}
