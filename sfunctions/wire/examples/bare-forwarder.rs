//! Forwards between two interfaces and looks at nothing: the ceiling of the inline benchmark.

use std::process::ExitCode;
use std::{env, thread};

use pass_wire::{Options, Receiver, Sender, Sleeper, Xdp};

const MOST_FRAMES: usize = 256;
const MOST_BYTES: usize = 256 << 10;

fn forward(mut from: Receiver, mut to: Sender) -> std::io::Result<()> {
    let (sleeper, mut frames) = (Sleeper::new(&[from.readiness()])?, Vec::new());
    loop {
        if from.receive(MOST_FRAMES, MOST_BYTES, |frame, offload| frames.push((frame, offload)))
            == 0
        {
            sleeper.sleep(None);
        }
        to.send(frames.iter().map(|(frame, offload)| (&frame[..], *offload)), |_, _| {});
        frames.clear();
    }
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (one, other, xdp) = match &arguments[..] {
        [one, other] => (one, other, None),
        [one, other, flag] if flag == "--af-xdp" => (one, other, Some(Xdp::default())),
        _ => return Err("usage: bare-forwarder INTERFACE INTERFACE [--af-xdp]".into()),
    };
    let options = Options { xdp, ..Options::default() };
    let (one, other) = (pass_wire::open(one, &options)?, pass_wire::open(other, &options)?);
    thread::spawn(move || forward(one.0, other.1));
    eprintln!("ready: forwarding");
    Ok(forward(other.0, one.1)?)
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
