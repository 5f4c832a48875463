//! The hashes of a file.

use md5::Md5;
use pass_app::{FileFact, FileFacts};
use sha1::Sha1;
use sha2::{Digest, Sha256};

#[derive(Debug)]
pub struct Digests {
    md5: Option<[u8; 16]>,
    sha1: Option<[u8; 20]>,
    sha256: Option<[u8; 32]>,
}

impl Digests {
    pub fn get(&self, hash: FileFact) -> Option<&[u8]> {
        match hash {
            FileFact::Md5 => Some(self.md5.as_ref()?),
            FileFact::Sha1 => Some(self.sha1.as_ref()?),
            FileFact::Sha256 => Some(self.sha256.as_ref()?),
            _ => None,
        }
    }
}

pub fn hex(digest: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(digest)
}

pub(crate) struct Hashers {
    md5: Option<Md5>,
    sha1: Option<Sha1>,
    sha256: Option<Sha256>,
}

impl Hashers {
    pub fn new(facts: FileFacts) -> Self {
        Self {
            md5: facts.contains(FileFact::Md5).then(Md5::new),
            sha1: facts.contains(FileFact::Sha1).then(Sha1::new),
            sha256: facts.contains(FileFact::Sha256).then(Sha256::new),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.md5.iter_mut().for_each(|hasher| hasher.update(bytes));
        self.sha1.iter_mut().for_each(|hasher| hasher.update(bytes));
        self.sha256.iter_mut().for_each(|hasher| hasher.update(bytes));
    }

    pub fn finish(self) -> Digests {
        Digests {
            md5: self.md5.map(|hasher| hasher.finalize().into()),
            sha1: self.sha1.map(|hasher| hasher.finalize().into()),
            sha256: self.sha256.map(|hasher| hasher.finalize().into()),
        }
    }
}
