//! Frames that are in the target together, and what it makes of each.
//!
//! The host judges those that are unclassified after their burst, which the contract allows, and so the
//! soft target gets them last too.

use std::collections::VecDeque;
use std::rc::Rc;

use pass_protocol::Port;
use pass_protocol::wire::{Action, Metadata, VerdictKind};
use pass_soft::Tables;
use serde_json::{Map, Value, json};

use super::device::Wire;
use super::exits::Strand;
use super::host::Parcel;
use super::tally::outcome_of;
use super::{Result, Run};
use crate::vectors::{compared, meets};
use crate::{arrival, hex};

/// More would run out of credit on a stalled link, and the soft target has no such limit.
const MOST_BEATS: usize = 450;
const MOST_FRAMES: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub step: usize,
    pub port: Port,
    pub bytes: &'a [u8],
    pub expect: &'a Map<String, Value>,
}

#[derive(Default)]
pub(super) struct Burst<'a> {
    pub frames: Vec<Frame<'a>>,
    /// These are prepared, and are flipped in while the frames are under way.
    pub next_tables: Option<Rc<Tables>>,
}

impl Burst<'_> {
    pub fn has_room_for(&self, frame: &Frame) -> bool {
        let beats = self.frames.iter().chain([frame]).map(|it| 1 + it.bytes.len().div_ceil(64));
        self.frames.len() < MOST_FRAMES && beats.sum::<usize>() <= MOST_BEATS
    }
}

impl<'a> Run<'a> {
    pub(super) fn send_burst(&mut self) -> Result<()> {
        let Burst { frames, next_tables } = std::mem::take(&mut self.burst);
        if self.exits.beats() > 2 * MOST_BEATS || self.exits.len() > MOST_FRAMES {
            self.finish_exits()?;
        }
        self.device.wires.shake(&mut self.rng);
        for frame in &frames {
            self.device.send([Wire::Inside, Wire::Outside][frame.port as usize], frame.bytes)?;
        }
        let (old_tables, old_epoch) = (self.tables.clone(), self.epoch as u16);
        if let Some(tables) = next_tables {
            self.device.hold()?;
            self.epoch += 1;
            self.device.ask(json!({"op": "flip", "epoch": self.epoch}))?;
            self.tables = tables;
        }

        let mut traced = self.take_traces(&frames)?;
        let epochs: Vec<_> = traced.iter().map(|(_, trace)| trace.epoch).collect();
        let newer = epochs.iter().skip_while(|&&it| it == old_epoch);
        if newer.clone().any(|&it| it != self.epoch as u16) {
            return Err(format!("the frames have the epochs {epochs:?}"));
        }
        if (1..epochs.len()).contains(&newer.count()) {
            self.tally.note("flip amid frames");
        }
        traced.sort_by_key(|(_, trace)| trace.unclassified);
        for (frame, trace) in traced {
            let is_old = trace.epoch == old_epoch;
            // The card rules on a frame without IP before the frame gets its epoch.
            let has_no_ip = !trace.unclassified && trace.network_at == 0;
            let was_early = has_no_ip && self.agrees(&frame, &trace, &old_tables);
            let tables = if is_old || was_early { old_tables.clone() } else { self.tables.clone() };
            self.check(&frame, trace, &tables)
                .map_err(|it| format!("step {}: {it}", frame.step))?;
        }

        if let Some(last) = frames.last() {
            self.answer_some(last.step)?;
        }
        for wire in [Wire::Inside, Wire::Outside] {
            while let Some(bytes) = self.device.poll(wire) {
                self.note_exit(wire, &bytes)?;
            }
        }
        Ok(())
    }

