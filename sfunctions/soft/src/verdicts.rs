//! The host's verdicts on whole flows. Each names its flow by a packet that was bound for the host.

use pass_decode::tcp_flags::{ACK, RST, SYN};
use pass_decode::{Packet, Transport, Tuple};
use pass_flow::{FlowKey, Side};
use pass_protocol::pattern::has_ports;
use pass_protocol::{Expectation, Owner, TcpState};

use crate::Target;
use crate::flow::{Fate, Flow, Parent, reversed};
use crate::flows::Flows;
use crate::parse::key_of;

impl Target {
    /// Drops the rest of the packet's flow, unless its entry is under `audit`.
    pub fn drop_flow(&mut self, packet: &Packet) {
        if let Some((flow, _)) = flow_of(&mut self.flows, packet).filter(|it| !it.0.is_audited) {
            flow.fate = Some(Fate::Dropped);
        }
    }

    /// Keeps the rest of the packet's flow from the host. The header halves still judge it.
    pub fn bypass_flow(&mut self, packet: &Packet) {
        if let Some((flow, _)) = flow_of(&mut self.flows, packet) {
            flow.fate.get_or_insert(Fate::Bypassed);
        }
    }

    /// The packet was bound for the host, but was forwarded without.
    pub fn note_unseen(&mut self, packet: &Packet) {
        if let Some((flow, _)) = flow_of(&mut self.flows, packet) {
            flow.connection.resumed = true;
        }
    }

    /// Opens a pinhole for one flow, which may then take the entry of the packet's flow. It closes
    /// when the timeout of a new flow has passed.
    pub fn expect(&mut self, packet: &Packet, expected: Expectation) {
        let Some((key, pinhole)) = self.pinhole(packet, expected) else { return };
        let deadline = packet.time.saturating_add(pinhole.timeout(&self.config));
        self.flows.store((key, self.flows.slot(&key)), &pinhole, deadline, self.tenants);
        self.last_pinhole = self.last_pinhole.max(Some(deadline));
    }

    pub(crate) fn pinhole(
        &mut self,
        packet: &Packet,
        Expectation { protocol, server_port, server_listens }: Expectation,
    ) -> Option<(FlowKey, Flow)> {
        let is_valid = packet.has_ports() && has_ports(protocol);
        let (asker, side) = flow_of(&mut self.flows, packet).filter(|_| is_valid)?;
        let source_listens = server_listens != (side == asker.client);
        // It goes the way that the new flow will be opened.
        let asking = if source_listens { reversed(packet) } else { *packet };
        let client = u8::from(!server_listens);
        let parent = Parent { protocol: asking.tuple.protocol, ports: asking.tuple.ports, client };
        let tuple = Tuple { protocol, ports: [0, server_port], ..asking.tuple };
        let opening = Packet { tuple, ..asking };

        // It is kept as a flow that nobody has answered, so it expires and is evicted like one.
        let mut pinhole = Flow::new(&opening, asker.owner, 0);
        (pinhole.parent, pinhole.started) = (Some(parent), asker.started);
        Some((pinhole_key(&opening), pinhole))
    }
}

/// The packet's own incarnation of its flow, and its side: a verdict may come after the ports are reused.
/// A rival SYN, and the reset that refuses it, are of an incarnation that has not begun.
fn flow_of<'a>(flows: &'a mut Flows, packet: &Packet) -> Option<(&'a mut Flow, Side)> {
    let (key, side) = key_of(packet);
    let flow = flows.find(&key, packet.time).filter(|_| !packet.fragment && !packet.is_flowless)?;
    let tcp = &flow.connection.tcp;
    let is_own = match packet.transport {
        Transport::Tcp { seq, flags, .. } if flags & (SYN | ACK) == SYN => {
            tcp.has_opened(side, seq) || tcp.state == TcpState::None && packet.time == flow.started
        }
        Transport::Tcp { ack, flags, .. }
            if flags & (RST | ACK) == RST | ACK && tcp.answers_rival(side, ack) =>
        {
            false
        }
        Transport::Tcp { seq, .. } if packet.time == flow.started => tcp.has_sent(side, seq),
        _ => true,
    };
    (is_own && packet.time >= flow.started).then_some((flow, side))
}

/// The key of what `opening` opens, but for any client port, and at a depth that no packet has.
pub(crate) fn pinhole_key(opening: &Packet) -> FlowKey {
    let tuple = Tuple { ports: [0, opening.tuple.ports[1]], ..opening.tuple };
    key_of(&Packet { tuple, transport: Transport::Udp, depth: !opening.depth, ..*opening }).0
}

/// The pinhole that `opening` fits, if the flow that asked for it is still there and not dropped.
pub(crate) fn pinhole_for(
    flows: &mut Flows,
    opening: &Packet,
    owner: Owner,
) -> Option<(FlowKey, Parent)> {
    let key = pinhole_key(opening);
    let pinhole = *flows.find(&key, opening.time)?;
    let parent = pinhole.parent.filter(|_| pinhole.owner == owner)?;
    let asker = flows.find(&key_of(&parent.packet(opening)).0, opening.time)?;
    (asker.started == pinhole.started && asker.fate != Some(Fate::Dropped)).then_some((key, parent))
}
