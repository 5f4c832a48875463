//! Packets from the kernel's firewall, by NFQUEUE. The kernel keeps each until it has its verdict.
//!
//! All queues share one netlink socket, whose `message`s are read here and answered by the
//! `verdicts`. A queue has no ports, so the interfaces' `sides` say where a packet comes from, and
//! the `injector` sends what `reject` makes.
//!
//! libnetfilter_queue is under the GPL, and the crate `nfq` makes a system call for each verdict.

mod injector;
mod message;
mod sides;
mod verdicts;

use std::sync::Arc;
use std::{io, mem, ptr};

use injector::Injector;
use libc::c_int;
use message::{Incoming, Packet};
use pass_decode::protocol::TCP;
use pass_protocol::Port;
use rustix::thread::{CapabilitySet, capabilities};
use sides::Sides;
pub use verdicts::{Decision, Onward, Verdicts};

use crate::socket::{Socket, checked};
use crate::{Error, Readiness, tunnel};

/// For the largest packet that the kernel copies, and what it says about it.
const MESSAGE_BYTES: usize = 68 << 10;
const BATCH: usize = 32;
/// The kernel counts nothing that fails open at a queue's length. So that is out of reach, and only
/// the socket's buffer overflows. What has been read is bounded by its reader.
const UNLIMITED: u32 = u32::MAX;
const LOOPBACK: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QueueOptions {
    /// The kernel accepts what finds no room in the buffer.
    pub fails_open: bool,
    pub buffer_bytes: usize,
    /// The queues that take TCP which is yet to be segmented or checksummed.
    pub gso_queues: Vec<u16>,
    /// Interfaces by name. A `+` at the end stands for any ending.
    pub inside: Vec<String>,
    pub onward: Onward,
    /// Of what `reject` sends.
    pub reject_mark: u32,
}

/// The kernel's name for a packet that it holds. It must get exactly one verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    queue: u16,
    id: u32,
    mark: u32,
}

pub struct Queued {
    /// From the IP header on. Empty if the packet cannot be seen as its receiver would see it.
    pub bytes: Vec<u8>,
    pub held: Held,
    /// `None` if the interfaces do not tell.
    pub ingress: Option<Port>,
    pub is_checksum_trusted: bool,
}

pub struct Queues {
    socket: Arc<Socket>,
    numbers: Vec<u16>,
    options: QueueOptions,
    sides: Sides,
    buffers: Vec<u8>,
    /// The socket's own count, which wraps round, and the sum of its steps.
    overflows: (u32, u64),
    refused: u64,
}

impl Queues {
    /// Needs CAP_NET_ADMIN and CAP_NET_RAW. The kernel asks for the first again with every verdict.
    pub fn open(numbers: &[u16], options: &QueueOptions) -> Result<(Self, Verdicts), Error> {
        let needed = CapabilitySet::NET_ADMIN | CapabilitySet::NET_RAW;
        if !capabilities(None).is_ok_and(|sets| sets.effective.contains(needed)) {
            return Err(Error::QueueNotPermitted);
        }
        if let Onward::Route(number) = options.onward
            && numbers.contains(&number)
        {
            return Err(Error::QueueLoop(number));
        }
        if let Some(&number) = options.gso_queues.iter().find(|it| !numbers.contains(it)) {
            return Err(Error::QueueUnread(number));
        }
        let (sides, injector) = (Sides::new(&options.inside)?, Injector::open(options.reject_mark));
        let injector = injector.map_err(cannot("open a raw socket for reject"))?;
        let socket = Arc::new(connect(options.buffer_bytes)?);
        numbers.iter().try_for_each(|&number| bind(&socket, number, options))?;
        // Only now, so that no packet comes between a request and its answer.
        for &number in numbers {
            socket.send(&message::start(number, UNLIMITED)).map_err(cannot("start a queue"))?;
        }
        let verdicts = Verdicts::new(socket.clone(), options.onward, injector);
        let (numbers, options) = (numbers.to_vec(), options.clone());
        let buffers = vec![0; BATCH * MESSAGE_BYTES];
        let queues =
            Self { socket, numbers, options, sides, buffers, overflows: (0, 0), refused: 0 };
        Ok((queues, verdicts))
    }

    /// Hands over packets until about either limit is reached or none is left. Never blocks.
    pub fn receive(&mut self, most: usize, most_bytes: usize, mut each: impl FnMut(Queued)) {
        let (mut count, mut bytes, mut own) = (0, 0, Vec::new());
        while count < most && bytes < most_bytes {
            let lens = read_batch(&self.socket, &mut self.buffers);
            for (buffer, &len) in self.buffers.chunks(MESSAGE_BYTES).zip(&lens) {
                match message::read(&buffer[..len]) {
                    Some(Incoming::Packet(packet)) if is_injected(&packet, &self.options) => {
                        self.options.onward.write(&mut own, packet.held);
                    }
                    Some(Incoming::Packet(packet)) => each(queued(&packet, &mut self.sides)),
                    Some(Incoming::Outcome(error)) => self.refused += u64::from(error != 0),
                    None => {}
                }
                (count, bytes) = (count + 1, bytes + len);
            }
            if lens.len() < BATCH {
                break;
            }
        }
        if !own.is_empty() && verdicts::deliver(&self.socket, &own).is_err() {
            self.refused += 1;
        }
    }

