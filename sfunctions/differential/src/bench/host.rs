//! The host's part: it keeps the flows that it claims, and returns verdicts late and shuffled.

use pass_decode::{MILLISECOND, Packet};
use pass_keeper::Judged;
use pass_protocol::contract::MAX_VERDICTS;
use pass_protocol::wire::{Claim, Metadata, Verdict, VerdictKind, Verdicts};
use pass_protocol::{DropReason, Port};
use pass_soft::Tables;

use super::device::Wire;
use super::exits::Strand;
use super::{Result, Run};
use crate::{FlowVerdict, Milliseconds};

/// More are answered at once.
const MOST_PENDING: usize = 6;
/// With other verdicts before it, its batch might not fit the link.
const LONG_FRAME: usize = 1300;

/// A frame that the host has got.
#[derive(Clone)]
pub(super) struct Parcel {
    pub step: usize,
    pub metadata: Metadata,
    pub bytes: Vec<u8>,
    /// The innermost that is bound for a payload half.
    pub packet: Option<Packet>,
    pub flow: u64,
}

impl Parcel {
    fn verdict(&self, verdict_kind: VerdictKind) -> Verdict {
        let Metadata { lane, sequence, flow, from_outside, .. } = self.metadata;
        let drops = matches!(verdict_kind, VerdictKind::Drop | VerdictKind::DropFlow);
        let drop_reason = if drops { DropReason::Rule.number() } else { 0 };
        let to_outside = !from_outside;
        Verdict {
            verdict_kind,
            drop_reason,
            lane,
            sequence,
            flow,
            to_outside,
            ..Verdict::default()
        }
    }
}

