//! The socket of one of an interface's receive queues.
//!
//! Its memory is cut into chunks of one frame each. A frame is copied out at once, so every chunk is
//! either in the fill ring, with the kernel or in the receive ring, and no ring can be too small.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use libc::{SOL_XDP, xdp_desc};

use super::ring::{Kind, Ring};
use crate::mapping::Mapping;
use crate::socket::Socket;

/// How a socket's memory is cut.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    pub size: usize,
    /// A power of two.
    pub receiving: u32,
    /// These come after the others.
    pub sending: u32,
}

pub(crate) struct Queue {
    pub socket: Socket,
    pub(super) memory: Arc<Mapping>,
    chunks: Chunks,
    received: Ring<xdp_desc>,
    fill: Ring<u64>,
    /// Counts of frames: those taken, and those known to have come. Reading the kernel's counter for
    /// each frame would fetch it from another core.
    taken: AtomicU32,
    known: AtomicU32,
    is_closed: AtomicBool,
    overflows: AtomicU64,
}

impl Queue {
    /// With the completion ring, without which it could not be bound.
    pub(super) fn new(socket: Socket, chunks: Chunks) -> io::Result<(Self, Ring<u64>)> {
        let len = (chunks.receiving + chunks.sending) as usize * chunks.size;
        let memory = Arc::new(Mapping::fresh(len)?);
        let registration = libc::xdp_umem_reg_v1 {
            addr: memory.at(0) as u64,
            len: len as u64,
            chunk_size: chunks.size as u32,
            headroom: 0,
        };
        socket.set_at(SOL_XDP, libc::XDP_UMEM_REG, registration)?;
        let fill = Ring::<u64>::new(&socket, Kind::Fill, chunks.receiving)?;
        for chunk in 0..chunks.receiving {
            // SAFETY: the ring is empty, so all its entries are ours.
            unsafe { fill.entry(chunk).write(u64::from(chunk) * chunks.size as u64) };
        }
        fill.producer().store(chunks.receiving, Release);
        let completion = Ring::new(&socket, Kind::Completion, chunks.sending.max(1))?;
        let received = Ring::new(&socket, Kind::Receive, chunks.receiving)?;
        let (taken, known, is_closed, overflows) = Default::default();
        let queue =
            Self { socket, memory, chunks, received, fill, taken, known, is_closed, overflows };
        Ok((queue, completion))
    }

    fn come(&self) -> u32 {
        let counter = if self.is_closed() { &self.known } else { self.received.producer() };
        counter.load(Acquire)
    }

    pub fn has_frame(&self) -> bool {
        self.taken.load(Relaxed) != self.come()
    }

    /// # Safety
    /// No other thread may be in this function, [`Self::give_back`] or [`Self::close`] for the same queue.
    pub unsafe fn take(&self) -> Option<Vec<u8>> {
        let next = self.taken.load(Relaxed);
        if next == self.known.load(Relaxed) {
            self.known.store(Some(self.come()).filter(|&come| come != next)?, Relaxed);
        }
        // SAFETY: the entry and its chunk are ours until they are given back, and the kernel keeps a
        // frame within its chunk. It has taken this chunk from the fill ring, which left room there.
        let frame = unsafe {
            let xdp_desc { addr, len, .. } = self.received.entry(next).read();
            self.fill.entry(next).write(addr & !(self.chunks.size as u64 - 1));
            std::slice::from_raw_parts(self.memory.at(addr as usize), len as usize).to_vec()
        };
        self.taken.store(next.wrapping_add(1), Relaxed);
        Some(frame)
    }

    /// Lets the kernel reuse the chunks of the frames that were taken.
    ///
    /// # Safety
    /// As for [`Self::take`].
    pub unsafe fn give_back(&self) {
        let taken = self.taken.load(Relaxed);
        self.received.consumer().store(taken, Release);
        self.fill.producer().store(taken.wrapping_add(self.chunks.receiving), Release);
    }

    /// Frames that come from now on are ignored. Detaching the program would make many a card reset
    /// its queues, and lose what it has yet to send.
    ///
    /// # Safety
    /// As for [`Self::take`].
    pub unsafe fn close(&self) {
        self.known.store(self.come(), Relaxed);
        self.is_closed.store(true, Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// The frames since the last call that found no chunk, or were too large for one.
    pub fn overflows(&self) -> u64 {
        match self.socket.get::<u64, 6>(SOL_XDP, libc::XDP_STATISTICS) {
            Ok([dropped, _, _, ring_full, ..]) if !self.is_closed() => {
                dropped + ring_full - self.overflows.swap(dropped + ring_full, Relaxed)
            }
            _ => 0,
        }
    }
}