    pub fn readiness(&self) -> Readiness {
        Readiness::of_socket(self.socket.clone())
    }

    /// The packets so far that found no room in the buffer.
    pub fn lost(&mut self) -> u64 {
        const WORDS: usize = libc::SK_MEMINFO_DROPS as usize + 1;
        if let Ok([.., now]) = self.socket.get::<u32, WORDS>(libc::SOL_SOCKET, libc::SO_MEMINFO) {
            let (before, sum) = self.overflows;
            self.overflows = (now, sum + u64::from(now.wrapping_sub(before)));
        }
        self.overflows.1
    }

    /// Whether those have passed.
    pub fn fails_open(&self) -> bool {
        self.options.fails_open
    }

    /// The verdicts so far that the kernel had no use for.
    pub fn refused(&self) -> u64 {
        self.refused
    }

    /// Interfaces may have been renamed since their names were looked up.
    pub fn forget_interfaces(&mut self) {
        self.sides.forget();
    }

    /// The packets in the buffer can still be received. Giving up a queue would drop them.
    pub fn stop_accepting(&mut self) {
        for &number in &self.numbers {
            // It fails only for lack of memory, and then packets merely keep coming.
            let _ = self.socket.send(&message::limit(number, 0));
        }
    }
}

fn cannot(action: &'static str) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::System { interface: "NFQUEUE".into(), action, cause }
}

fn connect(buffer_bytes: usize) -> Result<Socket, Error> {
    let socket = Socket::of_protocol(libc::AF_NETLINK, libc::SOCK_RAW, libc::NETLINK_NETFILTER)
        .map_err(Error::QueueKernel)?;
    // The kernel doubles the size. An overflow is counted, and need not be reported as well.
    (socket.set_buffer(libc::SO_RCVBUFFORCE, libc::SO_RCVBUF, buffer_bytes / 2))
        .and_then(|()| socket.set_at(libc::SOL_NETLINK, libc::NETLINK_NO_ENOBUFS, 1 as c_int))
        .map_err(cannot("make a buffer of nfq.buffer-size"))?;
    Ok(socket)
}

fn bind(socket: &Socket, number: u16, options: &QueueOptions) -> Result<(), Error> {
    let request = message::bind(number, options.fails_open, options.gso_queues.contains(&number));
    socket.send(&request).map_err(cannot("ask for a queue"))?;
    // The kernel has answered by the time that the call returns.
    let mut answer = vec![0; MESSAGE_BYTES];
    let len = read_batch(socket, &mut answer).pop().unwrap_or(0);
    match message::read(&answer[..len]) {
        Some(Incoming::Outcome(0)) => Ok(()),
        Some(Incoming::Outcome(libc::EPERM | libc::EBUSY)) => Err(Error::QueueTaken(number)),
        Some(Incoming::Outcome(code)) => {
            Err(Error::QueueKernel(io::Error::from_raw_os_error(code)))
        }
        _ => Err(Error::QueueKernel(io::Error::other("no answer"))),
    }
}

/// The lengths of the messages that were waiting, each now in its own part of `buffers`.
fn read_batch(socket: &Socket, buffers: &mut [u8]) -> Vec<usize> {
    let part =
        |room: &mut [u8]| libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
    let mut parts: Vec<_> = buffers.chunks_mut(MESSAGE_BYTES).map(part).collect();
    let mut messages: Vec<_> = (parts.iter_mut())
        .map(|part| {
            // SAFETY: all zeros is a valid `mmsghdr`.
            let mut message: libc::mmsghdr = unsafe { mem::zeroed() };
            (message.msg_hdr.msg_iov, message.msg_hdr.msg_iovlen) = (part, 1);
            message
        })
        .collect();
    let (first, count) = (messages.as_mut_ptr(), messages.len() as u32);
    // SAFETY: the messages and their parts outlive the call, and each part is writable for its length.
    let read =
        unsafe { libc::recvmmsg(socket.raw(), first, count, libc::MSG_DONTWAIT, ptr::null_mut()) };
    let read = checked(read).unwrap_or(0) as usize;
    messages[..read].iter().map(|message| message.msg_len as usize).collect()
}

/// It belongs to a flow that has just been dropped, and would share that fate.
fn is_injected(packet: &Packet, options: &QueueOptions) -> bool {
    packet.held.mark == options.reject_mark && packet.input.is_none_or(|index| index == LOOPBACK)
}

fn queued(packet: &Packet, sides: &mut Sides) -> Queued {
    let is_tcp = packet.bytes.len() >= 20 && tunnel::protocol(packet.bytes) == TCP;
    // The kernel does not say where the datagrams in a large packet of UDP end.
    let is_legible = !packet.is_cut && (is_tcp || !packet.is_unsegmented);
    Queued {
        bytes: if is_legible { packet.bytes.to_vec() } else { Vec::new() },
        held: packet.held,
        ingress: sides.ingress(packet.input, packet.output),
        is_checksum_trusted: is_tcp && packet.is_unsummed,
    }
}
