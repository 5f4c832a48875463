//! A test program, which `tests/p4` and `tests/fpga` run. It prints what it has covered as JSON, or the first
//! difference, and then exits with 1.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pass_differential::bench::{Bench, Device, Interfaces, Result, Simulator, Wires};
use pass_differential::{capture, lengths, random, vectors};
use pass_protocol::contract::{BMV2_FLOWS, MAX_FID};
use serde_json::{Value, json};

/// Flows. No script has so many that such a table overflows.
const ROOMY: usize = 4096;

#[derive(Parser)]
struct Options {
    /// Those that lead to the target's inside, outside, function and trace ports
    #[arg(long, num_args = 4, required_unless_present = "simulator")]
    interfaces: Vec<String>,
    /// Or the FPGA's simulator, and the socket that it is to have its registers at
    #[arg(long, num_args = 2)]
    simulator: Vec<OsString>,
    /// The size of its flow table
    #[arg(long, default_value_t = BMV2_FLOWS as usize)]
    flows: usize,
    /// That it takes
    #[arg(long, default_value_t = MAX_FID as u64)]
    highest_fid: u64,
    /// Play the contract's vectors
    #[arg(long)]
    vectors: bool,
    /// Play these captures
    #[arg(long, num_args = 1..)]
    captures: Vec<PathBuf>,
    /// Play random traffic from these seeds. Every third is plain
    #[arg(long, num_args = 1..)]
    seeds: Vec<u64>,
    /// Play frames of every length from 60 to 9,600 bytes, in steps of this many
    #[arg(long)]
    lengths: Option<usize>,
    /// Of each capture and seed
    #[arg(long, default_value_t = 2000)]
    frames: usize,
    /// Give the target tables whose `sfw` is always loose, to show that it is found out
    #[arg(long)]
    tamper: bool,
    /// The table writer
    #[arg(last = true, required = true)]
    writer: Vec<OsString>,
}

fn loosen(tables: &mut Value) {
    let entries = tables["entries"].as_array_mut().into_iter().flatten();
    let steps = entries.flat_map(|entry| entry["chain"].as_array_mut().into_iter().flatten());
    steps.filter(|step| step["function"] == "sfw").for_each(|step| step["loose"] = true.into());
}

fn run(options: &Options) -> Result<Value> {
    let wires: Box<dyn Wires> = match &options.simulator[..] {
        [program, socket] => Box::new(Simulator::start(program.clone(), socket.clone())?),
        _ => Box::new(Interfaces::open(&options.interfaces)?),
    };
    let device = Device::open(wires, &options.writer, options.flows)?;
    let mut bench = Bench::new(device, options.flows < ROOMY);
    let (tamper, mut left_out): (fn(&mut Value), _) =
        (if options.tamper { loosen } else { |_| {} }, 0);
    for mut script in options.vectors.then(vectors::scripts).unwrap_or_default() {
        script.cap_fids(options.highest_fid);
        bench.play(&script, tamper)?;
    }
    for (seed, path) in (0..).zip(&options.captures) {
        let (script, unfit) =
            capture::script(path, options.frames, seed).map_err(|it| it.to_string())?;
        left_out += unfit;
        bench.play(&script, tamper)?;
    }
    for &seed in &options.seeds {
        bench.play(&random::script(seed, options.frames, seed % 3 == 0), tamper)?;
    }
    if let Some(stride) = options.lengths {
        bench.play(&lengths::script(stride), tamper)?;
    }
    bench.check_counters()?;
    let mut report = json!(bench.tally);
    report["left_out"] = left_out.into();
    Ok(report)
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(report) => println!("{report}"),
        Err(difference) => {
            eprintln!("{difference}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
