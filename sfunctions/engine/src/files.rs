//! The settings for `fileinfo` records and the file store.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pass_app::{FileFact, FileFacts};
use pass_files::Store;
use pass_ids::FileOptions;
use pass_rules::unknown;

const HASHES: [(&str, FileFact); 3] =
    [("md5", FileFact::Md5), ("sha1", FileFact::Sha1), ("sha256", FileFact::Sha256)];

#[derive(Default)]
pub struct FileSettings {
    pub force_magic: bool,
    pub hashes: FileFacts,
    pub has_store: bool,
    pub folder: PathBuf,
    pub disk_limit: usize,
    pub stores_all: bool,
}

impl FileSettings {
    pub fn options(&self, log_dir: &Path) -> FileOptions {
        let store = || Store::new(log_dir.join(&self.folder), self.disk_limit as u64);
        FileOptions {
            forced: self
                .hashes
                .union(self.force_magic.then_some(FileFact::Magic).into_iter().collect()),
            store: self.has_store.then(store),
            stores_all: self.stores_all,
        }
    }
}

/// A list such as `md5,sha256`.
pub fn hashes(value: &str) -> Result<FileFacts, String> {
    let hash = |word| {
        let known = HASHES.iter().find(|(name, _)| *name == word);
        known
            .map(|&(_, hash)| hash)
            .ok_or_else(|| unknown("hash", word, HASHES.map(|it| it.0).into_iter()))
    };
    value.split([',', '[', ']', ' ']).filter(|word| !word.is_empty()).map(hash).collect()
}

/// As the user that will write to it.
pub fn open_store(options: &FileOptions) -> Result<()> {
    anyhow::ensure!(
        !options.forced.contains(FileFact::Magic) || pass_files::has_magic(),
        "force-magic: libmagic has no database: install libmagic-mgc, or set $MAGIC"
    );
    let Some(store) = &options.store else { return Ok(()) };
    store.open().with_context(|| format!("cannot open the file store {}", store.folder().display()))
}
