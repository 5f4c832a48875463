//! One share of the flows: finding a packet's flow, and ending flows by time or for room.

use pass_arena::{Pool, prefetch};
use pass_counters::Tally;
use pass_decode::{Packet, Time, Transport};
use pass_flow::{Events, FlowKey, Side, Slot, Table, TcpHeader};
use pass_protocol::Owner;

use crate::conversation::Conversation;
use crate::flow::Flow;
use crate::identity::Identifier;
use crate::lookahead::{Lookahead, Sighting};
use crate::message::MOST_BODY_BYTES;
use crate::reassemble::Placement;
use crate::room::{Room, Standing};
use crate::{App, Cause, Config, FlowView, Inspected, Payload, Refusal, Route, Skip, Step, Work};

/// How many slots are checked for a timeout, for each packet.
const SWEEP_PER_PACKET: usize = 4;
/// How many flows one call to [`Tracker::drain`] ends, which bounds the jobs that it makes.
const DRAIN_FLOWS: usize = 4096;
const ROUND_BODY_BYTES: u64 = 4 << 20;
const SPARE_CONVERSATIONS: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub flows: u64,
    pub messages: u64,
    pub inspected: Inspected,
}

/// Owned by one worker at a time, which gives it the batches in order.
pub struct Tracker {
    flows: Table<Flow>,
    /// This tracker's number, and how many there are.
    share: (u64, u64),
    room: Room,
    drained_to: Slot,
    lookahead: Lookahead,
    /// Of the latest packet.
    latest: Slot,
    candidates: Vec<Slot>,
    shared: Shared,
}

struct Shared {
    config: Config,
    pool: Pool,
    round: u64,
    spares: Spares,
    totals: Totals,
    skipped: Tally<Skip>,
    unparsed: Tally<pass_app::Skip>,
}

/// What every part of track needs while it handles one step.
pub(crate) struct Context<'a> {
    pub work: &'a mut Work,
    pub config: &'a Config,
    pub pool: &'a Pool,
    /// Counts the [`Work`]s, so that a job of an earlier one is never extended.
    pub round: u64,
    /// Of the step's route.
    pub stamp: u64,
    /// What the step's packet has shown so far.
    pub events: Events,
    /// The flow, whose it is, and the time of its latest packet.
    pub flow: (&'a FlowKey, Owner, Time),
    pub spares: &'a mut Spares,
    pub totals: &'a mut Totals,
    pub skipped: &'a mut Tally<Skip>,
    pub unparsed: &'a mut Tally<pass_app::Skip>,
}

impl Context<'_> {
    /// The index that the current step will have.
    pub fn step(&self) -> u32 {
        self.work.steps.len() as u32
    }
}

impl Shared {
    fn context<'a>(
        &'a mut self,
        work: &'a mut Work,
        key: &'a FlowKey,
        route: Route,
        now: Time,
    ) -> Context<'a> {
        let (stamp, flow) = (route.stamp, (key, route.owner, now));
        let Self { config, pool, round, spares, totals, skipped, unparsed } = self;
        Context {
            work,
            events: Events::default(),
            config,
            pool,
            round: *round,
            stamp,
            flow,
            spares,
            totals,
            skipped,
            unparsed,
        }
    }
}

/// Emptied conversations, so that a new connection allocates nothing.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "the boxes are what is being kept")]
pub(crate) struct Spares(Vec<Box<Conversation>>);

impl Spares {
    pub fn take(&mut self) -> Box<Conversation> {
        let conversation = self.0.pop();
        self.0.last().inspect(|next| prefetch::<Conversation>(&***next, size_of::<Conversation>()));
        conversation.unwrap_or_default()
    }

    pub fn give(&mut self, mut conversation: Box<Conversation>) {
        if self.0.len() < SPARE_CONVERSATIONS {
            *conversation = Conversation::default();
            self.0.push(conversation);
        }
    }
}

