//! The answer, as `--json` writes it.

use std::net::IpAddr;

use serde::Serialize;

use crate::excerpt::Excerpt;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Explanation {
    pub gid: Option<u32>,
    pub sid: u32,
    pub msg: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// As many as a real run writes for the flows that were asked about.
    pub alerts: u64,
    /// That of the closest flow, if there is one.
    #[serde(flatten)]
    pub reason: Reason,
    pub flows_seen: u64,
    pub conditions: Vec<Tally>,
    /// The closest first.
    pub flows: Vec<Flow>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub condition: String,
    /// Those on which it holds together with all before it.
    pub flows: u64,
}

/// In the direction in which it comes closest.
#[derive(Clone, Debug, Serialize)]
pub struct Flow {
    pub protocol: String,
    pub source: IpAddr,
    pub source_port: Option<u16>,
    pub destination: IpAddr,
    pub destination_port: Option<u16>,
    pub vlans: Vec<u16>,
    pub vni: Option<u32>,
    pub app: Option<&'static str>,
    pub first_packet: Option<u64>,
    pub tenant: Option<String>,
    pub policy: Option<String>,
    pub alerts: u64,
    #[serde(flatten)]
    pub reason: Reason,
    /// The conditions that would fail next.
    pub also_failing: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Reason {
    pub cause: Cause,
    /// The first that fails.
    pub condition: Option<String>,
    pub why: String,
    pub bytes: Option<Excerpt>,
    pub advice: Vec<String>,
}

impl Reason {
    pub(crate) fn new(cause: Cause, why: impl Into<String>) -> Self {
        Self { cause, why: why.into(), ..Self::default() }
    }

    pub(crate) fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice.push(advice.into());
        self
    }

    pub(crate) fn of(self, condition: String) -> Self {
        Self { condition: Some(condition), ..self }
    }
}

/// The manual has a row for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Fired,

    RuleMissing,
    RuleCommentedOut,
    RuleRejected,
    RuleDisabled,
    NotInspected,
    NoTraffic,

    BadChecksum,
    Firewall,
    NotEstablished,
    Encrypted,
    Limit,
    Window,

    Protocol,
    Direction,
    Address,
    Port,
    Established,
    PacketCheck,

    BufferAbsent,
    ContentAbsent,
    ContentCase,
    ContentElsewhere,
    ContentSplit,
    Depth,
    Offset,
    Within,
    Distance,
    Endswith,
    Negation,
    Pcre,
    ByteTest,
    Size,
    Value,
    Dataset,
    Apart,

    Flowbit,
    Flowint,
    Xbit,
    Threshold,
    Suppressed,
    Passed,
    Dropped,
    Bypassed,
    Noalert,

    #[default]
    Unknown,
}
