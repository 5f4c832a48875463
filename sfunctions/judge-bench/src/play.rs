//! Plays a script to the judge and to the soft target, and is the judge's host.
//!
//! Frames go in bursts, so that they meet in the pipeline. The host judges what is unclassified after its
//! burst, which the contract allows, and so the soft target gets those frames last too.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use pass_decode::{MILLISECOND, Packet};
use pass_differential::{FlowVerdict, Milliseconds, Script, Step, arrival, hex};
use pass_keeper::Keeper;
use pass_protocol::Port;
use pass_protocol::wire::{Metadata, Verdict, VerdictKind};
use pass_soft::{Tables, Target};
use serde_json::{Map, Value, json};

use crate::Result;
use crate::compare::{check_extras, check_vector, stated};
use crate::front::Front;
use crate::layer::{Key, Layer};
use crate::model::{Model, Ruled};
use crate::tally::Tally;

/// Of the host's clock.
const START: Milliseconds = 1_000_000;

struct Frame<'a> {
    step: usize,
    port: Port,
    bytes: &'a [u8],
    expect: &'a Map<String, Value>,
    layers: Vec<Layer>,
}

impl Frame<'_> {
    fn key(&self) -> Key {
        self.layers[self.layers.len() - 1].key
    }
}

pub struct Play<'a> {
    model: &'a mut Model,
    tally: &'a mut Tally,
    script: &'a Script,
    rng: Rng,
    /// Else one frame at a time, and only then do a vector's expectations hold.
    in_bursts: bool,
    now: Milliseconds,
    grace_ends: Milliseconds,
    front: Front,
    tables: Tables,
    reference: Target,
    keeper: Keeper<()>,
    burst: Vec<Frame<'a>>,
    of_this_moment: Vec<Key>,
    /// By step: a packet that a payload half has seen, and the judge's name of its flow.
    bound: HashMap<usize, (Packet, u32)>,
    claimed: HashSet<Key>,
    hashes: HashMap<Key, (u32, u16)>,
    histories: HashMap<u64, Vec<String>>,
}

pub fn play(model: &mut Model, tally: &mut Tally, script: &Script, seed: Option<u64>) -> Result {
    let mut rng = Rng::with_seed(seed.unwrap_or(0));
    model.forget(&script.config, &mut rng);
    // The grace period runs from the first frame.
    let before_frames = script.steps.iter().take_while(|it| !matches!(it, Step::Frame { .. }));
    let waits = before_frames.map(|step| if let Step::Wait(pause) = step { *pause } else { 0 });
    let first = START + waits.sum::<u64>();
    let document = serde_json::from_value(json!({"format": 1})).map_err(|it| it.to_string())?;
    let mut it = Play {
        model,
        tally,
        script,
        rng,
        in_bursts: seed.is_some(),
        now: START,
        grace_ends: first + script.config.grace / MILLISECOND,
        tables: Tables::build(&document)?,
        front: Front::new(document, &script.config),
        reference: Target::new(script.config.clone()),
        keeper: Keeper::new(script.config.clone(), first * MILLISECOND),
        burst: Vec::new(),
        of_this_moment: Vec::new(),
        bound: HashMap::new(),
        claimed: HashSet::new(),
        hashes: HashMap::new(),
        histories: HashMap::new(),
    };
    it.set_clock(START);
    let played = script.steps.iter().enumerate().try_for_each(|(at, step)| it.step(at, step));
    played.and_then(|()| it.send_burst()).map_err(|why| format!("{}: {why}", script.name))
}

impl<'a> Play<'a> {
    fn step(&mut self, number: usize, step: &'a Step) -> Result {
        let goes_on = self.in_bursts && self.rng.u8(..60) != 0;
        if !(goes_on && matches!(step, Step::Frame { .. })) {
            self.send_burst()?;
        }
        match step {
            Step::Tables(document) => {
                self.front.tables =
                    serde_json::from_value(document.clone()).map_err(|it| it.to_string())?;
                self.front.epoch += 1;
                self.tables = Tables::build(&self.front.tables)?;
            }
            Step::Wait(pause) => self.wait(*pause)?,
            Step::Frame { port, bytes, expect } => {
                let layers = self.front.layers(*port, bytes);
                self.burst.push(Frame { step: number, port: *port, bytes, expect, layers });
            }
            Step::Verdict { of, verdict } => self.judge_flow(*of, Some(*verdict))?,
        }
        Ok(())
    }

    fn send_burst(&mut self) -> Result {
        let mut burst = std::mem::take(&mut self.burst);
        if burst.is_empty() {
            return Ok(());
        }
        // The packets of a flow then follow each other, and the gaps put them at every distance.
        if self.rng.bool() {
            burst.sort_by_key(Frame::key);
        }
        let widest_gap = [0, 0, 3, 16][self.rng.usize(..4)];
        burst.iter().for_each(|it| self.model.frame(&it.layers, || self.rng.usize(..=widest_gap)));
        let events = self.model.run([0, 0, 50, 95][self.rng.usize(..4)])?;
        if events.rulings.len() != burst.len() || !events.answers.is_empty() {
            return Err(format!("{} frames get {} rulings", burst.len(), events.rulings.len()));
        }

        let mut ruled: Vec<_> = burst.iter().zip(&events.rulings).collect();
        ruled.sort_by_key(|(_, ruled)| ruled.metadata.unclassified);
        for (frame, ruled) in &ruled {
            self.check(frame, ruled).map_err(|why| format!("step {}: {why}", frame.step))?;
        }
        // The soft target tells incarnations apart by their time, so a note needs a frame that is the
        // only one of its flow in its millisecond.
        self.of_this_moment.extend(burst.iter().map(Frame::key));
        let last = ruled[ruled.len() - 1].0;
        let is_alone = || self.of_this_moment.iter().filter(|&&it| it == last.key()).count() == 1;
        if self.in_bursts && self.rng.u8(..8) == 0 && is_alone() {
            self.judge_flow(last.step, None)?;
        }
        Ok(())
    }

