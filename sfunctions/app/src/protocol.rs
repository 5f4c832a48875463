//! What the table of protocols becomes, and sets of protocols.

use std::fmt;

use crate::Protocol;
use crate::registry::ALIASES;

/// Makes [`Protocol`], the enum of all parsers, and the two chains of probes.
macro_rules! protocols {
    (@state) => { $crate::parser::Opaque };
    (@state $state:ty) => { $state };
    (@has) => { false };
    (@has $state:ty) => { true };
    ($($id:ident $name:literal:
        $(tcp($stream:ty, $new_stream:expr, $probe_stream:expr $(,)?))?
        $(udp($datagrams:ty, $new_datagrams:expr, $probe_datagram:expr $(,)?))?;
    )+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Protocol {
            $($id,)+
        }

        impl Protocol {
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$id),+];

            /// As rules and EVE spell it.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }

            pub fn runs_over_tcp(self) -> bool {
                [$(protocols!(@has $($stream)?)),+][self as usize]
            }

            pub fn runs_over_udp(self) -> bool {
                [$(protocols!(@has $($datagrams)?)),+][self as usize]
            }
        }

        pub(crate) use generated::{Any, probe_datagram, probe_stream};

        mod generated {
            use pass_decode::Direction;

            use super::*;
            use $crate::detect::{Miss, try_probe};
            use $crate::parser::{Over, Parse, boxed};
            use $crate::{Config, Sink, Status};

            type Claim = Result<(Protocol, Option<Direction>), Miss>;

            pub(crate) fn probe_stream(ports: [u16; 2], bytes: &[u8]) -> Claim {
                $($(match try_probe($probe_stream, ports, bytes) {
                    Err(Miss::Never) => {}
                    other => return other.map(|home| (Protocol::$id, home)),
                })?)+
                Err(Miss::Never)
            }

            pub(crate) fn probe_datagram(ports: [u16; 2], bytes: &[u8]) -> Claim {
                $($(if let Ok(home) = try_probe($probe_datagram, ports, bytes) {
                    return Ok((Protocol::$id, home));
                })?)+
                Err(Miss::Never)
            }

            pub(crate) enum Any {
                $($id(Over<protocols!(@state $($stream)?), protocols!(@state $($datagrams)?)>),)+
            }

            impl Any {
                pub fn new(protocol: Protocol, is_stream: bool, config: &Config) -> Self {
                    match (protocol, is_stream) {
                        $(
                            $((Protocol::$id, true) => {
                                Self::$id(Over::Tcp(boxed::<$stream>($new_stream, config)))
                            })?
                            $((Protocol::$id, false) => {
                                Self::$id(Over::Udp(boxed::<$datagrams>($new_datagrams, config)))
                            })?
                            #[allow(unreachable_patterns, reason = "some run over both")]
                            (Protocol::$id, _) => Self::$id(Over::Neither),
                        )+
                    }
                }
            }

            impl Parse for Any {
                fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
                    match self {
                        $(Self::$id(state) => state.feed(direction, bytes, sink),)+
                    }
                }

                fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
                    match self {
                        $(Self::$id(state) => state.gap(direction, missing, sink),)+
                    }
                }

                fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
                    match self {
                        $(Self::$id(state) => state.close(direction, sink),)+
                    }
                }

                fn held(&self) -> usize {
                    match self {
                        $(Self::$id(state) => state.held(),)+
                    }
                }
            }
        }
    };
}
pub(crate) use protocols;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Protocols(u64);

impl Protocols {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self::of(&Protocol::ALL);

    pub const fn of(protocols: &[Protocol]) -> Self {
        match protocols {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    /// Those that a rule means by `name`, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let plain = Protocol::ALL.map(|protocol| (protocol.name(), protocol.into()));
        let mut all = ALIASES.iter().chain(&plain);
        all.find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, protocols)| protocols)
    }

    #[inline]
    pub fn contains(self, protocol: Protocol) -> bool {
        self.0 >> protocol as u8 & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Those in both, if there are any.
    pub fn shared_with(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|shared| shared.0 != 0)
    }

    pub fn iter(self) -> impl Iterator<Item = Protocol> {
        Protocol::ALL.into_iter().filter(move |&protocol| self.contains(protocol))
    }
}

impl From<Protocol> for Protocols {
    fn from(protocol: Protocol) -> Self {
        Self::of(&[protocol])
    }
}

impl fmt::Display for Protocols {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut names = self.iter().map(Protocol::name).chain(ALIASES.iter().map(|alias| alias.0));
        if let Some(name) = names.find(|name| Self::named(name) == Some(*self)) {
            return f.write_str(name);
        }
        f.write_str(&self.iter().map(Protocol::name).collect::<Vec<_>>().join(" or "))
    }
}
