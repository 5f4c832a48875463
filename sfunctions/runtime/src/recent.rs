//! What is remembered of a lane for a while after its frames are gone.

use foldhash::HashMap;
use pass_decode::{SECOND, Time};
use pass_ids::{Eve, Event, Label};
use pass_protocol::{DropReason, Judgement};
use pass_soft::Ruling;

use crate::Bank;

/// No host keeps the fragments of a datagram for longer.
const DATAGRAM_LIFETIME: Time = 120 * SECOND;
const MOST_DATAGRAMS: usize = 1 << 20;
const AUDIT_INTERVAL: Time = 10 * SECOND;
const MOST_AUDITED_FLOWS: usize = 100_000;

#[derive(Default)]
struct Recent {
    until: HashMap<u64, Time>,
    next_sweep: Time,
}

impl Recent {
    /// A set that is full claims to have every lane, which is the safe answer for both its users.
    fn has(&mut self, lane: u64, now: Time, limit: usize) -> bool {
        if now >= self.next_sweep {
            self.until.retain(|_, until| *until >= now);
            self.next_sweep = now.saturating_add(AUDIT_INTERVAL);
        }
        self.until.len() >= limit || self.until.get(&lane).is_some_and(|&until| until >= now)
    }
}

/// A receiver keeps the fragments that passed, so none may take the place of one that was dropped.
#[derive(Default)]
pub struct DroppedDatagrams(Recent);

impl DroppedDatagrams {
    /// Sees each fragment's final judgement, in the order of its datagram's lane.
    pub fn enforce(&mut self, lane: u64, now: Time, judgement: &mut Judgement) {
        if self.0.has(lane, now, MOST_DATAGRAMS) {
            judgement.drop.get_or_insert(DropReason::Datagram);
        } else if judgement.drop.is_some() {
            self.0.until.insert(lane, now.saturating_add(DATAGRAM_LIFETIME));
        }
    }
}

/// Logs what the header halves would have dropped: a record for a flow, not for each packet.
pub struct AuditLog {
    eve: Eve,
    logged: Recent,
}

impl Default for AuditLog {
    fn default() -> Self {
        Self { eve: Eve::new(), logged: Recent::default() }
    }
}

impl AuditLog {
    /// What the target's ruling comes to. `number` is the frame's in its capture.
    pub fn judgement_of(
        &mut self,
        ruling: &Ruling,
        (bank, number): (&Bank, Option<u64>),
        log: &mut Vec<u8>,
    ) -> Judgement {
        let Some(reason) = ruling.drop else { return Judgement::default() };
        if ruling.audited
            && let Some(packet) = &ruling.packet
            && !self.logged.has(ruling.lane, packet.time, MOST_AUDITED_FLOWS)
        {
            self.logged.until.insert(ruling.lane, packet.time.saturating_add(AUDIT_INTERVAL));
            let nobody = Label::default();
            let label = ruling.fid.map_or(&nobody, |fid| bank.ids.label(fid));
            self.eve.write_drop(&Event { packet, flow: None, label, number }, reason, true, log);
        }
        Judgement::dropping(reason).under_audit(ruling.audited)
    }
}