impl Tracker {
    /// Tracker `number` of `count`, with that share of the memory cap.
    pub fn new(config: Config, pool: Pool, number: usize, count: usize) -> Self {
        let (spares, totals, skipped, unparsed) = Default::default();
        Self {
            flows: Table::default(),
            share: (number as u64, count as u64),
            room: Room::new(config.memory_cap / count),
            drained_to: 0,
            lookahead: Lookahead::default(),
            latest: 0,
            candidates: Vec::new(),
            shared: Shared { config, pool, round: 0, spares, totals, skipped, unparsed },
        }
    }

    pub fn totals(&self) -> Totals {
        self.shared.totals
    }

    pub fn skipped(&self) -> (&Tally<Skip>, &Tally<pass_app::Skip>) {
        (&self.shared.skipped, &self.shared.unparsed)
    }

    /// Turns the packets of `work` into its steps and jobs, or as many as fill a round.
    pub fn track(&mut self, work: &mut Work) {
        self.shared.round += 1;
        let sources = [work.captured.clone(), work.rebuilt.clone()];
        self.lookahead.fill(&mut self.flows, &work.packets[work.tracked..work.parsed]);
        while work.is_unfinished() && work.body_bytes < ROUND_BODY_BYTES {
            let (packet, route) = work.packets[work.tracked];
            self.take(
                work.tracked as u32,
                &packet,
                route,
                &sources[usize::from(packet.rebuilt)],
                work,
            );
            work.tracked += 1;
        }
        self.shared.config.announced.hear(&mut work.announcements);
        self.sweep(if work.is_unfinished() { 0 } else { work.parsed * SWEEP_PER_PACKET }, work);
        self.finish(work);
    }

    /// In place of [`Self::track`], for a work without packets: ends the flows that have timed out
    /// by `work.now`, or as many as fill a round. More may be left if `work.ended` is not empty.
    pub fn expire(&mut self, work: &mut Work) {
        self.shared.round += 1;
        self.sweep(usize::MAX, work);
        self.finish(work);
    }

    fn sweep(&mut self, mut slots: usize, work: &mut Work) {
        let most = work.ended.len() + DRAIN_FLOWS.max(work.parsed * SWEEP_PER_PACKET);
        while work.body_bytes < ROUND_BODY_BYTES
            && work.ended.len() < most
            && let Some(slot) = self.flows.sweep(work.now, &mut slots)
        {
            self.end(slot, Cause::Timeout, u32::MAX, work);
        }
    }

    /// Ends some of the flows that are left at the end of the input.
    pub fn drain(&mut self, work: &mut Work) {
        self.shared.round += 1;
        for _ in 0..DRAIN_FLOWS {
            let next = self.flows.next_in_use(self.drained_to);
            let Some(slot) = next.filter(|_| work.body_bytes < ROUND_BODY_BYTES) else { break };

            let has_expired = self.flows.has_expired(slot, work.now);
            self.end(
                slot,
                if has_expired { Cause::Timeout } else { Cause::Shutdown },
                u32::MAX,
                work,
            );
            self.drained_to = slot;
        }
        self.finish(work);
    }

    pub fn flows(&self) -> usize {
        self.flows.len()
    }

    /// The bytes that count towards this tracker's share of the cap.
    pub fn memory(&self) -> usize {
        self.room.used()
    }

    pub fn memory_cap(&self) -> usize {
        self.room.cap
    }

    pub fn has_flows(&self) -> bool {
        !self.flows.is_empty()
    }

