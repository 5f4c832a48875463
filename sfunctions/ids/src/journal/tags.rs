//! The flows and hosts whose packets are being logged, because a rule with `tag` has alerted.

use foldhash::HashMap;
use pass_decode::{Packet, SECOND, Time};
use pass_rules::{Tag, TagScope};
use pass_track::{FlowId, Step, Work};

use crate::commit::Occasion;
use crate::expiring::Expiring;

/// For a tag on a host that counts only packets or bytes, which may never come.
const HOST_LIFETIME: Time = 3600 * SECOND;

/// What a tag has yet to log.
#[derive(Clone, Copy)]
struct Allowance {
    packets: u64,
    bytes: u64,
    until: Time,
}

#[derive(Default)]
pub(crate) struct Tags {
    flows: HashMap<FlowId, Allowance>,
    /// By address, and whether that is IPv6.
    hosts: Expiring<(u128, bool), Allowance>,
    /// When the last tag on a host lapses.
    hosts_until: Option<Time>,
    /// How many found no room.
    pub refused: u64,
}

impl Allowance {
    fn new(tag: &Tag, now: Time) -> Self {
        let [packets, bytes] =
            [tag.packets, tag.bytes].map(|most| most.map_or(u64::MAX, u64::from));
        let lifetime = tag.seconds.map_or(Time::MAX, |seconds| Time::from(seconds) * SECOND);
        // The packet that alerted is logged too, and does not count.
        Self { packets: packets.saturating_add(1), bytes, until: now.saturating_add(lifetime) }
    }

    fn take(&mut self, packet: &Packet) -> bool {
        let covers = self.packets > 0 && self.bytes > 0 && packet.time <= self.until;
        self.packets = self.packets.saturating_sub(1);
        self.bytes = self.bytes.saturating_sub(packet.wire_len.into());
        covers
    }
}

impl Tags {
    pub fn is_empty(&self) -> bool {
        self.flows.is_empty() && self.hosts_until.is_none()
    }

    /// It replaces any earlier tag on the same flow or host.
    pub fn set(&mut self, tag: &Tag, &Occasion { owner, tuple, time, flow, .. }: &Occasion) {
        let allowance = Allowance::new(tag, time);
        match tag.scope {
            TagScope::Flow => self.flows.extend(flow.map(|flow| (flow, allowance))),
            TagScope::Host(end) => {
                let lifetime = tag.seconds.map_or(HOST_LIFETIME, |_| allowance.until - time);
                let key = (owner, (tuple.addresses[end], tuple.ipv6));
                self.refused += u64::from(!self.hosts.insert(key, allowance, time, lifetime));
                self.hosts_until = self.hosts_until.max(Some(time.saturating_add(lifetime)));
            }
        }
    }

    /// Whether some tag covers the step's packet, which then counts against all that do.
    pub fn take(&mut self, work: &Work, step: &Step) -> bool {
        let (packet, owner) = (work.packet_of(step), work.route_of(step).owner);
        let of_flow = step.flow.and_then(|flow| self.flows.get_mut(&flow.id));
        let mut is_covered = of_flow.is_some_and(|allowance| allowance.take(packet));
        self.hosts_until.take_if(|until| *until < packet.time);
        for address in packet.tuple.addresses.into_iter().filter(|_| self.hosts_until.is_some()) {
            let of_host = self.hosts.get(&(owner, (address, packet.tuple.ipv6)), packet.time);
            is_covered |= of_host.is_some_and(|allowance| allowance.take(packet));
        }
        is_covered
    }

    pub fn end(&mut self, flow: FlowId) {
        self.flows.remove(&flow);
    }
}
