//! Logs what the header halves would have dropped: a record for a flow, not for each packet.

use foldhash::HashSet;
use pass_decode::{SECOND, Time};
use pass_ids::{Eve, Event, Label};
use pass_protocol::Judgement;
use pass_soft::Ruling;

use crate::Bank;

const INTERVAL: Time = 10 * SECOND;
const MOST_IN_AN_INTERVAL: usize = 100_000;

pub struct AuditLog {
    eve: Eve,
    /// The lanes that have had their record in this interval.
    logged: HashSet<u64>,
    interval_ends: Time,
}

impl Default for AuditLog {
    fn default() -> Self {
        Self { eve: Eve::new(), logged: HashSet::default(), interval_ends: 0 }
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
            && self.is_news(ruling.lane, packet.time)
        {
            let nobody = Label::default();
            let label = ruling.fid.map_or(&nobody, |fid| bank.ids.label(fid));
            self.eve.write_drop(&Event { packet, flow: None, label, number }, reason, true, log);
        }
        Judgement::dropping(reason).under_audit(ruling.audited)
    }

    fn is_news(&mut self, lane: u64, now: Time) -> bool {
        if now >= self.interval_ends {
            self.logged.clear();
            self.interval_ends = now.saturating_add(INTERVAL);
        }
        self.logged.len() < MOST_IN_AN_INTERVAL && self.logged.insert(lane)
    }
}
