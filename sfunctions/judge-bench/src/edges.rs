//! Segments at each edge of a window. The judge works those out in another way than the soft target,
//! and random traffic seldom hits one exactly.

use std::net::SocketAddr;

use pass_decode::build;
use pass_decode::tcp_flags::{ACK, RST, SYN};
use pass_differential::{Script, Step};
use pass_protocol::Port;
use pass_soft::Config;
use serde_json::json;

const PAYLOAD: &[u8] = b"probe";

/// A connection from this port, up to a last segment whose numbers are off by `errors`.
fn probe(port: u16, isn: u32, scale: u8, flags: u8, errors: [u32; 2]) -> [Step; 5] {
    let client = SocketAddr::from(([10, 1, 0, 1], port));
    let server = SocketAddr::from(([198, 51, 100, 7], 80));
    let (up, down) = (|| build::tcp(client, server), || build::tcp(server, client));
    let (options, next) = ([3, 3, scale], isn.wrapping_add(1));
    let [seq, ack] = errors.map(|error| next.wrapping_add(error));
    [
        (Port::Inside, up().flags(SYN).seq(isn).tcp_options(&options)),
        (Port::Outside, down().flags(SYN | ACK).seq(isn).ack(next).tcp_options(&options)),
        (Port::Inside, up().flags(ACK).seq(next).ack(next).window(u16::MAX)),
        (Port::Outside, down().flags(ACK).seq(next).ack(next).window(u16::MAX)),
        (Port::Inside, up().flags(flags).seq(seq).ack(ack).payload(PAYLOAD)),
    ]
    .map(|(port, packet)| Step::frame(port, packet.ethernet()))
}

pub fn script() -> Script {
    let entry = json!({"fid": 0, "priority": 1, "chain": [{"function": "sfw"}]});
    let mut steps = vec![Step::Tables(json!({"format": 1, "entries": [entry]}))];
    for (isn, scale) in [(1000, 0), (u32::MAX - 1, 7), (u32::MAX / 2, 14)] {
        let window = 65_535 << scale;
        let floor = -window - PAYLOAD.len() as i32 - 1;
        let edges =
            [(ACK, 0, floor), (ACK, 0, window), (ACK, 1, -window), (ACK, 1, 0), (RST, 0, 0)];
        for (flags, number, edge) in edges {
            for error in edge - 1..=edge + 1 {
                let mut errors = [0; 2];
                errors[number] = error as u32;
                steps.extend(probe(1024 + steps.len() as u16, isn, scale, flags, errors));
                // Past every timeout and mark, so that a small table has room too.
                steps.push(Step::Wait(8_000_000));
            }
        }
    }
    let config = Config { live: true, ..Config::default() };
    Script { name: "the edges of windows".into(), config, is_plain: true, is_lenient: false, steps }
}
