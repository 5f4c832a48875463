//! One tracker's share of a batch: its packets, and what track made of them.

use pass_app::{Protocol, Wanted};
use pass_arena::View;
use pass_decode::{Direction, Packet, Time, Tuple};
use pass_flow::{Events, Side};
use pass_protocol::{Expectation, Fid, Owner};

use crate::identity::Identifier;
use crate::{Ending, Identity, Kept, MessageJob, Pieces, Source, StreamJob};

/// Never reused within a run.
pub type FlowId = u64;

/// What the target has decided about a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Route {
    pub fid: Fid,
    /// The tenant whose flow it is.
    pub owner: Owner,
    /// Changes when the fid comes to stand for other rules.
    pub stamp: u64,
    /// Verdicts take effect, so holes are waited for and doubtful packets are refused.
    pub inline: bool,
    /// Packets of the flow have passed unseen.
    pub resumed: bool,
    /// Its entry speaks of applications.
    pub identifies: bool,
}

/// Recycled from batch to batch, so that its vectors stop growing.
#[derive(Default)]
pub struct Work {
    pub captured: View,
    /// The datagrams that were put together from fragments.
    pub rebuilt: View,
    /// Filled by parse. Track adds a stand-in for each flow that it flushes.
    pub packets: Vec<(Packet, Route)>,
    pub steps: Vec<Step>,
    pub streams: Vec<StreamJob>,
    pub stream_pieces: Pieces,
    pub messages: Vec<MessageJob>,
    pub message_pieces: Pieces,
    /// The related flows that steps have announced.
    pub expectations: Vec<(u32, Expectation)>,
    /// What steps have shown their flows to be.
    pub identities: Vec<(u32, Identity)>,
    /// That of the current step's flow, which lends it for the step.
    pub(crate) identifier: Option<Box<Identifier>>,
    /// Left for the driver to stage, on a capture.
    pub announcements: Vec<crate::Announcement>,
    /// Flows of which nothing more will come.
    pub ended: Vec<FlowId>,
    /// The same flows, if they are `kept`.
    pub endings: Vec<Ending>,
    pub kept: Kept,
    /// Alerts are to show bytes of its jobs, so those of the last round stay until commit.
    pub shows_matches: bool,
    /// The earliest time of the batch, so that one stray timestamp expires nothing.
    pub now: Time,
    /// What the parsers are to compute.
    pub wanted: Wanted,
    /// What earlier rounds have covered.
    done: Round,
    /// Of the current round.
    pub(crate) body_bytes: u64,
    /// How many of the packets came from parse, and how many of those are tracked.
    pub(crate) parsed: usize,
    pub(crate) tracked: usize,
}

/// Compressed bodies can make a work a thousand times its size. Track then stops early, the jobs
/// so far are inspected and their bytes freed, and track goes on in another round.
#[derive(Clone, Copy, Debug, Default)]
struct Round {
    steps: usize,
    streams: usize,
    messages: usize,
}

fn numbered<T>(items: &[T], from: usize) -> impl Iterator<Item = (u32, &T)> {
    (from as u32..).zip(&items[from..])
}

impl Work {
    /// The bytes that a packet's offsets point into.
    pub fn bytes_of(&self, packet: &Packet) -> &[u8] {
        if packet.rebuilt { &self.rebuilt } else { &self.captured }
    }

    pub fn packet_of(&self, step: &Step) -> &Packet {
        &self.packets[step.packet as usize].0
    }

    pub fn route_of(&self, step: &Step) -> &Route {
        &self.packets[step.packet as usize].1
    }

    /// The flow of a step that began a job.
    pub fn flow_of(&self, step: u32) -> FlowId {
        self.steps[step as usize].flow.map_or(0, |flow| flow.id)
    }

    /// The tuple of the bytes that `side` sends in the flow of `step`.
    pub fn tuple_from(&self, step: &Step, side: Side) -> Tuple {
        let tuple = self.packet_of(step).tuple;
        if step.flow.is_none_or(|flow| flow.side() == side) { tuple } else { tuple.reverse() }
    }

    pub fn push(&mut self, packet: Packet, route: Route) {
        self.packets.push((packet, route));
        self.parsed += 1;
    }

    /// Those of the current round, each with its index.
    pub fn new_steps(&self) -> impl Iterator<Item = (u32, &Step)> {
        numbered(&self.steps, self.done.steps)
    }

    pub fn new_streams(&self) -> impl Iterator<Item = (u32, &StreamJob)> {
        numbered(&self.streams, self.done.streams)
    }

    pub fn new_messages(&self) -> impl Iterator<Item = (u32, &MessageJob)> {
        numbered(&self.messages, self.done.messages)
    }

    pub fn new_jobs(&self) -> u64 {
        (self.streams.len() - self.done.streams + self.messages.len() - self.done.messages) as u64
    }

    /// The jobs of the current round that show a file, each with its flow.
    pub fn new_files(&mut self) -> impl Iterator<Item = (FlowId, &mut MessageJob)> {
        let jobs = self.messages[self.done.messages..].iter_mut().filter(|job| job.file.is_some());
        jobs.map(|job| (self.steps[job.step as usize].flow.map_or(0, |flow| flow.id), job))
    }

