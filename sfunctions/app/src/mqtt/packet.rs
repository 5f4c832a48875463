//! The layout of MQTT's packets, in versions 3.1, 3.1.1 and 5.

use crate::bytes::Reader;

pub const CONNECT: u8 = 1;
pub const CONNACK: u8 = 2;
pub const PUBLISH: u8 = 3;
pub const PUBACK: u8 = 4;
pub const PUBREC: u8 = 5;
pub const PUBREL: u8 = 6;
pub const PUBCOMP: u8 = 7;
pub const SUBSCRIBE: u8 = 8;
pub const SUBACK: u8 = 9;
pub const UNSUBSCRIBE: u8 = 10;
pub const UNSUBACK: u8 = 11;
pub const DISCONNECT: u8 = 14;
pub const AUTH: u8 = 15;

/// By their numbers.
#[rustfmt::skip]
pub const TYPES: [&str; 16] = [
    "unassigned", "connect", "connack", "publish", "puback", "pubrec", "pubrel", "pubcomp",
    "subscribe", "suback", "unsubscribe", "unsuback", "pingreq", "pingresp", "disconnect", "auth",
];

/// The bits of a packet's first byte.
pub const FLAGS: [(&str, u8); 2] = [("retain", 0x01), ("dup", 0x08)];

const WILL: u8 = 0x04;
const PASSWORD: u8 = 0x40;
const USERNAME: u8 = 0x80;
pub const CONNECT_FLAGS: [(&str, u8); 5] = [
    ("username", USERNAME),
    ("password", PASSWORD),
    ("will_retain", 0x20),
    ("will", WILL),
    ("clean_session", 0x02),
];

/// What a packet has not, or has only after a fault, is absent or empty.
#[derive(Default)]
pub struct Packet<'a> {
    first: u8,
    pub version: u8,
    pub is_well_formed: bool,
    pub protocol_name: Option<&'a [u8]>,
    pub connect_flags: Option<u8>,
    pub client_id: Option<&'a [u8]>,
    pub will_properties: Properties<'a>,
    pub will_topic: Option<&'a [u8]>,
    pub will_message: Option<&'a [u8]>,
    pub username: Option<&'a [u8]>,
    pub password: Option<&'a [u8]>,
    pub session_present: Option<bool>,
    pub id: Option<u16>,
    pub topic: Option<&'a [u8]>,
    pub message: Option<&'a [u8]>,
    pub reasons: &'a [u8],
    pub properties: Properties<'a>,
    filters: &'a [u8],
}

