//! Waiting for frames.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::event::{self, EventfdFlags, PollFd, PollFlags, Timespec};

use crate::Readiness;

/// It uses `poll`, because `epoll` would cost the kernel a callback for every frame, also while
/// nobody sleeps.
pub struct Sleeper {
    ports: Vec<Readiness>,
    bell: OwnedFd,
}

impl Sleeper {
    pub fn new(ports: &[Readiness]) -> io::Result<Self> {
        let bell = event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        Ok(Self { ports: ports.to_vec(), bell })
    }

    /// Until a port has frames, [`Self::wake`] is called or the time is up. It may end early.
    pub fn sleep(&self, at_most: Option<Duration>) {
        let sockets: Vec<_> = self.ports.iter().flat_map(Readiness::sockets).collect();
        let mut watched = vec![PollFd::new(&self.bell, PollFlags::IN)];
        watched.extend(sockets.iter().map(|socket| PollFd::new(socket, PollFlags::IN)));
        let timeout = at_most.and_then(|duration| Timespec::try_from(duration).ok());
        if event::poll(&mut watched, timeout.as_ref()).is_err() {
            return;
        }
        if !watched[0].revents().is_empty() {
            let _ = rustix::io::read(&self.bell, &mut [0; 8]);
        }
        for (socket, watch) in sockets.iter().zip(&watched[1..]) {
            if watch.revents().contains(PollFlags::ERR) {
                socket.clear_error();
            }
        }
    }

    /// Ends the sleep of at least one thread or, if none sleeps, the next sleep.
    pub fn wake(&self) {
        // It fails only if the bell has been rung too often to count, which will do.
        let _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
    }
}
