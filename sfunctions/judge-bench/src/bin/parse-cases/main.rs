//! Prints frames, and the layers that the decoder finds in them. `fpga/tb/parse/parse.cpp` reads that,
//! and has the format.

mod shapes;

use std::io::{BufWriter, Result, Write, stdout};

use clap::Parser;
use fastrand::Rng;
use pass_decode::Decoder;
use pass_differential::{Script, Step, arrival, hex, random, vectors};
use pass_judge_bench::front::Front;
use pass_judge_bench::layer::{Key, Layer, Role};
use pass_protocol::Port;
use pass_protocol::tables::{Action, Tables};

const FRAMES_A_SCRIPT: usize = 1000;

#[derive(Parser)]
struct Options {
    /// How many random scripts of each kind, of about 1,000 frames each
    #[arg(long, default_value_t = 8)]
    scripts: u64,
    /// From one frame length to the next, past those that headers can reach
    #[arg(long, default_value_t = 61)]
    stride: usize,
}

/// The layer that leaves the frame to the host, and the bits of it that the decoder cannot vouch for.
fn unjudged(script: &Script, port: Port, bytes: &[u8]) -> [Layer; 2] {
    let (frame, mut packets) = (arrival(port, bytes, 0).frame, Vec::new());
    Decoder::new(script.config.decode.clone()).decode(bytes, &frame, &mut Vec::new(), &mut packets);
    let from_outside = port == Port::Outside;
    let mut layer = Layer { from_outside, ..Layer::default() };
    let mut open = Layer { role: Role::Datagram, ..Layer::default() };
    match packets.first().filter(|it| it.network_at == 14).map(|it| it.tuple) {
        Some(it) => layer.key.addresses = if from_outside { it.reverse() } else { it }.addresses,
        None => open.key = Key { addresses: [u128::MAX; 2], ..Key::default() },
    }
    [layer, open]
}

fn print(out: &mut impl Write, script: &Script, denies: [bool; 2]) -> Result<()> {
    let (config, decode) = (&script.config, &script.config.decode);
    let [links, others, sums] = [denies[0], denies[1], config.verify_checksums].map(u8::from);
    let is_last = Layer { role: Role::Datagram, ..Layer::default() }.hex(true);
    writeln!(out, "script {links} {others} {sums} {is_last} {}", script.name)?;
    for (ports, is_vxlan, either_end) in
        [(&decode.vxlan_ports, 1, 0), (&decode.geneve_ports, 0, 0), (&decode.teredo_ports, 0, 1)]
    {
        ports.iter().try_for_each(|port| writeln!(out, "tunnel {is_vxlan} {either_end} {port}"))?;
    }

    let [allowing, denying] = [[false; 2], denies].map(|denies| {
        let mut tables = Tables::default();
        [tables.device.link_control, tables.device.other_frames] =
            denies.map(|it| if it { Action::Deny } else { Action::Allow });
        Front::new(tables, config)
    });
    for step in &script.steps {
        let Step::Frame { port, bytes, .. } = step else { continue };
        // Neighbour discovery is denied by a later stage, which knows whether it is spoofed.
        let mut layers = allowing.layers(*port, bytes);
        match layers[0].role {
            Role::Ruled => layers = denying.layers(*port, bytes),
            Role::Unjudged => layers.clear(),
            _ => {}
        }
        write!(out, "frame {} {} ", u8::from(*port == Port::Outside), u8::from(script.is_plain))?;
        let [layer, open] = unjudged(script, *port, bytes);
        write!(out, "{} {} {}", hex(bytes), layer.hex(true), open.hex(false))?;
        for (at, layer) in layers.iter().enumerate() {
            write!(out, " {}", layer.hex(at + 1 == layers.len()))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let (options, rng) = (Options::parse(), &mut Rng::with_seed(1));
    let mut scripts = vectors::scripts();
    scripts.extend([shapes::shortest(rng, FRAMES_A_SCRIPT), shapes::lengths(rng, options.stride)]);
    for seed in 1..=options.scripts {
        scripts.extend([true, false].map(|it| random::script(seed, FRAMES_A_SCRIPT, it)));
        scripts.extend([true, false].map(|it| shapes::script(seed, FRAMES_A_SCRIPT, it)));
    }
    let mut out = BufWriter::new(stdout().lock());
    scripts.iter().try_for_each(|script| print(&mut out, script, [rng.bool(), rng.bool()]))?;
    out.flush()
}
