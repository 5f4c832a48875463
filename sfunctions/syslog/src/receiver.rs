//! The way to a syslog daemon, which is opened when it is needed and again after an error.

use std::io::{self, ErrorKind, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::Duration;

use crate::Address;

const CONNECTING: Duration = Duration::from_secs(3);

enum Connection {
    Local(UnixDatagram),
    LocalStream(UnixStream),
    Udp(UdpSocket),
    Tcp(TcpStream),
}

pub(crate) struct Receiver {
    address: Address,
    connection: Option<Connection>,
}

pub(crate) struct Failure {
    pub error: io::Error,
    /// So it is no use to send it again.
    pub is_too_long: bool,
    /// UDP hears of a datagram's refusal only with the next.
    pub has_lost_earlier: bool,
}

impl Receiver {
    pub fn new(address: &Address) -> Self {
        Self { address: address.clone(), connection: None }
    }

    /// It waits for as long as the receiver does not read.
    pub fn send(&mut self, message: &str) -> Result<(), Failure> {
        // A daemon that has restarted is no error. UDP's errors are about a datagram, and are counted.
        let is_udp = matches!(self.address, Address::Udp(..));
        let was_open = self.connection.is_some();
        let sent = self.try_to_send(message);
        let sent =
            if sent.is_err() && was_open && !is_udp { self.try_to_send(message) } else { sent };
        sent.map_err(|error| {
            let is_too_long = error.raw_os_error() == Some(libc::EMSGSIZE);
            Failure {
                has_lost_earlier: is_udp
                    && was_open
                    && error.kind() == ErrorKind::ConnectionRefused,
                is_too_long,
                error,
            }
        })
    }

    fn try_to_send(&mut self, message: &str) -> io::Result<()> {
        let mut connection = self.connection.take().map_or_else(|| connect(&self.address), Ok)?;
        let line = || [message, "\n"].concat();
        match &mut connection {
            Connection::Local(socket) => socket.send(message.as_bytes()).map(drop),
            Connection::Udp(socket) => socket.send(message.as_bytes()).map(drop),
            Connection::LocalStream(stream) => stream.write_all(line().as_bytes()),
            Connection::Tcp(stream) => {
                ensure_open(stream).and_then(|()| stream.write_all(line().as_bytes()))
            }
        }?;
        self.connection = Some(connection);
        Ok(())
    }
}

fn connect(address: &Address) -> io::Result<Connection> {
    match address {
        Address::Local(path) => {
            let socket = UnixDatagram::unbound()?;
            match socket.connect(path) {
                Err(error) if error.raw_os_error() == Some(libc::EPROTOTYPE) => {
                    UnixStream::connect(path).map(Connection::LocalStream)
                }
                connected => connected.map(|()| Connection::Local(socket)),
            }
        }
        Address::Udp(host, port) => first_that_works(host, *port, |to| {
            let socket = match to {
                SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)),
                SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0)),
            }?;
            socket.connect(to).map(|()| Connection::Udp(socket))
        }),
        Address::Tcp(host, port) => first_that_works(host, *port, |to| {
            TcpStream::connect_timeout(&to, CONNECTING).map(Connection::Tcp)
        }),
    }
}

fn first_that_works(
    host: &str,
    port: u16,
    connect: impl Fn(SocketAddr) -> io::Result<Connection>,
) -> io::Result<Connection> {
    let none = Err(io::Error::other("the name has no address"));
    (host, port).to_socket_addrs()?.fold(none, |so_far, to| so_far.or_else(|_| connect(to)))
}

/// The first write after the peer has closed would succeed, and be lost.
fn ensure_open(stream: &TcpStream) -> io::Result<()> {
    stream.set_nonblocking(true)?;
    match stream.peek(&mut [0]) {
        Ok(0) => Err(ErrorKind::BrokenPipe.into()),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => stream.set_nonblocking(false),
    }
}
