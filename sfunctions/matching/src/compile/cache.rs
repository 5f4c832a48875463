//! The keys of each database of literals, on disk, by the hash of those literals.
//!
//! Each is stored by itself, so an edit has keys chosen anew only for the databases whose literals
//! it changes. A cache that is damaged, forged or cannot be written costs time and nothing else.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::search::{Finder, Needle, choose_keys};

const EXTENSION: &str = "keys";
/// Of the entries that earlier releases have left.
const OLD_EXTENSION: &str = "hsdb";
/// The least recently used entries go when the folder holds more than this.
const FOLDER_LIMIT: u64 = 256 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CacheReport {
    pub loaded: usize,
    pub compiled: usize,
    /// Why the cache could not be used.
    pub trouble: Option<String>,
}

/// The default has no folder and stores nothing.
#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    report: Mutex<CacheReport>,
}

impl Cache {
    pub fn in_folder(folder: &Path) -> Self {
        let cache = Self::default();
        match prepare(folder) {
            Ok(()) => Self { folder: Some(folder.into()), ..cache },
            Err(error) => {
                cache.complain(folder, &error);
                cache
            }
        }
    }

    pub fn report(&self) -> CacheReport {
        self.note(|report| report.clone())
    }

    fn note<R>(&self, change: impl FnOnce(&mut CacheReport) -> R) -> R {
        change(&mut self.report.lock().expect("no holder panics"))
    }

    fn complain(&self, folder: &Path, error: &io::Error) {
        self.note(|report| report.trouble = Some(format!("{}: {error}", folder.display())));
    }

    pub(crate) fn keys(&self, literals: &[Needle]) -> Vec<u8> {
        let entry = self.folder.as_ref().map(|folder| (folder, folder.join(name_of(literals))));
        if entry.is_none() && !Finder::needs_keys(literals) {
            return Vec::new();
        }
        if let Some(keys) = entry.as_ref().and_then(|(_, path)| load(path, literals.len())) {
            self.note(|report| report.loaded += 1);
            return keys;
        }
        let keys = choose_keys(literals);
        self.note(|report| report.compiled += 1);
        if let Some((folder, path)) = entry
            && let Err(error) = store(folder, &path, &keys)
        {
            self.complain(folder, &error);
        }
        keys
    }

    /// Other processes may prune and store at the same time: whatever has gone is compiled again.
    pub(crate) fn prune(&self) {
        let Some(folder) = self.folder.as_ref().filter(|_| self.report().compiled > 0) else {
            return;
        };
        let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut entries: Vec<_> = paths
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == EXTENSION || extension == OLD_EXTENSION)
            })
            .filter_map(|path| Some((path.metadata().ok()?, path)))
            .collect();
        entries.sort_by_key(|(facts, _)| std::cmp::Reverse(facts.mtime()));
        let mut total = 0;
        for (facts, path) in entries {
            total += facts.len();
            if total > FOLDER_LIMIT {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Planted keys could slow the engine down.
fn prepare(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let (facts, user) = (folder.metadata()?, fs::metadata("/proc/self")?.uid());
    if facts.mode() & 0o002 != 0 || ![0, user].contains(&facts.uid()) {
        return Err(io::Error::other("other users can write to this folder"));
    }
    Ok(())
}

fn name_of(literals: &[Needle]) -> String {
    let mut bytes = Vec::new();
    for literal in literals {
        bytes.push(literal.len() as u8 * 2 + u8::from(literal.nocase()));
        bytes.extend(literal.bytes());
    }
    format!("{}.{EXTENSION}", blake3::hash(&bytes).to_hex())
}

/// An entry is the hash of its name and contents, then the contents.
fn seal(path: &Path, bytes: &[u8]) -> blake3::Hash {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    blake3::Hasher::new().update(name).update(bytes).finalize()
}

/// Whatever else has its name, such as a FIFO or a huge file, is not opened.
fn load(path: &Path, keys: usize) -> Option<Vec<u8>> {
    let fits =
        |facts: &fs::Metadata| facts.is_file() && facts.len() == (blake3::OUT_LEN + keys) as u64;
    let entry = path.metadata().ok().filter(fits).and_then(|_| fs::read(path).ok())?;
    let (hash, bytes) = entry.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    let keys = (seal(path, bytes) == *hash).then(|| bytes.to_vec())?;
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(keys)
}

fn store(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(seal(path, bytes).as_bytes())?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn fetch(folder: &Path, text: &str) -> CacheReport {
        let cache = Cache::in_folder(folder);
        cache.keys(&[Needle::new(text.as_bytes(), false)]);
        cache.report()
    }

    #[test]
    fn only_new_or_damaged_entries_are_compiled() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(fetch(folder.path(), "first").compiled, 1);
        assert_eq!(fetch(folder.path(), "first").loaded, 1);
        let entry = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        assert_eq!(fetch(folder.path(), "second").compiled, 1);
        let mut bytes = fs::read(&entry).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(&entry, bytes).unwrap();
        assert_eq!(fetch(folder.path(), "first").compiled, 1);
        assert_eq!(fetch(folder.path(), "first").loaded, 1);
    }

    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
        assert!(fetch(folder.path(), "first").trouble.unwrap().contains("other users"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
