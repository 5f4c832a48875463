//! Track's jobs, cut into those that one function wants.
//!
//! Track's jobs overlap in time: a stream and the body within it grow side by side. A function's
//! commit hook needs them in the order of the packets, so they are taken apart into their pieces,
//! sorted, and joined again wherever nothing else of the flow comes between.

use foldhash::HashMap;
use pass_app::{Field, FieldSet};
use pass_arena::{Arena, View};
use pass_decode::{Direction, clock, protocol};
use pass_ring::message::{self, Span, kind};
use pass_track::{Fields, MessageJob, Payload, Side, Source, Text, Work};

use crate::tables::Stance;
use crate::ticket::{Mark, Seat, Sent};
use crate::wants::Wants;

/// What one step added to one of track's jobs.
#[derive(Clone, Copy)]
struct Part<'a> {
    step: u32,
    kind: u32,
    /// Among track's jobs of its kind.
    index: u32,
    side: Side,
    direction: Direction,
    text: Option<&'a Text>,
    /// Offsets in the text.
    new: (u64, u64),
    closes: bool,
    /// With the fields that it had before this part, and after.
    message: Option<(&'a MessageJob, FieldSet, FieldSet)>,
}

pub(crate) fn cut(
    work: &Work,
    wants: &Wants,
    arena: &Arena,
    seats: &[Seat],
) -> Vec<(message::Job, Sent)> {
    let mut parts = Vec::new();
    of_streams(work, wants, &mut parts);
    of_messages(work, wants, &mut parts);
    of_datagrams(work, wants, &mut parts);
    parts.sort_by_key(|part| part.step);

    let mut runs: Vec<(Part, Vec<Mark>)> = Vec::new();
    let mut latest = HashMap::<_, usize>::default();
    for part in parts {
        let Ok(seat) = seats.binary_search_by_key(&part.step, |seat| seat.step) else { continue };
        let (mark, flow) = (Mark { end: part.new.1, seat }, seats[seat].flow_id());
        match latest.get(&flow).map(|&run| &mut runs[run]) {
            Some((run, marks)) if part.continues(run) => {
                (run.new.1, run.closes) = (part.new.1, part.closes);
                marks.push(mark);
            }
            _ => {
                latest.insert(flow, runs.len());
                runs.push((part, vec![mark]));
            }
        }
    }
    let writer = Writer { work, wants, arena };
    runs.into_iter().map(|(run, marks)| writer.job(&run, &seats[marks[0].seat], marks)).collect()
}

impl Part<'_> {
    fn continues(&self, run: &Self) -> bool {
        self.text.is_some() && (self.kind, self.index) == (run.kind, run.index)
    }
}

/// Moves `shown` on to `end`, and returns the stretch between.
fn advance(shown: &mut u64, end: u64, text: &Text) -> (u64, u64) {
    let end = end.clamp(*shown, text.end());
    (std::mem::replace(shown, end), end)
}

fn of_streams<'a>(work: &'a Work, wants: &Wants, parts: &mut Vec<Part<'a>>) {
    for (index, job) in work.new_streams() {
        if job.catch_up || !wants.has(kind::STREAM, job.direction) {
            continue;
        }
        let (pieces, mut shown) = (work.stream_pieces.of(index as usize), job.text.fresh);
        parts.extend((1..).zip(pieces).map(|(count, piece)| Part {
            step: piece.step,
            kind: kind::STREAM,
            index,
            side: job.side,
            direction: job.direction,
            text: Some(&job.text),
            new: advance(&mut shown, piece.stream_end(), &job.text),
            closes: job.text.closed && count == pieces.len(),
            message: None,
        }));
    }
}

fn of_messages<'a>(work: &'a Work, wants: &Wants, parts: &mut Vec<Part<'a>>) {
    for (index, job) in work.new_messages() {
        let source = match job.direction {
            Direction::ToServer => Source::RequestBody as usize,
            Direction::ToClient => Source::File as usize,
        };
        let (pieces, body) = (work.message_pieces.of(index as usize), &job.texts[source]);
        let is_script = job.direction == Direction::ToServer
            && pass_app::Body::has_scripts(job.protocol, job.direction);
        let (mut known, mut shown) = (job.stale, body.fresh);
        for (count, piece) in (1..).zip(pieces) {
            let part = Part {
                step: piece.step,
                kind: kind::MESSAGE,
                index,
                side: job.side,
                direction: job.direction,
                text: None,
                new: (0, 0),
                closes: false,
                message: Some((job, known, piece.fields)),
            };
            if piece.fields != known && wants.has(kind::MESSAGE, job.direction) {
                let is_new = |field| piece.fields.contains(field) && !known.contains(field);
                let mut all = Field::ALL.iter().copied();
                if all.any(|field| is_new(field) && wants.field_set.contains(field)) {
                    parts.push(part);
                }
            }
            known = piece.fields;
            let new = advance(&mut shown, piece.ends[source], body);
            let closes = job.is_last && count == pieces.len() && new.1 > 0;
            if (new.0 < new.1 || closes) && !is_script && wants.has(kind::BODY, job.direction) {
                let message = Some((job, known, known));
                parts.push(Part {
                    kind: kind::BODY,
                    text: Some(body),
                    new,
                    closes,
                    message,
                    ..part
                });
            }
        }
    }
}

