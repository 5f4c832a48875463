//! `pass-engine`: runs Suricata's rules on a capture or on live traffic, or checks them.
//!
//! `cli` (with `habits`) and `settings` (with `yaml`, `slips` and `nfq`) say what to do. `load` has
//! the `compiler` turn the `rule_files` into rule sets, and `tables` says which traffic meets them and
//! which `functions`. Then `check` reports on the rules, or `inspect` runs them on the `input`, or
//! `live` on interfaces. Either ends, by itself or at a `stop`, in a `summary`. `what_if` compares two
//! sets of tables for a controller, and `explain` asks about one rule.

mod check;
mod cli;
mod compiler;
mod datasets;
mod explain;
mod files;
mod functions;
mod habits;
mod input;
mod inspect;
mod live;
mod load;
mod nfq;
mod outputs;
mod progress;
mod rule_files;
mod settings;
mod slips;
mod stats;
mod stop;
mod summary;
mod syslog;
mod tables;
mod what_if;
mod yaml;

use std::env;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::Parser;
use cli::{Cli, Target};
use explain::Question;
use pass_rules::Printable;
use settings::Settings;

/// What clap exits with on a wrong command line.
const USAGE: u8 = 2;

/// It keeps the heap on huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let started = Instant::now();
    // As a subcommand of clap's, it would turn the answer to every stray word into one about itself.
    let done = match env::args_os().nth(1).is_some_and(|word| word == "explain") {
        true => Question::try_parse_from(env::args_os().skip(1)).map(explain::run),
        false => Cli::try_parse_from(habits::respelt(env::args_os())).map(|cli| run(cli, started)),
    };
    let done = done.unwrap_or_else(|error| {
        complain("error", habits::answer(&error).unwrap_or_else(|| error.exit()));
        Ok(USAGE.into())
    });
    done.unwrap_or_else(|error| {
        complain("error", format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn run(cli: Cli, started: Instant) -> Result<ExitCode> {
    if cli.list_settings {
        return show(&settings::manual()).map(|()| ExitCode::SUCCESS);
    }
    match (cli.target, &cli.link) {
        (Target::Soft, Some(_)) => {
            bail!("--link leads to a hardware target: add --target bmv2 or opennic")
        }
        (Target::Bmv2, None) => bail!("--target bmv2 has its own ports: name only its --link"),
        (Target::Opennic, None) => {
            bail!("--target opennic has its own ports: name only its --link")
        }
        _ => {}
    }
    let settings = Settings::gather(&cli)?;
    match &cli.captures[..] {
        _ if cli.what_if => what_if::run(&cli, &settings),
        [capture] if !cli.check => inspect::run(&cli, capture, &settings, started),
        [_, _, ..] => bail!("-r takes one capture; put several in a folder, and give it that"),
        _ if cli.is_live() && !cli.check => live::run(cli, settings, started),
        _ => check::run(&cli, &settings),
    }
}

/// Messages quote files and arguments, which must not steer the terminal.
fn complain(level: &str, message: impl Display) {
    let _ = writeln!(io::stderr(), "{level}: {}", Printable(&message.to_string()));
}

fn warn(message: impl Display) {
    complain("warning", message);
}

/// A reader that has had enough, such as `head`, is no error.
fn show(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
