//! The simulated judge. `fpga/tb/judge/judge.cpp` is the other end of the pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use fastrand::Rng;
use pass_decode::SECOND;
use pass_differential::{Milliseconds, from_hex, hex};
use pass_protocol::wire::{Claim, Metadata, Verdict};
use pass_soft::Config;

use crate::Result;
use crate::layer::Layer;

#[derive(Clone, Copy, Debug)]
pub struct Ruled {
    pub cycle: u64,
    pub metadata: Metadata,
    pub has_entry: bool,
    pub fails_open: bool,
    pub audit: bool,
    pub unordered: bool,
}

pub struct Answer {
    pub cycle: u64,
    pub claim: Claim,
    pub message: Vec<u8>,
}

#[derive(Default)]
pub struct Events {
    pub rulings: Vec<Ruled>,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub in_grace: bool,
    pub has_host: bool,
    pub passes_unjudged: bool,
}

pub struct Model {
    child: Child,
    output: BufReader<ChildStdout>,
    commands: String,
    clock: u32,
    pub settings: Settings,
    /// What it was last reset with.
    timeouts: String,
}

impl Model {
    pub fn start(program: &Path) -> std::io::Result<Self> {
        let mut child =
            Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (commands, clock, settings, timeouts) = Default::default();
        Ok(Self { child, output, commands, clock, settings, timeouts })
    }

    /// The seed makes the secret of its hashes.
    pub fn reset(&mut self, seed: u64) {
        let mut secret = [0; 56];
        Rng::with_seed(seed).fill(&mut secret);
        self.commands += &format!("reset {} {}\n", hex(&secret), self.timeouts);
    }

    /// Empties its tables. Mostly it lets the clock go once round for that, to where it is about to
    /// wrap: a flow that outlived this would be met again.
    pub fn forget(&mut self, config: &Config, rng: &mut Rng) {
        let (tcp, other) = (config.tcp_timeouts, config.other_timeouts);
        let timeouts = [tcp.closed, tcp.established, tcp.new, other.established, other.new];
        let timeouts = timeouts.map(|it| format!("{:08x}", it * 1000 / SECOND)).concat();
        if timeouts != self.timeouts || rng.u8(..40) == 0 {
            self.timeouts = timeouts;
            self.reset(rng.u64(..));
        }
        self.settings = Settings { has_host: true, passes_unjudged: rng.bool(), in_grace: false };
        let way = u64::from((u32::MAX - rng.u32(..100_000)).wrapping_sub(self.clock));
        self.wait(if way < 1 << 30 { way + (1 << 32) } else { way });
    }

    /// Also applies the settings.
    pub fn wait(&mut self, mut pause: Milliseconds) {
        let Settings { in_grace, has_host, passes_unjudged } = self.settings;
        let [in_grace, has_host, passes] = [in_grace, has_host, passes_unjudged].map(u8::from);
        loop {
            let step = pause.min(1 << 30);
            (self.clock, pause) = (self.clock.wrapping_add(step as u32), pause - step);
            self.commands += &format!("set {} {in_grace} {has_host} {passes}\n", self.clock);
            if pause == 0 {
                return;
            }
        }
    }

    /// `gap` gives the idle cycles before each layer.
    pub fn frame(&mut self, layers: &[Layer], mut gap: impl FnMut() -> usize) {
        for (at, layer) in layers.iter().enumerate() {
            self.idle(gap());
            self.commands += &format!("layer {}\n", layer.hex(at + 1 == layers.len()));
        }
    }

    pub fn idle(&mut self, cycles: usize) {
        self.commands += &"idle\n".repeat(cycles);
    }

    pub fn verdict(&mut self, verdict: &Verdict) {
        self.commands += &format!("verdict {}\n", hex(&verdict.encode().expect("its fields fit")));
    }

    pub fn claim(&mut self, message: &[u8]) {
        self.commands += &format!("claim {}\n", hex(message));
    }

    /// Plays what is queued. Its outputs are stalled in that percentage of cycles.
    pub fn run(&mut self, stalls: u8) -> Result<Events> {
        let commands = std::mem::take(&mut self.commands) + &format!("run {stalls}\n");
        let input = self.child.stdin.as_mut().expect("it is piped");
        // If it has ended, its last words tell more than a broken pipe.
        let _ = input.write_all(commands.as_bytes());
        let mut events = Events::default();
        for line in (&mut self.output).lines().map_while(std::io::Result::ok) {
            let number =
                |text: &str| text.parse::<u64>().map_err(|_| format!("the model says: {line}"));
            match *line.split(' ').collect::<Vec<_>>() {
                ["done"] => return Ok(events),
                ["ruling", cycle, metadata, terms] => events.rulings.push(Ruled {
                    cycle: number(cycle)?,
                    metadata: Metadata::decode(&from_hex(metadata)).map_err(|it| it.to_string())?,
                    has_entry: number(terms)? / 1000 == 1,
                    fails_open: number(terms)? / 100 % 10 == 1,
                    audit: number(terms)? / 10 % 10 == 1,
                    unordered: number(terms)? % 10 == 1,
                }),
                ["answer", cycle, message] => {
                    let message = from_hex(message);
                    let claim = Claim::decode(&message).map_err(|it| it.to_string())?;
                    events.answers.push(Answer { cycle: number(cycle)?, claim, message });
                }
                _ => return Err(format!("the model says: {line}")),
            }
        }
        Err("the model has ended".into())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // That closes its input first, at the end of which it ends.
        let _ = self.child.wait();
    }
}
