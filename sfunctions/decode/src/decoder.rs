//! Takes a frame apart, one IP layer after the other.

use pass_counters::Tally;
use pass_protocol::Port;
use pass_protocol::tables::TenantId;

use crate::datagram::{Arrival, Datagram};
use crate::defrag::Defrag;
use crate::ip::{self, Fragment};
use crate::link::{self, Header};
use crate::packet::{Packet, Segment, Time, Transport, Tuple, protocol};
use crate::skip::{Skip, Stop};
use crate::{Config, Frame, Outcome, transport, tunnel};

/// Tunnels around one packet, and also datagrams rebuilt from one frame.
const MAX_NESTING: u8 = 8;
const MAX_UNKNOWN_LINKS: usize = 64;

/// Bytes that should hold one IP packet, behind any link headers.
#[derive(Clone, Copy)]
struct Layer {
    header: Header,
    at: usize,
    end: usize,
    /// Bytes that followed `end` on the wire.
    missing: usize,
    segment: Segment,
    realm: TenantId,
    rebuilt: bool,
    depth: u8,
}

/// Whose packet it is by its own addresses: zero for the operator's, and `None` if there are no tenants.
pub type Tenancy<'a> = dyn Fn(&Packet) -> Option<TenantId> + 'a;

/// What is left to do after a layer.
enum Inside {
    Nothing,
    /// A payload that may be a tunnel.
    Payload,
    Fragment(Fragment),
}

/// Holds fragments between frames, so one decoder must see all the frames of an input, in order.
pub struct Decoder {
    config: Config,
    ingress: Option<Port>,
    defrag: Defrag,
    skipped: Tally<Skip>,
    unknown_links: Vec<u32>,
}

impl Decoder {
    pub fn new(config: Config) -> Self {
        let (ingress, defrag, skipped, unknown_links) = Default::default();
        Self { config, ingress, defrag, skipped, unknown_links }
    }

    /// Sets [`Config::inline`] and the port for the frames that follow. A datagram that crosses the
    /// device twice is put together once for each port.
    #[inline]
    pub fn set_path(&mut self, inline: bool, ingress: Option<Port>) {
        (self.config.inline, self.ingress) = (inline, ingress);
    }

    /// Forgets a fragment that was just decoded and then dropped, if its datagram has no other.
    pub fn withdraw(&mut self, fragment: &Packet, bytes: &[u8]) {
        if let Some(id) = fragment.fragment_id(bytes) {
            self.defrag.withdraw(&Packet { ingress: self.ingress, ..*fragment }, id);
        }
    }

    /// Gives up the datagrams that have timed out, without waiting for another fragment.
    pub fn expire(&mut self, now: Time) {
        self.defrag.expire(now.saturating_sub(self.config.fragment_timeout), &mut self.skipped);
    }

    /// Appends the packets of `frame`, which lies in `bytes`, to `out`, and any datagram that it
    /// completes to `rebuilt`. Whatever the outcome, the layers that did parse are appended.
    #[inline]
    pub fn decode(
        &mut self,
        bytes: &[u8],
        frame: &Frame,
        rebuilt: &mut Vec<u8>,
        out: &mut Vec<Packet>,
    ) -> Outcome {
        self.decode_among(&|_| None, bytes, frame, rebuilt, out)
    }

    /// The same, with each tenant's fragments and tunnels kept apart from the others'.
    pub fn decode_among(
        &mut self,
        tenancy: &Tenancy,
        bytes: &[u8],
        frame: &Frame,
        rebuilt: &mut Vec<u8>,
        out: &mut Vec<Packet>,
    ) -> Outcome {
        let Some(header) = Header::of_link(frame.link) else {
            return self.unknown_link(frame.link);
        };
        let layer = Layer {
            header,
            at: frame.at as usize,
            end: frame.at as usize + frame.len as usize,
            missing: frame.wire_len.saturating_sub(frame.len) as usize,
            segment: Segment::default(),
            realm: 0,
            rebuilt: false,
            depth: 0,
        };
        let first = out.len();
        let parsed = parse(bytes, &layer, frame, out);
        let packet = out.get(first);
        let cut_header = layer.missing > 0 && matches!(parsed, Err(Stop::Short));
        if packet.map_or(cut_header, |packet| packet.missing > 0) {
            self.skipped.add(Skip::Truncated, 1);
        }
        match (parsed, packet) {
            (Ok(Inside::Nothing), _) => Outcome::Decoded,
            (Err(Stop::NotIp), _) => self.count(Skip::NotIp, Outcome::NotIp),
            (Err(Stop::LinkControl), _) => self.count(Skip::NotIp, Outcome::LinkControl),
            (Err(_), None) if cut_header => Outcome::Malformed,
            (Err(stop), packet) => self.stopped(stop, packet.is_some_and(|it| it.missing > 0)),
            (Ok(inside), _) => self.descend((inside, tenancy), bytes, frame, rebuilt, out),
        }
    }

