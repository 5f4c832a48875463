//! Which flow each frame belongs to, whatever a policy makes of it: the soft target's innermost
//! packet, under tables that have the tenant's scope and allow everything.

use std::collections::HashMap;
use std::net::IpAddr;

use anyhow::{Result, anyhow, bail, ensure};
use pass_capture::{MIN_BUFFER, Record};
use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{Frame, Packet, Segment, Transport, Tuple};
use pass_protocol::tables::{Entry, Tables};
use pass_runtime::Runtime;
use pass_soft::{Arrival, Ruling};

use super::{Capture, Notes};

const MOST_PACKETS: usize = 2_000_000;
const MOST_FLOWS: usize = 250_000;

pub struct Flow {
    /// From the end that opened it.
    pub tuple: Tuple,
    pub segment: Segment,
    pub has_ports: bool,
    pub is_in_scope: bool,
    /// It is TCP and in scope, and its first packet is no SYN.
    pub is_midstream: bool,
    /// Counted from 1.
    pub first_packet: usize,
    pub packets: u64,
    pub bytes: u64,
    /// The sequence number of the SYN that opened it.
    opening: Option<u32>,
}

/// An address and a port.
pub type End = (IpAddr, u16);

/// The same for both directions.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    ends: [End; 2],
    vlans: [u16; 2],
    vni: u32,
    protocol: u8,
}

#[derive(Default)]
pub struct Census {
    /// In the order of their first packets.
    pub flows: Vec<Flow>,
    /// For each frame. One without IP has none, nor has a fragment that completes no datagram.
    pub flow_of: Vec<Option<u32>>,
    latest: HashMap<Key, u32>,
    latest_between: HashMap<[End; 2], u32>,
}

fn sorted([a, b]: [End; 2]) -> [End; 2] {
    [a.min(b), a.max(b)]
}

impl Census {
    pub fn take(
        runtime: &Runtime,
        tables: &Tables,
        capture: &Capture,
        notes: &mut Notes,
    ) -> Result<Self> {
        let entries = vec![Entry { priority: 1, ..Entry::default() }];
        let open = Tables { tenants: tables.tenants.clone(), entries, ..Tables::default() };
        let open = pass_soft::Tables::build(&open).map_err(|why| anyhow!(why))?;
        let (mut census, mut target, mut reader) =
            (Self::default(), runtime.target(), capture.open()?);
        let (mut buffer, mut records) = (vec![0; MIN_BUFFER], Vec::new());
        loop {
            match reader.fill(&mut buffer, &mut records) {
                Ok(_) if records.is_empty() => break,
                Ok(_) => {}
                Err(error) if error.is_cut_off() => {
                    notes.insert("The capture is cut off, and was read up to the cut.".into());
                    break;
                }
                Err(error) => bail!("{error}"),
            }
            for (index, &Record { at, len, wire_len, link, time }) in (0..).zip(&records) {
                let frame = Frame { at, len, wire_len, link, time, index };
                let arrival = Arrival { frame, ..Arrival::default() };
                let ruling =
                    target.judge(&open, &buffer, &arrival, &mut Vec::new(), &mut Vec::new());
                census.add(&ruling, wire_len);
            }
            ensure!(
                census.flow_of.len() <= MOST_PACKETS,
                "capture: it has over {MOST_PACKETS} packets"
            );
            ensure!(census.flows.len() <= MOST_FLOWS, "capture: it has over {MOST_FLOWS} flows");
        }
        ensure!(!census.flow_of.is_empty(), "capture: it has no packets");
        Ok(census)
    }

    /// For an alert that no packet has brought about.
    pub fn flow_between(&self, ends: [End; 2]) -> Option<u32> {
        self.latest_between.get(&sorted(ends)).copied()
    }

    fn add(&mut self, ruling: &Ruling, bytes: u32) {
        let packet = ruling.packet.filter(|packet| !packet.fragment);
        let index = packet.map(|packet| self.find(&packet, ruling.owner.tenant != 0));
        if let Some(flow) = index.map(|index| &mut self.flows[index as usize]) {
            (flow.packets, flow.bytes) = (flow.packets + 1, flow.bytes + u64::from(bytes));
        }
        self.flow_of.push(index);
    }

    fn find(&mut self, packet: &Packet, is_in_scope: bool) -> u32 {
        let Packet { tuple, segment, .. } = *packet;
        let port = |end: usize| if packet.has_ports() { tuple.ports[end] } else { 0 };
        let ends = sorted([0, 1].map(|end| (tuple.address(end), port(end))));
        let key = Key { ends, vlans: segment.vlans, vni: segment.vni, protocol: tuple.protocol };
        let flow = Flow::opened_by(packet, is_in_scope, self.flow_of.len() + 1);
        if let Some(&index) = self.latest.get(&key)
            && !flow.succeeds(&self.flows[index as usize])
        {
            return index;
        }
        let index = self.flows.len() as u32;
        self.flows.push(flow);
        self.latest.insert(key, index);
        if is_in_scope && matches!(packet.transport, Transport::Tcp { .. }) {
            self.latest_between.insert(ends, index);
        }
        index
    }
}

impl Flow {
    fn opened_by(packet: &Packet, is_in_scope: bool, first_packet: usize) -> Self {
        let tuple = packet.tuple;
        let (opening, is_midstream, is_from_server) = match packet.transport {
            Transport::Tcp { seq, flags, .. } if flags & (SYN | ACK) == SYN => {
                (Some(seq), false, false)
            }
            Transport::Tcp { flags, .. } => {
                (None, is_in_scope, flags & SYN != 0 || tuple.ports[0] < tuple.ports[1])
            }
            _ => (None, false, false),
        };
        Self {
            tuple: if is_from_server { tuple.reverse() } else { tuple },
            segment: packet.segment,
            has_ports: packet.has_ports(),
            is_in_scope,
            is_midstream,
            first_packet,
            packets: 0,
            bytes: 0,
            opening,
        }
    }

    /// A new connection on the same ports, and not a repeated SYN or a simultaneous open.
    fn succeeds(&self, earlier: &Self) -> bool {
        self.opening.is_some() && self.opening != earlier.opening && self.tuple == earlier.tuple
    }
}
