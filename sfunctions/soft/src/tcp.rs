//! The TCP state machine, as seen from between the two ends.
//!
//! A packet that passes here may still be lost, or be dropped by the host. So state only ever widens
//! what is acceptable, and whatever an end may send again still fits.

use pass_decode::Packet;
use pass_decode::tcp_flags::{ACK, FIN, RST, SYN};
use pass_flow::Side;
use pass_protocol::TcpState;
use pass_protocol::wire::{FlowEnd, FlowState};

/// The most that a SYN can offer, and the least that is ever assumed.
const FIRST_WINDOW: u32 = 65_535;
const MAX_SCALE: u8 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub seq: u32,
    ack: u32,
    /// The sequence number after it.
    end: u32,
    window: u16,
    flags: u8,
    scale: Option<u8>,
    pub has_bad_checksum: bool,
}

impl Segment {
    pub fn new(
        packet: &Packet,
        bytes: &[u8],
        [seq, ack]: [u32; 2],
        flags: u8,
        window: u16,
        verify_checksums: bool,
    ) -> Self {
        let len =
            packet.payload().len() as u32 + packet.missing + (flags & (SYN | FIN)).count_ones();
        let scale = if flags & SYN != 0 { packet.tcp_window_scale(bytes) } else { None };
        // Summing every byte here would slow the serial stage, and other packets cannot end a flow.
        let is_checked =
            verify_checksums && !packet.checksum_trusted && flags & (SYN | FIN | RST) != 0;
        let has_bad_checksum = is_checked && !packet.checksum_ok(bytes);
        Self { seq, ack, end: seq.wrapping_add(len), window, flags, scale, has_bad_checksum }
    }

    pub fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// With whatever other flags, since some stacks open a connection on those too.
    pub fn is_bare_syn(&self) -> bool {
        self.flags & (SYN | ACK) == SYN
    }

    pub fn is_sound(&self) -> bool {
        let contradicts = self.has(SYN) && self.has(FIN | RST);
        self.has(SYN | ACK | RST) && !contradicts && !self.has_bad_checksum
    }

    fn acknowledges(&self, isn: u32, next: u32) -> bool {
        self.has(ACK) && is_within(self.ack, isn.wrapping_add(1), next)
    }
}

fn is_within(number: u32, first: u32, last: u32) -> bool {
    number.wrapping_sub(first) <= last.wrapping_sub(first)
}

fn later(a: u32, b: u32) -> u32 {
    if (b.wrapping_sub(a) as i32) > 0 { b } else { a }
}

/// One end's sequence space.
#[derive(Clone, Copy, Default)]
struct End {
    isn: u32,
    /// After the last that it has sent.
    next: u32,
    /// How far its peer has acknowledged.
    acked: u32,
    /// How far its peer has allowed it to send.
    limit: u32,
    /// The largest window that its peer has offered.
    widest: u32,
    /// The number after its FIN.
    fin: Option<u32>,
    scale: Option<u8>,
    has_sent_syn: bool,
    /// Its SYN was a bare one.
    has_opened: bool,
    is_syn_acked: bool,
    is_fin_acked: bool,
}

impl End {
    fn new(syn: &Segment) -> Self {
        Self {
            isn: syn.seq,
            next: syn.end,
            acked: syn.seq,
            limit: syn.seq.wrapping_add(1 + FIRST_WINDOW),
            widest: FIRST_WINDOW,
            scale: syn.scale,
            has_sent_syn: true,
            has_opened: syn.is_bare_syn(),
            ..Self::default()
        }
    }

    fn adopted(end: &FlowEnd) -> Self {
        Self {
            isn: end.isn,
            next: end.next,
            acked: end.acked,
            limit: end.limit,
            widest: end.widest,
            fin: end.sent_fin.then_some(end.fin),
            scale: end.has_scale.then_some(end.scale),
            has_sent_syn: end.sent_syn,
            has_opened: end.opened,
            is_syn_acked: end.syn_acked,
            is_fin_acked: end.fin_acked,
        }
    }

    /// A window of acknowledgments may have been lost beyond the device.
    fn oldest(&self) -> u32 {
        self.acked.wrapping_sub(self.widest)
    }

    /// Only the start has to lie below the limit, which lets window probes through. A keep-alive
    /// lies one below the oldest byte.
    fn may_send(&self, segment: &Segment) -> bool {
        let len = segment.end.wrapping_sub(segment.seq);
        is_within(segment.seq, self.oldest().wrapping_sub(len + 1), later(self.limit, self.next))
    }

