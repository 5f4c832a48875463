//! Alerts as lines of EVE JSON, with Suricata's names and spellings.

mod app;

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::net::IpAddr;

pub use app::described_fields;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pass_decode::{Direction, Time, Transport, Tuple, protocol_name};
use pass_matching::{Finding, Found};
use pass_rules::Rule;
use pass_track::{App, FlowView, Payload, Step, Work};
use serde::Serialize;

use crate::flow_state::FlowState;

pub(crate) struct Alert<'a> {
    pub rule: &'a Rule,
    pub blocked: bool,
    pub finding: &'a Finding,
    pub work: &'a Work,
    pub step: &'a Step,
    /// Of the frame, from one.
    pub number: u64,
    pub state: &'a FlowState,
}

#[derive(Serialize)]
struct Record<'a> {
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
    pkt_src: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Variables<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tx_id: Option<u64>,
    alert: Signature<'a>,
    #[serde(flatten)]
    app: Option<app::Description>,
    #[serde(skip_serializing_if = "Option::is_none")]
    app_proto: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    direction: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flow: Option<Flow>,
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
struct Variables<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flowbits: Vec<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    flowints: BTreeMap<&'a str, u32>,
}

#[derive(Serialize)]
struct Signature<'a> {
    action: &'static str,
    gid: u32,
    signature_id: u32,
    rev: u32,
    signature: &'a str,
    category: &'a str,
    severity: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Host>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Host>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    metadata: BTreeMap<&'a str, Vec<&'a str>>,
}

#[derive(Serialize)]
struct Host {
    ip: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    port: Option<u16>,
}

#[derive(Serialize)]
struct Flow {
    pkts_toserver: u64,
    pkts_toclient: u64,
    bytes_toserver: u64,
    bytes_toclient: u64,
    start: String,
    #[serde(flatten)]
    ends: Ends,
}

impl Host {
    fn new(tuple: &Tuple, end: usize, has_ports: bool) -> Self {
        let ip = match tuple.address(end) {
            IpAddr::V4(address) => address.to_string(),
            // Suricata writes every group in full.
            IpAddr::V6(address) => address.segments().map(|group| format!("{group:04x}")).join(":"),
        };
        Self { ip, port: has_ports.then_some(tuple.ports[end]) }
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

impl<'a> Signature<'a> {
    fn new(alert: &Alert<'a>, tuple: &Tuple, has_ports: bool) -> Self {
        let about = &alert.rule.about;
        let mut metadata = BTreeMap::<_, Vec<_>>::new();
        for (key, value) in about.metadata.split(',').filter_map(|pair| pair.trim().split_once(' '))
        {
            metadata.entry(key).or_default().push(value.trim_start());
        }
        Self {
            action: if alert.blocked { "blocked" } else { "allowed" },
            gid: about.gid,
            signature_id: about.sid,
            rev: about.rev,
            signature: &about.msg,
            category: &about.class,
            severity: about.severity,
            source: about.target.map(|end| Host::new(tuple, 1 - end, has_ports)),
            target: about.target.map(|end| Host::new(tuple, end, has_ports)),
            metadata,
        }
    }
}

/// The same on every run, unlikely to recur in another capture, and exact in a JSON reader's float.
fn flow_id(flow: &FlowView) -> u64 {
    foldhash::quality::FixedState::with_seed(0).hash_one((flow.started, flow.id)) >> 13
}

pub(crate) struct Eve {
    zone: TimeZone,
}

impl Eve {
    pub fn new() -> Self {
        Self { zone: TimeZone::try_system().unwrap_or(TimeZone::UTC) }
    }

    fn timestamp(&self, time: Time) -> String {
        let instant = Timestamp::from_nanosecond(time.into()).unwrap_or_default();
        instant.to_zoned(self.zone.clone()).strftime("%Y-%m-%dT%H:%M:%S.%6f%z").to_string()
    }

    pub fn write(&self, alert: &Alert, log: &mut Vec<u8>) {
        let Alert { finding, work, step, state, .. } = *alert;
        let (packet, tuple) = (work.packet_of(step), work.tuple_from(step, finding.side));
        let (has_ports, is_flush) = (packet.has_ports(), step.payload == Payload::Flush);
        let transaction = match finding.found {
            Found::InPacket => None,
            Found::InStream { job, .. } => Some(&work.streams[job as usize].transaction),
            Found::InMessage { job, .. } => Some(&work.messages[job as usize].transaction),
        };
        let app = match finding.found {
            Found::InMessage { job, .. } => App::Is(work.messages[job as usize].protocol),
            _ => step.flow.map(|flow| flow.app).unwrap_or_default(),
        };
        let record = Record {
            timestamp: self.timestamp(packet.time),
            flow_id: step.flow.as_ref().map(flow_id),
            pcap_cnt: (!is_flush).then_some(alert.number),
            event_type: "alert",
            vlan: packet.segment.vlans.into_iter().filter(|&vlan| vlan != 0).collect(),
            ends: Ends::new(&tuple, has_ports),
            proto: protocol_name(tuple.protocol)
                .map_or_else(|| format!("{:03}", tuple.protocol), Into::into),
            icmp: match packet.transport {
                Transport::Icmp { kind, code } => Some(Icmp { icmp_type: kind, icmp_code: code }),
                _ => None,
            },
            pkt_src: match (is_flush, packet.rebuilt, packet.depth) {
                (true, ..) => "stream (flow timeout)",
                (_, true, _) => "defrag",
                (.., 0) => "wire/pcap",
                _ => "tunnel",
            },
            metadata: (!state.bits.is_empty() || !state.ints.is_empty()).then(|| Variables {
                flowbits: state.bits.iter().map(|name| &**name).collect(),
                flowints: state.ints.iter().map(|(name, value)| (&**name, *value)).collect(),
            }),
            tx_id: transaction.and_then(|transaction| transaction.id),
            alert: Signature::new(alert, &tuple, has_ports),
            app: app
                .protocol()
                .zip(transaction)
                .and_then(|(app, transaction)| app::describe(app, transaction)),
            app_proto: app
                .protocol()
                .map(|app| app.name())
                .or((app == App::Unknown).then_some("failed")),
            direction: step.flow.map(|flow| match flow.direction_of(finding.side) {
                Direction::ToServer => "to_server",
                Direction::ToClient => "to_client",
            }),
            flow: step.flow.map(|flow| {
                let (client, server) = (flow.client(), 1 - flow.client());
                Flow {
                    pkts_toserver: flow.packets[client],
                    pkts_toclient: flow.packets[server],
                    bytes_toserver: flow.bytes[client],
                    bytes_toclient: flow.bytes[server],
                    start: self.timestamp(flow.started),
                    ends: Ends::new(&work.tuple_from(step, client), has_ports),
                }
            }),
        };
        serde_json::to_writer(&mut *log, &record).expect("a record has only string keys");
        log.push(b'\n');
    }
}
