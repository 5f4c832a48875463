//! Everything that `--set` and `-c` can change, as one table. Keys are Suricata's where it has one.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use pass_decode::{SECOND, Time};
use pass_protocol::contract::{BMV2_FLOWS, BMV2_WAYS};
use pass_rules::{Expr, Variables, unknown};
use pass_wire::Hook;

use crate::cli::{Checksums, Cli, Target};
use crate::yaml::{self, Entry};
use crate::{files, nfq, outputs, slips, warn};

type Outcome<T = ()> = Result<T, String>;

pub struct Settings {
    pub variables: Variables,
    pub classification_file: Option<PathBuf>,
    pub threshold_file: Option<PathBuf>,
    /// Those that a suricata.yaml lists.
    pub rule_files: Vec<PathBuf>,
    pub rule_folder: PathBuf,
    /// New variables from `--set` that no other variable uses. If no rule does, they are slips.
    pub unused_variables: Vec<String>,
    capture_checksums: bool,
    pub prefilter: bool,
    pub runtime: pass_runtime::Config,
    pub live: pass_live::Config,
    pub grace: Time,
    pub connections_file: Option<PathBuf>,
    pub watchdog_timeout: Duration,
    idle_timeout: Time,
    pub rings: pass_wire::Options,
    uses_xdp: bool,
    xdp: pass_wire::Xdp,
    pub nfq: nfq::QueueSettings,
    pub target_flows: u32,
    pub datasets: crate::datasets::Config,
    outputs_from_yaml: bool,
    community_id: bool,
    community_seed: u16,
    pub fast_log: bool,
    pub uses_syslog: bool,
    pub syslog: pass_syslog::Options,
    files: files::FileSettings,
    pub stats_interval: Duration,
}

struct Setting {
    key: &'static str,
    /// Applied before anything else, so the manual cannot drift from the engine. Empty for none.
    default: &'static str,
    /// A suricata.yaml gives what decides alerts. Its limits are sized for Suricata and are left.
    from_yaml: bool,
    help: &'static str,
    apply: fn(&mut Settings, &str) -> Outcome,
}

macro_rules! settings {
    ($($key:literal = $default:literal, $yaml:literal, $help:literal, $($field:ident).+ => $parse:expr;)+) => {
        &[$(Setting {
            key: $key,
            default: $default,
            from_yaml: $yaml,
            help: $help,
            apply: |settings, value| {
                settings.$($field).+ = $parse(value)?;
                Ok(())
            },
        },)+]
    };
}

