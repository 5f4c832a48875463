//! The closing summary, for people and for programs.

use std::fmt::{self, Write};
use std::fs::File;
use std::io::{self, Write as _};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{DecimalBytes, HumanCount};
use pass_counters::Description;
use pass_decode::SECOND;
use pass_explain::RuleProfile;
use pass_rules::Printable;
use pass_runtime::{Account, Elephant, Report, Stage, WorkerReport};
use rustix::time::{ClockId, clock_gettime};
use serde_json::{Map, Value, json};

use crate::functions;
use crate::load::RuleCount;

const TOP_ALERTS: usize = 10;

pub struct Summary<'a> {
    pub report: &'a Report,
    pub rules: &'a RuleCount,
    pub profile: Option<&'a RuleProfile>,
    /// How many compiled sets are in memory, running or not.
    pub rule_sets_alive: usize,
    pub eve: &'a Path,
    pub startup: Duration,
    /// Since the capture or the interfaces were opened.
    pub wall: Duration,
    pub cpu: Duration,
}

pub fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

fn by_name(counters: impl Iterator<Item = (&'static Description, u64)>) -> Map<String, Value> {
    counters.map(|(counter, count)| (counter.name.into(), count.into())).collect()
}

fn account_as_json(account: &Account) -> Value {
    json!({
        "packets": account.packets,
        "bytes": account.bytes,
        "dropped": by_name(account.dropped.raised()),
        "audited": by_name(account.audited.raised()),
        "not_inspected": by_name(account.uninspected.raised()),
    })
}

fn elephant_as_json(elephant: &Elephant) -> Value {
    let Elephant { tenant, policy, tuple, packets, bytes, age } = elephant;
    json!({
        "tenant": tenant,
        "policy": Some(policy).filter(|policy| !policy.is_empty()),
        "protocol": tuple.protocol,
        "source": tuple.address(0),
        "source_port": tuple.ports[0],
        "destination": tuple.address(1),
        "destination_port": tuple.ports[1],
        "packets": packets,
        "bytes": bytes,
        "seconds": age / SECOND,
    })
}

fn busy(worker: &WorkerReport) -> f64 {
    worker.busy.iter().sum::<Duration>().as_secs_f64()
}

impl Summary<'_> {
    fn alerts(&self) -> u64 {
        let of_rules = self.report.signatures.iter().map(|signature| signature.alerts);
        of_rules.sum::<u64>() + self.report.function_alerts
    }

    pub fn as_text(&self) -> String {
        let mut text = String::new();
        self.write(&mut text).expect("a string takes any text");
        text
    }

    fn write(&self, out: &mut String) -> fmt::Result {
        let Self { report, rules, .. } = self;
        let (seconds, cache) = (self.wall.as_secs_f64(), &rules.cache);
        let cached = if cache.loaded > 0 && cache.compiled == 0 { ", from the cache" } else { "" };
        writeln!(out, "Rules     {rules}, in {:.2} s{cached}", self.startup.as_secs_f64())?;
        let (frames, flows) = (HumanCount(report.total.packets), HumanCount(report.flows));
        writeln!(
            out,
            "Traffic   {frames} packets, {}, {flows} flows",
            DecimalBytes(report.total.bytes)
        )?;
        let (bits, packets) = (
            report.total.bytes as f64 * 8e-9 / seconds,
            report.total.packets as f64 * 1e-3 / seconds,
        );
        let cpu = self.cpu.as_secs_f64();
        writeln!(
            out,
            "Speed     {bits:.2} Gbit/s, {packets:.0} kpkt/s ({seconds:.2} s, {cpu:.2} s of CPU)"
        )?;
        for (number, worker) in report.workers.iter().enumerate() {
            let (packets, jobs) = (HumanCount(worker.packets), HumanCount(worker.jobs));
            let (bytes, share) = (DecimalBytes(worker.job_bytes), 100.0 * busy(worker) / seconds);
            writeln!(
                out,
                "Worker {number:<2} {packets} packets, {jobs} jobs, {bytes} of streams and bodies, {share:.0}% busy"
            )?;
        }
        writeln!(
            out,
            "Alerts    {}, in {}",
            HumanCount(self.alerts()),
            Printable(&self.eve.display().to_string())
        )?;
        for signature in report.signatures.iter().take(TOP_ALERTS) {
            let count = HumanCount(signature.alerts).to_string();
            writeln!(out, "{count:>13}  sid {} {}", signature.sid, Printable(&signature.msg))?;
        }
        if report.signatures.len() > TOP_ALERTS {
            writeln!(out, "{:13}  and {} more rules", "", report.signatures.len() - TOP_ALERTS)?;
        }
        for (name, account) in &report.tenants {
            let (packets, dropped) =
                (HumanCount(account.packets), HumanCount(account.dropped.total()));
            writeln!(out, "Tenant    {}: {packets} packets, {dropped} dropped", Printable(name))?;
        }
        let Account { dropped, audited, .. } = &report.total;
        for (title, tally) in [("Dropped", dropped), ("Would have been dropped", audited)] {
            if tally.total() > 0 {
                write_counters(out, title, &tally.raised().collect::<Vec<_>>())?;
            }
        }
        match &report.not_inspected[..] {
            [] => writeln!(out, "Not inspected: nothing"),
            counters => write_counters(out, "Not inspected", counters),
        }
    }

    pub fn save(&self, path: &Path, file: io::Result<File>) -> Result<()> {
        let text = format!("{:#}\n", self.as_json());
        let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn as_json(&self) -> Value {
        let Self { report, rules, .. } = self;
        let policy = |((tenant, policy), account): (&(Option<String>, String), _)| {
            let mut row = account_as_json(account);
            (row["tenant"], row["policy"]) = (json!(tenant), json!(policy));
            row
        };
        let worker = |worker: &WorkerReport| {
            let stages = Stage::NAMES.iter().zip(worker.busy);
            json!({
                "packets": worker.packets,
                "jobs": worker.jobs,
                "inspected_bytes": worker.job_bytes,
                "busy_seconds": busy(worker),
                "stage_seconds": stages.map(|(&name, time)| (name, time.as_secs_f64())).collect::<Value>(),
            })
        };
        let signatures = report.signatures.iter();
        json!({
            "rules": {"loaded": rules.loaded, "rejected": rules.rejected},
            "databases": {"cached": rules.cache.loaded, "compiled": rules.cache.compiled},
            "startup_seconds": self.startup.as_secs_f64(),
            "packets": report.total.packets,
            "bytes": report.total.bytes,
            "flows": report.flows,
            "inspected": report.inspected,
            "seconds": self.wall.as_secs_f64(),
            "cpu_seconds": self.cpu.as_secs_f64(),
            "workers": report.workers.iter().map(worker).collect::<Value>(),
            "alerts": self.alerts(),
            "signatures": signatures.map(|s| json!({"sid": s.sid, "msg": s.msg, "alerts": s.alerts})).collect::<Value>(),
            "forwarded": report.total.packets - report.total.dropped.total(),
            "dropped": by_name(report.total.dropped.raised()),
            "audited": by_name(report.total.audited.raised()),
            "not_inspected": by_name(report.not_inspected.iter().copied()),
            "late_verdicts": report.late_verdicts,
            "epoch": report.epoch,
            "rule_sets_alive": self.rule_sets_alive,
            "tenants": report.tenants.iter().map(|(name, account)| (name, account_as_json(account))).collect::<Value>(),
            "policies": report.policies.iter().map(policy).collect::<Value>(),
            "tables": report.tables.iter().map(|(&name, it)| (name, json!({"used": it.used, "size": it.size}))).collect::<Value>(),
            "elephants": report.elephants.iter().map(elephant_as_json).collect::<Value>(),
            "functions": functions::as_json(&report.functions),
            "rule_profile": self.profile,
            "all_outside_home_net": report.all_outside_home,
            "input_error": report.input_error.as_ref().map(ToString::to_string),
        })
    }
}

fn write_counters(out: &mut String, title: &str, counters: &[(&Description, u64)]) -> fmt::Result {
    writeln!(out, "{title}")?;
    for (counter, count) in counters {
        writeln!(out, "{:>13}  {}", HumanCount(*count).to_string(), counter.text)?;
        if !counter.advice.is_empty() {
            writeln!(out, "{:13}  ({})", "", counter.advice)?;
        }
    }
    Ok(())
}
