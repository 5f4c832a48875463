//! The program on standard input and output, which has everything that a run needs.

use std::io::{self, BufRead, Read, Write};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
#[serde(tag = "need", content = "name", rename_all = "camelCase")]
pub enum Need<'a> {
    SharedRules(&'a str),
    OwnRules(&'a str),
    Dataset(&'a str),
    Capture,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileHeader {
    name: String,
    size: u64,
}

pub struct Peer {
    input: io::StdinLock<'static>,
    output: io::StdoutLock<'static>,
}

impl Default for Peer {
    fn default() -> Self {
        Self { input: io::stdin().lock(), output: io::stdout().lock() }
    }
}

impl Peer {
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = Vec::new();
        self.input.read_until(b'\n', &mut line)?;
        serde_json::from_slice(&line).context("standard input")
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.output, message)?;
        writeln!(self.output).and_then(|()| self.output.flush()).context("standard output")
    }

    /// The files' names and bytes. There are none if there is no such thing.
    pub fn ask(&mut self, need: Need) -> Result<Vec<(String, Vec<u8>)>> {
        self.send(&need)?;
        let headers: Vec<FileHeader> = self.receive()?;
        let read = |FileHeader { name, size }| {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size as usize)?;
            let count = self.input.by_ref().take(size).read_to_end(&mut bytes)?;
            ensure!(count as u64 == size, "standard input ends within {name}");
            Ok((name, bytes))
        };
        headers.into_iter().map(read).collect()
    }
}
