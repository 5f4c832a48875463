//! A frame from the moment that the target has ruled on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pass_decode::{Time, protocol};
use pass_protocol::tables::OnFailure;
use pass_protocol::{DropReason, Judgement, Uninspected};
use pass_reorder::{Claim, Class, Load, Wait};
use pass_runtime::{Bank, Payer};
use pass_soft::{Bound, Fragment};

use crate::exit::Exit;

/// What a frame weighs beside its bytes: about its bookkeeping, and about its time.
pub(crate) const FRAME_COST: usize = 640;

/// Shared by the reorder stage and the workers. Whoever lets go of it last returns its credits.
pub(crate) struct Frame {
    pub bytes: Vec<u8>,
    /// The datagram that it completed.
    pub rebuilt: Vec<u8>,
    pub exit: Exit,
    pub time: Time,
    pub bank: Arc<Bank>,
    pub payer: Payer,
    pub load: Load,
    /// What its credits are for, once it is admitted.
    pub claim: Claim,
    pub fragment: Option<Fragment>,
    /// The target's.
    pub judgement: Judgement,
    /// The host's.
    pub due: Due,
    /// Its packets that the host is to see, outermost first.
    pub bounds: Vec<Bound>,
    /// One of those has been kept from track.
    pub is_unseen: AtomicBool,
    /// Its verdict is to keep the rest of its flow from the host.
    pub ends_inspection: AtomicBool,
}

/// The verdicts that a frame waits for.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub verdicts: u8,
    /// It fails closed if any of the entries that it waits for does.
    pub on_failure: OnFailure,
}

impl Due {
    pub fn of(bounds: &[Bound], bank: &Bank) -> Self {
        let mut due = Self { verdicts: 0, on_failure: OnFailure::Open };
        for plan in bounds.iter().map(|bound| bank.plan(bound.fid)) {
            due.verdicts = due.verdicts.saturating_add(plan.verdicts_due);
            if plan.verdicts_due > 0 && plan.on_failure == OnFailure::Closed {
                due.on_failure = OnFailure::Closed;
            }
        }
        due
    }

    pub fn by(self, deadline: u64) -> Wait {
        Wait { verdicts: self.verdicts, deadline, on_failure: self.on_failure }
    }
}

impl Frame {
    pub fn is_unseen(&self) -> bool {
        self.is_unseen.load(Ordering::Relaxed)
    }

    /// Its fate if the workers have no time for it. A TCP elephant is dropped even where the entry
    /// fails open: it would take whatever it were given uninspected, and a loss slows it down.
    pub fn when_overloaded(&self, class: Class) -> Judgement {
        let is_tcp =
            self.bounds.last().is_some_and(|bound| bound.packet.tuple.protocol == protocol::TCP);
        let slows_down = self.due.verdicts > 0 && class == Class::Elephant && is_tcp;
        if self.due.on_failure == OnFailure::Closed || slows_down {
            Judgement::dropping(DropReason::Overload)
        } else {
            Judgement { uninspected: Some(Uninspected::Overload), ..Judgement::default() }
        }
    }
}