const SETTINGS: &[Setting] = settings! {
    "default-rule-path" = "", true, "The folder of the `rule-files` that `-c` lists",
        rule_folder => |value| path(value).map(Option::unwrap_or_default);
    "classification-file" = "", true, "A classification.config, over the built-in classes",
        classification_file => path;
    "threshold-file" = "", true, "A threshold.config",
        threshold_file => path;
    "default-data-dir" = "", true, "The folder of the datasets that are saved. Without it, `data` in the log folder",
        datasets.folder => |value| path(value).map(Option::unwrap_or_default);
    "datasets.defaults.memcap" = "256mb", true, "Memory for one dataset's list, and again for what rules add to it. See [datasets.md](datasets.md) for `datasets.NAME.*`",
        datasets.default_memcap => |value| size(value, 1 << 10..=1 << 42);
    "datasets.memcap" = "1gb", false, "Memory for all that rules add to datasets, in equal shares",
        datasets.memcap => |value| size(value, 1 << 10..=1 << 42);
    "datasets.rules.allow-files" = "yes", false, "`no` treats rule files as rules from the control socket, which reach no file",
        datasets.allows_files => yes_or_no;
    "datasets.rules.allow-absolute-filenames" = "no", true, "Rules may name files by absolute paths, and with `..`",
        datasets.allows_any_path => yes_or_no;
    "datasets.rules.allow-write" = "yes", true, "Rules may have `save` and `state`",
        datasets.allows_writes => yes_or_no;
    "reputation-categories-file" = "", true, "The categories of `iprep`",
        datasets.categories_file => path;
    "default-reputation-path" = "", true, "The folder of the `reputation-files`",
        datasets.reputation_folder => |value| path(value).map(Option::unwrap_or_default);
    "reputation-files" = "", false, "The files of scores, with commas between them. `-c` has them as a list",
        datasets.reputation_files => |value: &str| Outcome::Ok(value.split_terminator(',').map(PathBuf::from).collect());
    "stream.midstream" = "no", true, "Follow TCP connections whose handshake was not seen",
        runtime.track.pickup.midstream => yes_or_no;
    "stream.async-oneside" = "no", true, "Follow TCP connections of which one side is seen",
        runtime.track.pickup.one_sided => yes_or_no;
    "stream.checksum-validation" = "yes", true, "Reassemble only TCP packets with a right checksum",
        runtime.track.verify_checksums => yes_or_no;
    "pcap-file.checksum-checks" = "auto", true, "`no` is `-k none`. `auto` is `yes`: PASS does not guess",
        capture_checksums => |value: &str| if value.eq_ignore_ascii_case("auto") { Ok(true) } else { yes_or_no(value) };
    "stream.window" = "64kb", false, "The most that one match in a stream or a body spans",
        runtime.track.window => |value| size(value, 1 << 10..=16 << 20).map(|size| size as u64);
    "stream.memcap" = "4gb", false, "Memory for flows and their buffers",
        runtime.track.memory_cap => |value| size(value, 1 << 20..=1 << 42);
    "stream.reassembly.out-of-order-limit" = "16mb", false, "What one direction may hold behind a hole",
        runtime.track.held_limit => |value| size(value, 64 << 10..=256 << 20);
    "defrag.memcap" = "64mb", false, "Memory for IP fragments",
        runtime.decode.fragment_memory => |value| size(value, 128 << 10..=1 << 40);
    "defrag.timeout" = "60", true, "Seconds that a datagram waits for its next fragment",
        runtime.decode.fragment_timeout => seconds;
    "flow-timeouts.tcp.new" = "60", true, "Seconds that a silent half-open connection is kept",
        runtime.track.tcp_timeouts.new => seconds;
    "flow-timeouts.tcp.established" = "600", true, "The same, once it is established",
        runtime.track.tcp_timeouts.established => seconds;
    "flow-timeouts.tcp.closed" = "60", true, "The same, once it is closed",
        runtime.track.tcp_timeouts.closed => seconds;
    "flow-timeouts.udp.new" = "30", true, "Seconds that a silent UDP, SCTP or ICMP flow is kept",
        runtime.track.other_timeouts.new => seconds;
    "flow-timeouts.udp.established" = "300", true, "The same, once it has been answered",
        runtime.track.other_timeouts.established => seconds;
    "decoder.vxlan.ports" = "4789", false, "UDP ports of VXLAN",
        runtime.decode.vxlan_ports => ports;
    "decoder.geneve.ports" = "6081", false, "UDP ports of Geneve",
        runtime.decode.geneve_ports => ports;
    "decoder.teredo.ports" = "3544", false, "UDP ports of Teredo",
        runtime.decode.teredo_ports => ports;
    "decoder.ipv4.ipip.enabled" = "yes", true, "`no` leaves the packets in IPv4-in-IPv4 tunnels unseen, as Suricata 7 does by default",
        runtime.decode.opens_ipv4_in_ipv4 => yes_or_no;
    "app-layer.protocols.tls.encryption-handling" = "default", true, "`full` scans TLS and SSH ciphertext too",
        runtime.track.app.inspect_encrypted => encryption_handling;
    "app-layer.protocols.http.decompression-ratio" = "1100", false, "Decompressed bytes that are inspected for each byte of a body on the wire",
        runtime.track.app.max_inflation => count;
    "app-layer.protocols.http.decompression-size" = "4gb", false, "Decompressed bytes that are inspected of one body",
        runtime.track.app.max_inflated => |value| size(value, 1 << 10..=1 << 50).map(|size| size as u64);
    "pcre.match-limit" = "3500", true, "PCRE2's match limit for one search",
        runtime.limits.regex_matches => count;
    "detect.inspection-recursion-limit" = "3000", false, "Tests that one evaluation may try, plus one for every two bytes",
        runtime.limits.steps => count;
    "detect.own-rules-work" = "128", false, "Work that a tenant's own rules may do for each byte. See [limits.md](limits.md#own-rules)",
        runtime.limits.own_rules_work => count;
    "detect.memcap" = "1gb", false, "Memory for the rules that wait in flows, and again for what flows remember of matches. See [limits.md](limits.md#what-rules-keep-in-flows)",
        runtime.limits.memory_cap => |value| size(value, 1 << 20..=1 << 42);
    "detect.prefilter" = "yes", false, "`no` evaluates every rule on everything: slow, and the reference for the fast path",
        prefilter => yes_or_no;
    "flow.memcap" = "512mb", false, "Memory for the flow table of the firewall",
        runtime.flow_memory => |value| size(value, 64 << 10..=1 << 40);
    "inline.connections-file" = "", false, "Where open connections are kept for the next start. The agent gives one",
        connections_file => path;
    "inline.deadline" = "250", false, "Milliseconds that a live packet waits for its verdicts. 2000 behind BMv2",
        live.deadline => milliseconds;
    "inline.function-timeout" = "1000", false, "Milliseconds after which a silent outside function is cut off",
        runtime.function_timeout => milliseconds;
    "inline.grace" = "60", false, "Seconds after a live start in which open connections are picked up",
        grace => seconds;
    "inline.idle-timeout" = "7440", false, "Inline, in place of `flow-timeouts.tcp.established`: a forgotten connection is cut, and keep-alives start after two hours",
        idle_timeout => seconds;
    "inline.memcap" = "256mb", false, "Memory for the live packets that wait for a worker, a verdict or a port",
        live.memory => |value| size(value, 1 << 20..=1 << 36);
    "inline.watchdog-timeout" = "1000", false, "Milliseconds after which the agent's [watchdog](watchdog.md) stands in for an engine that hangs",
        watchdog_timeout => milliseconds;
    "capture.method" = "af-packet", false, "`af-xdp` is `--af-xdp`. See [inline.md](inline.md#af_xdp)",
        uses_xdp => |value| one_of(value, [("af-packet", false), ("af-xdp", true)]);
    "af-packet.rings" = "8", false, "Receive rings for each interface, from 1 to 64",
        rings.rings => |value| count(value).map(|count| count as usize);
    "af-packet.ring-size" = "4mb", false, "Of each ring, also of AF_XDP's, at 2kb a frame",
        rings.ring_bytes => |value| size(value, 128 << 10..=1 << 30);
    "af-xdp.force-xdp-mode" = "none", false, "`drv` runs the XDP program in the driver, and `skb` in the network stack",
        xdp.hook => |value| one_of(value, [("none", None), ("drv", Some(Hook::Driver)), ("skb", Some(Hook::Generic))]);
    "af-xdp.force-bind-mode" = "none", false, "`zero` insists on zero-copy, and `copy` does without",
        xdp.zero_copy => |value| one_of(value, [("none", None), ("zero", Some(true)), ("copy", Some(false))]);
    "af-xdp.force-send-mode" = "none", false, "`ring` sends by AF_XDP, and `socket` by AF_PACKET. `none` is `ring` with zero-copy",
        xdp.transmit_ring => |value| one_of(value, [("none", None), ("ring", Some(true)), ("socket", Some(false))]);
    "nfq.mode" = "accept", true, "What a queue's packet that passes is told: `accept`, `repeat` or `route`. See [nfqueue.md](nfqueue.md)",
        nfq.mode => |value| one_of(value, [("accept", nfq::Mode::Accept), ("repeat", nfq::Mode::Repeat), ("route", nfq::Mode::Route)]);
    "nfq.repeat-mark" = "1", true, "The mark that `repeat` gives it",
        nfq.repeat_mark => nfq::mark;
    "nfq.repeat-mask" = "1", true, "The bits of its mark that this replaces",
        nfq.repeat_mask => nfq::mark;
    "nfq.route-queue" = "", true, "The queue that `route` sends it to",
        nfq.route_queue => |value: &str| (!value.is_empty()).then(|| nfq::number(value)).transpose();
    "nfq.fail-open" = "no", true, "The kernel accepts the packets that find the buffer full, whatever the policy",
        nfq.options.fails_open => yes_or_no;
    "nfq.buffer-size" = "32mb", false, "For the queues' packets that have yet to be read, at 1kb or more each",
        nfq.options.buffer_bytes => |value| size(value, 256 << 10..=1 << 30);
    "nfq.inside" = "", false, "The interfaces that lead to the protected hosts, such as `eth1,veth+`",
        nfq.options.inside => |value| Outcome::Ok(nfq::words(value).map(String::from).collect());
    "nfq.gso-queues" = "", false, "The queues that get only TCP, and take it unsegmented",
        nfq.options.gso_queues => nfq::list;
    "nfq.reject-mark" = "0x50410000", false, "The mark of what `reject` sends, by which it passes a queue",
        nfq.options.reject_mark => nfq::mark;
    "target.flows" = "65536", false, "Flows that a hardware target keeps: a power of two from 4. The engine keeps those that find no room",
        target_flows => target_flows;
    "outputs.from-config" = "no", false, "Take the settings below from the `outputs` of `-c`. See [logs.md](logs.md)",
        outputs_from_yaml => yes_or_no;
    "outputs.eve-log.types" = "", true, "The records to write besides alerts, such as `flow,dns`, or `all`",
        runtime.logs.kinds => outputs::kinds;
    "outputs.eve-log.community-id" = "no", true, "Give records a `community_id`",
        community_id => yes_or_no;
    "outputs.eve-log.community-id-seed" = "0", true, "Its seed",
        community_seed => |value: &str| value.parse().map_err(|_| format!("\"{value}\" is not a whole number from 0 to 65535"));
    "outputs.eve-log.types.alert.packet" = "no", true, "An alert has its packet, in base64",
        runtime.logs.evidence.packet => yes_or_no;
    "outputs.eve-log.types.alert.payload" = "no", true, "An alert has the payload or stream that matched, in base64",
        runtime.logs.evidence.payload => yes_or_no;
    "outputs.eve-log.types.alert.payload-printable" = "no", true, "The same as text",
        runtime.logs.evidence.payload_printable => yes_or_no;
    "outputs.eve-log.types.alert.payload-buffer-size" = "4kb", true, "The most of a stream that those two show",
        runtime.logs.evidence.most_payload => |value| size(value, 0..=16 << 20);
    "outputs.eve-log.types.alert.match" = "no", true, "An alert has `pass.match`: the bytes that matched, and their buffer",
        runtime.logs.evidence.matched => yes_or_no;
    "outputs.eve-log.types.alert.tagged-packets" = "no", true, "Write a `packet` record for each packet that a rule's `tag` names",
        runtime.logs.tagged_packets => yes_or_no;
    "outputs.eve-log.types.drop.flows" = "start", true, "`all` logs every dropped packet, not only a flow's first in each direction",
        runtime.logs.every_drop => all_or_start;
    "outputs.eve-log.types.files.force-magic" = "no", true, "`fileinfo` has each file's type",
        files.force_magic => yes_or_no;
    "outputs.eve-log.types.files.force-hash" = "", true, "`fileinfo` has these of `md5`, `sha1` and `sha256`",
        files.hashes => files::hashes;
    "outputs.file-store.enabled" = "no", true, "Store the files that a rule's `filestore` names. See [files.md](files.md)",
        files.has_store => yes_or_no;
    "outputs.file-store.force-filestore" = "no", true, "Store every file",
        files.stores_all => yes_or_no;
    "outputs.file-store.dir" = "filestore", true, "Where, from the folder of `-l`",
        files.folder => |value| path(value).map(Option::unwrap_or_default);
    "outputs.file-store.disk-limit" = "10gb", true, "The most that the store holds",
        files.disk_limit => |value| size(value, 4 << 10..=1 << 50);
    "outputs.fast.enabled" = "no", true, "Write alerts to `fast.log` too",
        fast_log => yes_or_no;
    "outputs.syslog.enabled" = "no", true, "Send alerts to [syslog](logs.md#syslog) too",
        uses_syslog => yes_or_no;
    "outputs.syslog.address" = "/dev/log", true, "A local socket, `udp://HOST:PORT` or `tcp://HOST:PORT`",
        syslog.address => pass_syslog::Address::parse;
    "outputs.syslog.identity" = "pass-engine", true, "The program's name in each message",
        syslog.identity => pass_syslog::identity;
    "outputs.syslog.facility" = "local5", true, "Its facility",
        syslog.facility => pass_syslog::facility;
    "outputs.syslog.level" = "info", true, "Its level",
        syslog.level => pass_syslog::level;
    "outputs.syslog.format" = "line", true, "`eve` sends the alert's whole record",
        syslog.format => |value| one_of(value, [("line", pass_syslog::Format::Line), ("eve", pass_syslog::Format::Eve)]);
    "outputs.syslog.memcap" = "32mb", true, "Memory for the alerts that wait for the receiver",
        syslog.memory => |value| size(value, 64 << 10..=1 << 32);
    "stats.interval" = "8", true, "Seconds between `stats` records, live",
        stats_interval => |value| count(value).map(|seconds| Duration::from_secs(seconds.into()));
};

