//! RFB, which VNC speaks: its handshake, which is the flow's one transaction.

use pass_decode::Direction;

use crate::detect::{Miss, Probe, byte, require};
use crate::field::fields;
use crate::parser::offer;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, Sink, Skip, big_endian};

fields! {
    Rfb {
        RfbSecurityType: Rfb, EITHER;
        /// Four bytes.
        RfbSecurityResult: Rfb, RESPONSE;
        RfbName: Rfb, RESPONSE;
        /// One byte: which [`Step`] the next is.
        RfbStep: Rfb, EITHER;
        RfbMessage: Rfb, EITHER;
    }
    events of Rfb {
        RfbMalformedMessage: "malformed_message";
        RfbUnimplementedSecurityType: "unimplemented_security_type";
        RfbUnknownSecurityResult: "unknown_security_result";
        RfbConfusedState: "confused_state";
    }
    frames of Rfb {
        RfbPdu: "pdu";
    }
}

const VERSION: &[u8; 12] = b"RFB 000.000\n";
const NO_AUTHENTICATION: u64 = 1;
const VNC_AUTHENTICATION: u64 = 2;

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    for (at, &model) in VERSION.iter().enumerate() {
        let found = byte(bytes, at)?;
        require(found == model || model == b'0' && found.is_ascii_digit())?;
    }
    Ok(None)
}

/// The messages of a handshake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    #[default]
    ServerVersion,
    ClientVersion,
    /// In version 3.3, in place of the next two.
    ImposedType,
    OfferedTypes,
    ChosenType,
    Challenge,
    Response,
    Result,
    FailureReason,
    ClientInit,
    ServerInit,
    Over,
}

#[derive(Default)]
pub(crate) struct Rfb {
    /// The next to come.
    step: Step,
    /// The client's.
    minor_version: u64,
}

impl Rfb {
    /// The bytes of the next message's head, and how many of its last ones count the rest.
    fn layout(&self, direction: Direction) -> Option<(usize, usize)> {
        use Direction::{ToClient, ToServer};
        Some(match (self.step, direction) {
            (Step::ServerVersion, ToClient) | (Step::ClientVersion, ToServer) => (VERSION.len(), 0),
            (Step::ImposedType | Step::Result, ToClient) => (4, 0),
            (Step::OfferedTypes, ToClient) => (1, 1),
            (Step::ChosenType | Step::ClientInit, ToServer) => (1, 0),
            (Step::Challenge, ToClient) | (Step::Response, ToServer) => (16, 0),
            (Step::FailureReason, ToClient) => (4, 4),
            (Step::ServerInit, ToClient) => (24, 4),
            _ => return None,
        })
    }

    /// The step after a message, or else what is amiss with it.
    fn follow(&mut self, unit: Unit, sink: &mut impl Sink) -> Result<Step, Field> {
        let (head_len, _) = self.layout(unit.direction).ok_or(Field::RfbConfusedState)?;
        let (head, rest) =
            unit.bytes.split_at_checked(head_len).ok_or(Field::RfbMalformedMessage)?;
        if self.step as u8 <= Step::ClientVersion as u8 {
            probe(head).or(Err(Field::RfbMalformedMessage))?;
            self.minor_version = head[8..11].iter().fold(0, |n, it| 10 * n + u64::from(it - b'0'));
        }
        offer(sink, Field::RfbStep, &[self.step as u8]);
        offer(sink, Field::RfbMessage, unit.bytes);
        match self.step {
            Step::ImposedType | Step::ChosenType => offer(sink, Field::RfbSecurityType, head),
            Step::Result => offer(sink, Field::RfbSecurityResult, head),
            Step::ServerInit => offer(sink, Field::RfbName, rest),
            _ => {}
        }
        Ok(match (self.step, big_endian(head)) {
            (Step::ServerVersion, _) => Step::ClientVersion,
            (Step::ClientVersion, _) if self.minor_version < 7 => Step::ImposedType,
            (Step::ClientVersion, _) => Step::OfferedTypes,
            (Step::ImposedType | Step::OfferedTypes, 0) => Step::FailureReason,
            (Step::OfferedTypes, _) => Step::ChosenType,
            (Step::ImposedType | Step::ChosenType, kind) => match kind {
                NO_AUTHENTICATION if self.minor_version < 8 => Step::ClientInit,
                NO_AUTHENTICATION => Step::Result,
                VNC_AUTHENTICATION => Step::Challenge,
                _ => return Err(Field::RfbUnimplementedSecurityType),
            },
            (Step::Challenge, _) => Step::Response,
            (Step::Response, _) => Step::Result,
            (Step::Result, 0) => Step::ClientInit,
            (Step::Result, 3..) => return Err(Field::RfbUnknownSecurityResult),
            (Step::Result, _) if self.minor_version >= 8 => Step::FailureReason,
            (Step::ClientInit, _) => Step::ServerInit,
            _ => Step::Over,
        })
    }
}

impl Read for Rfb {
    const MALFORMED: Skip = Skip::RfbMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        if self.is_over() {
            return Some(Turn::Idles);
        }
        let next = self.follow(unit, sink);
        self.step = next.unwrap_or(Step::Over);
        next.inspect_err(|&event| sink.event(event, unit.at)).ok().map(|_| Turn::Idles)
    }
}

impl Measure for Rfb {
    fn measure(&self, head: Head, sink: &mut impl Sink) -> Result<u64, Miss> {
        let Some((len, width)) = self.layout(head.direction) else { return Ok(0) };
        let count = head.bytes.get(len - width..len).ok_or(Miss::NotYet)?;
        sink.begin_frame(Field::RfbPdu, head.start(), len as u64 + big_endian(count));
        Ok(big_endian(count))
    }

    fn is_over(&self) -> bool {
        self.step == Step::Over
    }
}
