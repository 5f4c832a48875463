//! Whole, damaged and interrupted conversations give the same events however they are cut.

use fastrand::Rng;
use pass_app::{Config, Field, Parser, Protocol, Wanted};
use pass_decode::Direction;

use crate::flow::{CLIENT, Flow, Record, SERVER};
use crate::vocabulary::vocabulary;

pub fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..12));
        match rng.u8(..5) {
            0 => drop(bytes.drain(start..end)),
            1 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            2 => bytes.insert(start, rng.choice(*b"\r\n \t:%/.\0-0").unwrap()),
            _ if start < bytes.len() => bytes[start] = rng.u8(..),
            _ => bytes.truncate(rng.usize(..=bytes.len())),
        }
    }
}

struct Turn {
    direction: Direction,
    missing: usize,
    bytes: Vec<u8>,
}

fn conversation(vocabulary: &[Vec<Vec<u8>>; 2], rng: &mut Rng) -> Vec<Turn> {
    let turn = |_| {
        let direction = if rng.bool() { CLIENT } else { SERVER };
        let words = &vocabulary[direction as usize];
        let mut bytes: Vec<u8> =
            (0..rng.usize(1..3)).flat_map(|_| words[rng.usize(..words.len())].clone()).collect();
        if rng.u8(..3) == 0 {
            mutate(&mut bytes, rng);
        }
        Turn { direction, missing: if rng.u8(..12) == 0 { rng.usize(1..30) } else { 0 }, bytes }
    };
    (0..7).map(turn).collect()
}

fn play(mut flow: Flow, turns: &[Turn], mut size: impl FnMut() -> usize) -> [Record; 2] {
    for turn in turns {
        flow.gap(turn.direction, turn.missing);
        let mut rest = &turn.bytes[..];
        while !rest.is_empty() {
            flow.feed(turn.direction, rest.split_off(..size().min(rest.len())).unwrap());
        }
    }
    flow.close()
}

/// Limits that the vocabulary runs into.
const TIGHT: Config = Config {
    inspect_encrypted: false,
    max_http_line: 40,
    max_http_head: 60,
    max_inflation: 1,
    max_inflated: 3000,
    max_tls_message: 80,
};

#[test]
fn events_do_not_depend_on_how_the_stream_is_cut() {
    for protocol in Protocol::ALL {
        let vocabulary = vocabulary(protocol);
        for seed in 0..if matches!(protocol, Protocol::Http | Protocol::Tls) { 2000 } else { 300 } {
            let rng = &mut Rng::with_seed(seed);
            let turns = conversation(&vocabulary, rng);
            let config = if rng.u8(..4) == 0 { TIGHT } else { Config::default() };
            let flow = || Flow::of(Parser::for_stream(protocol, &config));
            let whole = play(flow(), &turns, || usize::MAX);
            for most in [1, 7, 200] {
                let cut = play(flow(), &turns, || rng.usize(1..=most));
                assert!(cut == whole, "{protocol:?}, seed {seed}, pieces of up to {most}");
            }
        }
    }
}

#[test]
fn wanting_less_changes_nothing_that_is_wanted() {
    for protocol in [Protocol::Http, Protocol::Dns, Protocol::Tls] {
        let vocabulary = vocabulary(protocol);
        for seed in 0..300 {
            let rng = &mut Rng::with_seed(seed);
            let turns = conversation(&vocabulary, rng);
            let fields = Field::ALL.iter().copied().filter(|_| rng.u8(..4) == 0).collect();
            let mut flow = Flow::new(protocol);
            flow.wanted = Wanted { fields, ..Wanted::default() };
            let outline = |flow| {
                play(flow, &turns, || usize::MAX).map(|record| {
                    let messages = record.messages.into_iter().map(|mut message| {
                        message.fields.retain(|(field, _)| fields.contains(*field));
                        (message.tx, message.begin, message.end, message.fields)
                    });
                    (messages.collect::<Vec<_>>(), record.frames, record.stop)
                })
            };
            assert!(outline(flow) == outline(Flow::new(protocol)), "{protocol:?}, seed {seed}");
        }
    }
}
