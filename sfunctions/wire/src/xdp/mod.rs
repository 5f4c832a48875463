//! A port by AF_XDP: a `program` on the interface hands the frames of each `queue` to its socket.
//!
//! XDP tells nothing but a frame's bytes. So what would take something out of them has to be off, and
//! checksums that a veth peer has left `unfinished` must be told by their value.

mod program;
mod queue;
mod ring;
mod transmit;
pub(crate) mod unfinished;

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};
use std::{io, thread};

use libc::{SOL_XDP, sockaddr_xdp};
pub use program::Hook;
use program::Program;
use queue::Chunks;
pub(crate) use queue::Queue;
pub(crate) use transmit::Transmitter;

use crate::interface::Interface;
use crate::socket::Socket;
use crate::{Error, Watchdog, ethtool};

/// A driver needs a frame in one page, beside its own bookkeeping.
pub(crate) const MOST_MTU: u32 = 3498;
/// In a chunk, beside the MTU: the kernel's headroom, and an Ethernet header with two tags.
const OVERHEAD: usize = 256 + 22;
const SENDING_CHUNKS: u32 = 1024;
/// Of a driver that does not say how many it has. They are then found by trying.
const MOST_QUEUES: u32 = 256;
const HIDING_FEATURES: [&str; 4] =
    ["rx-vlan-hw-parse", "rx-vlan-stag-hw-parse", "rx-lro", "rx-gro-hw"];
/// The kernel frees a queue only some time after its socket was closed.
const RELEASE: Duration = Duration::from_secs(3);

/// What is `None` is the best that the driver can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Xdp {
    pub hook: Option<Hook>,
    pub zero_copy: Option<bool>,
    /// Send by a transmit ring, and not by a packet socket.
    pub transmit_ring: Option<bool>,
}

/// While this lives, the interface hands over every frame.
pub(crate) struct Attachment {
    _link: OwnedFd,
    _promiscuous: Socket,
}

pub(crate) struct Port {
    pub queues: Vec<Queue>,
    pub transmitter: Option<Transmitter>,
    pub attachment: Attachment,
    pub is_veth: bool,
    pub warnings: Vec<String>,
}

fn is_veth(interface: &Interface) -> bool {
    ethtool::driver(&interface.name).is_some_and(|driver| driver == "veth")
}

pub(crate) fn check(interface: &Interface) -> Result<(), Error> {
    let name = interface.name.clone();
    let hiding = HIDING_FEATURES.into_iter().filter(|feature| interface.uses(feature));
    let cure: String = hiding.map(|feature| format!(" {feature} off")).collect();
    match interface.address() {
        _ if !interface.is_ethernet() => Err(Error::XdpNotEthernet(name)),
        Some(address) => Err(Error::XdpAddress(name, address)),
        None if interface.mtu > MOST_MTU => Err(Error::XdpMtu(name, interface.mtu)),
        None if cure.is_empty() => Ok(()),
        None if is_veth(interface) => Err(Error::XdpVethOffloads(name, cure)),
        None => Err(Error::XdpOffloads(name, cure)),
    }
}

