use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use pass_decode::build;
use pass_wire::{Offload, Options, Sleeper};

use crate::lab::*;

fn jumbo_link(options: &Options) -> (pass_wire::Sender, pass_wire::Receiver) {
    let link = link(options);
    run("ip link set near mtu 65000");
    run("ip link set far mtu 65000");
    link
}

#[test]
fn frames_of_any_size_and_tagging_arrive_unchanged_and_in_order() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = jumbo_link(&Options::default());
    let mut random = fastrand::Rng::with_seed(1);
    let taggings: [&[[u16; 2]]; 4] =
        [&[], &[[0x8100, 0]], &[[0x8100, 0xb00a]], &[[0x88a8, 0x6064], [0x8100, 0x200a]]];
    for _round in 0..30 {
        let frames: Vec<_> = (0..100)
            .map(|number| {
                let len = random.choice([0..100, 1850..2050, 0..30_000]).unwrap();
                tagged(&segment(1, number, random.usize(len)), random.choice(taggings).unwrap())
            })
            .collect();
        send(&mut sender, &frames);
        assert!(receive(&mut receiver, frames.len()) == frames);
    }
    assert_eq!(receiver.lost(), 0);
}

#[test]
fn fragments_keep_their_place_among_whole_datagrams() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = link(&Options::default());
    for (from, to) in [("10.0.0.1:7", "10.0.0.2:9"), ("[fd00::1]:7", "[fd00::2]:9")] {
        let datagram = |id: u32| build::udp(at(from), at(to)).payload([id as u8; 100]);
        let frames: Vec<_> = (0..40)
            .flat_map(|id| [vec![datagram(id).ethernet()], datagram(id).fragments(id, 64)].concat())
            .collect();
        send(&mut sender, &frames);
        assert!(receive(&mut receiver, frames.len()) == frames);
    }
}

#[test]
fn an_elephant_that_overflows_its_ring_neither_costs_nor_delays_most_mice() {
    let qinq = [[0x88a8, 5], [0x8100, 6]];
    for (client, server, tags) in [
        ("10.0.0.1", "10.0.0.2:80", &qinq[..0]),
        ("10.0.0.1", "10.0.0.2:80", &qinq[..]),
        ("[fd00::1]", "[fd00::2]:80", &qinq[1..]),
    ] {
        if !isolate() {
            return;
        }
        let (mut sender, mut receiver) = link(&SMALL);
        let frame = |port: u16, len| {
            let segment = build::tcp(at(&format!("{client}:{port}")), at(server));
            tagged(&segment.payload(vec![0; len]).ethernet(), tags)
        };
        send(&mut sender, &vec![frame(1, 1000); 1000]);
        send(&mut sender, &(0..40).map(|port| frame(40_000 + 2 * port, 0)).collect::<Vec<_>>());
        let frames = receive_until(&mut receiver, |frames, lost| frames.len() + lost == 1040);
        let early_mice = frames[..80].iter().filter(|frame| frame.len() < 1000).count();
        assert!(early_mice >= 25, "{early_mice} of 40 mice, in 3 of 4 rings");
    }
}

#[test]
fn a_large_frame_that_finds_no_room_is_counted_and_never_handed_over_cut() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = jumbo_link(&SMALL);
    let sent: Vec<_> = (0..100).map(|number| segment(1, number, 60_000)).collect();
    send(&mut sender, &sent);
    let frames = receive_until(&mut receiver, |frames, lost| frames.len() + lost == 100);
    assert!((1..100).contains(&frames.len()) && sent.starts_with(&frames));
}

#[test]
fn receive_keeps_to_its_limits() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = link(&SMALL);
    assert!(!receiver.readiness().has_frames());
    send(&mut sender, &vec![segment(1, 0, 946); 50]);
    assert!(receiver.readiness().has_frames());
    assert_eq!(receiver.receive(20, usize::MAX, |_, _| {}), 20);
    assert_eq!(receiver.receive(20, 2500, |_, _| {}), 3);
    receiver.stop_accepting();
    send(&mut sender, &[segment(1, 0, 0)]);
    assert_eq!(receiver.receive(100, usize::MAX, |_, _| {}), 27);
}