    fn may_receive(&self, segment: &Segment) -> bool {
        if self.is_syn_acked {
            is_within(segment.ack, self.oldest(), self.next)
        } else {
            segment.acknowledges(self.isn, self.next)
        }
    }
}

/// What a segment is to the connection that has its 5-tuple.
pub(crate) enum Relation {
    Belongs,
    /// A SYN, and the old connection is over.
    Replaces,
    /// A SYN over a connection that may be alive. Only the other end knows, so the state waits.
    Rivals,
    /// The SYN-ACK or reset for such a SYN, which came from this side.
    Answers(Side, Segment),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tcp {
    pub state: TcpState,
    ends: [End; 2],
    /// The handshake was missed, and with it the window scales, so numbers are not checked.
    is_picked_up: bool,
    reset_by: u8,
    rival: Option<(u8, Segment)>,
}

impl Tcp {
    /// `ends` are by side, and `inside` is the side of the inside end.
    pub fn adopted(state: &FlowState, ends: [&FlowEnd; 2], inside: u8) -> Self {
        let rival = Segment {
            seq: state.rival_isn,
            ack: 0,
            end: state.rival_next,
            window: 0,
            flags: SYN,
            scale: state.rival_has_scale.then_some(state.rival_scale),
            has_bad_checksum: false,
        };
        Self {
            state: state.tcp_state,
            ends: ends.map(End::adopted),
            is_picked_up: state.picked_up,
            reset_by: inside ^ u8::from(state.reset_by_outside),
            rival: state.has_rival.then_some((inside ^ u8::from(state.rival_outside), rival)),
        }
    }

    pub fn has_rival(&self) -> bool {
        self.rival.is_some()
    }

    pub fn relate(&self, side: Side, segment: &Segment, is_answered: bool) -> Relation {
        if let Some((from, syn)) = self.rival
            && segment.has(SYN | RST)
            && segment.has(ACK)
            && segment.is_sound()
            && self.answers_rival(side, segment.ack)
        {
            return Relation::Answers(from.into(), syn);
        }
        let own = &self.ends[side];
        match self.state {
            _ if !segment.is_bare_syn() => Relation::Belongs,
            _ if !segment.is_sound() => Relation::Rivals,
            TcpState::None | TcpState::TimeWait | TcpState::Reset => Relation::Replaces,
            _ if self.has_opened(side, segment.seq) => Relation::Belongs,
            // A simultaneous open.
            TcpState::SynSent if !own.has_sent_syn => Relation::Belongs,
            _ if self.is_picked_up && !is_answered => Relation::Replaces,
            _ => Relation::Rivals,
        }
    }

    pub fn has_opened(&self, side: Side, isn: u32) -> bool {
        self.ends[side].has_opened && self.ends[side].isn == isn
    }

    pub fn answers_rival(&self, side: Side, ack: u32) -> bool {
        self.rival.is_some_and(|(from, syn)| {
            Side::from(from) != side && is_within(ack, syn.seq.wrapping_add(1), syn.end)
        })
    }

    pub fn note_rival(&mut self, side: Side, syn: Segment) {
        if syn.is_sound() {
            self.rival = Some((side as u8, syn));
        }
    }

    /// Whether this side has sent that sequence number in this connection, as far as can be told.
    pub fn has_sent(&self, side: Side, seq: u32) -> bool {
        let end = &self.ends[side];
        self.is_picked_up
            || self.state == TcpState::None
            || end.has_sent_syn && is_within(seq, end.isn, end.next)
    }

    /// Whether the segment fits. If not, nothing changes.
    pub fn follow(&mut self, side: Side, segment: &Segment) -> bool {
        match self.state {
            _ if !segment.is_sound() => false,
            TcpState::None if !segment.is_bare_syn() => false,
            _ if segment.has(RST) => self.follow_reset(side, segment),
            TcpState::Reset if side == Side::from(self.reset_by) => false,
            _ if segment.has(SYN) => self.is_picked_up || self.follow_syn(side, segment),
            // A server that still has an older connection says so, and the client then resets that.
            TcpState::SynSent => !self.ends[side].has_sent_syn && segment.end == segment.seq,
            _ => {
                let fits = self.is_picked_up
                    || self.is_synchronised()
                        && self.ends[side].may_send(segment)
                        && self.ends[1 - side].may_receive(segment);
                if fits {
                    self.advance(side, segment);
                }
                fits
            }
        }
    }

