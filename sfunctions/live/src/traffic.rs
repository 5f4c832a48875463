//! Every frame that is in the device, from its admission until it is sent or dropped.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use pass_protocol::tables::OnFailure;
use pass_protocol::{DropReason, Expectation, Judgement, Uninspected};
use pass_reorder::{Claim, Class, Credits, FairQueue, Load, Paces, Reorder, Ticket, Wait};
use pass_runtime::{Datagrams, Ledger, Payer};
use pass_soft::Bound;
use pass_wire::refusals;

use crate::exit::{Exit, Outgoing};
use crate::frame::{FRAME_COST, Frame};
use crate::receive::Notice;

/// In an outbox: as much as a batch of one has bytes.
const VERDICT_COST: u32 = 64;

/// One packet of a frame, on its way to the workers.
pub(crate) struct Parcel {
    pub frame: Arc<Frame>,
    bound: usize,
    /// `None` if the frame does not wait for this packet's verdicts.
    ticket: Option<Ticket>,
    class: Class,
    /// After this, inspecting it would only make it and those behind it late.
    stale_at: u64,
}

/// Where a packet's verdicts go. It holds nothing of the frame.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    ticket: Option<Ticket>,
    payer: Payer,
}

impl Parcel {
    pub fn bound(&self) -> &Bound {
        &self.frame.bounds[self.bound]
    }

    pub fn receipt(&self) -> Receipt {
        Receipt { ticket: self.ticket, payer: self.frame.payer }
    }
}

pub(crate) struct Traffic {
    pub inbox: FairQueue<Parcel>,
    /// By port, or one for a link or for queues. A passive device has none.
    pub outboxes: Vec<FairQueue<Outgoing>>,
    pub notices: Vec<Notice>,
    /// The verdicts on packets that announce a flow, until the target has had its notice.
    pub postponed: Vec<(Receipt, Judgement)>,
    pub paces: Paces,
    pub ledger: Ledger,
    pub late_verdicts: u64,
    credits: Credits,
    reorder: Reorder<(Arc<Frame>, Class)>,
    datagrams: Datagrams,
    /// How long a frame waits for its verdicts.
    patience: u64,
    memory: usize,
}

