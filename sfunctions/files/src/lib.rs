//! Files: bytes in, and out a [`Report`] with the `sample` that tells their type, their `digests`
//! and a copy for the `store`. Only what is wanted is computed.

mod digests;
mod sample;
mod store;

use std::sync::Arc;

use digests::Hashers;
pub use digests::{Digests, hex};
use pass_app::{FileFact, FileFacts};
pub use sample::{SAMPLE_BYTES, Sample, has_magic};
pub use store::{Spool, Store};

/// What is known of a file so far.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// With its gaps.
    pub size: u64,
    /// Once the file has reached [`SAMPLE_BYTES`], or has ended.
    pub sample: Option<Arc<Sample>>,
    /// Once it has ended, like the next.
    pub digests: Option<Arc<Digests>>,
    pub copy: Option<Arc<Spool>>,
}

/// Takes the bytes of one file in order.
pub struct Examiner {
    report: Report,
    /// Until they make the sample.
    first: Option<Vec<u8>>,
    hashers: Hashers,
    copy: Option<Spool>,
}

impl Examiner {
    pub fn new(facts: FileFacts, store: Option<&Arc<Store>>) -> Self {
        let copy = store.filter(|_| facts.contains(FileFact::Copy)).map(Spool::new);
        // A copy is named by its SHA-256.
        let naming = copy.iter().map(|_| FileFact::Sha256).collect();
        Self {
            report: Report::default(),
            first: facts.contains(FileFact::Magic).then(Vec::new),
            hashers: Hashers::new(facts.union(naming)),
            copy,
        }
    }

    /// `offset` counts the gaps too.
    pub fn push(&mut self, offset: u64, bytes: &[u8]) -> &Report {
        if let Some(first) = self.first.as_mut().filter(|first| first.len() as u64 == offset) {
            first.extend_from_slice(&bytes[..bytes.len().min(SAMPLE_BYTES - first.len())]);
        }
        self.report.size = offset + bytes.len() as u64;
        if self.report.size >= SAMPLE_BYTES as u64 {
            self.take_sample();
        }
        self.hashers.push(bytes);
        self.copy.iter_mut().for_each(|copy| copy.push(bytes));
        &self.report
    }

    pub fn finish(mut self) -> Report {
        self.take_sample();
        let digests = Some(Arc::new(self.hashers.finish()));
        Report { digests, copy: self.copy.map(Arc::new), ..self.report }
    }

    fn take_sample(&mut self) {
        if let Some(first) = self.first.take() {
            self.report.sample = Some(Arc::new(Sample::new(first)));
        }
    }
}