    /// Ends the input: the fragments that still wait are counted and forgotten.
    pub fn finish(&mut self) {
        self.defrag.finish(&mut self.skipped);
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.skipped
    }

    /// The unsupported link types met, in order of appearance. [`crate::link_name`] names them.
    pub fn unknown_links(&self) -> &[u32] {
        &self.unknown_links
    }

    /// Follows tunnels and fragments inwards from the last packet in `out`.
    #[inline(never)]
    fn descend(
        &mut self,
        (mut inside, tenancy): (Inside, &Tenancy),
        bytes: &[u8],
        frame: &Frame,
        rebuilt: &mut Vec<u8>,
        out: &mut Vec<Packet>,
    ) -> Outcome {
        let (mut conflict, mut datagrams, first, ingress) = (false, 0, out.len() - 1, self.ingress);
        let outcome = loop {
            let last = out.len() - 1;
            let outer = Packet { ingress: self.ingress, ..out[last] };
            let source = if outer.rebuilt { rebuilt.as_slice() } else { bytes };
            // A packet in a tunnel has the tunnel's tenant, if there is one.
            let tenant = || {
                let layers = out[first..].iter().map(|it| tenancy(&Packet { ingress, ..*it }));
                layers.reduce(|outer, inner| outer.filter(|&it| it != 0).or(inner)).flatten()
            };
            let layer = match inside {
                Inside::Nothing => Ok(None),
                Inside::Payload => self.enter_tunnel(&outer, source, tenant),
                // Bytes that the capture lacks cannot be put together.
                Inside::Fragment(_) if outer.missing > 0 => Ok(None),
                Inside::Fragment(fragment) => {
                    let (header, data) =
                        (&source[outer.network_header()], &source[outer.payload()]);
                    let arrival = Arrival { fragment, ipv6: outer.tuple.ipv6, header, data };
                    if arrival.is_oversized() {
                        break self.stopped(Stop::Malformed, false);
                    }
                    // A drop is remembered for one datagram of a frame, the outer one. The inner
                    // one's fragment could come again in another, and complete it unseen.
                    let is_nested = self.config.inline && outer.rebuilt;
                    if is_nested && self.defrag.would_complete(&outer, &arrival) {
                        break self.count(Skip::TooDeep, Outcome::Malformed);
                    }
                    let piece = (&outer, &arrival, tenant());
                    let added = self.defrag.add(&self.config, piece, &mut self.skipped);
                    conflict |= added.conflict;
                    datagrams += 1;
                    added.complete.map(|whole| rebuild(&whole, &outer, rebuilt)).transpose()
                }
            };
            let layer = match layer {
                Ok(Some(layer)) => layer,
                Ok(None) => break Outcome::Decoded,
                Err(stop) => break self.stopped(stop, outer.missing > 0),
            };
            if layer.depth.max(datagrams) > MAX_NESTING {
                break self.count(Skip::TooDeep, Outcome::Malformed);
            }
            let parsed = parse(if layer.rebuilt { rebuilt } else { bytes }, &layer, frame, out);
            let found = out.len() > last + 1;
            out[last].carries_tunnel = found && !outer.fragment;
            inside = match parsed {
                Ok(inside) => inside,
                // Too short for a frame: ordinary UDP that happens to use a tunnel's port.
                Err(Stop::Short) if !found && outer.has_ports() => break Outcome::Decoded,
                Err(stop) => break self.stopped(stop, layer.missing > 0),
            };
        };
        if conflict { Outcome::FragmentConflict } else { outcome }
    }