pub(super) fn variable_number(rest: &mut Reader) -> Option<usize> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = rest.number(1)?;
        number |= (byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

impl<'a> Packet<'a> {
    /// `version` is the connection's. A CONNECT names its own.
    pub fn parse(bytes: &'a [u8], version: u8) -> Option<Self> {
        let mut rest = Reader(bytes);
        let mut packet = Self { first: rest.take(1)?[0], version, ..Self::default() };
        variable_number(&mut rest)?;
        packet.is_well_formed = packet.read(rest).is_some();
        Some(packet)
    }

    pub fn kind(&self) -> u8 {
        self.first >> 4
    }

    pub fn flags(&self) -> u8 {
        self.first & 0xf
    }

    pub fn qos(&self) -> u8 {
        self.first >> 1 & 3
    }

    /// Another packet of its transaction is due.
    pub fn awaits_more(&self) -> bool {
        match self.kind() {
            CONNECT | SUBSCRIBE | UNSUBSCRIBE | PUBREL => true,
            PUBLISH => self.qos() > 0,
            PUBREC => !matches!(self.reasons, [0x80..=0xff]),
            _ => false,
        }
    }

    /// The topics of a SUBSCRIBE, each with its options, or those of an UNSUBSCRIBE.
    pub fn filters(&self) -> impl Iterator<Item = (&'a [u8], Option<u8>)> + use<'a> {
        let (mut rest, has_options) = (Reader(self.filters), self.kind() == SUBSCRIBE);
        std::iter::from_fn(move || {
            let topic = rest.vector(2)?;
            Some((topic, if has_options { rest.take(1).map(|byte| byte[0]) } else { None }))
        })
    }

    fn take_properties(&self, rest: &mut Reader<'a>) -> Option<Properties<'a>> {
        let len = if self.version < 5 || rest.0.is_empty() { 0 } else { variable_number(rest)? };
        rest.take(len).map(Properties)
    }

    fn read(&mut self, mut rest: Reader<'a>) -> Option<()> {
        let kind = self.kind();
        match kind {
            CONNECT => return self.read_connect(rest),
            CONNACK => self.session_present = Some(rest.number(1)? & 1 == 1),
            PUBLISH => self.topic = Some(rest.vector(2)?),
            _ => {}
        }
        if matches!(kind, PUBACK..=UNSUBACK) || kind == PUBLISH && self.qos() > 0 {
            self.id = Some(rest.number(2)? as u16);
        }
        if kind == CONNACK {
            self.reasons = rest.take(1)?;
        } else if self.version >= 5 && matches!(kind, PUBACK..=PUBCOMP | DISCONNECT | AUTH) {
            // Success may go unsaid.
            self.reasons = rest.take(1).unwrap_or(&[0]);
        }
        self.properties = self.take_properties(&mut rest)?;
        match kind {
            PUBLISH => self.message = Some(rest.0),
            SUBSCRIBE | UNSUBSCRIBE => self.filters = rest.0,
            SUBACK | UNSUBACK => self.reasons = rest.0,
            _ => {}
        }
        let filters = self.filters().map(|(topic, options)| 2 + topic.len() + options.iter().len());
        (filters.sum::<usize>() == self.filters.len()).then_some(())
    }

    fn read_connect(&mut self, mut rest: Reader<'a>) -> Option<()> {
        self.protocol_name = Some(rest.vector(2)?);
        // A bridge sets the top bit.
        self.version = rest.take(1)?[0] & 0x7f;
        let flags = *self.connect_flags.insert(rest.take(1)?[0]);
        let _keep_alive = rest.take(2)?;
        self.properties = self.take_properties(&mut rest)?;
        self.client_id = Some(rest.vector(2)?);
        if flags & WILL != 0 {
            self.will_properties = self.take_properties(&mut rest)?;
            self.will_topic = Some(rest.vector(2)?);
            self.will_message = Some(rest.vector(2)?);
        }
        if flags & USERNAME != 0 {
            self.username = Some(rest.vector(2)?);
        }
        if flags & PASSWORD != 0 {
            self.password = Some(rest.vector(2)?);
        }
        Some(())
    }
}

/// Yields each property's identifier and value, up to the first that is unknown or cut short.
#[derive(Clone, Copy, Default)]
pub struct Properties<'a>(&'a [u8]);

pub enum Property<'a> {
    Number(usize),
    Bytes(&'a [u8]),
    Pair(&'a [u8], &'a [u8]),
}

impl<'a> Iterator for Properties<'a> {
    type Item = (u8, Property<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let mut rest = Reader(self.0);
        let id = rest.take(1)?[0];
        let value = match id {
            1 | 23 | 25 | 36 | 37 | 40..=42 => Property::Number(rest.number(1)?),
            19 | 33..=35 => Property::Number(rest.number(2)?),
            2 | 17 | 24 | 39 => Property::Number(rest.number(4)?),
            11 => Property::Number(variable_number(&mut rest)?),
            3 | 8 | 9 | 18 | 21 | 22 | 26 | 28 | 31 => Property::Bytes(rest.vector(2)?),
            38 => Property::Pair(rest.vector(2)?, rest.vector(2)?),
            _ => return None,
        };
        self.0 = rest.0;
        Some((id, value))
    }
}
