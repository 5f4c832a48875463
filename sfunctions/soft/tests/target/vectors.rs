//! The soft target meets `protocol/vectors/target.json`, as every target must.

use std::collections::BTreeMap;

use pass_counters::Counter;
use pass_decode::{SECOND, Time};
use pass_protocol::wire::VerdictKind;
use pass_protocol::{DropReason, Port};
use pass_soft::{Config, Expectation, Ruling, Timeouts};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::device::{Device, build_tables, live, tables};

#[derive(Deserialize)]
struct Vectors {
    timeouts: BTreeMap<String, BTreeMap<String, Time>>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    grace: Time,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Step {
    Tables { tables: Value },
    Frame { time: Time, port: Port, frame: String, expect: Map<String, Value> },
    Verdict { verdict: VerdictKind, of: usize },
    Expect { verdict: VerdictKind, of: usize, protocol: u8, server_port: u16, server_listens: bool },
}

fn from_hex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn observe(device: &Device, ruling: &Ruling) -> Value {
    let it = device.target.metadata(ruling, 0);
    assert_eq!(device.to_host.is_empty(), it.path == 0);
    json!({
        "action": it.action, "fid": ruling.fid, "tenant": it.tenant, "path": it.path,
        "to_client": it.to_client, "tcp_state": it.tcp_state, "http_method": it.http_method,
        "drop_reason": DropReason::from_number(it.drop_reason).map(|it| it.description().name),
        "audited": it.audited, "resumed": it.resumed, "wants_verdict": it.wants_verdict,
        "network_at": it.network_at, "transport_at": it.transport_at, "payload_at": it.payload_at,
    })
}

/// The first step that goes wrong.
fn run(case: Case, config: Config) -> Result<(), String> {
    let config = Config { grace: case.grace * SECOND, ..config };
    let (mut device, mut bound) =
        (Device::new(config, tables(json!([]), json!([]))), BTreeMap::new());
    for (number, step) in case.steps.into_iter().enumerate() {
        match step {
            Step::Tables { tables } => device.tables = build_tables(tables),
            Step::Frame { time, port, frame, expect } => {
                device.now = time * SECOND / 1000;
                let ruling = device.judge(Some(port), &from_hex(&frame));
                bound.extend(device.to_host.last().map(|bound| (number, bound.packet)));
                let found = observe(&device, &ruling);
                if let Some((name, wanted)) = expect.iter().find(|it| found.get(it.0) != Some(it.1))
                {
                    return Err(format!(
                        "{}, step {number}: {name} is not {wanted} in {found}",
                        case.name
                    ));
                }
            }
            Step::Verdict { verdict: VerdictKind::DropFlow, of } => {
                device.target.drop_flow(&bound[&of])
            }
            Step::Verdict { verdict: VerdictKind::BypassFlow, of } => {
                device.target.bypass_flow(&bound[&of])
            }
            Step::Expect {
                verdict: VerdictKind::Expect,
                of,
                protocol,
                server_port,
                server_listens,
            } => {
                device
                    .target
                    .expect(&bound[&of], Expectation { protocol, server_port, server_listens });
            }
            _ => return Err(format!("{}, step {number}: not a verdict on a flow", case.name)),
        }
    }
    Ok(())
}

#[test]
fn the_soft_target_meets_every_vector() {
    let text = include_str!("../../../../protocol/vectors/target.json");
    let Vectors { timeouts, cases } = serde_json::from_str(text).unwrap();
    let [tcp_timeouts, other_timeouts] = ["tcp", "other"].map(|kind| {
        let [new, established, closed] = ["new", "established", "closed"]
            .map(|it| timeouts[kind].get(it).unwrap_or(&0) * SECOND);
        Timeouts { new, established, closed }
    });
    let config = Config { tcp_timeouts, other_timeouts, ..live() };
    assert!(!cases.is_empty());
    let faults: Vec<_> = cases.into_iter().filter_map(|it| run(it, config.clone()).err()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
