//! What track was given, in the terms by which the capacity planner reckons its cost.

use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{Packet, Transport};

use crate::{Payload, Step};

#[derive(Clone, Copy, Debug, Default)]
pub struct Inspected {
    tcp_syn: u64,
    tcp_later: u64,
    udp_first: u64,
    udp_later: u64,
    other: u64,
    /// Without those of TLS and SSH that were passed over.
    payload_bytes: u64,
    /// Requests and responses that a parser has framed.
    tcp_messages: u64,
    pub(crate) jobs: u64,
    /// Of bodies that do not stand in their stream as they are.
    pub(crate) decoded_bytes: u64,
}

impl Inspected {
    #[inline]
    pub(crate) fn count(&mut self, packet: &Packet, step: &Step, messages: u64) {
        let is_first = || step.flow.is_some_and(|flow| flow.packets[0] + flow.packets[1] == 1);
        *match packet.transport {
            Transport::Tcp { flags, .. } if flags & (SYN | ACK) == SYN => &mut self.tcp_syn,
            Transport::Tcp { .. } => &mut self.tcp_later,
            Transport::Udp if is_first() => &mut self.udp_first,
            Transport::Udp => &mut self.udp_later,
            _ => &mut self.other,
        } += 1;
        if matches!(packet.transport, Transport::Tcp { .. }) {
            self.tcp_messages += messages;
        }
        if step.payload != Payload::Encrypted {
            self.payload_bytes += packet.payload().len() as u64;
        }
    }

    pub fn by_name(&self) -> [(&'static str, u64); 9] {
        [
            ("tcp_syn", self.tcp_syn),
            ("tcp_later", self.tcp_later),
            ("udp_first", self.udp_first),
            ("udp_later", self.udp_later),
            ("other", self.other),
            ("payload_bytes", self.payload_bytes),
            ("tcp_messages", self.tcp_messages),
            ("jobs", self.jobs),
            ("decoded_bytes", self.decoded_bytes),
        ]
    }
}
