//! Plays scripts to a `device` and to the soft target, one frame at a time, and stops at the first
//! difference: in the metadata, in the `exits`, or in the counters. It is also the target's `host`.
//!
//! The flows' clock stands still but for a script's waits, so nothing depends on how fast it runs.

mod device;
mod exits;
mod host;
mod tally;

use std::collections::{BTreeMap, HashMap};

pub use device::Device;
use device::Wire;
use exits::{Exits, Strand};
use fastrand::Rng;
use host::Parcel;
use pass_keeper::Keeper;
use pass_protocol::Port;
use pass_protocol::wire::{Action, Metadata, VerdictKind};
use pass_soft::{Tables, Target};
use serde_json::{Map, Value, json};
pub use tally::Tally;
use tally::outcome_of;

use crate::script::MILLISECOND;
use crate::vectors::{compared, meets};
use crate::{Milliseconds, Script, Step, arrival};

pub type Result<T> = std::result::Result<T, String>;

/// Beyond every timeout and lease. It empties a flow table sooner than a reset does.
const FORGETTING: Milliseconds = 70_000_000;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Bench {
    device: Device,
    /// The request that it was last reset by.
    reset: Value,
    epoch: u64,
    now: Milliseconds,
    /// Whether a plain script may leave anything unclassified.
    is_cramped: bool,
    pub tally: Tally,
}

/// One script.
struct Run<'a> {
    device: &'a mut Device,
    tally: &'a mut Tally,
    now: Milliseconds,
    rng: Rng,
    tables: Tables,
    reference: Target,
    keeper: Keeper<()>,
    may_hand_over: bool,
    /// By step.
    parcels: HashMap<usize, Parcel>,
    pending: Vec<Parcel>,
    last_of_flow: HashMap<u64, usize>,
    /// By flow, a line for each of its frames.
    histories: HashMap<u64, Vec<String>>,
    exits: Exits,
    outcomes: BTreeMap<String, u64>,
}

fn build(document: &Value) -> Result<Tables> {
    Tables::build(&serde_json::from_value(document.clone()).map_err(|it| it.to_string())?)
}

fn outcomes(device: &mut Device) -> Result<BTreeMap<String, u64>> {
    let outcomes = device.ask(json!({"op": "outcomes"}))?["outcomes"].take();
    let mut outcomes: BTreeMap<String, u64> =
        serde_json::from_value(outcomes).map_err(|it| it.to_string())?;
    outcomes.retain(|_, count| *count > 0);
    Ok(outcomes)
}

impl Bench {
    pub fn new(device: Device, is_cramped: bool) -> Self {
        let (reset, tally) = Default::default();
        Self { device, reset, epoch: 0, now: 0, is_cramped, tally }
    }

    /// `tamper` changes the tables that the target gets, to show that a difference is found.
    pub fn play(&mut self, script: &Script, tamper: fn(&mut Value)) -> Result<()> {
        let reset = self.device.reset_for(&script.config);
        if reset != self.reset || script.config.grace > 0 {
            self.device.ask(reset.clone())?;
            self.reset = reset;
        }
        // The grace period runs from the first frame.
        let before_frames = script.steps.iter().take_while(|it| !matches!(it, Step::Frame { .. }));
        let waits = before_frames.map(|step| if let Step::Wait(pause) = step { *pause } else { 0 });
        let start = self.now + FORGETTING;
        let mut run = Run {
            outcomes: outcomes(&mut self.device)?,
            device: &mut self.device,
            tally: &mut self.tally,
            now: start,
            rng: Rng::with_seed(script.steps.len() as u64),
            tables: build(&json!({"format": 1}))?,
            reference: Target::new(script.config.clone()),
            keeper: Keeper::new(script.config.clone(), (start + waits.sum::<u64>()) * MILLISECOND),
            may_hand_over: self.is_cramped || !script.is_plain,
            parcels: HashMap::new(),
            pending: Vec::new(),
            last_of_flow: HashMap::new(),
            histories: HashMap::new(),
            exits: Exits::default(),
        };
        run.set_clock(start)?;
        run.send_batch(Vec::new(), &[])?;
        run.exchange()?;
        let mut document = &Value::Null;
        for (number, step) in script.steps.iter().enumerate() {
            let done = match step {
                Step::Tables(tables) => {
                    (document, self.epoch) = (tables, self.epoch + 1);
                    run.flip(tables, self.epoch, tamper)
                }
                Step::Wait(pause) => run.wait(*pause),
                Step::Frame { port, bytes, expect } => run.frame(number, *port, bytes, expect),
                Step::Verdict { of, verdict } => run.judge_flow(*of, *verdict),
            };
            done.map_err(|it| format!("{}, step {number}: {it}\ntables: {document}", script.name))?;
        }
        self.now = run.now;
        run.finish().map_err(|fault| format!("{}, at its end: {fault}", script.name))
    }
}

