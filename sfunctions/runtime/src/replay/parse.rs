//! A batch through the soft target: a ruling for each frame, and its packets dealt to the shares.

use std::sync::Arc;

use pass_arena::{Pool, View};
use pass_decode::{Frame, Time};
use pass_ids::Wish;
use pass_rules::AddressSet;
use pass_soft::{Arrival, Bound, Foresight, Target};

use super::batch::Batch;
use super::transfers::Transfers;
use crate::{AuditLog, Bank, Errand, Runtime, share_of};

pub(super) struct Parser<'a> {
    pub target: Target,
    /// Until a packet has one of these addresses.
    pub unseen_home: Option<AddressSet>,
    pub has_seen_packets: bool,
    bank: &'a Arc<Bank>,
    foresight: Option<Foresight>,
    transfers: Option<Transfers>,
    audit: AuditLog,
    pool: Pool,
    to_host: Vec<Bound>,
    rebuilt: Vec<u8>,
    /// Of the last frame so far, which is when the flows that are left come to their end.
    latest: Time,
}

impl<'a> Parser<'a> {
    pub fn new(runtime: &Runtime, bank: &'a Arc<Bank>, pool: Pool) -> Self {
        Self {
            target: runtime.target(),
            unseen_home: runtime.config.home.clone(),
            has_seen_packets: false,
            bank,
            foresight: Foresight::of(&bank.soft),
            transfers: (bank.wanted().follows_transfers())
                .then(|| Transfers::new(runtime.config.track.announced.clone())),
            audit: AuditLog::default(),
            pool,
            to_host: Vec::new(),
            rebuilt: Vec::new(),
            latest: 0,
        }
    }

    pub fn catch_up(&mut self) {
        self.foresight.iter_mut().for_each(Foresight::catch_up);
        self.transfers.iter_mut().for_each(Transfers::catch_up);
    }

    pub fn parse(&mut self, batch: &mut Batch) {
        for wish in batch.wishes.drain(..) {
            match wish {
                Wish::Bypass(packet) => self.target.bypass_flow(&packet),
                Wish::Expect(packet, expected) => self.target.expect(&packet, expected),
            }
        }
        let errand = if batch.records.is_empty() { Errand::Drain } else { Errand::Track };
        let bank = &**self.bank;
        let shares =
            batch.shares.each_mut().map(|share| share.as_deref_mut().expect("none is out yet"));
        self.rebuilt.clear();
        for (index, record) in (0..).zip(&batch.records) {
            if self.transfers.as_ref().is_some_and(|transfers| transfers.is_waiting) {
                break;
            }
            let &pass_capture::Record { at, len, wire_len, link, time } = record;
            let frame = Frame { at, len, wire_len, link, time, index };
            let arrival = Arrival { frame, ingress: None, checksum_trusted: false };
            let (rebuilt, to_host) = (&mut self.rebuilt, &mut self.to_host);
            let holds_up =
                |packet: &_| self.transfers.as_mut().is_some_and(|it| it.holds_up(packet));
            let tables = (&bank.soft, self.foresight.as_ref(), holds_up);
            let ruling = self.target.judge_with(tables, &batch.bytes, &arrival, rebuilt, to_host);
            let Some(ruling) = ruling else { break };
            let number = Some(batch.frames_before + u64::from(index) + 1);
            let bytes = [&*batch.bytes, &self.rebuilt];
            batch.judgements.push(self.audit.judgement_of(
                &ruling,
                (bank, number),
                bytes,
                &mut batch.log,
            ));
            batch.payers.push(bank.payer(&ruling));
            batch.fragments.extend(ruling.fragment.map(|fragment| (index as usize, fragment)));
            for bound in &self.to_host {
                let tuple = &bound.packet.tuple;
                self.unseen_home
                    .take_if(|home| tuple.addresses.iter().any(|&a| home.contains(a, tuple.ipv6)));
                self.has_seen_packets = true;
                self.foresight.iter_mut().for_each(|foresight| foresight.note(bound));
                if let Some(transfers) = &mut self.transfers {
                    transfers.note(&bound.packet, bytes[usize::from(bound.packet.rebuilt)]);
                }
                shares[share_of(bound)].work.push(bound.packet, bank.route(bound));
            }
            self.to_host.clear();
        }
        batch.rest.extend(batch.records.drain(batch.judgements.len()..));
        let rebuilt = self.share_rebuilt();
        let now = batch.records.iter().map(|record| record.time).min().unwrap_or(self.latest);
        self.latest = batch.records.last().map_or(self.latest, |record| record.time);
        for share in shares {
            if errand == Errand::Drain || !share.work.packets.is_empty() {
                (share.bank, share.errand, share.work.now) = (Some(self.bank.clone()), errand, now);
                (share.cargo.batch, share.cargo.frames_before) =
                    (batch.number, batch.frames_before);
                (share.work.captured, share.work.rebuilt) = (batch.bytes.clone(), rebuilt.clone());
            }
        }
    }

    fn share_rebuilt(&self) -> View {
        if self.rebuilt.is_empty() {
            return View::default();
        }
        let mut buffer = self.pool.buffer(self.rebuilt.len());
        buffer.append(&self.rebuilt);
        buffer.view(0..buffer.len())
    }
}
