//! What a target is put through.

use pass_decode::{Frame, LINKTYPE_ETHERNET, MILLISECOND};
use pass_protocol::Port;
use pass_soft::{Arrival, Config, Expectation};
use serde_json::{Map, Value};

pub type Milliseconds = u64;

pub struct Script {
    pub name: String,
    /// Its timeouts, grace period and checksum setting.
    pub config: Config,
    /// It has nothing that a target with a roomy flow table may leave to its host.
    pub is_plain: bool,
    /// Its host drops none of the frames that it gets.
    pub is_lenient: bool,
    pub steps: Vec<Step>,
}

pub enum Step {
    /// A document of `protocol/tables.md`.
    Tables(Value),
    Wait(Milliseconds),
    /// `expect` is as in the vectors.
    Frame {
        port: Port,
        bytes: Vec<u8>,
        expect: Map<String, Value>,
    },
    /// On the flow of the frame in step number `of`, if the host got that.
    Verdict {
        of: usize,
        verdict: FlowVerdict,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowVerdict {
    Drop,
    Bypass,
    Expect(Expectation),
}

impl Script {
    /// For a target with few counters. No script has two fids that are so high.
    pub fn cap_fids(&mut self, highest: u64) {
        let cap = |fid: &mut Value| *fid = fid.as_u64().map(|it| it.min(highest)).into();
        for step in &mut self.steps {
            match step {
                Step::Tables(tables) => {
                    let entries = tables["entries"].as_array_mut().into_iter().flatten();
                    entries.for_each(|entry| cap(&mut entry["fid"]));
                }
                Step::Frame { expect, .. } => expect.get_mut("fid").into_iter().for_each(cap),
                _ => {}
            }
        }
    }
}

impl Step {
    pub fn frame(port: Port, bytes: Vec<u8>) -> Self {
        Self::Frame { port, bytes, expect: Map::new() }
    }
}

pub fn arrival(port: Port, bytes: &[u8], now: Milliseconds) -> Arrival {
    let (len, time) = (bytes.len() as u32, now * MILLISECOND);
    let frame = Frame { len, wire_len: len, link: LINKTYPE_ETHERNET, time, ..Frame::default() };
    Arrival { frame, ingress: Some(port), checksum_trusted: false }
}