const GROUPS: [&str; 2] = ["vars.address-groups.", "vars.port-groups."];
const LISTS: [&str; 2] = ["rule-files", "reputation-files"];
const ACTION_ORDER: [&str; 4] = ["pass", "drop", "reject", "alert"];
/// Suricata's keys for what PASS always does.
const ALWAYS_SO: &[&str] = &["stream.inline", "nfq.batchcount"];
/// Verdicts queue behind the frames that the simulator has yet to judge, so a flood would make them late.
const BMV2_DEADLINE: Duration = Duration::from_secs(2);

impl Settings {
    pub fn gather(cli: &Cli) -> Result<Self> {
        let mut settings = Self::standard(cli.workers(), !cli.is_inline());
        if cli.target == Target::Bmv2 {
            settings.live.deadline = BMV2_DEADLINE;
        }
        let entries = cli.config.as_deref().map(yaml::read).transpose()?.unwrap_or_default();
        settings.read_yaml(&entries)?;
        // It decides how `-c` is read, so it cannot wait for the others.
        let pairs = cli.settings.iter().filter_map(|pair| pair.split_once('='));
        for (key, value) in pairs.filter(|(key, _)| key.trim() == "outputs.from-config") {
            let set = settings.set(key.trim(), unquoted(value.trim()));
            set.map_err(|why| anyhow!("--set {key}: {why}"))?;
        }
        if settings.outputs_from_yaml {
            settings.read_outputs(&entries)?;
        }
        let known = settings.variables.clone();
        for pair in &cli.settings {
            let pair = pair
                .split_once('=')
                .filter(|(key, _)| !key.trim().is_empty())
                .with_context(|| format!("--set {pair}: write KEY=VALUE"))?;
            let (key, value) = (pair.0.trim(), unquoted(pair.1.trim()));
            settings.set(key, value).map_err(|why| anyhow!("--set {key}: {why}"))?;
            let name = key.rsplit(['.', '$']).next().unwrap_or(key);
            let mut others = cli.settings.iter().chain(entries.iter().map(|entry| &entry.value));
            let is_used = others.any(|other| other.contains(&format!("${name}")));
            if !is_used && !defines(&known, name) && defines(&settings.variables, name) {
                settings.unused_variables.push(name.into());
            }
        }
        let uses_xdp = cli.af_xdp || (settings.uses_xdp && !cli.af_packet);
        settings.rings.xdp = uses_xdp.then_some(settings.xdp);
        settings.runtime.logs.files = settings.files.options(&cli.log_dir);
        if !settings.prefilter {
            // Every rule then waits in every flow, and a reference must leave none out.
            settings.runtime.limits.memory_cap = usize::MAX;
        }
        settings.runtime.profiles_rules = cli.profile_rules.is_some();
        settings.runtime.logs.community_seed =
            settings.community_id.then_some(settings.community_seed);
        let track = &mut settings.runtime.track;
        if cli.is_inline() || cli.what_if {
            track.tcp_timeouts.established = settings.idle_timeout;
        }
        let configured = track.verify_checksums && (settings.capture_checksums || cli.is_live());
        track.verify_checksums = cli.checksums.map_or(configured, |which| which == Checksums::All);
        let home = settings.variables.addresses(&Expr::Variable("HOME_NET".into()));
        settings.runtime.home = Some(home.map_err(|why| anyhow!("HOME_NET: {why}"))?);
        Ok(settings)
    }