    fn enter_tunnel(
        &self,
        outer: &Packet,
        source: &[u8],
        tenant: impl FnOnce() -> Option<TenantId>,
    ) -> Result<Option<Layer>, Stop> {
        let payload = outer.payload();
        Ok(tunnel::open(&self.config, outer, &source[payload.clone()])?.map(|tunnel| Layer {
            header: tunnel.inner,
            at: payload.start + tunnel.len,
            end: payload.end,
            missing: outer.missing as usize,
            segment: Segment { vni: tunnel.vni.unwrap_or(outer.segment.vni), ..outer.segment },
            realm: if tunnel.vni.is_some() { outer.tuple.realm } else { tenant().unwrap_or(0) },
            rebuilt: outer.rebuilt,
            depth: outer.depth + 1,
        }))
    }

    /// The outcome when parsing stops within a packet. If the capture `cut` that packet short,
    /// it has been counted already.
    fn stopped(&mut self, stop: Stop, cut: bool) -> Outcome {
        match stop {
            // A tunnel's own control traffic is inspected as the outer packet's payload.
            Stop::NotIp | Stop::LinkControl => Outcome::Decoded,
            Stop::Short if cut => Outcome::Decoded,
            Stop::Short | Stop::Malformed => self.count(Skip::Malformed, Outcome::Malformed),
        }
    }

    #[cold]
    fn unknown_link(&mut self, link: u32) -> Outcome {
        if self.unknown_links.len() < MAX_UNKNOWN_LINKS && !self.unknown_links.contains(&link) {
            self.unknown_links.push(link);
        }
        self.count(Skip::UnknownLink, Outcome::UnknownLink)
    }

    fn count(&mut self, skip: Skip, outcome: Outcome) -> Outcome {
        self.skipped.add(skip, 1);
        outcome
    }
}

/// Appends the layer's packet to `out` if its IP header is sound, even if its transport's is not.
#[inline(always)]
fn parse(
    source: &[u8],
    layer: &Layer,
    frame: &Frame,
    out: &mut Vec<Packet>,
) -> Result<Inside, Stop> {
    let bytes = source.get(layer.at..layer.end).ok_or(Stop::Short)?;
    let wire_len = bytes.len() + layer.missing;
    let network = link::locate(layer.header, bytes, layer.segment.vlans)?;
    let bytes = &bytes[network.at..];
    let ip = ip::parse(bytes, wire_len - network.at, network.ipv6)?;
    let (at, captured) = (layer.at + network.at, ip.len.min(bytes.len()));
    let (addresses, protocol) = (ip.addresses, ip.protocol);
    let index = out.len();
    out.push(Packet {
        tuple: Tuple { addresses, ports: [0; 2], protocol, ipv6: network.ipv6, realm: layer.realm },
        time: frame.time,
        segment: Segment { vlans: network.vlans, vni: layer.segment.vni },
        transport: Transport::Opaque,
        frame: frame.index,
        wire_len: wire_len as u32,
        network_at: at as u32,
        transport_at: (at + ip.header_len) as u32,
        payload_at: (at + ip.header_len) as u32,
        end: (at + captured) as u32,
        missing: (ip.len - captured) as u32,
        rebuilt: layer.rebuilt,
        fragment: ip.fragment.is_some(),
        depth: layer.depth,
        carries_tunnel: false,
        ingress: None,
        checksum_trusted: false,
        is_flowless: false,
    });
    if let Some(fragment) = ip.fragment {
        return Ok(Inside::Fragment(fragment));
    }
    transport::parse(&mut out[index], &bytes[ip.header_len..captured])?;
    Ok(if protocol == protocol::TCP { Inside::Nothing } else { Inside::Payload })
}

/// Appends the datagram that `last` completed to `rebuilt`.
fn rebuild(whole: &Datagram, last: &Packet, rebuilt: &mut Vec<u8>) -> Result<Layer, Stop> {
    let at = rebuilt.len();
    whole.rebuild(last.tuple.ipv6, rebuilt).ok_or(Stop::Malformed)?;
    Ok(Layer {
        header: Header::Ip,
        at,
        end: rebuilt.len(),
        missing: 0,
        segment: last.segment,
        realm: last.tuple.realm,
        rebuilt: true,
        depth: last.depth,
    })
}
