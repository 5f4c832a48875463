//! What stands between a live device's ports and its workers, free of threads, clocks and packets.
//!
//! `credits` says whether a frame may come in, `fair` whose turn it is, `pace` how long a turn
//! takes, and `reorder` when a frame may leave. Behind a card, `resequence` says when one has arrived.

mod credits;
mod fair;
mod pace;
mod reorder;
mod resequence;

pub use credits::{Claim, Credits};
pub use fair::FairQueue;
pub use pace::Paces;
use pass_protocol::Owner;
pub use reorder::{Reorder, Ticket, Wait};
pub use resequence::Resequencer;

/// The frames that keep their order: those of one flow, or the fragments of one datagram.
pub type LaneId = u64;

/// A flow is a mouse while it has little in the device, so no flow's history is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Mouse,
    Elephant,
}

/// Whose a frame is, and what it weighs.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub owner: Owner,
    /// The tenant's.
    pub weight: u32,
    pub lane: LaneId,
    /// Its bytes, and something for being a frame at all.
    pub cost: u32,
}
