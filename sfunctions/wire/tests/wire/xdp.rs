//! Ports that are opened by AF_XDP.

use pass_wire::{Hook, Offload, Options, Receiver, Sender, Xdp};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::lab::*;

fn with(xdp: Xdp) -> Options {
    Options { xdp: Some(xdp), ..SMALL }
}

/// Makes `near` and `far`, with that many queues. False if the test must be skipped.
fn cabled(queues: usize) -> bool {
    if !isolate() || !has_xdp() {
        return false;
    }
    let queues = format!("numrxqueues {queues} numtxqueues {queues}");
    run(&format!("ip link add near {queues} type veth peer name far {queues}"));
    for end in ["near", "far"] {
        run(&format!("ip link set {end} up"));
        keep_tags_in_frames(&[end]);
    }
    ["near", "far"].into_iter().for_each(await_carrier);
    true
}

fn ends(near: &Options, far: &Options) -> (Sender, Receiver) {
    (pass_wire::open("near", near).unwrap().1, pass_wire::open("far", far).unwrap().0)
}

#[test]
fn every_queue_is_read_even_if_the_driver_does_not_list_them() {
    if !isolate() || !has_xdp() {
        return;
    }
    run("ip link add many numrxqueues 4 numtxqueues 4 type bridge");
    run("ip link set many up");
    let _port = pass_wire::open("many", &XDP).unwrap();
    let protocols = std::fs::read_to_string("/proc/thread-self/net/protocols").unwrap();
    let row = protocols.lines().find(|row| row.starts_with("XDP ")).unwrap();
    assert_eq!(row.split_whitespace().nth(2), Some("4"), "its sockets");
}

#[test]
fn frames_of_any_size_and_tagging_arrive_unchanged_and_in_order_in_every_mode() {
    let taggings: [&[[u16; 2]]; 3] = [&[], &[[0x8100, 0xb00a]], &[[0x88a8, 0x6064], [0x8100, 9]]];
    for (hook, transmit_ring, mtu) in
        [(Hook::Driver, true, 1500), (Hook::Driver, false, 3498), (Hook::Generic, true, 3498)]
    {
        if !cabled(1) {
            return;
        }
        run(&format!("ip link set near mtu {mtu}"));
        run(&format!("ip link set far mtu {mtu}"));
        let options =
            with(Xdp { hook: Some(hook), transmit_ring: Some(transmit_ring), zero_copy: None });
        let (mut sender, mut receiver) = ends(&options, &options);
        let mut random = fastrand::Rng::with_seed(1);
        // Every ring goes round several times.
        for _round in 0..100 {
            let frames: Vec<_> = (0..60)
                .map(|number| {
                    let frame = segment(1, number, random.usize(..=mtu - 48));
                    tagged(&frame, random.choice(taggings).unwrap())
                })
                .collect();
            send(&mut sender, &frames);
            assert!(receive(&mut receiver, frames.len()) == frames);
        }
        assert_eq!(receiver.lost(), 0);
    }
}

#[test]
fn every_queue_is_read_and_each_flow_keeps_its_order() {
    if !cabled(4) {
        return;
    }
    let (mut sender, mut receiver) = ends(&SMALL, &XDP);
    let mut sent: Vec<_> = (0..200).map(|number| segment(number % 50, number.into(), 0)).collect();
    send(&mut sender, &sent);
    // A queue holds only 128.
    let mut received = receive(&mut receiver, sent.len());
    assert!(received != sent);
    for frames in [&mut sent, &mut received] {
        frames.sort_by_key(|frame| frame[35]);
    }
    assert!(received == sent);
}

