//! One receive ring of a packet socket, shared with the kernel.
//!
//! It is of version 2, which hands over each frame at once; version 3 holds frames back until a
//! block is full or a timer ends. A frame too large for its slot also waits whole in the socket's
//! queue, and the slot keeps its place in the order.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::{io, mem};

use libc::{iovec, tpacket2_hdr};

use crate::Offload;
use crate::mapping::Mapping;
use crate::socket::{Socket, checked};

pub(crate) const BLOCK: usize = 64 << 10;
const SLOT: usize = 2 << 10;
const MAC_ADDRESSES: usize = 12;
const TAG: usize = 4;

pub(crate) struct Ring {
    pub socket: Socket,
    memory: Mapping,
    slots: usize,
    next: AtomicUsize,
}

pub(crate) enum Taken {
    Frame(Vec<u8>, Offload),
    /// Only its start was kept, for the socket's queue was full.
    Cut,
}

impl Ring {
    pub fn new(socket: Socket, bytes: usize) -> io::Result<Self> {
        let blocks = bytes / BLOCK;
        let slots = blocks * BLOCK / SLOT;
        socket.set_buffer(libc::SO_RCVBUFFORCE, libc::SO_RCVBUF, bytes)?;
        socket.set(libc::PACKET_VERSION, libc::tpacket_versions::TPACKET_V2 as libc::c_int)?;
        socket.set(libc::PACKET_COPY_THRESH, 1)?;
        let request = libc::tpacket_req {
            tp_block_size: BLOCK as u32,
            tp_block_nr: blocks as u32,
            tp_frame_size: SLOT as u32,
            tp_frame_nr: slots as u32,
        };
        socket.set(libc::PACKET_RX_RING, request)?;
        let memory = Mapping::of(&socket, 0, slots * SLOT)?;
        Ok(Self { memory, socket, slots, next: AtomicUsize::new(0) })
    }

    fn slot(&self, index: usize) -> *mut u8 {
        self.memory.at(index * SLOT)
    }

    fn status(&self, index: usize) -> &AtomicU32 {
        // SAFETY: each slot starts with an aligned status word, and is mapped as long as `self`.
        unsafe { AtomicU32::from_ptr(self.slot(index).cast()) }
    }

    pub fn has_frame(&self) -> bool {
        self.status(self.next.load(Relaxed)).load(Relaxed) & libc::TP_STATUS_USER != 0
    }

    /// # Safety
    /// No other thread may be in this function for the same ring.
    pub unsafe fn take(&self) -> Option<Taken> {
        let index = self.next.load(Relaxed);
        if self.status(index).load(Acquire) & libc::TP_STATUS_USER == 0 {
            return None;
        }
        // SAFETY: the status says that the slot is ours, until it is handed back below. The kernel
        // has put the offload header and `tp_snaplen` bytes within it, on either side of `tp_mac`.
        let (header, offload, kept) = unsafe {
            let header = self.slot(index).cast::<tpacket2_hdr>().read();
            let start = self.slot(index).add(header.tp_mac.into());
            let offload = start.cast::<Offload>().sub(1).read_unaligned();
            (header, offload, std::slice::from_raw_parts(start, header.tp_snaplen as usize))
        };
        let taken = self.restore(&header, offload, kept);
        self.status(index).store(libc::TP_STATUS_KERNEL, Release);
        self.next.store(if index + 1 == self.slots { 0 } else { index + 1 }, Relaxed);
        Some(taken)
    }

    /// The frame as it was on the wire: the kernel keeps the outer VLAN tag apart.
    fn restore(&self, header: &tpacket2_hdr, offload: Offload, kept: &[u8]) -> Taken {
        let len = header.tp_len as usize;
        let is_tagged = header.tp_status & libc::TP_STATUS_VLAN_VALID != 0 && len >= MAC_ADDRESSES;
        let gap = if is_tagged { TAG } else { 0 };
        let mut frame = Vec::with_capacity(gap + len);
        frame.resize(gap, 0);
        if header.tp_status & libc::TP_STATUS_COPY == 0 {
            frame.extend_from_slice(kept);
        } else if self.dequeue(&mut frame).is_err() {
            return Taken::Cut;
        }
        if frame.len() != gap + len {
            return Taken::Cut;
        }
        if is_tagged {
            let tag = u32::from(header.tp_vlan_tpid) << 16 | u32::from(header.tp_vlan_tci);
            frame.copy_within(TAG..TAG + MAC_ADDRESSES, 0);
            frame[MAC_ADDRESSES..][..TAG].copy_from_slice(&tag.to_be_bytes());
        }
        let offload = offload.fitted(&frame, gap as u16);
        Taken::Frame(frame, offload)
    }

    /// Appends the first frame of the socket's queue, as far as there is capacity.
    fn dequeue(&self, frame: &mut Vec<u8>) -> io::Result<()> {
        let mut offload = Offload::default();
        let room = frame.spare_capacity_mut();
        let mut parts = [
            iovec { iov_base: (&raw mut offload).cast(), iov_len: size_of::<Offload>() },
            iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() },
        ];
        // SAFETY: all zeros is a valid `msghdr`.
        let mut message: libc::msghdr = unsafe { mem::zeroed() };
        (message.msg_iov, message.msg_iovlen) = (parts.as_mut_ptr(), parts.len() as _);
        let received = loop {
            // SAFETY: both parts are writable for their lengths.
            let result =
                unsafe { libc::recvmsg(self.socket.raw(), &mut message, libc::MSG_DONTWAIT) };
            match checked(result) {
                // Told once each time that the link has gone down. The frame is still queued.
                Err(error) if error.kind() == io::ErrorKind::NetworkDown => {}
                result => break result? as usize,
            }
        };
        // SAFETY: the kernel has written that many bytes of the spare capacity.
        unsafe { frame.set_len(frame.len() + received.saturating_sub(size_of::<Offload>())) };
        Ok(())
    }

    /// The frames that found no slot since the last call.
    pub fn overflows(&self) -> u64 {
        let statistics = self.socket.get::<u32, 2>(libc::SOL_PACKET, libc::PACKET_STATISTICS);
        statistics.map_or(0, |[_frames, drops]| drops.into())
    }
}