    fn standard(workers: usize, passive: bool) -> Self {
        let mut settings = Self {
            variables: Variables::standard(),
            classification_file: None,
            threshold_file: None,
            rule_files: Vec::new(),
            rule_folder: PathBuf::new(),
            unused_variables: Vec::new(),
            capture_checksums: true,
            prefilter: true,
            runtime: pass_runtime::Config { workers, ..Default::default() },
            live: pass_live::Config::default(),
            grace: 0,
            connections_file: None,
            watchdog_timeout: Duration::ZERO,
            idle_timeout: 0,
            rings: pass_wire::Options { passive, ..Default::default() },
            uses_xdp: false,
            xdp: Default::default(),
            nfq: Default::default(),
            target_flows: 0,
            datasets: Default::default(),
            outputs_from_yaml: false,
            community_id: false,
            community_seed: 0,
            fast_log: false,
            uses_syslog: false,
            syslog: Default::default(),
            files: Default::default(),
            stats_interval: Duration::ZERO,
        };
        for setting in SETTINGS {
            (setting.apply)(&mut settings, setting.default).expect("the defaults are valid");
        }
        settings
    }

    fn read_yaml(&mut self, entries: &[Entry]) -> Result<()> {
        let mut actions = Vec::new();
        let settings = SETTINGS.iter().filter(|known| known.from_yaml && !is_output(known.key));
        let known: Vec<_> = settings.map(|known| known.key).chain(LISTS).collect();
        for Entry { key, value, place, .. } in entries.iter().filter(|entry| !is_output(&entry.key))
        {
            let placed = |why| anyhow!("{place}: {key}: {why}");
            if let Some(name) = GROUPS.iter().find_map(|group| key.strip_prefix(group)) {
                if let Some(slip) = slips::of_variable(name, |it| defines(&self.variables, it)) {
                    warn(format_args!("{place}: {slip}"));
                }
                self.set(key, value).map_err(placed)?;
            } else if value.is_empty() {
                continue;
            } else if key == "rule-files" {
                self.rule_files.push(value.into());
            } else if key == "reputation-files" {
                self.datasets.reputation_files.push(value.into());
            } else if known.contains(&&**key) {
                self.set(key, value).map_err(placed)?;
            } else if let Some(declared) = self.datasets.declare(key, value) {
                declared.map_err(placed)?;
            } else if key == "action-order" {
                actions.push(&**value);
            } else if key == "vlan.use-for-tracking" && yes_or_no(value) == Ok(false) {
                warn(format_args!("{place}: {key} has no effect: VLANs always keep flows apart"));
            } else if let Some(advice) = slips::advice(key, value, &known) {
                warn(format_args!("{place}: {key} has no effect: {advice}"));
            }
        }
        if !actions.is_empty() && actions != ACTION_ORDER {
            warn(format_args!(
                "action-order has no effect: it is always {}",
                ACTION_ORDER.join(", ")
            ));
        }
        // The file may come from another machine, which Suricata also gets over with a warning.
        for file in [
            &mut self.classification_file,
            &mut self.threshold_file,
            &mut self.datasets.categories_file,
        ] {
            if let Some(path) = file.take_if(|path| !path.exists()) {
                warn(format_args!(
                    "{}, named in the configuration, does not exist",
                    path.display()
                ));
            }
        }
        Ok(())
    }

