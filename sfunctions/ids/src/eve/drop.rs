//! `drop` records: one packet that was not forwarded, and why.

use pass_counters::Counter;
use pass_decode::tcp_flags::{ACK, FIN, PSH, RST, SYN, URG};
use pass_decode::{Packet, Transport};
use pass_protocol::DropReason;

use super::record::Record;
use super::{Eve, Event, Object};

const FLAGS: [(&str, u8); 6] =
    [("syn", SYN), ("ack", ACK), ("psh", PSH), ("rst", RST), ("urg", URG), ("fin", FIN)];

#[derive(Clone, Copy)]
pub struct Dropped<'a> {
    pub reason: DropReason,
    /// It was forwarded all the same.
    pub audited: bool,
    /// What the packet's offsets point into, if the record is to show its headers in full.
    pub bytes: Option<&'a [u8]>,
}

impl Eve {
    pub fn write_drop(&self, event: &Event, dropped: Dropped, log: &mut Vec<u8>) {
        let reason = match dropped.reason {
            DropReason::Rule => "rules",
            DropReason::Flow => "flow drop",
            other => other.description().name.trim_start_matches("drop."),
        };
        let drop = decoded(event.packet)
            .and(dropped.bytes.map(|bytes| from_headers(event.packet, bytes)).unwrap_or_default())
            .with("reason", reason);
        let members = Object::new().with("drop", drop);
        let mut record = Record::new(self, event, event.side(), "drop", members);
        (record.app_proto, record.flow, record.pass.would_block) = (None, None, dropped.audited);
        record.write(log);
    }
}

fn decoded(packet: &Packet) -> Object {
    let length_from = |at: u32| packet.end.saturating_sub(at) + packet.missing;
    let drop = Object::new().with("len", length_from(packet.network_at));
    match packet.transport {
        Transport::Tcp { seq, ack, flags, window } => FLAGS.iter().fold(
            drop.with("tcpseq", seq).with("tcpack", ack).with("tcpwin", window),
            |drop, (name, flag)| drop.with(name, flags & flag != 0),
        ),
        Transport::Udp => drop.with("udplen", length_from(packet.transport_at)),
        _ => drop,
    }
}

fn from_headers(packet: &Packet, bytes: &[u8]) -> Object {
    let ip = match (bytes.get(packet.network_header()), packet.tuple.ipv6) {
        (Some(&[_, tos, _, _, high, low, _, _, ttl, ..]), false) => Object::new()
            .with("tos", tos)
            .with("ttl", ttl)
            .with("ipid", u16::from_be_bytes([high, low])),
        (Some(&[a, b, c, d, _, _, _, hops, ..]), true) => {
            let word = u32::from_be_bytes([a, b, c, d]);
            Object::new()
                .with("tc", word >> 20 & 0xff)
                .with("hoplimit", hops)
                .with("flowlbl", word & 0xf_ffff)
        }
        _ => return Object::new(),
    };
    match (packet.transport, bytes.get(packet.transport_header()).and_then(|tcp| tcp.get(12..20))) {
        (Transport::Tcp { .. }, Some(&[offset, .., high, low])) => {
            ip.with("tcpres", offset & 0xf).with("tcpurgp", u16::from_be_bytes([high, low]))
        }
        (Transport::Icmp { .. }, _) => {
            ip.with("icmp_id", packet.icmp_id(bytes)).with("icmp_seq", packet.icmp_seq(bytes))
        }
        _ => ip,
    }
}
