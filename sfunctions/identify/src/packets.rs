//! An opening as IPv4 packets, one for each turn.

use std::hash::{BuildHasher, RandomState};

use pass_decode::protocol::{TCP, UDP};
use pass_decode::tcp_flags::{ACK, PSH, SYN};

use crate::{LONGEST_TURN, Opening};

const IP_HEADER: usize = 20;
/// Zeros after the last packet, so that a dissector which reads a little too far finds the same each time.
const MARGIN: usize = 256;

#[derive(Default)]
pub(crate) struct Packets {
    bytes: Vec<u8>,
    lengths: Vec<u16>,
    /// These are by sender: the client, then the server.
    addresses: [u32; 2],
    ports: [u16; 2],
    next: [u32; 2],
}

pub(crate) fn of(opening: &Opening) -> Packets {
    // nDPI remembers addresses, and has lists of them. These are reserved, and new each time.
    let address = |end: u8| RandomState::new().hash_one(end) as u32 & !0x0800_0000 | 0xf000_0000;
    let addresses = [0, 1].map(address);
    let mut packets = Packets { addresses, ports: opening.ports, ..Packets::default() };
    if opening.is_tcp {
        for (sender, flags) in [(0, SYN), (1, SYN | ACK), (0, ACK)] {
            packets.add_segment(sender, flags, &[]);
        }
    }
    for (direction, bytes) in &opening.turns {
        let (sender, bytes) = (*direction as usize, &bytes[..bytes.len().min(LONGEST_TURN)]);
        if opening.is_tcp {
            packets.add_segment(sender, PSH | ACK, bytes);
        } else {
            let [high, low] = (8 + bytes.len() as u16).to_be_bytes();
            packets.add(sender, UDP, &[&[high, low, 0, 0], bytes]);
        }
    }
    packets.bytes.extend([0; MARGIN]);
    packets
}

impl Packets {
    /// The packets one after the other, and the length of each.
    pub fn parts(&self) -> (&[u8], &[u16]) {
        (&self.bytes, &self.lengths)
    }

    fn add_segment(&mut self, sender: usize, flags: u8, payload: &[u8]) {
        let [seq, ack] = [sender, 1 - sender].map(|end| self.next[end].to_be_bytes());
        self.next[sender] += payload.len() as u32 + u32::from(flags & SYN != 0);
        self.add(sender, TCP, &[&seq, &ack, &[0x50, flags, 0xff, 0xff, 0, 0, 0, 0], payload]);
    }

    /// `rest` is what follows the ports.
    fn add(&mut self, sender: usize, protocol: u8, rest: &[&[u8]]) {
        let len = (IP_HEADER + 4 + rest.iter().map(|part| part.len()).sum::<usize>()) as u16;
        let ([high, low], ends) = (len.to_be_bytes(), [sender, 1 - sender]);
        self.bytes.extend([0x45, 0, high, low, 0, 0, 0, 0, 64, protocol, 0, 0]);
        self.bytes.extend(ends.map(|end| self.addresses[end].to_be_bytes()).as_flattened());
        self.bytes.extend(ends.map(|end| self.ports[end].to_be_bytes()).as_flattened());
        rest.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.lengths.push(len);
    }
}
