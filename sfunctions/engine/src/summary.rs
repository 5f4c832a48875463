//! The closing summary, for people and for programs.

use std::fmt::{self, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{DecimalBytes, HumanCount};
use pass_counters::Description;
use pass_rules::Printable;
use pass_runtime::{Report, Stage, WorkerReport};
use serde_json::{Map, Value, json};

use crate::load::Loaded;

const TOP_ALERTS: usize = 10;

pub struct Summary<'a> {
    pub report: &'a Report,
    pub loaded: &'a Loaded,
    pub eve: &'a Path,
    pub startup: Duration,
    /// From opening the capture to closing the log.
    pub wall: Duration,
    pub cpu: Duration,
}

fn busy(worker: &WorkerReport) -> f64 {
    worker.busy.iter().sum::<Duration>().as_secs_f64()
}

impl Summary<'_> {
    fn alerts(&self) -> u64 {
        self.report.signatures.iter().map(|signature| signature.alerts).sum()
    }

    pub fn as_text(&self) -> String {
        let mut text = String::new();
        self.write(&mut text).expect("a string takes any text");
        text
    }

    fn write(&self, out: &mut String) -> fmt::Result {
        let Self { report, loaded, .. } = self;
        let (seconds, cache) = (self.wall.as_secs_f64(), &loaded.cache);
        let cached = if cache.loaded > 0 && cache.compiled == 0 { ", from the cache" } else { "" };
        writeln!(
            out,
            "Rules     {}, in {:.2} s{cached}",
            loaded.tally(),
            self.startup.as_secs_f64()
        )?;
        let (frames, flows) = (HumanCount(report.frames), HumanCount(report.flows));
        writeln!(out, "Traffic   {frames} packets, {}, {flows} flows", DecimalBytes(report.bytes))?;
        let (bits, packets) =
            (report.bytes as f64 * 8e-9 / seconds, report.frames as f64 * 1e-3 / seconds);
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
        if !report.dropped.is_empty() {
            write_counters(out, "Dropped", &report.dropped)?;
        }
        match &report.not_inspected[..] {
            [] => writeln!(out, "Not inspected: nothing"),
            counters => write_counters(out, "Not inspected", counters),
        }
    }

    pub fn as_json(&self) -> Value {
        let Self { report, loaded, .. } = self;
        let counters = |counters: &[(&Description, u64)]| -> Map<String, Value> {
            counters.iter().map(|(counter, count)| (counter.name.into(), (*count).into())).collect()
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
            "rules": {"loaded": loaded.rules().count(), "rejected": loaded.rejected.len()},
            "databases": {"cached": loaded.cache.loaded, "compiled": loaded.cache.compiled},
            "startup_seconds": self.startup.as_secs_f64(),
            "packets": report.frames,
            "bytes": report.bytes,
            "flows": report.flows,
            "seconds": self.wall.as_secs_f64(),
            "cpu_seconds": self.cpu.as_secs_f64(),
            "workers": report.workers.iter().map(worker).collect::<Value>(),
            "alerts": self.alerts(),
            "signatures": signatures.map(|s| json!({"sid": s.sid, "msg": s.msg, "alerts": s.alerts})).collect::<Value>(),
            "dropped": counters(&report.dropped),
            "not_inspected": counters(&report.not_inspected),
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
