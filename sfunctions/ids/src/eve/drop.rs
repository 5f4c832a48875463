//! `drop` records: one packet that was not forwarded, and why.

use pass_counters::Counter;
use pass_decode::Transport;
use pass_decode::tcp_flags::{ACK, FIN, PSH, RST, SYN, URG};
use pass_protocol::DropReason;
use serde_json::{Map, Value, json};

use super::record::Record;
use super::{Eve, Event};

const FLAGS: [(&str, u8); 6] =
    [("syn", SYN), ("ack", ACK), ("psh", PSH), ("rst", RST), ("urg", URG), ("fin", FIN)];

impl Eve {
    /// An `audited` packet was forwarded all the same.
    pub fn write_drop(&self, event: &Event, reason: DropReason, audited: bool, log: &mut Vec<u8>) {
        let (packet, mut drop) = (event.packet, Map::new());
        let mut put = |name: &str, value: Value| drop.insert(name.into(), value);
        let length_from = |at: u32| packet.end.saturating_sub(at) + packet.missing;
        put("len", length_from(packet.network_at).into());
        match packet.transport {
            Transport::Tcp { seq, ack, flags, window } => {
                put("tcpseq", seq.into());
                put("tcpack", ack.into());
                put("tcpwin", window.into());
                FLAGS.iter().for_each(|(name, flag)| _ = put(name, (flags & flag != 0).into()));
            }
            Transport::Udp => _ = put("udplen", length_from(packet.transport_at).into()),
            _ => {}
        }
        put("reason", reason.description().name.trim_start_matches("drop.").into());
        let mut record = Record::new(self, event, event.side(), "drop", json!({"drop": drop}));
        record.pass.would_block = audited;
        record.write(log);
    }
}
