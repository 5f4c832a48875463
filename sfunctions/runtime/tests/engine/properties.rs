//! What has to hold for any rules and any traffic. `PASS_SEEDS` sets how many cases are tried.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::harness::{Engine, Frame, Run};
use crate::random::{Dialect, Script, mangled, rules};

pub const EVERYTHING: Dialect =
    Dialect { packets: true, endings: true, flowbits: true, shared_state: true };

/// `case` returns how many alerts it compared, so that a property cannot hold for lack of any.
pub fn for_each_seed(case: impl Fn(u64, &mut Rng) -> usize) {
    let seeds = std::env::var("PASS_SEEDS").map_or(40, |seeds| seeds.parse().unwrap());
    let alerts: usize = (0..seeds).map(|seed| case(seed, &mut Rng::with_seed(seed))).sum();
    assert!(alerts as u64 > 3 * seeds, "only {alerts} alerts were compared");
}

pub fn scripts(random: &mut Rng, count: usize, compresses: bool) -> Vec<Script> {
    (0..count).map(|_| Script::new(random, compresses)).collect()
}

/// Small windows and batches, so that short flows slide through the one and span the other.
fn shrink(engine: Engine, seed: u64) -> Engine {
    engine.with(|config| {
        config.track.window = [128, 400, 64 << 10][seed as usize % 3];
        config.batch_frames = [1, 7, 60, 2048][seed as usize % 4];
    })
}

fn assert_same<T: Ord + Copy + std::fmt::Debug>(
    seed: u64,
    rules: &str,
    [a, b]: [BTreeSet<(T, u64)>; 2],
) {
    if let Some(&(place, sid)) = a.symmetric_difference(&b).next() {
        let which = if a.contains(&(place, sid)) { "first" } else { "second" };
        panic!(
            "seed {seed}: at {place:?}, only the {which} run has\n{}",
            rules.lines().nth(sid as usize - 1).unwrap()
        );
    }
}

#[test]
fn alerts_and_verdicts_are_the_same_on_any_number_of_workers() {
    for_each_seed(|seed, random| {
        let rules =
            rules(random, EVERYTHING, &[&["alert"; 20][..], &["drop", "pass"]].concat(), 60);
        let scripts = scripts(random, 24, true);
        let frames = mangled(random, &scripts);
        let mut engine =
            shrink(Engine::new(&rules), seed).inline_if(seed % 2 == 0).with(|config| {
                // Some flows time out, and some are evicted.
                config.track.tcp_timeouts.established = 400_000_000;
                config.track.memory_cap = if seed % 5 == 0 { 128 << 10 } else { 1 << 30 };
                config.limits.memory_cap = if seed % 3 == 0 { 64 << 10 } else { 1 << 30 };
                config.batch_frames += 10;
            });
        let [one, more @ ..] = [1, 2, 8].map(|workers| {
            engine.config.workers = workers;
            engine.run(&frames)
        });
        for run in more {
            assert!(run.alerts == one.alerts && run.forwarded == one.forwarded, "seed {seed}");
            assert_eq!(run.report.not_inspected, one.report.not_inspected, "seed {seed}");
        }
        one.alerts.len()
    });
}

#[test]
fn which_rules_fire_does_not_depend_on_how_a_flow_was_cut() {
    for_each_seed(|seed, random| {
        // A match in a compressed body has no exact place in the stream to order flowbits by.
        let flowbits = random.bool();
        let rules = rules(
            random,
            Dialect { endings: true, flowbits, ..Dialect::default() },
            &["alert"],
            80,
        );
        let (engine, scripts) = (shrink(Engine::new(&rules), seed), scripts(random, 6, !flowbits));
        let whole: Vec<Frame> = scripts
            .iter()
            .zip(40000..)
            .flat_map(|(script, port)| script.play(port, None))
            .collect();
        let whole = engine.run(&whole);
        assert_same(seed, &rules, [whole.fired(), engine.run(&mangled(random, &scripts)).fired()]);
        whole.fired().len()
    });
}