    fn check(&mut self, frame: &Frame, ruled: &Ruled) -> Result {
        let (arrival, mut bounds) = (arrival(frame.port, frame.bytes, self.now), Vec::new());
        let ruling =
            self.reference.judge(&self.tables, frame.bytes, &arrival, &mut Vec::new(), &mut bounds);
        let wanted = stated(&self.reference.metadata(&ruling, 0));
        let own = &ruled.metadata;
        self.bound.extend(bounds.last().map(|it| (frame.step, (it.packet, own.flow))));

        let is_claimed = frame.layers.iter().any(|it| self.claimed.contains(&it.key));
        self.tally.frame(own, &frame.layers, self.script.is_plain && !is_claimed);
        let found = stated(&if own.unclassified { self.keep(frame)? } else { *own });
        let history = self.histories.entry(ruling.lane).or_default();
        let (step, judge) = (frame.step, if own.unclassified { "host" } else { "judge" });
        history.push(format!("{step} at {} from {:?} {}", self.now, frame.port, hex(frame.bytes)));
        if found != wanted {
            let history = history.join("\n");
            return Err(format!("after\n{history}\nthe {judge} has {found:?}\nand not {wanted:?}"));
        }
        let hashes = (own.flow_hash, own.lane);
        if *self.hashes.entry(frame.key()).or_insert(hashes) != hashes {
            return Err("its flow has changed its hash or its lane".into());
        }
        if !self.in_bursts {
            check_vector(&found, ruling.fid, frame.expect)?;
        }
        check_extras(ruled, &frame.layers, ruling.fid, self.model.settings)
    }

    fn keep(&mut self, frame: &Frame) -> Result<Metadata> {
        const ROUNDS: usize = 8;
        self.keeper.admit(frame.bytes.to_vec(), arrival(frame.port, frame.bytes, self.now), ());
        for _ in 0..ROUNDS {
            if let Some(judged) = self.keeper.next_judged(&self.tables) {
                return Ok(judged.metadata);
            }
            self.exchange(false)?;
        }
        Err("the keeper's claims do not end".into())
    }

    /// Sends the keeper's claims and gives it the answers, until it has no more.
    fn exchange(&mut self, mut is_due: bool) -> Result {
        loop {
            while let Some(claim) = self.keeper.next_claim() {
                self.model.claim(&claim);
                is_due = true;
            }
            if !std::mem::take(&mut is_due) {
                return Ok(());
            }
            for answer in self.model.run([0, 80][self.rng.usize(..2)])?.answers {
                self.tally.answer(&answer.claim);
                self.claimed.insert(Key::of(&answer.claim));
                let taken = self.keeper.answer(&answer.message, self.now * MILLISECOND);
                taken.map_err(|it| it.to_string())?;
            }
        }
    }

    fn set_clock(&mut self, now: Milliseconds) {
        self.of_this_moment.clear();
        self.model.settings.in_grace = now < self.grace_ends;
        self.model.wait(now - std::mem::replace(&mut self.now, now));
    }

    /// The clock stops wherever the keeper has a lease to renew.
    fn wait(&mut self, pause: Milliseconds) -> Result {
        let until = self.now + pause;
        while self.now < until {
            let renewal = self.keeper.next_renewal().map_or(until, |it| it.div_ceil(MILLISECOND));
            self.set_clock(renewal.clamp(self.now + 1, until));
            self.keeper.tick(self.now * MILLISECOND);
            self.exchange(false)?;
        }
        Ok(())
    }

    /// Without a verdict, the packet has passed unseen.
    fn judge_flow(&mut self, of: usize, verdict: Option<FlowVerdict>) -> Result {
        let Some(&(packet, flow)) = self.bound.get(&of) else { return Ok(()) };
        let mut it = Verdict { flow, ..Verdict::default() };
        match verdict {
            None => {
                self.reference.note_unseen(&packet);
                self.keeper.note_unseen(&packet);
            }
            Some(FlowVerdict::Drop) => {
                self.reference.drop_flow(&packet);
                self.keeper.drop_flow(&packet);
                it.verdict_kind = VerdictKind::DropFlow;
            }
            Some(FlowVerdict::Bypass) => {
                self.reference.bypass_flow(&packet);
                self.keeper.bypass_flow(&packet);
                it.verdict_kind = VerdictKind::BypassFlow;
            }
            Some(FlowVerdict::Expect(expected)) => {
                self.reference.expect(&packet, expected);
                self.keeper.expect(&packet, expected);
                (it.verdict_kind, it.protocol) = (VerdictKind::Expect, expected.protocol);
                (it.server_port, it.server_listens) =
                    (expected.server_port, expected.server_listens);
            }
        }
        self.tally.verdict(&it);
        self.exchange(false)?;
        self.model.verdict(&it);
        self.exchange(true)
    }
}
