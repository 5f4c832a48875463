//! How a frame leaves the engine, and what goes on the wire for it.

use std::borrow::Cow;
use std::sync::Arc;

use pass_decode::Packet;
use pass_protocol::wire::{Metadata, Verdict, VerdictKind, Verdicts};
use pass_protocol::{DropReason, Judgement, Port};
use pass_wire::Offload;

use crate::frame::Frame;

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    /// It is a copy: of a passive interface, or from a target that has let the frame pass.
    Nowhere,
    Port(Port, Offload),
    /// A hardware target waits for this verdict, which is yet to get its kind.
    Link(Verdict),
}

pub(crate) enum Outgoing {
    Forwarded(Arc<Frame>),
    /// A reset, an ICMP error or a verdict. If that drops a flow, a packet of the flow.
    Made(Vec<u8>, Option<Box<Packet>>),
}

/// A batch of one: a link's MTU has no room for more in front of a full frame.
fn message(verdict: Verdict, frame: &[u8]) -> Vec<u8> {
    let batch = Verdicts { verdicts: vec![verdict], frame };
    batch.encode().expect("the link takes no frame that is too long for a batch")
}

impl Exit {
    pub fn of(metadata: &Metadata) -> Self {
        let &Metadata { lane, sequence, flow, from_outside, wants_verdict, .. } = metadata;
        let verdict =
            Verdict { lane, sequence, flow, to_outside: !from_outside, ..Verdict::default() };
        if wants_verdict { Self::Link(verdict) } else { Self::Nowhere }
    }

    pub fn is_nowhere(&self) -> bool {
        matches!(self, Self::Nowhere)
    }

    /// The index of its outbox and its sender.
    pub fn outbox(&self) -> Option<usize> {
        match *self {
            Self::Nowhere => None,
            Self::Port(port, _) => Some(port as usize),
            Self::Link(_) => Some(0),
        }
    }

    /// The way back to the frame's source.
    pub fn reversed(self) -> Self {
        match self {
            Self::Nowhere => self,
            Self::Port(port, offload) => Self::Port(port.other(), offload),
            Self::Link(verdict) => {
                Self::Link(Verdict { to_outside: !verdict.to_outside, ..verdict })
            }
        }
    }

    /// What is sent so that a frame of the device's own making leaves this way.
    pub fn injection(&self, frame: Vec<u8>) -> Vec<u8> {
        let &Self::Link(verdict) = self else { return frame };
        message(Verdict { verdict_kind: VerdictKind::Inject, ..verdict }, &frame)
    }

    /// What is sent for a frame that is dropped.
    pub fn refusal(&self, judgement: Judgement) -> Option<Vec<u8>> {
        let &Self::Link(verdict) = self else { return None };
        let verdict_kind =
            if judgement.condemns_flow { VerdictKind::DropFlow } else { VerdictKind::Drop };
        Some(message(
            Verdict { verdict_kind, drop_reason: judgement.drop?.number(), ..verdict },
            &[],
        ))
    }
}

impl Outgoing {
    pub fn on_the_wire(&self) -> (Cow<'_, [u8]>, Offload) {
        match self {
            Self::Made(bytes, _) => (bytes.into(), Offload::default()),
            Self::Forwarded(frame) => match frame.exit {
                Exit::Port(_, offload) => ((&frame.bytes).into(), offload),
                Exit::Link(verdict) => {
                    let reason = frame.is_unseen().then_some(DropReason::Overload);
                    let drop_reason = reason.map_or(0, DropReason::number);
                    let pass = Verdict { verdict_kind: VerdictKind::Pass, drop_reason, ..verdict };
                    (message(pass, &frame.bytes).into(), Offload::default())
                }
                Exit::Nowhere => unreachable!("it has no outbox"),
            },
        }
    }
}
