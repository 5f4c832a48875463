//! The rings of one port, read in rotation.

use std::io;
use std::sync::Arc;

use libc::{SOL_PACKET, SOL_SOCKET};
use pass_decode::LINKTYPE_ETHERNET;
use pass_decode::protocol::UDP;

use crate::interface::Interface;
use crate::offload::Segmentation;
use crate::ring::{Ring, Taken};
use crate::socket::Socket;
use crate::source::Source;
use crate::{Error, Offload, Options, Watchdog, steer, tunnel, xdp};

/// A ring's turn ends after this many frames or bytes.
const TURN_FRAMES: usize = 16;
const TURN_BYTES: usize = 32 << 10;

pub struct Receiver {
    rings: Arc<[Source]>,
    turn: usize,
    lost: u64,
    link_type: u32,
    warnings: Vec<String>,
    _attachment: Option<xdp::Attachment>,
}

/// Tells any thread whether a [`Receiver`] has frames.
#[derive(Clone)]
pub struct Readiness {
    rings: Arc<[Source]>,
    /// Of netfilter's queues, which have no ring.
    socket: Option<Arc<Socket>>,
}

impl Readiness {
    pub(crate) fn of_socket(socket: Arc<Socket>) -> Self {
        Self { rings: Arc::new([]), socket: Some(socket) }
    }

    /// For rings, it makes no system call.
    pub fn has_frames(&self) -> bool {
        self.rings.iter().any(Source::has_frame)
            || self.socket.as_deref().is_some_and(Socket::is_readable)
    }

    /// Those to wait on.
    pub(crate) fn sockets(&self) -> impl Iterator<Item = &Socket> {
        self.rings.iter().filter_map(Source::socket).chain(self.socket.as_deref())
    }
}

impl Receiver {
    pub(crate) fn open(
        interface: &Interface,
        options: &Options,
        watchdog: Option<&Watchdog>,
    ) -> Result<Self, Error> {
        // What is sent on loopback also comes in.
        let sees_outgoing = options.passive && !interface.is_loopback();
        let sockets = (0..options.rings).map(|_| interface.socket());
        let sockets = sockets.collect::<Result<Vec<_>, _>>()?;
        group(&sockets, interface, sees_outgoing).map_err(interface.cannot("listen"))?;
        let rings = sockets.into_iter().map(|socket| Ring::new(socket, options.ring_bytes));
        let rings = rings
            .collect::<io::Result<Vec<_>>>()
            .map_err(interface.cannot("make rings of af-packet.ring-size"))?;
        let filter = if sees_outgoing { steer::accept_all() } else { steer::accept_incoming() };
        for ring in &rings {
            match watchdog {
                Some(watchdog) => watchdog.guard(&ring.socket),
                None => ring.socket.set_filter(&filter),
            }
            .map_err(interface.cannot("listen"))?;
        }

        let mut warnings = interface.warnings(options.passive);
        let queue = rings[0].socket.get::<u32, 1>(SOL_SOCKET, libc::SO_RCVBUF);
        if queue.is_ok_and(|[bytes]| (bytes as usize) < options.ring_bytes) {
            warnings.push(format!(
                "{} has little room for large frames; grant CAP_NET_ADMIN, or raise the sysctl \
                 net.core.rmem_max to {}",
                interface.name, options.ring_bytes
            ));
        }
        let (rings, link_type) =
            (rings.into_iter().map(Source::Packet).collect(), interface.link_type());
        Ok(Self { rings, turn: 0, lost: 0, link_type, warnings, _attachment: None })
    }

    pub(crate) fn by_xdp(interface: &Interface, port: xdp::Port) -> Self {
        let xdp::Port { queues, attachment, is_veth, warnings, .. } = port;
        let rings = queues.into_iter().map(|queue| Source::Xdp(queue, is_veth)).collect();
        let link_type = interface.link_type();
        Self { rings, turn: 0, lost: 0, link_type, warnings, _attachment: Some(attachment) }
    }

