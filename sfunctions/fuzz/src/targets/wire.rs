//! What a hardware target and the engine send each other. What is read must be read again once written.

use pass_protocol::wire::{Claim, Metadata, Verdicts};

use crate::project::{items, unhex, vectors};

pub fn run(input: &[u8]) {
    if let Ok(metadata) = Metadata::decode(input) {
        assert_eq!(Metadata::decode(&metadata.encode().unwrap()), Ok(metadata));
    }
    if let Ok(claim) = Claim::decode(input) {
        assert_eq!(Claim::decode(&claim.encode().unwrap()), Ok(claim));
    }
    if let Ok(verdicts) = Verdicts::decode(input) {
        assert_eq!(Verdicts::decode(&verdicts.encode().unwrap()), Ok(verdicts));
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let vectors = vectors("codec");
    let cases = ["metadata", "batches"].into_iter().flat_map(|kind| items(&vectors, kind));
    let claim = Claim::default().encode().unwrap().to_vec();
    cases.map(|case| unhex(&case["bytes"].to_string())).chain([claim]).collect()
}