impl Traffic {
    pub fn new(patience: u64, memory: usize, outboxes: usize) -> Self {
        Self {
            inbox: FairQueue::default(),
            outboxes: (0..outboxes).map(|_| FairQueue::default()).collect(),
            notices: Vec::new(),
            postponed: Vec::new(),
            paces: Paces::default(),
            ledger: Ledger::default(),
            late_verdicts: 0,
            credits: Credits::new(memory),
            reorder: Reorder::default(),
            datagrams: Datagrams::default(),
            patience,
            memory,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.credits.used() == 0 && self.outboxes.iter().all(FairQueue::is_empty)
    }

    pub fn admit(&mut self, mut frame: Arc<Frame>, now: u64) {
        let (mut judgement, load) = (frame.judgement, frame.load);
        let (class, wait) = (self.credits.class_of(load.lane), frame.due.by(now + self.patience));
        if judgement.drop.is_none() && !frame.bounds.is_empty() {
            // A passive device has nothing but mirrors, so they get the largest pool.
            let is_mirror = wait.verdicts == 0 && !self.outboxes.is_empty();
            let claim = if is_mirror { Claim::Mirror } else { Claim::Inspection };
            if self.credits.take(&load, class, claim) {
                Arc::get_mut(&mut frame).expect("it is new").claim = claim;
                return self.send_to_host(frame, class, wait);
            }
            judgement.merge(frame.when_overloaded(class));
            if judgement.drop.is_none() && wait.verdicts > 0 {
                // Behind its flow's backlog it could not pass, so that passes too.
                self.inbox.take_backlog(load.lane).into_iter().for_each(|parcel| self.shed(parcel));
            }
        }
        if judgement.drop.is_some() || frame.exit.is_nowhere() {
            let judgement = self.book(&frame, judgement);
            self.answer(&frame, judgement);
        } else if self.credits.take(&load, class, Claim::Passage) {
            self.note_unseen(&frame, &frame.bounds);
            let wait = Wait { verdicts: 0, ..wait };
            self.reorder.enter(load.lane, (frame, class), judgement, wait);
        } else {
            let judgement = self.book(&frame, Judgement::dropping(DropReason::Overload));
            self.answer(&frame, judgement);
        }
    }

    fn send_to_host(&mut self, frame: Arc<Frame>, class: Class, wait: Wait) {
        let (load, too_late) = (frame.load, wait.deadline - self.patience / 4);
        let ticket = self.reorder.enter(load.lane, (frame.clone(), class), frame.judgement, wait);
        for (index, bound) in frame.bounds.iter().enumerate() {
            let ticket = ticket.filter(|_| frame.bank.plan(bound.fid).verdicts_due > 0);
            let stale_at = if ticket.is_some() { too_late } else { u64::MAX };
            let parcel = Parcel { frame: frame.clone(), bound: index, ticket, class, stale_at };
            self.inbox.push(&load, class, parcel);
        }
    }

    /// The next parcels of a class, to about the cost of `budget`.
    pub fn gather(&mut self, class: Class, budget: usize, now: u64, mut each: impl FnMut(Parcel)) {
        let mut stale = Vec::new();
        self.inbox.pop(class, budget, |parcel, _| {
            if now >= parcel.stale_at {
                stale.push(parcel);
                return 0;
            }
            let price = self.paces.price(&parcel.frame.load);
            each(parcel);
            price
        });
        stale.into_iter().for_each(|parcel| self.shed(parcel));
        self.release();
    }

    fn shed(&mut self, parcel: Parcel) {
        let judgement = parcel.frame.when_overloaded(parcel.class);
        let is_forwarded = match parcel.ticket {
            Some(ticket) if self.reorder.settle(ticket, judgement) => judgement.drop.is_none(),
            // Its deadline has settled it.
            Some(_) => parcel.frame.due.on_failure == OnFailure::Open,
            None => {
                let uninspected = Some(Uninspected::Overload);
                self.judge(parcel.receipt(), Judgement { uninspected, ..Judgement::default() });
                true
            }
        };
        if is_forwarded {
            self.note_unseen(&parcel.frame, std::slice::from_ref(parcel.bound()));
        }
        self.let_go(parcel.frame);
    }

    fn note_unseen(&mut self, frame: &Frame, bounds: &[Bound]) {
        frame.is_unseen.store(!bounds.is_empty(), Ordering::Relaxed);
        self.notices.extend(bounds.iter().map(|bound| Notice::Unseen(bound.packet)));
    }

    pub fn bypass(&mut self, parcel: &Parcel) {
        let frame = &parcel.frame;
        // A hardware target names a frame's innermost flow.
        let is_named = parcel.bound + 1 == frame.bounds.len();
        frame.ends_inspection.fetch_or(is_named, Ordering::Relaxed);
        let copy = frame.exit.name().filter(|_| is_named && frame.exit.is_nowhere());
        self.notices.push(Notice::Bypass(parcel.bound().packet, copy));
    }

    pub fn expect(&mut self, parcel: &Parcel, expected: Expectation) {
        let name = parcel.frame.exit.name();
        self.notices.push(Notice::Expect(parcel.bound().packet, expected, name));
    }

    pub fn judge(&mut self, Receipt { ticket, payer }: Receipt, judgement: Judgement) {
        match ticket {
            Some(ticket) => self.late_verdicts += u64::from(!self.reorder.judge(ticket, judgement)),
            None if judgement == Judgement::default() => {}
            None => self.ledger.of(payer).amend(judgement.under_audit(true)),
        }
    }

    /// Settles what has missed its deadline, so that open entries flow even if no worker does.
    pub fn expire(&mut self, now: u64) {
        if self.reorder.expire(now) > 0 {
            let (mut late, reorder) = (Vec::new(), &self.reorder);
            let is_late = |parcel: &Parcel| parcel.ticket.is_some_and(|it| !reorder.is_waiting(it));
            self.inbox.shed(is_late, |parcel| late.push(parcel));
            late.into_iter().for_each(|parcel| self.shed(parcel));
            self.release();
        }
    }

    /// Frames and answers each stay within `memory`, so the rest is held by the kernel until it
    /// hears that they are dropped.
    pub fn is_clogged(&self) -> bool {
        self.outboxes.iter().any(|outbox| outbox.cost() / 2 > self.memory)
    }

    /// Moves the frames that the reorder stage has let go to their ports.
    pub fn release(&mut self) {
        while let Some(((frame, class), judgement)) = self.reorder.release() {
            let judgement = self.book(&frame, judgement);
            match frame.exit.outbox() {
                Some(index) if judgement.drop.is_none() => {
                    let load = frame.load;
                    self.outboxes[index].push(&load, class, Outgoing::Forwarded(frame));
                }
                _ => {
                    self.answer(&frame, judgement);
                    self.let_go(frame);
                }
            }
        }
    }

    /// Does what a drop asks for besides.
    fn answer(&mut self, frame: &Frame, judgement: Judgement) {
        let packet = frame.bounds.last().map(|bound| &bound.packet);
        let condemned = packet.filter(|_| judgement.condemns_flow).copied();
        self.notices.extend(condemned.map(Notice::DropFlow));
        let answers = packet.map(|packet| refusals(&frame.bytes, packet, judgement.reject));
        for (answer, exit) in answers.into_iter().flatten().zip([frame.exit.reversed(), frame.exit])
        {
            let outbox = exit.outbox().map(|index| &mut self.outboxes[index]);
            if let Some((answer, outbox)) = answer.zip(outbox.filter(|it| it.cost() < self.memory))
            {
                let load = Load { cost: (answer.len() + FRAME_COST) as u32, ..frame.load };
                outbox.push(&load, Class::Mouse, Outgoing::Made(answer, exit));
            }
        }
        // It needs no credit. A hardware target bounds what waits, and for the kernel `is_clogged` does.
        let refusal = frame.exit.refusal(judgement, condemned);
        if let Some((verdict, index)) = refusal.zip(frame.exit.outbox()) {
            let is_held = matches!(verdict, Outgoing::Dropped(_));
            let load =
                Load { cost: if is_held { frame.load.cost } else { VERDICT_COST }, ..frame.load };
            self.outboxes[index].push(&load, Class::Mouse, verdict);
        }
    }

    fn book(&mut self, frame: &Frame, judgement: Judgement) -> Judgement {
        let mut judgement = judgement.under_audit(frame.exit.is_nowhere());
        if let Some(fragment) = &frame.fragment {
            self.datagrams.enforce(fragment, frame.time, &mut judgement);
        }
        self.ledger.of(frame.payer).book(frame.bytes.len(), judgement);
        judgement
    }

    /// A claim may have overtaken a verdict on the link, and taken the flow from the target. So the
    /// verdict's notice is given once more.
    pub fn note_sent(&mut self, outgoing: Outgoing, was_refused: bool) {
        let frame = match outgoing {
            Outgoing::Forwarded(frame) => frame,
            Outgoing::Made(..) | Outgoing::Dropped(_) => return,
            Outgoing::Verdict(_, condemned) => {
                return self.notices.extend(condemned.map(|packet| Notice::DropFlow(*packet)));
            }
        };
        if matches!(frame.exit, Exit::Link(_)) && frame.is_unseen() {
            self.note_unseen(&frame, &frame.bounds);
        }
        if was_refused {
            self.ledger.of(frame.payer).amend(Judgement::dropping(DropReason::Send));
        }
        self.let_go(frame);
    }

    pub fn let_go(&mut self, frame: Arc<Frame>) {
        if let Some(frame) = Arc::into_inner(frame) {
            self.credits.give_back(&frame.load, frame.claim);
        }
    }

    pub fn tidy(&mut self) {
        self.inbox.tidy();
        self.paces.tick();
        self.outboxes.iter_mut().for_each(FairQueue::tidy);
    }
}
