//! The verdicts that follow from earlier ones, and from what track refuses.

use foldhash::HashMap;
use pass_decode::tcp_flags::{FIN, SYN};
use pass_decode::{Packet, SECOND, Time, Transport};
use pass_protocol::{Judgement, Owner};
use pass_track::{FlowId, FlowKey, Payload, Refusal, Step, Work};

use crate::expiring::Expiring;
use crate::flow_state::{Fate, FlowState, Place};
use crate::tables::Stance;
use crate::{DropReason, Tables};

/// By then a host's keep-alives have found that nothing gets through.
const CONNECTION_LIFETIME: Time = 3 * 3600 * SECOND;

pub(crate) type Flows = HashMap<FlowId, FlowState>;

#[derive(Default)]
pub(crate) struct Enforcer {
    /// A dropped TCP connection may outlive its flow, which can time out, be evicted, or be
    /// replaced by a trick. Only a whole handshake shows that its ports carry another.
    connections: Expiring<FlowKey, (FlowId, Place)>,
    /// Connections for which there was no room, since this was last taken.
    pub forgotten: u64,
}

impl Enforcer {
    /// Drops the flow of `step` from that frame on.
    pub fn condemn(
        &mut self,
        state: &mut FlowState,
        (work, step): (&Work, &Step),
        from: Place,
        for_its_addresses: bool,
    ) {
        let (packet, owner) = (work.packet_of(step), work.route_of(step).owner);
        let from = match state.fate {
            Some(Fate::Dropped { from: earlier, .. }) => earlier.min(from),
            _ => from,
        };
        state.fate = Some(Fate::Dropped { from, for_its_addresses });
        if let (Transport::Tcp { .. }, Some(flow), Some((key, _)), false) =
            (packet.transport, step.flow, FlowKey::of(packet), for_its_addresses)
        {
            let (key, value) = ((owner, key), (flow.id, from));
            let is_kept = self.connections.insert(key, value, packet.time, CONNECTION_LIFETIME);
            self.forgotten += u64::from(!is_kept);
        }
    }

    /// `commit` is the number of this commit, whose findings have been applied.
    pub fn enforce(
        &mut self,
        (tables, flows): (&Tables, &mut Flows),
        (work, commit): (&Work, u64),
        judgements: &mut [Judgement],
        mut note: impl FnMut(u32, Judgement),
    ) {
        for (index, step) in
            (0..).zip(&work.steps).filter(|(_, step)| step.payload != Payload::Flush)
        {
            let (packet, route) = (work.packet_of(step), work.route_of(step));
            if !route.inline && tables.entry_of(route).stance != Stance::Audit {
                continue;
            }
            let (place, judgement) =
                ((commit, packet.frame), &mut judgements[packet.frame as usize]);
            // Track cannot follow a flow of which it sees only a part.
            let refusal = step.refusal.filter(|_| {
                let state = step.flow.and_then(|flow| flows.get(&flow.id));
                state.and_then(|state| state.bypass).is_none_or(|bypass| place <= bypass.from)
            });
            if let (Some(Refusal::Overflow), Some(flow)) = (refusal, step.flow) {
                let state = flows.entry(flow.id).or_default();
                if state.fate != Some(Fate::Passed) {
                    self.condemn(state, (work, step), place, false);
                    judgement.condemns_flow = true;
                }
            }
            let dropped_from = step.flow.and_then(|flow| {
                let own =
                    flows.get(&flow.id).and_then(|state| state.dropped_from(&flow, route.inline));
                own.or_else(|| {
                    let is_doubtful = !flow.greeted && !self.connections.is_empty();
                    is_doubtful.then(|| self.inherited(packet, route.owner, flow.id))?
                })
            });
            let reason = match refusal {
                Some(Refusal::Overflow) => DropReason::Untracked,
                _ if dropped_from.is_some_and(|from| from <= place) => DropReason::Flow,
                Some(Refusal::Conflict) => DropReason::Conflict,
                Some(Refusal::Untracked) => DropReason::Untracked,
                None => continue,
            };
            let own = Judgement::dropping(reason).under_audit(!route.inline);
            judgement.merge(own);
            note(index, own);
        }
    }

    /// Since when an earlier flow on these ports is dropped, if its receiver could read this packet.
    fn inherited(&mut self, packet: &Packet, owner: Owner, flow: FlowId) -> Option<Place> {
        let Transport::Tcp { flags, .. } = packet.transport else { return None };
        if flags & SYN != 0 || (flags & FIN == 0 && packet.payload().is_empty()) {
            return None;
        }
        let &mut (earlier, from) =
            self.connections.get(&(owner, FlowKey::of(packet)?.0), packet.time)?;
        (earlier < flow).then_some(from)
    }
}
