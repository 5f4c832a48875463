//! Takes a frame through the stages, and lets its layers' results make one ruling.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use pass_counters::Tally;
use pass_decode::{Decoder, Direction, Outcome, Packet, Time};
use pass_flow::FlowKey;
use pass_protocol::tables::Action;
use pass_protocol::wire::{self, Metadata};
use pass_protocol::{DropReason, Fid, Owner, Port};

use crate::flows::Flows;
use crate::layer::{Judged, Layer};
use crate::parse::{Role, key_of, parse, quoted};
use crate::scopes::{Crossing, Crossings, has_local_source};
use crate::tables::Posture;
use crate::{Arrival, Bound, Config, Foresight, Fragment, Ruling, Skip, Tables};

/// How many flows are checked for a timeout with each frame.
const SWEEP_PER_FRAME: usize = 4;

/// Holds flows and fragments, so one target must see all the frames of a device, in order.
pub struct Target {
    pub(crate) config: Config,
    pub(crate) flows: Flows,
    /// How many the latest tables have.
    pub(crate) tenants: usize,
    /// After this time there is no pinhole to look for.
    pub(crate) last_pinhole: Option<Time>,
    decoder: Decoder,
    pub(crate) grace_ends: Option<Time>,
    /// Of the entries that fail open, after the watchdog has stood in.
    pub(crate) open_grace_ends: Option<Time>,
    lanes: RandomState,
    /// Of the latest frame.
    packets: Vec<Packet>,
    judged: Vec<Judged>,
}

/// A frame that is decoded, and not yet judged.
pub struct Parsed {
    /// The datagrams that it completed.
    pub rebuilt: Vec<u8>,
    pub(crate) packets: Vec<Packet>,
    outcome: Outcome,
    arrival: Arrival,
}

impl Parsed {
    /// It ends in a fragment, which leaves its datagram again if it is dropped.
    pub fn may_be_withdrawn(&self) -> bool {
        self.packets.last().is_some_and(|packet| packet.fragment)
    }
}

/// The bytes of a batch, and the datagrams rebuilt from them.
#[derive(Clone, Copy)]
struct Bytes<'a> {
    captured: &'a [u8],
    rebuilt: &'a [u8],
}

impl<'a> Bytes<'a> {
    fn of(self, packet: &Packet) -> &'a [u8] {
        if packet.rebuilt { self.rebuilt } else { self.captured }
    }
}

impl Target {
    /// What a flow costs of [`Config::memory_cap`].
    pub const BYTES_PER_FLOW: usize = Flows::BYTES_PER_FLOW;

    pub fn new(config: Config) -> Self {
        Self {
            flows: Flows::new(config.memory_cap),
            tenants: 0,
            last_pinhole: None,
            decoder: Decoder::new(config.decode.clone()),
            grace_ends: None,
            open_grace_ends: None,
            lanes: RandomState::default(),
            packets: Vec::new(),
            judged: Vec::new(),
            config,
        }
    }

    /// Judges the frame, which lies in `bytes`. Appends any datagram that it completes to `rebuilt`,
    /// and the packets that payload halves are to see to `to_host`.
    ///
    /// A dropped frame sends nothing to the host, with one exception: on a capture whose tables only
    /// hand everything to the host, the layers that did parse of a damaged frame are still inspected.
    #[inline]
    pub fn judge(
        &mut self,
        tables: &Tables,
        bytes: &[u8],
        arrival: &Arrival,
        rebuilt: &mut Vec<u8>,
        to_host: &mut Vec<Bound>,
    ) -> Ruling {
        let outcome = self.decode(tables, bytes, arrival, rebuilt);
        let bytes = Bytes { captured: bytes, rebuilt };
        self.rule(tables, bytes, arrival.frame.time, rule_on_frame(tables, outcome), to_host)
    }

