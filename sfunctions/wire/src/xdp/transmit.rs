//! Sending through a transmit ring. An interface has one, so that its frames stay in order.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{io, ptr};

use libc::xdp_desc;

use super::queue::{Chunks, Queue};
use super::ring::{Kind, Ring};
use crate::Offload;
use crate::mapping::Mapping;
use crate::socket::{Socket, checked};

pub(crate) struct Transmitter {
    /// Not the queue's own: whoever polls that would send too, and swallow the errors.
    pub(super) socket: Socket,
    memory: Arc<Mapping>,
    chunk_size: usize,
    ring: Ring<xdp_desc>,
    completion: Ring<u64>,
    free: Vec<u64>,
}

impl Transmitter {
    /// It is yet to be bound, to the memory of `queue`.
    pub(super) fn new(
        socket: Socket,
        (queue, completion): (&Queue, Ring<u64>),
        chunks: Chunks,
    ) -> io::Result<Self> {
        let ring = Ring::new(&socket, Kind::Transmit, chunks.sending)?;
        let own = chunks.receiving..chunks.receiving + chunks.sending;
        let free = own.map(|chunk| u64::from(chunk) * chunks.size as u64).collect();
        let memory = queue.memory.clone();
        Ok(Self { socket, memory, chunk_size: chunks.size, ring, completion, free })
    }

    /// How many frames were taken, or why the first was not. They must be finished.
    pub fn offer(&mut self, frames: &[(&[u8], Offload)]) -> io::Result<usize> {
        // Nothing joins the frames that were in the ring when the link went down.
        self.kick()?;
        self.reclaim();
        let start = self.ring.producer().load(Relaxed);
        let mut count = 0;
        for &(frame, _) in frames {
            let refusal = match self.free.last() {
                _ if !(1..=self.chunk_size).contains(&frame.len()) => libc::EMSGSIZE,
                None => libc::ENOBUFS,
                Some(&addr) => {
                    let entry = xdp_desc { addr, len: frame.len() as u32, options: 0 };
                    // SAFETY: a free chunk is ours, and the frame fits it. The ring has an entry for
                    // each chunk, so this one is not in use.
                    unsafe {
                        self.memory.at(addr as usize).copy_from(frame.as_ptr(), frame.len());
                        self.ring.entry(start.wrapping_add(count)).write(entry);
                    }
                    self.free.pop();
                    count += 1;
                    continue;
                }
            };
            if count == 0 {
                return Err(io::Error::from_raw_os_error(refusal));
            }
            break;
        }
        self.ring.producer().store(start.wrapping_add(count), Release);
        let _ = self.kick();
        Ok(count as usize)
    }

    fn unsent(&self) -> u32 {
        self.ring.producer().load(Relaxed).wrapping_sub(self.ring.consumer().load(Acquire))
    }

    /// Without zero-copy, the call itself sends, and only a few frames at a time.
    fn kick(&self) -> io::Result<()> {
        while let unsent @ 1.. = self.unsent() {
            // SAFETY: no bytes are read.
            let sent = unsafe { libc::send(self.socket.raw(), ptr::null(), 0, libc::MSG_DONTWAIT) };
            match checked(sent) {
                Err(_) if self.unsent() < unsent => {}
                result => return result.map(drop),
            }
        }
        Ok(())
    }

    fn reclaim(&mut self) {
        let (mut next, end) =
            (self.completion.consumer().load(Relaxed), self.completion.producer().load(Acquire));
        while next != end {
            // SAFETY: the entries up to the producer's count are ours.
            self.free.push(unsafe { self.completion.entry(next).read() });
            next = next.wrapping_add(1);
        }
        self.completion.consumer().store(end, Release);
    }
}
