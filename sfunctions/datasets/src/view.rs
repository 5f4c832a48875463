//! The datasets that the rules of one author see, in one epoch.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{Kind, List};

/// By name.
pub type Lists = HashMap<Arc<str>, Arc<List>>;

#[derive(Default)]
pub struct View {
    /// A tenant's, which hide the operator's of the same name.
    pub own: Lists,
    pub shared: Arc<Lists>,
    /// The datasets that rules change, each with its type if a rule states that, and the bytes
    /// that they may add. Those are looked up in commit.
    pub learned: HashMap<Arc<str>, (Option<Kind>, usize)>,
}

impl View {
    pub fn list(&self, name: &str) -> Option<&List> {
        self.own.get(name).or_else(|| self.shared.get(name)).map(|list| &**list)
    }

    pub fn is_learned(&self, name: &str) -> bool {
        self.learned.contains_key(name)
    }
}
