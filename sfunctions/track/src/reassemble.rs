//! TCP segments into bytes in order: repeats, overlaps, holes and the end of a connection.

use pass_flow::{Event, Side, TcpHeader};

use crate::flow::Flow;
use crate::stream::Stream;
use crate::tracker::Context;
use crate::{App, Payload, Refusal, Skip};

/// What became of a segment's payload, and why it may not be forwarded inline.
pub(crate) type Placement = (Payload, Option<Refusal>);

impl Flow {
    /// `payload` is shorter than the header says if the capture cut it off.
    pub fn take_segment(
        &mut self,
        side: Side,
        header: &TcpHeader,
        payload: &[u8],
        context: &mut Context,
    ) -> Placement {
        let (was_open, was_established) = (self.session.is_open(), self.session.is_established());
        if context.work.wanted.flow_events {
            let events = self.session.events(side, header, side == self.roles.client);
            context.events.extend(events.into_iter().flatten());
        }
        let offset = self.session.follow(side, header, context.config.pickup);
        if !was_open && self.session.is_open() && header.is_opening() {
            self.roles.client = side ^ Side::from(header.is_syn_ack());
            self.roles.guessed = false;
        }
        if self.session.is_established() && !was_established {
            let is_picked_up = self.session.is_resumed() && !self.session.is_greeted();
            context.skipped.add(Skip::Resumed, is_picked_up.into());
            [self.roles.client, 1 - self.roles.client]
                .into_iter()
                .for_each(|side| self.deliver_held(side, context));
        }
        self.skip_lost_bytes(1 - side, context);
        context.skipped.add(Skip::Urgent, u64::from(header.is_urgent() && !payload.is_empty()));
        let placement = match offset {
            _ if header.payload_len == 0 => (Payload::Alone, None),
            Some(offset) => self.place(side, offset, payload, header, context),
            None if header.is_reset() => (Payload::Alone, None),
            None => {
                let why = if was_open { Skip::Misplaced } else { Skip::NoHandshake };
                context.skipped.add(why, payload.len() as u64);
                let is_excused = self.session.is_astray(side, header);
                (Payload::Alone, Some(Refusal::Untracked).filter(|_| !is_excused))
            }
        };
        self.close_finished(context);
        placement
    }

    fn place(
        &mut self,
        side: Side,
        offset: i64,
        payload: &[u8],
        header: &TcpHeader,
        context: &mut Context,
    ) -> Placement {
        let (next, acknowledged) = (self.session.next(side), self.session.acknowledged(side));
        let (inline, resumed) = (self.route.inline, self.session.is_resumed());
        // A keep-alive repeats the last byte with any value, and the receiver ignores it.
        if header.payload_len == 1 && offset + 1 == acknowledged.min(next) as i64 {
            return (Payload::Aside, None);
        }
        // Bytes wait for the handshake, so that the rules for established flows see them. Inline,
        // the sender is made to try again, unless they ride in a SYN, which a server reads at once.
        let waits = !(self.session.is_established() || (inline && header.is_opening()));
        let follows_fin =
            self.session.is_finished(side) && offset + i64::from(header.payload_len) > next as i64;
        if inline && (waits || follows_fin || (offset < 0 && !self.roles.guessed && !resumed)) {
            context.skipped.add(
                if waits { Skip::HalfHandshake } else { Skip::Misplaced },
                payload.len() as u64,
            );
            return (Payload::Alone, Some(Refusal::Untracked));
        }
        // Bytes from before a pick-up cannot be put in front of those already inspected.
        let early = (offset.min(0).unsigned_abs() as usize).min(payload.len());
        context.skipped.add(Skip::Misplaced, early as u64);
        let end = (offset + i64::from(header.payload_len)).max(0) as u64;
        let (offset, bytes) = (offset.max(0) as u64, &payload[early..]);
        if end <= next && self.conversation.is_none() {
            return (if early > 0 { Payload::Alone } else { Payload::Aside }, None);
        }
        let conversation = self.conversation.get_or_insert_with(|| {
            let mut conversation = context.spares.take();
            conversation.start_at([self.session.next(0), self.session.next(1)]);
            self.roles.app = App::Undecided;
            conversation
        });
        let half = &mut conversation.halves[side];
        let limit = context.config.held_limit;
        let encrypted = half.encrypted;
        // Inline, what the receiver has not acknowledged is kept, to compare with any second copy.
        // A sender that gets too far ahead is held back, where acknowledgements are sure to come.
        let (oldest, is_paced) = (next.saturating_sub(limit as u64), acknowledged > 0 && !resumed);
        half.unacknowledged_from =
            inline.then_some(if is_paced { acknowledged } else { acknowledged.max(oldest) });
        if inline && is_paced && acknowledged < oldest && end > next && !encrypted {
            context.skipped.add(Skip::Unacknowledged, 1);
            return (Payload::Alone, Some(Refusal::Untracked));
        }
        if encrypted && half.stream.window.memory() > 0 && acknowledged >= half.stream.window.end()
        {
            half.stream = Stream::default();
        }
        let mut seen_alone = early > 0 || offset < half.whole_from;
        if offset < next || !half.held.is_empty() {
            let kept_from = half.stream.window.start();
            if half.stream.window.contradicts(offset, bytes)
                || (!encrypted && half.held.contradicts(offset, bytes))
            {
                context.skipped.add(Skip::Conflict, 1);
                context.events.insert(Event::Conflict);
                if inline {
                    return (Payload::Alone, Some(Refusal::Conflict));
                }
                seen_alone = true;
            } else if offset < kept_from && !seen_alone && !encrypted {
                context.skipped.add(Skip::UncheckedRepeat, 1);
                if inline && !resumed && acknowledged < end.min(kept_from) {
                    return (Payload::Alone, Some(Refusal::Untracked));
                }
            }
        }
        let mut streamed = 0;
        if offset > next || waits {
            if half.held.memory() >= limit {
                context.skipped.add(Skip::HeldFull, 1);
                if inline {
                    return (Payload::Alone, Some(Refusal::Untracked));
                }
            }
            half.held.insert(offset, bytes, context.pool);
            self.may_hold = true;
        } else if end > next {
            streamed = self.deliver(side, offset, bytes, context);
            self.skip_to(side, end, context);
            self.deliver_held(side, context);
        }
        self.skip_lost_bytes(side, context);
        let payload = match () {
            () if encrypted => Payload::Encrypted,
            () if seen_alone => Payload::Alone,
            () if streamed == payload.len() && streamed > 0 => Payload::Streamed,
            () => Payload::Aside,
        };
        (payload, None)
    }

