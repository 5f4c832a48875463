//! Real TCP through a bare forwarder, with offloads on.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pass_wire::{Offload, Options, Receiver, Sender, Sleeper};

use crate::lab::*;

/// Commands for a host, in which `ME` and `PEER` stand for the last digit of an address.
type Network = &'static [&'static str];

const PLAIN: Network = &["ip address add 10.0.0.ME/24 dev eth0"];
const OVER_IPV4: Network = &[
    "ip address add 192.0.2.ME/24 dev eth0",
    "ip link add overlay up mtu 1400 type vxlan id 5 remote 192.0.2.PEER dstport 4789 noudpcsum",
    "ip address add 10.0.0.ME/24 dev overlay",
];
const OVER_IPV6: Network = &[
    "ip address add fd00::ME/64 dev eth0 nodad",
    "ip link add overlay up mtu 1400 type vxlan id 5 remote fd00::PEER dstport 4789",
    "ip address add 10.0.0.ME/24 dev overlay",
];

/// Runs `work` on a host of its own, which is cabled to `port`.
fn host<T: Send + 'static>(
    port: &str,
    network: Network,
    [me, peer]: [&'static str; 2],
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let device = rustix::thread::gettid().as_raw_nonzero();
    let command = format!("ip link add eth0 type veth peer name {port} netns {device}");
    let (cabled, is_cabled) = mpsc::channel();
    let host = thread::spawn(move || {
        assert!(isolate());
        run(&command);
        std::fs::write("/proc/sys/net/ipv6/conf/eth0/disable_ipv6", "0").ok();
        run("ip link set eth0 up");
        for command in network {
            run(&command.replace("ME", me).replace("PEER", peer));
        }
        cabled.send(()).unwrap();
        await_carrier("eth0");
        work()
    });
    is_cabled.recv().unwrap();
    run(&format!("ip link set {port} up"));
    host
}

/// Calls `note` with each frame on its way.
fn forward(from: &mut Receiver, to: &mut Sender, mut note: impl FnMut(&[u8], Offload)) {
    let mut frames = Vec::new();
    from.receive(64, usize::MAX, |frame, offload| frames.push((frame, offload)));
    frames.iter().for_each(|(frame, offload)| note(frame, *offload));
    to.send(frames.iter().map(|(frame, offload)| (&frame[..], *offload)), |_, error| {
        panic!("{error}")
    });
}

/// Returns the largest frame, and its offload.
fn transfer(network: Network, options: &Options, prepare: impl FnOnce()) -> (usize, Offload) {
    let mut sent = vec![0; 4 << 20];
    fastrand::Rng::with_seed(1).fill(&mut sent);
    let (listening, is_listening) = mpsc::channel();
    let server = host("inside", network, ["2", "1"], move || {
        let listener = TcpListener::bind("10.0.0.2:80").unwrap();
        listening.send(()).unwrap();
        let mut received = Vec::new();
        listener.accept().unwrap().0.read_to_end(&mut received).unwrap();
        received
    });
    let bytes = sent.clone();
    let (start, may_start) = mpsc::channel();
    let client = host("outside", network, ["1", "2"], move || {
        may_start.recv().unwrap();
        let mut stream = TcpStream::connect("10.0.0.2:80").unwrap();
        stream.write_all(&bytes).unwrap();
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        stream
    });
    await_carrier("inside");
    await_carrier("outside");
    prepare();
    let (mut inside, mut to_inside) = pass_wire::open("inside", options).unwrap();
    let (mut outside, mut to_outside) = pass_wire::open("outside", options).unwrap();
    is_listening.recv().unwrap();
    start.send(()).unwrap();

    let sleeper = Sleeper::new(&[inside.readiness(), outside.readiness()]).unwrap();
    let deadline = Instant::now() + PATIENCE;
    let mut largest = (0, Offload::default());
    while !server.is_finished() {
        assert!(Instant::now() < deadline, "the transfer is stuck");
        forward(&mut inside, &mut to_outside, |_, _| {});
        forward(&mut outside, &mut to_inside, |frame, offload| {
            if frame.len() > largest.0 {
                largest = (frame.len(), offload);
            }
        });
        sleeper.sleep(Some(Duration::from_millis(10)));
    }
    client.join().unwrap();
    assert!(server.join().unwrap() == sent);
    largest
}

#[test]
fn large_unfinished_frames_pass_whole() {
    if !isolate() {
        return;
    }
    let (len, offload) = transfer(PLAIN, &Options::default(), || {});
    assert!(len > 10_000 && offload.is_checksum_trusted(&[]));
    assert_eq!(offload.segments(len), (len - 66).div_ceil(1448));
}

#[test]
fn a_port_without_offloads_has_them_finished_for_it() {
    if !isolate() {
        return;
    }
    let (len, _) = transfer(PLAIN, &Options::default(), || {
        drop(run("ethtool -K inside tx off tso off gso off"))
    });
    assert!(len > 10_000);
}

#[test]
fn large_frames_in_a_tunnel_pass_too() {
    for network in [OVER_IPV4, OVER_IPV6] {
        if !isolate() {
            return;
        }
        let (len, _) = transfer(network, &Options::default(), || {});
        assert!(len > 10_000);
    }
}

#[test]
fn by_xdp_the_checksums_that_a_peer_has_left_are_finished() {
    for network in [PLAIN, OVER_IPV4, OVER_IPV6] {
        if !isolate() || !has_xdp() {
            return;
        }
        let (len, _) = transfer(network, &XDP, || keep_tags_in_frames(&["inside", "outside"]));
        assert!((1400..=1514).contains(&len), "{len}");
    }
}

#[test]
fn a_restored_tag_moves_the_unfinished_checksum_along() {
    if !isolate() {
        return;
    }
    let (mut sender, mut receiver) = link(&SMALL);
    let frame = tagged(&segment(1, 0, 5000), &[[0x88a8, 5], [0x8100, 6]]);
    // Unfinished, TCP over IPv4; the lengths of headers and segments; the checksum's place.
    let words = [u16::from_ne_bytes([1, 1]), 62, 1000, 42, 16];
    // SAFETY: an `Offload` is a `virtio_net_hdr`, of which any bits are valid.
    let offload = unsafe { std::mem::transmute::<[u16; 5], Offload>(words) };
    sender.send([(&frame[..], offload)].into_iter(), |_, error| panic!("{error}"));
    let mut received = Vec::new();
    receiver.receive(9, usize::MAX, |frame, offload| received.push((frame, offload)));
    assert_eq!(received.iter().map(|(_, offload)| *offload).collect::<Vec<_>>(), [offload]);
    assert!(received[0].0 == frame);
    assert_eq!(offload.segments(frame.len()), 5);
}
