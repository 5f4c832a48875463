//! The host's verdicts on flows. Each goes to the target too, and acts where the flow is.
//!
//! A flow whose claim is under way is in neither place, so its verdicts wait for the answer.

use pass_decode::Packet;
use pass_soft::{Expectation, Key};

use crate::{Keeper, MOST_WAITING, Skip};

#[derive(Clone, Copy)]
enum Verdict {
    DropFlow,
    BypassFlow,
    Unseen,
    Expect(Expectation),
}

pub(crate) struct Deferred {
    awaits: Key,
    packet: Packet,
    verdict: Verdict,
}

/// These are as those of [`pass_soft::Target`].
impl<T> Keeper<T> {
    pub fn drop_flow(&mut self, packet: &Packet) {
        self.apply(packet, Verdict::DropFlow);
    }

    pub fn bypass_flow(&mut self, packet: &Packet) {
        self.apply(packet, Verdict::BypassFlow);
    }

    pub fn note_unseen(&mut self, packet: &Packet) {
        self.apply(packet, Verdict::Unseen);
    }

    /// To be called for every `EXPECT`, whoever has the flow. If the host has, this claims the pinhole's
    /// key, so that the target sends the opening here.
    pub fn expect(&mut self, packet: &Packet, expected: Expectation) {
        self.now = self.now.max(packet.time);
        self.target.look_for_pinholes(self.now);
        self.apply(packet, Verdict::Expect(expected));
    }

    fn apply(&mut self, packet: &Packet, verdict: Verdict) {
        if let Some(awaits) = self.key_awaited(packet, verdict) {
            if self.deferred.len() < MOST_WAITING {
                return self.deferred.push(Deferred { awaits, packet: *packet, verdict });
            }
            return self.leases.skipped.add(Skip::LostVerdicts, 1);
        }
        match verdict {
            Verdict::DropFlow => self.target.drop_flow(packet),
            Verdict::BypassFlow => self.target.bypass_flow(packet),
            Verdict::Unseen => self.target.note_unseen(packet),
            Verdict::Expect(expected) => self.target.expect(packet, expected),
        }
    }

    fn key_awaited(&mut self, packet: &Packet, verdict: Verdict) -> Option<Key> {
        let flow = Key::of_flow(packet)?;
        if self.leases.is_granted(flow) == Some(false) {
            return Some(flow);
        }
        let Verdict::Expect(expected) = verdict else { return None };
        let pinhole = self.target.key_expected(packet, expected)?;
        (!self.leases.demand(pinhole, &mut self.target, self.now)).then_some(pinhole)
    }

    pub(crate) fn apply_deferred(&mut self) {
        for deferred in std::mem::take(&mut self.deferred) {
            match self.leases.is_granted(deferred.awaits) {
                Some(true) => self.apply(&deferred.packet, deferred.verdict),
                Some(false) => self.deferred.push(deferred),
                None => self.leases.skipped.add(Skip::LostVerdicts, 1),
            }
        }
    }
}
