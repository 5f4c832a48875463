//! The front of a device that has its own ports, or netfilter's queues: every frame meets the soft target.

use std::sync::Arc;

use pass_counters::Counter;
use pass_decode::{LINKTYPE_RAW, clock};
use pass_protocol::Port;
use pass_runtime::{AuditLog, Report};
use pass_soft::{Arrival, Target};
use pass_wire::{Lease, Queued, Queues, Receiver};

use crate::Skip;
use crate::exit::Exit;
use crate::receive::{Front, MOST_BYTES, MOST_FRAMES, Notice, Ruled, Visit};

pub(crate) enum Inlet {
    /// Inside and outside, or the one that is listened to.
    Ports(Vec<Receiver>),
    Queues(Box<Queues>),
}

pub(crate) struct OwnPorts {
    target: Target,
    inlet: Inlet,
    audit: AuditLog,
    /// The frames that the target knows to have passed unseen.
    overflowed: u64,
    /// The watchdog's, until the rings close.
    pub lease: Option<Arc<Lease>>,
}

impl OwnPorts {
    pub fn new(inlet: Inlet, target: Target) -> Self {
        Self { target, inlet, audit: AuditLog::default(), overflowed: 0, lease: None }
    }
}

impl Front for OwnPorts {
    fn receive(&mut self, visit: &mut Visit) {
        let (time, bank) = (clock::now(), &visit.bank);
        for notice in visit.notices.drain(..) {
            match notice {
                Notice::DropFlow(packet) => self.target.drop_flow(&packet),
                Notice::Unseen(packet) => self.target.note_unseen(&packet),
                Notice::Bypass(packet, _) => self.target.bypass_flow(&packet),
                Notice::Expect(packet, expected, _) => self.target.expect(&packet, expected),
            }
        }
        if let Some(lease) = &self.lease {
            if visit.is_beat {
                lease.renew();
            }
            if lease.was_stood_in_for() {
                self.target.note_absence(&bank.soft, time);
            }
        }
        self.lease.take_if(|_| visit.closes).inspect(|lease| lease.surrender());
        if visit.is_tick {
            self.target.expire(time);
            // The kernel's counters have 32 bits.
            let lost = self.lost();
            if self.fails_open() && std::mem::replace(&mut self.overflowed, lost) < lost {
                self.target.note_overflow(time);
            }
        }
        let mut judge = |bytes: Vec<u8>, link, ingress, checksum_trusted, exit| {
            let len = bytes.len() as u32;
            let frame = pass_decode::Frame { at: 0, len, wire_len: len, link, time, index: 0 };
            let arrival = Arrival { frame, ingress, checksum_trusted };
            let (mut rebuilt, mut bounds) = (Vec::new(), Vec::with_capacity(1));
            let ruling = self.target.judge(&bank.soft, &bytes, &arrival, &mut rebuilt, &mut bounds);
            let ruled = Ruled { bytes, rebuilt, ruling, bounds, time, exit };
            visit.haul.add(ruled, bank, &mut self.audit);
        };
        match &mut self.inlet {
            Inlet::Ports(receivers) => {
                let is_inline = receivers.len() == 2;
                for (receiver, port) in receivers.iter_mut().zip([Port::Inside, Port::Outside]) {
                    if visit.closes {
                        receiver.stop_accepting();
                    }
                    let (ingress, link) = (is_inline.then_some(port), receiver.link_type());
                    receiver.receive(MOST_FRAMES, MOST_BYTES, |bytes, offload| {
                        let exit =
                            ingress.map_or(Exit::Nowhere, |it| Exit::Port(it.other(), offload));
                        let is_trusted = offload.is_checksum_trusted(&bytes);
                        judge(bytes, link, ingress, is_trusted, exit);
                    });
                }
            }
            Inlet::Queues(queues) => {
                if visit.closes {
                    queues.stop_accepting();
                }
                if visit.is_tick {
                    queues.forget_interfaces();
                }
                queues.receive(MOST_FRAMES, MOST_BYTES, |queued| {
                    let Queued { bytes, held, ingress, is_checksum_trusted } = queued;
                    judge(bytes, LINKTYPE_RAW, ingress, is_checksum_trusted, Exit::Queue(held));
                });
            }
        }
    }

    fn lost(&mut self) -> u64 {
        match &mut self.inlet {
            Inlet::Ports(receivers) => receivers.iter_mut().map(Receiver::lost).sum(),
            Inlet::Queues(queues) => queues.lost(),
        }
    }

    fn fails_open(&self) -> bool {
        matches!(&self.inlet, Inlet::Queues(queues) if queues.fails_open())
    }

    fn add_to(&self, report: &mut Report) {
        report.add_target(&self.target);
        if let Inlet::Queues(queues) = &self.inlet
            && queues.refused() > 0
        {
            report.not_inspected.push((Skip::Verdicts.description(), queues.refused()));
        }
    }

    fn own_target(&mut self) -> Option<&mut Target> {
        Some(&mut self.target)
    }

    fn finish(&mut self) {
        self.target.finish();
    }
}
