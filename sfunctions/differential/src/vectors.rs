//! `protocol/vectors/target.json` as scripts.

use std::collections::BTreeMap;

use pass_decode::{SECOND, Time};
use pass_protocol::Port;
use pass_protocol::wire::VerdictKind;
use pass_soft::{Config, Expectation, Timeouts};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{FlowVerdict, Milliseconds, Script, Step};

#[derive(Deserialize)]
struct Vectors {
    timeouts: BTreeMap<String, BTreeMap<String, Time>>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    grace: Time,
    steps: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Written {
    Tables { tables: Value },
    Frame { time: Milliseconds, port: Port, frame: String, expect: Map<String, Value> },
    Verdict { verdict: VerdictKind, of: usize },
    Expect { verdict: VerdictKind, of: usize, protocol: u8, server_port: u16, server_listens: bool },
}

fn from_hex(hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).expect("the vectors are in hex");
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn steps_of(written: Vec<Written>) -> Vec<Step> {
    // The waits between them change the steps' numbers.
    let (mut steps, mut numbers, mut now) = (Vec::new(), Vec::new(), 0);
    for step in written {
        let on = |of: usize, verdict| Step::Verdict { of: numbers[of], verdict };
        let step = match step {
            Written::Tables { tables } => Step::Tables(tables),
            Written::Frame { time, port, frame, expect } => {
                steps.push(Step::Wait(time - std::mem::replace(&mut now, time)));
                Step::Frame { port, bytes: from_hex(&frame), expect }
            }
            Written::Verdict { verdict: VerdictKind::DropFlow, of } => on(of, FlowVerdict::Drop),
            Written::Verdict { verdict: VerdictKind::BypassFlow, of } => {
                on(of, FlowVerdict::Bypass)
            }
            Written::Expect {
                verdict: VerdictKind::Expect,
                of,
                protocol,
                server_port,
                server_listens,
            } => on(of, FlowVerdict::Expect(Expectation { protocol, server_port, server_listens })),
            _ => panic!("the vectors have a verdict that is not on a flow"),
        };
        numbers.push(steps.len());
        steps.push(step);
    }
    steps
}

pub fn scripts() -> Vec<Script> {
    let text = include_str!("../../../protocol/vectors/target.json");
    let Vectors { timeouts, cases } = serde_json::from_str(text).expect("they are well-formed");
    let [tcp_timeouts, other_timeouts] = ["tcp", "other"].map(|kind| {
        let [new, established, closed] = ["new", "established", "closed"]
            .map(|it| timeouts[kind].get(it).unwrap_or(&0) * SECOND);
        Timeouts { new, established, closed }
    });
    let config = Config { tcp_timeouts, other_timeouts, live: true, ..Config::default() };
    let script = |case: Case| Script {
        name: format!("vector \"{}\"", case.name),
        config: Config { grace: case.grace * SECOND, ..config.clone() },
        is_plain: false,
        steps: steps_of(case.steps),
    };
    cases.into_iter().map(script).collect()
}
