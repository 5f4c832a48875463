//! What a search has found.

use crate::prices;

/// The index of a literal, and where an occurrence of it ends.
pub(crate) type Occurrence = (u32, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Wanted {
    #[default]
    Every,
    /// Of each literal.
    First,
}

pub(crate) struct Occurrences {
    pub list: Vec<Occurrence>,
    /// The work that is still allowed. Below zero, the list is incomplete.
    pub left: i64,
    wanted: Wanted,
    /// By literal, the number of the latest search that found it.
    found_by: Vec<u64>,
    searches: u64,
}

impl Default for Occurrences {
    fn default() -> Self {
        let (list, wanted, found_by, searches) = Default::default();
        Self { list, left: i64::MAX, wanted, found_by, searches }
    }
}

impl Occurrences {
    #[inline]
    pub(super) fn may_compare(&mut self, literals: usize) -> bool {
        self.left -= (literals * prices::COMPARISON) as i64;
        self.left >= 0
    }

    #[inline]
    pub(super) fn begin(&mut self, wanted: Wanted) {
        self.list.clear();
        (self.wanted, self.searches) = (wanted, self.searches + 1);
    }

    #[inline]
    pub(super) fn add(&mut self, id: u32, end: usize) {
        if self.wanted == Wanted::First {
            self.found_by.resize(self.found_by.len().max(id as usize + 1), 0);
            if std::mem::replace(&mut self.found_by[id as usize], self.searches) == self.searches {
                return;
            }
        }
        self.left -= prices::OCCURRENCE as i64;
        self.list.push((id, end as u32));
    }
}
