//! The cheapest of a packet rule's conditions, which many rules share and meet as one.

use pass_decode::Transport;
use pass_rules::{BitsMode, PacketCheck, PacketNumber, StreamSide};

use super::{Compiled, index};
use crate::evaluate::checks::Moment;

/// Ranges include both ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Guard {
    reads_payload: bool,
    needs_event: bool,
    /// TCP flags that have to be set.
    flags: u8,
    protocol: (u8, u8),
    dsize: (u32, u32),
    /// The most that the client's and the server's `stream_size` may be.
    streamed: [u32; 2],
}

/// What a guard is compared with.
pub(crate) struct Facts {
    has_payload: bool,
    has_event: bool,
    flags: u8,
    protocol: u8,
    dsize: u32,
    streamed: [u32; 2],
}

fn saturate(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

impl Facts {
    #[inline]
    pub fn of(moment: &Moment, has_payload: bool) -> Self {
        let streamed = moment.step.flow.and_then(|flow| {
            let sizes = flow.streamed?;
            Some([saturate(sizes[flow.client()] + 1), saturate(sizes[1 - flow.client()] + 1)])
        });
        Self {
            has_payload,
            has_event: moment.step.flow.is_some_and(|flow| !flow.events.is_empty()),
            flags: if let Transport::Tcp { flags, .. } = moment.packet.transport {
                flags
            } else {
                0
            },
            protocol: moment.packet.tuple.protocol,
            dsize: moment.dsize(),
            streamed: streamed.unwrap_or([u32::MAX; 2]),
        }
    }
}

impl Guard {
    pub fn of(rule: &Compiled) -> Self {
        let mut guard = Self {
            reads_payload: rule.source.is_some(),
            needs_event: rule.reads_flow_events(),
            flags: 0,
            protocol: (0, u8::MAX),
            dsize: (0, u32::MAX),
            streamed: [u32::MAX; 2],
        };
        for check in &rule.rule.checks {
            match *check {
                PacketCheck::Number(PacketNumber::Dsize, size) if !size.negated => {
                    guard.dsize = (saturate(size.min), saturate(size.max));
                }
                PacketCheck::Number(PacketNumber::IpProtocol, number) if !number.negated => {
                    guard.protocol = (number.min.min(255) as u8, number.max.min(255) as u8);
                }
                PacketCheck::StreamSize(side @ (StreamSide::Client | StreamSide::Server), size)
                    if !size.negated =>
                {
                    guard.streamed[usize::from(side == StreamSide::Server)] = saturate(size.max);
                }
                PacketCheck::TcpFlags(wanted)
                    if matches!(wanted.mode, BitsMode::Exactly | BitsMode::AllOf) =>
                {
                    guard.flags |= wanted.bits;
                }
                _ => {}
            }
        }
        guard
    }

    #[inline]
    pub fn admits(&self, facts: &Facts) -> bool {
        (facts.has_payload | !self.reads_payload)
            & (facts.has_event | !self.needs_event)
            & (facts.flags & self.flags == self.flags)
            & (self.protocol.0..=self.protocol.1).contains(&facts.protocol)
            & (self.dsize.0..=self.dsize.1).contains(&facts.dsize)
            & (facts.streamed[0] <= self.streamed[0])
            & (facts.streamed[1] <= self.streamed[1])
    }

    pub fn may_meet(&self, transport: index::Transport) -> bool {
        (self.protocol.0..=self.protocol.1).any(|number| index::Transport::of(number) == transport)
    }

    pub fn needs_payload(&self) -> bool {
        self.reads_payload
    }
}
