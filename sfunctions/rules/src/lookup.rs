//! What a rule asks of a dataset. The values are bound when a policy uses the rule.

use std::sync::Arc;

use pass_datasets::Kind;

use crate::{Comparison, Rule};

/// Of a whole buffer, after its transforms and its other tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub name: Arc<str>,
    pub ask: Ask,
    pub kind: Option<Kind>,
    pub load: Option<String>,
    /// Is written at the end. With `is_state`, it is also loaded if it exists.
    pub save: Option<String>,
    pub is_state: bool,
    pub memcap: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ask {
    #[default]
    IsSet,
    IsNotSet,
    /// Adds the value, and holds if it is new.
    Set,
    /// Removes the value, and holds if it was there.
    Unset,
    Score(Comparison),
}

impl Ask {
    /// `score` is `None` for a value that the dataset lacks.
    pub fn holds(self, score: Option<u16>) -> bool {
        match self {
            Self::IsSet | Self::Unset => score.is_some(),
            Self::IsNotSet | Self::Set => score.is_none(),
            Self::Score(wanted) => score.is_some_and(|score| wanted.holds(score.into())),
        }
    }

    pub fn changes(self) -> bool {
        matches!(self, Self::Set | Self::Unset)
    }
}

impl Rule {
    pub fn lookups(&self) -> impl Iterator<Item = &Lookup> {
        let of_hashes = self.file.lists.iter().map(|listed| &listed.lookup);
        self.parts.iter().flat_map(|part| &part.lookups).chain(of_hashes)
    }
}

/// `iprep`. A category is a dataset of addresses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reputation {
    pub category: Arc<str>,
    pub ends: Ends,
    pub ask: Ask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ends {
    Source,
    Destination,
    Either,
    Both,
}