    /// The last routes of the flows that were flushed.
    pub fn flushed(&self) -> impl Iterator<Item = &Route> {
        self.packets[self.parsed..].iter().map(|(_, route)| route)
    }

    /// Whether track has packets left for another round.
    pub fn is_unfinished(&self) -> bool {
        self.tracked < self.parsed
    }

    /// Frees the bytes of the round's jobs. Commit needs only their transactions.
    pub fn end_round(&mut self) {
        // Raw is a job's first text.
        let kept = match self.shows_matches && !self.is_unfinished() {
            true => Source::ALL.len(),
            false => usize::from(self.kept.raw_bytes),
        };
        for job in self.streams[self.done.streams..].iter_mut().filter(|_| kept == 0) {
            (job.text.bytes, job.anchors) = Default::default();
        }
        for job in &mut self.messages[self.done.messages..] {
            job.texts[kept..].iter_mut().for_each(|text| text.bytes = View::default());
        }
        self.done = Round {
            steps: self.steps.len(),
            streams: self.streams.len(),
            messages: self.messages.len(),
        };
        self.body_bytes = 0;
    }

    /// The new bytes of the round's streams, and of bodies that are not part of those as they are.
    pub fn job_bytes(&self) -> u64 {
        let bodies = self.new_messages().flat_map(|(_, job)| &job.texts[1..]);
        let decoded =
            bodies.map(|text| text.end().min(text.verbatim_from).saturating_sub(text.fresh));
        self.new_streams().map(|(_, job)| job.text.end() - job.text.fresh).chain(decoded).sum()
    }

    pub fn clear(&mut self) {
        (self.captured, self.rebuilt) = Default::default();
        self.packets.clear();
        self.steps.clear();
        self.streams.clear();
        self.stream_pieces.clear();
        self.messages.clear();
        self.message_pieces.clear();
        self.expectations.clear();
        self.identities.clear();
        self.announcements.clear();
        self.ended.clear();
        self.endings.clear();
        (self.done, self.parsed, self.tracked) = Default::default();
    }
}

/// A packet as track saw it, or the flush of a flow that has timed out.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub packet: u32,
    pub fid: Fid,
    pub flow: Option<FlowView>,
    pub payload: Payload,
    /// Why the packet may not be forwarded, whatever the rules say. Inline only.
    pub refusal: Option<Refusal>,
}

/// Which rules still have to see a packet's payload by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// It is exactly one piece of a stream job, whose scan serves the packet rules too.
    Streamed,
    /// The stream has these bytes, or will have: only packet rules are left.
    Aside,
    /// It is in no stream, so stream rules see it here or nowhere.
    Alone,
    Encrypted,
    /// The step is a flush and has no packet of its own.
    Flush,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The receiver might keep these bytes, and not those that were inspected.
    Conflict,
    /// The bytes cannot be inspected as part of their stream.
    Untracked,
    /// It released more than could be inspected, so its whole flow has to go.
    Overflow,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum App {
    #[default]
    Undecided,
    Is(Protocol),
    Unknown,
}

impl App {
    pub fn protocol(self) -> Option<Protocol> {
        if let Self::Is(protocol) = self { Some(protocol) } else { None }
    }
}

/// A flow just after one of its packets. Arrays are indexed by [`Side`].
#[derive(Clone, Copy, Debug)]
pub struct FlowView {
    pub id: FlowId,
    pub(crate) side: u8,
    pub direction: Direction,
    pub established: bool,
    pub app: App,
    /// The first request has shown all its fields. Rules that name only a protocol wait for this,
    /// so that a `pass` on a field beats them however the request was cut.
    pub introduced: bool,
    /// No earlier packet of this direction knew the protocol as `app`.
    pub app_is_news: bool,
    /// No earlier packet of this direction had the route's stamp.
    pub stamp_is_news: bool,
    /// Both SYNs of a TCP connection were seen.
    pub greeted: bool,
    /// The packet carries nothing, and may be needed to open a new connection on the same ports.
    pub reopens: bool,
    /// What the packet has shown to be amiss, if that is wanted.
    pub events: Events,
    pub started: Time,
    pub packets: [u64; 2],
    pub bytes: [u64; 2],
    /// Bytes in order so far, for a TCP flow that is being followed.
    pub streamed: Option<[u64; 2]>,
}

impl FlowView {
    /// The sender of the step's packet.
    pub fn side(&self) -> Side {
        self.side.into()
    }

    pub fn direction_of(&self, side: Side) -> Direction {
        if side == self.side() { self.direction } else { self.direction.reverse() }
    }

    /// As if `side` had sent the step's packet.
    pub fn seen_from(&self, side: Side) -> Self {
        Self { side: side as u8, direction: self.direction_of(side), ..*self }
    }

    pub fn client(&self) -> Side {
        self.side() ^ self.direction as usize
    }
}