    fn take(&mut self, index: u32, packet: &Packet, route: Route, bytes: &[u8], work: &mut Work) {
        let mut step = Step {
            packet: index,
            fid: route.fid,
            flow: None,
            payload: Payload::Alone,
            refusal: None,
        };
        let Some(Sighting { key, side, slot: guess }) = self.lookahead.next(packet) else {
            step.flow = self.quoted_flow(packet, route, bytes);
            self.shared.totals.inspected.count(packet, &step, 0);
            return work.steps.push(step);
        };
        let payload = &bytes[packet.payload()];
        let mut segment = None;
        if let Transport::Tcp { seq, ack, flags, .. } = packet.transport {
            let payload_len = payload.len() as u32 + packet.missing;
            segment = Some(TcpHeader { seq, ack, flags, payload_len }).filter(|_| {
                !self.shared.config.verify_checksums
                    || packet.checksum_trusted
                    || packet.checksum_ok(bytes)
            });
        }
        let slot = self.slot_for(
            (key, side, guess.unwrap_or(self.latest)),
            (packet, route),
            segment.as_ref(),
            work,
        );
        self.latest = slot;
        let (flow, context) =
            (self.flows.get(slot), &mut self.shared.context(work, &key, route, packet.time));
        flow.count(packet, side);
        flow.marks.note(packet, side);
        let messages = context.totals.messages;
        let (pieces, body_bytes) = (context.work.stream_pieces.count(), context.work.body_bytes);
        if route.identifies || context.work.kept.identities || flow.identifier.is_some() {
            let is_tcp = matches!(packet.transport, Transport::Tcp { .. });
            context.work.identifier =
                flow.identifier.take().or_else(|| Some(Identifier::new(is_tcp)));
        }
        let (placed, mut refusal): Placement = match (&segment, packet.transport) {
            (Some(header), _) => flow.take_segment(side, header, payload, context),
            (None, Transport::Tcp { .. }) => {
                context.skipped.add(Skip::BadChecksum, 1);
                (Payload::Alone, Some(Refusal::Untracked))
            }
            (None, Transport::Udp) if !payload.is_empty() && !packet.carries_tunnel => {
                flow.take_datagram(side, payload, context);
                (Payload::Alone, None)
            }
            _ => (Payload::Alone, None),
        };
        if let Some(mut identifier) = context.work.identifier.take() {
            identifier.conclude(&flow.roles, route.stamp, context.work);
            flow.identifier = Some(identifier);
        }
        if context.work.body_bytes > MOST_BODY_BYTES.max(body_bytes) {
            refusal = Some(Refusal::Overflow);
        }
        let has_news = !payload.is_empty() || context.work.stream_pieces.count() > pieces;
        step.flow = Some(FlowView {
            events: context.events,
            stamp_is_news: std::mem::take(&mut flow.restamped[side]),
            reopens: flow.session.is_challenged() && segment.is_some_and(|header| header.is_bare()),
            ..flow.view(side, has_news)
        });
        (step.payload, step.refusal) = (placed, refusal.filter(|_| route.inline));
        context.totals.inspected.count(packet, &step, context.totals.messages - messages);
        context.work.steps.push(step);

        let claim = flow.reckon(has_news);
        self.room.amend(slot, std::mem::replace(&mut flow.claim, claim), claim);
        let deadline = flow.deadline(context.config);
        self.flows.set_deadline(slot, deadline);
        while let Some(standing) = self.room.crowded() {
            let victim = self.victim(standing, claim.account);
            self.shared.skipped.add(Skip::Evicted, 1);
            self.end(victim, Cause::Displaced, packet.frame, work);
        }
    }

    /// An ICMP error goes with the flow that it is about, but speaks none of its protocol.
    fn quoted_flow(&mut self, packet: &Packet, route: Route, bytes: &[u8]) -> Option<FlowView> {
        let (key, side) = FlowKey::quoted_in(packet, bytes)?;
        let slot =
            self.flows.find(&key).filter(|&slot| !self.flows.has_expired(slot, packet.time))?;
        let flow = Some(self.flows.get(slot)).filter(|flow| flow.route.owner == route.owner)?;
        flow.count(packet, side);
        Some(FlowView { app: App::Undecided, ..flow.view(side, false) })
    }