    fn read_outputs(&mut self, entries: &[Entry]) -> Result<()> {
        let enabled = outputs::enabled(entries, |value| yes_or_no(value) == Ok(true));
        let stats = entries.iter().filter(|entry| entry.key.starts_with("stats."));
        for Entry { key, value, place, .. } in enabled.iter().chain(stats) {
            if !value.is_empty() && SETTINGS.iter().any(|known| known.key == key) {
                self.set(key, value).map_err(|why| anyhow!("{place}: {key}: {why}"))?;
            }
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) -> Outcome {
        let is_variable =
            |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"_$".contains(&byte);
        if let Some(name) = key.strip_prefix(GROUPS[0]) {
            self.variables.set_addresses(name, value)
        } else if let Some(name) = key.strip_prefix(GROUPS[1]) {
            self.variables.set_ports(name, value)
        } else if key.bytes().all(is_variable) {
            self.variables.set(key, value)
        } else if let Some(setting) = SETTINGS.iter().find(|setting| setting.key == key) {
            (setting.apply)(self, value)
        } else if let Some(declared) = self.datasets.declare(key, value) {
            declared
        } else {
            if !ALWAYS_SO.contains(&key) {
                let keys = SETTINGS.iter().map(|setting| setting.key).chain(["HOME_NET"]);
                let unknown = unknown("setting", key, keys);
                warn(format_args!("ignoring {unknown}; see --list-settings"));
            }
            Ok(())
        }
    }
}

fn is_output(key: &str) -> bool {
    key.starts_with("outputs.") || key.starts_with("stats.")
}

fn defines(variables: &Variables, name: &str) -> bool {
    variables.addresses(&Expr::Variable(name.into())).is_ok()
        || variables.ports(&Expr::Variable(name.into())).is_ok()
}

/// A value pasted from a suricata.yaml brings its quotes.
fn unquoted(value: &str) -> &str {
    let within = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).unwrap_or(value)
}

