//! `layer_t` of `fpga/rtl/pass_judging.sv`.

use pass_protocol::tables::{self, Action, OnFailure};
use pass_protocol::wire::Claim;
use pass_protocol::{Owner, path};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Datagram,
    Segment,
    Request,
    Reply,
    Quote,
    Error,
    Discovery,
    Ruled,
    #[default]
    Unjudged,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub tunnelled: bool,
    pub ipv6: bool,
    pub protocol: u8,
    pub vlans: [u16; 2],
    pub vni: u32,
    /// Of the inside end, then of the outside end.
    pub ports: [u16; 2],
    pub addresses: [u128; 2],
}

impl Key {
    pub fn of(it: &Claim) -> Self {
        let halves = [(it.inside_high, it.inside_low), (it.outside_high, it.outside_low)];
        Self {
            tunnelled: it.tunnelled,
            ipv6: it.ipv6,
            protocol: it.protocol,
            vlans: [it.outer_vlan, it.inner_vlan],
            vni: it.vni,
            ports: [it.inside_port, it.outside_port],
            addresses: halves.map(|(high, low)| u128::from(high) << 64 | u128::from(low)),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tcp {
    pub seq: u32,
    pub ack: u32,
    pub window: u16,
    pub payload_length: u16,
    /// SYN, ACK, FIN and RST.
    pub flags: [bool; 4],
    pub has_bad_checksum: bool,
    pub scale: Option<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub exists: bool,
    pub priority: u32,
    pub fid: u32,
    pub path: u8,
    denies: bool,
    strict: bool,
    loose: bool,
    is_inline: bool,
    pub fails_open: bool,
    pub audit: bool,
}

impl Entry {
    pub fn new(entry: &tables::Entry) -> Self {
        let mut it = Self {
            exists: true,
            priority: entry.priority,
            fid: entry.fid,
            is_inline: entry.chain.iter().any(tables::Step::is_inline),
            fails_open: entry.on_failure == OnFailure::Open,
            audit: entry.audit,
            ..Self::default()
        };
        for step in &entry.chain {
            it.path |= match &*step.function {
                "pfw" => {
                    it.denies = step.action == Some(Action::Deny);
                    path::PFW
                }
                "sfw" => {
                    it.loose = step.loose == Some(true);
                    it.strict = !it.loose;
                    path::SFW
                }
                "ids" => path::IDS,
                _ => path::OUTSIDE,
            };
        }
        it
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Layer {
    pub role: Role,
    pub from_outside: bool,
    pub drop_reason: u8,
    pub key: Key,
    pub owner: Owner,
    /// If the client is the inside end, and if it is the outside end.
    pub entries: [Entry; 2],
    pub tcp: Tcp,
    pub payload: u64,
    pub epoch: u16,
    /// Of the network header, the transport header and the payload.
    pub offsets: [u16; 3],
}

/// A packed struct, first field highest.
#[derive(Default)]
struct Bits(Vec<u8>);

impl Bits {
    fn put(&mut self, width: u32, value: impl Into<u128>) -> &mut Self {
        let value = value.into();
        self.0.extend((0..width).rev().map(|at| (value >> at) as u8 & 1));
        self
    }

    fn each<T: Into<u128>>(&mut self, width: u32, all: impl IntoIterator<Item = T>) -> &mut Self {
        all.into_iter().fold(self, |bits, value| bits.put(width, value))
    }

    fn hex(&self) -> String {
        let digit = |bits: &[u8]| bits.iter().fold(0, |digit, &bit| digit << 1 | u32::from(bit));
        self.0.rchunks(4).rev().filter_map(|bits| char::from_digit(digit(bits), 16)).collect()
    }
}

impl Layer {
    pub fn hex(&self, is_last: bool) -> String {
        let (Self { key, tcp, .. }, mut bits) = (self, Bits::default());
        bits.put(4, self.role as u8).each(1, [is_last, self.from_outside]).put(8, self.drop_reason);
        bits.each(1, [false, key.tunnelled, key.ipv6]).put(8, key.protocol).each(12, key.vlans);
        bits.put(24, key.vni).each(16, key.ports).each(128, key.addresses);
        bits.put(16, self.owner.tenant).put(32, self.owner.generation);
        for it in self.entries.iter().rev() {
            bits.put(1, it.exists).put(31, it.priority).put(20, it.fid).put(8, it.path);
            bits.each(1, [it.denies, it.strict, it.loose, it.is_inline, it.fails_open, it.audit]);
        }
        bits.each(32, [tcp.seq, tcp.ack]).each(16, [tcp.window, tcp.payload_length]);
        bits.each(1, tcp.flags).each(1, [tcp.has_bad_checksum, tcp.scale.is_some()]);
        bits.put(4, tcp.scale.unwrap_or(0)).put(64, self.payload).put(16, self.epoch);
        bits.each(16, self.offsets).hex()
    }
}