fn of_datagrams(work: &Work, wants: &Wants, parts: &mut Vec<Part>) {
    for (index, step) in work.new_steps().filter(|(_, step)| step.payload == Payload::Alone) {
        let packet = work.packet_of(step);
        let (side, direction) =
            step.flow.map(|flow| (flow.side(), flow.direction)).unwrap_or_default();
        // The whole datagram, or the tunnelled packet, has a step of its own.
        let is_wrapping = packet.fragment || packet.carries_tunnel;
        if !is_wrapping && !packet.payload().is_empty() && wants.has(kind::DATAGRAM, direction) {
            parts.push(Part {
                step: index,
                kind: kind::DATAGRAM,
                index,
                side,
                direction,
                text: None,
                new: (0, packet.payload().len() as u64),
                closes: true,
                message: None,
            });
        }
    }
}

struct Writer<'a> {
    work: &'a Work,
    wants: &'a Wants,
    arena: &'a Arena,
}

impl Writer<'_> {
    fn job(&self, run: &Part, first: &Seat, marks: Vec<Mark>) -> (message::Job, Sent) {
        let step = &self.work.steps[run.step as usize];
        let (packet, tuple) = (&first.packet, self.work.tuple_from(step, run.side));
        let (view, start, bytes) = match run.text {
            Some(text) => (text.bytes.clone(), text.start, text.slice(text.start, run.new.1)),
            None if run.kind == kind::DATAGRAM => {
                let view = if packet.rebuilt { &self.work.rebuilt } else { &self.work.captured };
                (view.clone(), 0, &view[packet.payload()])
            }
            None => (View::default(), 0, &[][..]),
        };
        let transaction = run.message.map(|(job, ..)| &job.transaction);
        let owner = self.work.route_of(step).owner;
        let job = message::Job {
            rule: first.terms.rule,
            kind: run.kind,
            to_client: run.direction == Direction::ToClient,
            inline: first.terms.stance != Stance::Mirror,
            closed: run.closes,
            bytes: self.span(bytes),
            fresh: (run.new.0 - start) as u32,
            offset: start,
            origin: run.text.map_or(0, |text| text.origin),
            time: clock::shown(packet.time),
            tenant: owner.tenant.into(),
            generation: owner.generation,
            flow: first.flow_id(),
            transaction: transaction.and_then(|transaction| transaction.id),
            protocol: tuple.protocol,
            ipv6: tuple.ipv6,
            addresses: tuple.addresses,
            ports: tuple.ports,
            fields: self.fields(run),
        };
        let fields = transaction.map(|whole| [whole.fields.clone(), whole.request.clone()]);
        let new_fields = job.fields.iter().filter(|field| field.fresh);
        let new_field_bytes: u64 = new_fields.map(|field| u64::from(field.value.length)).sum();
        let sent = Sent {
            _lent: (view, fields),
            marks,
            owner,
            side: run.side,
            start,
            length: job.bytes.length,
            new_bytes: run.new.1 - run.new.0 + new_field_bytes,
            is_news: run.kind != kind::STREAM || run.new.0 < run.new.1,
            in_stream: run.kind != kind::DATAGRAM && tuple.protocol == protocol::TCP,
        };
        (job, sent)
    }

    fn fields(&self, run: &Part) -> Vec<message::Field> {
        let Some((job, known, shown)) = run.message else { return Vec::new() };
        let mut list = Vec::new();
        let mut add = |fields: &Fields, freshness: &dyn Fn(Field) -> Option<bool>| {
            list.extend(fields.iter().filter_map(|(field, value)| {
                let (index, fresh) = (self.wants.index_of(field)?, freshness(field)?);
                Some(message::Field { index, fresh, value: self.span(value) })
            }));
        };
        let of_requests = |field: Field| field.directions() == [Direction::ToServer];
        add(&job.transaction.request, &|field| of_requests(field).then_some(false));
        add(&job.transaction.fields, &|field| {
            shown.contains(field).then(|| !known.contains(field))
        });
        list
    }

    fn span(&self, bytes: &[u8]) -> Span {
        if bytes.is_empty() {
            return Span::default();
        }
        let span = self.arena.span_of(bytes).expect("track and the host share one arena");
        Span { offset: span.offset, length: span.len as u32 }
    }
}
