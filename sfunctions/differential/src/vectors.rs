//! `protocol/vectors/target.json` as scripts, and a frame's result in the form that they expect.

use std::collections::BTreeMap;

use pass_counters::Counter;
use pass_decode::{SECOND, Time};
use pass_protocol::wire::{Metadata, VerdictKind};
use pass_protocol::{DropReason, Port};
use pass_soft::{Config, Expectation, Timeouts};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{FlowVerdict, Milliseconds, Script, Step, from_hex};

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
        is_lenient: false,
        steps: steps_of(case.steps),
    };
    cases.into_iter().map(script).collect()
}

pub(crate) fn reason_of(metadata: &Metadata) -> Option<&'static str> {
    DropReason::from_number(metadata.drop_reason).map(|it| it.description().name)
}

/// The rest names the frame on a link, and is each target's own.
pub(crate) fn compared(it: &Metadata) -> Value {
    json!({
        "action": it.action, "fid": it.fid, "tenant": it.tenant, "path": it.path,
        "to_client": it.to_client, "tcp_state": it.tcp_state, "http_method": it.http_method,
        "drop_reason": reason_of(it), "audited": it.audited, "resumed": it.resumed,
        "wants_verdict": it.wants_verdict, "network_at": it.network_at,
        "transport_at": it.transport_at, "payload_at": it.payload_at,
    })
}

/// `fid` is the frame's entry. Its metadata has zero if there is none.
pub(crate) fn meets(metadata: &Metadata, fid: Option<u32>, expect: &Map<String, Value>) -> bool {
    let mut found = compared(metadata);
    found["fid"] = json!(fid);
    expect.iter().all(|(name, wanted)| found.get(name) == Some(wanted))
}

#[cfg(test)]
mod tests {
    use pass_soft::{Tables, Target};

    use super::*;
    use crate::arrival;

    fn play(script: &Script) {
        let (mut target, mut tables) = (Target::new(script.config.clone()), None);
        let (mut now, mut bound) = (0, BTreeMap::new());
        for (number, step) in script.steps.iter().enumerate() {
            match step {
                Step::Tables(document) => {
                    let document = serde_json::from_value(document.clone()).unwrap();
                    tables = Some(Tables::build(&document).unwrap());
                }
                Step::Wait(pause) => now += pause,
                Step::Frame { port, bytes, expect } => {
                    let (tables, mut bounds) = (tables.as_ref().unwrap(), Vec::new());
                    let arrival = arrival(*port, bytes, now);
                    let ruling =
                        target.judge(tables, bytes, &arrival, &mut Vec::new(), &mut bounds);
                    let found = target.metadata(&ruling, 0);
                    assert!(
                        meets(&found, ruling.fid, expect),
                        "{}: {expect:?}, {found:?}",
                        script.name
                    );
                    assert_eq!(bounds.is_empty(), found.path == 0);
                    bound.extend(bounds.last().map(|it| (number, it.packet)));
                }
                Step::Verdict { of, verdict } => match *verdict {
                    FlowVerdict::Drop => target.drop_flow(&bound[of]),
                    FlowVerdict::Bypass => target.bypass_flow(&bound[of]),
                    FlowVerdict::Expect(expected) => target.expect(&bound[of], expected),
                },
            }
        }
    }

    #[test]
    fn the_soft_target_meets_every_vector() {
        let scripts = scripts();
        assert!(!scripts.is_empty());
        scripts.iter().for_each(play);
    }
}
