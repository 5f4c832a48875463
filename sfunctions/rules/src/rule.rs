//! A parsed rule. Variables stay symbolic: they are bound when a policy uses the rule.

use std::net::IpAddr;
use std::sync::Arc;

use pass_app::Protocols;
use pass_decode::Direction;

use crate::{Comparison, Part};

/// A place in a file: physical line and character column, both from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub action: Action,
    pub header: Header,
    pub flow: FlowCheck,
    /// Conditions on one packet's headers.
    pub checks: Vec<PacketCheck>,
    /// Conditions on its addresses, beside the header's.
    pub reputations: Vec<crate::Reputation>,
    /// Conditions on buffers, in the order in which the rule first names them. All must match.
    pub parts: Vec<Part>,
    pub file: crate::FileTests,
    /// Conditions on state, tested at commit.
    pub gates: Vec<Gate>,
    /// Changes to state, in rule order.
    pub effects: Vec<Effect>,
    pub threshold: Option<Threshold>,
    /// Whether a match is logged: false under `noalert`, and for `pass` without `alert`.
    pub alerts: bool,
    pub noalert: bool,
    /// A match ends the inspection of its flow.
    pub bypasses: bool,
    pub about: About,
}

/// In the order in which actions take precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    Pass,
    Drop,
    Reject(RejectTo),
    Alert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RejectTo {
    Source,
    Destination,
    Both,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub carrier: Carrier,
    /// From the header's protocol, or implied by the buffers that the rule reads.
    pub app: Option<Protocols>,
    /// Snort 3's `service`: on a flow of one of these, the ports do not matter.
    pub services: Protocols,
    /// Source, destination.
    pub addresses: [AddressExpr; 2],
    pub ports: [PortExpr; 2],
    /// Where the addresses and the ports stand.
    pub addresses_at: [Position; 2],
    pub ports_at: [Position; 2],
    /// Written with `<>`.
    pub bidirectional: bool,
}

/// What the header's protocol says of the network and transport layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Carrier {
    /// `ip`, and application protocols that run over both TCP and UDP.
    Any,
    Ipv4,
    Ipv6,
    Tcp,
    Udp,
    /// ICMP and ICMPv6.
    Icmp,
    /// One IP protocol number: `icmpv4`, `icmpv6`, `sctp`.
    Number(u8),
}

/// An address or port group as written. In a list, negated members are taken away from the rest,
/// or, if there is no other member, from all of each IP version that they name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr<T> {
    Any,
    /// Both ends are included.
    Range(T, T),
    /// The name without its `$`.
    Variable(Arc<str>),
    Not(Box<Self>),
    List(Vec<Self>),
}

