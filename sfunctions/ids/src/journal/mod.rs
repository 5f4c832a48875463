//! The records that are no alerts: commit walks the journal through each batch beside its findings.
//!
//! It pairs messages into `transactions`, settles `files`, logs the packets that `tags` name, and takes the `census`
//! for `stats`. Unless the operator has asked for one of these, it is never opened.

mod census;
mod files;
mod tags;
mod transactions;

pub use census::Census;
pub use files::FileOptions;
use files::Files;
use pass_app::Protocol;
use pass_counters::Tally;
use pass_decode::{Direction, protocol};
use pass_protocol::{DropReason, Judgement};
use pass_track::{Ending, FlowId, FlowView, MessageJob, Payload, Step, Work};
pub(crate) use tags::Tags;
use transactions::Transactions;

use crate::enforce::Flows;
use crate::eve::{Dropped, Event, Exchange, Format, evidence, format_of};
use crate::flow_state::FlowState;
use crate::turn::{StepKey, key_of};
use crate::{Inspected, Skip, Tables};

/// The batch that is being committed.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub tables: &'a Tables,
    pub shares: &'a [Inspected<'a>],
    /// How many frames of a capture came before it.
    pub frames_before: Option<u64>,
}

/// A packet that commit has dropped, or would have but for `audit`.
#[derive(Clone, Copy)]
struct Casualty {
    step: StepKey,
    reason: DropReason,
    audited: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    /// The job with this index ends its message.
    Message(u32),
    /// It ends a file.
    File(u32),
    /// It may be tagged.
    Packet,
}

#[derive(Default)]
pub(crate) struct Journal {
    /// What is left of the batch, last first.
    entries: Vec<(StepKey, Entry)>,
    transactions: Transactions,
    pub tags: Tags,
    pub files: Files,
    casualties: Vec<Casualty>,
    pub census: Census,
}

impl<'a> Batch<'a> {
    fn step(&self, (_, _, share, step): StepKey) -> (&'a Work, &'a Step) {
        let work = self.shares[share as usize].work;
        (work, &work.steps[step as usize])
    }

    fn event(&self, key: StepKey) -> Event<'a> {
        let (work, step) = self.step(key);
        let before = self.frames_before.filter(|_| step.payload != Payload::Flush);
        Event {
            packet: work.packet_of(step),
            flow: step.flow.as_ref(),
            label: self.tables.label_of(work.route_of(step)),
            number: before.map(|frames| frames + u64::from(key.0) + 1),
        }
    }

    fn format_for(&self, job: &MessageJob) -> Option<&'static Format> {
        format_of(job.protocol).filter(|format| self.tables.logs.has(format.name))
    }
}

