//! What is remembered of one flow, and the entry that follows from it.

use pass_decode::protocol::TCP;
use pass_decode::{Packet, Time, Transport, Tuple};
use pass_flow::Side;
use pass_protocol::{Owner, TcpState};

use crate::classify::{Query, Rank};
use crate::sfw::Connection;
use crate::{Config, Tables};

/// One incarnation of a 5-tuple.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flow {
    pub owner: Owner,
    pub started: Time,
    pub client: Side,
    /// Its opening was not seen, so `client` is whichever end has the better entry.
    pub is_guessed: bool,
    pub is_tcp: bool,
    /// It came through a pinhole.
    pub parent: Option<Parent>,
    pub fate: Option<Fate>,
    /// Its entry was under `audit` when its last packet passed.
    pub is_audited: bool,
    pub connection: Connection,
    /// The identity of the tables that it was last classified by, and the result.
    classified: (u64, Option<Rank>),
}

/// The flow that asked for a pinhole. It lies between the same two addresses.
#[derive(Clone, Copy)]
pub(crate) struct Parent {
    pub protocol: u8,
    /// At the client of the pinhole, and at its server.
    pub ports: [u16; 2],
    /// Which of those two is the parent's client.
    pub client: u8,
}

impl Parent {
    /// A packet of the parent that goes the same way as `opening`, which the pinhole's client sent.
    pub fn packet(&self, opening: &Packet) -> Packet {
        let tuple = Tuple { ports: self.ports, protocol: self.protocol, ..opening.tuple };
        Packet { tuple, transport: Transport::Udp, ..*opening }
    }
}

/// What the host has decided for the rest of a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Dropped,
    Bypassed,
}

/// How far a flow has come, which decides how long it is kept and whether it may be evicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    New,
    Closed,
    /// Not TCP, and its client has not been heard since the answer.
    Answered,
    Established,
}

/// The packet that goes the other way.
pub(crate) fn reversed(packet: &Packet) -> Packet {
    Packet {
        tuple: packet.tuple.reverse(),
        ingress: packet.ingress.map(|it| it.other()),
        ..*packet
    }
}

impl Flow {
    pub fn new(packet: &Packet, owner: Owner, client: Side) -> Self {
        let is_tcp = packet.tuple.protocol == TCP;
        Self { owner, started: packet.time, client, is_tcp, ..Self::default() }
    }

    /// Its entry in these tables. `packet` is of this flow, and was sent by `side`.
    #[inline]
    pub fn classify(&mut self, tables: &Tables, packet: &Packet, side: Side) -> Option<Rank> {
        if self.classified.0 != tables.identity {
            self.classified = (tables.identity, self.search(tables, packet, side));
        }
        self.classified.1
    }

    fn search(&mut self, tables: &Tables, packet: &Packet, side: Side) -> Option<Rank> {
        let owner = self.owner;
        let best = |packet, client| tables.classifier.best(&Query::new(packet, owner, client));
        let beats = |a: Option<Rank>, b: Option<Rank>| a.is_some_and(|a| b.is_none_or(|b| a < b));
        let client = self.client ^ side;
        let own = best(packet, client);
        if self.is_guessed {
            let other = best(packet, 1 - client);
            if beats(other, own) {
                self.client = 1 - self.client;
                return other;
            }
        } else if let Some(parent) = self.parent {
            let opening = if client == 0 { *packet } else { reversed(packet) };
            let query = Query::new(&parent.packet(&opening), owner, parent.client.into());
            let inherited = tables.classifier.best(&query);
            if beats(inherited, own) {
                return inherited;
            }
        }
        own
    }

    pub fn standing(&self) -> Standing {
        let connection = &self.connection;
        match connection.tcp.state {
            TcpState::TimeWait | TcpState::Reset => Standing::Closed,
            TcpState::SynSent | TcpState::SynReceived => Standing::New,
            _ if !connection.is_answered() => Standing::New,
            _ if self.is_tcp || connection.confirmed => Standing::Established,
            _ => Standing::Answered,
        }
    }

    pub fn timeout(&self, config: &Config) -> Time {
        let timeouts = if self.is_tcp { &config.tcp_timeouts } else { &config.other_timeouts };
        match self.standing() {
            Standing::New => timeouts.new,
            Standing::Closed => timeouts.closed,
            Standing::Answered | Standing::Established => timeouts.established,
        }
    }
}
