//! `flow` records: one for each flow, when it ends.

use pass_decode::tcp_flags::{ACK, CWR, ECE, FIN, PSH, RST, SYN, URG};
use pass_decode::{Packet, SECOND, Transport, protocol};
use pass_track::{Cause, Ending, TcpState};

use super::record::{Record, app_name};
use super::{Eve, Event, Object};
use crate::Label;
use crate::flow_state::{Fate, FlowState};

const FLAGS: [(&str, u8); 8] = [
    ("syn", SYN),
    ("fin", FIN),
    ("rst", RST),
    ("psh", PSH),
    ("ack", ACK),
    ("urg", URG),
    ("ecn", ECE),
    ("cwr", CWR),
];

impl Eve {
    pub(crate) fn write_flow(
        &self,
        (ending, label): (&Ending, &Label),
        state: Option<&FlowState>,
        log: &mut Vec<u8>,
    ) {
        let Ending { flow, marks, .. } = ending;
        let (client, server) = (flow.client(), 1 - flow.client());
        let transport = |side| marks.transport(ending.packet.tuple.protocol, side);
        let mut members = Object::new();
        if let (Transport::Icmp { kind, code }, 1..) = (transport(server), flow.packets[server]) {
            members = members.with("response_icmp_type", kind).with("response_icmp_code", code);
        }
        let members = members
            .with("app_proto", app_name(flow.app))
            .with("flow", self.totals(ending, state))
            .with("metadata", state.map(FlowState::variables))
            .with("tcp", (ending.packet.tuple.protocol == protocol::TCP).then(|| tcp(ending)));
        // ICMP's type is the client's, so the packet has to be too.
        let tuple = if client == 0 { ending.packet.tuple } else { ending.packet.tuple.reverse() };
        let packet = Packet { tuple, transport: transport(client), ..ending.packet };
        let flow = flow.seen_from(client);
        let event = Event { packet: &packet, flow: Some(&flow), label, number: None };
        let mut record = Record::bare(self, &event, client, "flow", members);
        record.pkt_src = "";
        record.write(log);
    }

    fn totals(&self, ending: &Ending, state: Option<&FlowState>) -> Object {
        let Ending { flow, last_seen, .. } = ending;
        let (client, server) = (flow.client(), 1 - flow.client());
        let reason = match ending.cause {
            Cause::Timeout => "timeout",
            Cause::Displaced => "forced",
            Cause::Shutdown => "shutdown",
        };
        let is_bypassed = state.is_some_and(|state| state.bypass.is_some());
        let action = state.and_then(|state| state.fate).map(|fate| match fate {
            Fate::Passed => "pass",
            Fate::Dropped { .. } => "drop",
        });
        Object::new()
            .with("pkts_toserver", flow.packets[client])
            .with("pkts_toclient", flow.packets[server])
            .with("bytes_toserver", flow.bytes[client])
            .with("bytes_toclient", flow.bytes[server])
            .with("start", self.timestamp(flow.started))
            .with("end", self.timestamp(*last_seen))
            .with("age", last_seen / SECOND - flow.started / SECOND)
            .with("state", if is_bypassed { "bypassed" } else { phase(ending) })
            .with("reason", reason)
            .with("alerted", state.is_some_and(|state| state.has_alerted))
            .with("action", action)
    }
}

fn phase(ending: &Ending) -> &'static str {
    match ending.tcp_state {
        Some(TcpState::LastAck | TcpState::Closed) => "closed",
        _ if ending.flow.established => "established",
        _ => "new",
    }
}

fn tcp(ending: &Ending) -> Object {
    let client = ending.flow.client();
    // As in Suricata, the object is about the connection that was followed, if any was.
    let flags = |side| ending.tcp_state.map_or(0, |_| ending.marks.tcp_flags(side));
    let [there, back] = [client, 1 - client].map(flags);
    let sets = [("tcp_flags", there | back), ("tcp_flags_ts", there), ("tcp_flags_tc", back)];
    let tcp =
        sets.iter().fold(Object::new(), |tcp, (name, set)| tcp.with(name, format!("{set:02x}")));
    let state = ending.tcp_state.map(|state| match state {
        TcpState::SynSent => "syn_sent",
        TcpState::SynReceived => "syn_recv",
        TcpState::Established => "established",
        TcpState::FinWait1 => "fin_wait1",
        TcpState::FinWait2 => "fin_wait2",
        TcpState::CloseWait => "close_wait",
        TcpState::LastAck => "last_ack",
        TcpState::Closed => "closed",
    });
    let seen = FLAGS.iter().filter(|(_, flag)| (there | back) & flag != 0);
    seen.fold(tcp, |tcp, (name, _)| tcp.with(name, true))
        .with("state", state)
        .with("ts_gap", ending.marks.has_gap(client).then_some(true))
        .with("tc_gap", ending.marks.has_gap(1 - client).then_some(true))
}
