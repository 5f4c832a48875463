//! What inspection has seen, by kind, as `stats` records give it.

use std::collections::BTreeMap;

use pass_app::Protocol;
use pass_decode::tcp_flags::{ACK, RST, SYN};
use pass_decode::{Direction, Packet, Transport, protocol};
use pass_track::{App, Payload, Work};
use serde_json::{Map, Value, json};

use crate::eve::{Cadence, format_of};

const TRANSPORTS: [(&str, u8); 5] = [
    ("tcp", protocol::TCP),
    ("udp", protocol::UDP),
    ("sctp", protocol::SCTP),
    ("icmpv4", protocol::ICMP),
    ("icmpv6", protocol::ICMPV6),
];
/// These come over TCP and UDP, and Suricata counts the two apart.
const OVER_EITHER: [&str; 5] = ["dcerpc", "dns", "failed", "krb5", "nfs"];

type ByTransport = [u64; TRANSPORTS.len()];
/// By name, and whether it came over TCP.
type ByApp = BTreeMap<(&'static str, bool), u64>;

#[derive(Clone, Debug, Default)]
pub struct Census {
    /// IPv4, then IPv6.
    networks: [u64; 2],
    packets: ByTransport,
    largest: u32,
    syn: u64,
    syn_ack: u64,
    rst: u64,
    flows: ByTransport,
    ended: u64,
    /// This and the next count a flow when it ends.
    sessions: u64,
    app_flows: ByApp,
    transactions: ByApp,
}

fn bump(counts: &mut ByTransport, packet: &Packet) {
    if let Some(index) = TRANSPORTS.iter().position(|&(_, it)| it == packet.tuple.protocol) {
        counts[index] += 1;
    }
}

fn is_tcp(packet: &Packet) -> bool {
    packet.tuple.protocol == protocol::TCP
}

impl Census {
    pub(super) fn count(&mut self, work: &Work) {
        for step in work.steps.iter().filter(|step| step.payload != Payload::Flush) {
            let packet = work.packet_of(step);
            self.count_packet(packet);
            if step.flow.is_some_and(|flow| flow.packets[0] + flow.packets[1] == 1) {
                bump(&mut self.flows, packet);
            }
        }
        for job in work
            .messages
            .iter()
            .filter(|job| job.is_first && job.transaction.id.is_some() && !job.is_lone_file)
        {
            let stands_alone = |cadence| matches!(cadence, Cadence::Message);
            if job.direction == Direction::ToServer
                || format_of(job.protocol).is_some_and(|format| stands_alone(format.cadence))
            {
                let packet = work.packet_of(&work.steps[job.step as usize]);
                *self.transactions.entry((job.protocol.name(), is_tcp(packet))).or_default() += 1;
            }
        }
        for ending in &work.endings {
            self.ended += 1;
            self.sessions += u64::from(ending.tcp_state.is_some());
            let name = match ending.flow.app {
                App::Is(protocol) => protocol.name(),
                App::Unknown => "failed",
                App::Undecided => continue,
            };
            *self.app_flows.entry((name, is_tcp(&ending.packet))).or_default() += 1;
        }
    }

    fn count_packet(&mut self, packet: &Packet) {
        self.networks[usize::from(packet.tuple.ipv6)] += 1;
        self.largest = self.largest.max(packet.wire_len);
        if packet.transport != Transport::Opaque {
            bump(&mut self.packets, packet);
        }
        if let Transport::Tcp { flags, .. } = packet.transport {
            self.syn += u64::from(flags & (SYN | ACK) == SYN);
            self.syn_ack += u64::from(flags & (SYN | ACK) == SYN | ACK);
            self.rst += u64::from(flags & RST != 0);
        }
    }

    /// The `decoder`, `tcp`, `flow` and `app_layer` members of `stats`.
    pub fn as_json(&self) -> Value {
        let by_transport = |counts: &ByTransport, mut members: Value| {
            TRANSPORTS.iter().zip(counts).for_each(|((name, _), &n)| members[name] = n.into());
            members
        };
        let ([ipv4, ipv6], total) = (self.networks, self.flows.iter().sum::<u64>());
        json!({
            "decoder": by_transport(&self.packets, json!({"ipv4": ipv4, "ipv6": ipv6, "max_pkt_size": self.largest})),
            "tcp": {"syn": self.syn, "synack": self.syn_ack, "rst": self.rst, "sessions": self.sessions},
            "flow": by_transport(&self.flows, json!({"total": total, "active": total.saturating_sub(self.ended)})),
            "app_layer": {"flow": by_app(&self.app_flows), "tx": by_app(&self.transactions)},
        })
    }
}

fn by_app(counts: &ByApp) -> Map<String, Value> {
    let mut members = Map::new();
    let names = Protocol::ALL.map(Protocol::name).into_iter().chain(["failed"]);
    for (name, is_tcp) in names.flat_map(|name| [(name, true), (name, false)]) {
        let count = counts.get(&(name, is_tcp)).unwrap_or(&0);
        let suffix = match (OVER_EITHER.contains(&name), is_tcp) {
            (false, _) => "",
            (true, true) => "_tcp",
            (true, false) => "_udp",
        };
        let member = members.entry(format!("{name}{suffix}")).or_insert(Value::Null);
        *member = (member.as_u64().unwrap_or(0) + count).into();
    }
    members
}
