//! An alert as a message: as the C library writes them for the local socket, else by RFC 5424.

use std::fmt::Write;
use std::{fs, process};

use pass_ids::Brief;

use crate::{Address, Format, Options};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub(crate) struct Composer {
    options: Options,
    host: String,
}

impl Composer {
    pub fn new(options: &Options) -> Self {
        let name = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let host: String = name.chars().filter(char::is_ascii_graphic).collect();
        Self { options: options.clone(), host: if host.is_empty() { "-".into() } else { host } }
    }

    /// It has no control character, so nothing in an alert can end it and begin another.
    pub fn compose(&self, eve: &[u8]) -> Option<String> {
        let Options { address, identity, facility, level, format, .. } = &self.options;
        let (brief, priority, pid) = (Brief::of(eve)?, facility * 8 + level, process::id());
        // Such as 2025-06-15T15:10:22.000000+0200.
        let time = brief.timestamp();
        let mut message = if let Address::Local(_) = address {
            let month = MONTHS.get(time.get(5..7)?.parse::<usize>().ok()?.checked_sub(1)?)?;
            let (day, clock) = (time.get(8..10)?.parse::<u8>().ok()?, time.get(11..19)?);
            format!("<{priority}>{month} {day:2} {clock} {identity}[{pid}]: ")
        } else {
            let (start, minutes) = time.split_at_checked(time.len().checked_sub(2)?)?;
            format!("<{priority}>1 {start}:{minutes} {} {identity} {pid} - - ", self.host)
        };
        match format {
            Format::Line => write!(message, "{brief}").ok()?,
            Format::Eve => write_as_ascii(&mut message, str::from_utf8(eve).ok()?.trim_end()),
        }
        Some(message)
    }
}

/// JSON may hold the line breaks of Unicode as they are. Escaped, they are the same JSON.
fn write_as_ascii(out: &mut String, json: &str) {
    for unit in json.encode_utf16() {
        match unit {
            0x20..0x7f => out.push(char::from(unit as u8)),
            _ => _ = write!(out, "\\u{unit:04x}"),
        }
    }
}
