//! What a function asks for, and what it is shown.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, SystemTime};

use pass_ring::ReadOnly;
use pass_ring::message::{self, kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// One direction of a TCP connection, reassembled.
    Stream,
    /// The payload of a packet that is part of no stream, such as UDP or ICMP.
    Datagram,
    /// New fields of an HTTP, DNS, TLS or SSH message. It has no bytes of its own.
    Message,
    /// An HTTP body, de-chunked and decompressed.
    Body,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Stream, Self::Datagram, Self::Message, Self::Body];

    fn bit(self) -> u32 {
        match self {
            Self::Stream => kind::STREAM,
            Self::Datagram => kind::DATAGRAM,
            Self::Message => kind::MESSAGE,
            Self::Body => kind::BODY,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    ToServer,
    ToClient,
}

/// The jobs that a function is to get. The engine parses no more than somebody wants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Wants {
    pub(crate) kinds: [u32; 2],
    pub(crate) fields: Vec<String>,
}

impl Wants {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn jobs(mut self, direction: Direction, kinds: &[Kind]) -> Self {
        kinds.iter().for_each(|kind| self.kinds[direction as usize] |= kind.bit());
        self
    }

    /// For message and body jobs, named as in rules: `http.uri`, `dns.query`, `tls.sni`.
    pub fn fields(mut self, names: &[&str]) -> Self {
        self.fields.extend(names.iter().map(|&name| name.into()));
        self
    }
}

/// What state that spans flows has to be filed under. An id alone may pass to another tenant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tenant {
    /// Zero is the operator.
    pub id: u32,
    pub generation: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field<'a> {
    pub name: &'a str,
    pub value: &'a [u8],
    /// No earlier message job has shown it.
    pub is_fresh: bool,
}

/// New bytes of a flow and the window before them, lent from the engine's memory.
pub struct Job<'a> {
    pub(crate) wire: &'a message::Job,
    kind: Kind,
    bytes: &'a [u8],
    fields: Vec<Field<'a>>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        wire: &'a message::Job,
        arena: &'a ReadOnly,
        names: &'a [String],
    ) -> Option<Self> {
        let field = |field: &message::Field| {
            let name = names.get(usize::from(field.index))?;
            Some(Field { name, value: arena.get(field.value)?, is_fresh: field.fresh })
        };
        Some(Self {
            wire,
            kind: Kind::ALL.into_iter().find(|kind| kind.bit() == wire.kind)?,
            bytes: arena.get(wire.bytes).filter(|_| wire.fresh <= wire.bytes.length)?,
            fields: wire.fields.iter().map(field).collect::<Option<_>>()?,
        })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn direction(&self) -> Direction {
        if self.wire.to_client { Direction::ToClient } else { Direction::ToServer }
    }

    /// The window, and then the new bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The index of the first new byte. A match that ends at or before it has been seen before.
    pub fn fresh(&self) -> usize {
        self.wire.fresh as usize
    }

    /// Where the first of [`Self::bytes`] stands in the whole stream or body.
    pub fn offset(&self) -> u64 {
        self.wire.offset
    }

    /// Where in the whole stream the sender's current turn began. Zero for the other kinds.
    pub fn origin(&self) -> u64 {
        self.wire.origin
    }

    /// The datagram or the body ends with these bytes, or the sender's turn in a stream does. A job
    /// may bring this news and no new byte.
    pub fn is_closed(&self) -> bool {
        self.wire.closed
    }

    /// Packets wait for the answer: the step is not a mirror.
    pub fn is_inline(&self) -> bool {
        self.wire.inline
    }

    /// Those wanted that the message has so far. A response also has those only requests can have.
    pub fn fields(&self) -> &[Field<'a>] {
        &self.fields
    }

    /// The first value of a field.
    pub fn field(&self, name: &str) -> Option<&'a [u8]> {
        self.fields.iter().find(|field| field.name == name).map(|field| field.value)
    }

    /// For a message or a body, the number within its flow that a request shares with its response.
    pub fn transaction(&self) -> Option<u64> {
        self.wire.transaction
    }

    /// Never reused while the engine runs.
    pub fn flow(&self) -> Option<u64> {
        self.wire.flow
    }

    pub fn tenant(&self) -> Tenant {
        Tenant { id: self.wire.tenant, generation: self.wire.generation }
    }

    /// The IP protocol number.
    pub fn protocol(&self) -> u8 {
        self.wire.protocol
    }

    /// The sender of the bytes. The port is zero where the protocol has none.
    pub fn source(&self) -> SocketAddr {
        self.end(0)
    }

    pub fn destination(&self) -> SocketAddr {
        self.end(1)
    }

    /// Of the job's first packet.
    pub fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.wire.time)
    }

    fn end(&self, end: usize) -> SocketAddr {
        let address: IpAddr = match self.wire.addresses[end] {
            bits if self.wire.ipv6 => Ipv6Addr::from(bits).into(),
            bits => Ipv4Addr::from(bits as u32).into(),
        };
        SocketAddr::new(address, self.wire.ports[end])
    }
}
