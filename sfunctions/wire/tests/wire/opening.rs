use std::fs::File;
use std::io::Write;
use std::net::UdpSocket;
use std::os::fd::AsRawFd;

use pass_decode::build;
use pass_wire::{Options, check_ports};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::lab::*;

const PASSIVE: Options = Options { passive: true, ..SMALL };

#[test]
fn an_error_names_the_interface_and_the_cure() {
    if !isolate() {
        return;
    }
    cable("near", "far");
    for name in ["nowhere", "", "near:1", "near\0", "a-name-that-is-too-long"] {
        assert!(complaint(name, &SMALL).starts_with(&format!("there is no interface {name:?}")));
    }
    assert!(complaint("lo", &SMALL).starts_with("lo is not an Ethernet interface"));
    assert_eq!(complaint("lo", &PASSIVE), "lo is down; run `ip link set lo up`");
    assert!(complaint("near", &Options { rings: 0, ..SMALL }).contains("from 1 to 64"));
    assert!(complaint("near", &Options { ring_bytes: 9, ..SMALL }).contains("64 KiB to 1 GiB"));

    let mut sets = capabilities(None).unwrap();
    sets.effective.remove(CapabilitySet::NET_RAW);
    set_capabilities(None, sets).unwrap();
    assert!(complaint("near", &SMALL).contains("needs root, or the capability CAP_NET_RAW"));
}

#[test]
fn two_ports_must_differ_and_agree_in_mtu() {
    if !isolate() {
        return;
    }
    cable("near", "far");
    check_ports("near", "far", &SMALL).unwrap();
    assert!(check_ports("near", "near", &SMALL).unwrap_err().to_string().contains("both near"));
    run("ip link set near mtu 9000");
    let error = check_ports("near", "far", &SMALL).unwrap_err().to_string();
    assert!(error.ends_with("run `ip link set far mtu 9000`"), "{error}");
}

#[test]
fn a_port_is_promiscuous_while_open_and_should_have_no_address() {
    if !isolate() {
        return;
    }
    let (sender, receiver) = link(&SMALL);
    assert!(receiver.warnings().is_empty());
    assert!(run("ip -details link show far").contains("promiscuity 1"));
    drop((sender, receiver));
    await_release("far");

    run("ip address add 10.0.0.9/24 dev far");
    let warnings = |options| pass_wire::open("far", options).unwrap().0.warnings().join("\n");
    assert!(warnings(&SMALL).starts_with("far has the address 10.0.0.9"));
    assert_eq!(warnings(&PASSIVE), "");
}

#[test]
fn a_listener_on_loopback_sees_each_packet_once() {
    if !isolate() {
        return;
    }
    run("ip link set lo up");
    let (mut listener, _) = pass_wire::open("lo", &PASSIVE).unwrap();
    let socket = UdpSocket::bind("127.0.0.1:9").unwrap();
    for text in ["1", "2"] {
        socket.send_to(text.as_bytes(), "127.0.0.1:9").unwrap();
    }
    let payloads: Vec<u8> = receive(&mut listener, 2).iter().map(|frame| frame[42]).collect();
    assert_eq!((listener.link_type(), &payloads[..]), (1, &b"12"[..]));
}

#[test]
fn a_listener_on_a_tunnel_sees_bare_ip_both_ways() {
    if !isolate() {
        return;
    }
    let Ok(mut tunnel) = File::options().read(true).write(true).open("/dev/net/tun") else {
        return skip("there is no /dev/net/tun");
    };
    // SAFETY: all zeros is a valid `ifreq`, which outlives the call.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_ifru.ifru_flags = (libc::IFF_TUN | libc::IFF_NO_PI) as i16;
        assert_eq!(libc::ioctl(tunnel.as_raw_fd(), libc::TUNSETIFF, &raw mut request), 0);
    }
    run("ip address add 10.0.0.1/24 dev tun0");
    run("ip link set tun0 up");
    let (mut listener, _) = pass_wire::open("tun0", &PASSIVE).unwrap();
    let syn = build::tcp(at("10.0.0.2:4000"), at("10.0.0.1:80")).flags(2).ip();
    tunnel.write_all(&syn).unwrap();
    let packets = receive(&mut listener, 2);
    assert_eq!((listener.link_type(), &packets[0]), (101, &syn));
    assert_eq!(packets[1][12..20], [10, 0, 0, 1, 10, 0, 0, 2]);
}
