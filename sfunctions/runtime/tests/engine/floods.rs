//! Who gives way when memory runs out.

use pass_decode::build;
use pass_decode::tcp_flags::{ACK, SYN};
use pass_protocol::DropReason;

use crate::harness::Frame;
use crate::rig::{Policy, Rig};
use crate::wire::{CLIENT, Connection, SERVER};

const CAP: usize = 2 << 20;
const RULE: &str = r#"drop tcp any any -> any any (content:"marker"; sid:1;)"#;

fn stranger(number: u16) -> Connection {
    Connection::between(&format!("10.9.9.9:{number}"), "192.0.2.1:80", None)
}

fn syn(number: u16) -> Vec<Frame> {
    stranger(number).take()[..1].to_vec()
}

fn answered_datagram(number: u16) -> Vec<Frame> {
    let ends = [format!("10.9.9.9:{number}").parse().unwrap(), "192.0.2.1:7".parse().unwrap()];
    [0, 1].map(|from| build::udp(ends[from], ends[1 - from]).payload("x").ethernet()).into()
}

fn gaps(number: u16) -> Vec<Frame> {
    let mut connection = stranger(number);
    (1..4).for_each(|hole| _ = connection.push(CLIENT, hole * 2000, &[b'x'; 500]));
    connection.take()
}

fn established(number: u16) -> Vec<Frame> {
    stranger(number).send(CLIENT, "hello").take()
}

fn flood(rig: &mut Rig, policy: &Policy, flow: fn(u16) -> Vec<Frame>) {
    let before = rig.count("flow.evicted");
    for first in (1..10_000).step_by(500) {
        rig.judge(policy, &(first..first + 500).flat_map(flow).collect::<Vec<_>>());
        assert!(rig.tracker.memory() <= CAP);
    }
    assert!(rig.count("flow.evicted") > before + 1000);
}

/// Connections in neighbouring slots, each half way through a marker, until they fill `bytes`.
fn settle(rig: &mut Rig, policy: &Policy, bytes: usize) -> Vec<Connection> {
    let mut connections = Vec::new();
    while rig.tracker.memory() < bytes {
        let mut connection = Connection::open(connections.len() as u16 + 1);
        rig.pass(policy, &connection.send(CLIENT, "mar").take());
        connections.push(connection);
    }
    connections
}

#[track_caller]
fn assert_remembered(rig: &mut Rig, policy: &Policy, connections: &mut [Connection]) {
    for connection in connections {
        assert_eq!(
            rig.drops(policy, &connection.send(CLIENT, "ker").take()),
            [Some(DropReason::Rule)]
        );
    }
}

#[test]
fn a_flood_evicts_itself_and_no_established_flow() {
    let policy = Policy::new(RULE);
    for flow in [syn, answered_datagram, gaps] {
        let mut rig = Rig::with(|config| config.memory_cap = CAP);
        let mut connections = settle(&mut rig, &policy, CAP / 10 * 8);
        flood(&mut rig, &policy, flow);
        assert_remembered(&mut rig, &policy, &mut connections);
        rig.wait(&policy, 601);
        assert_eq!((rig.tracker.memory(), rig.armed.lists(), rig.committer.flows()), (0, 0, 0));
    }
}

#[test]
fn a_flood_of_syns_spares_a_flow_that_waits_for_a_lost_segment() {
    let (policy, mut rig) = (Policy::new(RULE), Rig::with(|config| config.memory_cap = CAP));
    let mut connection = Connection::open(1);
    rig.pass(&policy, &connection.push(CLIENT, 3, b"ker").take());
    flood(&mut rig, &policy, syn);
    assert_eq!(
        rig.drops(&policy, &connection.send(CLIENT, "mar").take()),
        [Some(DropReason::Rule)]
    );
}

#[test]
fn a_tenants_flood_evicts_nothing_of_another_tenant() {
    let quiet = Policy::new(RULE);
    let loud = quiet.with(|policy| policy.tenant.id += 1);
    for flow in [syn, answered_datagram, gaps, established] {
        let mut rig = Rig::with(|config| config.memory_cap = CAP);
        let mut connections = settle(&mut rig, &quiet, CAP / 3);
        let (mut opening, mut holed) = (Connection::open(60_000), Connection::open(60_001));
        let handshake = opening.send(CLIENT, "mar").take();
        rig.pass(&quiet, &handshake[..1]).pass(&quiet, &holed.push(CLIENT, 1, b"ar").take());
        flood(&mut rig, &loud, flow);
        rig.pass(&quiet, &handshake[1..])
            .pass(&quiet, &holed.send(CLIENT, "m").advance(CLIENT, 2).take());
        connections.extend([opening, holed]);
        assert_remembered(&mut rig, &quiet, &mut connections);
    }
}

#[test]
fn when_established_flows_fill_the_cap_the_silent_give_way_to_the_new() {
    let (policy, mut rig) = (Policy::new(RULE), Rig::with(|config| config.memory_cap = CAP));
    let mut busy = Connection::open(1);
    rig.pass(&policy, &busy.send(CLIENT, "mar").take());
    for number in 1..6000 {
        rig.pass(&policy, &[established(number), busy.signal(SERVER, ACK).take()].concat());
    }
    assert!(rig.count("flow.evicted") > 1000);
    assert_remembered(&mut rig, &policy, &mut [busy]);
}

#[test]
fn a_dropped_connection_stays_dropped_when_its_flow_is_evicted() {
    let (policy, mut rig) = (Policy::new(RULE), Rig::with(|config| config.memory_cap = CAP));
    let mut connection = Connection::open(1);
    rig.resumed = true;
    rig.judge(&policy, &connection.send(CLIENT, "mar").send(CLIENT, "ker").take());
    flood(&mut rig, &policy, established);
    assert_eq!(rig.committer.flows(), 0);
    let syn = connection.segment(CLIENT, -4, b"").flags(SYN).ethernet();
    let frames = [vec![syn], connection.push(CLIENT, -3, b"ker").take()].concat();
    assert_eq!(rig.drops(&policy, &frames), [None, Some(DropReason::Flow)]);
}
