//! The IDS function's ordered half: findings in, alerts and verdicts out.
//!
//! `tables` says which rules each fid runs. `commit` takes a batch's findings in capture order,
//! passes them through `gates` on `flow_state` and `xbits`, then `thresholds`, and writes `eve`.

mod binder;
mod commit;
mod eve;
mod expiring;
mod flow_state;
mod gates;
mod library;
mod tables;
mod thresholds;
mod xbits;

pub use commit::{Committer, Inspected, Signature};
pub use eve::{Eve, Event, FunctionAlert, described_fields};
pub use library::Library;
pub use pass_protocol::DropReason;
pub use tables::{Label, Tables};
pub use thresholds::Overrides;

pass_counters::counters! {
    /// What commit could not remember.
    pub enum Skip {
        Thresholds => "commit.thresholds_full", "matches found the threshold table full, and counted as first ones", "";
        Xbits => "commit.xbits_full", "xbits were not set because their table was full", "";
    }
}
