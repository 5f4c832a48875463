//! What track can say of a flow that has ended, for its record.

use pass_decode::{Packet, Time, Transport, protocol};
use pass_flow::{Side, TcpState};

use crate::{FlowView, Route};

/// What the outputs need besides jobs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kept {
    /// Fill [`Work::endings`](crate::Work::endings).
    pub endings: bool,
    /// Leave the raw bytes of jobs in place until commit.
    pub raw_bytes: bool,
    /// Fill [`Work::identities`](crate::Work::identities) for every route.
    pub identities: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    /// Stands in for a packet from side 0, at the time when the flow was ended.
    pub packet: Packet,
    pub route: Route,
    pub flow: FlowView,
    pub last_seen: Time,
    pub cause: Cause,
    /// `None` unless it was followed as a TCP connection.
    pub tcp_state: Option<TcpState>,
    pub marks: Marks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Timeout,
    /// For room, or for another flow on the same ports.
    Displaced,
    Shutdown,
}

/// For each side: its TCP flags and whether its stream has a gap, or its ICMP type and code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks([[u8; 2]; 2]);

impl Marks {
    #[inline]
    pub(crate) fn note(&mut self, packet: &Packet, side: Side) {
        match packet.transport {
            Transport::Tcp { flags, .. } => self.0[side][0] |= flags,
            Transport::Icmp { kind, code } => self.0[side] = [kind, code],
            _ => {}
        }
    }

    pub(crate) fn note_gap(&mut self, side: Side) {
        self.0[side][1] = 1;
    }

    pub fn has_gap(&self, side: Side) -> bool {
        self.0[side][1] == 1
    }

    pub fn tcp_flags(&self, side: Side) -> u8 {
        self.0[side][0]
    }

    /// The header that stands for those of `side`.
    pub fn transport(&self, protocol: u8, side: Side) -> Transport {
        let [first, second] = self.0[side];
        match protocol {
            protocol::TCP => Transport::Tcp { seq: 0, ack: 0, flags: first, window: 0 },
            protocol::ICMP | protocol::ICMPV6 => Transport::Icmp { kind: first, code: second },
            protocol::SCTP => Transport::Sctp,
            _ => Transport::Udp,
        }
    }
}