pub(crate) fn open(
    interface: &Interface,
    xdp: Xdp,
    ring_bytes: usize,
    watchdog: Option<&Watchdog>,
) -> Result<Port, Error> {
    let known = ethtool::receive_queues(&interface.name).filter(|&count| count > 0);
    let count = known.unwrap_or(MOST_QUEUES);
    let program = Program::load(count, watchdog.map(|it| &it.lease))
        .map_err(failure(interface, "load an XDP program"))?;
    let size = (interface.mtu as usize + OVERHEAD).next_power_of_two().max(2 << 10);
    let (mut queues, mut transmitter) = (Vec::new(), None);
    for number in 0..count {
        let sending =
            if number == 0 && xdp.transmit_ring != Some(false) { SENDING_CHUNKS } else { 0 };
        let chunks = Chunks { size, receiving: 1 << (ring_bytes / size).ilog2(), sending };
        let (queue, completion) = Queue::new(socket(interface)?, chunks)
            .map_err(failure(interface, "make rings of af-packet.ring-size"))?;
        let flags = match (xdp.zero_copy, xdp.hook) {
            (Some(true), _) => libc::XDP_ZEROCOPY,
            (Some(false), _) | (None, Some(Hook::Generic)) => libc::XDP_COPY,
            (None, _) => 0,
        };
        match bind(&queue.socket, interface, number, flags, 0) {
            Err(Error::XdpKernel { .. }) if known.is_none() && number > 0 => break,
            bound => bound?,
        }
        program.serve(number, &queue.socket).map_err(failure(interface, "listen by XDP"))?;
        if sending > 0 && xdp.transmit_ring.unwrap_or_else(|| is_zero_copy(&queue.socket)) {
            let made = Transmitter::new(socket(interface)?, (&queue, completion), chunks)
                .map_err(failure(interface, "make a transmit ring"))?;
            bind(&made.socket, interface, number, libc::XDP_SHARED_UMEM, queue.socket.raw())?;
            transmitter = Some(made);
        }
        queues.push(queue);
    }

    let promiscuous = interface.socket()?;
    promiscuous.make_promiscuous(interface.index).map_err(interface.cannot("listen"))?;
    let (link, hook) = attach(&program, interface, xdp.hook)?;
    let (name, is_veth) = (&interface.name, is_veth(interface));
    let warning = match hook {
        Hook::Generic if is_veth => Some(format!(
            "generic XDP loses the frames that the peer of {name} has yet to segment; run `ethtool \
             -K PEER tx off` there"
        )),
        Hook::Generic if xdp.hook.is_none() => {
            Some(format!("the driver of {name} has no XDP, so AF_PACKET may well be faster"))
        }
        _ => None,
    };
    let attachment = Attachment { _link: link, _promiscuous: promiscuous };
    Ok(Port { queues, transmitter, attachment, is_veth, warnings: warning.into_iter().collect() })
}

fn socket(interface: &Interface) -> Result<Socket, Error> {
    Socket::new(libc::AF_XDP, libc::SOCK_RAW).map_err(failure(interface, "open an XDP socket"))
}

fn is_zero_copy(socket: &Socket) -> bool {
    let options = socket.get::<u32, 1>(SOL_XDP, libc::XDP_OPTIONS);
    options.is_ok_and(|[flags]| flags & libc::XDP_OPTIONS_ZEROCOPY != 0)
}

fn bind(
    socket: &Socket,
    interface: &Interface,
    queue: u32,
    flags: u16,
    sharing: libc::c_int,
) -> Result<(), Error> {
    let address = sockaddr_xdp {
        sxdp_family: libc::AF_XDP as u16,
        sxdp_flags: flags,
        sxdp_ifindex: interface.index as u32,
        sxdp_queue_id: queue,
        sxdp_shared_umem_fd: sharing as u32,
    };
    let started = Instant::now();
    while let Err(cause) = socket.bind_to(&address) {
        match cause.raw_os_error() {
            Some(libc::EBUSY) if started.elapsed() < RELEASE => thread::sleep(RELEASE / 100),
            Some(libc::EOPNOTSUPP) if flags == libc::XDP_ZEROCOPY => {
                return Err(Error::XdpMode(interface.name.clone(), "zero-copy", "bind"));
            }
            _ => return Err(failure(interface, "bind an XDP socket")(cause)),
        }
    }
    Ok(())
}

fn attach(
    program: &Program,
    interface: &Interface,
    wanted: Option<Hook>,
) -> Result<(OwnedFd, Hook), Error> {
    let hook = wanted.unwrap_or(Hook::Driver);
    let cause = match program.attach(interface.index, hook) {
        Ok(link) => return Ok((link, hook)),
        Err(cause) => cause,
    };
    match (cause.raw_os_error(), wanted) {
        (Some(libc::EOPNOTSUPP), None) => attach(program, interface, Some(Hook::Generic)),
        (Some(libc::EOPNOTSUPP), _) => Err(Error::XdpMode(interface.name.clone(), "XDP", "xdp")),
        (Some(libc::EINVAL | libc::ERANGE | libc::ENOSPC), _) => {
            Err(Error::XdpRefused(interface.name.clone(), cause))
        }
        _ => Err(failure(interface, "attach an XDP program")(cause)),
    }
}

fn failure(interface: &Interface, action: &'static str) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        let name = interface.name.clone();
        match cause.raw_os_error() {
            Some(libc::EPERM | libc::EACCES) => Error::XdpNotPermitted(name),
            Some(libc::ENOBUFS) => Error::XdpLockedMemory(name),
            Some(libc::EBUSY | libc::EEXIST) => Error::XdpTaken(name),
            Some(libc::EAFNOSUPPORT | libc::ENOSYS | libc::EINVAL) => {
                Error::XdpKernel { interface: name, action, cause }
            }
            _ => interface.cannot(action)(cause),
        }
    }
}
