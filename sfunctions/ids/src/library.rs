//! What tables may name: the compiled rule sets, and the engine's own settings for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use pass_matching::RuleSet;
use pass_rules::Variables;

use crate::Overrides;

#[derive(Clone, Default)]
pub struct Library {
    /// The sets under one name run side by side, and share their flowbits.
    pub rule_sets: BTreeMap<String, Vec<Arc<RuleSet>>>,
    pub datasets: crate::Datasets,
    pub variables: Variables,
    pub overrides: Arc<Overrides>,
    /// Rules may come later, so an `ids` step that has none to run is only worth a warning.
    pub may_grow: bool,
}
