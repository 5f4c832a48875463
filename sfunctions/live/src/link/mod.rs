//! The front of a device whose ports are a hardware target's: one link, as in `protocol/wire.md`.
//!
//! A frame that the target has `classified` goes straight on. The others wait in the [`Keeper`] until
//! their flows are the host's. A card's frames first come out of its `queues`. Verdicts take the
//! outbox and leave in `batches`, and claims and heartbeats leave from here.

pub(crate) mod batches;
mod classified;
mod lanes;
mod queues;

use std::sync::Arc;

use classified::Reader;
use lanes::Lanes;
use pass_counters::Tally;
use pass_decode::{LINKTYPE_ETHERNET, Time, clock};
use pass_keeper::{Judged, Keeper};
use pass_protocol::wire::{Claim, Metadata, Verdict, VerdictKind, Verdicts};
use pass_protocol::{Expectation, Port};
use pass_runtime::{AuditLog, Bank, Report};
use pass_soft::Arrival;
use pass_wire::{Hardware, Offload, Receiver, Sender};
use queues::{Arrived, Queues};

use crate::Config;
use crate::exit::Exit;
use crate::receive::{Front, MOST_BYTES, MOST_FRAMES, Notice, Ruled, Visit};

/// Of a claim's answer.
const ANSWER_ETHER_TYPE: u16 = 0x88b5;

pass_counters::counters! {
    /// What was wrong on the link.
    enum Skip {
        Lost => "link.lost_frames", "frames from the target never arrived",
            "the link or its ring may be too small for them";
        OutOfTurn => "link.out_of_turn",
            "times a frame came after its turn: it was late or repeated, or the card was reset", "";
        BadMessage => "link.bad_messages", "messages on the link were not understood",
            "nothing but the target may send there";
        OtherEpoch => "link.other_epoch",
            "frames were judged again, since the target had tables that the engine has not", "";
        Misfit => "link.misfits", "frames were judged again, since their metadata did not fit them",
            "the target's tables or settings may differ from the engine's";
    }
}

pub(crate) struct Link {
    receiver: Receiver,
    sender: Sender,
    reader: Reader,
    /// Each frame with its exit, and the time that it came.
    keeper: Keeper<(Exit, Time)>,
    /// A switch's frames come in order, so their gaps only have to be counted.
    lanes: Lanes,
    /// Only behind a card.
    queues: Option<Queues>,
    /// Of the latest metadata. The keeper judges by the tables that the target has got to.
    epoch: u16,
    /// Until the first visit. A compile must not use up the grace period.
    unstarted: Option<(pass_soft::Config, Config)>,
    /// The target's flows outlive an engine, so until then any may be `resumed`.
    grace_ends: Time,
    is_closed: bool,
    audit: AuditLog,
    skipped: Tally<Skip>,
}

fn bank_of(visit: &Visit, epoch: u16) -> Option<Arc<Bank>> {
    [&visit.bank]
        .into_iter()
        .chain(&visit.prepared)
        .find(|bank| bank.epoch as u16 == epoch)
        .cloned()
}

impl Link {
    pub fn new(
        hardware: Hardware,
        (receiver, sender): (Receiver, Sender),
        soft: pass_soft::Config,
        config: Config,
    ) -> Self {
        Self {
            receiver,
            sender,
            reader: Reader::new(&soft.decode),
            lanes: Lanes::default(),
            queues: (hardware == Hardware::Card).then(|| Queues::new(config.deadline)),
            epoch: 0,
            keeper: Keeper::new(soft.clone(), 0),
            unstarted: Some((soft, config)),
            grace_ends: 0,
            is_closed: false,
            audit: AuditLog::default(),
            skipped: Tally::default(),
        }
    }

    fn take_message(&mut self, mut message: Vec<u8>, time: Time, visit: &mut Visit) {
        let frame_len = message.len().saturating_sub(Metadata::SIZE);
        if let Ok(metadata) = Metadata::decode(&message)
            && (1..=u16::MAX.into()).contains(&frame_len)
        {
            message.drain(..Metadata::SIZE);
            let arrived = (metadata, message, bank_of(visit, metadata.epoch));
            if let Some(queues) = &mut self.queues {
                return queues.push(arrived);
            }
            self.skipped.add(Skip::Lost, self.lanes.gap_before(&metadata));
            return self.take_frame(arrived, time, visit);
        }
        match (Claim::decode(&message), &mut self.queues) {
            (Ok(Claim { answered: true, lease: 0, has_flow: false, tag, .. }), queues) => {
                match queues {
                    _ if visit.barrier != Some(tag) => {}
                    Some(queues) => queues.note_barrier(tag),
                    None => visit.haul.barrier = Some(tag),
                }
                return;
            }
            (Ok(Claim { has_flow: true, .. }), Some(queues)) => queues.note_handover(),
            _ => {}
        }
        if self.keeper.answer(&message, time).is_err() {
            self.skipped.add(Skip::BadMessage, 1);
        }
    }

    fn take_resequenced(&mut self, time: Time, visit: &mut Visit) {
        let Some(queues) = &mut self.queues else { return };
        queues.settle(self.receiver.readiness().has_frames());
        self.skipped.add(Skip::Lost, std::mem::take(&mut queues.frames.lost));
        self.skipped.add(Skip::OutOfTurn, std::mem::take(&mut queues.frames.restarts));
        visit.haul.barrier = queues.passed_barrier();
        while let Some(arrived) = self.queues.as_mut().and_then(|it| it.frames.release()) {
            self.take_frame(arrived, time, visit);
        }
    }

