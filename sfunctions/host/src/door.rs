//! The functions by name, and the sockets on which they connect.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use pass_arena::Arena;
use pass_ring::message::LONGEST_ANSWER;
use pass_ring::{Descriptors, End, Receiver, handshake};
use rustix::net::{Shutdown, shutdown};

use crate::function::Function;
use crate::link::Link;
use crate::wants::Wants;
use crate::{Config, lock, printable, warn};

const MOST_FUNCTIONS: usize = 256;
const RING_BYTES: usize = 1 << 20;
const HELLO_WITHIN: Duration = Duration::from_secs(10);
/// After `accept` has failed, as it does when descriptors run out.
const RETRY_AFTER: Duration = Duration::from_millis(100);

pub(crate) struct Door {
    arena: Arc<Arena>,
    read_only: File,
    pub config: Config,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    functions: BTreeMap<String, Arc<Function>>,
    listeners: Vec<Arc<UnixListener>>,
    is_closed: bool,
}

impl Door {
    pub fn new(arena: &Arc<Arena>, config: Config) -> io::Result<Arc<Self>> {
        let read_only = arena.open_read_only()?;
        Ok(Arc::new(Self { arena: arena.clone(), read_only, config, inner: Mutex::default() }))
    }

    pub fn functions(&self) -> Vec<Arc<Function>> {
        lock(&self.inner).functions.values().cloned().collect()
    }

    /// A name that is new becomes a function that is down.
    pub fn function(&self, name: &str) -> Result<Arc<Function>, String> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        if !(1..=64).contains(&name.len()) || !name.bytes().all(is_allowed) {
            let name = printable(name);
            return Err(format!("the name \"{name}\" is not 1 to 64 of a-z A-Z 0-9 _ . -"));
        }
        if ["pfw", "sfw", "ids"].contains(&name) {
            return Err(format!("the name \"{name}\" belongs to a built-in function"));
        }
        let Inner { functions, is_closed, .. } = &mut *lock(&self.inner);
        if *is_closed {
            return Err("the engine is stopping".into());
        }
        if let Some(function) = functions.get(name) {
            return Ok(function.clone());
        }
        if functions.len() == MOST_FUNCTIONS {
            // Rules and connections hold their function.
            functions.retain(|_, function| Arc::strong_count(function) > 1);
        }
        if functions.len() == MOST_FUNCTIONS {
            return Err(format!("there are {MOST_FUNCTIONS} outside functions, which is the most"));
        }
        let function = Arc::new(Function::new(name, &self.arena, self.config));
        functions.insert(name.into(), function.clone());
        Ok(function)
    }

    pub fn listen(self: &Arc<Self>, listener: UnixListener) {
        let (door, listener) = (self.clone(), Arc::new(listener));
        match &mut *lock(&self.inner) {
            Inner { is_closed: true, .. } => return,
            Inner { listeners, .. } => listeners.push(listener.clone()),
        }
        spawn("function-door", move || {
            while !lock(&door.inner).is_closed {
                match listener.accept() {
                    Ok((socket, _)) => door.clone().receive(socket),
                    Err(_) => thread::sleep(RETRY_AFTER),
                }
            }
        });
    }

    fn receive(self: Arc<Self>, socket: UnixStream) {
        let Ok((user, pid)) = handshake::peer(&socket) else { return };
        // Anyone can reach an abstract socket, so a stranger gets neither a thread nor a warning.
        if user != 0 && user != rustix::process::geteuid().as_raw() {
            let _ = handshake::refuse(&socket, "only root and the engine's user may connect");
            return;
        }
        spawn("function-link", move || {
            let socket = Arc::new(socket);
            match self.admit(&socket, pid) {
                Ok((function, receiver)) => function.attend(receiver, &socket),
                // It only looked whether anybody listens.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
                Err(error) => {
                    warn(format_args!("a function was refused: {error}"));
                    let _ = handshake::refuse(&socket, &error.to_string());
                }
            }
        });
    }

    fn admit(
        &self,
        socket: &Arc<UnixStream>,
        pid: Option<u32>,
    ) -> io::Result<(Arc<Function>, Receiver)> {
        socket.set_read_timeout(Some(HELLO_WITHIN))?;
        let hello = handshake::hear_hello(socket)?;
        let function = self.function(&hello.name).map_err(io::Error::other)?;
        let refusal = |why| io::Error::other(format!("{}: {why}", hello.name));
        let wants = Wants::of(&hello).map_err(refusal)?;
        let shared = Descriptors::create(RING_BYTES)?;
        let (sender, receiver) = shared.open(End::Host, LONGEST_ANSWER)?;
        function.connect(Link::new(sender, socket.clone()), wants, pid).map_err(refusal)?;
        // If the peer is gone, attending to it finds that out and settles what was sent meanwhile.
        if handshake::welcome(socket, self.read_only.as_fd(), &shared).is_err() {
            let _ = shutdown(&**socket, Shutdown::Both);
        }
        Ok((function, receiver))
    }

    pub fn close(&self) {
        let mut inner = lock(&self.inner);
        inner.is_closed = true;
        // This ends a call to `accept`.
        inner.listeners.drain(..).for_each(|listener| _ = shutdown(&*listener, Shutdown::Both));
        drop(inner);
        self.functions().iter().for_each(|function| function.close());
    }
}

fn spawn(name: &str, body: impl FnOnce() + Send + 'static) {
    if let Err(error) = thread::Builder::new().name(name.into()).spawn(body) {
        warn(format_args!("no thread for an outside function: {error}"));
    }
}
