//! A script with frames of every length. Each length goes to the host once, and once stays on the target.

use std::net::SocketAddr;
use std::ops::RangeInclusive;

use fastrand::Rng;
use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, SYN};
use pass_protocol::Port;
use pass_soft::Config;
use serde_json::json;

use crate::{Script, Step};

pub const LENGTHS: RangeInclusive<usize> = 60..=9600;
const INSPECTED: u16 = 80;

/// One frame of its own flow. A SYN has its checksum looked at, over all its bytes.
fn frame(rng: &mut Rng, length: usize, server_port: u16) -> Step {
    let is_ipv6 = length >= 100 && rng.bool();
    let [inside, outside] =
        if is_ipv6 { ["fd00::1", "2001:db8::1"] } else { ["10.0.0.1", "192.0.2.1"] };
    let (port, [client, server]) = if rng.bool() {
        (Port::Inside, [inside, outside])
    } else {
        (Port::Outside, [outside, inside])
    };
    let end = |address: &str, port| SocketAddr::new(address.parse().expect("it is one"), port);
    let (client, server) = (end(client, 10_000 + length as u16), end(server, server_port));
    let packet: Builder = match rng.u8(..3) {
        0 => build::udp(client, server),
        1 => build::tcp(client, server).flags(SYN),
        _ => build::tcp(client, server).flags(ACK),
    };
    let mut payload = vec![0; length - packet.ethernet().len()];
    rng.fill(&mut payload);
    Step::frame(port, packet.payload(payload).ethernet())
}

/// Of every `stride`th length, and the longest.
pub fn script(stride: usize) -> Script {
    let rng = &mut Rng::with_seed(stride as u64);
    let sfw = json!({"function": "sfw", "loose": true});
    let entries = json!([
        {"fid": 0, "priority": 1, "match": {"serverPorts": [INSPECTED, INSPECTED]},
            "chain": [sfw, {"function": "ids"}]},
        {"fid": 1, "priority": 2, "chain": [sfw]},
    ]);
    let mut lengths: Vec<_> = LENGTHS.step_by(stride).chain([*LENGTHS.end()]).collect();
    rng.shuffle(&mut lengths);
    let mut steps = vec![Step::Tables(json!({"format": 1, "entries": entries}))];
    for some in lengths.chunks(500) {
        for &length in some {
            steps.extend([INSPECTED, 81].map(|server_port| frame(rng, length, server_port)));
        }
        // Their flows time out, and leave room for the next.
        steps.push(Step::Wait(8_000_000));
    }
    let config = Config { live: true, grace: 0, ..Config::default() };
    Script { name: "every length".into(), config, is_plain: false, is_lenient: true, steps }
}