    fn take_frame(&mut self, (metadata, bytes, bank): Arrived, time: Time, visit: &mut Visit) {
        self.epoch = metadata.epoch;
        let (len, link, exit) = (bytes.len() as u32, LINKTYPE_ETHERNET, Exit::of(&metadata));
        let arrival = Arrival {
            frame: pass_decode::Frame { at: 0, len, wire_len: len, link, time, index: 0 },
            ingress: Some(if metadata.from_outside { Port::Outside } else { Port::Inside }),
            checksum_trusted: false,
        };
        match bank {
            None => self.skipped.add(Skip::OtherEpoch, 1),
            Some(_) if metadata.unclassified => {}
            Some(bank) => {
                let target = self.keeper.target();
                match self.reader.read(&metadata, &bytes, &arrival, &bank, target) {
                    Some((ruling, bounds)) => {
                        let ruled =
                            Ruled { bytes, rebuilt: Vec::new(), ruling, bounds, time, exit };
                        return self.pass_on(ruled, &bank, visit);
                    }
                    None => self.skipped.add(Skip::Misfit, 1),
                }
            }
        }
        self.keeper.admit(bytes, arrival, (exit, time));
    }

    fn take_judged(&mut self, visit: &mut Visit) {
        let bank = bank_of(visit, self.epoch).unwrap_or_else(|| visit.bank.clone());
        while let Some(judged) = self.keeper.next_judged(&bank.soft) {
            let Judged { tag: (exit, time), bytes, rebuilt, ruling, bounds, .. } = judged;
            let ruled = Ruled { bytes, rebuilt, ruling, bounds, time, exit };
            match &mut self.queues {
                Some(queues) => queues.hold_judged(ruled, bank.clone()),
                None => self.pass_on(ruled, &bank, visit),
            }
        }
        while let Some((ruled, bank)) = self.queues.as_mut().and_then(Queues::next_judged) {
            self.pass_on(ruled, &bank, visit);
        }
        visit.haul.due_in = self.queues.as_ref().and_then(Queues::until_due);
        visit.haul.is_incomplete = self.keeper.waiting() > 0 || visit.haul.due_in.is_some();
    }

    fn pass_on(&mut self, mut ruled: Ruled, bank: &Arc<Bank>, visit: &mut Visit) {
        let in_grace = ruled.time < self.grace_ends;
        ruled.bounds.iter_mut().for_each(|bound| bound.resumed |= in_grace);
        visit.haul.add(ruled, bank, &mut self.audit);
    }

    /// Tells the keeper, and returns what the target has yet to be told.
    fn take_notice(&mut self, notice: Notice) -> Option<Verdict> {
        match notice {
            Notice::DropFlow(packet) => self.keeper.drop_flow(&packet),
            Notice::Unseen(packet) => self.keeper.note_unseen(&packet),
            Notice::Bypass(packet, name) => {
                self.keeper.bypass_flow(&packet);
                return Some(Verdict { verdict_kind: VerdictKind::BypassFlow, ..name? });
            }
            Notice::Expect(packet, expected, name) => {
                self.keeper.expect(&packet, expected);
                let Expectation { protocol, server_port, server_listens } = expected;
                let verdict_kind = VerdictKind::Expect;
                return Some(Verdict {
                    verdict_kind,
                    protocol,
                    server_port,
                    server_listens,
                    ..name?
                });
            }
        }
        None
    }

    /// What the link refuses is as good as lost on it. Claims are sent again.
    fn send(&mut self, visit: &Visit, verdicts: &[Verdict]) {
        let claims = std::iter::from_fn(|| self.keeper.next_claim());
        let mut messages: Vec<_> = claims.map(Vec::from).collect();
        messages.extend(verdicts.iter().map(|&verdict| batches::message(vec![verdict], &[])));
        if visit.is_beat {
            // Silence tells the target that the engine is going.
            messages.extend(Verdicts::default().encode().ok().filter(|_| !self.is_closed));
            let barrier = visit.barrier.map(|tag| Claim { tag, ..Claim::default() });
            messages.extend(barrier.and_then(|claim| claim.encode().ok()).map(Vec::from));
        }
        self.sender.send(messages.iter().map(|it| (&it[..], Offload::default())), |_, _| {});
    }
}

impl Front for Link {
    fn receive(&mut self, visit: &mut Visit) {
        let time = clock::now();
        if let Some((soft, Config { deadline, .. })) = self.unstarted.take() {
            self.grace_ends = time.saturating_add(soft.grace);
            self.keeper = Keeper::new(soft, time).with_patience(deadline.as_nanos() as Time / 2);
        }
        let verdicts = visit.notices.drain(..).filter_map(|notice| self.take_notice(notice));
        let verdicts: Vec<_> = verdicts.collect();
        if visit.closes {
            self.is_closed = true;
            self.receiver.accept_only(ANSWER_ETHER_TYPE);
        }
        if visit.is_tick {
            // The kernel's counters have 32 bits.
            self.lost();
        }
        self.queues.iter_mut().for_each(Queues::look_at_clock);
        let mut messages = Vec::new();
        self.receiver.receive(MOST_FRAMES, MOST_BYTES, |message, _| messages.push(message));
        messages.into_iter().for_each(|message| self.take_message(message, time, visit));
        self.take_resequenced(time, visit);
        self.keeper.tick(time);
        self.take_judged(visit);
        self.send(visit, &verdicts);
    }

    fn lost(&mut self) -> u64 {
        self.receiver.lost()
    }

    fn add_to(&self, report: &mut Report) {
        report.not_inspected.extend(self.skipped.raised().chain(self.keeper.skipped().raised()));
        report.add_target(self.keeper.target());
    }

    fn finish(&mut self) {
        self.keeper.finish();
    }
}
