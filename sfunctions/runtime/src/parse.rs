//! Parse and classify: frames into packets, each with its fid, dealt to the shares by flow.

use pass_arena::{Pool, View};
use pass_decode::{Decoder, Frame, Outcome, Packet};
use pass_ids::{DropReason, Tables};
use pass_protocol::{Fid, Judgement};
use pass_rules::AddressSet;
use pass_track::{FlowKey, Route};

use crate::batch::Batch;
use crate::{Config, SHARES};

pub(crate) struct Parser<'a> {
    pub decoder: Decoder,
    /// Until a packet has one of these addresses.
    pub unseen_home: Option<AddressSet>,
    pub packets_seen: u64,
    tables: &'a Tables,
    inline: bool,
    classify: fn(&Packet) -> Fid,
    pool: Pool,
    packets: Vec<Packet>,
    rebuilt: Vec<u8>,
}

impl<'a> Parser<'a> {
    pub fn new(config: &Config, tables: &'a Tables, pool: Pool) -> Self {
        let inline = config.inline;
        Self {
            decoder: Decoder::new(pass_decode::Config { inline, ..config.decode.clone() }),
            unseen_home: config.home.clone(),
            packets_seen: 0,
            tables,
            inline,
            classify: config.classify,
            pool,
            packets: Vec::new(),
            rebuilt: Vec::new(),
        }
    }

    pub fn parse(&mut self, batch: &mut Batch) {
        let shares =
            batch.shares.each_mut().map(|share| share.as_deref_mut().expect("none is out yet"));
        batch.verdicts.clear();
        self.rebuilt.clear();
        for (index, record) in (0..).zip(&batch.records) {
            let &pass_capture::Record { at, len, wire_len, link, time } = record;
            let frame = Frame { at, len, wire_len, link, time, index };
            let outcome =
                self.decoder.decode(&batch.bytes, &frame, &mut self.rebuilt, &mut self.packets);
            batch.verdicts.push(match outcome {
                Outcome::Malformed | Outcome::UnknownLink if self.inline => {
                    Judgement::dropping(DropReason::Malformed)
                }
                Outcome::FragmentConflict if self.inline => {
                    Judgement::dropping(DropReason::Conflict)
                }
                _ => Judgement::default(),
            });
            for packet in self.packets.drain(..) {
                let tuple = &packet.tuple;
                self.unseen_home
                    .take_if(|home| tuple.addresses.iter().any(|&a| home.contains(a, tuple.ipv6)));
                self.packets_seen += 1;
                let bytes: &[u8] = if packet.rebuilt { &self.rebuilt } else { &batch.bytes };
                let key = FlowKey::of(&packet).or_else(|| FlowKey::quoted_in(&packet, bytes));
                let share = key.map_or(0, |(key, _)| key.fingerprint() as usize % SHARES);
                let (fid, inline) = ((self.classify)(&packet), self.inline);
                let (owner, stamp) = (self.tables.label(fid).owner, self.tables.stamp(fid));
                shares[share]
                    .work
                    .push(packet, Route { fid, owner, stamp, inline, resumed: false });
            }
        }
        let rebuilt = self.share_rebuilt();
        let now = batch.records.iter().map(|record| record.time).min().unwrap_or(0);
        for share in shares {
            (share.drains, share.work.now) = (batch.records.is_empty(), now);
            share.work.wanted = self.tables.wanted();
            if !share.work.packets.is_empty() {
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
