//! Tables, whose tenants and entries are also what the control socket's `prepare` holds. Those that are
//! accepted must judge traffic, and be read back as they are written.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pass_protocol::tables::Tables;

use crate::connection::{CLIENT, Connection, get};
use crate::device::{Device, LIBRARY, bank};
use crate::project::{between, target_cases, text};

static TRAFFIC: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let flows = [
        ("10.1.0.5:1024", "198.51.100.7:80", None),
        ("10.2.0.5:1024", "10.1.0.5:8000", Some(10)),
        ("[2001:db8::1]:1024", "[2001:db8:1::1]:80", None),
    ];
    let frames = |(client, server, vlan)| {
        Connection::between(client, server, vlan).send(CLIENT, get("/b", "")).take()
    };
    flows.into_iter().flat_map(frames).collect()
});

pub fn run(input: &[u8]) {
    let Ok(tables) = serde_json::from_slice::<Tables>(input) else { return };
    let Ok(bank) = bank(tables, &LIBRARY) else { return };
    let written = serde_json::to_value(&*bank.document).unwrap();
    let again: Tables = serde_json::from_value(written.clone()).unwrap();
    assert_eq!(serde_json::to_value(again).unwrap(), written);
    let mut device = Device::new(&bank);
    device.receive_all(&TRAFFIC);
    device.finish();
}

pub fn seeds() -> Vec<Vec<u8>> {
    let steps = target_cases().concat();
    let vectors = steps.iter().filter_map(|step| Some(step.get("tables")?.to_string()));
    let manual = text("protocol/tables.md");
    let examples = between(&manual, "```json", "```").map(|it| it.replace("et-open", "default"));
    let seeds: BTreeSet<_> = vectors.chain(examples).collect();
    seeds.into_iter().map(String::into_bytes).collect()
}
