//! Frames of any link type, through tunnels, defragmentation, the firewalls and TCP's reassembly.

use std::sync::{Arc, LazyLock};

use pass_decode::SECOND;
use pass_protocol::Port;
use pass_protocol::tables::Mode;
use pass_runtime::Bank;
use serde_json::{Value, json};

use crate::connection::{CLIENT, Connection, SERVER, get, response};
use crate::device::{Device, ETHERNET, LIBRARY, bank, inspecting_all};
use crate::project::{target_cases, unhex};
use crate::script::Script;

/// The header picks a bank, and then one of these.
const LINKS: [u32; 9] = [ETHERNET, 101, 0, 9, 51, 104, 113, 219, 276];

const FROM_OUTSIDE: u8 = 1;
const FROM_NO_PORT: u8 = 2;
const ENDS_BATCH: u8 = 4;
const IS_CUT: u8 = 8;
const HAS_CHECKSUM: u8 = 16;
/// Seconds before the frame, by the top bits of its options.
const PAUSES: [u64; 8] = [0, 0, 0, 1, 31, 61, 700, 8000];

static BANKS: LazyLock<[Arc<Bank>; 3]> = LazyLock::new(|| {
    let tenant = |id: u8| {
        let scope = [json!({"prefix": format!("10.{id}.0.0/16")})];
        json!({"id": id, "generation": 1, "name": format!("t{id}"), "scope": scope})
    };
    let guarded = json!({"format": 1, "tenants": [tenant(1), tenant(2)], "entries": [
        {"fid": 0, "priority": 1, "match": {"serverPorts": [23, 23]},
         "chain": [{"function": "pfw", "action": "deny"}]},
        {"fid": 1, "priority": 2, "tenant": 1, "chain": [{"function": "sfw"}, {"function": "ids"}]},
        {"fid": 2, "priority": 3, "chain": [{"function": "ids"}]},
    ]});
    [
        inspecting_all(Mode::Mirror, &LIBRARY),
        inspecting_all(Mode::Inline, &LIBRARY),
        bank(serde_json::from_value(guarded).unwrap(), &LIBRARY),
    ]
    .map(Result::unwrap)
});

pub fn run(input: &[u8]) {
    let script = Script::read(input);
    let [bank, link] = script.header.map(usize::from);
    let mut device = Device::new(&BANKS[bank % BANKS.len()]);
    device.wanted.flow_events = true;
    for (options, frame) in script {
        let has = |option| options & option != 0;
        let port = if has(FROM_OUTSIDE) { Port::Outside } else { Port::Inside };
        device.now += PAUSES[usize::from(options >> 5)] * SECOND;
        device.verifies_checksums = has(HAS_CHECKSUM);
        let (port, missing) = ((!has(FROM_NO_PORT)).then_some(port), 40 * u32::from(has(IS_CUT)));
        device.receive(LINKS[link % LINKS.len()], port, frame, missing);
        if has(ENDS_BATCH) {
            device.end_batch();
        }
    }
    device.finish();
}

pub fn seeds() -> Vec<Vec<u8>> {
    let step = |step: &Value| {
        let side = if step["port"] == "outside" { FROM_OUTSIDE } else { 0 };
        Some((side | ENDS_BATCH, unhex(step["frame"].as_str()?)))
    };
    let mut runs: Vec<Vec<_>> =
        target_cases().iter().map(|steps| steps.iter().filter_map(step).collect()).collect();
    for seed in 0..4 {
        let (mut connection, random) =
            (Connection::open(1024), &mut fastrand::Rng::with_seed(seed));
        connection.send_mangled(CLIENT, &get("/b", ""), random);
        connection.send_mangled(SERVER, &response("", b"text"), random);
        runs.push(connection.close().into_iter().map(|frame| (FROM_NO_PORT, frame)).collect());
    }
    let bare_ip = Connection::open(1024).segment(CLIENT, 0, b"user").ip();
    let on_links =
        (1..LINKS.len() as u8).map(|link| Script::write([0, link], [(0, bare_ip.clone())]));
    let in_banks = (0..BANKS.len() as u8)
        .flat_map(|bank| runs.iter().map(move |run| Script::write([bank, 0], run.clone())));
    in_banks.chain(on_links).collect()
}
