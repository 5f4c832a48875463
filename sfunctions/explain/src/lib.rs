//! Why a rule did, or did not, fire on a capture.
//!
//! Nothing here matches rules. Every answer comes from a `replay` of the engine's own pipeline:
//!
//! 1. The `sought` rule is cut into `conditions`, from which `probes` are derived. A `survey` runs
//!    them, and finds how far the rule gets on each `way` of each flow.
//! 2. Where the engine left traffic uninspected, the survey is repeated with a `relief`.
//! 3. A run of the real rules gives the `fates` of the rule's matches at commit.
//! 4. On the flows that `ranking` finds closest, `evidence` gathers facts, and the nearest `miss` in their bytes.
//!
//! The `inquiry` leads these, and one more survey tries each fix before it is advised. `reasons`
//! puts all that into words, with `spelling` for the rule's own, as an `explanation`.
//!
//! `profile` answers another question about rules: which cost most.

mod conditions;
mod evidence;
mod excerpt;
mod explanation;
mod fates;
mod inquiry;
mod miss;
mod probes;
mod profile;
mod ranking;
mod reasons;
mod relief;
mod replay;
mod sought;
mod spelling;
mod survey;
mod text;
mod way;

pub use explanation::{Cause, Explanation, Flow, Reason};
pub use inquiry::explain;
use pass_capture::Reader;
use pass_ids::Library;
use pass_protocol::tables::Tables;
use pass_runtime::Config;
pub use profile::RuleProfile;
pub use sought::{RuleId, Sought};
pub use way::End;

/// What a real run would be given.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// Opens the capture, once for each replay.
    pub open: &'a dyn Fn() -> Result<Reader, Error>,
    pub config: &'a Config,
    pub document: &'a Tables,
    pub library: &'a Library,
}

/// Which flows to explain.
#[derive(Clone, Debug)]
pub struct Scope {
    /// Each is one end of the flow.
    pub ends: Vec<End>,
    pub tenant: Option<String>,
    /// At most so many, the closest first.
    pub flows: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the rule has {0} conditions, and at most {most} can be explained", most = conditions::MOST)]
    TooLong(usize),
    #[error("--tenant: {0}")]
    Tenant(String),
    #[error("{0}")]
    Tables(String),
    #[error(transparent)]
    Capture(#[from] pass_capture::Error),
    #[error("cannot read the capture again: {0}")]
    Rewind(#[from] std::io::Error),
    #[error(transparent)]
    Runtime(#[from] pass_runtime::Error),
}
