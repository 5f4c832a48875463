//! The engine's end of the agent's watchdog, as `protocol/control.md` describes it.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use crate::mapping::Mapping;
use crate::socket::{Socket, checked};

/// The words of a lease.
enum Word {
    Until,
    Epoch,
    HasStoodIn,
    IsBlind,
}

/// What ports are opened with. They need it no longer than that.
pub struct Watchdog {
    pub(crate) lease: OwnedFd,
    gate: OwnedFd,
}

/// While it runs, frames go to the engine. Otherwise the kernel judges them.
pub struct Lease {
    words: Mapping,
    term: Duration,
}

fn inherited(descriptor: RawFd) -> io::Result<OwnedFd> {
    if descriptor <= libc::STDERR_FILENO {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: the call fails unless the descriptor is open, and the starter has given it to us.
    unsafe {
        checked(libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC))?;
        Ok(OwnedFd::from_raw_fd(descriptor))
    }
}

impl Watchdog {
    /// Takes descriptors 3 and 4. To be called once, before the process opens any.
    pub fn inherited() -> io::Result<Self> {
        Ok(Self { lease: inherited(3)?, gate: inherited(4)? })
    }

    /// One that does not run yet, whatever an earlier engine has left. AF_XDP `is_blind`: it takes
    /// frames before the watchdog can learn from them.
    pub fn lease(&self, term: Duration, is_blind: bool) -> io::Result<Lease> {
        let lease = Lease { words: Mapping::of(&self.lease, 0, 4 * size_of::<u64>())?, term };
        lease.surrender();
        lease.word(Word::IsBlind).store(is_blind.into(), SeqCst);
        Ok(lease)
    }

    /// In the place of a ring's filter.
    pub(crate) fn guard(&self, socket: &Socket) -> io::Result<()> {
        socket.set_at(libc::SOL_SOCKET, libc::SO_ATTACH_BPF, self.gate.as_raw_fd())
    }
}

impl Lease {
    fn word(&self, word: Word) -> &AtomicU64 {
        // SAFETY: the mapping starts at a page and holds all words, which the kernel reads and
        // writes only whole.
        unsafe { AtomicU64::from_ptr(self.words.at(word as usize * size_of::<u64>()).cast()) }
    }

    pub fn term(&self) -> Duration {
        self.term
    }

    /// Makes no system call.
    pub fn renew(&self) {
        let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the time is writable.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now) };
        let until = Duration::new(now.tv_sec as u64, now.tv_nsec as u32) + self.term;
        self.word(Word::Until).store(until.as_nanos() as u64, SeqCst);
    }

    pub fn surrender(&self) {
        self.word(Word::Until).store(0, SeqCst);
    }

    /// From now on the kernel lets nothing pass by the tables of another.
    pub fn set_epoch(&self, epoch: u64) {
        self.word(Word::Epoch).store(epoch, SeqCst);
    }

    /// Whether the kernel has forwarded frames since the last call.
    pub fn was_stood_in_for(&self) -> bool {
        let word = self.word(Word::HasStoodIn);
        word.load(Relaxed) != 0 && word.swap(0, SeqCst) != 0
    }
}
