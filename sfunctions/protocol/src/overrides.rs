//! A tenant's changes to single rules, as in `protocol/tables.md`.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Override {
    pub sid: NonZeroU32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gid: Option<NonZeroU32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suppress: Vec<Suppression>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<Threshold>,
}

impl Override {
    /// Gid and sid.
    pub fn rule(&self) -> (u32, u32) {
        (self.gid.map_or(1, NonZeroU32::get), self.sid.get())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Alert,
    Drop,
    Reject,
    Pass,
}

/// Without `ip`, of every alert.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub track: Option<SuppressTrack>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ip: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SuppressTrack {
    #[serde(rename = "by_src")]
    Source,
    #[serde(rename = "by_dst")]
    Destination,
    #[serde(rename = "by_either")]
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    #[serde(rename = "type")]
    pub kind: ThresholdKind,
    pub track: ThresholdTrack,
    pub count: NonZeroU32,
    pub seconds: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThresholdKind {
    Limit,
    Threshold,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ThresholdTrack {
    #[serde(rename = "by_src")]
    Source,
    #[serde(rename = "by_dst")]
    Destination,
    #[serde(rename = "by_rule")]
    Rule,
    #[serde(rename = "by_both")]
    Both,
}