    /// In the order in which the target has taken the frames. One that the host gets has that metadata.
    fn take_traces(&mut self, frames: &[Frame<'a>]) -> Result<Vec<(Frame<'a>, Metadata)>> {
        let mut by_port = [Port::Inside, Port::Outside]
            .map(|port| frames.iter().filter(|it| it.port == port).collect::<VecDeque<_>>());
        let shown = || frames.iter().map(|it| hex(it.bytes)).collect::<Vec<_>>().join("\n");
        (self.device.await_count(&[Wire::Trace], frames.len()))
            .map_err(|it| format!("{it} for one of\n{}", shown()))?;
        let mut traced = Vec::new();
        while let Some(message) = self.device.poll(Wire::Trace) {
            let mut trace =
                Metadata::decode(&message).map_err(|it| format!("in the trace, {it}"))?;
            // The soft target leaves the copy of an audited packet to its caller.
            if trace.audited && trace.path == 0 {
                trace.action = Action::ToPort;
            }
            let frame = by_port[usize::from(trace.from_outside)].pop_front();
            traced.push((*frame.ok_or("the trace has a frame that its port has not")?, trace));
        }

        let is_for_host = |trace: &Metadata| trace.action == Action::ToCpu || trace.audited;
        let copies = traced.iter().filter(|(_, trace)| is_for_host(trace)).count();
        self.device.await_count(&[Wire::Link], copies)?;
        for (frame, trace) in traced.iter_mut().filter(|(_, trace)| is_for_host(trace)) {
            let (_, message) = self.device.receive(&[Wire::Link])?;
            let copy = Metadata::decode(&message).map_err(|it| format!("on the link, {it}"))?;
            // The reorder stage adds these.
            let Metadata { lane, sequence, steer, .. } = copy;
            *trace = Metadata { lane, sequence, steer, ..*trace };
            if copy != (Metadata { action: Action::ToCpu, ..*trace })
                || message[Metadata::SIZE..] != *frame.bytes
            {
                let (message, frame) = (hex(&message), hex(frame.bytes));
                return Err(format!("the link has {message}\nfor the frame {frame}\nof {trace:?}"));
            }
        }
        Ok(traced)
    }

    /// Only for a frame that changes no flow.
    fn agrees(&mut self, frame: &Frame, trace: &Metadata, tables: &Tables) -> bool {
        let arrival = arrival(frame.port, frame.bytes, self.now);
        let ruling =
            self.reference.judge(tables, frame.bytes, &arrival, &mut Vec::new(), &mut Vec::new());
        compared(&self.reference.metadata(&ruling, 0)) == compared(trace)
    }

    fn check(&mut self, frame: &Frame, trace: Metadata, tables: &Tables) -> Result<()> {
        let &Frame { step, port, bytes, expect } = frame;
        let (arrival, mut bounds) = (arrival(port, bytes, self.now), Vec::new());
        let ruling = self.reference.judge(tables, bytes, &arrival, &mut Vec::new(), &mut bounds);
        let wanted = self.reference.metadata(&ruling, 0);
        self.tally.note_frame(&trace);
        self.count(&outcome_of(&trace));
        let found =
            if trace.unclassified { self.keep(port, bytes, tables)?.metadata } else { trace };

        let judge = if trace.unclassified { "host" } else { "target" };
        let (fields, history) = (compared(&found), self.histories.entry(ruling.lane).or_default());
        let (now, shown) = (self.now, hex(bytes));
        history.push(format!("{step} at {now} from {port:?} {shown}\n  {judge} {fields}"));
        let fault = if fields != compared(&wanted) {
            Some(format!("the soft target has {}", compared(&wanted)))
        } else if !meets(&found, ruling.fid, expect) {
            Some(format!("the vector has {}", json!(expect)))
        } else {
            (trace.unclassified && !self.may_hand_over).then(|| "it is unclassified".into())
        };
        if let Some(fault) = fault {
            return Err(format!("its flow so far:\n{}\nbut {fault}", history.join("\n")));
        }

        let packet = bounds.last().map(|bound| bound.packet);
        let parcel =
            Parcel { step, metadata: trace, bytes: bytes.to_vec(), packet, flow: ruling.lane };
        if found.action != Action::Drop {
            let unclassified_lane = trace.unclassified.then_some(trace.lane);
            let strand = Strand { flow: ruling.lane, unclassified_lane, port: port.other() };
            self.exits.expect(step, strand, bytes.to_vec(), trace.wants_verdict);
            self.last_of_flow.insert(ruling.lane, step);
        }
        if trace.unclassified && found.action == Action::Drop {
            self.settle(&parcel, VerdictKind::Drop, Vec::new())?;
        } else if trace.wants_verdict {
            self.pending.push(parcel.clone());
        }
        if trace.action == Action::ToCpu || trace.audited {
            self.parcels.insert(step, parcel);
        }
        Ok(())
    }
}