#[test]
fn a_port_does_not_receive_what_it_sends_but_a_listener_sees_both_ways_in_order() {
    if !isolate() {
        return;
    }
    cable("near", "far");
    let (mut port, mut outward) = pass_wire::open("near", &SMALL).unwrap();
    let (mut listener, _) = pass_wire::open("near", &Options { passive: true, ..SMALL }).unwrap();
    let (_, mut inward) = pass_wire::open("far", &SMALL).unwrap();
    let (client, server) = (at("10.0.0.1:4000"), at("10.0.0.2:80"));
    let (mut both, mut incoming) = (Vec::new(), Vec::new());
    for number in 0..40 {
        let request = build::tcp(client, server).seq(number).ethernet();
        let reply = build::tcp(server, client).seq(number).ethernet();
        both.extend([request, reply.clone()]);
        send(&mut outward, &both[both.len() - 2..][..1]);
        send(&mut inward, &both[both.len() - 1..]);
        incoming.push(reply);
    }
    assert!(receive(&mut port, 40) == incoming);
    assert!(receive(&mut listener, 80) == both);
}

#[test]
fn a_port_that_opens_under_load_sees_no_frame_twice_and_none_of_another() {
    if !isolate() {
        return;
    }
    cable("near", "far");
    let (_, mut inward) = pass_wire::open("near", &SMALL).unwrap();
    let (_, mut outward) = pass_wire::open("far", &SMALL).unwrap();
    let is_open = AtomicBool::new(false);
    thread::scope(|scope| {
        let load = scope.spawn(|| {
            for number in (0..10_000_000).take_while(|_| !is_open.load(Relaxed)) {
                send(&mut inward, &[segment(1, number, 0)]);
                send(&mut outward, &[segment(2, number, 1)]);
            }
        });
        let mut receiver = pass_wire::open("far", &SMALL).unwrap().0;
        let frames = receive(&mut receiver, 1);
        is_open.store(true, Relaxed);
        load.join().unwrap();
        assert!(frames.iter().all(|frame| frame.len() == 54));
        assert!(frames.is_sorted_by(|one, next| one[38..42] < next[38..42]));
    });
}

#[test]
fn a_link_may_go_down_and_come_back() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = jumbo_link(&SMALL);
    let frames = [segment(1, 0, 9000), segment(1, 1, 9000)];
    send(&mut sender, &frames);
    run("ip link set far down");
    run("ip link set near down");
    let mut refused = Vec::new();
    let offered = frames.iter().map(|frame| (&frame[..], Offload::default()));
    sender.send(offered, |at, error| refused.push((at, error.raw_os_error().unwrap())));
    assert_eq!(refused, [(0, libc::ENETDOWN), (1, libc::ENETDOWN)]);
    assert!(receive(&mut receiver, 2) == frames);

    // The first sleep ends at the news. A second that did so too would make its caller spin.
    let sleeper = Sleeper::new(&[receiver.readiness()]).unwrap();
    sleeper.sleep(Some(PATIENCE));
    let rang = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            run("ip link set far up");
            rang.store(true, Relaxed);
            sleeper.wake();
        });
        sleeper.sleep(None);
        assert!(rang.load(Relaxed));
    });

    run("ip link set near up");
    await_carrier("near");
    send(&mut sender, &frames);
    assert!(receive(&mut receiver, 2) == frames);
}

#[test]
fn a_refused_frame_is_reported_and_those_after_it_still_go() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = link(&SMALL);
    let len = |number| if number % 70 == 0 { 2000 } else { 10 };
    let mut frames: Vec<_> = (0..100).map(|number| segment(1, number, len(number))).collect();
    let mut refused = Vec::new();
    let offered = frames.iter().map(|frame| (&frame[..], Offload::default()));
    sender.send(offered, |at, _| refused.push(at));
    assert_eq!(refused, [0, 70]);
    frames.retain(|frame| frame.len() < 2000);
    assert!(receive(&mut receiver, 98) == frames);
}

#[test]
fn a_full_queue_is_waited_for_but_not_for_ever() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = link(&Options::default());
    let frames: Vec<_> = (0..200).map(|number| segment(1, number, 1000)).collect();
    let mut refusals_at = |rate: &str| {
        run(&format!("tc qdisc replace dev near root tbf rate {rate} burst 2k limit 8k"));
        let mut refused = 0;
        let offered = frames.iter().map(|frame| (&frame[..], Offload::default()));
        sender.send(offered, |_, _| refused += 1);
        refused
    };
    // A machine that stalls may use up the sender's patience, but not every time.
    let is_whole = (0..20).any(|_| {
        let refused = refusals_at("100mbit");
        receive(&mut receiver, 200 - refused) == frames
    });
    assert!(is_whole);
    assert!(refusals_at("8bit") > 150);
}
