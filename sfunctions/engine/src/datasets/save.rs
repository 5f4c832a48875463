//! Writes the datasets that have `save` or `state`, each whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::fchown;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use pass_datasets::List;
use pass_ids::Memory;
use rustix::fs::{AtFlags, Mode, OFlags, openat, renameat, unlinkat};

use crate::warn;

#[derive(Default)]
pub struct Saves {
    path: PathBuf,
    /// Held open, so that it can be reached after root has gone.
    folder: Option<File>,
    /// Each dataset's name, its list, and its file within the folder.
    pub(super) files: Vec<(Arc<str>, Arc<List>, PathBuf)>,
}

impl Saves {
    pub(super) fn within(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    /// If there is anything to save. A folder that it makes goes to `owner`.
    pub fn open_folder(&mut self, owner: Option<(u32, u32)>) -> Result<()> {
        if self.files.is_empty() || self.folder.is_some() {
            return Ok(());
        }
        let open = || {
            let is_new = !self.path.exists();
            fs::create_dir_all(&self.path)?;
            let folder = File::open(&self.path)?;
            if let Some((uid, gid)) = owner.filter(|_| is_new) {
                fchown(&folder, Some(uid), Some(gid))?;
            }
            io::Result::Ok(folder)
        };
        self.folder = Some(open().with_context(|| format!("cannot open {}", self.path.display()))?);
        Ok(())
    }

    /// After a reload.
    pub fn continue_with(&mut self, new: Self) {
        self.files = new.files;
    }

    /// One file that fails does not keep the others from being written.
    pub fn write(&mut self, memory: &Memory) -> Result<()> {
        self.open_folder(None)?;
        let Some(folder) = &self.folder else { return Ok(()) };
        let mut outcome = Ok(());
        for (name, list, file) in &self.files {
            let (lines, unspelt) = memory.lines(name, list);
            if unspelt > 0 {
                warn(format_args!(
                    "dataset {name}: {unspelt} values are no lines of text, and are not saved"
                ));
            }
            let why = || format!("cannot save {}", self.path.join(file).display());
            outcome = outcome.and(replace(folder, file, &lines).with_context(why));
        }
        outcome
    }
}

fn replace(folder: &File, file: &Path, lines: &[String]) -> io::Result<()> {
    let draft = file.with_added_extension(format!("{}.new", std::process::id()));
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut out = BufWriter::new(File::from(openat(folder, &draft, flags, Mode::from(0o640))?));
    let mut write = || {
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        out.flush()?;
        out.get_ref().sync_all()?;
        Ok(renameat(folder, &draft, folder, file)?)
    };
    write().inspect_err(|_| _ = unlinkat(folder, &draft, AtFlags::empty()))
}
