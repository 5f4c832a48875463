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
    /// Its packets that the host is to see, outermost first.
    pub bounds: Vec<Bound>,
    /// One of those has been kept from track.
    pub is_unseen: AtomicBool,
    /// Its verdict is to keep the rest of its flow from the host.
    pub ends_inspection: AtomicBool,
}

impl Frame {
    pub fn is_unseen(&self) -> bool {
        self.is_unseen.load(Ordering::Relaxed)
    }

    /// It fails closed if any of the entries that it waits for does.
    pub fn wait(&self, deadline: u64) -> Wait {
        let mut wait = Wait { verdicts: 0, deadline, on_failure: OnFailure::Open };
        for plan in self.bounds.iter().map(|bound| self.bank.plan(bound.fid)) {
            wait.verdicts = wait.verdicts.saturating_add(plan.verdicts_due);
            if plan.verdicts_due > 0 && plan.on_failure == OnFailure::Closed {
                wait.on_failure = OnFailure::Closed;
            }
        }
        wait
    }

    /// Its fate if the workers have no time for it. A TCP elephant is dropped even where the entry
    /// fails open: it would take whatever it were given uninspected, and a loss slows it down.
    pub fn when_overloaded(&self, class: Class) -> Judgement {
        let wait = self.wait(0);
        let is_tcp =
            self.bounds.last().is_some_and(|bound| bound.packet.tuple.protocol == protocol::TCP);
        let slows_down = wait.verdicts > 0 && class == Class::Elephant && is_tcp;
        if wait.on_failure == OnFailure::Closed || slows_down {
            Judgement::dropping(DropReason::Overload)
        } else {
            Judgement { uninspected: Some(Uninspected::Overload), ..Judgement::default() }
        }
    }
}
