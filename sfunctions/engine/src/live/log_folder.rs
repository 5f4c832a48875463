//! The folder of `eve.json`, held open so that the log can be reopened after root has gone.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pass_live::LogFiles;
use pass_wire::User;
use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;
use rustix::process::geteuid;

use crate::complain;

const NAME: &str = "eve.json";

pub struct LogFolder {
    pub eve: PathBuf,
    folder: File,
    user: User,
    has_fast_log: bool,
}

impl LogFolder {
    /// What the engine makes, folder or file, it gives to `user`.
    pub fn open(path: &Path, user: &User, has_fast_log: bool) -> Result<Self> {
        let open = || {
            let is_new = !path.exists();
            fs::create_dir_all(path)?;
            let folder = File::open(path)?;
            if is_new { give(&folder, user).map(|()| folder) } else { Ok(folder) }
        };
        let folder = open().with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { eve: path.join(NAME), folder, user: user.clone(), has_fast_log })
    }

    pub fn open_files(&self) -> Result<LogFiles> {
        let fast = self.has_fast_log.then(|| self.open_file("fast.log")).transpose()?;
        Ok(LogFiles { eve: self.open_file(NAME)?, fast })
    }

    fn open_file(&self, name: &str) -> Result<File> {
        // The user may own the folder, so root follows no link in it.
        let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        let open = |flags| openat(&self.folder, name, flags, Mode::from(0o644)).map(File::from);
        let opened = match open(flags | OFlags::CREATE | OFlags::EXCL) {
            Ok(new) => give(&new, &self.user).map(|()| new),
            Err(Errno::EXIST) => open(flags).map_err(Into::into),
            Err(error) => Err(error.into()),
        };
        let path = self.eve.with_file_name(name);
        let (path, (uid, _)) = (path.display(), self.user.ids());
        opened.map_err(|error: io::Error| {
            let context = match error.kind() {
                io::ErrorKind::PermissionDenied => {
                    format!("cannot open {path} (uid {uid} has to be able to write to it and its folder)")
                }
                _ => format!("cannot open {path}"),
            };
            anyhow::Error::new(error).context(context)
        })
    }

    pub fn complainer(&self) -> impl Fn(&str, io::Error) + Send + use<> {
        let eve = self.eve.clone();
        move |name, error| {
            let path = eve.with_file_name(name).display().to_string();
            complain("error", format_args!("cannot write {path}: {error}; records are lost"))
        }
    }
}

/// For a file that may lie beside the log. Root follows no link that another user could have made.
pub fn create(path: &Path) -> io::Result<File> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let facts = folder.metadata()?;
    let is_shared = facts.mode() & 0o022 != 0 || ![0, geteuid().as_raw()].contains(&facts.uid());
    let mut flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::CLOEXEC;
    flags.set(OFlags::NOFOLLOW, is_shared);
    match rustix::fs::open(path, flags, Mode::from(0o666)) {
        Err(Errno::LOOP) if is_shared => {
            Err(io::Error::other("it is a link, in a folder that another user can write to"))
        }
        opened => Ok(opened?.into()),
    }
}

fn give(file: &File, user: &User) -> io::Result<()> {
    let (uid, gid) = user.ids();
    fchown(file, Some(uid), Some(gid))
}
