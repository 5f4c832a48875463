//! Where an outbox is emptied to.

use pass_wire::{Hardware, Sender, Verdicts};

use crate::exit::Outgoing;
use crate::link::batches;

pub(crate) enum Outlet {
    Port(Sender),
    Link(Sender, Hardware),
    Queues(Verdicts),
}

impl Outlet {
    /// Adds the index of each that was not taken to `refused`.
    pub fn send(&mut self, frames: &[Outgoing], refused: &mut Vec<usize>) {
        match self {
            Self::Port(sender) => {
                sender.send(frames.iter().map(Outgoing::on_the_wire), |at, _| refused.push(at));
            }
            Self::Link(sender, hardware) => batches::send(sender, frames, *hardware, refused),
            Self::Queues(verdicts) => {
                verdicts.send(frames.iter().map(Outgoing::for_the_kernel), |at| refused.push(at));
            }
        }
    }
}
