//! Sending frames, in batches and in order.
//!
//! They go through the interface's queueing discipline: the way round it drops the large frames
//! that an interface cannot segment itself. A transmit ring is no faster than `sendmmsg`,
//! unless the card reads it itself, as with zero-copy AF_XDP.

use std::time::{Duration, Instant};
use std::{io, iter, mem, ptr, thread};

use libc::{iovec, mmsghdr};

use crate::interface::Interface;
use crate::merge::Run;
use crate::socket::{Socket, checked};
use crate::xdp::Transmitter;
use crate::{Error, Offload, merge, tunnel};

const BATCH: usize = 64;
const BUFFER_BYTES: usize = 4 << 20;
/// How long a frame waits for room in a full queue, and how often it looks.
const PATIENCE: Duration = Duration::from_millis(10);
const RETRY: Duration = Duration::from_micros(50);
/// After a wait in vain none waits for this long, so that a stuck port cannot stall its caller.
const IMPATIENCE: Duration = Duration::from_millis(200);

enum Outlet {
    Socket(Socket),
    Ring(Transmitter),
}

pub struct Sender {
    outlet: Outlet,
    gave_up: Option<Instant>,
}

impl Sender {
    pub(crate) fn open(interface: &Interface) -> Result<Self, Error> {
        let socket = interface.socket()?;
        socket
            .set_buffer(libc::SO_SNDBUFFORCE, libc::SO_SNDBUF, BUFFER_BYTES)
            .and_then(|()| socket.bind(interface.index, 0))
            .map_err(interface.cannot("send"))?;
        Ok(Self { outlet: Outlet::Socket(socket), gave_up: None })
    }

    pub(crate) fn by_ring(transmitter: Transmitter) -> Self {
        Self { outlet: Outlet::Ring(transmitter), gave_up: None }
    }

    /// Calls `refused` with the position of each frame that the interface did not take.
    pub fn send<'a>(
        &mut self,
        frames: impl Iterator<Item = (&'a [u8], Offload)>,
        mut refused: impl FnMut(usize, io::Error),
    ) {
        let frames: Vec<_> = frames.collect();
        if let Outlet::Ring(_) = self.outlet {
            return self.send_batch(&frames, refused);
        }
        // The frames from `first` to `at` go as they are, and wait to make a batch.
        let (mut first, mut at) = (0, 0);
        while let Some(&(frame, offload)) = frames.get(at) {
            let segments = offload.segmentation().and_then(|plan| tunnel::segments(frame, &plan));
            let joined = merge::join(&frames[at..]);
            if segments.is_some() || joined.is_some() || at - first == BATCH {
                self.send_batch(&frames[first..at], |at, error| refused(first + at, error));
                first = at;
            }
            at += 1;
            if let Some(segments) = segments {
                self.send_segments(&segments).into_iter().for_each(|error| refused(first, error));
                first = at;
            } else if let Some(run) = joined {
                at = first + run.segments.len();
                if !self.send_run(&run) {
                    self.send_batch(run.segments, |at, error| refused(first + at, error));
                }
                first = at;
            }
        }
        self.send_batch(&frames[first..], |at, error| refused(first + at, error));
    }

    /// The kernel gathers the payloads from where they are. Says whether it has taken them.
    fn send_run(&self, run: &Run) -> bool {
        let Outlet::Socket(socket) = &self.outlet else { return false };
        let mut parts: Vec<_> =
            iter::once(header(&run.offload)).chain(run.parts().map(part)).collect();
        // SAFETY: the parts are those of `run`.
        unsafe { send_messages(socket, iter::once(&mut parts[..])) }.is_ok()
    }

    /// Why any was refused.
    fn send_segments(&mut self, segments: &[Vec<u8>]) -> Option<io::Error> {
        let mut refusal = None;
        for segments in segments.chunks(BATCH) {
            let batch: Vec<_> = segments.iter().map(|one| (&one[..], Offload::default())).collect();
            self.send_batch(&batch, |_, error| refusal = Some(error));
        }
        refusal
    }

    fn send_batch(
        &mut self,
        batch: &[(&[u8], Offload)],
        mut refused: impl FnMut(usize, io::Error),
    ) {
        let mut at = 0;
        let mut waiting_since = None;
        while at < batch.len() {
            let offered = match &mut self.outlet {
                Outlet::Socket(socket) => offer(socket, &batch[at..]),
                Outlet::Ring(transmitter) => transmitter.offer(&batch[at..]),
            };
            match offered {
                Ok(taken) => at += taken,
                Err(error) if is_full(&error) && self.wait(&mut waiting_since) => continue,
                Err(error) => {
                    refused(at, error);
                    at += 1;
                }
            }
            waiting_since = None;
        }
    }

    /// Waits a little and says so, unless patience has run out.
    fn wait(&mut self, since: &mut Option<Instant>) -> bool {
        let now = Instant::now();
        if self.gave_up.is_some_and(|then| now - then < IMPATIENCE) {
            return false;
        }
        if now - *since.get_or_insert(now) >= PATIENCE {
            self.gave_up = Some(now);
            return false;
        }
        thread::sleep(RETRY);
        true
    }
}

/// How many frames were taken, or why the first was not.
fn offer(socket: &Socket, batch: &[(&[u8], Offload)]) -> io::Result<usize> {
    let mut parts: Vec<_> =
        batch.iter().map(|(frame, offload)| [header(offload), part(frame)]).collect();
    // SAFETY: the parts are those of `batch`.
    unsafe { send_messages(socket, parts.iter_mut().map(|parts| &mut parts[..])) }
}

fn header(offload: &Offload) -> iovec {
    iovec { iov_base: ptr::from_ref(offload).cast_mut().cast(), iov_len: size_of::<Offload>() }
}

fn part(bytes: &[u8]) -> iovec {
    iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() }
}

/// # Safety
/// The bytes that the parts of each message point to must be readable.
unsafe fn send_messages<'a>(
    socket: &Socket,
    messages: impl Iterator<Item = &'a mut [iovec]>,
) -> io::Result<usize> {
    let mut messages: Vec<mmsghdr> = messages
        .map(|parts| {
            // SAFETY: all zeros is a valid `mmsghdr`.
            let mut message: mmsghdr = unsafe { mem::zeroed() };
            message.msg_hdr.msg_iov = parts.as_mut_ptr();
            message.msg_hdr.msg_iovlen = parts.len() as _;
            message
        })
        .collect();
    let (first, count) = (messages.as_mut_ptr(), messages.len() as u32);
    // SAFETY: the messages and their parts outlive the call, and the caller vouches for the bytes.
    let taken = unsafe { libc::sendmmsg(socket.raw(), first, count, libc::MSG_DONTWAIT) };
    Ok(checked(taken)? as usize)
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::ENOBUFS))
}
