//! A script from a seed: many `talks` side by side in a small world, so that they meet each other's
//! keys and the entries of the `tables`. Some frames wear a `disguise`.

mod disguise;
mod tables;
mod talks;
mod tcp;

use std::net::IpAddr;

use fastrand::Rng;
use pass_decode::SECOND;
use pass_decode::protocol::{TCP, UDP};
use pass_soft::{Config, Expectation, Timeouts};
pub(crate) use tables::tables;
use talks::Talk;

use crate::{FlowVerdict, Script, Step};

const TALKS: usize = 24;
/// In seconds: new, established and closed.
const TCP_TIMEOUTS: [u64; 3] = [20, 90, 10];
const OTHER_TIMEOUTS: [u64; 3] = [15, 40, 0];

/// What tables and traffic are made of. Some of each may come more than once.
#[derive(Default)]
pub(crate) struct World {
    pub inside: Vec<IpAddr>,
    pub outside: Vec<IpAddr>,
    pub ports: Vec<u16>,
    pub vlans: Vec<u16>,
    pub vnis: Vec<u32>,
}

impl World {
    fn small() -> Self {
        let parse = |text: &str| text.split(' ').map(|it| it.parse().expect("it is one")).collect();
        Self {
            inside: parse(
                "10.1.0.1 10.1.0.2 10.1.9.9 10.2.0.1 169.254.0.1 fd00:1::1 fd00:2::1 fe80::1",
            ),
            outside: parse("198.51.100.7 198.51.100.200 203.0.113.5 2001:db8::1 2001:db8:1::2"),
            ports: vec![0, 21, 53, 80, 443, 8080, 65535],
            vlans: vec![10, 20, 4094],
            vnis: vec![0, 7, 0xff_ffff],
        }
    }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())]
}

pub(crate) fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}

/// The frame, and a verdict on its flow. The soft target tells a flow's incarnations apart by their
/// time, so the frame gets a millisecond of its own.
pub(crate) fn flow_verdict(rng: &mut Rng, frame: Step, steps: &mut Vec<Step>) {
    let (of, verdict) = (steps.len() + 1, pick(rng, &[FlowVerdict::Drop, FlowVerdict::Bypass]));
    steps.extend([Step::Wait(1), frame, Step::Wait(1), Step::Verdict { of, verdict }]);
}

/// Mostly a moment. Else exactly a timeout, or a millisecond more.
fn pause(rng: &mut Rng) -> Step {
    let timeout = pick(rng, &[TCP_TIMEOUTS, OTHER_TIMEOUTS].concat()) * 1000 + rng.u64(..2);
    Step::Wait(if one_in(rng, 6) { timeout } else { rng.u64(1..3000) })
}

/// A plain one has only what every target has to judge by itself.
pub fn script(seed: u64, frames: usize, is_plain: bool) -> Script {
    let (rng, world) = (&mut Rng::with_seed(seed), &World::small());
    let mut talks: Vec<_> = (0..TALKS).map(|_| Talk::new(rng, world)).collect();
    let (mut steps, mut sent) = (vec![Step::Tables(tables(rng, world, is_plain))], 0);
    // Each of these events empties a card's pipeline, so a long script has no more than a short one.
    let calm = (frames as u32 / 2000).max(1);
    while sent < frames {
        if one_in(rng, 250 * calm) {
            steps.push(Step::Tables(tables(rng, world, is_plain)));
        } else if one_in(rng, 120 * calm) {
            steps.push(pause(rng));
        }
        // The first few are busy, and the last lie idle for long.
        let (at, other) = (rng.usize(..TALKS).min(rng.usize(..TALKS)), rng.usize(..TALKS));
        let Some((port, packet)) = talks[at].next(rng) else {
            let reuses_its_key = one_in(rng, 3);
            talks[at] = if reuses_its_key { talks[at].again(rng) } else { Talk::new(rng, world) };
            continue;
        };
        let mut made = disguise::frames(rng, &talks[at], port, packet, is_plain);
        sent += made.len();
        let last = Step::frame(port, made.pop().expect("a packet makes a frame"));
        steps.extend(made.into_iter().map(|bytes| Step::frame(port, bytes)));
        if one_in(rng, 60 * calm) {
            flow_verdict(rng, last, &mut steps);
        } else if !is_plain && one_in(rng, 30 * calm) {
            let (protocol, server_port) = (pick(rng, &[TCP, UDP]), rng.u16(5000..5004));
            let expected = Expectation { protocol, server_port, server_listens: rng.bool() };
            let verdict =
                Step::Verdict { of: steps.len() + 1, verdict: FlowVerdict::Expect(expected) };
            steps.extend([Step::Wait(1), last, verdict]);
            talks[other] = talks[at].expected(rng, expected);
        } else {
            steps.push(last);
        }
    }

    let [tcp_timeouts, other_timeouts] = [TCP_TIMEOUTS, OTHER_TIMEOUTS].map(|seconds| {
        let [new, established, closed] = seconds.map(|it| it * SECOND);
        Timeouts { new, established, closed }
    });
    let config = Config {
        live: true,
        grace: pick(rng, &[0, 0, 5 * SECOND]),
        verify_checksums: !one_in(rng, 6),
        tcp_timeouts,
        other_timeouts,
        ..Config::default()
    };
    let name = format!("seed {seed}{}", if is_plain { ", plain" } else { "" });
    Script { name, config, is_plain, is_lenient: false, steps }
}
