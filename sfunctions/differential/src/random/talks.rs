//! One conversation between an inside and an outside end.

use std::net::{IpAddr, SocketAddr};

use fastrand::Rng;
use pass_decode::build::{self, Builder};
use pass_decode::protocol::{SCTP, TCP};
use pass_protocol::Port;
use pass_soft::Expectation;

use super::tcp::Connection;
use super::{World, one_in, pick};

const ESP: u8 = 50;

#[derive(Clone)]
enum Kind {
    Tcp(Connection),
    Udp,
    Sctp,
    Opaque,
    /// The types of the client and of the server.
    Icmp([u8; 2]),
}

#[derive(Clone)]
pub(super) struct Talk {
    /// The client, and the server.
    ends: [SocketAddr; 2],
    client_port: Port,
    pub vlans: Vec<u16>,
    /// Its network, and its inside and its outside end.
    pub tunnel: Option<(u32, [IpAddr; 2])>,
    kind: Kind,
    /// Of any other than TCP.
    packets_left: usize,
    last: Option<(usize, Builder)>,
}

/// An inside and an outside address of one family.
fn addresses(rng: &mut Rng, world: &World) -> [IpAddr; 2] {
    let inside = pick(rng, &world.inside);
    let mut outside = world.outside.clone();
    outside.retain(|it| it.is_ipv6() == inside.is_ipv6());
    [inside, pick(rng, &outside)]
}

fn kind(rng: &mut Rng, ipv6: bool) -> Kind {
    let v4 = [[8, 0], [8, 0], [13, 14], [15, 16], [17, 18], [0, 8], [9, 10]];
    let v6 = [[128, 129], [128, 129], [135, 136], [133, 137], [129, 128], [130, 130], [100, 0]];
    match rng.u8(..20) {
        0..12 => Kind::Tcp(Connection::new(rng)),
        12..15 => Kind::Udp,
        15 => Kind::Sctp,
        16 => Kind::Opaque,
        _ => Kind::Icmp(pick(rng, if ipv6 { &v6 } else { &v4 })),
    }
}

impl Talk {
    pub fn new(rng: &mut Rng, world: &World) -> Self {
        let (addresses, client) = (addresses(rng, world), rng.usize(..2));
        let ports = [pick(rng, &[53, 80, 40000, 40001, 40002, 40003]), pick(rng, &world.ports)];
        let tags = pick(rng, &[0, 0, 0, 0, 1, 1, 2]);
        Self {
            ends: [0, 1].map(|end| SocketAddr::new(addresses[end ^ client], ports[end])),
            client_port: [Port::Inside, Port::Outside][client],
            vlans: (0..tags).map(|_| pick(rng, &[&world.vlans[..], &[0]].concat())).collect(),
            tunnel: one_in(rng, 6).then(|| (pick(rng, &world.vnis), self::addresses(rng, world))),
            kind: kind(rng, addresses[0].is_ipv6()),
            packets_left: rng.usize(1..8),
            last: None,
        }
    }

    fn turned(mut self) -> Self {
        self.ends.reverse();
        Self { client_port: self.client_port.other(), ..self }
    }

    /// Another on the same addresses and ports, which either end may open.
    pub fn again(&self, rng: &mut Rng) -> Self {
        let kind = match &self.kind {
            Kind::Tcp(_) => Kind::Tcp(Connection::new(rng)),
            other => other.clone(),
        };
        let again = Self { kind, packets_left: rng.usize(1..8), last: None, ..self.clone() };
        if one_in(rng, 4) { again.turned() } else { again }
    }

    /// The one that a pinhole is opened for.
    pub fn expected(&self, rng: &mut Rng, expected: Expectation) -> Self {
        let kind =
            if expected.protocol == TCP { Kind::Tcp(Connection::new(rng)) } else { Kind::Udp };
        let talk = Self { kind, packets_left: 4, last: None, ..self.clone() };
        let mut talk = if expected.server_listens { talk } else { talk.turned() };
        talk.ends[0].set_port(rng.u16(50000..50004));
        talk.ends[1].set_port(expected.server_port);
        talk
    }

    /// From the receiver of the last packet, to its sender or now and then to somebody else.
    fn error(&self, rng: &mut Rng, side: usize, quoted: &Builder) -> Builder {
        let [sender, receiver] = [side, 1 - side].map(|end| self.ends[end].ip());
        let (kinds, size) =
            if sender.is_ipv6() { ([1, 2, 3, 4], 56) } else { ([3, 5, 11, 12], 32) };
        let quote = quoted.ip();
        let to = if one_in(rng, 8) { receiver } else { sender };
        build::icmp(receiver, to, pick(rng, &kinds), 0).payload(&quote[..quote.len().min(size)])
    }

    fn packet(&mut self, rng: &mut Rng) -> Option<(usize, Builder)> {
        if let Kind::Tcp(connection) = &mut self.kind {
            return connection.next(rng, self.ends);
        }
        self.packets_left = self.packets_left.checked_sub(1)?;
        let side = if self.last.is_none() { usize::from(one_in(rng, 6)) } else { rng.usize(..2) };
        let (from, to, data) = (self.ends[side], self.ends[1 - side], vec![7; rng.usize(12..80)]);
        let packet = match self.kind {
            Kind::Sctp => {
                let ports = [from.port(), to.port()].map(u16::to_be_bytes).concat();
                build::ip(from.ip(), to.ip(), SCTP).payload([ports, data].concat())
            }
            Kind::Opaque => build::ip(from.ip(), to.ip(), ESP).payload(data),
            Kind::Icmp(kinds) => {
                build::icmp(from.ip(), to.ip(), kinds[side], one_in(rng, 9).into())
                    .ttl(pick(rng, &[255, 255, 64]))
                    .payload(&data[..pick(rng, &[4, 12])])
            }
            _ => build::udp(from, to).payload(data),
        };
        Some((side, packet))
    }

    /// `None` once it is over.
    pub fn next(&mut self, rng: &mut Rng) -> Option<(Port, Builder)> {
        let (side, packet) = match &self.last {
            Some((side, quoted)) if one_in(rng, 25) => (1 - side, self.error(rng, *side, quoted)),
            Some(last) if one_in(rng, 20) => last.clone(),
            _ => {
                self.last = Some(self.packet(rng)?);
                self.last.clone()?
            }
        };
        Some((if side == 0 { self.client_port } else { self.client_port.other() }, packet))
    }
}
