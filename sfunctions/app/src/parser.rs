//! The table of parsers.

use pass_decode::Direction;

use crate::{Config, Field, Protocol, Sink, dialogue, dns, http, smb, ssh, tls};

/// What the caller should do with the rest of a direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Parsing,
    /// This direction is ciphertext from this offset in the bytes fed, and need not be fed again.
    Encrypted {
        from: usize,
    },
    /// Another protocol starts in both directions: in this one, at this offset in the bytes fed.
    Switch {
        from: usize,
    },
}

/// One protocol's parser. [`Parser`] documents the calls.
pub(crate) trait Parse {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status;
    fn gap(&mut self, _direction: Direction, _missing: u64, _sink: &mut impl Sink) {}
    fn close(&mut self, _direction: Direction, _sink: &mut impl Sink) {}
    fn held(&self) -> usize {
        0
    }
}

/// Gives the sink a field if it wants it.
pub(crate) fn offer(sink: &mut impl Sink, field: Field, value: &[u8]) {
    if wants(sink, field) {
        sink.field(field, value);
    }
}

pub(crate) fn wants(sink: &impl Sink, field: Field) -> bool {
    sink.wanted().fields.contains(field)
}

/// The state of one flow, in both directions.
pub struct Parser(Any);

macro_rules! parsers {
    ($($name:ident($state:ty),)+) => {
        enum Any {
            $($name($state),)+
        }

        impl Parser {
            /// Takes the next bytes of a stream, cut anywhere, or one whole datagram.
            pub fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
                match &mut self.0 {
                    $(Any::$name(state) => state.feed(direction, bytes, sink),)+
                }
            }

            /// Bytes were lost. Parsing goes on if they lay within a body of known length or a
            /// record, and otherwise starts again at the next message.
            pub fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
                match &mut self.0 {
                    _ if missing == 0 => {}
                    $(Any::$name(state) => state.gap(direction, missing, sink),)+
                }
            }

            /// Roughly how much memory the parser has. It depends on the flow's bytes alone.
            pub fn memory(&self) -> usize {
                const OWN_STATE: usize = 2 << 10;
                OWN_STATE + match &self.0 {
                    $(Any::$name(state) => state.held(),)+
                }
            }

            /// The direction is over: publishes what there is of an open message, and ends it.
            pub fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
                match &mut self.0 {
                    $(Any::$name(state) => state.close(direction, sink),)+
                }
            }
        }
    };
}

parsers! {
    Http(Box<http::Http>),
    DnsStream(Box<dns::Stream>),
    DnsDatagrams(dns::Datagrams),
    Tls(Box<tls::Tls>),
    Ssh(Box<ssh::Ssh>),
    Dialogue(Box<dialogue::Dialogue>),
    Smb(Box<smb::Smb>),
    Opaque(Opaque),
}

impl Parser {
    pub fn for_stream(protocol: Protocol, config: &Config) -> Self {
        Self(match protocol {
            Protocol::Http => Any::Http(Box::new(http::Http::new(config))),
            Protocol::Dns => Any::DnsStream(Box::default()),
            Protocol::Tls => Any::Tls(Box::new(tls::Tls::new(config))),
            Protocol::Ssh => Any::Ssh(Box::new(ssh::Ssh::new(config))),
            Protocol::Smtp => Any::Dialogue(Box::new(dialogue::Dialogue::smtp())),
            Protocol::Ftp => Any::Dialogue(Box::new(dialogue::Dialogue::ftp())),
            Protocol::Imap => Any::Dialogue(Box::new(dialogue::Dialogue::imap())),
            Protocol::Smb => Any::Smb(Box::default()),
            Protocol::Dcerpc => Any::Opaque(Opaque),
        })
    }

    pub fn for_datagrams(protocol: Protocol, _config: &Config) -> Self {
        Self(match protocol {
            Protocol::Dns => Any::DnsDatagrams(dns::Datagrams::default()),
            _ => Any::Opaque(Opaque),
        })
    }
}

/// For a protocol that only raw rules look at.
struct Opaque;

impl Parse for Opaque {
    fn feed(&mut self, _: Direction, _: &[u8], _: &mut impl Sink) -> Status {
        Status::Parsing
    }
}
