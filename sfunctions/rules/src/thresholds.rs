//! `threshold.config`: thresholds and suppressions that stand outside the rules.

use crate::keywords::threshold::Settings;
use crate::lines::{Line, lines};
use crate::problem::{Outcome, Shown};
use crate::value::{choose, number, split_word, strip_word};
use crate::{AddressExpr, Position, Problem, Threshold, group};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ThresholdConfig {
    pub thresholds: Vec<ThresholdEntry>,
    pub suppressions: Vec<Suppression>,
}

/// A `gid` or `sid` of 0 stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThresholdEntry {
    pub gid: u32,
    pub sid: u32,
    pub threshold: Threshold,
}

/// A `gid` or `sid` of 0 stands for all.
#[derive(Clone, Debug, PartialEq)]
pub struct Suppression {
    pub gid: u32,
    pub sid: u32,
    /// `None` suppresses every alert.
    pub only: Option<(SuppressTrack, AddressExpr)>,
    pub at: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuppressTrack {
    Source,
    Destination,
    Either,
}

const TRACKS: &[(&str, SuppressTrack)] = &[
    ("by_src", SuppressTrack::Source),
    ("by_dst", SuppressTrack::Destination),
    ("by_either", SuppressTrack::Either),
];

impl ThresholdConfig {
    pub fn parse(file_name: &str, text: &str) -> Result<Self, Problem> {
        let file = file_name.into();
        let mut config = Self::default();
        for line in lines(text) {
            config.add(&line).map_err(|message| line.problem(&file, line.text(), message))?;
        }
        Ok(config)
    }

    fn add(&mut self, line: &Line) -> Outcome {
        let text = line.text().split('#').next().unwrap_or_default();
        let (directive, mut rest) = split_word(text.trim_end());
        let suppress = match directive {
            "threshold" | "event_filter" => false,
            "suppress" => true,
            "rate_filter" => return Err("rate_filter is not supported".into()),
            _ => {
                let found = Shown(directive);
                return Err(format!("expected threshold, event_filter or suppress; found {found}"));
            }
        };
        let gid = number(take_setting(&mut rest, "gen_id")?)?;
        let sid = number(take_setting(&mut rest, "sig_id")?)?;
        if suppress {
            let only = (!rest.is_empty()).then(|| suppressed_hosts(rest)).transpose()?;
            self.suppressions.push(Suppression { gid, sid, only, at: line.position(text) });
        } else {
            let threshold = Settings::parse(rest)?.threshold()?;
            self.thresholds.push(ThresholdEntry { gid, sid, threshold });
        }
        Ok(())
    }
}

/// Takes `name value,` off the front of `text`.
fn take_setting<'a>(text: &mut &'a str, name: &str) -> Outcome<&'a str> {
    let (setting, rest) = text.split_once(',').unwrap_or((text, ""));
    *text = rest.trim_start();
    strip_word(setting.trim_end(), name)
        .ok_or_else(|| format!("expected {name} and its value, found {}", Shown(setting)))
}

fn suppressed_hosts(mut text: &str) -> Outcome<(SuppressTrack, AddressExpr)> {
    let track = choose(take_setting(&mut text, "track")?, TRACKS)?;
    let hosts = strip_word(text, "ip").ok_or("expected \"ip ADDRESSES\" after the track")?;
    Ok((track, group::addresses(hosts)?))
}