    /// The same, unless the frame has to wait for the host, or the caller `holds_up` its innermost
    /// packet. It is then to be given again.
    #[inline]
    pub fn judge_with(
        &mut self,
        (tables, foresight, holds_up): (&Tables, Option<&Foresight>, impl FnOnce(&Packet) -> bool),
        bytes: &[u8],
        arrival: &Arrival,
        rebuilt: &mut Vec<u8>,
        to_host: &mut Vec<Bound>,
    ) -> Option<Ruling> {
        let outcome = self.decode(tables, bytes, arrival, rebuilt);
        // A fragment cannot be decoded twice.
        if self.packets.iter().all(|packet| !packet.fragment)
            && let Some(packet) = self.packets.last()
            && (holds_up(packet)
                || foresight
                    .map(|it| (it, *packet))
                    .is_some_and(|(it, packet)| it.holds_up(&packet, self, tables)))
        {
            return None;
        }
        let bytes = Bytes { captured: bytes, rebuilt };
        Some(self.rule(tables, bytes, arrival.frame.time, rule_on_frame(tables, outcome), to_host))
    }

    /// The first half of [`Self::judge`], for a frame that has to wait for its flows. The next frame
    /// may be parsed before this one is judged, unless [`Parsed::may_be_withdrawn`].
    pub fn parse(&mut self, tables: &Tables, bytes: &[u8], arrival: &Arrival) -> Parsed {
        let mut rebuilt = Vec::new();
        let outcome = self.decode(tables, bytes, arrival, &mut rebuilt);
        Parsed { rebuilt, packets: self.packets.clone(), outcome, arrival: *arrival }
    }

    /// The second half. With a `refusal` the frame is dropped for that reason, and changes no flow,
    /// unless these tables can drop nothing.
    pub fn judge_parsed(
        &mut self,
        tables: &Tables,
        bytes: &[u8],
        parsed: &Parsed,
        refusal: Option<DropReason>,
        to_host: &mut Vec<Bound>,
    ) -> Ruling {
        let enforces = tables.posture == Posture::Enforce;
        self.packets.clone_from(&parsed.packets);
        self.decoder.set_path(enforces, parsed.arrival.ingress);
        let (drop, audited) = rule_on_frame(tables, parsed.outcome);
        let drop = (drop.or(refusal.filter(|_| enforces)), audited);
        let bytes = Bytes { captured: bytes, rebuilt: &parsed.rebuilt };
        self.rule(tables, bytes, parsed.arrival.frame.time, drop, to_host)
    }

    /// Starts the grace period, which otherwise runs from the first frame.
    pub fn start(&mut self, now: Time) {
        self.grace_ends.get_or_insert(now.saturating_add(self.config.grace));
    }

    #[inline(always)]
    fn decode(
        &mut self,
        tables: &Tables,
        bytes: &[u8],
        arrival: &Arrival,
        rebuilt: &mut Vec<u8>,
    ) -> Outcome {
        self.packets.clear();
        self.decoder.set_path(tables.posture == Posture::Enforce, arrival.ingress);
        let tenancy =
            |packet: &Packet| (tables.tenants > 0).then(|| tables.scopes.tenant_of(packet));
        let outcome =
            self.decoder.decode_among(&tenancy, bytes, &arrival.frame, rebuilt, &mut self.packets);
        for packet in &mut self.packets {
            packet.ingress = arrival.ingress;
            packet.checksum_trusted = arrival.checksum_trusted && !packet.rebuilt;
        }
        outcome
    }

