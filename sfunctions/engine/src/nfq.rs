//! The numbers of `--queue`, and the `nfq.*` settings.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use pass_wire::{Onward, QueueOptions};

#[derive(Clone, Copy, Default)]
pub enum Mode {
    #[default]
    Accept,
    Repeat,
    Route,
}

#[derive(Default)]
pub struct QueueSettings {
    pub options: QueueOptions,
    pub mode: Mode,
    pub repeat_mark: u32,
    pub repeat_mask: u32,
    pub route_queue: Option<u16>,
}

impl QueueSettings {
    pub fn options(&self) -> Result<QueueOptions> {
        let (mark, mask) = (self.repeat_mark, self.repeat_mask);
        let onward = match (self.mode, self.route_queue) {
            (Mode::Accept, _) => Onward::Accept,
            (Mode::Repeat, _) => {
                ensure!(
                    mark & mask != 0,
                    "nfq.repeat-mark has no bit of nfq.repeat-mask, so packets would come back for ever"
                );
                Onward::Repeat { mark, mask }
            }
            (Mode::Route, Some(queue)) => Onward::Route(queue),
            (Mode::Route, None) => anyhow::bail!("nfq.mode is route, which needs nfq.route-queue"),
        };
        Ok(QueueOptions { onward, ..self.options.clone() })
    }
}

pub fn number(text: &str) -> Result<u16, String> {
    text.parse().map_err(|_| format!("\"{text}\" is not a queue's number, from 0 to 65535"))
}

/// `3`, or `0:3` as in iptables.
pub fn range(text: &str) -> Result<RangeInclusive<u16>, String> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let range = number(first)?..=number(last)?;
    if range.is_empty() {
        Err(format!("write the lower queue first: {last}:{first}"))
    } else {
        Ok(range)
    }
}

/// Each once.
pub fn numbers(ranges: &[RangeInclusive<u16>]) -> Vec<u16> {
    let mut numbers: Vec<_> = ranges.iter().cloned().flatten().collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

pub fn list(text: &str) -> Result<Vec<u16>, String> {
    Ok(numbers(&words(text).map(range).collect::<Result<Vec<_>, _>>()?))
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '[', ']', ' ']).filter(|word| !word.is_empty())
}

pub fn mark(text: &str) -> Result<u32, String> {
    let parsed = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let mark = parsed.ok().filter(|&mark| mark != 0);
    mark.ok_or_else(|| format!("\"{text}\" is not a mark from 1 to 0xffffffff"))
}
