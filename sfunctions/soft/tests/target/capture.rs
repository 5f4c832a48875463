//! What the vectors cannot show: frames without a port, lanes, and what goes to the host.

use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, RST, SYN};
use pass_protocol::DropReason;
use pass_protocol::Port::{self, Inside, Outside};
use pass_soft::{Config, Skip};
use serde_json::{Value, json};

use crate::device::{Device, at, live, tables, two_tenants};

fn capture(tenants: Value, entries: Value) -> Device {
    Device::new(Config::default(), tables(tenants, entries))
}

fn ids() -> Value {
    json!([{"chain": [{"function": "ids"}]}])
}

fn udp(source: &str, destination: &str) -> Builder {
    build::udp(at(&format!("{source}:1000")), at(&format!("{destination}:1000")))
}

/// The tenant and the port of each packet that goes to the host.
fn crossings(device: &mut Device, packet: Builder) -> Vec<(u16, Option<Port>)> {
    device.judge(None, &packet.ethernet());
    device.to_host.iter().map(|bound| (bound.owner.tenant, bound.packet.ingress)).collect()
}

#[test]
fn the_scopes_say_which_end_is_inside() {
    let device = &mut capture(two_tenants(), ids());
    assert_eq!(crossings(device, udp("10.1.0.1", "8.8.8.8")), [(1, Some(Inside))]);
    assert_eq!(crossings(device, udp("8.8.8.8", "10.2.0.1")), [(2, Some(Outside))]);
    let both = [(1, Some(Inside)), (2, Some(Outside))];
    assert_eq!(crossings(device, udp("10.1.0.1", "10.2.0.1")), both);
    assert_eq!(device.target.flows(), 0);
}

#[test]
fn where_they_do_not_it_is_the_private_address_or_the_lower() {
    let device = &mut capture(two_tenants(), ids());
    for (tenant, inside, outside) in
        [(0, "192.168.0.1", "8.8.8.8"), (0, "8.8.4.4", "8.8.8.8"), (1, "10.1.0.1", "10.1.0.2")]
    {
        assert_eq!(crossings(device, udp(inside, outside)), [(tenant, Some(Inside))]);
        assert_eq!(crossings(device, udp(outside, inside)), [(tenant, Some(Outside))]);
    }
    let without_sides = &mut capture(json!([]), ids());
    assert_eq!(crossings(without_sides, udp("10.1.0.1", "8.8.8.8")), [(0, None)]);
}

#[test]
fn either_tenant_can_drop_a_packet_between_two() {
    let entries = json!([
        {"tenant": 1, "chain": [{"function": "sfw"}, {"function": "ids"}]},
        {"tenant": 2, "match": {"opener": "inside"}},
    ]);
    let device = &mut capture(two_tenants(), entries);
    let ruling = device.judge(None, &udp("10.1.0.1", "10.2.0.1").ethernet());
    assert_eq!((ruling.drop, ruling.owner.tenant), (Some(DropReason::NoEntry), 2));
    assert_eq!((device.to_host.len(), device.target.flows()), (0, 0));
    assert_eq!(crossings(device, udp("10.2.0.1", "10.1.0.1")), [(1, Some(Outside))]);
    assert_eq!(crossings(device, udp("10.1.0.1", "10.2.0.1")), [(1, Some(Inside))]);
}

#[test]
fn an_error_from_a_router_in_no_scope_goes_with_its_flow() {
    let entries = json!([{"tenant": 1, "match": {"protocol": 17}, "chain": [{"function": "ids"}]}]);
    let device = &mut capture(two_tenants(), entries);
    let query = udp("8.8.8.8", "10.1.0.1");
    device.judge(None, &query.ethernet());
    let fingerprint = device.to_host[0].fingerprint;
    let error = build::icmp(at("192.0.2.1:0").ip(), at("8.8.8.8:0").ip(), 3, 4).payload(query.ip());
    assert_eq!(crossings(device, error), [(1, Some(Inside))]);
    assert_eq!(device.to_host[0].fingerprint, fingerprint);
}

#[test]
fn a_lane_is_shared_by_both_directions_or_by_the_fragments_of_a_datagram() {
    let mut device = Device::new(live(), tables(json!([]), ids()));
    let (there, back) = (udp("10.1.0.1", "8.8.8.8").payload([0; 40]), udp("8.8.8.8", "10.1.0.1"));
    let mut lane = |port, frame: Vec<u8>| device.judge(Some(port), &frame).lane;
    let flow = lane(Inside, there.ethernet());
    assert_eq!(lane(Outside, back.ethernet()), flow);
    assert_ne!(lane(Inside, udp("10.1.0.2", "8.8.8.8").ethernet()), flow);
    let tunnel = build::ip(at("192.0.2.1:0").ip(), at("192.0.2.2:0").ip(), 4);
    let mut tunnelled =
        |inner: &Builder| lane(Inside, tunnel.clone().payload(inner.ip()).ethernet());
    assert_ne!(tunnelled(&there), tunnelled(&udp("10.1.0.2", "8.8.8.8")));
    let [first, second] = [1, 2].map(|id| {
        let lanes: Vec<_> =
            there.fragments(id, 16).into_iter().map(|it| lane(Inside, it)).collect();
        assert_eq!(lanes, [lanes[0]; 3]);
        lanes[0]
    });
    assert_ne!(first, second);
    assert_eq!(lane(Inside, vec![0xff; 60]), 0);
}

#[test]
fn a_datagram_between_two_tenants_is_put_together_for_each() {
    let mut device = Device::new(live(), tables(two_tenants(), ids()));
    let mut whole = Vec::new();
    for fragment in udp("10.1.0.1", "10.2.0.1").payload([0; 40]).fragments(1, 16) {
        for port in [Inside, Outside] {
            assert!(device.judge(Some(port), &fragment).fragment.is_some());
            whole.extend(
                device.to_host.iter().filter(|it| it.packet.rebuilt).map(|it| it.owner.tenant),
            );
        }
    }
    assert_eq!(whole, [1, 2]);
}

#[test]
fn a_verdict_is_kept_from_a_successor_that_started_at_the_same_time() {
    let mut device = Device::new(live(), tables(json!([]), ids()));
    let (client, server) = (at("10.1.0.1:40000"), at("8.8.8.8:80"));
    device.connect(client, server);
    let old = device.to_host[0].packet;
    device.send(Inside, build::tcp(client, server).flags(RST).seq(1));
    device.send(Inside, build::tcp(client, server).flags(SYN).seq(9000));
    device.target.bypass_flow(&old);
    device.send(Outside, build::tcp(server, client).flags(SYN | ACK).ack(9001));
    assert_eq!(device.to_host.len(), 1);
}

#[test]
fn an_unfinished_checksum_is_counted_and_fits_only_if_checks_are_off() {
    let syn = build::tcp(at("10.1.0.1:40000"), at("8.8.8.8:80")).flags(SYN).bad_checksum();
    for (verify_checksums, drop) in [(true, Some(DropReason::State)), (false, None)] {
        let tables = tables(json!([]), json!([{"chain": [{"function": "sfw"}]}]));
        let mut device = Device::new(Config { verify_checksums, ..Config::default() }, tables);
        assert_eq!(device.judge(None, &syn.ethernet()).drop, drop);
        assert_eq!(device.target.skipped().get(Skip::BadChecksum), u64::from(verify_checksums));
    }
}
