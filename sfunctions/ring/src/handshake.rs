//! The two messages on the socket. After them it only shows that both ends are alive.

use std::ffi::OsStr;
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use crate::codec::{PREFIX, checked_length, decode};
use crate::message::{Greeting, Hello, LONGEST_GREETING, VERSION};
use crate::{Descriptors, Message, violation};

pub const SOCKET_VARIABLE: &str = "PASS_FUNCTION_SOCKET";
pub const NAME_VARIABLE: &str = "PASS_FUNCTION_NAME";

const DESCRIPTORS: usize = 4;
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(DESCRIPTORS));

/// A path, or `@name` for an abstract socket.
pub fn address(text: &OsStr) -> io::Result<SocketAddr> {
    match text.as_bytes() {
        [b'@', name @ ..] => SocketAddr::from_abstract_name(name),
        _ => SocketAddr::from_pathname(text),
    }
}

/// The user who connected, and the process, unless it is in a namespace out of sight.
pub fn peer(socket: &UnixStream) -> io::Result<(u32, Option<u32>)> {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
    let (to, mut size) = ((&raw mut peer).cast(), size_of::<libc::ucred>() as libc::socklen_t);
    // SAFETY: the kernel writes at most `size` bytes, and any bytes make a `ucred`.
    let result = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, to, &raw mut size)
    };
    if result != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((peer.uid, u32::try_from(peer.pid).ok().filter(|&pid| pid != 0)))
}

/// The function's part. Returns the arena and the rings.
pub fn introduce(socket: &UnixStream, hello: Hello) -> io::Result<(OwnedFd, Descriptors)> {
    // A host that refuses the peer has said why and hung up, which the read reports better.
    let sent = send(socket, &Greeting::Hello(hello), &[]);
    let (greeting, descriptors) = receive(socket)?;
    match (greeting, <[OwnedFd; DESCRIPTORS]>::try_from(descriptors)) {
        (Greeting::Welcome(VERSION), Ok([arena, rings, host, function])) => {
            sent.map(|()| (arena, Descriptors { rings, bells: [host, function] }))
        }
        (Greeting::Refused(why), _) => Err(io::Error::other(format!("the engine refuses: {why}"))),
        _ => Err(violation("the engine's welcome is malformed")),
    }
}

pub fn hear_hello(socket: &UnixStream) -> io::Result<Hello> {
    match receive(socket)?.0 {
        Greeting::Hello(hello) if hello.version >= VERSION => Ok(hello),
        _ => Err(violation("the first message is not a hello")),
    }
}

pub fn welcome(socket: &UnixStream, arena: BorrowedFd, shared: &Descriptors) -> io::Result<()> {
    let Descriptors { rings, bells: [host, function] } = shared;
    let descriptors = [arena, rings.as_fd(), host.as_fd(), function.as_fd()];
    send(socket, &Greeting::Welcome(VERSION), &descriptors)
}

pub fn refuse(socket: &UnixStream, why: &str) -> io::Result<()> {
    send(socket, &Greeting::Refused(why.into()), &[])
}

fn send(socket: &UnixStream, greeting: &Greeting, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut bytes = Vec::new();
    greeting.encode(&mut bytes);
    let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let parts = [IoSlice::new(rest)];
        let sent = retry_on_intr(|| sendmsg(socket, &parts, &mut control, SendFlags::NOSIGNAL))?;
        rest = &rest[sent..];
        control.clear();
    }
    Ok(())
}

fn receive(mut socket: &UnixStream) -> io::Result<(Greeting, Vec<OwnedFd>)> {
    let (mut prefix, mut space) = ([0; PREFIX], [MaybeUninit::uninit(); CONTROL_BYTES]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let first = retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut prefix)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            descriptors.extend(rights);
        }
    }
    socket.read_exact(&mut prefix[first.bytes..])?;
    let mut body = vec![0; checked_length(prefix, LONGEST_GREETING)?];
    socket.read_exact(&mut body)?;
    Ok((decode(&body)?, descriptors))
}