/// The table of settings, in Markdown.
pub fn manual() -> String {
    let mut table = String::from(
        "| key | default | from `-c` | meaning |\n|---|---|---|---|\n\
         | `vars.address-groups.NAME` | Suricata's | yes | An address variable. `NAME` alone does too |\n\
         | `vars.port-groups.NAME` | Suricata's | yes | A port variable. `NAME` alone does if it has `PORT` in it |\n",
    );
    for Setting { key, default, from_yaml, help, .. } in SETTINGS {
        let _ = writeln!(
            table,
            "| `{key}` | {default} | {} | {help} |",
            if *from_yaml { "yes" } else { "no" }
        );
    }
    table
}

fn path(value: &str) -> Outcome<Option<PathBuf>> {
    Ok((!value.is_empty()).then(|| value.into()))
}

fn yes_or_no(value: &str) -> Outcome<bool> {
    match value.to_ascii_lowercase().as_str() {
        "yes" | "true" | "on" | "1" => Ok(true),
        "no" | "false" | "off" | "0" => Ok(false),
        _ => Err(format!("\"{value}\" is neither yes nor no")),
    }
}

fn encryption_handling(value: &str) -> Outcome<bool> {
    match value.to_ascii_lowercase().as_str() {
        "full" => Ok(true),
        "default" | "track-only" | "bypass" => Ok(false),
        _ => Err(format!("\"{value}\" is neither default nor full")),
    }
}

