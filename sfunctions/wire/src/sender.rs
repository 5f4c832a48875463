//! Sending frames, in batches and in order.
//!
//! They go through the interface's queueing discipline: the way round it drops the large frames
//! that an interface cannot segment itself. A transmit ring is no faster than `sendmmsg`.

use std::time::{Duration, Instant};
use std::{io, mem, ptr, thread};

use libc::{iovec, mmsghdr};

use crate::interface::Interface;
use crate::socket::{Socket, checked};
use crate::{Error, Offload, merge, tunnel};

const BATCH: usize = 64;
const BUFFER_BYTES: usize = 4 << 20;
/// How long a frame waits for room in a full queue, and how often it looks.
const PATIENCE: Duration = Duration::from_millis(10);
const RETRY: Duration = Duration::from_micros(50);
/// After a wait in vain none waits for this long, so that a stuck port cannot stall its caller.
const IMPATIENCE: Duration = Duration::from_millis(200);

pub struct Sender {
    socket: Socket,
    gave_up: Option<Instant>,
}

impl Sender {
    pub(crate) fn open(interface: &Interface) -> Result<Self, Error> {
        let socket = interface.socket()?;
        socket
            .set_buffer(libc::SO_SNDBUFFORCE, libc::SO_SNDBUF, BUFFER_BYTES)
            .and_then(|()| socket.bind(interface.index, 0))
            .map_err(interface.cannot("send"))?;
        Ok(Self { socket, gave_up: None })
    }

    /// Calls `refused` with the position of each frame that the interface did not take.
    pub fn send<'a>(
        &mut self,
        frames: impl Iterator<Item = (&'a [u8], Offload)>,
        mut refused: impl FnMut(usize, io::Error),
    ) {
        let frames: Vec<_> = frames.collect();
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
            } else if let Some((joined, offload, count)) = joined {
                let mut is_sent = true;
                self.send_batch(&[(&joined, offload)], |_, _| is_sent = false);
                at = first + count;
                if !is_sent {
                    self.send_batch(&frames[first..at], |at, error| refused(first + at, error));
                }
                first = at;
            }
        }
        self.send_batch(&frames[first..], |at, error| refused(first + at, error));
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
            match self.offer(&batch[at..]) {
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

    /// How many frames were taken, or why the first was not.
    fn offer(&self, batch: &[(&[u8], Offload)]) -> io::Result<usize> {
        let part = |start: *const u8, iov_len| iovec { iov_base: start.cast_mut().cast(), iov_len };
        let mut parts: Vec<[iovec; 2]> = batch
            .iter()
            .map(|(frame, offload)| {
                let header = part(ptr::from_ref(offload).cast(), size_of::<Offload>());
                [header, part(frame.as_ptr(), frame.len())]
            })
            .collect();
        let mut messages: Vec<mmsghdr> = parts
            .iter_mut()
            .map(|parts| {
                // SAFETY: all zeros is a valid `mmsghdr`.
                let mut message: mmsghdr = unsafe { mem::zeroed() };
                message.msg_hdr.msg_iov = parts.as_mut_ptr();
                message.msg_hdr.msg_iovlen = parts.len() as _;
                message
            })
            .collect();
        let (first, count) = (messages.as_mut_ptr(), messages.len() as u32);
        // SAFETY: the messages, their parts and the bytes that those point to outlive the call.
        let taken = unsafe { libc::sendmmsg(self.socket.raw(), first, count, libc::MSG_DONTWAIT) };
        Ok(checked(taken)? as usize)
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

fn is_full(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::ENOBUFS))
}
