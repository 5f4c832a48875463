//! The functions that the engine starts itself.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{io, thread};

use pass_ring::handshake::{self, NAME_VARIABLE, SOCKET_VARIABLE};

use crate::door::Door;
use crate::lock;

const CONNECT_WITHIN: Duration = Duration::from_secs(30);
const EXIT_WITHIN: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(crate) struct Children {
    /// Made for the first child.
    socket: Mutex<Option<String>>,
    running: Mutex<Vec<Child>>,
}

impl Children {
    pub fn start(&self, door: &Arc<Door>, name: &str, command: &[OsString]) -> io::Result<()> {
        let failure = |why: String| io::Error::other(format!("function {name}: {why}"));
        let function = door.function(name).map_err(io::Error::other)?;
        let [program, arguments @ ..] = command else {
            return Err(failure("its command is empty".into()));
        };
        if function.is_up() {
            return Err(failure("it is running already".into()));
        }
        let before = function.connections();
        let mut child = Command::new(program)
            .args(arguments)
            .env(SOCKET_VARIABLE, self.socket(door)?)
            .env(NAME_VARIABLE, name)
            .stdin(Stdio::null())
            // The engine's stdout may be a capture.
            .stdout(io::stderr())
            // Ctrl-C is for the engine, which needs its functions while it drains.
            .process_group(0)
            .spawn()
            .map_err(|error| failure(format!("cannot run {}: {error}", program.display())))?;
        let deadline = Instant::now() + CONNECT_WITHIN;
        while function.connections() == before {
            if let Some(status) = child.try_wait()?
                && function.connections() == before
            {
                return Err(failure(format!("it ended before it connected ({status})")));
            }
            if Instant::now() > deadline {
                kill(&mut child);
                return Err(failure(format!("it did not connect within {CONNECT_WITHIN:?}")));
            }
            thread::sleep(LOOK_EVERY);
        }
        lock(&self.running).push(child);
        Ok(())
    }

    fn socket(&self, door: &Arc<Door>) -> io::Result<String> {
        let socket = &mut *lock(&self.socket);
        if let Some(name) = socket {
            return Ok(name.clone());
        }
        let name = format!("@pass-functions-{:016x}", RandomState::new().hash_one(()));
        door.listen(UnixListener::bind_addr(&handshake::address(name.as_ref())?)?);
        Ok(socket.insert(name).clone())
    }

    /// They have been hung up on, and get a moment to exit by themselves.
    pub fn end(&self) {
        let deadline = Instant::now() + EXIT_WITHIN;
        for mut child in lock(&self.running).drain(..) {
            while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
                thread::sleep(LOOK_EVERY);
            }
            kill(&mut child);
        }
    }
}

/// An engine that has dropped root may not kill a child that has not, and must not wait for it.
fn kill(child: &mut Child) {
    if child.kill().is_ok() {
        let _ = child.wait();
    }
}
