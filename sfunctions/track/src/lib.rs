//! Track: packets in, jobs out. Serial within a flow, parallel across [`Tracker`]s.
//!
//! `tracker` finds a packet's flow, `reassemble` puts its bytes in order, `conversation` tells the
//! protocol and feeds its parser, and `stream` and `message` write the jobs that `work` carries on.
//! `datagrams` stands in for the middle two on UDP.
//! `room` says which flow goes when memory runs out, and `identity` which application it is of.
//! This stage limits what one flow can gain from more cores, so it only copies and frames.

mod anchors;
mod announced;
mod body;
mod config;
mod conversation;
mod datagrams;
mod ending;
mod fields;
mod file;
mod flow;
mod frames;
mod identity;
mod inspected;
mod job;
mod lookahead;
mod message;
mod reassemble;
mod room;
mod strands;
mod stream;
mod tracker;
mod work;

pub use anchors::{Anchor, Anchors};
pub use announced::{Announced, Announcement};
pub use config::{Config, Timeouts};
pub use ending::{Cause, Ending, Kept, Marks};
pub use fields::Fields;
pub use file::FileView;
pub use identity::{HOST_FIELDS, Identity};
pub use inspected::Inspected;
pub use job::{FrameView, MessageJob, Piece, Pieces, Source, StreamJob, Text, Transaction};
pub use pass_flow::{FlowKey, Pickup, Side, TcpState};
pub use pass_protocol::Fid;
pub use tracker::{Totals, Tracker};
pub use work::{App, FlowId, FlowView, Payload, Refusal, Route, Step, Work};

pass_counters::counters! {
    /// What track could not put into a stream.
    pub enum Skip {
        BadChecksum => "stream.bad_checksum_packets",
            "TCP packets had a bad checksum and were not reassembled",
            "if the capture comes from a host with checksum offload, use -k none";
        NoHandshake => "stream.no_handshake_bytes",
            "TCP bytes belong to connections whose handshake was not seen, and met single-packet matching only",
            "use --set stream.midstream=true";
        HalfHandshake => "stream.half_handshake_bytes",
            "TCP bytes belong to connections whose handshake was not completed, and missed the rules for established flows",
            "if the capture has one direction only, use --set stream.async-oneside=true";
        Urgent => "stream.urgent_packets",
            "TCP packets had an urgent byte, which was inspected in line although the receiver may take it out", "";
        Overflowing => "stream.overflowing_body_bytes",
            "decompressed bytes were beyond what one packet may release at once", "";
        Misplaced => "stream.misplaced_bytes",
            "TCP bytes had no place in their stream, and met single-packet matching only", "";
        Gap => "stream.gap_bytes", "TCP bytes are missing from the capture", "";
        Unseen => "stream.unseen_bytes", "TCP bytes passed while their flow was not being inspected", "";
        Resumed => "stream.resumed_flows", "TCP connections were picked up after their start had passed unseen", "";
        Conflict => "stream.conflicting_packets",
            "TCP packets repeated earlier bytes with other contents, and met single-packet matching only", "";
        UncheckedRepeat => "stream.unchecked_repeats",
            "TCP packets repeated bytes too old to compare", "";
        HeldFull => "stream.out_of_order_overflows",
            "times a stream had too many bytes waiting behind a hole",
            "raise --set stream.reassembly.out-of-order-limit";
        Unacknowledged => "stream.unacknowledged_overflows",
            "TCP packets were refused because too many bytes before them were not acknowledged",
            "raise --set stream.reassembly.out-of-order-limit";
        AnchorsForgotten => "stream.forgotten_anchors",
            "message starts were too dense to keep for depth and offset", "";
        Encrypted => "stream.encrypted_bytes", "TLS and SSH bytes were encrypted",
            "--set app-layer.protocols.tls.encryption-handling=full scans them all the same";
        Evicted => "flow.evicted", "flows were ended early to stay under the memory cap",
            "raise --set stream.memcap";
    }
}
