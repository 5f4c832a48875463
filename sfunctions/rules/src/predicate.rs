//! A test that a keyword brings along as code.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

type Holds = dyn Fn(&[u8]) -> bool + Send + Sync;

/// A pure function of a whole buffer. Two are the same if they were written the same.
#[derive(Clone)]
pub struct Predicate {
    written: String,
    holds: Arc<Holds>,
}

impl Predicate {
    pub fn new(written: String, holds: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Self {
        Self { written, holds: Arc::new(holds) }
    }

    pub fn holds(&self, buffer: &[u8]) -> bool {
        (self.holds)(buffer)
    }
}

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl PartialEq for Predicate {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Eq for Predicate {}

impl Hash for Predicate {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.written.hash(state);
    }
}
