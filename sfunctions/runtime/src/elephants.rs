//! The largest flows that are being inspected.
//!
//! Only two packets of each share are looked at. A large flow soon is among them, and each packet
//! knows its flow's exact totals.

use pass_decode::{SECOND, Time, Tuple};
use pass_track::{FlowId, Payload, Route, Work};

use crate::Bank;

const LEAST_BYTES: u64 = 1_000_000;
/// Of each tracker, and of a report.
const MOST: usize = 16;
/// A flow that has not been seen for this long is over, or no longer a load.
const SILENCE: Time = 10 * SECOND;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    id: FlowId,
    route: Route,
    /// From the client.
    tuple: Tuple,
    packets: u64,
    bytes: u64,
    started: Time,
    seen: Time,
}

/// Counts are of both directions.
#[derive(Clone, Debug)]
pub struct Elephant {
    /// `None` for the operator.
    pub tenant: Option<String>,
    /// Empty if it has none, or that has gone.
    pub policy: String,
    /// From the client.
    pub tuple: Tuple,
    pub packets: u64,
    pub bytes: u64,
    pub age: Time,
}

/// Those of one tracker.
#[derive(Clone, Debug, Default)]
pub struct Herd(pub(crate) Vec<Sighting>);

impl Herd {
    pub(crate) fn watch(&mut self, work: &Work) {
        for step in [work.steps.get(work.steps.len() / 2), work.steps.last()].into_iter().flatten()
        {
            let is_large =
                |flow: &pass_track::FlowView| flow.bytes.iter().sum::<u64>() >= LEAST_BYTES;
            let packet = work.packet_of(step);
            // An ICMP error goes with the flow that it is about, but has a tuple of its own.
            let is_own = step.payload != Payload::Flush && packet.has_ports();
            let Some(flow) = step.flow.filter(|flow| is_own && is_large(flow)) else { continue };
            self.note(Sighting {
                id: flow.id,
                route: *work.route_of(step),
                tuple: work.tuple_from(step, flow.client()),
                packets: flow.packets.iter().sum(),
                bytes: flow.bytes.iter().sum(),
                started: flow.started,
                seen: packet.time,
            });
        }
    }

    fn note(&mut self, new: Sighting) {
        self.0.retain(|old| old.id != new.id && old.is_recent(new.seen));
        self.0.insert(self.0.partition_point(|old| old.bytes >= new.bytes), new);
        self.0.truncate(MOST);
    }

    /// The largest first. A flow whose tenant has gone is left out, since it is nobody's to see.
    pub(crate) fn largest(&self, bank: &Bank, now: Time) -> Vec<Elephant> {
        let mut recent: Vec<_> = self.0.iter().filter(|it| it.is_recent(now)).collect();
        recent.sort_by_key(|it| std::cmp::Reverse(it.bytes));
        recent.into_iter().filter_map(|it| it.named(bank)).take(MOST).collect()
    }
}

impl Sighting {
    fn is_recent(&self, now: Time) -> bool {
        now.saturating_sub(self.seen) <= SILENCE
    }

    fn named(&self, bank: &Bank) -> Option<Elephant> {
        let Self { route, tuple, packets, bytes, .. } = *self;
        let tenant = match route.owner.tenant {
            0 => None,
            _ => Some(
                bank.document.tenants.iter().find(|it| it.owner() == route.owner)?.name.clone(),
            ),
        };
        // The operator's policies are not a tenant's to know by name.
        let label = bank.ids.label(route.fid);
        let is_own = bank.ids.is_current(&route) && label.owner == route.owner;
        let policy = if is_own { label.policy.to_string() } else { String::new() };
        Some(Elephant {
            tenant,
            policy,
            tuple,
            packets,
            bytes,
            age: self.seen.saturating_sub(self.started),
        })
    }
}
