//! The engine's listening Unix sockets.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, lchown};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::Path;

use anyhow::{Context, Result};
use pass_wire::User;
use rustix::fs::Mode;
use rustix::process::umask;

/// Only `owner`, or else the engine's starter, may open the file. Called before any thread starts,
/// since the umask is the whole process's.
pub fn bind(path: &Path, owner: Option<&User>) -> Result<UnixListener> {
    let bind = || {
        if let Some(name) = path.as_os_str().as_bytes().strip_prefix(b"@") {
            return UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?);
        }
        remove_if_stale(path)?;
        let usual = umask(Mode::from(0o177));
        let listener = UnixListener::bind(path);
        umask(usual);
        let (listener, ids) = (listener?, owner.map(User::ids));
        lchown(path, ids.map(|ids| ids.0), ids.map(|ids| ids.1)).map(|()| listener)
    };
    bind().with_context(|| format!("cannot listen on {}", path.display()))
}

/// An engine that has given up root cannot remove its socket, so the next one does.
fn remove_if_stale(path: &Path) -> io::Result<()> {
    let Ok(facts) = path.symlink_metadata() else { return Ok(()) };
    if !facts.file_type().is_socket() {
        return Err(io::Error::other("a file that is no socket is in the way"));
    }
    match UnixStream::connect(path) {
        Ok(_) => Err(io::Error::other("another process listens there")),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path),
        Err(error) => Err(error),
    }
}
