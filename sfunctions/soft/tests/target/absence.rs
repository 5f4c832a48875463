//! What a target remembers of its flows after a restart, and after the watchdog has stood in.

use pass_decode::SECOND;
use pass_decode::build::tcp;
use pass_decode::tcp_flags::SYN;
use pass_protocol::DropReason;
use pass_protocol::Port::{Inside, Outside};
use pass_soft::{Config, ROSTER_HEADER};
use serde_json::json;

use crate::device::{Device, at, live, tables, two_tenants};

/// Port 80 fails open.
fn device(config: Config) -> Device {
    let chain = json!([{"function": "sfw"}, {"function": "ids"}]);
    let web = json!({"protocol": 6, "serverPorts": [80, 80]});
    let entries = json!([{"match": web, "chain": chain, "onFailure": "open"}, {"chain": chain}]);
    Device::new(config, tables(two_tenants(), entries))
}

fn roster_of(device: &Device) -> Vec<u8> {
    let (mut roster, mut next) = (ROSTER_HEADER.to_vec(), Some(0));
    while let Some(slot) = next {
        next = device.target.write_roster(slot, 1, &mut roster);
    }
    roster
}

#[test]
fn only_established_flows_are_inherited_and_a_dropped_one_stays_dropped() {
    let (mut old, server) = (device(live()), at("198.51.100.1:443"));
    let [open, dropped, half_open] = ["10.1.0.1:1", "10.2.0.1:2", "10.1.0.1:3"].map(at);
    assert_eq!(old.connect(open, server).or(old.connect(dropped, server)), None);
    old.target.drop_flow(&old.to_host[0].packet);
    assert_eq!(old.send(Inside, tcp(half_open, server).flags(SYN)), None);

    let mut new = device(live());
    assert_eq!(new.target.read_roster(&roster_of(&old), 0), Ok(2));
    let fates =
        [open, dropped, half_open].map(|it| new.send(Outside, tcp(server, it).seq(1 << 30)));
    assert_eq!(fates, [None, Some(DropReason::Flow), Some(DropReason::State)]);
    assert_eq!(device(live()).target.read_roster(&roster_of(&old), 7441 * SECOND), Ok(0));
}

#[test]
fn a_roster_of_the_first_format_is_read() {
    let key = [0x0a01_0001, 0xc633_6401, 0x0001_01bb_0106_0000, 0, 0, 0];
    let record = key.into_iter().chain([SECOND, 0x0001_0001_0000_0001, 0]);
    let roster: Vec<u8> =
        (*b"PASSrst1").into_iter().chain(record.flat_map(u64::to_le_bytes)).collect();
    let mut new = device(live());
    assert_eq!(new.target.read_roster(&roster, 0), Ok(1));
    assert_eq!(new.send(Outside, tcp(at("198.51.100.1:443"), at("10.1.0.1:1"))), None);
    assert!(new.to_host[0].resumed);
}

#[test]
fn a_stand_in_relaxes_only_what_fails_open() {
    let mut device = device(Config { grace: SECOND, ..live() });
    let (client, servers) = (at("10.1.0.1:5000"), ["198.51.100.1:80", "198.51.100.1:443"].map(at));
    assert_eq!(servers.map(|server| device.connect(client, server)), [None; 2]);
    device.now = 10 * SECOND;
    device.target.note_absence(&device.tables, device.now);

    // Flows that it may have opened, and then, after the grace, those that it may have moved on.
    for client in [at("10.1.0.1:5001"), client] {
        let fates = servers.map(|server| device.send(Inside, tcp(client, server).seq(1 << 30)));
        assert_eq!(fates, [None, Some(DropReason::State)]);
        device.now += 10 * SECOND;
    }
}

#[test]
fn a_flow_that_was_silent_since_a_change_is_relaxed_only_if_it_fails_open() {
    let mut device = device(live());
    let (client, servers) = (at("10.1.0.1:5000"), ["198.51.100.1:80", "198.51.100.1:443"].map(at));
    assert_eq!(servers.map(|server| device.connect(client, server)), [None; 2]);
    device.tables = self::device(live()).tables;
    device.target.note_absence(&device.tables, device.now);
    let fates = servers.map(|server| device.send(Inside, tcp(client, server).seq(1 << 30)));
    assert_eq!(fates, [None, Some(DropReason::State)]);
}
