//! Plays scripts to a `device` and to the soft target, and stops at the first difference: in the
//! metadata of a `burst`, in the `exits`, or in the counters. It is also the target's `host`.
//!
//! The flows' clock stands still but for a script's waits, so nothing depends on how fast it runs.

mod burst;
mod device;
mod exits;
mod host;
mod interfaces;
mod simulator;
mod tally;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use burst::{Burst, Frame};
use device::Wire;
pub use device::{Device, Wires};
use exits::Exits;
use fastrand::Rng;
use host::Parcel;
pub use interfaces::Interfaces;
use pass_decode::MILLISECOND;
use pass_keeper::Keeper;
use pass_protocol::Port;
use pass_soft::{Tables, Target};
use serde_json::{Value, json};
pub use simulator::Simulator;
pub use tally::Tally;

use crate::{Milliseconds, Script, Step};

pub type Result<T> = std::result::Result<T, String>;

/// Beyond every timeout and lease. It empties a flow table sooner than a reset does.
const FORGETTING: Milliseconds = 70_000_000;

pub struct Bench {
    device: Device,
    /// The request that it was last reset by.
    reset: Value,
    epoch: u64,
    now: Milliseconds,
    /// What it has counted since.
    outcomes: BTreeMap<String, u64>,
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
    epoch: u64,
    tables: Rc<Tables>,
    burst: Burst<'a>,
    reference: Target,
    keeper: Keeper<()>,
    may_hand_over: bool,
    is_lenient: bool,
    /// By step.
    parcels: HashMap<usize, Parcel>,
    pending: Vec<Parcel>,
    last_of_flow: HashMap<u64, usize>,
    /// By flow, a line for each of its frames.
    histories: HashMap<u64, Vec<String>>,
    exits: Exits,
    outcomes: BTreeMap<String, u64>,
}

fn build(document: &Value) -> Result<Rc<Tables>> {
    let document = serde_json::from_value(document.clone()).map_err(|it| it.to_string())?;
    Tables::build(&document).map(Rc::new)
}

impl Bench {
    pub fn new(device: Device, is_cramped: bool) -> Self {
        let (reset, outcomes, tally) = Default::default();
        Self { device, reset, epoch: 0, now: 0, outcomes, is_cramped, tally }
    }

    /// Reading the counters takes as long as many short scripts, so it is done only before they are lost.
    pub fn check_counters(&mut self) -> Result<()> {
        if self.reset.is_null() {
            return Ok(());
        }
        let outcomes = self.device.ask(json!({"op": "outcomes"}))?["outcomes"].take();
        let mut counted: BTreeMap<String, u64> =
            serde_json::from_value(outcomes).map_err(|it| it.to_string())?;
        counted.retain(|_, count| *count > 0);
        let wanted = std::mem::take(&mut self.outcomes);
        if counted == wanted {
            Ok(())
        } else {
            Err(format!("the target has counted {counted:?}, and not {wanted:?}"))
        }
    }

    /// `tamper` changes the tables that the target gets, to show that a difference is found.
    pub fn play(&mut self, script: &Script, tamper: fn(&mut Value)) -> Result<()> {
        let reset = self.device.reset_for(&script.config);
        if reset != self.reset || script.config.grace > 0 {
            self.check_counters().map_err(|it| format!("before {}, {it}", script.name))?;
            self.device.ask(reset.clone())?;
            self.reset = reset;
        }
        // The grace period runs from the first frame.
        let before_frames = script.steps.iter().take_while(|it| !matches!(it, Step::Frame { .. }));
        let waits = before_frames.map(|step| if let Step::Wait(pause) = step { *pause } else { 0 });
        let start = self.now + FORGETTING;
        // A card leaves a flow to its host when a rival SYN comes.
        let may_hand_over = self.is_cramped || !script.is_plain || self.device.wires.is_card();
        let mut run = Run {
            outcomes: std::mem::take(&mut self.outcomes),
            device: &mut self.device,
            tally: &mut self.tally,
            now: start,
            rng: Rng::with_seed(script.steps.len() as u64),
            epoch: self.epoch,
            tables: build(&json!({"format": 1}))?,
            burst: Burst::default(),
            reference: Target::new(script.config.clone()),
            keeper: Keeper::new(script.config.clone(), (start + waits.sum::<u64>()) * MILLISECOND),
            may_hand_over,
            is_lenient: script.is_lenient,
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
            let done = run.step(number, step, tamper);
            done.map_err(|it| {
                format!("{}, by step {number}: {it}\ntables: {document}", script.name)
            })?;
            if let Step::Tables(tables) = step {
                document = tables;
            }
        }
        run.finish().map_err(|fault| format!("{}, at its end: {fault}", script.name))?;
        (self.now, self.epoch, self.outcomes) = (run.now, run.epoch, run.outcomes);
        Ok(())
    }
}

impl<'a> Run<'a> {
    fn step(&mut self, number: usize, step: &'a Step, tamper: fn(&mut Value)) -> Result<()> {
        let is_card = self.device.wires.is_card();
        match step {
            Step::Frame { port, bytes, expect } => {
                // A vector's expectations hold only in its own order.
                let is_alone = !is_card || !expect.is_empty();
                let frame = Frame { step: number, port: *port, bytes, expect };
                if is_alone || !self.burst.has_room_for(&frame) {
                    self.flush()?;
                }
                self.burst.frames.push(frame);
                if is_alone { self.flush() } else { Ok(()) }
            }
            Step::Tables(document) => {
                // Frames that wait to be sent then meet either these tables or the old ones.
                let is_amid_frames =
                    !self.burst.frames.is_empty() && self.burst.next_tables.is_none();
                if !is_amid_frames {
                    self.flush()?;
                }
                let op = if is_amid_frames { "prepare" } else { "tables" };
                let mut request = json!({"op": op, "epoch": self.epoch + 1, "tables": document});
                tamper(&mut request["tables"]);
                self.device.ask(request)?;
                if is_amid_frames {
                    self.burst.next_tables = Some(build(document)?);
                } else {
                    (self.tables, self.epoch) = (build(document)?, self.epoch + 1);
                }
                Ok(())
            }
            Step::Wait(pause) => self.flush().and_then(|()| self.wait(*pause)),
            Step::Verdict { of, verdict } => {
                self.flush().and_then(|()| self.judge_flow(*of, *verdict))
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        if self.burst.frames.is_empty() { Ok(()) } else { self.send_burst() }
    }

    fn set_clock(&mut self, now: Milliseconds) -> Result<()> {
        self.now = now;
        self.device.ask(json!({"op": "clock", "now": now})).map(drop)
    }

    fn count(&mut self, outcome: &str) {
        *self.outcomes.entry(outcome.into()).or_default() += 1;
    }

    fn note_exit(&mut self, wire: Wire, bytes: &[u8]) -> Result<()> {
        self.tally.note_exit(bytes.len());
        self.exits.note([Port::Inside, Port::Outside][wire as usize], bytes)
    }

    fn finish_exits(&mut self) -> Result<()> {
        self.answer_down_to(0)?;
        // If one is missing, the loop says which.
        let _ = self.device.await_count(&[Wire::Inside, Wire::Outside], self.exits.len());
        while let Some(step) = self.exits.first_step() {
            let (wire, bytes) = (self.device.receive(&[Wire::Inside, Wire::Outside]))
                .map_err(|_| format!("the frame of step {step} has not left"))?;
            self.note_exit(wire, &bytes)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.flush()?;
        self.finish_exits()?;
        self.exchange()
    }
}
