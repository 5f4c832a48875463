//! TCP as a bystander sees it: the handshake, and sequence numbers as stream offsets.
//!
//! This decides what to reassemble, not what to allow, so it errs towards reading on. A reset or a
//! FIN that the other host may have ignored never stops later bytes from being placed.

use pass_decode::tcp_flags::{ACK, FIN, RST, SYN, URG};

use crate::{Event, Side};

/// A reset this far ahead of the stream is within any plausible receive window's first part.
const RESET_WINDOW: i64 = 1 << 16;
/// No receive window is larger.
const LARGEST_WINDOW: i64 = 1 << 30;
/// No packet is so late that it lies this far behind what has been acknowledged.
const FAR_BEHIND: i64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct TcpHeader {
    pub seq: u32,
    pub ack: u32,
    pub flags: u8,
    pub payload_len: u32,
}

impl TcpHeader {
    fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    fn is_syn(&self) -> bool {
        self.flags & (SYN | ACK | RST) == SYN
    }

    pub fn is_syn_ack(&self) -> bool {
        self.flags & (SYN | ACK | RST) == SYN | ACK
    }

    /// A SYN or a SYN-ACK.
    pub fn is_opening(&self) -> bool {
        self.flags & (SYN | RST) == SYN
    }

    pub fn is_urgent(&self) -> bool {
        self.has(URG)
    }

    /// Whether it gives the receiver nothing to read, not even the end of the stream.
    pub fn is_bare(&self) -> bool {
        self.payload_len == 0 && !self.has(FIN)
    }

    pub fn is_reset(&self) -> bool {
        self.has(RST)
    }

    /// The SYN that this SYN-ACK answers.
    pub fn answered_syn(&self) -> Self {
        Self { seq: self.ack.wrapping_sub(1), ack: 0, flags: SYN, payload_len: 0 }
    }

    /// The sequence number of the first payload byte.
    fn data_seq(&self) -> u32 {
        self.seq.wrapping_add(self.has(SYN).into())
    }
}

/// Which connections to follow without having seen their whole handshake.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pickup {
    pub midstream: bool,
    pub one_sided: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sender {
    /// The stream offset of the next byte in order.
    next: u64,
    /// The sequence number of offset zero, once `synchronised`.
    base: u32,
    /// How far the other side has acknowledged, as a sequence number.
    acknowledged: u32,
    /// The sequence number of the FIN, once `finishing`.
    fin: u32,
    /// The base that a SYN at odds with `base` asked for, once `has_rival`.
    rival: u32,
    synchronised: bool,
    /// The other side has acknowledged `base`.
    confirmed: bool,
    finishing: bool,
    has_rival: bool,
    /// It has sent a segment that is nowhere near its stream.
    has_strayed: bool,
}

impl Sender {
    fn synchronise(&mut self, base: u32) {
        *self = Self { base, acknowledged: base, synchronised: true, ..Self::default() };
    }

    /// How far `seq` lies ahead of the next byte in order.
    fn lead(&self, seq: u32) -> i64 {
        (seq.wrapping_sub(self.base).wrapping_sub(self.next as u32) as i32).into()
    }

    fn is_finished(&self) -> bool {
        self.finishing && self.lead(self.fin) == 0
    }

    /// How far `seq` lies from the start of the stream, if that is near.
    fn offset(&self, seq: u32) -> i64 {
        (seq.wrapping_sub(self.base) as i32).into()
    }

    fn is_astray(&self, seq: u32) -> bool {
        let behind = self.lead(self.acknowledged).min(0) - FAR_BEHIND;
        self.synchronised && !(behind..=LARGEST_WINDOW).contains(&self.lead(seq))
    }

    fn note_syn(&mut self, base: u32, is_over: bool) {
        if !self.synchronised {
            self.synchronise(base);
        } else if base != self.base || is_over {
            (self.rival, self.has_rival) = (base, true);
        }
    }

