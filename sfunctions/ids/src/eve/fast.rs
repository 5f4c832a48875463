//! A line for each alert, for `fast.log` or syslog. It is made from the EVE line, so they cannot disagree.

use std::fmt;
use std::io::Write;

use memchr::{memchr, memmem, memrchr};
use pass_rules::Printable;
use serde::Deserialize;

use super::{LoggedAlert, LoggedPass};

const ALERT: &[u8] = br#""event_type":"alert""#;

/// What one line says of an alert. It is displayed as syslog has it.
#[derive(Deserialize)]
pub struct Brief {
    timestamp: String,
    src_ip: String,
    #[serde(default, alias = "icmp_type")]
    src_port: u16,
    dest_ip: String,
    #[serde(default, alias = "icmp_code")]
    dest_port: u16,
    proto: String,
    alert: LoggedAlert,
    #[serde(default)]
    pass: LoggedPass,
}

/// Those lines of `eve` that are alerts, each with its newline.
pub fn alert_lines(eve: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (alert, mut rest) = (memmem::Finder::new(ALERT), eve);
    std::iter::from_fn(move || {
        let at = alert.find(rest)?;
        let start = memrchr(b'\n', &rest[..at]).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', &rest[at..]).map_or(rest.len(), |newline| at + newline + 1);
        let line = &rest[start..end];
        rest = &rest[end..];
        Some(line)
    })
}

pub fn fast_lines(eve: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    alert_lines(eve).filter_map(Brief::of).for_each(|brief| brief.write_fast(&mut lines));
    lines
}

impl Brief {
    pub fn of(alert_line: &[u8]) -> Option<Self> {
        serde_json::from_slice(alert_line).ok()
    }

    /// As EVE has it.
    pub fn timestamp(&self) -> &str {
        &self.timestamp
    }

    fn write_fast(&self, out: &mut Vec<u8>) {
        let time = &self.timestamp;
        let (year, month, day, clock) = (&time[..4], &time[5..7], &time[8..10], &time[11..26]);
        let line = fmt::from_fn(|out| self.describe(out, "[**] "));
        writeln!(out, "{month}/{day}/{year}-{clock}  {line}").expect("a vector takes any bytes");
    }

    /// The `stars` set the rule off from the rest.
    fn describe(&self, out: &mut fmt::Formatter, stars: &str) -> fmt::Result {
        let Self { src_ip, src_port, dest_ip, dest_port, proto, alert, .. } = self;
        let LoggedAlert { gid, signature_id, rev, severity, .. } = alert;
        let action = match (alert.is_blocked(), self.pass.would_block) {
            (true, _) => "[Drop] ",
            (_, true) => "[wDrop] ",
            _ => "",
        };
        let class = Printable(if alert.category.is_empty() { "(null)" } else { &alert.category });
        let msg = Printable(&alert.signature);
        write!(
            out,
            "{action}{stars}[{gid}:{signature_id}:{rev}] {msg} {stars}\
             [Classification: {class}] [Priority: {severity}] {{{proto}}} \
             {src_ip}:{src_port} -> {dest_ip}:{dest_port}"
        )
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.describe(out, "")
    }
}