fn all_or_start(value: &str) -> Outcome<bool> {
    match value.to_ascii_lowercase().as_str() {
        "all" => Ok(true),
        "start" => Ok(false),
        _ => Err(format!("\"{value}\" is neither start nor all")),
    }
}

fn one_of<T, const N: usize>(value: &str, choices: [(&str, T); N]) -> Outcome<T> {
    let names = choices.each_ref().map(|choice| choice.0).join(", ");
    let chosen = choices.into_iter().find(|(name, _)| value.eq_ignore_ascii_case(name));
    chosen.map(|choice| choice.1).ok_or_else(|| format!("\"{value}\" is not one of {names}"))
}

fn count(value: &str) -> Outcome<u32> {
    let count = value.parse().ok().filter(|&count| count > 0);
    count.ok_or_else(|| format!("\"{value}\" is not a whole number from 1 to {}", u32::MAX))
}

fn target_flows(value: &str) -> Outcome<u32> {
    let fits = |flows: &u32| flows.is_power_of_two() && (BMV2_WAYS..=BMV2_FLOWS).contains(flows);
    let why = || format!("\"{value}\" is not a power of two from {BMV2_WAYS} to {BMV2_FLOWS}");
    value.parse().ok().filter(fits).ok_or_else(why)
}

fn seconds(value: &str) -> Outcome<Time> {
    let seconds: u32 =
        value.parse().map_err(|_| format!("\"{value}\" is not a whole number of seconds"))?;
    Ok(u64::from(seconds) * SECOND)
}

