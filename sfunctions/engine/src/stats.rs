//! `stats` records: the summary's counts, under Suricata's names where it has one.

use pass_decode::Time;
use pass_ids::Eve;
use pass_protocol::DropReason;
use serde_json::{Value, json};

use crate::summary::Summary;

/// The members of the summary that a record repeats under `pass`.
const OWN: [&str; 3] = ["dropped", "audited", "not_inspected"];

/// A line of EVE. `uptime` is in seconds.
pub fn record(summary: &Summary, (time, uptime): (Time, u64), is_live: bool) -> Vec<u8> {
    let (total, all) = (&summary.report.total, summary.as_json());
    let mut stats = json!({"uptime": uptime});
    let unread = total.dropped.get(DropReason::Ring);
    if is_live {
        stats["capture"] = json!({"kernel_packets": total.packets, "kernel_drops": unread});
    }
    if let Value::Object(census) = summary.report.census.as_json() {
        census.into_iter().for_each(|(name, counts)| stats[name] = counts);
    }
    let (decoder, read) = (&mut stats["decoder"], total.packets - unread);
    (decoder["pkts"], decoder["bytes"]) = (read.into(), total.bytes.into());
    decoder["avg_pkt_size"] = total.bytes.checked_div(read).unwrap_or(0).into();
    stats["ips"] = json!({"accepted": all["forwarded"], "blocked": total.dropped.total() - unread});
    let (loaded, failed) = (summary.rules.loaded, summary.rules.rejected);
    stats["detect"] = json!({
        "engines": [{"id": 0, "rules_loaded": loaded, "rules_failed": failed}],
        "alert": all["alerts"],
    });
    let own: Value = OWN.iter().map(|&name| (name, all[name].clone())).collect();
    let timestamp = Eve::new().timestamp(time);
    let record =
        json!({"timestamp": timestamp, "event_type": "stats", "stats": stats, "pass": own});
    format!("{record}\n").into_bytes()
}
