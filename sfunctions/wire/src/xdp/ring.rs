//! One of an XDP socket's four rings. One side is the kernel's, and the other is one thread's.

use std::io;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;

use libc::{SOL_XDP, c_int, xdp_desc};

use crate::mapping::Mapping;
use crate::socket::Socket;

/// In the order of `xdp_mmap_offsets`.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Receive,
    Transmit,
    /// Chunks for the kernel to receive into.
    Fill,
    /// Chunks that it has sent.
    Completion,
}

/// What a ring holds: any bits are valid.
pub(super) trait Entry: Copy {}
impl Entry for u64 {}
impl Entry for xdp_desc {}

/// Its two counters run on, and wrap round.
pub(super) struct Ring<T> {
    memory: Mapping,
    producer: usize,
    consumer: usize,
    entries: usize,
    len: u32,
    entry: PhantomData<T>,
}

impl<T: Entry> Ring<T> {
    /// `len` is a power of two.
    pub fn new(socket: &Socket, kind: Kind, len: u32) -> io::Result<Self> {
        let (option, place): (c_int, u64) = match kind {
            Kind::Receive => (libc::XDP_RX_RING, libc::XDP_PGOFF_RX_RING as u64),
            Kind::Transmit => (libc::XDP_TX_RING, libc::XDP_PGOFF_TX_RING as u64),
            Kind::Fill => (libc::XDP_UMEM_FILL_RING, libc::XDP_UMEM_PGOFF_FILL_RING),
            Kind::Completion => {
                (libc::XDP_UMEM_COMPLETION_RING, libc::XDP_UMEM_PGOFF_COMPLETION_RING)
            }
        };
        socket.set_at(SOL_XDP, option, len)?;
        let offsets: [u64; 16] = socket.get(SOL_XDP, libc::XDP_MMAP_OFFSETS)?;
        let [producer, consumer, entries] =
            [0, 1, 2].map(|field| offsets[kind as usize * 4 + field] as usize);
        let memory = Mapping::of(socket, place, entries + len as usize * size_of::<T>())?;
        Ok(Self { memory, producer, consumer, entries, len, entry: PhantomData })
    }

    pub fn producer(&self) -> &AtomicU32 {
        // SAFETY: the kernel has put an aligned counter there, which is mapped as long as `self`.
        unsafe { AtomicU32::from_ptr(self.memory.at(self.producer).cast()) }
    }

    pub fn consumer(&self) -> &AtomicU32 {
        // SAFETY: as above.
        unsafe { AtomicU32::from_ptr(self.memory.at(self.consumer).cast()) }
    }

    /// Whose it is, the two counters say.
    pub fn entry(&self, count: u32) -> *mut T {
        self.memory.at(self.entries).cast::<T>().wrapping_add((count & (self.len - 1)) as usize)
    }
}