    /// Hands over frames until either limit is reached or none is left, and says how many. The
    /// last in a ring may go beyond them. Never blocks.
    pub fn receive(
        &mut self,
        most_frames: usize,
        most_bytes: usize,
        mut each: impl FnMut(Vec<u8>, Offload),
    ) -> usize {
        let (mut frames, mut cut, mut bytes, mut empty_rings) = (0, 0, 0, 0);
        while empty_rings < self.rings.len() && frames + cut < most_frames && bytes < most_bytes {
            let ring = &self.rings[self.turn];
            self.turn = (self.turn + 1) % self.rings.len();
            let last_frame = most_frames.min(frames + cut + TURN_FRAMES);
            let last_byte = most_bytes.min(bytes + TURN_BYTES);
            empty_rings += 1;
            let take = |taken| {
                match taken {
                    Taken::Cut => cut += 1,
                    Taken::Frame(frame, offload) => {
                        bytes += frame.len();
                        let count = self.hand_over(frame, offload, &mut each);
                        (frames, cut) = (frames + count, cut + usize::from(count == 0));
                    }
                }
                empty_rings = 0;
                frames + cut < last_frame && bytes < last_byte
            };
            // SAFETY: only the receiver takes from its rings, and it is borrowed exclusively.
            unsafe { ring.take_while(take) };
        }
        self.lost += cut as u64;
        frames
    }

    /// A large frame of UDP goes as its datagrams or not at all: whole, it would be taken for one.
    /// Returns how many frames it made.
    fn hand_over(
        &self,
        frame: Vec<u8>,
        offload: Offload,
        each: &mut impl FnMut(Vec<u8>, Offload),
    ) -> usize {
        let is_cut =
            |plan: &Segmentation| plan.protocol == UDP && self.link_type == LINKTYPE_ETHERNET;
        let Some(plan) = offload.segmentation().filter(is_cut) else {
            each(frame, offload);
            return 1;
        };
        let datagrams = tunnel::datagrams(&frame, &plan).into_iter().flatten();
        datagrams.map(|datagram| each(datagram, Offload::default())).count()
    }

    pub fn readiness(&self) -> Readiness {
        Readiness { rings: self.rings.clone(), socket: None }
    }

    /// The frames so far that found no room, or not enough. Costs a system call for each ring.
    pub fn lost(&mut self) -> u64 {
        self.lost += self.rings.iter().map(Source::overflows).sum::<u64>();
        self.lost
    }

    /// A LINKTYPE number.
    pub fn link_type(&self) -> u32 {
        self.link_type
    }

    /// Settings of the interface that the operator should change, each with its cure.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The frames that the rings already hold can still be received.
    pub fn stop_accepting(&mut self) {
        self.lost();
        // SAFETY: only the receiver takes from its rings, and it is borrowed exclusively.
        self.rings.iter().for_each(|ring| unsafe { ring.close() });
    }

    /// The same, but for frames of one kind. It is for a [`crate::Link`].
    pub fn accept_only(&self, ether_type: u16) {
        let filter = steer::accept_incoming_of(ether_type);
        self.rings.iter().for_each(|ring| ring.narrow(&filter));
    }
}

/// Makes the sockets share the interface's frames. They are left accepting none, since a socket
/// sees every frame between being bound and joining the group.
fn group(sockets: &[Socket], interface: &Interface, sees_outgoing: bool) -> io::Result<()> {
    // Saves a copy of each frame sent. Older kernels ignore the flag, and leave it to the filter.
    const IGNORE_OUTGOING: u32 = 0x4000;
    let mode = libc::PACKET_FANOUT_CBPF | if sees_outgoing { 0 } else { IGNORE_OUTGOING };
    let mut group = (mode | libc::PACKET_FANOUT_FLAG_UNIQUEID) << 16;
    for socket in sockets {
        socket.set_filter(&steer::accept_none())?;
        socket.bind(interface.index, libc::ETH_P_ALL as u16)?;
        socket.set(libc::PACKET_FANOUT, group)?;
        let [joined] = socket.get::<u32, 1>(SOL_PACKET, libc::PACKET_FANOUT)?;
        group = mode << 16 | joined & 0xffff;
    }
    let steering = steer::ring_of_flow(interface.link_header_len());
    sockets[0].set_program(SOL_PACKET, libc::PACKET_FANOUT_DATA, &steering)?;
    sockets[0].make_promiscuous(interface.index)
}
