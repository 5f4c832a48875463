//! Holds the FPGA's judge, with its host, to the results of the soft target.
//!
//! The `front` turns each frame of a script into `layer`s for the simulated `model`. `play` is its host,
//! and lets `compare` check each ruling. The `directed` cases follow, and the `tally` of what was reached.

mod compare;
mod directed;
mod edges;
mod model;
mod play;
mod tally;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use model::Model;
use pass_differential::{random, vectors};
use pass_judge_bench::{front, layer};
use play::play;
use tally::Tally;

type Result<T = ()> = std::result::Result<T, String>;

/// As in `fpga/tb/bench.h`.
const FAULT_FOUND: u8 = 3;
const FRAMES_A_SCRIPT: usize = 1000;

#[derive(Parser)]
struct Options {
    /// The program that `fpga/tb/judge` builds
    model: PathBuf,
    /// The size of its flow table
    #[arg(long, default_value_t = 65_536)]
    flows: u32,
    /// How many random scripts, of about 1,000 frames each
    #[arg(long, default_value_t = 16)]
    scripts: u64,
    /// Of the first. The others count up from it
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn run(model: &mut Model, options: &Options) -> Result {
    let (mut tally, is_cramped) = (Tally::default(), options.flows < 1024);
    for (seed, script) in (0..).zip(&vectors::scripts()) {
        play(model, &mut tally, script, None)?;
        play(model, &mut tally, script, Some(seed))?;
    }
    play(model, &mut tally, &edges::script(), Some(1))?;
    directed::a_claim_cuts_into_a_flow_at_full_rate(model)?;
    directed::a_verdict_acts_between_two_packets_and_on_one_incarnation(model)?;
    directed::a_tunnel_is_tracked_only_if_its_inner_layer_passes(model)?;
    directed::a_reset_forgets_flows_and_marks(model)?;
    directed::it_takes_a_layer_a_cycle(model, 1, 1000)?;
    if is_cramped {
        directed::a_full_table_needs_its_host(model, 4 * options.flows)?;
    } else {
        directed::it_takes_a_layer_a_cycle(model, options.flows / 2, 3)?;
    }
    for seed in options.seed..options.seed + options.scripts {
        play(model, &mut tally, &random::script(seed, FRAMES_A_SCRIPT, seed % 2 == 0), Some(seed))?;
    }
    tally.report(is_cramped)
}

fn main() -> ExitCode {
    let options = Options::parse();
    match Model::start(&options.model).map(|mut model| run(&mut model, &options)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(why)) => {
            println!("not so: {why}");
            FAULT_FOUND.into()
        }
        Err(error) => {
            eprintln!("error: cannot start {}: {error}", options.model.display());
            ExitCode::FAILURE
        }
    }
}