fn milliseconds(value: &str) -> Outcome<Duration> {
    let count = value.parse().ok().filter(|count| (10..=600_000).contains(count));
    let why = || format!("\"{value}\" is not a whole number of milliseconds from 10 to 600000");
    count.map(Duration::from_millis).ok_or_else(why)
}

pub fn size(value: &str, allowed: RangeInclusive<usize>) -> Outcome<usize> {
    let (number, unit) = value
        .split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(value.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let (number, shift) = number
        .parse::<f64>()
        .ok()
        .zip(shift)
        .ok_or_else(|| format!("\"{value}\" is not a size such as 64kb or 2gb"))?;
    let (least, most) = (allowed.start() >> 10, allowed.end() >> 20);
    let size =
        Some((number * f64::from(1 << shift)) as usize).filter(|size| allowed.contains(size));
    size.ok_or_else(|| format!("{value} is not between {least}kb and {most}mb"))
}

fn ports(value: &str) -> Outcome<Vec<u16>> {
    let words = value.split([',', '[', ']', ' ']).filter(|word| !word.is_empty());
    words.map(|word| word.parse().map_err(|_| format!("\"{word}\" is not a port"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_units_and_have_limits() {
        assert_eq!(size("1.5 MiB", 0..=usize::MAX), Ok(3 << 19));
        assert_eq!(size("2048", 0..=usize::MAX), Ok(2048));
        assert_eq!(size("1kb", 2 << 10..=4 << 20), Err("1kb is not between 2kb and 4mb".into()));
        assert!(
            size("lots", 0..=usize::MAX).is_err() && size("3 parsecs", 0..=usize::MAX).is_err()
        );
    }

    #[test]
    fn the_manual_lists_todays_settings() {
        let page = include_str!("../../../docs/engine.md");
        assert!(
            page.contains(&manual()),
            "paste the output of --list-settings into docs/engine.md"
        );
    }
}
