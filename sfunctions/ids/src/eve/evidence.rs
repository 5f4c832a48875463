//! The bytes behind an alert: its packet, and the payload or stream that matched.

use data_encoding::BASE64;
use pass_decode::{LINKTYPE_RAW, Packet, Transport};
use pass_matching::{Finding, Found, Matched};
use pass_track::{Payload, Source, Work};
use serde::Serialize;

use super::{Evidence, Object};

/// `pass.match`.
#[derive(PartialEq, Serialize)]
pub(super) struct Match {
    buffer: String,
    data: String,
    start: u64,
    /// Each an offset in `data`, and a length.
    spans: Vec<[usize; 2]>,
}

impl From<&Matched> for Match {
    fn from(Matched { buffer, start, data, spans }: &Matched) -> Self {
        Self {
            buffer: buffer.to_string(),
            data: BASE64.encode(data),
            start: *start,
            spans: spans.iter().map(|span| [span.start, span.len()]).collect(),
        }
    }
}

pub(crate) fn packet(work: &Work, packet: &Packet) -> Object {
    let bytes = &work.bytes_of(packet)[packet.network_at as usize..packet.end as usize];
    Object::new()
        .with("packet", BASE64.encode(bytes))
        // A packet is shown from its IP header on, since inspection gets no link header.
        .with("packet_info", Object::new().with("linktype", LINKTYPE_RAW))
}

impl Evidence {
    pub(super) fn of(&self, finding: &Finding, work: &Work) -> Object {
        let (step, mut members) = (&work.steps[finding.step as usize], Object::new());
        if self.payload || self.payload_printable {
            let (bytes, is_stream) = payload(finding, work, self.most_payload as u64);
            members = members
                .with("payload", self.payload.then(|| BASE64.encode(bytes)))
                .with("payload_printable", self.payload_printable.then(|| printable(bytes)))
                .with("stream", u8::from(is_stream));
        }
        if self.packet && step.payload != Payload::Flush {
            members = members.and(packet(work, work.packet_of(step)));
        }
        members
    }
}

/// Of a stream: the message so far, or if that is too long, a stretch that has the match's end.
fn payload<'a>(finding: &Finding, work: &'a Work, most: u64) -> (&'a [u8], bool) {
    let packet = work.packet_of(&work.steps[finding.step as usize]);
    let (text, pieces) = match (finding.found, packet.transport) {
        (Found::InStream { job, .. }, Transport::Tcp { .. }) => {
            (&work.streams[job as usize].text, work.stream_pieces.of(job as usize))
        }
        (Found::InMessage { job, .. }, Transport::Tcp { .. }) => {
            let text = &work.messages[job as usize].texts[Source::Raw as usize];
            (text, work.message_pieces.of(job as usize))
        }
        _ => return (&work.bytes_of(packet)[packet.payload()], false),
    };
    let piece = pieces.iter().rfind(|piece| piece.step <= finding.step);
    let seen = piece.map_or(text.end(), |piece| piece.stream_end()).clamp(text.start, text.end());
    let start = text.origin.clamp(text.start, seen);
    let end = seen.min(finding.end.0.max(start + most));
    (text.slice(start.max(end.saturating_sub(most)), end), true)
}

fn printable(bytes: &[u8]) -> String {
    let shown =
        |&byte| if matches!(byte, b' '..=b'~' | b'\r' | b'\n') { byte as char } else { '.' };
    bytes.iter().map(shown).collect()
}