    fn slot_for(
        &mut self,
        (key, side, guess): (FlowKey, Side, Slot),
        (packet, route): (&Packet, Route),
        segment: Option<&TcpHeader>,
        work: &mut Work,
    ) -> Slot {
        let (mut answered, mut resumed) = (None, route.resumed);
        if let Some(slot) =
            self.flows.holds(guess, &key).then_some(guess).or_else(|| self.flows.find(&key))
        {
            let has_expired = self.flows.has_expired(slot, packet.time);
            let (flow, pickup) = (self.flows.get(slot), self.shared.config.pickup);
            let is_same_owner = flow.route.owner == route.owner;
            if flow.route != route && is_same_owner && !has_expired {
                flow.reroute(route);
            }
            let replacing = segment
                .filter(|header| flow.session.is_replaced_by(side, header, pickup, route.inline));
            if replacing.is_none() && is_same_owner && !has_expired {
                return slot;
            }
            answered = replacing.filter(|header| header.is_syn_ack());
            // The connection goes on, for another owner or at other numbers.
            resumed |=
                !has_expired && flow.session.is_open() && segment.is_some_and(|h| !h.is_opening());
            let cause = if has_expired { Cause::Timeout } else { Cause::Displaced };
            self.end(slot, cause, packet.frame, work);
        }
        self.shared.totals.flows += 1;
        let id = self.shared.totals.flows * self.share.1 + self.share.0;
        let mut flow = Flow::new(id, packet, side, route, self.room.account(route.owner.tenant));
        if resumed {
            flow.session.resume();
        }
        if let Some(syn_ack) = answered {
            // The SYN of this connection went to the flow that it replaces.
            let context = &mut self.shared.context(work, &key, route, packet.time);
            flow.take_segment(1 - side, &syn_ack.answered_syn(), &[], context);
        }
        let claim = flow.claim;
        let slot = self.flows.insert(key, flow, packet.time);
        self.room.enter(slot, claim);
        slot
    }

    /// Of the first few in the queue: the largest hoard, or the flow that has been silent longest.
    fn victim(&mut self, standing: Standing, suspect: u16) -> Slot {
        let candidates = &mut self.candidates;
        candidates.clear();
        candidates.extend(self.room.candidates(standing, suspect));
        let worth = |&slot: &Slot| match self.flows.get(slot) {
            flow if standing == Standing::Hoarding => (u32::MAX - flow.claim.bytes).into(),
            flow => flow.last_seen,
        };
        let victim = candidates.iter().copied().min_by_key(worth).expect("a crowd has members");
        // Or the oldest sound flows, which tend to be the busiest, would be compared again and again.
        for &slot in candidates.iter().filter(|_| standing == Standing::Sound) {
            let claim = self.flows.get(slot).claim;
            self.room.leave(slot, claim);
            self.room.enter(slot, claim);
        }
        victim
    }

    fn end(&mut self, slot: Slot, cause: Cause, frame: u32, work: &mut Work) {
        let (key, mut flow) = self.flows.remove(slot);
        if flow.needs_flush() {
            flow.flush(&mut self.shared.context(work, &key, flow.route, flow.last_seen));
            let (packet, fid) = (work.packets.len() as u32, flow.route.fid);
            work.packets.push((key.stand_in(flow.last_seen, frame), flow.route));
            let view = Some(flow.view(0, false));
            work.steps.push(Step {
                packet,
                fid,
                flow: view,
                payload: Payload::Flush,
                refusal: None,
            });
        }
        self.room.leave(slot, flow.claim);
        work.ended.push(flow.id);
        if work.kept.endings {
            work.endings.push(flow.ending(&key, cause, work.now));
        }
    }

    fn finish(&mut self, work: &mut Work) {
        work.stream_pieces.group(work.streams.len());
        work.message_pieces.group(work.messages.len());
        self.shared.totals.inspected.jobs += work.new_jobs();
    }
}
