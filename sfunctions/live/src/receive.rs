//! Receive: out of the rings and through the soft target.

use std::sync::Arc;
use std::time::SystemTime;

use pass_decode::{Packet, Time};
use pass_protocol::Port;
use pass_reorder::{Claim, Load};
use pass_runtime::{AuditLog, Bank};
use pass_soft::{Arrival, Target};
use pass_wire::Receiver;

use crate::frame::{FRAME_COST, Frame};

/// For one port in one task. More than a task of the pipeline takes, so that the rings stay empty.
const MOST_FRAMES: usize = 256;
const MOST_BYTES: usize = 1 << 20;

/// What the host tells the target about the flow of a packet.
pub(crate) enum Notice {
    DropFlow(Packet),
    /// The packet was forwarded, and track has not seen it.
    Unseen(Packet),
}

/// One turn at the rings.
pub(crate) struct Visit {
    pub bank: Arc<Bank>,
    pub notices: Vec<Notice>,
    /// The target is to expire flows, although no frames may come to make it.
    pub is_tick: bool,
    /// The rings are to take no more.
    pub closes: bool,
    pub frames: Vec<Frame>,
    pub log: Vec<u8>,
}

pub(crate) struct Intake {
    pub target: Target,
    /// By port.
    receivers: Vec<Receiver>,
    is_inline: bool,
    audit: AuditLog,
}

pub(crate) fn wall_clock() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as Time)
}

impl Intake {
    pub fn new(receivers: Vec<Receiver>, target: Target, is_inline: bool) -> Self {
        Self { target, receivers, is_inline, audit: AuditLog::default() }
    }

    pub fn lost(&mut self) -> u64 {
        self.receivers.iter_mut().map(Receiver::lost).sum()
    }

    pub fn receive(&mut self, visit: &mut Visit) {
        let (time, bank) = (wall_clock(), &visit.bank);
        for notice in visit.notices.drain(..) {
            match notice {
                Notice::DropFlow(packet) => self.target.drop_flow(&packet),
                Notice::Unseen(packet) => self.target.note_unseen(&packet),
            }
        }
        if visit.is_tick {
            self.target.expire(time);
            // The kernel's counters have 32 bits.
            self.lost();
        }
        for (ingress, receiver) in self.receivers.iter_mut().enumerate() {
            if visit.closes {
                receiver.stop_accepting();
            }
            let port = self.is_inline.then_some([Port::Inside, Port::Outside][ingress]);
            let link = receiver.link_type();
            receiver.receive(MOST_FRAMES, MOST_BYTES, |bytes, offload| {
                let len = bytes.len() as u32;
                let arrival = Arrival {
                    frame: pass_decode::Frame { at: 0, len, wire_len: len, link, time, index: 0 },
                    ingress: port,
                    checksum_trusted: offload.is_checksum_trusted(),
                };
                let (mut rebuilt, mut bounds) = (Vec::new(), Vec::with_capacity(1));
                let mut ruling =
                    self.target.judge(&bank.soft, &bytes, &arrival, &mut rebuilt, &mut bounds);
                ruling.audited |= !self.is_inline;
                let (owner, cost) = (ruling.owner, bytes.len() + rebuilt.len() + FRAME_COST);
                visit.frames.push(Frame {
                    judgement: self.audit.judgement_of(&ruling, (bank, None), &mut visit.log),
                    load: Load {
                        owner,
                        weight: bank.weight(owner),
                        lane: ruling.lane,
                        cost: cost as u32,
                    },
                    claim: Claim::Passage,
                    payer: bank.payer(&ruling),
                    bank: bank.clone(),
                    fragment: ruling.fragment.filter(|_| self.is_inline),
                    bytes,
                    rebuilt,
                    offload,
                    ingress,
                    time,
                    bounds,
                });
            });
        }
    }
}