pub type AddressExpr = Expr<IpAddr>;
pub type PortExpr = Expr<u16>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowCheck {
    /// From `flow`, or implied by the buffers that the rule reads.
    pub direction: Option<Direction>,
    pub established: Option<bool>,
    /// `Some(true)` for `tcp-stream` and `only_stream`, `Some(false)` for `tcp-pkt` and `no_stream`.
    pub stream: Option<bool>,
    /// `Some(true)` for `only_frag`, `Some(false)` for `no_frag`.
    pub rebuilt: Option<bool>,
    /// The rule has a `flow` keyword, so it is no address-only rule.
    pub written: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PacketCheck {
    Number(PacketNumber, Comparison),
    TcpFlags(Bits),
    /// The IPv4 flags as the top three bits of a byte: reserved 0x80, DF 0x40, MF 0x20.
    FragBits(Bits),
    /// An IPv4 option by its type byte, or any option.
    IpOption(Option<u8>),
    SameIp,
    StreamSize(StreamSide, Comparison),
    DecodeEvent(pass_decode::Event),
    FlowEvent(pass_flow::Event),
    /// `app-layer-protocol`. `None` is "failed": detection has given up.
    App {
        protocol: Option<Protocols>,
        negated: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PacketNumber {
    Dsize,
    Ttl,
    Tos,
    IpId,
    IpProtocol,
    /// In bytes.
    FragOffset,
    TcpSeq,
    TcpAck,
    TcpWindow,
    TcpMss,
    IcmpType,
    IcmpCode,
    IcmpId,
    IcmpSeq,
    Icmpv6Mtu,
    /// In seconds.
    FlowAge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamSide {
    Client,
    Server,
    Both,
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub mode: BitsMode,
    pub bits: u8,
    pub ignored: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitsMode {
    Exactly,
    /// `+`
    AllOf,
    /// `*`
    AnyOf,
    /// `!`
    NotAllOf,
}

impl Bits {
    pub fn holds(self, value: u8) -> bool {
        let value = value & !self.ignored;
        match self.mode {
            BitsMode::Exactly => value == self.bits,
            BitsMode::AllOf => value & self.bits == self.bits,
            BitsMode::AnyOf => value & self.bits != 0,
            BitsMode::NotAllOf => value & self.bits != self.bits,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Gate {
    /// Holds if any of `names` is in the wanted state.
    Flowbit {
        names: Vec<Arc<str>>,
        set: bool,
    },
    FlowintSet {
        name: Arc<str>,
        set: bool,
    },
    Flowint {
        name: Arc<str>,
        relation: crate::Relation,
        value: FlowintValue,
    },
    Xbit {
        name: Arc<str>,
        track: XbitTrack,
        set: bool,
    },
}

impl Gate {
    /// How many variables it tests.
    pub fn names(&self) -> usize {
        if let Self::Flowbit { names, .. } = self { names.len() } else { 1 }
    }

    /// Whether it reads a bit or a number of this name.
    pub fn reads(&self, wanted: &Arc<str>) -> bool {
        match self {
            Self::Flowbit { names, .. } => names.contains(wanted),
            Self::Flowint { value: FlowintValue::Named(other), .. } if other == wanted => true,
            Self::FlowintSet { name, .. }
            | Self::Flowint { name, .. }
            | Self::Xbit { name, .. } => name == wanted,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Flowbit { name: Arc<str>, change: BitChange },
    Flowint { name: Arc<str>, change: FlowintChange, value: FlowintValue },
    Xbit { name: Arc<str>, track: XbitTrack, change: BitChange, expire_seconds: u32 },
}

impl Effect {
    pub fn name(&self) -> &Arc<str> {
        let (Self::Flowbit { name, .. } | Self::Flowint { name, .. } | Self::Xbit { name, .. }) =
            self;
        name
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitChange {
    Set,
    Unset,
    Toggle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowintChange {
    Assign,
    Add,
    Subtract,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FlowintValue {
    Number(u32),
    Named(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum XbitTrack {
    Source,
    Destination,
    Pair,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threshold {
    pub kind: ThresholdKind,
    pub track: ThresholdTrack,
    pub count: u32,
    pub seconds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThresholdKind {
    Limit,
    Threshold,
    Both,
    DetectionFilter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ThresholdTrack {
    Source,
    Destination,
    Both,
    Rule,
    Flow,
}

/// What names and describes a rule. None of it decides a match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct About {
    pub gid: u32,
    pub sid: u32,
    pub rev: u32,
    pub msg: String,
    /// The description of the rule's `classtype`, or empty.
    pub class: Arc<str>,
    /// From `priority`, else from the `classtype`, else 3.
    pub severity: u8,
    /// The text of the `metadata` options, joined by commas.
    pub metadata: String,
    /// `target`: 0 if the source is the victim, 1 if the destination is.
    pub target: Option<usize>,
    pub tags: Vec<crate::Tag>,
    /// The file's stem, else the prefix of `msg`.
    pub category: Arc<str>,
    pub file: Arc<str>,
    pub at: Position,
}

impl About {
    /// The keys and values of the `metadata` options.
    pub fn metadata(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.metadata.split(',').filter_map(|pair| pair.trim().split_once(' '));
        pairs.map(|(key, value)| (key, value.trim_start()))
    }

    /// 1 to 4 for critical, major, minor and informational: what the rule's `signature_severity`
    /// says, else one more than its priority.
    pub fn level(&self) -> u8 {
        const LEVELS: [(&str, u8); 4] =
            [("critical", 1), ("major", 2), ("minor", 3), ("informational", 4)];
        let stated =
            self.metadata().filter(|(key, _)| key.eq_ignore_ascii_case("signature_severity"));
        let level = |(_, value): (_, &str)| {
            LEVELS
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(value))
                .map(|&(_, level)| level)
        };
        stated.filter_map(level).min().unwrap_or(self.severity.clamp(1, 3) + 1)
    }
}