    /// Hands on the new part of bytes that start at or before the next offset.
    fn deliver(&mut self, side: Side, offset: u64, bytes: &[u8], context: &mut Context) -> usize {
        let next = self.session.next(side);
        let new = bytes.get((next - offset) as usize..).unwrap_or_default();
        let Some(conversation) = self.conversation.as_mut().filter(|_| !new.is_empty()) else {
            return 0;
        };
        if !self.session.is_established() && !self.route.inline {
            context.skipped.add(Skip::HalfHandshake, new.len() as u64);
        }
        self.session.advance_to(side, next + new.len() as u64);
        conversation.hear(&mut self.roles, side, new, offset == next, context)
    }

    fn deliver_held(&mut self, side: Side, context: &mut Context) {
        while self.may_hold
            && let Some(conversation) = &mut self.conversation
            && let Some((offset, run)) =
                conversation.halves[side].held.take_reaching(self.session.next(side))
        {
            self.deliver(side, offset, &run, context);
        }
    }

    fn skip_to(&mut self, side: Side, offset: u64, context: &mut Context) {
        let next = self.session.next(side);
        if let Some(conversation) = self.conversation.as_mut().filter(|_| offset > next) {
            let why = if self.session.is_resumed() { Skip::Unseen } else { Skip::Gap };
            context.skipped.add(why, offset - next);
            self.marks.note_gap(side);
            context.events.extend((why == Skip::Gap).then_some(Event::Gap));
            conversation.skip(&self.roles, side, offset - next, offset, context);
            self.session.advance_to(side, offset);
        }
    }

    /// Gives up on holes that the receiver has acknowledged, or that hold up too much. Inline,
    /// the missing bytes have to pass here before they can arrive, so they are waited for, unless
    /// they may have passed unseen.
    #[inline]
    fn skip_lost_bytes(&mut self, side: Side, context: &mut Context) {
        while self.may_hold
            && let Some(conversation) = &self.conversation
            && let held = &conversation.halves[side].held
            && let Some(start) = held.start()
            && (!self.route.inline || self.session.is_resumed())
            && let is_full = (!self.route.inline && held.memory() > context.config.held_limit)
            && (is_full
                || (self.session.is_established() && start <= self.session.acknowledged(side)))
        {
            context.skipped.add(Skip::HeldFull, is_full.into());
            self.skip_to(side, start, context);
            self.deliver_held(side, context);
        }
    }

    /// A FIN that the receiver ignores must not cut a message in two. Passively it counts once it
    /// is acknowledged. Inline it counts at once and no bytes may follow it, but those before it
    /// are kept until it is acknowledged.
    fn close_finished(&mut self, context: &mut Context) {
        let Some(conversation) = &mut self.conversation else { return };
        if self.session.is_closed() {
            return self.flush(context);
        }
        let counts = |side| {
            self.session.is_finished(side)
                && (self.route.inline || self.session.is_heard_to_finish(side))
        };
        let finished = [counts(0), counts(1)];
        for side in (0..2).filter(|&side| finished[side]) {
            conversation.close(&self.roles, side, context);
        }
        self.roles.introduced |= finished == [true; 2];
    }

    /// Inspects what still waits behind holes, closes both directions, and frees their buffers.
    pub fn flush(&mut self, context: &mut Context) {
        let sides = [self.roles.client, 1 - self.roles.client];
        for side in sides {
            while let Some(start) =
                self.conversation.as_ref().and_then(|c| c.halves[side].held.start())
            {
                self.skip_to(side, start, context);
                self.deliver_held(side, context);
            }
        }
        if let Some(mut conversation) = self.conversation.take() {
            sides.into_iter().for_each(|side| conversation.close(&self.roles, side, context));
            context.spares.give(conversation);
            self.roles.introduced = true;
        }
    }
}