impl Journal {
    pub fn open(&mut self, batch: Batch) {
        let logs = &batch.tables.logs;
        let has_findings = batch.shares.iter().any(|share| !share.findings.is_empty());
        let may_tag = logs.tagged_packets && (has_findings || !self.tags.is_empty());
        for (share, Inspected { work, .. }) in (0..).zip(batch.shares) {
            for (index, job) in (0..).zip(&work.messages) {
                if job.file.as_ref().is_some_and(|file| file.has_ended)
                    && let Some(piece) = work.message_pieces.of(index as usize).last()
                {
                    self.entries.push((key_of(work, share, piece.step), Entry::File(index)));
                }
                if job.is_last
                    && !job.is_lone_file
                    && batch.format_for(job).is_some()
                    && let Some(piece) = work.message_pieces.of(index as usize).last()
                {
                    self.entries.push((key_of(work, share, piece.step), Entry::Message(index)));
                }
            }
            if may_tag {
                let steps = 0..work.steps.len() as u32;
                self.entries.extend(steps.map(|step| (key_of(work, share, step), Entry::Packet)));
            }
            if logs.has("stats") {
                self.census.count(work);
            }
        }
        self.entries.sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Writes the records of the steps before `next`, or else of all that are left.
    pub fn catch_up(
        &mut self,
        batch: Batch,
        next: Option<StepKey>,
        flows: &Flows,
        log: &mut Vec<u8>,
    ) {
        while let Some((key, entry)) =
            self.entries.pop_if(|(key, _)| next.is_none_or(|next| *key < next))
        {
            let ((work, step), event) = (batch.step(key), batch.event(key));
            let is_flush = step.payload == Payload::Flush;
            match (entry, event.flow) {
                (Entry::Message(job), Some(flow)) => {
                    let job = &work.messages[job as usize];
                    let Some(format) = batch.format_for(job) else { continue };
                    self.transactions.hear(
                        (flow.id, work.route_of(step).owner.tenant),
                        format,
                        &job.transaction,
                        |format, exchange| {
                            let about = (&event, is_flush, flows.get(&flow.id));
                            write_exchange(batch.tables, about, format, &exchange, log);
                        },
                    );
                }
                (Entry::File(job), Some(flow)) => {
                    let (job, logs) = (&work.messages[job as usize], &batch.tables.logs);
                    let Some(file) = &job.file else { continue };
                    let is_stored = self.files.settle(&logs.files, flow.id, (job, file));
                    if logs.has("fileinfo") {
                        batch.tables.eve.write_file(&event, (job, file), is_stored, log);
                    }
                }
                (Entry::Packet, _) if !is_flush && self.tags.take(work, step) => {
                    let members = evidence::packet(work, event.packet);
                    batch.tables.eve.write_record((&event, event.side()), "packet", members, log);
                }
                _ => {}
            }
        }
    }

    /// Takes what commit has decided for a step.
    pub fn note(&mut self, tables: &Tables, step: StepKey, judgement: Judgement) {
        if let Some(reason) =
            judgement.drop.or(judgement.audited).filter(|_| tables.logs.has("drop"))
        {
            self.casualties.push(Casualty { step, reason, audited: judgement.drop.is_none() });
        }
    }

    /// Once the batch has all its verdicts: its drops, and the flows that have ended.
    pub fn close(
        &mut self,
        batch: Batch,
        flows: &mut Flows,
        skipped: &mut Tally<Skip>,
        log: &mut Vec<u8>,
    ) {
        self.write_drops(batch, flows, log);
        for ending in batch.shares.iter().flat_map(|share| &share.work.endings) {
            self.write_ending(batch.tables, ending, flows.get(&ending.flow.id), log);
        }
        skipped.add(Skip::Transactions, std::mem::take(&mut self.transactions.cut_short));
        skipped.add(Skip::Tags, std::mem::take(&mut self.tags.refused));
    }

    fn write_drops(&mut self, batch: Batch, flows: &mut Flows, log: &mut Vec<u8>) {
        // A packet that drops its flow is also the first of that dropped flow. The rule comes first.
        self.casualties.sort_by_key(|casualty| casualty.step);
        self.casualties.dedup_by_key(|casualty| casualty.step);
        for Casualty { step, reason, audited } in self.casualties.drain(..) {
            let (event, work) = (batch.event(step), batch.step(step).0);
            let mut is_first = |id: FlowId, side: usize| {
                !std::mem::replace(&mut flows.entry(id).or_default().drop_is_logged[side], true)
            };
            if batch.tables.logs.every_drop
                || event.flow.is_none_or(|it| is_first(it.id, it.side()))
            {
                let dropped = Dropped { reason, audited, bytes: Some(work.bytes_of(event.packet)) };
                batch.tables.eve.write_drop(&event, dropped, log);
            }
        }
    }

    fn write_ending(
        &mut self,
        tables: &Tables,
        ending: &Ending,
        state: Option<&FlowState>,
        log: &mut Vec<u8>,
    ) {
        let (flow, label) = (&ending.flow, tables.label_of(&ending.route));
        let event = Event { packet: &ending.packet, flow: Some(flow), label, number: None };
        for (format, exchange) in self.transactions.end(flow.id) {
            write_exchange(tables, (&event, true, state), format, &exchange, log);
        }
        self.tags.end(flow.id);
        if tables.logs.has("flow") {
            tables.eve.write_flow((ending, label), state, log);
        }
    }
}

fn write_exchange(
    tables: &Tables,
    (event, is_flush, state): (&Event, bool, Option<&FlowState>),
    format: &Format,
    exchange: &Exchange,
    log: &mut Vec<u8>,
) {
    // As in Suricata, a record of datagrams has the addresses of its last, except in DNS.
    let is_reversed = exchange.direction == Direction::ToClient
        && event.packet.tuple.protocol == protocol::UDP
        && format.protocol != Protocol::Dns;
    let from = event.flow.map_or(0, FlowView::client) ^ usize::from(is_reversed);
    for members in (format.records)(exchange) {
        let members = members.with("metadata", state.map(FlowState::variables));
        tables.eve.write_transaction((event, from), is_flush, format.name, members, log);
    }
}