    fn note_ack(&mut self, ack: u32, is_syn_ack: bool, resumed: bool) {
        // Of several SYNs, the one that is answered counts.
        let answers_rival =
            ack == self.rival || (is_syn_ack && !(0..=RESET_WINDOW).contains(&self.offset(ack)));
        if !self.confirmed && self.has_rival && answers_rival && self.next == 0 {
            self.synchronise(ack);
        }
        let lead = self.lead(ack);
        let reach = if self.confirmed || resumed { LARGEST_WINDOW } else { RESET_WINDOW };
        if self.synchronised && lead <= reach && self.next as i64 + lead >= 0 {
            self.confirmed = true;
            if lead > self.lead(self.acknowledged) {
                self.acknowledged = ack;
            }
        }
    }
}

/// How far a connection has come, in the words for its server's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TcpState {
    SynSent,
    SynReceived,
    Established,
    FinWait1,
    FinWait2,
    CloseWait,
    LastAck,
    Closed,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Session {
    senders: [Sender; 2],
    established: bool,
    reset: bool,
    /// The sides that have sent a SYN.
    greeted: [bool; 2],
    resumed: bool,
    /// Every packet has to pass here, so none is merely missing.
    is_witnessed: bool,
}

impl Session {
    /// Of a connection whose packets cannot arrive without being seen.
    pub fn witnessed() -> Self {
        Self { is_witnessed: true, ..Self::default() }
    }

    /// Whether a handshake was seen, or the connection was picked up without one.
    pub fn is_open(&self) -> bool {
        self.senders.iter().any(|sender| sender.synchronised)
    }

    pub fn is_established(&self) -> bool {
        self.established
    }

    /// Whether both sides have sent a SYN, so that this is no older connection in disguise.
    pub fn is_greeted(&self) -> bool {
        self.greeted == [true; 2]
    }

    /// Whether a SYN has asked for a new connection on these ports, and is not yet answered.
    pub fn is_challenged(&self) -> bool {
        self.senders.iter().any(|sender| sender.has_rival)
    }

    /// Some packets have passed unseen, so the handshake and any bytes may be missing.
    pub fn resume(&mut self) {
        self.resumed = true;
    }

    pub fn is_resumed(&self) -> bool {
        self.resumed
    }

    /// Whether so much may have passed unseen that the segment's number means nothing. If not,
    /// it lies outside the receiver's window.
    pub fn is_astray(&self, side: Side, header: &TcpHeader) -> bool {
        self.resumed && !header.has(SYN) && self.senders[side].is_astray(header.seq)
    }

    /// Whether `side` has sent its FIN and every byte before it.
    pub fn is_finished(&self, side: Side) -> bool {
        self.senders[side].is_finished()
    }

    /// Whether the other side has also acknowledged that FIN.
    pub fn is_heard_to_finish(&self, side: Side) -> bool {
        self.is_finished(side) && self.acknowledged(side) > self.next(side)
    }

    /// Whether neither side will take another byte.
    pub fn is_closed(&self) -> bool {
        self.is_heard_to_finish(0) && self.is_heard_to_finish(1)
    }

    pub fn is_over(&self) -> bool {
        self.reset || (self.is_finished(0) && self.is_finished(1))
    }

    /// `None` unless it [is open](Self::is_open).
    pub fn state(&self, client: Side) -> Option<TcpState> {
        let server = 1 - client;
        let finishing = [server, client].map(|side| self.senders[side].finishing);
        self.is_open().then_some(match finishing {
            _ if self.reset || self.is_closed() => TcpState::Closed,
            [true, true] => TcpState::LastAck,
            [true, false] if self.is_heard_to_finish(server) => TcpState::FinWait2,
            [true, false] => TcpState::FinWait1,
            [false, true] => TcpState::CloseWait,
            _ if self.established => TcpState::Established,
            _ if self.greeted[server] => TcpState::SynReceived,
            _ => TcpState::SynSent,
        })
    }

    /// The offset of the next byte in order from `side`.
    pub fn next(&self, side: Side) -> u64 {
        self.senders[side].next
    }

