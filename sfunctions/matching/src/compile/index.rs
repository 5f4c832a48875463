//! Which triggers are looked for in which traffic.
//!
//! Rules are split by transport, direction, protocol and buffer, so a byte meets one database.
//! Ports split only the triggers that are costly to look for: a good literal rarely hits, and is
//! cheaper in the common database than in a second pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_app::{Body, Field, Protocol, Protocols};
use pass_decode::{Direction, protocol};
use pass_rules::{Buffer, Carrier};
use pass_track::Source;

use super::guard::Guard;
use super::header::{AllGroups, Header};
use super::scanner::{AddressIndex, Direct, Lead, Literals, Scanner};
use super::trigger::{Search, Trigger};
use super::{Compiled, Kind};
use crate::search::{Needle, Probes};

/// A rule with more ports than this is looked for on all of them.
const MOST_PORTS: usize = 32;
/// So is one that finds this many more filed under ports than there are rules. Each takes kilobytes.
const SPARE_PORTS: usize = 4096;
/// The protocols that add at most such a part to the common rules share their database, which so
/// stays in the processor's cache.
const SMALL_ADDITION: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Transport {
    Tcp,
    Udp,
    Other,
}

impl Transport {
    pub fn of(number: u8) -> Self {
        match number {
            protocol::TCP => Self::Tcp,
            protocol::UDP => Self::Udp,
            _ => Self::Other,
        }
    }

    fn under(carrier: Carrier) -> Vec<Self> {
        match carrier {
            Carrier::Any | Carrier::Ipv4 | Carrier::Ipv6 => vec![Self::Tcp, Self::Udp, Self::Other],
            Carrier::Tcp => vec![Self::Tcp],
            Carrier::Udp => vec![Self::Udp],
            Carrier::Icmp => vec![Self::Other],
            Carrier::Number(number) => vec![Self::of(number)],
        }
    }
}

/// The payload rules of one transport and direction.
#[derive(Default)]
pub(crate) struct PayloadIndex {
    common: Scanner,
    /// The common rules and those of one protocol, for each protocol that has any.
    by_protocol: [Option<Box<Scanner>>; Protocol::ALL.len()],
    /// By source port, and by destination port.
    by_port: [ByPort; 2],
    /// Of all its rules that need no payload.
    pub bare: Vec<Guard>,
}

/// Most packets ask twice, so this is two loads and no hash.
#[derive(Default)]
struct ByPort {
    /// By a port's high byte: its page, counted from one. Empty if no port has a scanner.
    pages: Vec<u16>,
    /// By page, after an empty one, and low byte: the scanner, counted from one.
    places: Vec<[u32; 256]>,
    scanners: Vec<Scanner>,
}

impl ByPort {
    fn insert(&mut self, port: u16, scanner: Scanner) {
        let [high, low] = port.to_be_bytes().map(usize::from);
        self.pages.resize(256, 0);
        if self.pages[high] == 0 {
            self.places.resize(self.places.len().max(1) + 1, [0; _]);
            self.pages[high] = self.places.len() as u16 - 1;
        }
        self.scanners.push(scanner);
        self.places[usize::from(self.pages[high])][low] = self.scanners.len() as u32;
    }

    #[inline]
    fn get(&self, port: u16) -> Option<&Scanner> {
        let page = &self.places[usize::from(*self.pages.get(usize::from(port >> 8))?)];
        self.scanners.get((page[usize::from(port as u8)] as usize).wrapping_sub(1))
    }
}

impl PayloadIndex {
    /// Only the first has literals.
    #[inline(always)]
    pub fn scanners(&self, app: Option<Protocol>, ports: [u16; 2]) -> [Option<&Scanner>; 3] {
        let base = app.and_then(|app| self.by_protocol[app as usize].as_deref());
        let [from, to] = &self.by_port;
        [Some(base.unwrap_or(&self.common)), from.get(ports[0]), to.get(ports[1])]
    }
}

/// The message rules of one protocol and direction.
#[derive(Default)]
pub(crate) struct MessageIndex {
    /// By field.
    fields: Vec<Option<Box<FieldIndex>>>,
    /// By [`Source`].
    pub texts: [Scanner; 3],
    pub always: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct FieldIndex {
    pub literals: Option<Arc<Literals>>,
    pub probes: Probes<Lead>,
    /// The rules that it triggers by being there: it is an event or a frame.
    pub occasions: Vec<u32>,
}

impl MessageIndex {
    #[inline]
    pub fn field(&self, field: Field) -> Option<&FieldIndex> {
        self.fields.get(field.index())?.as_deref()
    }

