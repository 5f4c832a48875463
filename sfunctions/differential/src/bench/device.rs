//! The target under test: four interfaces, and a program that writes its tables.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use pass_soft::Config;
use pass_wire::{Offload, Options, Receiver, Sender, Sleeper};
use serde_json::{Value, json};

use super::Result;
use crate::script::MILLISECOND;

/// Nothing is meant to take this long.
const PATIENCE: Duration = Duration::from_secs(30);
/// In milliseconds. Verdicts are late here, but never miss it.
const DEADLINE: u64 = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wire {
    Inside,
    Outside,
    Link,
    Trace,
}

pub struct Device {
    wires: Vec<(Receiver, Sender, VecDeque<Vec<u8>>)>,
    sleeper: Sleeper,
    writer: Child,
    replies: BufReader<ChildStdout>,
    flows: usize,
}

impl Device {
    /// The `interfaces` lead to its inside, outside, function and trace ports.
    pub fn open(interfaces: &[String], writer: &[OsString], flows: usize) -> Result<Self> {
        let options = Options { rings: 1, ..Options::default() };
        let open = |name: &String| pass_wire::open(name, &options).map_err(|it| it.to_string());
        let wires =
            interfaces.iter().map(|name| open(name).map(|it| (it.0, it.1, VecDeque::new())));
        let wires: Vec<_> = wires.collect::<Result<_>>()?;
        let rings: Vec<_> = wires.iter().map(|wire| wire.0.readiness()).collect();
        let mut writer = Command::new(&writer[0])
            .args(&writer[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start the table writer: {error}"))?;
        let replies = BufReader::new(writer.stdout.take().expect("it is piped"));
        let sleeper = Sleeper::new(&rings).map_err(|it| it.to_string())?;
        Ok(Self { wires, sleeper, writer, replies, flows })
    }

    pub(super) fn ask(&mut self, request: Value) -> Result<Value> {
        let (requests, mut line) =
            (self.writer.stdin.as_mut().expect("it is piped"), String::new());
        (requests.write_all(format!("{request}\n").as_bytes()))
            .and_then(|()| self.replies.read_line(&mut line))
            .map_err(|error| format!("the table writer has gone: {error}"))?;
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
            "deadline": DEADLINE, "grace": config.grace / MILLISECOND, "flows": self.flows,
            "tcpTimeouts": tcp, "otherTimeouts": other, "verifyChecksums": config.verify_checksums,
            "vxlanPorts": config.decode.vxlan_ports, "genevePorts": config.decode.geneve_ports,
            "teredoPorts": config.decode.teredo_ports,
        });
        json!({"op": "reset", "target": target, "trace": true})
    }

    pub(super) fn send(&mut self, wire: Wire, bytes: &[u8]) -> Result<()> {
        let mut result = Ok(());
        self.wires[wire as usize].1.send([(bytes, Offload::default())].into_iter(), |_, error| {
            result = Err(format!("cannot send {} bytes to {wire:?}: {error}", bytes.len()));
        });
        result
    }

    pub(super) fn poll(&mut self, wire: Wire) -> Option<Vec<u8>> {
        for (receiver, _, arrived) in &mut self.wires {
            receiver.receive(usize::MAX, usize::MAX, |bytes, _| arrived.push_back(bytes));
        }
        self.wires[wire as usize].2.pop_front()
    }

    /// The next from any of these.
    pub(super) fn receive(&mut self, wires: &[Wire]) -> Result<(Wire, Vec<u8>)> {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            // Twice, since looking at one wire may take in the frames of one before it.
            for &wire in wires.iter().chain(wires) {
                if let Some(bytes) = self.poll(wire) {
                    return Ok((wire, bytes));
                }
            }
            self.sleeper.sleep(Some(Duration::from_millis(10)));
        }
        Err(format!("nothing came from {wires:?}"))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // It ends with its input, which `wait` closes.
        let _ = self.writer.wait();
    }
}
