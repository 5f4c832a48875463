//! One round's packets for one function, from their jobs to their reply.

use std::collections::VecDeque;
use std::sync::Arc;

use pass_arena::View;
use pass_decode::{Packet, Transport, tcp_flags};
use pass_ids::{Eve, Event, FunctionAlert};
use pass_protocol::tables::OnFailure;
use pass_protocol::{Judgement, Owner};
use pass_ring::message::Finding;
use pass_track::{Fields, FlowId, FlowView, Payload, Side, Work};

use crate::status::{Count, Counters};
use crate::tables::{Stance, Terms};
use crate::{Done, Reply};

/// What a job costs to keep, apart from its bytes.
const JOB_OVERHEAD: u64 = 512;

/// How much of a flow a drop or a loss concerns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extent {
    #[default]
    Nothing,
    Packet,
    /// The bytes are in the stream now, so their retransmission would make no job.
    Flow,
}

/// A step of track, with what the function has made of it so far.
pub(crate) struct Seat {
    pub step: u32,
    pub terms: Arc<Terms>,
    pub packet: Packet,
    flow: Option<FlowView>,
    number: Option<u64>,
    pub is_flush: bool,
    /// For a job of its own, or behind an earlier packet of its flow.
    pub waits: bool,
    pub dropped: Extent,
    pub unseen: Extent,
    /// Each with the sender of its bytes.
    pub findings: Vec<(Side, Finding)>,
}

/// The packet that brought a job's bytes up to `end`.
pub(crate) struct Mark {
    pub end: u64,
    pub seat: usize,
}

/// What the host keeps of a job.
pub(crate) struct Sent {
    /// The function reads these until it answers.
    pub _lent: (View, Option<[Fields; 2]>),
    /// Never empty.
    pub marks: Vec<Mark>,
    pub owner: Owner,
    pub side: Side,
    pub start: u64,
    pub length: u32,
    pub new_bytes: u64,
    /// It says more than that a stream's turn has ended.
    pub is_news: bool,
    pub in_stream: bool,
}

pub(crate) struct Ticket {
    pub seats: Vec<Seat>,
    /// Those that have no answer yet.
    pub jobs: VecDeque<Sent>,
    pub judgements: Vec<(u32, Judgement)>,
    pub done: Done,
}

impl Seat {
    pub fn new(work: &Work, index: u32, terms: Arc<Terms>, frames_before: Option<u64>) -> Self {
        let step = &work.steps[index as usize];
        let (packet, is_flush) = (*work.packet_of(step), step.payload == Payload::Flush);
        let number = frames_before.filter(|_| !is_flush).map(|n| n + u64::from(packet.frame) + 1);
        let (waits, dropped, unseen, findings) = Default::default();
        let flow = step.flow;
        Self {
            step: index,
            terms,
            packet,
            flow,
            number,
            is_flush,
            waits,
            dropped,
            unseen,
            findings,
        }
    }

    pub fn flow_id(&self) -> Option<FlowId> {
        self.flow.map(|flow| flow.id)
    }

    /// The function is down. Packets without payload pass, so that idle flows live and others can
    /// close. A SYN fails closed all the same: its sender tries again, and so loses no request.
    pub fn miss(&mut self) {
        let is_syn = matches!(self.packet.transport,
            Transport::Tcp { flags, .. } if flags & (tcp_flags::SYN | tcp_flags::ACK) == tcp_flags::SYN);
        if !self.packet.payload().is_empty()
            || (is_syn && self.terms.on_failure == OnFailure::Closed)
        {
            self.unseen = self.unseen.max(Extent::Packet);
        }
    }

    fn write(&self, function: &str, side: Side, finding: &Finding, eve: &Eve, log: &mut Vec<u8>) {
        let (mut packet, mut flow) = (self.packet, self.flow);
        // One side's packet ends the other's turn. The alert is about the sender of the bytes.
        if let Some(flow) = flow.as_mut().filter(|flow| flow.side() != side) {
            (packet.tuple, flow.direction) = (packet.tuple.reverse(), flow.direction.reverse());
            flow.packets.reverse();
            flow.bytes.reverse();
        }
        let (Terms { label, stance, .. }, alert) = (&*self.terms, &finding.alert);
        let details: Vec<_> = alert.details.iter().map(|(name, text)| (&**name, &**text)).collect();
        let drops = finding.drops && !self.is_flush;
        let alert = FunctionAlert {
            function,
            sid: alert.sid,
            msg: &alert.msg,
            category: &alert.category,
            severity: alert.severity,
            blocked: drops && *stance == Stance::Inline,
            would_block: drops && *stance == Stance::Audit,
            details: &details,
        };
        let event = Event { packet: &packet, flow: flow.as_ref(), label, number: self.number };
        eve.write_function_alert(&event, &alert, log);
    }
}

impl Sent {
    pub fn cost(&self) -> u64 {
        self.new_bytes + JOB_OVERHEAD
    }

    pub fn first<'a>(&self, seats: &'a [Seat]) -> &'a Seat {
        &seats[self.marks[0].seat]
    }

    fn extent(&self) -> Extent {
        if self.in_stream { Extent::Flow } else { Extent::Packet }
    }

    /// Gives a finding, which has been checked, to the packet that completed it.
    pub fn place(&self, finding: Finding, seats: &mut [Seat]) {
        let end = self.start + u64::from(finding.end);
        let seat = &mut seats[self.marks[self.marks.partition_point(|mark| mark.end < end)].seat];
        if finding.drops {
            seat.dropped = seat.dropped.max(self.extent());
        }
        seat.findings.push((self.side, finding));
    }

    /// The function will never answer it.
    pub fn lose(&self, seats: &mut [Seat], counters: &mut Counters) {
        counters.add(Count::UnseenJobs, 1);
        counters.add(Count::UnseenBytes, self.new_bytes);
        for mark in self.marks.iter().filter(|_| self.is_news) {
            seats[mark.seat].unseen = seats[mark.seat].unseen.max(self.extent());
        }
    }
}

impl Ticket {
    pub fn deliver(self, function: &Arc<str>, eve: &Eve) {
        let (mut log, mut alerts) = (Vec::new(), 0);
        for seat in &self.seats {
            for (side, finding) in &seat.findings {
                seat.write(function, *side, finding, eve, &mut log);
                alerts += 1;
            }
        }
        (self.done)(Reply { function: function.clone(), judgements: self.judgements, log, alerts });
    }
}
