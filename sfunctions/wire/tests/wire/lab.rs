//! A network namespace for the test's thread, and the frames to send in it.

use std::io::Write;
use std::net::SocketAddr;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use pass_decode::build;
use pass_wire::{Offload, Options, Receiver, Sender, Sleeper, Xdp};

pub const PATIENCE: Duration = Duration::from_secs(30);
pub const SMALL: Options = Options { rings: 4, ring_bytes: 256 << 10, passive: false, xdp: None };
pub const XDP: Options =
    Options { xdp: Some(Xdp { hook: None, zero_copy: None, transmit_ring: None }), ..SMALL };

/// Writes past the harness, which would swallow the reason.
pub fn skip(reason: &str) {
    let _ = writeln!(io::stderr(), "skipped {}: {reason}", thread::current().name().unwrap_or(""));
}

/// Moves this thread, and what it starts, to a new namespace. False if the test must be skipped.
pub fn isolate() -> bool {
    // SAFETY: a new network namespace changes nothing that the process's memory relies on.
    if unsafe { libc::unshare(libc::CLONE_NEWNET) } != 0 {
        skip("a network namespace needs root");
        return false;
    }
    // Or the interfaces would chatter.
    let _ = fs::write("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1");
    true
}

/// False if the test must be skipped.
pub fn has_xdp() -> bool {
    // SAFETY: the calls take no pointer, and nothing else owns the descriptor.
    let is_there = unsafe { libc::close(libc::socket(libc::AF_XDP, libc::SOCK_RAW, 0)) } == 0;
    if !is_there {
        skip("this kernel has no AF_XDP");
    }
    is_there
}

pub fn keep_tags_in_frames(interfaces: &[&str]) {
    for name in interfaces {
        run(&format!("ethtool -K {name} rx-vlan-hw-parse off rx-vlan-stag-hw-parse off"));
    }
}

pub fn run(command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).output().expect(command);
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn cable(one: &str, other: &str) {
    run(&format!("ip link add {one} type veth peer name {other}"));
    run(&format!("ip link set {one} up"));
    run(&format!("ip link set {other} up"));
    await_carrier(one);
    await_carrier(other);
}

pub fn await_carrier(interface: &str) {
    let deadline = Instant::now() + PATIENCE;
    while !run(&format!("ip link show {interface}")).contains("state UP") {
        assert!(Instant::now() < deadline, "{interface} has no carrier");
    }
}

/// A child that another test is starting holds this one's descriptors until its exec, so a port
/// may outlive its drop for a moment.
pub fn await_release(interface: &str) {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let shown = run(&format!("ip -details link show {interface}"));
        if shown.contains("promiscuity 0") && !shown.contains("xdp") {
            return;
        }
        assert!(Instant::now() < deadline, "a closed port has left its mark on {shown}");
    }
}

/// The sender of one end of a new cable, `near`, and the receiver of the other, `far`.
pub fn link(options: &Options) -> (Sender, Receiver) {
    cable("near", "far");
    (pass_wire::open("near", &SMALL).unwrap().1, pass_wire::open("far", options).unwrap().0)
}

pub fn send(sender: &mut Sender, frames: &[Vec<u8>]) {
    let frames = frames.iter().map(|frame| (&frame[..], Offload::default()));
    sender.send(frames, |at, error| panic!("frame {at}: {error}"));
}

/// Receives until `enough` holds of the frames so far and the number lost.
pub fn receive_until(
    receiver: &mut Receiver,
    enough: impl Fn(&[Vec<u8>], usize) -> bool,
) -> Vec<Vec<u8>> {
    let sleeper = Sleeper::new(&[receiver.readiness()]).unwrap();
    let deadline = Instant::now() + PATIENCE;
    let mut frames = Vec::new();
    loop {
        receiver.receive(usize::MAX, usize::MAX, |frame, _| frames.push(frame));
        if enough(&frames, receiver.lost() as usize) {
            return frames;
        }
        assert!(Instant::now() < deadline, "only {} frames came", frames.len());
        sleeper.sleep(Some(Duration::from_millis(100)));
    }
}

pub fn receive(receiver: &mut Receiver, count: usize) -> Vec<Vec<u8>> {
    receive_until(receiver, |frames, _| frames.len() >= count)
}

pub fn complaint(interface: &str, options: &Options) -> String {
    pass_wire::open(interface, options).err().expect("an error").to_string()
}

pub fn at(address: &str) -> SocketAddr {
    address.parse().unwrap()
}

/// A segment of the flow from `port`.
pub fn segment(port: u16, number: u32, len: usize) -> Vec<u8> {
    let client = SocketAddr::from(([10, 0, 0, 1], port));
    build::tcp(client, at("10.0.0.2:80")).seq(number).payload(vec![number as u8; len]).ethernet()
}

pub fn tagged(frame: &[u8], tags: &[[u16; 2]]) -> Vec<u8> {
    let tags: Vec<u8> = tags.iter().flatten().flat_map(|word| word.to_be_bytes()).collect();
    [&frame[..12], &tags, &frame[12..]].concat()
}