#[test]
fn frames_that_find_no_room_are_counted_until_the_port_stops_accepting() {
    if !cabled(1) {
        return;
    }
    let (mut sender, mut receiver) = ends(&SMALL, &XDP);
    let sent: Vec<_> = (0..200).map(|number| segment(1, number, 0)).collect();
    send(&mut sender, &sent);
    let frames = receive_until(&mut receiver, |frames, lost| frames.len() + lost == 200);
    assert!(frames == sent[..128]);

    send(&mut sender, &sent[..50]);
    assert_eq!(receiver.receive(20, usize::MAX, |_, _| {}), 20);
    receiver.stop_accepting();
    send(&mut sender, &sent);
    assert_eq!(receiver.receive(usize::MAX, usize::MAX, |_, _| {}), 30);
    assert_eq!((receiver.readiness().has_frames(), receiver.lost()), (false, 72));
}

#[test]
fn a_transmit_ring_refuses_what_is_too_large_and_what_meets_a_link_that_is_down() {
    if !cabled(1) {
        return;
    }
    let (mut sender, mut receiver) =
        ends(&with(Xdp { transmit_ring: Some(true), ..Xdp::default() }), &SMALL);
    let mut refusals = |frames: &[Vec<u8>]| {
        let mut refused = Vec::new();
        let offered = frames.iter().map(|frame| (&frame[..], Offload::default()));
        sender.send(offered, |at, error| refused.push((at, error.raw_os_error().unwrap())));
        refused
    };
    let frames = [0, 5000, 1, 2, 3, 4].map(|len| segment(1, 0, len));
    assert_eq!(refusals(&frames[..3]), [(1, libc::EMSGSIZE)]);
    run("ip link set near down");
    assert_eq!(refusals(&frames[3..4]), []);
    assert_eq!(refusals(&frames[4..5]), [(0, libc::ENETDOWN)]);
    run("ip link set near up");
    await_carrier("near");
    assert_eq!(refusals(&frames[5..]), []);
    assert!(receive(&mut receiver, 4) == [0, 2, 3, 5].map(|at| frames[at].clone()));
}

#[test]
fn a_closed_port_leaves_nothing_behind_and_can_be_opened_at_once() {
    if !cabled(2) {
        return;
    }
    let shown = || run("ip -details link show far");
    for _ in 0..3 {
        let port = pass_wire::open("far", &XDP).unwrap();
        assert!(port.0.warnings().is_empty());
        assert!(shown().contains("promiscuity 1") && shown().contains("prog/xdp"));
        drop(port);
        await_release("far");
    }
}

#[test]
fn an_error_says_what_af_xdp_cannot_do_and_the_cure() {
    if !cabled(1) {
        return;
    }
    let zero_copy = with(Xdp { zero_copy: Some(true), ..Xdp::default() });
    assert!(complaint("far", &zero_copy).contains("has no zero-copy; set af-xdp.force-bind-mode"));
    for (change, expected) in [
        ("ip link set near mtu 9000", "A veth's peer needs that MTU too"),
        ("ethtool -K far rxvlan on", "run `ethtool -K far rx-vlan-hw-parse off`, and at its peer"),
        ("ip link set far mtu 3499", "far has an MTU of 3499, and AF_XDP takes at most 3498"),
        ("ip address add 10.0.0.9/24 dev far", "would take every frame away from this machine"),
    ] {
        run(change);
        assert!(complaint("far", &XDP).contains(expected), "{}", complaint("far", &XDP));
    }
    run("ip link set lo up");
    assert!(complaint("lo", &Options { passive: true, ..XDP }).contains("only AF_PACKET"));

    cable("one", "other");
    keep_tags_in_frames(&["one", "other"]);
    let _first = pass_wire::open("one", &XDP).unwrap();
    assert!(complaint("one", &XDP).starts_with("one is in use by another XDP program or socket"));
    let mut sets = capabilities(None).unwrap();
    sets.effective.remove(CapabilitySet::BPF | CapabilitySet::SYS_ADMIN);
    set_capabilities(None, sets).unwrap();
    assert!(complaint("other", &XDP).contains("CAP_NET_ADMIN and CAP_BPF"));
}