    fn field_mut(&mut self, field: Field) -> &mut FieldIndex {
        self.fields.resize_with(self.fields.len().max(field.index() + 1), || None);
        self.fields[field.index()].get_or_insert_default()
    }
}

#[derive(Default)]
pub(crate) struct Index {
    payloads: [[PayloadIndex; 2]; 3],
    messages: [[Option<Box<MessageIndex>>; 2]; Protocol::ALL.len()],
    /// By IP version, then source and destination.
    pub addresses: [[AddressIndex; 2]; 2],
}

impl Index {
    pub fn payload(&self, transport: Transport, direction: Direction) -> &PayloadIndex {
        &self.payloads[transport as usize][direction as usize]
    }

    pub fn message(&self, protocol: Protocol, direction: Direction) -> Option<&MessageIndex> {
        self.messages[protocol as usize][direction as usize].as_deref()
    }
}

type Entry = (u32, Option<Trigger>);

pub(crate) struct Builder<'a> {
    pub rules: &'a [Compiled],
    pub headers: &'a [Header],
    /// Each trigger, with its rule.
    pub entries: &'a [Entry],
    pub groups: &'a AllGroups,
    /// The literals of each database that the index refers to.
    pub databases: Vec<Vec<Needle>>,
}

fn literal_of((_, trigger): &Entry) -> Option<&Needle> {
    match &trigger.as_ref()?.search {
        Search::Bulk { literal, .. } => Some(literal),
        _ => None,
    }
}

/// Few rules are for one version of HTTP alone. Filing them under both lets the versions share
/// their databases, and a rule's header is checked in any case.
fn with_both_https(protocols: Protocols) -> Protocols {
    let both = Protocols::of(&[Protocol::Http, Protocol::Http2]);
    if protocols.shared_with(both).is_some() { protocols.union(both) } else { protocols }
}

impl<'a> Builder<'a> {
    pub fn build(&mut self) -> Index {
        let mut index = Index::default();
        let mut payloads = BTreeMap::<_, Vec<&Entry>>::new();
        let mut messages = BTreeMap::<_, Vec<&Entry>>::new();
        for entry in self.entries {
            if self.file_by_address(entry, &mut index) {
                continue;
            }
            let header = self.header_of(entry);
            for direction in Direction::BOTH {
                if header.direction.is_some_and(|only| only != direction) {
                    continue;
                }
                if let (Kind::Message, Some(apps)) = (header.kind, header.app.map(with_both_https))
                {
                    for app in apps.iter() {
                        messages.entry((app, direction)).or_default().push(entry);
                    }
                }
                // A body that is sent as it is gets scanned once, as part of its stream.
                let in_text = self.buffer_of(entry).and_then(source_of).is_some();
                let is_streamed = in_text && literal_of(entry).is_some();
                let guard = Guard::of(&self.rules[entry.0 as usize]);
                for transport in
                    Transport::under(header.carrier).into_iter().filter(|&it| guard.may_meet(it))
                {
                    if header.kind != Kind::Message || (is_streamed && transport == Transport::Tcp)
                    {
                        payloads.entry((transport, direction)).or_default().push(entry);
                    }
                }
            }
        }
        for ((transport, direction), entries) in payloads {
            index.payloads[transport as usize][direction as usize] =
                self.payloads(&entries, transport);
        }
        for ((app, direction), entries) in messages {
            index.messages[app as usize][direction as usize] =
                Some(Box::new(self.messages(&entries)));
        }
        index.addresses.iter_mut().flatten().for_each(AddressIndex::finish);
        index
    }

