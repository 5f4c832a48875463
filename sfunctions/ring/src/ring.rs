//! Two streams of bytes in shared memory, one each way, and the bells that wake their ends.
//!
//! Each end keeps its own position to itself and only publishes it, so the one number that it takes
//! from the other end is checked in one place. An end about to wait raises a flag and looks again;
//! the other moves its position and then looks at the flag. One of the two sees the other.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::io::Errno;

use crate::codec::{Message, split_message};
use crate::memory::Shared;
use crate::violation;

/// The bytes before the rings, which hold their words.
const CONTROL: usize = 4096;
const CACHE_LINE: usize = 64;

/// Also the number of the ring that this end writes, and of the bell that wakes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Host,
    Function,
}

pub struct Descriptors {
    pub rings: OwnedFd,
    /// By [`End`].
    pub bells: [OwnedFd; 2],
}

impl Descriptors {
    /// Each ring holds `capacity` bytes.
    pub fn create(capacity: usize) -> io::Result<Self> {
        let bell = || eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK);
        Ok(Self { rings: Shared::create(CONTROL + 2 * capacity)?, bells: [bell()?, bell()?] })
    }

    /// The receiver refuses a message of more than `longest` bytes.
    pub fn open(&self, end: End, longest: usize) -> io::Result<(Sender, Receiver)> {
        let memory = Shared::map(&self.rings)?;
        let capacity = memory.size().saturating_sub(CONTROL) / 2;
        if capacity == 0 {
            return Err(violation("the rings have no room"));
        }
        let (own, other) = (end as usize, 1 - end as usize);
        let (own_bell, other_bell) = (self.bells[own].try_clone()?, self.bells[other].try_clone()?);
        let pair = Arc::new(Pair { memory, capacity, own_bell, other_bell });
        let ring = |number| Ring { pair: pair.clone(), number, position: 0 };
        let sender = Sender { ring: ring(own), backlog: VecDeque::new(), encoded: Vec::new() };
        Ok((sender, Receiver { ring: ring(other), inbox: Vec::new(), taken: 0, longest }))
    }
}

struct Pair {
    memory: Shared,
    capacity: usize,
    own_bell: OwnedFd,
    other_bell: OwnedFd,
}

fn chime(bell: &OwnedFd) {
    // It only fails when the bell is ringing already.
    let _ = rustix::io::write(bell, &1u64.to_ne_bytes());
}

#[derive(Clone, Copy)]
enum Word {
    Written,
    Read,
    ReaderWaits,
    WriterWaits,
}

struct Ring {
    pair: Arc<Pair>,
    number: usize,
    /// How many bytes this end has written, or read.
    position: u64,
}

impl Ring {
    fn word(&self, word: Word) -> &AtomicU64 {
        self.pair.memory.word((4 * self.number + word as usize) * CACHE_LINE)
    }

    fn filled(&self, written: u64, read: u64) -> io::Result<usize> {
        let filled = written.wrapping_sub(read);
        if filled > self.pair.capacity as u64 {
            return Err(violation("a ring's position is out of bounds"));
        }
        Ok(filled as usize)
    }

    /// Where this end stands in the memory, and how many bytes follow before the ring wraps.
    fn place(&self) -> (usize, usize) {
        let capacity = self.pair.capacity;
        let at = (self.position % capacity as u64) as usize;
        (CONTROL + self.number * capacity + at, capacity - at)
    }

    fn publish(&self, position: Word, waiter: Word) {
        self.word(position).store(self.position, SeqCst);
        if self.word(waiter).load(SeqCst) != 0 && self.word(waiter).swap(0, SeqCst) != 0 {
            chime(&self.pair.other_bell);
        }
    }
}

/// Never blocks: what does not fit in the ring waits in private memory.
pub struct Sender {
    ring: Ring,
    backlog: VecDeque<u8>,
    encoded: Vec<u8>,
}

