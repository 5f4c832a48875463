//! The command line. Where Suricata has the flag, it is spelt the same.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{ArgAction, ArgGroup, Parser, ValueEnum, value_parser};
use pass_wire::Hardware;
use serde::Serialize;

pub const MOST_WORKERS: i64 = 256;

/// Runs Suricata's rules on a capture or on live traffic, with every core on every flow.
#[derive(Parser)]
#[command(name = "pass-engine", version, arg_required_else_help = true, args_override_self = true)]
#[command(group(ArgGroup::new("job").required(true).multiple(true)))]
#[command(group(ArgGroup::new("live").conflicts_with_all(["captures", "forwarded", "simulate_ips"])))]
#[command(after_help = "Examples:
  pass-engine -r traffic.pcap -S et-open.rules -l out --workers 2
  pass-engine --inside eth1 --outside eth2 -S et-open.rules -l /var/log/pass

To learn why a rule does not fire (see `pass-engine explain --help`):
  pass-engine explain --sid 1000001 -r traffic.pcap -S local.rules")]
pub struct Cli {
    /// Inspect this pcap or pcapng file (also gzip, xz or zstd), a folder of them, or - for stdin
    #[arg(short = 'r', value_name = "CAPTURE", group = "job")]
    pub captures: Vec<PathBuf>,

    /// Inspect a copy of this interface's traffic, and forward nothing
    #[arg(short = 'i', value_name = "INTERFACE", groups = ["job", "live"])]
    pub interfaces: Vec<String>,

    /// Run inline, between this interface, which leads to the protected hosts, and --outside
    #[arg(long, value_name = "INTERFACE", groups = ["job", "live"], requires = "outside")]
    pub inside: Option<String>,

    /// The interface that leads to the rest of the world
    #[arg(long, value_name = "INTERFACE", requires = "inside")]
    pub outside: Option<String>,

    /// Run inline on this NFQUEUE, or on those of FIRST:LAST. It is also spelt -q N, and may be repeated
    #[arg(long = "queue", value_name = "N", groups = ["job", "live"], value_parser = crate::nfq::range)]
    #[arg(conflicts_with_all = ["outside", "af_xdp", "af_packet"])]
    pub queues: Vec<RangeInclusive<u16>>,

    /// Receive by AF_XDP. --af-xdp=INTERFACE also stands for -i INTERFACE
    #[arg(long, requires = "live", conflicts_with = "af_packet")]
    pub af_xdp: bool,

    /// Receive by AF_PACKET, as is the default. It takes =INTERFACE too
    #[arg(long, requires = "live")]
    pub af_packet: bool,

    /// What parses, classifies and forwards. All but soft are hardware, and need --link
    #[arg(long, value_name = "NAME", default_value = "soft")]
    pub target: Target,

    /// Run inline behind the --target, whose function port this interface leads to
    #[arg(long, value_name = "INTERFACE", groups = ["job", "live"], conflicts_with = "outside")]
    pub link: Option<String>,

    /// Check and compile the rules, and exit with 1 if any is rejected
    #[arg(short = 'T', group = "job")]
    pub check: bool,

    /// A rule file, a folder of .rules files, or a name with *. Several make one rule set
    #[arg(short = 'S', value_name = "RULES")]
    pub rules: Vec<PathBuf>,

    /// One more rule set, compiled by itself and run beside the others
    #[arg(short = 's', value_name = "RULES")]
    pub more_rules: Vec<PathBuf>,

    /// Judge packets by these entries, from `pass-agent compile`, and not by the rules alone
    #[arg(long, value_name = "FILE")]
    pub tables: Option<PathBuf>,

    /// The rules of the entries that name this rule set. -S gives those of the others
    #[arg(long = "rule-set", value_name = "NAME=RULES", value_parser = named)]
    pub rule_sets: Vec<(String, String)>,

    /// Start this outside function for the run. COMMAND is split into words, with no shell
    #[arg(long = "function", value_name = "NAME=COMMAND", value_parser = named)]
    pub functions: Vec<(String, String)>,

    /// Live: take table entries and rule sets on this Unix socket
    #[arg(long, value_name = "SOCKET", requires = "live")]
    pub control: Option<PathBuf>,

    /// Live: read no packet until --control has given the tables
    #[arg(long, requires = "control", conflicts_with_all = ["tables", "rules", "more_rules", "rule_sets"])]
    pub await_tables: bool,