    pub fn advance_to(&mut self, side: Side, offset: u64) {
        self.senders[side].next = offset;
    }

    /// The offset up to which the other side says it has the bytes of `side`.
    pub fn acknowledged(&self, side: Side) -> u64 {
        let sender = &self.senders[side];
        sender.next.saturating_add_signed(sender.lead(sender.acknowledged))
    }

    /// Whether this packet starts a new connection on the same ports. While the old one may live,
    /// as it may after a reset, a SYN alone does not: the other side has to answer it. To be
    /// `strict` is to believe no FIN that has not been acknowledged.
    pub fn is_replaced_by(
        &self,
        side: Side,
        header: &TcpHeader,
        pickup: Pickup,
        strict: bool,
    ) -> bool {
        let (sender, receiver) = (&self.senders[side], &self.senders[1 - side]);
        if header.is_syn() {
            let is_unanswered = pickup.one_sided && !receiver.synchronised;
            let is_unused = !self.established && (!strict || sender.next + receiver.next == 0);
            let is_closed =
                if strict { self.is_closed() } else { self.is_finished(0) && self.is_finished(1) };
            return !self.is_open()
                || is_closed
                || (self.is_over() && (is_unused || is_unanswered));
        }
        if header.is_syn_ack() {
            return (self.established || receiver.next > 0)
                && receiver.has_rival
                && (header.ack == receiver.rival
                    || !(0..=RESET_WINDOW).contains(&receiver.offset(header.ack)));
        }
        // The handshake, or gigabytes, may have passed unseen. One side's word is not enough.
        self.resumed
            && header.flags & (ACK | RST) == ACK
            && ((receiver.has_strayed && receiver.is_astray(header.ack))
                || (self.is_closed()
                    && (sender.lead(header.seq) > 1 || sender.is_astray(header.seq))))
    }

    /// Follows one packet. Returns the stream offset of its payload, which is negative for bytes
    /// from before a pick-up, or `None` if the payload has no place in the stream.
    pub fn follow(&mut self, side: Side, header: &TcpHeader, pickup: Pickup) -> Option<i64> {
        if header.has(RST) {
            self.note_reset(side, header);
            return None;
        }
        if self.is_astray(side, header) {
            self.senders[side].has_strayed = true;
            return None;
        }
        let (midstream, is_over) =
            (pickup.midstream || self.resumed, header.has(SYN) && self.is_over());
        self.greeted[side] |= header.has(SYN);
        if !header.is_syn() && !self.is_open() {
            if !(header.has(ACK) && (midstream || (pickup.one_sided && header.has(SYN)))) {
                return None;
            }
            self.senders[1 - side].synchronise(header.ack);
            self.established = !header.has(SYN);
        }
        let [sender, receiver] = self.senders.get_disjoint_mut([side, 1 - side]).ok()?;
        if header.has(ACK) {
            receiver.note_ack(header.ack, header.has(SYN), self.resumed);
        }
        let answers = header.has(ACK) && receiver.confirmed;
        // Data can stand in for a SYN-ACK that a capture lacks. Where none can be missing, the data
        // is an older connection's, and the SYN was a trick to have that picked up.
        let stands_in =
            header.payload_len > 0 && (!self.is_witnessed || midstream || pickup.one_sided);
        if header.is_syn() || (header.has(SYN) && answers) {
            sender.note_syn(header.data_seq(), is_over);
            if header.data_seq() != sender.base {
                return None;
            }
        } else if !sender.synchronised && answers && (self.established || stands_in) {
            sender.synchronise(header.seq);
            self.established = true;
        }
        if !sender.synchronised {
            return None;
        }
        if header.flags & (SYN | ACK) == ACK {
            self.established |= (answers && sender.confirmed) || pickup.one_sided || midstream;
        }
        let lead = sender.lead(header.data_seq());
        if lead > LARGEST_WINDOW {
            return None;
        }
        let end = header.data_seq().wrapping_add(header.payload_len);
        if header.flags & (FIN | ACK | SYN) == FIN | ACK
            && sender.lead(end) >= 0
            && !(sender.is_finished() && header.payload_len > 0)
        {
            (sender.fin, sender.finishing) = (end, true);
        } else if header.payload_len > 0 && sender.lead(end) > 0 {
            // New bytes show that an earlier reset did not end the connection.
            self.reset = false;
        }
        Some(sender.next as i64 + lead)
    }