    /// `drop` and `audited` are what the frame gets before any entry is asked.
    #[inline(always)]
    fn rule(
        &mut self,
        tables: &Tables,
        bytes: Bytes,
        now: Time,
        (drop, audited): (Option<DropReason>, bool),
        to_host: &mut Vec<Bound>,
    ) -> Ruling {
        let mut ruling = Ruling { drop, audited, ..Ruling::default() };
        match tables.catch_all {
            Some(fid) if !self.config.live => self.hand_over(fid, bytes, &mut ruling, to_host),
            _ => self.judge_layers(tables, bytes, now, &mut ruling, to_host),
        }
        if let Some(fragment) = self.packets.iter().find(|packet| packet.fragment) {
            let id = fragment.fragment_id(bytes.of(fragment));
            let datagram = (fragment.tuple, fragment.segment, fragment.ingress, id);
            ruling.lane = self.lanes.hash_one(datagram).max(1);
            let is_audited =
                !self.judged.is_empty() && self.judged.iter().all(|it| it.is_under_audit);
            ruling.fragment = Some(Fragment {
                lane: ruling.lane,
                owner: ruling.owner,
                hosts: self.lanes.hash_one((fragment.tuple.addresses, fragment.segment)),
                completes: tables.posture == Posture::Enforce
                    && !is_audited
                    && self.packets.iter().any(|packet| packet.rebuilt),
            });
        }
        ruling
    }

    /// What a hardware target would say of the frame that was judged last, which got this ruling and
    /// starts `at` that offset. The fields that belong to a link or to reorder are zero.
    ///
    /// Needs [`Config::live`], without which stages that cannot change a ruling are left out.
    pub fn metadata(&self, ruling: &Ruling, at: u32) -> Metadata {
        let passes = ruling.drop.is_none() || ruling.audited;
        let layers = || self.judged.iter().filter(|_| passes);
        let path = layers().fold(0, |path, judged| path | judged.path);
        let judged = self.deciding().copied().unwrap_or_default();
        let packet = judged.packet;
        let offset =
            |offset: u32| if packet.rebuilt { 0 } else { offset.saturating_sub(at) as u16 };
        Metadata {
            flow_hash: ruling.lane as u32,
            tenant: ruling.owner.tenant,
            action: match (passes, path) {
                (false, _) => wire::Action::Drop,
                (true, 0) => wire::Action::ToPort,
                (true, _) => wire::Action::ToCpu,
            },
            from_outside: packet.ingress == Some(Port::Outside),
            to_client: judged.direction == Direction::ToClient,
            fid: ruling.fid.unwrap_or(0),
            path,
            tcp_state: judged.tcp_state,
            http_method: judged.method,
            drop_reason: ruling.drop.map_or(0, DropReason::number),
            wants_verdict: layers().any(|judged| judged.wants_verdict),
            audited: ruling.audited,
            resumed: judged.resumed,
            network_at: offset(packet.network_at),
            transport_at: offset(packet.transport_at),
            payload_at: offset(packet.payload_at),
            ..Metadata::default()
        }
    }

    /// [`Ruling::lane`] of a frame with no fragment, and this as its innermost packet.
    #[inline]
    pub fn lane_of(&self, packet: &Packet) -> u64 {
        self.lanes.hash_one(key_of(packet).0).max(1)
    }

    /// Forgets what has timed out, for a device that has no frames to do it.
    pub fn expire(&mut self, now: Time) {
        self.flows.sweep(now, usize::MAX);
        self.decoder.expire(now);
    }

    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// Ends the input.
    pub fn finish(&mut self) {
        self.decoder.finish();
    }

    /// How many are remembered, pinholes included.
    pub fn flows(&self) -> usize {
        self.flows.len()
    }

    pub fn flow_capacity(&self) -> usize {
        self.flows.capacity
    }

    pub fn skipped(&self) -> &Tally<Skip> {
        &self.flows.skipped
    }

    /// All that is left of the stages when one entry takes everything to the host.
    #[inline(always)]
    fn hand_over(&self, fid: Fid, bytes: Bytes, ruling: &mut Ruling, to_host: &mut Vec<Bound>) {
        for &packet in &self.packets {
            let fingerprint = fingerprint(&packet, bytes.of(&packet));
            to_host.push(Bound {
                packet,
                fid,
                owner: Owner::default(),
                fingerprint,
                resumed: false,
            });
            (ruling.fid, ruling.lane) = (Some(fid), fingerprint.max(1));
        }
        ruling.packet = self.packets.last().copied();
    }

