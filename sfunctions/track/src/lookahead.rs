//! Loading the flows of a share's packets before they are tracked.
//!
//! With many flows, most of a packet's time is cache misses. Each link on the way from a key to a
//! stream's bytes is fetched for all packets before the next, which lets those misses overlap.

use pass_arena::prefetch;
use pass_decode::tcp_flags::FIN;
use pass_decode::{Packet, Transport};
use pass_flow::{FlowKey, KeyHash, Side, Slot, Table};

use crate::Route;
use crate::flow::Flow;

/// A tracker with fewer flows gains nothing.
const FLOWS_IN_CACHE: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub key: FlowKey,
    pub side: Side,
    /// Where the flow probably is.
    pub slot: Option<Slot>,
}

#[derive(Default)]
pub(crate) struct Lookahead {
    /// One for each packet, or none at all.
    sightings: Vec<Option<(Sighting, KeyHash)>>,
    taken: usize,
}

/// A bare acknowledgement does only if it may close the connection.
fn reaches_conversation(packet: &Packet, flow: &Flow) -> bool {
    !packet.payload().is_empty()
        || matches!(packet.transport, Transport::Tcp { flags, .. } if flags & FIN != 0)
        || flow.session.is_over()
}

#[inline]
fn sight(packet: &Packet) -> Option<Sighting> {
    FlowKey::of(packet).map(|(key, side)| Sighting { key, side, slot: None })
}

impl Lookahead {
    pub fn fill(&mut self, flows: &mut Table<Flow>, packets: &[(Packet, Route)]) {
        self.sightings.clear();
        self.taken = 0;
        if flows.len() < FLOWS_IN_CACHE {
            return;
        }
        self.sightings.extend(packets.iter().map(|(packet, _)| {
            let hashed = sight(packet).map(|it| (it, flows.hash(&it.key)));
            hashed.inspect(|&(_, hash)| flows.prefetch_index(hash))
        }));
        let mut previous = None;
        for (sighting, hash) in self.sightings.iter_mut().flatten() {
            previous.take_if(|(known, _)| known != hash);
            sighting.slot = previous.get_or_insert_with(|| (*hash, flows.prefetch(*hash))).1;
        }
        self.visit(flows, packets, |flow, _| {
            flow.conversation.as_deref().inspect(|&it| prefetch(it, size_of_val(it)));
            flow.datagrams.as_deref().inspect(|&it| prefetch(it, size_of_val(it)));
        });
        self.visit(flows, packets, |flow, side| {
            flow.conversation.as_deref().inspect(|it| it.prefetch(side));
        });
    }

    fn visit(
        &self,
        flows: &mut Table<Flow>,
        packets: &[(Packet, Route)],
        visit: impl Fn(&Flow, Side),
    ) {
        let mut previous = None;
        for (sighting, (packet, _)) in self.sightings.iter().zip(packets) {
            if let Some((Sighting { slot: Some(slot), side, .. }, _)) = *sighting
                && previous != Some((slot, side))
                && let flow = flows.get(slot)
                && reaches_conversation(packet, flow)
            {
                previous = Some((slot, side));
                visit(flow, side);
            }
        }
    }

    /// For each of those packets in turn. `None` if it belongs to no flow.
    #[inline]
    pub fn next(&mut self, packet: &Packet) -> Option<Sighting> {
        self.taken += 1;
        match self.sightings.get(self.taken - 1) {
            Some(known) => known.map(|(sighting, _)| sighting),
            None => sight(packet),
        }
    }
}
