//! The system calls on a packet, XDP, netlink or raw socket.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{SOL_PACKET, SOL_SOCKET, c_int, sock_filter, socklen_t};

pub(crate) struct Socket(OwnedFd);

/// Of an option's value: any bits are valid.
pub(crate) trait Word: Copy + Default {}
impl Word for u32 {}
impl Word for u64 {}

pub(crate) fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl Socket {
    /// With protocol zero, a packet socket receives nothing until it is bound to another.
    pub fn new(family: c_int, kind: c_int) -> io::Result<Self> {
        Self::of_protocol(family, kind, 0)
    }

    pub fn of_protocol(family: c_int, kind: c_int, protocol: c_int) -> io::Result<Self> {
        // SAFETY: the call takes no pointer, and nothing else owns the descriptor that it returns.
        unsafe {
            let descriptor = checked(libc::socket(family, kind | libc::SOCK_CLOEXEC, protocol))?;
            Ok(Self(OwnedFd::from_raw_fd(descriptor)))
        }
    }

    pub fn raw(&self) -> c_int {
        self.0.as_raw_fd()
    }

    pub fn bind(&self, interface: c_int, protocol: u16) -> io::Result<()> {
        let address = libc::sockaddr_ll {
            sll_family: libc::AF_PACKET as u16,
            sll_protocol: protocol.to_be(),
            sll_ifindex: interface,
            sll_hatype: 0,
            sll_pkttype: 0,
            sll_halen: 0,
            sll_addr: [0; 8],
        };
        self.bind_to(&address)
    }

    pub fn bind_to<T>(&self, address: &T) -> io::Result<()> {
        let (address, size) = (std::ptr::from_ref(address).cast(), size_of::<T>() as socklen_t);
        // SAFETY: the address is readable for the size given.
        checked(unsafe { libc::bind(self.raw(), address, size) }).map(drop)
    }

    /// One datagram, without waiting. A netlink socket's goes to the kernel.
    pub fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let (start, len) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the bytes are readable for the length given.
        checked(unsafe { libc::send(self.raw(), start, len, libc::MSG_DONTWAIT) }).map(drop)
    }

    pub fn send_to<T>(&self, bytes: &[u8], address: &T) -> io::Result<()> {
        let (start, len, flags) = (bytes.as_ptr().cast(), bytes.len(), libc::MSG_DONTWAIT);
        let (address, size) = (std::ptr::from_ref(address).cast(), size_of::<T>() as socklen_t);
        // SAFETY: the bytes and the address are readable for the sizes given.
        checked(unsafe { libc::sendto(self.raw(), start, len, flags, address, size) }).map(drop)
    }

    pub fn is_readable(&self) -> bool {
        let mut watch = libc::pollfd { fd: self.raw(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the one entry is writable.
        unsafe { libc::poll(&mut watch, 1, 0) };
        watch.revents & libc::POLLIN != 0
    }

    /// Unlike the interface's flag, this ends with the socket, however the process ends.
    pub fn make_promiscuous(&self, interface: c_int) -> io::Result<()> {
        let membership = libc::packet_mreq {
            mr_ifindex: interface,
            mr_type: libc::PACKET_MR_PROMISC as u16,
            mr_alen: 0,
            mr_address: [0; 8],
        };
        self.set(libc::PACKET_ADD_MEMBERSHIP, membership)
    }

    pub fn set<T>(&self, name: c_int, value: T) -> io::Result<()> {
        self.set_at(SOL_PACKET, name, value)
    }

    pub fn set_at<T>(&self, level: c_int, name: c_int, value: T) -> io::Result<()> {
        let (value, size) = ((&raw const value).cast(), size_of::<T>() as socklen_t);
        // SAFETY: the value is readable for the size given, and the kernel writes nothing.
        checked(unsafe { libc::setsockopt(self.raw(), level, name, value, size) }).map(drop)
    }

    pub fn get<W: Word, const WORDS: usize>(
        &self,
        level: c_int,
        name: c_int,
    ) -> io::Result<[W; WORDS]> {
        let mut value = [W::default(); WORDS];
        let mut size = size_of_val(&value) as socklen_t;
        // SAFETY: the value is writable for the size given, and any bits make valid words.
        checked(unsafe {
            libc::getsockopt(self.raw(), level, name, value.as_mut_ptr().cast(), &mut size)
        })?;
        Ok(value)
    }

    pub fn set_program(&self, level: c_int, name: c_int, code: &[sock_filter]) -> io::Result<()> {
        let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_ptr().cast_mut() };
        self.set_at(level, name, program)
    }

    pub fn set_filter(&self, code: &[sock_filter]) -> io::Result<()> {
        self.set_program(SOL_SOCKET, libc::SO_ATTACH_FILTER, code)
    }

    /// The `forced` option needs CAP_NET_ADMIN; a sysctl silently caps the other.
    pub fn set_buffer(&self, forced: c_int, capped: c_int, bytes: usize) -> io::Result<()> {
        let set = |name| self.set_at(SOL_SOCKET, name, bytes as c_int);
        set(forced).or_else(|_| set(capped))
    }

    /// A link that went down leaves an error, which ends every `poll` until it has been read.
    pub fn clear_error(&self) {
        let _ = self.get::<u32, 1>(SOL_SOCKET, libc::SO_ERROR);
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
