//! The simulated FPGA plugin. `fpga/tb/plugin/script.cpp` is the other end of the pipe.

use std::ffi::OsString;
use std::fmt::Write;

use fastrand::Rng;

use super::Result;
use super::device::{Arrived, Dialogue, Wire, Wires};
use crate::random::pick;
use crate::{from_hex, hex};

pub struct Simulator {
    program: Dialogue,
    commands: String,
    rng: Rng,
    widest_gap: u32,
}

impl Simulator {
    /// Returns once its registers are at `socket`.
    pub fn start(program: OsString, socket: OsString) -> Result<Self> {
        let program = Dialogue::start(&[program, socket])?;
        let mut it =
            Self { program, commands: String::new(), rng: Rng::with_seed(0), widest_gap: 0 };
        it.gather(&[], 0, &mut Arrived::default())?;
        Ok(it)
    }
}

impl Wires for Simulator {
    fn is_card(&self) -> bool {
        true
    }

    /// No time goes by for it.
    fn deadline(&self) -> u64 {
        1000
    }

    fn shake(&mut self, rng: &mut Rng) {
        let mut stalls = || pick(rng, &[0, 0, 0, 10, 30, 70]);
        let (inside, outside, link) = (stalls(), stalls(), stalls());
        let takes_turns = u8::from(rng.u8(..8) != 0);
        let _ = writeln!(self.commands, "stalls {inside} {outside} {link}\nturns {takes_turns}");
        self.widest_gap = pick(rng, &[0, 0, 0, 2, 8]);
    }

    fn send(&mut self, wire: Wire, bytes: &[u8]) -> Result<()> {
        let gap = self.rng.u32(..=self.widest_gap);
        let _ = writeln!(self.commands, "send {} {gap} {}", wire as u8, hex(bytes));
        Ok(())
    }

    fn hold(&mut self, arrived: &mut Arrived) -> Result<()> {
        self.commands += "hold\n";
        self.gather(&[], 0, arrived)
    }

    fn gather(&mut self, wires: &[Wire], count: usize, arrived: &mut Arrived) -> Result<()> {
        let wires: u8 = wires.iter().map(|&wire| 1 << wire as u8).sum();
        self.program.tell(&format!("{}run {wires} {count}\n", std::mem::take(&mut self.commands)));
        loop {
            let line = self.program.hear();
            match *line.split_ascii_whitespace().collect::<Vec<_>>() {
                ["done"] => return Ok(()),
                [wire @ ("0" | "1" | "2" | "3"), _, message] => {
                    arrived[usize::from(wire.as_bytes()[0] - b'0')].push_back(from_hex(message));
                }
                _ => return Err(format!("the simulator says: {line}{}", self.program.hear())),
            }
        }
    }
}
