//! A rule's conditions on one packet's headers and on its flow.

use pass_decode::{Packet, SECOND, Transport, protocol};
use pass_rules::{HeaderBuffer, PacketCheck, PacketNumber, Rule, StreamSide};
use pass_track::{App, Payload, Step};

/// A step with its packet, and the bytes that the packet's offsets point into.
#[derive(Clone, Copy)]
pub(crate) struct Moment<'a> {
    pub step: &'a Step,
    pub packet: &'a Packet,
    pub bytes: &'a [u8],
}

impl<'a> Moment<'a> {
    pub fn of(work: &'a pass_track::Work, step: u32) -> Self {
        let step = &work.steps[step as usize];
        let packet = work.packet_of(step);
        Self { step, packet, bytes: work.bytes_of(packet) }
    }

    pub fn payload(&self) -> &'a [u8] {
        &self.bytes[self.packet.payload()]
    }

    /// Only what follows a transport header counts.
    pub fn dsize(&self) -> u32 {
        if self.packet.transport == Transport::Opaque {
            0
        } else {
            self.packet.payload().len() as u32
        }
    }

    pub fn satisfies(&self, rule: &Rule) -> bool {
        // A stream takes the bytes of a SYN only where a server would read them at once.
        let established = self
            .step
            .flow
            .is_some_and(|flow| flow.established || self.step.payload == Payload::Streamed);
        rule.flow.established.is_none_or(|wanted| wanted == established)
            && rule.flow.rebuilt.is_none_or(|wanted| wanted == self.packet.rebuilt)
            && rule.checks.iter().all(|check| self.passes(check) == Some(true))
    }

    /// `None` if the packet has nothing to check.
    fn passes(&self, check: &PacketCheck) -> Option<bool> {
        let Self { packet, bytes, .. } = *self;
        Some(match *check {
            // As in Suricata, "any size but this" still asks for a payload.
            PacketCheck::Number(PacketNumber::Dsize, size) if size.negated && self.dsize() == 0 => {
                false
            }
            PacketCheck::Number(number, comparison) => comparison.holds(self.number(number)?),
            PacketCheck::TcpFlags(wanted) => {
                matches!(packet.transport, Transport::Tcp { flags, .. } if wanted.holds(flags))
            }
            PacketCheck::FragBits(wanted) => wanted.holds(packet.frag_bits(self.header_bytes()?)?),
            PacketCheck::IpOption(option) => {
                packet.has_ip_option(self.header_bytes().map(|_| bytes)?, option)
            }
            PacketCheck::SameIp => packet.tuple.addresses[0] == packet.tuple.addresses[1],
            PacketCheck::StreamSize(side, size) => {
                let flow = self.step.flow?;
                // Sizes are in sequence numbers, of which the SYN takes one.
                let holds = flow.streamed?.map(|bytes| size.holds(bytes + 1));
                let (client, server) = (holds[flow.client()], holds[1 - flow.client()]);
                match side {
                    StreamSide::Client => client,
                    StreamSide::Server => server,
                    StreamSide::Both => client && server,
                    StreamSide::Either => client || server,
                }
            }
            PacketCheck::DecodeEvent(event) => event.shows_in(packet, self.header_bytes()?),
            PacketCheck::FlowEvent(event) => self.step.flow?.events.contains(event),
            PacketCheck::App { protocol, negated } => {
                let app = self.step.flow?.app;
                let is_named = match (app, protocol) {
                    (App::Undecided, _) => return None,
                    (App::Is(app), Some(named)) => named.contains(app),
                    _ => app == App::Unknown && protocol.is_none(),
                };
                is_named != negated
            }
        })
    }

    /// `None` for the stand-in of a flush, which has no headers.
    fn header_bytes(&self) -> Option<&'a [u8]> {
        (!self.packet.network_header().is_empty()).then_some(self.bytes)
    }

    pub fn number(&self, number: PacketNumber) -> Option<u64> {
        let packet = self.packet;
        Some(match (number, packet.transport) {
            (PacketNumber::IpProtocol, _) => packet.tuple.protocol.into(),
            (PacketNumber::FlowAge, _) => {
                packet.time.saturating_sub(self.step.flow?.started) / SECOND
            }
            (PacketNumber::Dsize, _) => self.dsize().into(),
            (PacketNumber::Ttl, _) => packet.ttl(self.header_bytes()?).into(),
            (PacketNumber::Tos, _) => packet.tos(self.header_bytes()?)?.into(),
            (PacketNumber::IpId, _) => packet.ip_id(self.header_bytes()?)?.into(),
            (PacketNumber::FragOffset, _) => packet.frag_offset(self.header_bytes()?)?.into(),
            (PacketNumber::TcpSeq, Transport::Tcp { seq, .. }) => seq.into(),
            (PacketNumber::TcpAck, Transport::Tcp { ack, .. }) => ack.into(),
            (PacketNumber::TcpWindow, Transport::Tcp { window, .. }) => window.into(),
            (PacketNumber::TcpMss, _) => packet.tcp_mss(self.header_bytes()?)?.into(),
            (PacketNumber::IcmpType, Transport::Icmp { kind, .. }) => kind.into(),
            (PacketNumber::IcmpCode, Transport::Icmp { code, .. }) => code.into(),
            (PacketNumber::IcmpId, _) => packet.icmp_id(self.header_bytes()?)?.into(),
            (PacketNumber::IcmpSeq, _) => packet.icmp_seq(self.header_bytes()?)?.into(),
            (PacketNumber::Icmpv6Mtu, _) => packet.icmpv6_mtu(self.header_bytes()?)?.into(),
            _ => return None,
        })
    }

    pub fn header(&self, header: HeaderBuffer) -> Option<&'a [u8]> {
        let (packet, bytes) = (self.packet, self.header_bytes()?);
        let (network, transport) =
            (&bytes[packet.network_header()], &bytes[packet.transport_header()]);
        let of = |number| {
            (packet.tuple.protocol == number && !transport.is_empty()).then_some(transport)
        };
        let (first_address, width) = if packet.tuple.ipv6 { (8, 16) } else { (12, 4) };
        match header {
            HeaderBuffer::Ipv4 => (!packet.tuple.ipv6).then_some(network),
            HeaderBuffer::Ipv6 => packet.tuple.ipv6.then_some(network),
            HeaderBuffer::Tcp => of(protocol::TCP),
            HeaderBuffer::Udp => of(protocol::UDP),
            HeaderBuffer::Icmpv4 => of(protocol::ICMP),
            HeaderBuffer::Icmpv6 => of(protocol::ICMPV6),
            HeaderBuffer::SourceAddress => network.get(first_address..first_address + width),
            HeaderBuffer::DestinationAddress => {
                network.get(first_address + width..first_address + 2 * width)
            }
        }
    }
}