    /// For pass-agent: descriptors 3 and 4 are its watchdog's
    #[arg(long, hide = true, requires = "inside")]
    pub under_watchdog: bool,

    /// Live: let outside functions connect on this Unix socket. @NAME is an abstract one
    #[arg(long, value_name = "SOCKET", requires = "live")]
    pub function_socket: Option<PathBuf>,

    /// Live: become this user once the interfaces are open [default: nobody]
    #[arg(long, value_name = "NAME", requires = "live")]
    pub user: Option<String>,

    /// Append the alerts to eve.json in this folder
    #[arg(short = 'l', value_name = "DIR", default_value = ".")]
    pub log_dir: PathBuf,

    /// Read variables and file names from a suricata.yaml
    #[arg(short = 'c', value_name = "YAML")]
    pub config: Option<PathBuf>,

    /// Change a setting or a variable, such as HOME_NET=10.0.0.0/8 (see --list-settings)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,

    /// Which TCP checksums to verify [default: all]
    #[arg(short = 'k', value_name = "WHICH")]
    pub checksums: Option<Checksums>,

    /// Let drop and reject rules take effect, as they would inline
    #[arg(long)]
    pub simulate_ips: bool,

    /// Write the packets that were forwarded to this pcap file
    #[arg(short = 'w', value_name = "FILE")]
    pub forwarded: Option<PathBuf>,

    /// How many threads inspect [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MOST_WORKERS))]
    pub workers: Option<u16>,

    /// As in Suricata: single is --workers 1, and the others change nothing
    #[arg(long, value_name = "MODE")]
    runmode: Option<Runmode>,

    /// Stop if any rule is rejected
    #[arg(long, visible_alias = "init-errors-fatal")]
    pub strict: bool,

    /// Keep compiled rules here [default: $PASS_CACHE_DIR, else ~/.cache/pass]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,

    /// Neither read nor write compiled rules
    #[arg(long)]
    pub no_cache: bool,

    /// With -T, print the result for each rule as JSON
    #[arg(long, requires = "check")]
    pub json: bool,

    /// Also write the closing summary to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub summary_json: Option<PathBuf>,

    /// Measure what each rule costs on the capture, and list the N costliest [default: 20]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "20")]
    #[arg(requires = "captures", conflicts_with_all = ["check", "live"])]
    pub profile_rules: Option<usize>,

    /// Also show notices and, with -T, the rules that load
    #[arg(short, long, action = ArgAction::Count)]
    verbose: u8,

    /// Show only warnings and errors. With a number after it, -q is --queue
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,

    /// For a controller: compare two sets of tables on a capture, all from standard input
    #[arg(long, group = "job", conflicts_with_all = ["captures", "live", "check", "workers"])]
    pub what_if: bool,

    /// List what --set takes
    #[arg(long, group = "job")]
    pub list_settings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Soft,
    Bmv2,
    Opennic,
}

impl Target {
    pub fn hardware(self) -> Option<Hardware> {
        match self {
            Self::Soft => None,
            Self::Bmv2 => Some(Hardware::Switch),
            Self::Opennic => Some(Hardware::Card),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Checksums {
    All,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Runmode {
    Single,
    Autofp,
    Workers,
}

pub fn named(pair: &str) -> Result<(String, String), String> {
    let (name, value) = pair.split_once('=').unwrap_or_default();
    if name.is_empty() || value.trim().is_empty() {
        return Err("write a name, = and its value".into());
    }
    Ok((name.into(), value.into()))
}

impl Cli {
    pub fn is_live(&self) -> bool {
        self.is_inline() || !self.interfaces.is_empty()
    }

    pub fn is_inline(&self) -> bool {
        self.inside.is_some() || self.link.is_some() || !self.queues.is_empty()
    }

    pub fn verbose(&self) -> bool {
        self.verbose > 0
    }

    pub fn workers(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let single = (self.what_if || self.runmode == Some(Runmode::Single)).then_some(1);
        self.workers.or(single).map_or_else(|| cores().min(MOST_WORKERS as usize), usize::from)
    }

    pub fn cache_dir(&self) -> Option<PathBuf> {
        let variable =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let chosen = self.cache_dir.clone().or_else(|| variable("PASS_CACHE_DIR"));
        chosen.or_else(|| Some(caches?.join("pass"))).filter(|_| !self.no_cache)
    }
}
