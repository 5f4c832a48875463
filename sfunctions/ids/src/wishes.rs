//! What commit asks the target to do with whole flows, beside dropping them.

use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{Packet, Transport};
use pass_protocol::{Expectation, Judgement};
use pass_track::{Payload, Step, Work};

use crate::enforce::Flows;
use crate::flow_state::{FlowState, Place};

/// Each names its flow by a packet that is not dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Bypass(Packet),
    /// To be granted before the packet is forwarded.
    Expect(Packet, Expectation),
}

/// The frames of a flow after `from` are not judged, although some still come.
#[derive(Clone, Copy)]
pub(crate) struct Bypass {
    pub from: Place,
    /// The commit that has last asked the target. Each asks again, since a verdict can be lost.
    asked_in: u64,
}

impl FlowState {
    pub(crate) fn bypass_from(&mut self, from: Place) {
        self.bypass.get_or_insert(Bypass { from, asked_in: 0 });
    }

    /// Track has not seen a bypassed connection close, so it takes the next one on the same ports for
    /// the same at first. That one must not inherit the bypass.
    pub(crate) fn is_bypassed(&mut self, packet: &Packet, place: Place) -> bool {
        let opens =
            matches!(packet.transport, Transport::Tcp { flags, .. } if flags & (SYN | ACK) == SYN);
        self.bypass.take_if(|bypass| opens && bypass.from < place);
        self.bypass.is_some_and(|bypass| bypass.from < place)
    }
}

fn passes(work: &Work, step: &Step, judgements: &[Judgement]) -> bool {
    step.payload != Payload::Flush && judgements[work.packet_of(step).frame as usize].drop.is_none()
}

pub(crate) fn expectations(work: &Work, judgements: &[Judgement], wishes: &mut Vec<Wish>) {
    for &(step, expected) in &work.expectations {
        let step = work.steps.get(step as usize).filter(|step| passes(work, step, judgements));
        wishes.extend(step.map(|step| Wish::Expect(*work.packet_of(step), expected)));
    }
}

pub(crate) fn bypasses(
    (work, commit): (&Work, u64),
    flows: &mut Flows,
    judgements: &[Judgement],
    wishes: &mut Vec<Wish>,
) {
    for step in &work.steps {
        let Some(state) = step.flow.and_then(|flow| flows.get_mut(&flow.id)) else { continue };
        let packet = work.packet_of(step);
        state.is_bypassed(packet, (commit, packet.frame));
        // An ICMP error goes with a flow, but the target would take it for one of its own.
        let is_own = packet.has_ports() && passes(work, step, judgements);
        if let Some(bypass) = state.bypass.as_mut().filter(|_| is_own)
            && bypass.from <= (commit, packet.frame)
            && std::mem::replace(&mut bypass.asked_in, commit) != commit
        {
            wishes.push(Wish::Bypass(*packet));
        }
    }
}
