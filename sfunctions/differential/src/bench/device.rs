//! The target under test: its four wires, and a program that writes its tables.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use fastrand::Rng;
use pass_decode::MILLISECOND;
use pass_soft::Config;
use serde_json::{Value, json};

use super::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Inside,
    Outside,
    Link,
    Trace,
}

/// What has come on each wire, and is yet to be looked at.
pub type Arrived = [VecDeque<Vec<u8>>; 4];

pub(super) fn count_on(wires: &[Wire], arrived: &Arrived) -> usize {
    wires.iter().map(|&wire| arrived[wire as usize].len()).sum()
}

pub trait Wires {
    /// A card takes frames in bursts, and keeps those that its host is to see.
    fn is_card(&self) -> bool;

    /// In milliseconds. Verdicts are late here, but never miss it.
    fn deadline(&self) -> u64;

    /// Chooses the gaps and the back-pressure of what is sent next.
    fn shake(&mut self, _rng: &mut Rng) {}

    fn send(&mut self, wire: Wire, bytes: &[u8]) -> Result<()>;

    /// Keeps what has been sent to the ports back until a flip begins.
    fn hold(&mut self, _arrived: &mut Arrived) -> Result<()> {
        Err("only a card's tables flip amid frames".into())
    }

    /// Adds what has come, after waiting a while for `count` more on these wires.
    fn gather(&mut self, wires: &[Wire], count: usize, arrived: &mut Arrived) -> Result<()>;
}

/// A program that answers lines with lines. It ends with its input.
pub(super) struct Dialogue {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Dialogue {
    pub fn start(command: &[OsString]) -> Result<Self> {
        let mut child = Command::new(&command[0])
            .args(&command[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start {}: {error}", command[0].display()))?;
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, replies })
    }

    /// If it has ended, its last words tell more than a broken pipe.
    pub fn tell(&mut self, lines: &str) {
        let _ = self.child.stdin.as_mut().expect("it is piped").write_all(lines.as_bytes());
    }

    pub fn hear(&mut self) -> String {
        let mut line = String::new();
        let _ = self.replies.read_line(&mut line);
        line
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        // That closes its input first.
        let _ = self.child.wait();
    }
}

pub struct Device {
    writer: Dialogue,
    pub(super) wires: Box<dyn Wires>,
    arrived: Arrived,
    flows: usize,
}

impl Device {
    pub fn open(wires: Box<dyn Wires>, writer: &[OsString], flows: usize) -> Result<Self> {
        Ok(Self { writer: Dialogue::start(writer)?, wires, arrived: Arrived::default(), flows })
    }

    pub(super) fn ask(&mut self, request: Value) -> Result<Value> {
        self.writer.tell(&format!("{request}\n"));
        let line = self.writer.hear();
        let reply: Value = serde_json::from_str(&line).unwrap_or_default();
        if reply["ok"] == true { Ok(reply) } else { Err(format!("{request} got {line:?}")) }
    }

    /// The request that empties it, and gives it these settings.
    pub(super) fn reset_for(&self, config: &Config) -> Value {
        let [tcp, other] = [config.tcp_timeouts, config.other_timeouts].map(|it| {
            let [new, established, closed] =
                [it.new, it.established, it.closed].map(|time| time / MILLISECOND);
            json!({"new": new, "established": established, "closed": closed})
        });
        let target = json!({
            "deadline": self.wires.deadline(), "grace": config.grace / MILLISECOND,
            "flows": self.flows, "linkMtu": 16_000, "tcpTimeouts": tcp, "otherTimeouts": other,
            "verifyChecksums": config.verify_checksums, "vxlanPorts": config.decode.vxlan_ports,
            "genevePorts": config.decode.geneve_ports, "teredoPorts": config.decode.teredo_ports,
        });
        json!({"op": "reset", "target": target, "trace": true})
    }

    pub(super) fn send(&mut self, wire: Wire, bytes: &[u8]) -> Result<()> {
        self.wires.send(wire, bytes)
    }

    pub(super) fn hold(&mut self) -> Result<()> {
        self.wires.hold(&mut self.arrived)
    }

    pub(super) fn poll(&mut self, wire: Wire) -> Option<Vec<u8>> {
        self.arrived[wire as usize].pop_front()
    }

    /// Waits until that many are there, on these wires together.
    pub(super) fn await_count(&mut self, wires: &[Wire], count: usize) -> Result<()> {
        while let Some(missing @ 1..) = count.checked_sub(count_on(wires, &self.arrived)) {
            self.wires.gather(wires, missing, &mut self.arrived)?;
            if count_on(wires, &self.arrived) + missing == count {
                return Err(format!("nothing came from {wires:?}"));
            }
        }
        Ok(())
    }

    /// The next from any of these.
    pub(super) fn receive(&mut self, wires: &[Wire]) -> Result<(Wire, Vec<u8>)> {
        self.await_count(wires, 1)?;
        Ok(wires.iter().find_map(|&wire| Some((wire, self.poll(wire)?))).expect("one has come"))
    }
}