    pub fn pick_up(&mut self, side: Side, segment: &Segment) {
        if segment.is_sound() && !segment.has(RST) {
            (self.is_picked_up, self.state) = (true, TcpState::Established);
            self.advance(side, segment);
        }
    }

    /// Segments may have passed unseen. An open connection goes on as if it had been picked up.
    pub fn stop_checking(&mut self) {
        use TcpState::*;
        self.is_picked_up |= matches!(self.state, Established | HalfClosed | Closing);
    }

    fn is_synchronised(&self) -> bool {
        self.ends.iter().all(|end| end.has_sent_syn)
    }

    fn follow_syn(&mut self, side: Side, syn: &Segment) -> bool {
        let (own, peer) = (&self.ends[side], &self.ends[1 - side]);
        let is_repeat = own.has_sent_syn && own.isn == syn.seq;
        if syn.has(ACK) && !(peer.has_sent_syn && syn.acknowledges(peer.isn, peer.next)) {
            return false;
        }
        if !matches!(self.state, TcpState::None | TcpState::SynSent | TcpState::SynReceived) {
            return is_repeat;
        }
        match (is_repeat, own.has_opened) {
            (true, _) => self.ends[side].next = later(own.next, syn.end),
            (false, true) => return false,
            // A server that uses SYN cookies may answer each SYN with another number.
            (false, false) => self.ends[side] = End::new(syn),
        }
        if syn.has(ACK) {
            let peer = &mut self.ends[1 - side];
            (peer.is_syn_acked, peer.acked) = (true, later(peer.acked, syn.ack));
        }
        self.settle();
        true
    }

    /// A reset ends the connection only where its receiver must accept it (RFC 5961). One that is
    /// merely within the window passes, and draws an ACK with the exact number.
    fn follow_reset(&mut self, side: Side, reset: &Segment) -> bool {
        let (own, peer) = (&self.ends[side], &self.ends[1 - side]);
        let (fits, is_exact) = if self.is_picked_up {
            // `next` is whatever this side last claimed, but `acked` comes from its peer.
            (true, own.is_syn_acked && reset.seq == own.acked)
        } else if !own.has_sent_syn {
            let refuses = reset.acknowledges(peer.isn, peer.next);
            (refuses, refuses)
        } else {
            let is_exact = reset.seq == own.next || own.is_syn_acked && reset.seq == own.acked;
            (!peer.has_sent_syn || own.may_send(reset), is_exact)
        };
        if is_exact && self.state != TcpState::Reset {
            (self.state, self.reset_by) = (TcpState::Reset, side as u8);
        }
        fits
    }

    fn advance(&mut self, side: Side, segment: &Segment) {
        let scale = self.ends[side].scale.filter(|_| self.ends[1 - side].scale.is_some());
        let window = u32::from(segment.window) << scale.unwrap_or(0).min(MAX_SCALE);
        let own = &mut self.ends[side];
        own.next = later(own.next, segment.end);
        if segment.has(FIN) {
            own.fin = Some(segment.end);
        }
        let peer = &mut self.ends[1 - side];
        peer.acked = if self.is_picked_up { segment.ack } else { later(peer.acked, segment.ack) };
        peer.limit = later(peer.limit, segment.ack.wrapping_add(window));
        peer.widest = peer.widest.max(window);
        peer.is_syn_acked = true;
        peer.is_fin_acked |= peer.fin == Some(segment.ack);
        self.settle();
    }

    fn settle(&mut self) {
        let count = |holds: fn(&End) -> bool| self.ends.iter().filter(|end| holds(end)).count();
        let is_open = self.is_picked_up || count(|end| end.is_syn_acked) == 2;
        self.state = match count(|end| end.fin.is_some()) {
            _ if self.state == TcpState::Reset => TcpState::Reset,
            _ if !is_open && self.is_synchronised() => TcpState::SynReceived,
            _ if !is_open => TcpState::SynSent,
            0 => TcpState::Established,
            1 => TcpState::HalfClosed,
            _ if count(|end| end.is_fin_acked) < 2 => TcpState::Closing,
            _ => TcpState::TimeWait,
        };
    }
}
