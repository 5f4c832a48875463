//! How a frame leaves the engine, and what goes on the wire for it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use pass_decode::Packet;
use pass_protocol::wire::{Metadata, Verdict, VerdictKind};
use pass_protocol::{DropReason, Judgement, Port};
use pass_wire::{Decision, Held, Offload};

use crate::frame::Frame;

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    /// It is a copy from a passive interface.
    Nowhere,
    /// It is a copy from a hardware target, which has let the frame pass and names it so.
    Copy(Verdict),
    Port(Port, Offload),
    /// A hardware target waits for this verdict, which is yet to get its kind.
    Link(Verdict),
    /// The kernel holds the packet until it has its verdict.
    Queue(Held),
}

pub(crate) enum Outgoing {
    Forwarded(Arc<Frame>),
    /// A reset or an ICMP error, and its way out.
    Made(Vec<u8>, Exit),
    /// One that forwards no frame. If it drops a flow, a packet of the flow.
    Verdict(Verdict, Option<Box<Packet>>),
    /// A packet that the kernel is to drop.
    Dropped(Held),
}

impl Exit {
    pub fn of(metadata: &Metadata) -> Self {
        let &Metadata { lane, sequence, flow, from_outside, wants_verdict, .. } = metadata;
        let verdict =
            Verdict { lane, sequence, flow, to_outside: !from_outside, ..Verdict::default() };
        if wants_verdict { Self::Link(verdict) } else { Self::Copy(verdict) }
    }

    pub fn is_nowhere(&self) -> bool {
        matches!(self, Self::Nowhere | Self::Copy(_))
    }

    pub fn name(&self) -> Option<Verdict> {
        if let &(Self::Link(name) | Self::Copy(name)) = self { Some(name) } else { None }
    }

    /// The index of its outbox and its sender.
    pub fn outbox(&self) -> Option<usize> {
        match *self {
            Self::Nowhere | Self::Copy(_) => None,
            Self::Port(port, _) => Some(port as usize),
            Self::Link(_) | Self::Queue(_) => Some(0),
        }
    }

    /// The way back to the frame's source.
    pub fn reversed(self) -> Self {
        match self {
            Self::Nowhere | Self::Copy(_) | Self::Queue(_) => self,
            Self::Port(port, offload) => Self::Port(port.other(), offload),
            Self::Link(verdict) => {
                Self::Link(Verdict { to_outside: !verdict.to_outside, ..verdict })
            }
        }
    }

    /// What is sent for a frame that is dropped.
    pub fn refusal(&self, judgement: Judgement, condemned: Option<Packet>) -> Option<Outgoing> {
        let verdict = match *self {
            Self::Link(verdict) => verdict,
            Self::Queue(held) => return Some(Outgoing::Dropped(held)),
            _ => return None,
        };
        let verdict_kind =
            if judgement.condemns_flow { VerdictKind::DropFlow } else { VerdictKind::Drop };
        let verdict = Verdict { verdict_kind, drop_reason: judgement.drop?.number(), ..verdict };
        Some(Outgoing::Verdict(verdict, condemned.map(Box::new)))
    }

    fn verdict(&self, verdict_kind: VerdictKind) -> Verdict {
        let &Self::Link(verdict) = self else { unreachable!("it is in the link's outbox") };
        Verdict { verdict_kind, ..verdict }
    }
}

impl Outgoing {
    pub fn on_the_wire(&self) -> (&[u8], Offload) {
        match self {
            Self::Made(bytes, _) => (bytes, Offload::default()),
            Self::Forwarded(frame) => match frame.exit {
                Exit::Port(_, offload) => (&frame.bytes, offload),
                _ => unreachable!("it is in a port's outbox"),
            },
            Self::Verdict(..) | Self::Dropped(_) => unreachable!("it is in a port's outbox"),
        }
    }

    pub fn for_the_kernel(&self) -> Decision<'_> {
        match self {
            Self::Made(bytes, _) => Decision::Inject(bytes),
            Self::Dropped(held) => Decision::Drop(*held),
            Self::Forwarded(frame) => match frame.exit {
                Exit::Queue(held) => Decision::Pass(held),
                _ => unreachable!("it is in the queues' outbox"),
            },
            Self::Verdict(..) => unreachable!("it is in the queues' outbox"),
        }
    }

    /// With the frame that it is to send, if any.
    pub fn on_the_link(&self) -> (Verdict, &[u8]) {
        match self {
            Self::Made(bytes, exit) => (exit.verdict(VerdictKind::Inject), bytes),
            Self::Verdict(verdict, _) => (*verdict, &[]),
            Self::Dropped(_) => unreachable!("it is in the link's outbox"),
            Self::Forwarded(frame) => {
                if frame.ends_inspection.load(Ordering::Relaxed) {
                    return (frame.exit.verdict(VerdictKind::BypassFlow), &frame.bytes);
                }
                let reason = frame.is_unseen().then_some(DropReason::Overload);
                let drop_reason = reason.map_or(0, DropReason::number);
                (Verdict { drop_reason, ..frame.exit.verdict(VerdictKind::Pass) }, &frame.bytes)
            }
        }
    }
}
