//! The IDS function's ordered half: findings in, alerts and verdicts out.
//!
//! `tables` says which rules each fid runs. `commit` takes a batch's findings in capture order,
//! passes them through `gates` on `flow_state` and `xbits`, then `thresholds`, and writes `eve`.

mod commit;
mod eve;
mod expiring;
mod flow_state;
mod gates;
mod tables;
mod thresholds;
mod xbits;

pub use commit::{Committer, Inspected, Signature};
pub use eve::described_fields;
pub use tables::{Entry, Tables, TenantId};
pub use thresholds::Overrides;

pass_counters::counters! {
    /// Why a packet was not forwarded.
    pub enum DropReason {
        Rule => "drop.rule", "packets completed the match of a drop or reject rule", "";
        Flow => "drop.flow", "packets came after their flow was dropped", "";
        Datagram => "drop.datagram", "fragments repeated part of a dropped datagram", "";
        Conflict => "drop.conflict", "packets overlapped earlier ones with other bytes", "";
        Untracked => "drop.untracked", "TCP packets could not be inspected as part of their stream", "";
        Malformed => "drop.malformed", "frames could not be parsed", "";
    }
}

pass_counters::counters! {
    /// What commit could not remember.
    pub enum Skip {
        Thresholds => "commit.thresholds_full", "matches found the threshold table full, and counted as first ones", "";
        Xbits => "commit.xbits_full", "xbits were not set because their table was full", "";
    }
}