    #[inline(never)]
    fn judge_layers(
        &mut self,
        tables: &Tables,
        bytes: Bytes,
        now: Time,
        ruling: &mut Ruling,
        to_host: &mut Vec<Bound>,
    ) {
        self.tenants = tables.tenants;
        self.start(now);
        self.flows.sweep(now, SWEEP_PER_FRAME);
        self.judged.clear();
        let Some(&innermost) = self.packets.last() else { return };
        ruling.lane = self.lane_of(&innermost);

        let mut inherited = None;
        for at in 0..self.packets.len() {
            // The fragment that completes a datagram is followed by it, and judged by it.
            if self.packets[at].fragment && at + 1 < self.packets.len() {
                continue;
            }
            let packet = self.packets[at];
            let crossings = self.judge_layer(tables, &packet, bytes.of(&packet), inherited);
            inherited = Some(crossings).filter(|(first, _)| first.owner.tenant != 0);
        }
        let is_refused = ruling.drop.is_some() && !ruling.audited;
        if !is_refused {
            self.write_flows(now);
        }

        let deciding = self.deciding().expect("a layer was judged");
        (ruling.fid, ruling.owner) = (deciding.fid, deciding.owner);
        ruling.packet = Some(deciding.packet);
        if !is_refused && (deciding.is_dropped() || ruling.drop.is_none()) {
            (ruling.drop, ruling.audited) = (deciding.drop, deciding.audited);
        }
        if ruling.drop.is_none() || ruling.audited {
            self.send_to_host(bytes, to_host);
        } else if innermost.fragment && !is_refused {
            self.decoder.withdraw(&innermost, bytes.of(&innermost));
        }
    }

    /// The layer that drops, else one that would, else the innermost.
    fn deciding(&self) -> Option<&Judged> {
        let dropped = self.judged.iter().find(|judged| judged.is_dropped());
        dropped.or(self.judged.iter().find(|judged| judged.audited)).or(self.judged.last())
    }

    fn judge_layer(
        &mut self,
        tables: &Tables,
        packet: &Packet,
        bytes: &[u8],
        inherited: Option<Crossings>,
    ) -> Crossings {
        let (mut head, role) = parse(packet, bytes, self.config.verify_checksums);
        let is_tracked = self.config.live || tables.needs_flows;
        if is_tracked && matches!(role, Role::Tcp(segment) if segment.has_bad_checksum) {
            self.flows.skipped.add(Skip::BadChecksum, 1);
        }
        let is_live = self.config.live;
        let crossings_of = |tuple| {
            let ingress =
                packet.ingress.or_else(|| is_live.then(|| tables.scopes.stand_in(tuple))?);
            inherited.unwrap_or_else(|| tables.scopes.crossings(&packet.segment, tuple, ingress))
        };
        let mut crossings = crossings_of(&packet.tuple);
        let quoted = if role == Role::Error { quoted(&head, bytes) } else { None };
        let turned = quoted.map(|quoted| quoted.tuple.reverse());
        // A router that reports on a flow may lie on either side, so a capture goes by the flow.
        if let Some(turned) = turned.as_ref().filter(|_| packet.ingress.is_none()) {
            let by_flow = crossings_of(turned);
            if !is_tracked || self.known(quoted, by_flow.0).is_some() {
                crossings = by_flow;
            }
        }
        let is_spoofed = packet.ingress == Some(Port::Inside)
            && crossings.0.owner.tenant == 0
            && tables.scopes.has_scopes(&packet.segment)
            && (packet.carries_tunnel || !has_local_source(&packet.tuple));

        for crossing in [crossings.0].into_iter().chain(crossings.1) {
            head.ingress = crossing.ingress;
            let quoted = self.known(quoted, crossing);
            let is_flowless = quoted.is_some() || role == Role::NeighbourDiscovery;
            let packet = Packet { ingress: crossing.ingress, is_flowless, ..*packet };
            self.judged.push(Judged { packet, owner: crossing.owner, ..Judged::default() });
            let judged = self.judged.last_mut().expect("it was just added");
            if is_spoofed {
                judged.drop = Some(DropReason::Spoofed);
                continue;
            }
            let mut layer = Layer {
                tables,
                flows: &mut self.flows,
                is_tracked,
                may_have_pinholes: Some(packet.time) <= self.last_pinhole,
                in_grace: self.config.grace > 0 && Some(packet.time) < self.grace_ends,
                in_open_grace: Some(packet.time) < self.open_grace_ends,
                bytes,
                head: &head,
                role,
                quoted,
            };
            layer.judge(judged);
        }
        crossings
    }

