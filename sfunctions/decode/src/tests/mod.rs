//! Frames go in through the public interface; this file holds what the tests share.

mod fragments;
mod headers;
mod hostile;
mod links;
mod tunnels;

use std::net::SocketAddr;

use crate::build::{self, Builder};
use crate::*;

const ETHERNET: u32 = LINKTYPE_ETHERNET;
const RAW: u32 = 101;
const MACS: [u8; 12] = [2; 12];
const HELLO: &[u8] = b"hello, and a few more words";

fn ends(ipv6: bool) -> (SocketAddr, SocketAddr) {
    let (client, server) = match ipv6 {
        false => ("10.0.0.1:40000", "10.0.0.2:80"),
        true => ("[2001:db8::1]:40000", "[2001:db8::2]:80"),
    };
    (client.parse().unwrap(), server.parse().unwrap())
}

fn tcp(ipv6: bool) -> Builder {
    let (client, server) = ends(ipv6);
    build::tcp(client, server).payload(HELLO)
}

fn udp(ipv6: bool, port: u16) -> Builder {
    let (client, server) = ends(ipv6);
    build::udp(client, SocketAddr::new(server.ip(), port)).payload(HELLO)
}

fn icmp(ipv6: bool, kind: u8) -> Builder {
    let (client, server) = ends(ipv6);
    build::icmp(server.ip(), client.ip(), kind, 0).payload(HELLO)
}

fn ip(ipv6: bool, protocol: u8, payload: &[&[u8]]) -> Builder {
    let (client, server) = ends(ipv6);
    build::ip(client.ip(), server.ip(), protocol).payload(payload.concat())
}

/// A decoder with one growing batch.
struct Bench {
    decoder: Decoder,
    bytes: Vec<u8>,
    rebuilt: Vec<u8>,
    packets: Vec<Packet>,
    time: Time,
}

impl Bench {
    fn new() -> Self {
        Self::with(Config::default())
    }

    fn with(config: Config) -> Self {
        let decoder = Decoder::new(config);
        // Neither buffer starts empty, so that an offset from the wrong base shows.
        Self { decoder, bytes: vec![0; 3], rebuilt: vec![0; 5], packets: vec![], time: 0 }
    }

    /// After one frame that must decode.
    #[track_caller]
    fn of(link: u32, frame: &[u8]) -> Self {
        let mut bench = Self::new();
        assert_eq!(bench.cut(link, frame, frame.len()), Outcome::Decoded, "{frame:02x?}");
        bench
    }

    fn send(&mut self, frame: &[u8]) -> Outcome {
        self.cut(ETHERNET, frame, frame.len())
    }

    /// Decodes a frame of which `len` bytes were captured.
    fn cut(&mut self, link: u32, frame: &[u8], len: usize) -> Outcome {
        let (at, wire_len) = (self.bytes.len() as u32, frame.len() as u32);
        self.bytes.extend(&frame[..len]);
        let frame = Frame { at, len: len as u32, wire_len, link, time: self.time, index: 0 };
        self.decoder.decode(&self.bytes, &frame, &mut self.rebuilt, &mut self.packets)
    }

    fn source(&self, packet: &Packet) -> &[u8] {
        if packet.rebuilt { &self.rebuilt } else { &self.bytes }
    }

    fn last(&self) -> Packet {
        *self.packets.last().unwrap()
    }

    /// Reads a field of the last packet.
    fn read<T>(&self, field: impl Fn(&Packet, &[u8]) -> T) -> T {
        field(&self.last(), self.source(&self.last()))
    }

    fn payload(&self) -> Vec<u8> {
        self.read(|packet, bytes| bytes[packet.payload()].to_vec())
    }

    fn skipped(&self, skip: Skip) -> u64 {
        self.decoder.skipped().get(skip)
    }
}
