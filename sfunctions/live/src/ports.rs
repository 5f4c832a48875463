//! The front of a device that has its own ports: every frame meets the soft target.

use pass_decode::clock;
use pass_protocol::Port;
use pass_runtime::{AuditLog, Report};
use pass_soft::{Arrival, Target};
use pass_wire::Receiver;

use crate::exit::Exit;
use crate::receive::{Front, MOST_BYTES, MOST_FRAMES, Notice, Ruled, Visit};

pub(crate) struct OwnPorts {
    target: Target,
    /// Inside and outside, or the one that is listened to.
    receivers: Vec<Receiver>,
    audit: AuditLog,
}

impl OwnPorts {
    pub fn new(receivers: Vec<Receiver>, target: Target) -> Self {
        Self { target, receivers, audit: AuditLog::default() }
    }
}

impl Front for OwnPorts {
    fn receive(&mut self, visit: &mut Visit) {
        let (time, bank, is_inline) = (clock::now(), &visit.bank, self.receivers.len() == 2);
        for notice in visit.notices.drain(..) {
            match notice {
                Notice::DropFlow(packet) => self.target.drop_flow(&packet),
                Notice::Unseen(packet) => self.target.note_unseen(&packet),
                Notice::Bypass(packet, _) => self.target.bypass_flow(&packet),
                Notice::Expect(packet, expected, _) => self.target.expect(&packet, expected),
            }
        }
        if visit.is_tick {
            self.target.expire(time);
            // The kernel's counters have 32 bits.
            self.lost();
        }
        for (receiver, port) in self.receivers.iter_mut().zip([Port::Inside, Port::Outside]) {
            if visit.closes {
                receiver.stop_accepting();
            }
            let (ingress, link) = (is_inline.then_some(port), receiver.link_type());
            receiver.receive(MOST_FRAMES, MOST_BYTES, |bytes, offload| {
                let len = bytes.len() as u32;
                let arrival = Arrival {
                    frame: pass_decode::Frame { at: 0, len, wire_len: len, link, time, index: 0 },
                    ingress,
                    checksum_trusted: offload.is_checksum_trusted(),
                };
                let (mut rebuilt, mut bounds) = (Vec::new(), Vec::with_capacity(1));
                let ruling =
                    self.target.judge(&bank.soft, &bytes, &arrival, &mut rebuilt, &mut bounds);
                let exit = ingress.map_or(Exit::Nowhere, |port| Exit::Port(port.other(), offload));
                let ruled = Ruled { bytes, rebuilt, ruling, bounds, time, exit };
                visit.haul.add(ruled, bank, &mut self.audit);
            });
        }
    }

    fn lost(&mut self) -> u64 {
        self.receivers.iter_mut().map(Receiver::lost).sum()
    }

    fn add_to(&self, report: &mut Report) {
        report.add_target(&self.target);
    }

    fn finish(&mut self) {
        self.target.finish();
    }
}