impl Run<'_> {
    fn flip(&mut self, document: &Value, epoch: u64, tamper: fn(&mut Value)) -> Result<()> {
        self.tables = build(document)?;
        let mut request = json!({"op": "tables", "epoch": epoch, "tables": document});
        tamper(&mut request["tables"]);
        self.device.ask(request).map(drop)
    }

    fn set_clock(&mut self, now: Milliseconds) -> Result<()> {
        self.now = now;
        self.device.ask(json!({"op": "clock", "now": now})).map(drop)
    }

    fn count(&mut self, outcome: &str) {
        *self.outcomes.entry(outcome.into()).or_default() += 1;
    }

    fn take_metadata(&mut self, wire: Wire, frame: &[u8]) -> Result<Metadata> {
        let (_, message) =
            self.device.receive(&[wire]).map_err(|it| format!("{it}: {}", hex(frame)))?;
        let metadata = Metadata::decode(&message).map_err(|it| format!("on {wire:?}, {it}"))?;
        if message[Metadata::SIZE..] != *frame {
            return Err(format!("{wire:?} has {}\nfor the frame {}", hex(&message), hex(frame)));
        }
        Ok(metadata)
    }

    fn frame(
        &mut self,
        step: usize,
        port: Port,
        bytes: &[u8],
        expect: &Map<String, Value>,
    ) -> Result<()> {
        let (arrival, mut bounds) = (arrival(port, bytes, self.now), Vec::new());
        let ruling =
            self.reference.judge(&self.tables, bytes, &arrival, &mut Vec::new(), &mut bounds);
        let wanted = self.reference.metadata(&ruling, 0);

        self.device.send([Wire::Inside, Wire::Outside][port as usize], bytes)?;
        let trace = self.take_metadata(Wire::Trace, bytes)?;
        self.tally.note_frame(&trace);
        self.count(&outcome_of(&trace));
        let is_for_host = trace.action == Action::ToCpu || trace.audited;
        if is_for_host
            && self.take_metadata(Wire::Link, bytes)?
                != (Metadata { action: Action::ToCpu, ..trace })
        {
            return Err("the host's metadata is not the trace's".into());
        }
        let found = if trace.unclassified { self.keep(port, bytes)?.metadata } else { trace };

        let judge = if trace.unclassified { "host" } else { "target" };
        let (fields, history) = (compared(&found), self.histories.entry(ruling.lane).or_default());
        history.push(format!(
            "{step} at {} from {port:?} {}\n  {judge} {fields}",
            self.now,
            hex(bytes)
        ));
        let fault = if fields != compared(&wanted) || trace.from_outside != (port == Port::Outside)
        {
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
        if is_for_host {
            self.parcels.insert(step, parcel);
        }
        self.answer_some(step)?;
        for wire in [Wire::Inside, Wire::Outside] {
            while let Some(bytes) = self.device.poll(wire) {
                self.note_exit(wire, &bytes)?;
            }
        }
        Ok(())
    }

    fn note_exit(&mut self, wire: Wire, bytes: &[u8]) -> Result<()> {
        self.tally.left += 1;
        self.exits.note([Port::Inside, Port::Outside][wire as usize], bytes)
    }

    fn finish(&mut self) -> Result<()> {
        self.answer_down_to(0)?;
        while let Some(step) = self.exits.first_step() {
            let (wire, bytes) = (self.device.receive(&[Wire::Inside, Wire::Outside]))
                .map_err(|_| format!("the frame of step {step} has not left"))?;
            self.note_exit(wire, &bytes)?;
        }
        self.exchange()?;
        let counted = outcomes(self.device)?;
        if counted != self.outcomes {
            return Err(format!("the target has counted {counted:?}, and not {:?}", self.outcomes));
        }
        Ok(())
    }
}
