//! One of the places where a port's frames wait.

use crate::ring::{Ring, Taken};
use crate::socket::Socket;
use crate::{Offload, steer, xdp};

pub(crate) enum Source {
    Packet(Ring),
    /// And whether checksums may have been left unfinished.
    Xdp(xdp::Queue, bool),
}

impl Source {
    /// The one to wait on, unless it would be ready with frames that are not to be taken.
    pub fn socket(&self) -> Option<&Socket> {
        match self {
            Self::Packet(ring) => Some(&ring.socket),
            Self::Xdp(queue, _) => (!queue.is_closed()).then_some(&queue.socket),
        }
    }

    pub fn has_frame(&self) -> bool {
        match self {
            Self::Packet(ring) => ring.has_frame(),
            Self::Xdp(queue, _) => queue.has_frame(),
        }
    }

    /// Hands over frames until none is left, or `each` says that it wants no more.
    ///
    /// # Safety
    /// No other thread may be in this function or in [`Self::close`] for the same source.
    pub unsafe fn take_while(&self, mut each: impl FnMut(Taken) -> bool) {
        // SAFETY: the caller has it to itself.
        unsafe {
            match self {
                Self::Packet(ring) => while ring.take().is_some_and(&mut each) {},
                Self::Xdp(queue, may_be_unfinished) => {
                    while let Some(mut frame) = queue.take() {
                        let is_right = *may_be_unfinished && xdp::unfinished::finish(&mut frame);
                        let offload =
                            if is_right { Offload::verified() } else { Offload::default() };
                        if !each(Taken::Frame(frame, offload)) {
                            break;
                        }
                    }
                    queue.give_back();
                }
            }
        }
    }

    /// The frames that it holds can still be taken.
    ///
    /// # Safety
    /// As for [`Self::take_while`].
    pub unsafe fn close(&self) {
        match self {
            Self::Packet(_) => self.narrow(&steer::accept_none()),
            // SAFETY: the caller has it to itself.
            Self::Xdp(queue, _) => unsafe { queue.close() },
        }
    }

    /// Only a packet socket has a filter.
    pub fn narrow(&self, filter: &[libc::sock_filter]) {
        if let Self::Packet(ring) = self {
            // It fails only for lack of memory, and then frames merely keep coming.
            let _ = ring.socket.set_filter(filter);
        }
    }

    /// The frames that found no room since the last call.
    pub fn overflows(&self) -> u64 {
        match self {
            Self::Packet(ring) => ring.overflows(),
            Self::Xdp(queue, _) => queue.overflows(),
        }
    }
}
