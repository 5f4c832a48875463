//! Receive: out of the rings, with a target's ruling. Which target that is, only the [`Front`] knows.

use std::sync::Arc;

use pass_decode::{Packet, Time};
use pass_protocol::wire::Verdict;
use pass_protocol::{Expectation, Judgement};
use pass_reorder::{Claim, Load};
use pass_runtime::{AuditLog, Bank, Report};
use pass_soft::{Bound, Ruling, Target};

use crate::exit::Exit;
use crate::frame::{Due, FRAME_COST, Frame};
use crate::traffic::Receipt;

/// For one port in one task. More than a task of the pipeline takes, so that the rings stay empty.
pub(crate) const MOST_FRAMES: usize = 256;
pub(crate) const MOST_BYTES: usize = 1 << 20;

/// Where frames come from: two ports and the soft target, or a link to a hardware target.
pub(crate) trait Front: Send {
    fn receive(&mut self, visit: &mut Visit);
    /// The frames so far that found no room in a ring.
    fn lost(&mut self) -> u64;
    /// Whether those have passed.
    fn fails_open(&self) -> bool {
        false
    }
    fn add_to(&self, report: &mut Report);
    /// The soft target, if all flows are its own.
    fn own_target(&mut self) -> Option<&mut Target> {
        None
    }
    /// Ends the input.
    fn finish(&mut self);
}

/// What the host tells the target about the flow of a packet.
pub(crate) enum Notice {
    DropFlow(Packet),
    /// The packet was forwarded, and track has not seen it.
    Unseen(Packet),
    /// With a hardware target's name for the frame, if that is a copy and so gets no other verdict.
    Bypass(Packet, Option<Verdict>),
    /// With a hardware target's name for the frame.
    Expect(Packet, Expectation, Option<Verdict>),
}

/// One turn at the rings.
pub(crate) struct Visit {
    pub bank: Arc<Bank>,
    /// A hardware target flips before the engine does.
    pub prepared: Option<Arc<Bank>>,
    pub notices: Vec<Notice>,
    /// The verdicts that have waited for those.
    pub postponed: Vec<(Receipt, Judgement)>,
    /// The target is to expire flows, although no frames may come to make it.
    pub is_tick: bool,
    /// A hardware target, or the watchdog, is to hear that the host is alive.
    pub is_beat: bool,
    /// The rings are to take no more.
    pub closes: bool,
    /// The tag of a barrier that has yet to come back.
    pub barrier: Option<u16>,
    pub haul: Haul,
}

/// What a visit brings back.
#[derive(Default)]
pub(crate) struct Haul {
    /// Each is in its final place, so that the board's lock is not held to move it there.
    pub frames: Vec<Arc<Frame>>,
    pub log: Vec<u8>,
    /// More frames have been read, and wait for their ruling.
    pub is_incomplete: bool,
    /// Nanoseconds until some of those have waited long enough.
    pub due_in: Option<u64>,
    /// The tag of the barrier that has come back.
    pub barrier: Option<u16>,
}

/// A frame, and what its target has made of it.
pub(crate) struct Ruled {
    pub bytes: Vec<u8>,
    pub rebuilt: Vec<u8>,
    pub ruling: Ruling,
    pub bounds: Vec<Bound>,
    pub time: Time,
    pub exit: Exit,
}

impl Haul {
    #[inline]
    pub fn add(&mut self, ruled: Ruled, bank: &Arc<Bank>, audit: &mut AuditLog) {
        let Ruled { bytes, rebuilt, mut ruling, bounds, time, exit } = ruled;
        ruling.audited |= exit.is_nowhere();
        let (owner, cost) = (ruling.owner, bytes.len() + rebuilt.len() + FRAME_COST);
        self.frames.push(Arc::new(Frame {
            judgement: audit.judgement_of(&ruling, (bank, None), [&bytes, &rebuilt], &mut self.log),
            load: Load { owner, weight: bank.weight(owner), lane: ruling.lane, cost: cost as u32 },
            claim: Claim::Passage,
            due: Due::of(&bounds, bank),
            payer: bank.payer(&ruling),
            bank: bank.clone(),
            fragment: ruling.fragment.filter(|_| !exit.is_nowhere()),
            is_unseen: false.into(),
            ends_inspection: false.into(),
            bytes,
            rebuilt,
            exit,
            time,
            bounds,
        }));
    }
}
