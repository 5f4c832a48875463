//! What can be asked of a file, besides its bytes.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileFact {
    Name,
    Size,
    /// Its type, told from its first bytes.
    Magic,
    Md5,
    Sha1,
    Sha256,
    /// A copy on disk.
    Copy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileFacts(u8);

impl FileFacts {
    pub const ALL: Self = Self(u8::MAX);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, fact: FileFact) -> bool {
        self.0 >> fact as u8 & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<FileFact> for FileFacts {
    fn from_iter<I: IntoIterator<Item = FileFact>>(facts: I) -> Self {
        Self(facts.into_iter().fold(0, |bits, fact| bits | 1 << fact as u8))
    }
}
