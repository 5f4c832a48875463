//! The flow table under its memory cap.

use std::net::{Ipv4Addr, SocketAddr};

use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{SECOND, build};
use pass_protocol::DropReason;
use pass_protocol::Port::{Inside, Outside};
use pass_soft::{Config, Skip, Target};
use serde_json::{Value, json};

use crate::device::{Device, at, live, tables, two_tenants};

const CAPACITY: usize = 240;

fn device(tenants: Value, chain: Value) -> Device {
    let config = Config { memory_cap: CAPACITY * Target::BYTES_PER_FLOW, ..live() };
    Device::new(config, tables(tenants, json!([{"chain": chain}])))
}

fn strict(tenants: Value) -> Device {
    device(tenants, json!([{"function": "sfw"}]))
}

fn host(tenant: u8, port: u16) -> SocketAddr {
    (Ipv4Addr::new(10, tenant, 0, 1), port).into()
}

fn server() -> SocketAddr {
    at("198.51.100.7:80")
}

/// SYNs that are answered, datagrams that are not, and datagrams that are.
fn flood(device: &mut Device, tenant: u8, kind: usize) {
    for port in 10_000..13_000 {
        let (forged, victim) = (SocketAddr::new(server().ip(), port), host(tenant, 53));
        let (packet, answer) = match kind {
            0 => {
                let answer = build::tcp(victim, forged).flags(SYN | ACK).ack(1);
                (build::tcp(forged, victim).flags(SYN), Some(answer))
            }
            _ => (build::udp(forged, victim), (kind == 2).then(|| build::udp(victim, forged))),
        };
        assert_eq!(device.send(Outside, packet), None);
        assert_eq!(answer.and_then(|answer| device.send(Inside, answer)), None);
        assert!(device.target.flows() <= CAPACITY);
    }
}

#[test]
fn a_flood_evicts_itself_and_no_established_flow() {
    for kind in 0..3 {
        let mut device = device(json!([]), json!([{"function": "sfw"}, {"function": "ids"}]));
        for port in 0..100 {
            let client = host(1, port);
            assert_eq!(device.connect(client, server()), None);
            for _ in 0..2 {
                device.send(Inside, build::udp(client, server()));
                device.send(Outside, build::udp(server(), client));
            }
            // A mark by which to know the flow again.
            device.target.note_unseen(&device.to_host[0].packet);
        }
        flood(&mut device, 1, kind);
        assert_eq!(device.target.skipped().get(Skip::Evicted), 3000 - 40);
        for client in (0..100).map(|port| host(1, port)) {
            assert_eq!(device.send(Outside, build::tcp(server(), client).seq(1).ack(1)), None);
            device.send(Outside, build::udp(server(), client));
            assert!(device.to_host[0].resumed);
        }
        assert_eq!(device.connect(host(1, 100), server()), None);
    }
}

#[test]
fn one_tenants_flood_spares_even_the_half_open_flows_of_another() {
    for kind in 0..3 {
        let mut device = strict(two_tenants());
        let clients = (0..30).map(|port| host(2, port));
        for client in clients.clone() {
            device.send(Inside, build::tcp(client, server()).flags(SYN));
        }
        flood(&mut device, 1, kind);
        for client in clients {
            let answer = build::tcp(server(), client).flags(SYN | ACK).ack(1);
            assert_eq!(device.send(Outside, answer), None);
        }
        for port in 100..200 {
            assert_eq!(device.connect(host(2, port), server()), None);
        }
    }
}

#[test]
fn a_tenant_that_fills_the_table_leaves_the_other_its_part() {
    let mut device = strict(two_tenants());
    let mut admitted = |tenant| {
        let drops = (0..300).map(|port| device.connect(host(tenant, port), server()));
        let drops: Vec<_> = drops.flatten().collect();
        assert!(drops.iter().all(|&reason| reason == DropReason::FlowsFull));
        300 - drops.len()
    };
    assert_eq!([admitted(1), admitted(2)], [CAPACITY - CAPACITY / 8, CAPACITY / 8 / 3]);
}

#[test]
fn a_flood_cannot_evict_the_part_that_another_tenant_is_owed() {
    let mut device = strict(two_tenants());
    while device.connect(host(1, device.target.flows() as u16), server()).is_none() {}
    device.send(Inside, build::tcp(host(2, 1), server()).flags(SYN));
    assert_eq!(device.connect(host(1, 1000), server()), Some(DropReason::FlowsFull));
    assert_eq!(
        device.send(Outside, build::tcp(server(), host(2, 1)).flags(SYN | ACK).ack(1)),
        None
    );
}

#[test]
fn without_a_strict_sfw_a_flow_that_finds_no_room_passes_and_is_counted() {
    let mut device = device(json!([]), json!([]));
    for port in 0..=CAPACITY as u16 {
        assert_eq!(device.connect(host(1, port), server()), None);
    }
    assert_eq!((device.target.flows(), device.target.skipped().get(Skip::NoRoom)), (CAPACITY, 3));
}

#[test]
fn an_idle_device_forgets_what_has_timed_out() {
    let mut device = strict(json!([]));
    device.connect(host(1, 1), server());
    flood(&mut device, 1, 0);
    device.target.expire(61 * SECOND);
    assert_eq!(device.target.flows(), 1);
    device.target.expire(7441 * SECOND);
    assert_eq!(device.target.flows(), 0);
}

#[test]
fn denied_packets_and_fragments_take_no_room() {
    let mut config = live();
    config.decode.fragment_memory = 4096;
    let deny =
        json!({"match": {"opener": "outside"}, "chain": [{"function": "pfw", "action": "deny"}]});
    let mut device = Device::new(config, tables(json!([]), json!([deny, {}])));
    for id in 0..100 {
        let first = build::udp(server(), host(1, id)).payload([0; 99]).fragment(id.into(), 0..64);
        assert_eq!(device.judge(Some(Outside), &first).drop, Some(DropReason::Policy));
        let inner = build::udp(server(), host(1, id)).ip();
        let tunnel = build::ip(server().ip(), host(1, 0).ip(), 4).payload(inner);
        assert_eq!(device.send(Outside, tunnel), Some(DropReason::Policy));
    }
    assert_eq!(device.target.flows(), 0);
    for fragment in build::udp(host(1, 1), server()).payload([0; 1000]).fragments(1, 256) {
        assert_eq!(device.judge(Some(Inside), &fragment).drop, None);
    }
}
