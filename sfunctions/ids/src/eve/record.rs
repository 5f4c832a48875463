//! What every record says of its packet, its flow and its policy.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::net::IpAddr;

use pass_decode::{Direction, Transport, Tuple, protocol_name};
use pass_track::{App, FlowView, Side};
use serde::Serialize;

use super::evidence::Match;
use super::{Eve, Event, Object, community};

/// The `pkt_src` of what no packet has brought about.
pub(super) const FLUSH: &str = "stream (flow timeout)";

/// `body` holds the members that go with the `event_type`.
#[derive(Serialize)]
pub(super) struct Record<'a, B> {
    timestamp: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    flow_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pcap_cnt: Option<u64>,
    event_type: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    vlan: Vec<u16>,
    #[serde(flatten)]
    ends: Ends,
    proto: String,
    #[serde(flatten)]
    icmp: Option<Icmp>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub pkt_src: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    community_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant_id: Option<u16>,
    #[serde(flatten)]
    body: B,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_proto: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    direction: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Flow>,
    #[serde(skip_serializing_if = "Pass::is_empty")]
    pub pass: Pass<'a>,
}

/// All that Suricata has no member for.
#[derive(Default, PartialEq, Serialize)]
pub(super) struct Pass<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generation: Option<u32>,
    #[serde(skip_serializing_if = "str::is_empty")]
    policy: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_rule: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vni: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub would_block: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<&'a str, &'a str>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub matched: Option<Match>,
}

impl Pass<'_> {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Serialize)]
struct Ends {
    src_ip: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    src_port: Option<u16>,
    dest_ip: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    dest_port: Option<u16>,
}

#[derive(Serialize)]
struct Icmp {
    icmp_type: u8,
    icmp_code: u8,
}

#[derive(Serialize)]
pub(super) struct Host {
    ip: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    port: Option<u16>,
}

#[derive(Serialize)]
pub(super) struct Flow {
    pkts_toserver: u64,
    pkts_toclient: u64,
    bytes_toserver: u64,
    bytes_toclient: u64,
    start: String,
    #[serde(flatten)]
    ends: Ends,
}

pub(super) fn address(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => address.to_string(),
        // Suricata writes every group in full.
        IpAddr::V6(address) => address.segments().map(|group| format!("{group:04x}")).join(":"),
    }
}

impl Host {
    pub fn new(tuple: &Tuple, end: usize, has_ports: bool) -> Self {
        Self { ip: address(tuple.address(end)), port: has_ports.then_some(tuple.ports[end]) }
    }
}

impl Ends {
    fn new(tuple: &Tuple, has_ports: bool) -> Self {
        let [source, destination] = [0, 1].map(|end| Host::new(tuple, end, has_ports));
        Self {
            src_ip: source.ip,
            src_port: source.port,
            dest_ip: destination.ip,
            dest_port: destination.port,
        }
    }
}

/// The same on every run, unlikely to recur in another capture, and exact in a JSON reader's float.
fn flow_id(flow: &FlowView) -> u64 {
    foldhash::quality::FixedState::with_seed(0).hash_one((flow.started, flow.id)) >> 13
}

pub(super) fn app_name(app: App) -> Option<&'static str> {
    app.protocol().map(|app| app.name()).or((app == App::Unknown).then_some("failed"))
}

impl Event<'_> {
    /// The side that sent the packet.
    pub(crate) fn side(&self) -> Side {
        self.flow.map_or(0, FlowView::side)
    }

    pub(super) fn tuple_from(&self, side: Side) -> Tuple {
        if side == self.side() { self.packet.tuple } else { self.packet.tuple.reverse() }
    }
}

impl<'a, B: Serialize> Record<'a, B> {
    /// About the bytes that `side` sent, with their flow as it is so far.
    pub fn new(
        eve: &Eve,
        event: &Event<'a>,
        side: Side,
        event_type: &'static str,
        body: B,
    ) -> Self {
        let Event { packet, flow, .. } = *event;
        Self {
            app_proto: flow.and_then(|flow| app_name(flow.app)),
            direction: flow.map(|flow| match flow.direction_of(side) {
                Direction::ToServer => "to_server",
                Direction::ToClient => "to_client",
            }),
            flow: flow.map(|flow| {
                let (client, server) = (flow.client(), 1 - flow.client());
                Flow {
                    pkts_toserver: flow.packets[client],
                    pkts_toclient: flow.packets[server],
                    bytes_toserver: flow.bytes[client],
                    bytes_toclient: flow.bytes[server],
                    start: eve.timestamp(flow.started),
                    ends: Ends::new(&event.tuple_from(client), packet.has_ports()),
                }
            }),
            ..Self::bare(eve, event, side, event_type, body)
        }
    }

    pub fn bare(
        eve: &Eve,
        event: &Event<'a>,
        side: Side,
        event_type: &'static str,
        body: B,
    ) -> Self {
        let Event { packet, flow, label, number } = *event;
        let (protocol, has_ports) = (packet.tuple.protocol, packet.has_ports());
        Self {
            timestamp: eve.timestamp(packet.time),
            flow_id: flow.map(flow_id),
            pcap_cnt: number,
            event_type,
            vlan: packet.segment.vlans.into_iter().filter(|&vlan| vlan != 0).collect(),
            ends: Ends::new(&event.tuple_from(side), has_ports),
            proto: protocol_name(protocol).map_or_else(|| format!("{protocol:03}"), Into::into),
            icmp: match packet.transport {
                Transport::Icmp { kind, code } => Some(Icmp { icmp_type: kind, icmp_code: code }),
                _ => None,
            },
            pkt_src: match (packet.rebuilt, packet.depth) {
                (true, _) => "defrag",
                (_, 0) => "wire/pcap",
                _ => "tunnel",
            },
            community_id: flow.and(eve.community_seed).map(|seed| community::id(packet, seed)),
            tenant_id: Some(label.owner.tenant).filter(|&id| id != 0),
            body,
            app_proto: None,
            direction: None,
            flow: None,
            pass: Pass {
                tenant: label.tenant.as_deref(),
                generation: label.tenant.as_ref().map(|_| label.owner.generation),
                policy: &label.policy,
                ..Pass::default()
            },
        }
    }

    pub fn write(&self, log: &mut Vec<u8>) {
        serde_json::to_writer(&mut *log, self).expect("a record has only string keys");
        log.push(b'\n');
    }
}

impl Eve {
    /// A record that is no alert, from `side` to its peer: the common head, and `members`.
    pub(crate) fn write_record(
        &self,
        (event, side): (&Event, Side),
        kind: &'static str,
        members: Object,
        log: &mut Vec<u8>,
    ) {
        Record::bare(self, event, side, kind, members).write(log);
    }

    /// `is_flush` if the end of its flow has made it due.
    pub(crate) fn write_transaction(
        &self,
        (event, from): (&Event, Side),
        is_flush: bool,
        kind: &'static str,
        members: Object,
        log: &mut Vec<u8>,
    ) {
        let record = Record::bare(self, event, from, kind, members);
        Record { pkt_src: if is_flush { FLUSH } else { record.pkt_src }, ..record }.write(log);
    }
}