#[test]
fn inline_no_drop_match_gets_through() {
    for_each_seed(|seed, random| {
        let rules = rules(random, Dialect::default(), &["drop"], 6);
        let scripts = scripts(random, 8, true);
        let (frames, engine) =
            (mangled(random, &scripts), shrink(Engine::new(&rules), seed).inline());
        let run = engine.run(&frames);

        // The frame that an alert names is the one that completed its match.
        for (sid, number) in run.by_frame() {
            let frame = &frames[number as usize - 1];
            let copies = |frames: &[Frame]| frames.iter().filter(|other| *other == frame).count();
            assert_eq!(
                copies(&run.forwarded),
                copies(&frames[..number as usize - 1]),
                "seed {seed}, sid {sid}"
            );
        }
        // A receiver gets no match out of what was forwarded, not counting what it never gets to
        // read: the bytes behind a hole, and half a message, which only a flush inspects.
        let receiver = shrink(Engine::without_prefilter(&rules), seed).inline().run(&run.forwarded);
        assert!(receiver.by_frame().iter().all(|&(_, frame)| frame == 0), "seed {seed}");
        // And flows without a match lose nothing.
        let ports =
            |run: &Run| run.fired().into_iter().map(|(port, _)| port).collect::<BTreeSet<_>>();
        let passive = shrink(Engine::new(&rules), seed).run(&frames);
        assert_eq!(ports(&run), ports(&passive), "seed {seed}");
        let is_clean = |frame: &&Frame| {
            let host = if frame[26] == 10 { frame[28] } else { frame[32] };
            ports(&passive).iter().all(|&port| port as u8 != host)
        };
        assert!(
            frames.iter().filter(is_clean).eq(run.forwarded.iter().filter(is_clean)),
            "seed {seed}"
        );
        run.alerts.len()
    });
}

#[test]
fn the_prefilter_changes_no_alert() {
    for_each_seed(|seed, random| {
        // A small set finds its literals one by one, a large one with a sieve, and some do both.
        let rules = rules(random, EVERYTHING, &["alert"], [80, 12, 80, 300][seed as usize / 3 % 4]);
        let scripts = scripts(random, 5, true);
        let mut frames = mangled(random, &scripts);
        // Lost frames make gaps, and flows without a handshake.
        frames.retain(|_| seed % 5 > 0 || random.usize(..50) > 0);
        let [fast, slow] = [Engine::new, Engine::without_prefilter]
            .map(|new| shrink(new(&rules), seed).run(&frames));
        let by_frame =
            |run: &Run| run.by_frame().into_iter().map(|(sid, frame)| (frame, sid)).collect();
        assert_same(seed, &rules, [by_frame(&fast), by_frame(&slow)]);
        assert!(fast.alerts == slow.alerts, "seed {seed}");
        fast.alerts.len()
    });
}

#[test]
fn damaged_traffic_is_survived_alike_on_any_number_of_workers() {
    const TCP_FLAGS: usize = 47;
    for_each_seed(|seed, random| {
        let (rules, scripts) =
            (rules(random, EVERYTHING, &["alert"], 60), scripts(random, 8, true));
        let mut frames = mangled(random, &scripts);
        for _ in 0..frames.len() / random.usize(10..200) {
            let (index, other) = (random.usize(..frames.len()), random.usize(..frames.len()));
            let (length, at) = (frames[index].len(), random.usize(14..60));
            match random.usize(..6) {
                0 => drop(frames.remove(index)),
                1 => frames.insert(index, frames[other].clone()),
                2 => frames[index].truncate(at),
                3 if TCP_FLAGS < length => frames[index][TCP_FLAGS] ^= 1 << random.u8(..6),
                _ => frames[index][(at + other) % length] = random.u8(..),
            }
        }
        let mut engine =
            shrink(Engine::new(&rules), seed).inline_if(random.bool()).with(|config| {
                config.track.verify_checksums = false;
                config.track.pickup.midstream = random.bool();
                config.track.held_limit = random.usize(1 << 10..1 << 16);
            });
        let one = engine.run(&frames);
        engine.config.workers = 3;
        let three = engine.run(&frames);
        assert!(one.alerts == three.alerts && one.forwarded == three.forwarded, "seed {seed}");
        one.alerts.len()
    });
}