    fn header_of(&self, (rule, _): &Entry) -> &'a Header {
        &self.headers[*rule as usize]
    }

    fn buffer_of(&self, (rule, trigger): &Entry) -> Option<Buffer> {
        Some(self.rules[*rule as usize].programs[trigger.as_ref()?.program].buffer)
    }

    /// Files a packet rule that has no trigger under the addresses that it lists, if it lists any.
    fn file_by_address(&self, entry: &Entry, index: &mut Index) -> bool {
        let ((rule, trigger), header) = (entry, self.header_of(entry));
        if header.kind != Kind::Packet || trigger.is_some() {
            return false;
        }
        let listed = (0..2).find_map(|end| {
            let set = self.groups.addresses.fixed(header.addresses[end])?;
            let mut ranges = set.ranges(false).iter().chain(set.ranges(true));
            ranges.all(|(first, last)| last - first < AddressIndex::WIDEST).then_some((end, set))
        });
        let Some((end, set)) = listed else { return false };
        for ipv6 in [false, true] {
            index.addresses[usize::from(ipv6)][end].add(*rule, set.ranges(ipv6));
            if header.bidirectional {
                index.addresses[usize::from(ipv6)][1 - end].add(*rule, set.ranges(ipv6));
            }
        }
        true
    }

    /// The end at which a costly rule names a few ports, and those ports.
    fn few_ports(&self, entry: &Entry, transport: Transport) -> Option<(usize, Vec<u16>)> {
        let header = self.header_of(entry);
        let leaves_ports = header.bidirectional || header.services != Protocols::NONE;
        if leaves_ports || transport == Transport::Other || literal_of(entry).is_some() {
            return None;
        }
        [1, 0].into_iter().find_map(|end| {
            let ranges = self.groups.ports.fixed(header.ports[end])?.ranges().iter();
            let ports: Vec<u16> =
                ranges.flat_map(|&(from, to)| from..=to).take(MOST_PORTS + 1).collect();
            (ports.len() <= MOST_PORTS).then_some((end, ports))
        })
    }

    fn payloads(&mut self, entries: &[&Entry], transport: Transport) -> PayloadIndex {
        let (mut index, mut general) = (PayloadIndex::default(), Vec::new());
        let mut by_port = BTreeMap::<_, Vec<&Entry>>::new();
        let mut room = SPARE_PORTS + entries.len();
        for &entry in entries {
            match self.few_ports(entry, transport).filter(|(_, ports)| ports.len() <= room) {
                Some((end, ports)) => {
                    room -= ports.len();
                    ports
                        .into_iter()
                        .for_each(|port| by_port.entry((end, port)).or_default().push(entry));
                }
                None => general.push((entry, self.header_of(entry).app.map(with_both_https))),
            }
        }
        let serving = |app: Option<Protocol>| -> Vec<&Entry> {
            general
                .iter()
                .filter(|(_, only)| {
                    only.is_none_or(|only| app.is_some_and(|app| only.contains(app)))
                })
                .map(|&(entry, _)| entry)
                .collect()
        };
        let streamed = transport == Transport::Tcp;
        let is_carried = |app: &Protocol| match transport {
            Transport::Tcp => app.runs_over_tcp(),
            Transport::Udp => app.runs_over_udp(),
            Transport::Other => false,
        };
        let common = serving(None);
        let apps =
            Protocol::ALL.into_iter().filter(is_carried).map(|app| (app, serving(Some(app))));
        let (small, large): (Vec<_>, Vec<_>) =
            apps.filter(|(_, entries)| entries.len() > common.len()).partition(|(_, entries)| {
                entries.len() - common.len() <= common.len() / SMALL_ADDITION
            });
        let mut shared: Vec<&Entry> =
            small.iter().flat_map(|(_, entries)| entries).copied().collect();
        shared.extend(&common);
        let shared = self.literals(&shared);
        index.common = Scanner { literals: shared.clone(), ..self.shortlists(&common, streamed) };
        for (app, entries) in small {
            let scanner =
                Scanner { literals: shared.clone(), ..self.shortlists(&entries, streamed) };
            index.by_protocol[app as usize] = Some(Box::new(scanner));
        }
        for (app, entries) in large {
            index.by_protocol[app as usize] = Some(Box::new(self.scanner(&entries, streamed)));
        }
        for ((end, port), entries) in by_port {
            index.by_port[end].insert(port, self.scanner(&entries, streamed));
        }
        let mut seen = HashSet::default();
        for (rule, _) in entries {
            let guard = Guard::of(&self.rules[*rule as usize]);
            if !guard.needs_payload() && seen.insert(guard) {
                index.bare.push(guard);
            }
        }
        index
    }

    fn messages(&mut self, entries: &[&Entry]) -> MessageIndex {
        let mut by_buffer = HashMap::<_, Vec<&Entry>>::default();
        for &entry in entries {
            // Scripts lie in the request body's text.
            let buffer = self.buffer_of(entry).map(|buffer| match buffer {
                Buffer::Body(Body::Script) => Buffer::Body(Body::Request),
                buffer => buffer,
            });
            if buffer != Some(Buffer::Payload) || literal_of(entry).is_none() {
                by_buffer.entry(buffer).or_default().push(entry);
            }
        }
        let on = |buffer| by_buffer.get(&buffer).map_or(&[][..], Vec::as_slice);
        let texts = [Buffer::Payload, Buffer::Body(Body::Request), Buffer::Body(Body::File)];
        let texts = texts.map(|buffer| self.scanner(on(Some(buffer)), true));
        let mut index = MessageIndex { texts, ..MessageIndex::default() };
        for &&(rule, _) in on(None) {
            match self.rules[rule as usize].occasion() {
                Some(field) => index.field_mut(field).occasions.push(rule),
                None => index.always.push(rule),
            }
        }
        for &field in Field::ALL {
            if let Some(entries) = by_buffer.get(&Some(Buffer::Field(field))) {
                let Scanner { literals, streams, .. } = self.scanner(entries, true);
                let index = index.field_mut(field);
                (index.literals, index.probes) = (literals, streams.probes);
            }
        }
        index
    }

    fn lead_of(&self, &(rule, ref trigger): &Entry) -> Lead {
        let Some(trigger) = trigger else { return Lead { rule, ..Lead::default() } };
        let program = &self.rules[rule as usize].programs[trigger.program];
        Lead {
            rule,
            rest: if let Search::Bulk { rest, .. } = trigger.search { rest } else { 0 },
            program: trigger.program as u16,
            op: trigger.op.try_into().ok().filter(|_| program.has_neighbours(trigger.op)),
        }
    }

    fn scanner(&mut self, entries: &[&Entry], streamed: bool) -> Scanner {
        Scanner { literals: self.literals(entries), ..self.shortlists(entries, streamed) }
    }

    fn shortlists(&self, entries: &[&Entry], streamed: bool) -> Scanner {
        let (mut scanner, mut direct) = (Scanner::default(), [Vec::new(), Vec::new()]);
        for entry @ (id, trigger) in entries {
            let (rule, lead) = (&self.rules[*id as usize], self.lead_of(entry));
            let is_packet_rule = rule.kind == Kind::Packet || !streamed;
            let list = if is_packet_rule { &mut scanner.packets } else { &mut scanner.streams };
            let watch = match trigger.as_ref().map(|trigger| &trigger.search) {
                Some(Search::Bulk { .. }) => continue,
                Some(Search::Probe(needle, offsets)) => {
                    list.probes.add(lead, needle, offsets.clone());
                    continue;
                }
                Some(Search::Watch(needle)) => Some(needle.clone()),
                None => None,
            };
            direct[usize::from(is_packet_rule)].push((Guard::of(rule), Direct { lead, watch }));
        }
        let [on_streams, on_packets] = direct;
        scanner.streams.add_direct(on_streams);
        scanner.packets.add_direct(on_packets);
        scanner.packets.gather_watches();
        scanner
    }

    fn literals(&mut self, entries: &[&Entry]) -> Option<Arc<Literals>> {
        // Sorted, so that the same literals in any order of rules make the same database.
        let mut pairs: Vec<_> = entries
            .iter()
            .filter_map(|entry| Some((literal_of(entry)?, self.lead_of(entry))))
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        let longest = pairs.iter().map(|(literal, _)| literal.len()).max()?;
        let (mut literals, mut bounds) = (Vec::new(), vec![0]);
        for users in pairs.chunk_by(|a, b| a.0 == b.0) {
            literals.push(users[0].0.clone());
            bounds.push(bounds[bounds.len() - 1] + users.len() as u32);
        }
        let database =
            self.databases.iter().position(|known| *known == literals).unwrap_or_else(|| {
                self.databases.push(literals);
                self.databases.len() - 1
            });
        Some(Arc::new(Literals {
            database,

            longest,
            bounds,
            leads: pairs.iter().map(|pair| pair.1).collect(),
        }))
    }
}

/// The text of a message that holds `buffer`, if it arrives in pieces.
pub(crate) fn source_of(buffer: Buffer) -> Option<Source> {
    match buffer {
        Buffer::Payload => Some(Source::Raw),
        Buffer::Body(body) => Some(body.into()),
        Buffer::Header(_) | Buffer::Field(_) | Buffer::File(_) => None,
    }
}
