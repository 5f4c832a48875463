//! What `stream-event` can ask of a packet, and what `app-layer-event` can ask of detection.

macro_rules! events {
    ($($(#[$doc:meta])* $id:ident: $name:literal,)+) => {
        /// Something amiss in a flow, which one of its packets has shown.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Event {
            $($(#[$doc])* $id,)+
        }

        impl Event {
            pub const ALL: &[Self] = &[$(Self::$id),+];

            /// As `engine-event` spells it. Those of detection have no prefix.
            pub fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }
        }
    };
}

events! {
    SynAckWithWrongAck: "stream.3whs_synack_with_wrong_ack",
    SynAckAgainWithOtherSeq: "stream.3whs_synack_resend_with_diff_seq",
    SynAgainWithOtherSeq: "stream.3whs_syn_resend_diff_seq_on_syn_recv",
    LateSyn: "stream.est_syn_resend",
    LateSynWithOtherSeq: "stream.est_syn_resend_diff_seq",
    LateSynToClient: "stream.est_syn_toclient",
    LateSynAckWithOtherAck: "stream.est_synack_resend_with_diff_ack",
    LateSynAckWithOtherSeq: "stream.est_synack_resend_with_diff_seq",
    LateSynAckToServer: "stream.est_synack_toserver",
    FinWithoutSession: "stream.fin_but_no_session",
    FinWithSyn: "stream.fin_syn",
    ResetWithoutSession: "stream.rst_but_no_session",
    ResetWithData: "stream.rst_with_data",
    /// An acknowledgment number without its flag.
    BrokenAck: "stream.pkt_broken_ack",
    Retransmission: "stream.pkt_retransmission",
    /// Of bytes that were already acknowledged.
    SpuriousRetransmission: "stream.pkt_spurious_retransmission",
    Gap: "stream.reassembly_seq_gap",
    Conflict: "stream.reassembly_overlap_different_data",
    ProtocolMismatch: "applayer_mismatch_protocol_both_directions",
    ProtocolInOneDirection: "applayer_detect_protocol_only_one_direction",
    WrongDirection: "applayer_wrong_direction_first_data",
    DetectionSkipped: "applayer_proto_detection_skipped",
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Events(u32);

impl Events {
    pub fn insert(&mut self, event: Event) {
        self.0 |= 1 << event as u8;
    }

    pub fn contains(self, event: Event) -> bool {
        self.0 >> event as u8 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Extend<Event> for Events {
    fn extend<I: IntoIterator<Item = Event>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.insert(event));
    }
}
