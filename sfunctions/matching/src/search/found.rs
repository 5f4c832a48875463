//! What a search has found.

/// The index of a literal, and where an occurrence of it ends.
pub(crate) type Occurrence = (u32, u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Wanted {
    #[default]
    Every,
    /// Of each literal.
    First,
}

#[derive(Default)]
pub(crate) struct Occurrences {
    pub list: Vec<Occurrence>,
    wanted: Wanted,
    /// By literal, the number of the latest search that found it.
    found_by: Vec<u64>,
    searches: u64,
}

impl Occurrences {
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
        self.list.push((id, end as u32));
    }
}
