//! How often a rule must match, and may alert.

use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{arguments, choose, number, once, required, split_word};
use crate::{Threshold, ThresholdKind, ThresholdTrack};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["threshold"],
        "type limit|threshold|both, track by_src|by_dst|by_both|by_rule|by_flow, \
         count N, seconds N",
        "In each period, alerts on the first N matches, on every Nth, or on the Nth alone.",
        |draft, value| set(draft, Settings::parse(value)?.threshold()?),
    ),
    valued(
        &["detection_filter"],
        "track by_src|by_dst|by_both|by_rule|by_flow, count N, seconds N",
        "In each period, alerts on every match after the Nth.",
        detection_filter,
    ),
];

const KINDS: &[(&str, ThresholdKind)] = &[
    ("limit", ThresholdKind::Limit),
    ("threshold", ThresholdKind::Threshold),
    ("both", ThresholdKind::Both),
];

const TRACKS: &[(&str, ThresholdTrack)] = &[
    ("by_src", ThresholdTrack::Source),
    ("by_dst", ThresholdTrack::Destination),
    ("by_both", ThresholdTrack::Both),
    ("by_rule", ThresholdTrack::Rule),
    ("by_flow", ThresholdTrack::Flow),
];

/// In any order, in a rule or in `threshold.config`.
#[derive(Default)]
pub(crate) struct Settings {
    kind: Option<ThresholdKind>,
    track: Option<ThresholdTrack>,
    count: Option<u32>,
    seconds: Option<u32>,
}

impl Settings {
    pub fn parse(text: &str) -> Outcome<Self> {
        let mut settings = Self::default();
        for setting in arguments(text) {
            match split_word(setting) {
                ("type", value) => once(&mut settings.kind, "type", choose(value, KINDS)?)?,
                ("track", value) => once(&mut settings.track, "track", choose(value, TRACKS)?)?,
                ("count", value) => once(&mut settings.count, "count", number(value)?)?,
                ("seconds", value) => once(&mut settings.seconds, "seconds", number(value)?)?,
                _ => {
                    let found = Shown(setting);
                    return Err(format!("expected type, track, count or seconds; found {found}"));
                }
            }
        }
        Ok(settings)
    }

    pub fn threshold(self) -> Outcome<Threshold> {
        Ok(Threshold {
            kind: required(self.kind, "type")?,
            track: required(self.track, "track")?,
            count: required(self.count, "count")?,
            seconds: required(self.seconds, "seconds")?,
        })
    }
}

fn set(draft: &mut Draft, threshold: Threshold) -> Outcome {
    // Alerting on every match limits nothing, so a second threshold can take its place.
    draft
        .rule
        .threshold
        .take_if(|first| (first.kind, first.count) == (ThresholdKind::Threshold, 1));
    once(&mut draft.rule.threshold, "threshold or detection_filter", threshold)
}

fn detection_filter(draft: &mut Draft, value: &str) -> Outcome {
    let mut settings = Settings::parse(value)?;
    if settings.kind.replace(ThresholdKind::DetectionFilter).is_some() {
        return Err("it takes no type".into());
    }
    set(draft, settings.threshold()?)
}
