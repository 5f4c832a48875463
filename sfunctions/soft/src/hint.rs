//! The IDS's header half. It never drops, and what it finds only saves the host work.

use pass_decode::Transport;
use pass_protocol::{DropReason, HttpMethod};
use pass_sdk::{Fid, Function, HeaderHalf, Outcome};

use crate::parse::Headers;

pub(crate) struct Hint;

impl Function for Hint {
    type Config = ();
    type Rule = ();

    fn add_rule(&self, _: Fid, _: &()) -> Result<(), String> {
        Ok(())
    }
}

impl HeaderHalf for Hint {
    type Headers<'a> = Headers<'a>;
    /// Kept for the packet, not for its flow.
    type State = HttpMethod;
    type Reason = DropReason;

    /// Stays on the path even without a payload: rules test flags, and reassembly needs the ACKs.
    fn header(&self, _: &(), headers: &Headers, method: &mut HttpMethod) -> Outcome<DropReason> {
        if let Transport::Tcp { .. } = headers.packet.transport {
            *method = method_of(&headers.bytes[headers.packet.payload()]);
        }
        Outcome::Pass
    }
}

const METHODS: [(&[u8], HttpMethod); 9] = [
    (b"GET ", HttpMethod::Get),
    (b"HEAD ", HttpMethod::Head),
    (b"POST ", HttpMethod::Post),
    (b"PUT ", HttpMethod::Put),
    (b"DELETE ", HttpMethod::Delete),
    (b"CONNECT ", HttpMethod::Connect),
    (b"OPTIONS ", HttpMethod::Options),
    (b"TRACE ", HttpMethod::Trace),
    (b"PATCH ", HttpMethod::Patch),
];

fn method_of(payload: &[u8]) -> HttpMethod {
    METHODS.iter().find(|(word, _)| payload.starts_with(word)).map_or(HttpMethod::None, |it| it.1)
}