impl Run<'_> {
    pub(super) fn send_batch(&mut self, verdicts: Vec<Verdict>, frame: &[u8]) -> Result<()> {
        verdicts.iter().for_each(|it| self.tally.note(format!("verdict {:?}", it.verdict_kind)));
        let batch = Verdicts { verdicts, frame }.encode().map_err(|it| it.to_string())?;
        self.device.send(Wire::Link, &batch)
    }

    /// Sends the keeper's claims and one without a lease, and takes answers up to that one's.
    pub(super) fn exchange(&mut self) -> Result<()> {
        while let Some(claim) = self.keeper.next_claim() {
            self.device.send(Wire::Link, &claim)?;
            self.take_answers(|answer| answer.lease != 0)?;
        }
        self.device.send(Wire::Link, &Claim::default().encode().expect("zeros fit"))?;
        self.take_answers(|answer| answer.lease == 0 && !answer.has_flow)?;
        if self.keeper.is_settled() || self.keeper.waiting() > 0 { Ok(()) } else { self.exchange() }
    }

    fn take_answers(&mut self, is_last: impl Fn(&Claim) -> bool) -> Result<()> {
        loop {
            let (_, message) = self.device.receive(&[Wire::Link])?;
            let answer = Claim::decode(&message).map_err(|it| format!("on the link, {it}"))?;
            self.keeper.answer(&message, self.now * MILLISECOND).map_err(|it| it.to_string())?;
            if answer.has_flow {
                let what = if answer.pinhole { "pinhole" } else { "flow" };
                self.tally.note(format!(
                    "{what} {}",
                    ["claimed", "given"][usize::from(answer.lease == 0)]
                ));
            }
            if is_last(&answer) {
                return Ok(());
            }
        }
    }

    pub(super) fn keep(&mut self, port: Port, bytes: &[u8], tables: &Tables) -> Result<Judged<()>> {
        const ROUNDS: usize = 8;
        self.keeper.admit(bytes.to_vec(), crate::arrival(port, bytes, self.now), ());
        for _ in 0..ROUNDS {
            if let Some(judged) = self.keeper.next_judged(tables) {
                return Ok(judged);
            }
            self.exchange()?;
        }
        Err("the keeper's claims do not end".into())
    }

    /// The clock stops wherever the keeper has a lease to renew.
    pub(super) fn wait(&mut self, pause: Milliseconds) -> Result<()> {
        let until = self.now + pause;
        while self.now < until {
            let renewal = self.keeper.next_renewal().map_or(until, |it| it.div_ceil(MILLISECOND));
            self.set_clock(renewal.clamp(self.now + 1, until))?;
            self.keeper.tick(self.now * MILLISECOND);
            if !self.keeper.is_settled() {
                self.exchange()?;
            }
        }
        Ok(())
    }

    pub(super) fn settle(
        &mut self,
        parcel: &Parcel,
        kind: VerdictKind,
        first: Vec<Verdict>,
    ) -> Result<()> {
        let passes = matches!(kind, VerdictKind::Pass | VerdictKind::BypassFlow);
        self.exits.settle(parcel.step, passes);
        let verdicts = [first, vec![parcel.verdict(kind)]].concat();
        let hands_back = passes && !self.device.wires.is_card();
        self.send_batch(verdicts, if hands_back { &parcel.bytes } else { &[] })
    }

    /// Answers pending frames in any order, until at most `most` are left.
    pub(super) fn answer_down_to(&mut self, most: usize) -> Result<()> {
        let mut batch = Vec::new();
        while self.pending.len() > most {
            let parcel = self.pending.swap_remove(self.rng.usize(..self.pending.len()));
            let passes = self.rng.u8(..12) != 0 || self.is_lenient;
            if passes && !self.device.wires.is_card() {
                let has_room = parcel.bytes.len() < LONG_FRAME;
                let first = if has_room { std::mem::take(&mut batch) } else { Vec::new() };
                self.settle(&parcel, VerdictKind::Pass, first)?;
            } else {
                self.exits.settle(parcel.step, passes);
                batch.push(parcel.verdict(if passes {
                    VerdictKind::Pass
                } else {
                    VerdictKind::Drop
                }));
            }
        }
        batch.chunks(MAX_VERDICTS as usize).try_for_each(|it| self.send_batch(it.to_vec(), &[]))
    }

    pub(super) fn answer_some(&mut self, step: usize) -> Result<()> {
        if self.rng.u8(..if self.device.wires.is_card() { 10 } else { 200 }) == 0 {
            self.inject(step)?;
        }
        let most = if self.rng.u8(..4) == 0 { 0 } else { MOST_PENDING };
        self.answer_down_to(most)
    }

    fn inject(&mut self, step: usize) -> Result<()> {
        let to_outside = self.rng.bool();
        let port = if to_outside { Port::Outside } else { Port::Inside };
        let bytes = [&[2; 12][..], &[0x88, 0xb6], &step.to_be_bytes(), &[0; 40]].concat();
        let strand = Strand { flow: u64::MAX, unclassified_lane: None, port };
        self.exits.expect(step, strand, bytes.clone(), false);
        let verdict =
            Verdict { verdict_kind: VerdictKind::Inject, to_outside, ..Verdict::default() };
        self.send_batch(vec![verdict], &bytes)
    }

    /// It settles the frame if that is still pending, and is late otherwise.
    pub(super) fn judge_flow(&mut self, of: usize, verdict: FlowVerdict) -> Result<()> {
        let Some(parcel @ Parcel { packet: Some(packet), .. }) = self.parcels.get(&of).cloned()
        else {
            return Ok(());
        };
        let kind = match verdict {
            FlowVerdict::Drop => {
                self.reference.drop_flow(&packet);
                self.keeper.drop_flow(&packet);
                VerdictKind::DropFlow
            }
            FlowVerdict::Bypass => {
                self.reference.bypass_flow(&packet);
                self.keeper.bypass_flow(&packet);
                VerdictKind::BypassFlow
            }
            FlowVerdict::Expect(expected) => {
                self.reference.expect(&packet, expected);
                self.keeper.expect(&packet, expected);
                self.exchange()?;
                let verdict = Verdict {
                    protocol: expected.protocol,
                    server_port: expected.server_port,
                    server_listens: expected.server_listens,
                    ..parcel.verdict(VerdictKind::Expect)
                };
                self.send_batch(vec![verdict], &[])?;
                return self.exchange();
            }
        };
        // What becomes of frames behind a DROP_FLOW is for the reorder stage's own vectors.
        let is_last_of_flow = self.last_of_flow.get(&parcel.flow) == Some(&of);
        match self.pending.iter().position(|it| it.step == of) {
            Some(at) if is_last_of_flow => {
                self.pending.swap_remove(at);
                self.settle(&parcel, kind, Vec::new())?;
            }
            _ => {
                self.answer_down_to(0)?;
                self.send_batch(vec![parcel.verdict(kind)], &[])?;
                self.count("late_verdict");
            }
        }
        self.exchange()
    }
}
