//! Logs what the header halves would have dropped, and on request what they did drop: a record
//! for a flow, not for each packet.

use foldhash::HashSet;
use pass_decode::{SECOND, Time};
use pass_ids::{Dropped, Eve, Event, Label};
use pass_protocol::{DropReason, Judgement};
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
        [frame, rebuilt]: [&[u8]; 2],
        log: &mut Vec<u8>,
    ) -> Judgement {
        let Some(reason) = ruling.drop else { return Judgement::default() };
        let logs = &bank.ids.logs;
        let is_asked = logs.has("drop");
        let logs_all = is_asked && logs.every_drop;
        // Commit has logged the drop of a flow that the target now holds back.
        if (ruling.audited || logs_all || (is_asked && reason != DropReason::Flow))
            && let Some(packet) = &ruling.packet
            && (logs_all || self.is_news(ruling.lane, packet.time))
        {
            let nobody = Label::default();
            let label = ruling.fid.map_or(&nobody, |fid| bank.ids.label(fid));
            let bytes = is_asked.then_some(if packet.rebuilt { rebuilt } else { frame });
            let dropped = Dropped { reason, audited: ruling.audited, bytes };
            self.eve.write_drop(&Event { packet, flow: None, label, number }, dropped, log);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_flows_has_only_so_many_records_in_an_interval() {
        let mut log = AuditLog::default();
        assert!((0..100_000).all(|lane| log.is_news(lane, 0)));
        assert!(!log.is_news(100_000, 10 * SECOND - 1));
        assert!(log.is_news(100_000, 10 * SECOND));
    }
}
