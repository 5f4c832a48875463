//! The soft target: the pre-processing contract of `protocol/target.md`, up to the reorder stage.
//!
//! The [`Target`] decodes a frame and takes each of its IP layers through `parse` (what the packet is
//! to its flow), `scopes` (whose it is), `flows` (what is remembered of it), `classify` (its entry),
//! and the header halves `pfw`, `sfw` and `hint`. The host's `verdicts` act on the flows. Behind a
//! hardware target, flows come to it by `handover`. On a capture it needs `foresight`.
//! Flows outlast the engine's `absence`.

mod absence;
mod classify;
mod config;
mod flow;
mod flows;
mod foresight;
mod handover;
mod hint;
mod layer;
mod parse;
mod pfw;
mod scopes;
mod sfw;
mod tables;
mod target;
mod tcp;
mod verdicts;

pub use absence::{ROSTER_HEADER, ROSTER_RECORD_BYTES};
pub use config::{Config, Timeouts};
pub use foresight::Foresight;
pub use handover::{Handover, Key};
pub use parse::is_neighbour_discovery;
use pass_decode::{Frame, Packet};
pub use pass_protocol::Expectation;
use pass_protocol::{DropReason, Fid, Owner, Port};
pub use tables::Tables;
pub use target::{Parsed, Target, fingerprint};

#[derive(Clone, Copy, Debug, Default)]
pub struct Arrival {
    pub frame: Frame,
    /// `None` on a capture or a passive interface.
    pub ingress: Option<Port>,
    pub checksum_trusted: bool,
}

/// What the target makes of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ruling {
    /// Of the layer that decided: the one that dropped, else the innermost.
    pub fid: Option<Fid>,
    /// The tenant whose flow it is.
    pub owner: Owner,
    pub drop: Option<DropReason>,
    /// `drop` is only to be logged and counted. The frame goes on, also to the host.
    pub audited: bool,
    /// The same for both directions of the innermost flow, or for all fragments of a datagram.
    /// Zero for a frame without IP.
    pub lane: u64,
    pub fragment: Option<Fragment>,
    /// The deciding layer.
    pub packet: Option<Packet>,
}

/// The outermost fragment of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment {
    pub lane: u64,
    pub owner: Owner,
    /// A keyed hash of its source, destination and segment.
    pub hosts: u64,
    /// It completes a datagram that could have been dropped.
    pub completes: bool,
}

/// A packet on its way to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub packet: Packet,
    pub fid: Fid,
    pub owner: Owner,
    /// [`pass_flow::FlowKey::fingerprint`] of its flow or of the one that it quotes, else zero.
    pub fingerprint: u64,
    /// Packets of this flow have passed unseen by the host.
    pub resumed: bool,
}

pass_counters::counters! {
    /// What the flow table could not follow.
    pub enum Skip {
        Evicted => "flows.evicted",
            "half-open, closed or barely used flows were forgotten to make room for new ones",
            "raise --set flow.memcap";
        NoRoom => "flows.no_room",
            "flows found no room in the flow table, so their replies were taken for new flows",
            "raise --set flow.memcap";
        BadChecksum => "flows.bad_checksum",
            "SYN, FIN or RST packets had a bad checksum, and fitted no state",
            "if they were captured before checksum offload, pass -k none";
    }
}
