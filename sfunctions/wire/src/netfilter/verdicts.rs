//! Verdicts, many to a system call. The kernel forwards each packet within that call, so in order.
//!
//! Its own batch verdict would cover all earlier packets, of which other flows' may still be waiting.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::Held;
use super::injector::Injector;
use super::message::write_verdict;
use crate::socket::Socket;

/// Far within a socket's usual buffer.
const BATCH: usize = 256;
const TRIES: usize = 20;
const RETRY: Duration = Duration::from_micros(500);

/// Where a packet that passes goes next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Onward {
    /// Past the rest of its table.
    #[default]
    Accept,
    /// Through that table again, with these bits of its mark set so.
    Repeat { mark: u32, mask: u32 },
    /// To another queue.
    Route(u16),
}

pub enum Decision<'a> {
    Pass(Held),
    Drop(Held),
    /// An IP packet that the kernel is to route.
    Inject(&'a [u8]),
}

pub struct Verdicts {
    socket: Arc<Socket>,
    onward: Onward,
    injector: Injector,
    messages: Vec<u8>,
}

impl Onward {
    pub(super) fn write(self, out: &mut Vec<u8>, held: Held) {
        let (verdict, mark) = match self {
            Self::Accept => (libc::NF_ACCEPT as u32, None),
            Self::Repeat { mark, mask } => {
                (libc::NF_REPEAT as u32, Some(held.mark & !mask | mark & mask))
            }
            Self::Route(queue) => (u32::from(queue) << 16 | libc::NF_QUEUE as u32, None),
        };
        write_verdict(out, held, verdict, mark);
    }
}

impl Verdicts {
    pub(super) fn new(socket: Arc<Socket>, onward: Onward, injector: Injector) -> Self {
        Self { socket, onward, injector, messages: Vec::new() }
    }

    /// Calls `refused` with the position of each that the kernel did not take.
    pub fn send<'a>(
        &mut self,
        decisions: impl Iterator<Item = Decision<'a>>,
        mut refused: impl FnMut(usize),
    ) {
        // The positions of those in `messages`.
        let mut waiting = 0..0;
        for (at, decision) in decisions.enumerate() {
            if waiting.len() == BATCH || matches!(decision, Decision::Inject(_)) {
                self.flush(std::mem::replace(&mut waiting, at..at), &mut refused);
            }
            waiting.end = at + 1;
            match decision {
                Decision::Pass(held) => self.onward.write(&mut self.messages, held),
                Decision::Drop(held) => {
                    write_verdict(&mut self.messages, held, libc::NF_DROP as u32, None);
                }
                Decision::Inject(packet) => {
                    waiting.start = waiting.end;
                    self.injector.send(packet).unwrap_or_else(|_| refused(at));
                }
            }
        }
        self.flush(waiting, refused);
    }

    fn flush(&mut self, positions: std::ops::Range<usize>, refused: impl FnMut(usize)) {
        if !positions.is_empty() && deliver(&self.socket, &self.messages).is_err() {
            positions.for_each(refused);
        }
        self.messages.clear();
    }
}

/// It can fail only for lack of memory. The kernel then goes on holding the packets, so it is worth
/// some more tries.
pub(super) fn deliver(socket: &Socket, messages: &[u8]) -> io::Result<()> {
    (1..TRIES).fold(socket.send(messages), |sent, _| {
        sent.or_else(|_| {
            std::thread::sleep(RETRY);
            socket.send(messages)
        })
    })
}
