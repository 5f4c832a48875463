//! Copies of files on disk: `DIR/ab/ab…`, by SHA-256.
//!
//! Whether a file is to be kept may be known only at its end. So each is spooled, in memory while
//! it is small and then in `DIR/tmp`, and vanishes unless it is kept.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempPath};

use crate::hex;

const SPOOLS: &str = "tmp";
const IN_MEMORY: usize = 64 << 10;
/// What a file takes at least, so that many small ones cannot fill the disk.
const BLOCK: u64 = 4096;
/// While the store is full, it looks this often for what the operator has taken out.
const RECOUNT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    limit: u64,
    kept: AtomicU64,
    spooled: AtomicU64,
    counted_at: Mutex<Instant>,
}

impl Store {
    pub fn new(folder: PathBuf, limit: u64) -> Arc<Self> {
        let counted_at = Instant::now().into();
        Arc::new(Self { folder, limit, kept: 0.into(), spooled: 0.into(), counted_at })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Before the first file. What the folder already holds counts towards the limit.
    pub fn open(&self) -> io::Result<()> {
        let folder = &self.folder;
        make_folder(&folder.join(SPOOLS))?;
        for left_over in folder.join(SPOOLS).read_dir()?.flatten() {
            if left_over.file_name().to_string_lossy().starts_with(PREFIX) {
                fs::remove_file(left_over.path())?;
            }
        }
        self.kept.store(count(folder), Ordering::Relaxed);
        Ok(())
    }

    fn reserve(&self, bytes: u64) -> io::Result<()> {
        let spooled = self.spooled.fetch_add(bytes, Ordering::Relaxed) + bytes;
        let fits = || spooled + self.kept.load(Ordering::Relaxed) <= self.limit;
        if !fits()
            && let Ok(mut counted_at) = self.counted_at.try_lock()
            && counted_at.elapsed() > RECOUNT
        {
            self.kept.store(count(&self.folder), Ordering::Relaxed);
            *counted_at = Instant::now();
        }
        if fits() {
            return Ok(());
        }
        self.spooled.fetch_sub(bytes, Ordering::Relaxed);
        Err(io::ErrorKind::QuotaExceeded.into())
    }
}

const PREFIX: &str = "spool-";

/// Other people's files are for the engine's user alone.
fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn count(folder: &Path) -> u64 {
    let entries = |path: &Path| path.read_dir().into_iter().flatten().flatten();
    let shelves = entries(folder).filter(|shelf| shelf.file_name().len() == 2);
    let files = shelves.flat_map(|shelf| entries(&shelf.path()));
    files.filter_map(|file| file.metadata().ok()).map(|it| it.len().next_multiple_of(BLOCK)).sum()
}

/// A copy of one file.
#[derive(Debug)]
pub struct Spool {
    store: Arc<Store>,
    /// `None` once it is kept, or has been given up.
    draft: Mutex<Option<Draft>>,
}

#[derive(Debug)]
struct Draft {
    store: Arc<Store>,
    path: Option<TempPath>,
    written: u64,
    reserved: u64,
    tail: Vec<u8>,
}

impl Spool {
    pub(crate) fn new(store: &Arc<Store>) -> Self {
        let draft =
            Draft { store: store.clone(), path: None, written: 0, reserved: 0, tail: Vec::new() };
        Self { store: store.clone(), draft: Some(draft).into() }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.draft.get_mut().unwrap_or_else(PoisonError::into_inner).take_if(|draft| {
            draft.tail.extend_from_slice(bytes);
            draft.tail.len() > IN_MEMORY && draft.flush().is_err()
        });
    }

    /// Returns whether the store now has the file.
    pub fn keep(&self, sha256: &[u8]) -> bool {
        let name = hex(sha256);
        let shelf = self.store.folder.join(&name[..2]);
        let draft = self.draft.lock().unwrap_or_else(PoisonError::into_inner).take();
        shelf.join(&name).exists() || draft.is_some_and(|draft| draft.keep(&shelf, &name).is_ok())
    }
}

impl Draft {
    /// The file is closed in between, since there may be more spools than descriptors.
    fn flush(&mut self) -> io::Result<()> {
        self.written += self.tail.len() as u64;
        let needed = self.written.next_multiple_of(BLOCK) - self.reserved;
        self.store.reserve(needed)?;
        self.reserved += needed;
        let path = match &self.path {
            Some(path) => path,
            None => {
                let file = NamedTempFile::with_prefix_in(PREFIX, self.store.folder.join(SPOOLS))?;
                self.path.insert(file.into_temp_path())
            }
        };
        OpenOptions::new().append(true).open(path)?.write_all(&std::mem::take(&mut self.tail))
    }

    fn keep(mut self, shelf: &Path, name: &str) -> io::Result<()> {
        self.flush()?;
        make_folder(shelf)?;
        self.path.take().expect("it has been flushed").persist(shelf.join(name))?;
        self.store.kept.fetch_add(self.reserved, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.store.spooled.fetch_sub(self.reserved, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spool(store: &Arc<Store>, bytes: &[u8]) -> Spool {
        let mut spool = Spool::new(store);
        bytes.chunks(5000).for_each(|piece| spool.push(piece));
        spool
    }

    #[test]
    fn only_what_is_kept_stays_and_counts_also_after_a_restart() {
        let folder = tempfile::tempdir().unwrap();
        let open = || {
            let store = Store::new(folder.path().into(), 300 << 10);
            store.open().map(|()| store).unwrap()
        };
        let (store, large) = (open(), vec![7; 200 << 10]);
        drop(spool(&store, &large));
        assert!(spool(&store, &large).keep(&[0xab, 1]));
        assert_eq!(fs::read(folder.path().join("ab/ab01")).unwrap(), large);
        for store in [store, open()] {
            assert!(!spool(&store, &large).keep(&[0xab, 2]), "it is over the limit");
            assert!(spool(&store, &large).keep(&[0xab, 1]), "it is there already");
        }
        assert!(spool(&open(), b"small").keep(&[0xcd, 1]));
        assert_eq!(folder.path().join(SPOOLS).read_dir().unwrap().count(), 0);
    }
}