    /// What is odd about a packet that is yet to be followed.
    pub fn events(&self, side: Side, header: &TcpHeader, is_client: bool) -> [Option<Event>; 2] {
        let (sender, receiver) = (&self.senders[side], &self.senders[1 - side]);
        let (is_other_seq, acknowledged) =
            (header.data_seq() != sender.base, receiver.offset(header.ack));
        let is_live = self.established && !self.is_over();
        let is_greeting = !self.established && !self.reset && receiver.synchronised;
        let end = header.seq.wrapping_add(header.payload_len);
        // One byte may be a keep-alive.
        let is_repeat = is_live && header.payload_len > 1 && sender.lead(end) <= 0;
        let main = match header.flags & (SYN | ACK | RST | FIN) {
            flags if !self.is_open() && flags & RST != 0 => Some(Event::ResetWithoutSession),
            flags if !self.is_open() => (flags & FIN != 0).then_some(Event::FinWithoutSession),
            flags if flags & RST != 0 => (header.payload_len > 0).then_some(Event::ResetWithData),
            flags if flags & (SYN | FIN) == SYN | FIN => Some(Event::FinWithSyn),
            SYN if is_live => Some(match (is_client, is_other_seq) {
                (false, _) => Event::LateSynToClient,
                (true, true) => Event::LateSynWithOtherSeq,
                (true, false) => Event::LateSyn,
            }),
            SYN if is_greeting && is_client && is_other_seq => Some(Event::SynAgainWithOtherSeq),
            _ if header.is_syn_ack() => match () {
                () if is_live && is_client => Some(Event::LateSynAckToServer),
                () if is_live && !(0..=receiver.next as i64).contains(&acknowledged) => {
                    Some(Event::LateSynAckWithOtherAck)
                }
                () if is_live => is_other_seq.then_some(Event::LateSynAckWithOtherSeq),
                () if !is_greeting || (receiver.has_rival && header.ack == receiver.rival) => None,
                // A SYN may have brought bytes.
                () if !(0..=RESET_WINDOW).contains(&acknowledged) => {
                    Some(Event::SynAckWithWrongAck)
                }
                () => {
                    (sender.synchronised && is_other_seq).then_some(Event::SynAckAgainWithOtherSeq)
                }
            },
            _ if is_repeat && sender.lead(end) <= sender.lead(sender.acknowledged) => {
                Some(Event::SpuriousRetransmission)
            }
            _ => is_repeat.then_some(Event::Retransmission),
        };
        [main, (header.ack != 0 && !header.has(ACK)).then_some(Event::BrokenAck)]
    }