impl Sender {
    /// Takes effect at the next [`Self::flush`].
    pub fn push(&mut self, message: &impl Message) {
        self.encoded.clear();
        message.encode(&mut self.encoded);
        self.backlog.extend(&self.encoded);
    }

    /// Returns whether all is in the ring. If not, this end's bell rings once there is room.
    pub fn flush(&mut self) -> io::Result<bool> {
        self.write()?;
        if !self.backlog.is_empty() {
            self.ring.word(Word::WriterWaits).store(1, SeqCst);
            self.write()?;
        }
        Ok(self.backlog.is_empty())
    }

    fn write(&mut self) -> io::Result<()> {
        if self.backlog.is_empty() {
            return Ok(());
        }
        let ring = &mut self.ring;
        let filled = ring.filled(ring.position, ring.word(Word::Read).load(SeqCst))?;
        let mut left = self.backlog.len().min(ring.pair.capacity - filled);
        if left == 0 {
            return Ok(());
        }
        while left > 0 {
            let ((at, before_wrap), (bytes, _)) = (ring.place(), self.backlog.as_slices());
            let count = left.min(before_wrap).min(bytes.len());
            ring.pair.memory.write(at, &bytes[..count]);
            self.backlog.drain(..count);
            ring.position += count as u64;
            left -= count;
        }
        ring.publish(Word::Written, Word::ReaderWaits);
        Ok(())
    }

    /// Ends the wait of this end's own receiver.
    pub fn wake_receiver(&self) {
        chime(&self.ring.pair.own_bell);
    }
}

pub struct Receiver {
    ring: Ring,
    /// A private copy, so that a message cannot change once it has been checked.
    inbox: Vec<u8>,
    taken: usize,
    longest: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Woken {
    /// By the bell, the clock or a signal.
    ToLook,
    /// The socket is closed, or has bytes that do not belong there.
    ByHangUp,
}

impl Receiver {
    /// The next message, if it has arrived whole.
    pub fn receive<M: Message>(&mut self) -> io::Result<Option<M>> {
        loop {
            if let Some((message, length)) = split_message(&self.inbox[self.taken..], self.longest)?
            {
                self.taken += length;
                return Ok(Some(message));
            }
            self.inbox.drain(..std::mem::take(&mut self.taken));
            if !self.read()? {
                return Ok(None);
            }
        }
    }

    fn read(&mut self) -> io::Result<bool> {
        let ring = &mut self.ring;
        let filled = ring.filled(ring.word(Word::Written).load(SeqCst), ring.position)?;
        if filled == 0 {
            return Ok(false);
        }
        let (at, before_wrap) = ring.place();
        let count = filled.min(before_wrap);
        ring.pair.memory.read(at, count, &mut self.inbox);
        ring.position += count as u64;
        ring.publish(Word::Read, Word::WriterWaits);
        Ok(true)
    }

    /// Sleeps until there is more to read, or room that this end's sender lacked.
    pub fn wait(&self, socket: impl AsFd, timeout: Option<Duration>) -> io::Result<Woken> {
        self.ring.word(Word::ReaderWaits).store(1, SeqCst);
        let has_news = self.ring.word(Word::Written).load(SeqCst) != self.ring.position;
        let woken = self.doze(socket, if has_news { Some(Duration::ZERO) } else { timeout });
        self.ring.word(Word::ReaderWaits).store(0, SeqCst);
        woken
    }

    fn doze(&self, socket: impl AsFd, timeout: Option<Duration>) -> io::Result<Woken> {
        let bell = &self.ring.pair.own_bell;
        let mut watched = [PollFd::new(bell, PollFlags::IN), PollFd::new(&socket, PollFlags::IN)];
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut watched, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if !watched[0].revents().is_empty() {
            let _ = rustix::io::read(bell, &mut [0; 8]);
        }
        Ok(if watched[1].revents().is_empty() { Woken::ToLook } else { Woken::ByHangUp })
    }
}
