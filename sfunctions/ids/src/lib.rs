//! The IDS function's ordered half: findings in, alerts and verdicts out.
//!
//! `tables` says which rules of the `library` each fid runs, as `binder` has bound them. `commit`
//! takes a batch's findings in `turn`, passes them through `gates` on `flow_state`, `xbits` and
//! `learning`, then
//! `thresholds`, and writes `eve`. `enforce` judges the packets that have no finding. The
//! `journal` writes the other records. A `witness` may follow all this.

mod amendments;
mod applications;
mod binder;
mod commit;
mod datasets;
mod enforce;
mod eve;
mod expiring;
mod flow_state;
mod gates;
mod journal;
mod learning;
mod library;
mod signatures;
mod tables;
mod thresholds;
mod turn;
mod wishes;
mod witness;
mod xbits;

pub use binder::variables_for;
pub use commit::{Committer, Inspected};
pub use datasets::Datasets;
pub use eve::{
    Brief, Dropped, Eve, Event, FunctionAlert, Kinds, LoggedAlert, LoggedPass, Logs, alert_lines,
    described_fields, fast_lines,
};
pub use journal::{Census, FileOptions};
pub use learning::Memory;
pub use library::Library;
pub use pass_protocol::DropReason;
pub use signatures::Signature;
pub use tables::{Label, Tables};
pub use thresholds::{Admission, Overrides};
pub use wishes::Wish;
pub use witness::{Hearing, Judged, Ruling, Witness};

pass_counters::counters! {
    /// What commit could not remember or judge.
    pub enum Skip {
        Thresholds => "commit.thresholds_full", "matches found the threshold table full, and counted as first ones", "";
        Xbits => "commit.xbits_full", "xbits were not set because their table was full", "";
        Datasets => "commit.datasets_full", "values found no room in a dataset, and did not match", "raise its memcap, or --set datasets.memcap";
        OwnLookups => "commit.own_rules_limit", "matches of a tenant's own rules had more values to look up in a dataset than their allowance of work lasted for", "";
        FlowState => "commit.flow_state_full", "times a flow forgot matches, flowbits or flowints, for want of memory or because it had 1,024 already", "raise --set detect.memcap";
        Orphaned => "commit.orphaned_flows", "flows ended after their policy had gone, so what still waited in them met no rules", "";
        Transactions => "log.unfinished_transactions", "transactions were logged before they were whole, because too many were waiting", "";
        Tags => "log.tags_full", "hosts were not tagged because their table was full", "";
        PartialFiles => "files.partial", "files had gaps or were cut short, so their hashes say nothing", "";
        UnstoredFiles => "files.unstored", "files were to be stored, but the store was full or could not be written",
            "empty its folder, or raise --set outputs.file-store.disk-limit";
        Condemned => "commit.condemned_full", "dropped connections will be forgotten with their flows, because their table was full", "";
    }
}