    fn note_reset(&mut self, side: Side, header: &TcpHeader) {
        let (sender, receiver) = (&self.senders[side], &self.senders[1 - side]);
        self.reset |= if sender.synchronised {
            (0..=RESET_WINDOW).contains(&sender.lead(header.seq))
        } else {
            receiver.synchronised && header.has(ACK) && receiver.lead(header.ack) == 0
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLIENT: Side = 0;
    const SERVER: Side = 1;

    fn header(flags: u8, seq: u32, ack: u32, payload_len: u32) -> TcpHeader {
        TcpHeader { seq, ack, flags, payload_len }
    }

    fn after(packets: &[(Side, u8, u32, u32)]) -> Session {
        let mut session = Session::default();
        for &(side, flags, seq, ack) in packets {
            session.follow(side, &header(flags, seq, ack, 0), Pickup::default());
        }
        session
    }

    fn established() -> Session {
        after(&[(CLIENT, SYN, 99, 0), (SERVER, SYN | ACK, 499, 100), (CLIENT, ACK, 100, 500)])
    }

    fn place(session: &mut Session, side: Side, seq: u32, ack: u32) -> Option<i64> {
        session.follow(side, &header(ACK, seq, ack, 10), Pickup::default())
    }

    #[test]
    fn only_a_whole_handshake_establishes() {
        assert!(established().is_established());
        assert!(!after(&[(CLIENT, SYN, 99, 0), (SERVER, SYN | ACK, 499, 100)]).is_established());
        let split = [(CLIENT, SYN, 99, 0), (SERVER, SYN, 499, 0), (CLIENT, SYN | ACK, 99, 500)];
        assert!(after(&[&split[..], &[(SERVER, ACK, 500, 100)]].concat()).is_established());
    }

    #[test]
    fn a_connection_without_handshake_is_followed_only_on_request() {
        assert_eq!(place(&mut Session::default(), CLIENT, 7, 9), None);
        let (mut session, midstream) =
            (Session::default(), Pickup { midstream: true, one_sided: false });
        assert_eq!(session.follow(CLIENT, &header(ACK, 7, 9, 10), midstream), Some(0));
        assert_eq!(place(&mut session, SERVER, 12, 7), Some(3));
    }

    #[test]
    fn of_two_syn_acks_the_acknowledged_one_counts() {
        let mut session = after(&[
            (CLIENT, SYN, 99, 0),
            (SERVER, SYN | ACK, 499, 100),
            (SERVER, SYN | ACK, 899, 100),
            (CLIENT, ACK, 100, 900),
        ]);
        assert_eq!(place(&mut session, SERVER, 900, 100), Some(0));
    }

    #[test]
    fn bytes_after_a_reset_or_fin_are_still_placed() {
        let mut session = established();
        session.follow(CLIENT, &header(RST, 5_000_000, 0, 0), Pickup::default());
        assert!(!session.is_over());
        session.follow(CLIENT, &header(FIN | ACK, 100, 500, 0), Pickup::default());
        session.follow(CLIENT, &header(RST, 100, 0, 0), Pickup::default());
        assert!(session.is_over() && session.is_finished(CLIENT));
        assert_eq!(place(&mut session, CLIENT, 100, 500), Some(0));
        session.advance_to(CLIENT, 10);
        assert!(!session.is_over() && !session.is_finished(CLIENT));
    }

    #[test]
    fn a_live_connection_is_replaced_only_by_an_answered_syn() {
        let (mut session, syn) = (established(), header(SYN, 7000, 0, 0));
        session.follow(CLIENT, &header(RST, 100, 0, 0), Pickup::default());
        assert!(!session.is_replaced_by(CLIENT, &syn, Pickup::default(), false));
        session.follow(CLIENT, &syn, Pickup::default());
        assert_eq!(place(&mut session, CLIENT, 100, 500), Some(0));
        assert!(session.is_replaced_by(
            SERVER,
            &header(SYN | ACK, 1, 7001, 0),
            Pickup::default(),
            false
        ));
    }

    #[test]
    fn offsets_survive_sequence_wrap_and_stray_packets() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (isn, mut offset) = (random.u32(..), 0_u64);
            let base = isn.wrapping_add(1);
            let mut session = after(&[
                (CLIENT, SYN, isn, 0),
                (SERVER, SYN | ACK, 0, base),
                (CLIENT, ACK, base, 1),
            ]);
            while offset < 1 << 33 {
                let stray = header(random.u8(..), random.u32(..), random.u32(..), random.u32(..9));
                session.follow(random.usize(..2), &stray, Pickup::default());
                let seq = base.wrapping_add(offset as u32);
                assert_eq!(place(&mut session, CLIENT, seq, 1), Some(offset as i64), "seed {seed}");
                offset += random.u64(..1 << 27);
                session.advance_to(CLIENT, offset);
            }
        }
    }
}