    /// What an ICMP error on this crossing quotes, if that is a flow of the same tenant.
    fn known(&mut self, quoted: Option<Packet>, crossing: Crossing) -> Option<Packet> {
        let quoted = Packet { ingress: crossing.ingress.map(Port::other), ..quoted? };
        let flow = self.flows.find(&key_of(&quoted).0, quoted.time)?;
        (flow.owner == crossing.owner).then_some(quoted)
    }

    /// A dropped frame leaves no trace, except that it keeps a flow which the host dropped in mind.
    fn write_flows(&mut self, now: Time) {
        let (passes, is_alone) =
            (!self.judged.iter().any(Judged::is_dropped), self.judged.len() == 1);
        for judged in &mut self.judged {
            let Some(write) = judged.write.as_ref().filter(|_| passes || judged.is_dropped())
            else {
                continue;
            };
            if let Some(pinhole) = write.pinhole.and_then(|key| self.flows.slot(&key)) {
                self.flows.remove(pinhole);
            }
            // Making room for another layer's flow may have taken this one's slot.
            let slot = if is_alone { write.slot } else { self.flows.slot(&write.key) };
            let deadline = now.saturating_add(write.flow.timeout(&self.config));
            if self.flows.store((write.key, slot), &write.flow, deadline, self.tenants) {
                continue;
            }
            if write.is_needed && !write.flow.is_audited {
                (judged.drop, judged.audited, judged.path) =
                    (Some(DropReason::FlowsFull), false, 0);
                return;
            }
            self.flows.skipped.add(Skip::NoRoom, 1);
        }
    }

    fn send_to_host(&self, bytes: Bytes, to_host: &mut Vec<Bound>) {
        for judged in self.judged.iter().filter(|judged| judged.path != 0) {
            let &Judged { packet: whole, fid: Some(fid), owner, resumed, .. } = judged else {
                continue;
            };
            // Its completing fragments go first. Rules on IP headers are to see them too.
            let pieces = self.packets.iter().take(self.packets.len() - 1);
            let pieces = pieces.filter(|it| it.fragment && it.depth == whole.depth);
            for packet in pieces.chain([&whole]) {
                let packet = Packet { ingress: whole.ingress, ..*packet };
                let fingerprint = fingerprint(&packet, bytes.of(&packet));
                to_host.push(Bound { packet, fid, owner, fingerprint, resumed });
            }
        }
    }
}

/// For [`Bound::fingerprint`]. The packet lies in `bytes`.
#[inline]
pub fn fingerprint(packet: &Packet, bytes: &[u8]) -> u64 {
    let key = FlowKey::of(packet).or_else(|| FlowKey::quoted_in(packet, bytes));
    key.map_or(0, |(key, _)| key.fingerprint())
}

/// The drop that needs no entry, and whether it is only audited.
#[inline]
fn rule_on_frame(tables: &Tables, outcome: Outcome) -> (Option<DropReason>, bool) {
    let not_ip = |action| ((action == Action::Deny).then_some(DropReason::NotIp), false);
    let reason = match outcome {
        Outcome::Decoded => return (None, false),
        Outcome::LinkControl => return not_ip(tables.link_control),
        Outcome::NotIp => return not_ip(tables.other_frames),
        Outcome::Malformed | Outcome::UnknownLink => DropReason::Malformed,
        Outcome::FragmentConflict => DropReason::Conflict,
    };
    ((tables.posture != Posture::Watch).then_some(reason), tables.posture == Posture::Audit)
}
