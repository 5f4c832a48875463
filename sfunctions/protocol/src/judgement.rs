//! What a payload half says of a frame, within the engine.

use crate::{DropReason, Uninspected};

/// The default passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Judgement {
    pub drop: Option<DropReason>,
    /// Why an entry under `audit` would have dropped it.
    pub audited: Option<DropReason>,
    /// The rest of the flow goes too.
    pub condemns_flow: bool,
    pub reject: Reject,
    pub uninspected: Option<Uninspected>,
}

/// Which ends of the frame are to get a reset or an ICMP error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reject {
    pub source: bool,
    pub destination: bool,
}

/// A flow that is about to be opened between the two addresses of a packet, from any port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expectation {
    /// TCP, UDP or SCTP.
    pub protocol: u8,
    pub server_port: u16,
    /// That port is at the server of the packet's flow, not at its client.
    pub server_listens: bool,
}

impl Judgement {
    pub fn dropping(reason: DropReason) -> Self {
        Self { drop: Some(reason), ..Self::default() }
    }

    /// Under `audit`, a judgement only says what it would have done.
    pub fn under_audit(self, audit: bool) -> Self {
        let audited = self.drop.or(self.audited);
        if audit {
            Self { audited, uninspected: self.uninspected, ..Self::default() }
        } else {
            self
        }
    }

    /// Any drop wins, and the first reason stays.
    pub fn merge(&mut self, other: Self) {
        self.drop = self.drop.or(other.drop);
        self.audited = self.audited.or(other.audited);
        self.condemns_flow |= other.condemns_flow;
        self.reject.source |= other.reject.source;
        self.reject.destination |= other.reject.destination;
        self.uninspected = self.uninspected.or(other.uninspected);
    }
}
