//! Raw sockets for the resets and ICMP errors of `reject`, which bear another host's address.

use std::{io, mem};

use crate::socket::Socket;

pub(super) struct Injector {
    ipv4: Socket,
    /// `None` on a kernel without IPv6.
    ipv6: Option<Socket>,
}

impl Injector {
    pub fn open(mark: u32) -> io::Result<Self> {
        // Of this protocol, a socket sends whole IP packets and receives nothing.
        let open = |family| {
            let socket = Socket::of_protocol(family, libc::SOCK_RAW, libc::IPPROTO_RAW)?;
            socket.set_at(libc::SOL_SOCKET, libc::SO_MARK, mark).map(|()| socket)
        };
        let ipv6 = match open(libc::AF_INET6) {
            Err(error) if error.raw_os_error() == Some(libc::EAFNOSUPPORT) => None,
            opened => Some(opened?),
        };
        Ok(Self { ipv4: open(libc::AF_INET)?, ipv6 })
    }

    pub fn send(&self, packet: &[u8]) -> io::Result<()> {
        match (packet, &self.ipv6) {
            (&[0x40..=0x4f, _, ..], _) if packet.len() >= 20 => {
                // SAFETY: all zeros is a valid address.
                let mut to: libc::sockaddr_in = unsafe { mem::zeroed() };
                to.sin_family = libc::AF_INET as _;
                to.sin_addr.s_addr = u32::from_ne_bytes([16, 17, 18, 19].map(|at| packet[at]));
                self.ipv4.send_to(packet, &to)
            }
            (&[0x60..=0x6f, _, ..], Some(socket)) if packet.len() >= 40 => {
                // SAFETY: as above.
                let mut to: libc::sockaddr_in6 = unsafe { mem::zeroed() };
                to.sin6_family = libc::AF_INET6 as _;
                to.sin6_addr.s6_addr.copy_from_slice(&packet[24..40]);
                socket.send_to(packet, &to)
            }
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}
