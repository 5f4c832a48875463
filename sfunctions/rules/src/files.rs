//! What a rule asks of a file's hashes, and whether it stores files.

use pass_app::FileFact;
use pass_decode::Direction;

use crate::Lookup;

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct FileTests {
    pub lists: Vec<Listed>,
    pub storing: Option<Storing>,
}

/// `filemd5` and its kind. A list of hashes is a dataset that has the name of its file.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Listed {
    pub hash: FileFact,
    pub lookup: Lookup,
}

/// `filestore`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storing {
    /// `None` for both.
    pub direction: Option<Direction>,
    pub scope: StoreScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StoreScope {
    File,
    Transaction,
    Flow,
}
