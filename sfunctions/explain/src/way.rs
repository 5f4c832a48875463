//! One direction of one flow, named so that it is the same in every replay.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use pass_decode::{Segment, Time, Tuple, protocol};
use pass_ids::Hearing;
use pass_track::{Side, Work};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Way {
    /// From the sender of the bytes.
    pub tuple: Tuple,
    pub segment: Segment,
    /// Tells apart the connections that use the same ports. Zero outside a flow.
    started: Time,
}

impl Way {
    pub fn of(work: &Work, step: u32, side: Side) -> Self {
        let step = &work.steps[step as usize];
        Self {
            tuple: work.tuple_from(step, side),
            segment: work.packet_of(step).segment,
            started: step.flow.map_or(0, |flow| flow.started),
        }
    }

    pub fn of_packet(work: &Work, step: u32) -> Self {
        Self::of(work, step, work.steps[step as usize].flow.map_or(0, |flow| flow.side()))
    }

    pub fn heard(hearing: &Hearing) -> Self {
        Self::of(hearing.work, hearing.finding.step, hearing.finding.side)
    }

    pub fn back(self) -> Self {
        Self { tuple: self.tuple.reverse(), ..self }
    }

    /// The same for both ways of a flow.
    pub fn flow(self) -> Self {
        let end = |end: usize| (self.tuple.addresses[end], self.tuple.ports[end]);
        if end(0) <= end(1) { self } else { self.back() }
    }

    pub fn has_ports(&self) -> bool {
        [protocol::TCP, protocol::UDP, protocol::SCTP].contains(&self.tuple.protocol)
    }

    /// Whether these are its ends, in either order.
    pub fn lies_between(&self, ends: &[End]) -> bool {
        let fits = |first: usize| {
            ends.iter().zip([first, 1 - first]).all(|(wanted, end)| {
                wanted.address.is_none_or(|address| address == self.tuple.address(end))
                    && wanted.port.is_none_or(|port| port == self.tuple.ports[end])
            })
        };
        fits(0) || fits(1)
    }
}

/// `ADDRESS`, `ADDRESS:PORT` or `:PORT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub address: Option<IpAddr>,
    pub port: Option<u16>,
}

impl FromStr for End {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (address, port) = if let Ok(address) = text.parse() {
            (Some(address), None)
        } else if let Ok(both) = text.parse::<SocketAddr>() {
            (Some(both.ip()), Some(both.port()))
        } else {
            let port = text.strip_prefix(':').and_then(|port| port.parse().ok());
            (None, Some(port.ok_or("write ADDRESS, ADDRESS:PORT, [IPV6]:PORT or :PORT")?))
        };
        Ok(Self { address, port })
    }
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.address, self.port) {
            (Some(address), Some(port)) => SocketAddr::new(address, port).fmt(out),
            (Some(address), None) => address.fmt(out),
            (None, port) => write!(out, ":{}", port.unwrap_or(0)),
        }
    }
}
