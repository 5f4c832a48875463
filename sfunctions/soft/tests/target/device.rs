//! A target with its tables and a clock.

use std::net::SocketAddr;

use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{Frame, LINKTYPE_ETHERNET, Time};
use pass_protocol::{DropReason, Port};
use pass_soft::{Arrival, Bound, Config, Ruling, Tables, Target};
use serde_json::{Value, json};

pub struct Device {
    pub target: Target,
    pub tables: Tables,
    pub now: Time,
    /// Of the latest frame.
    pub to_host: Vec<Bound>,
}

pub fn build_tables(document: Value) -> Tables {
    Tables::build(&serde_json::from_value(document).unwrap()).unwrap()
}

/// Each entry's fid is its place, and the first has the best priority.
pub fn tables(tenants: Value, mut entries: Value) -> Tables {
    for (fid, entry) in entries.as_array_mut().unwrap().iter_mut().enumerate() {
        (entry["fid"], entry["priority"]) = (fid.into(), (fid + 1).into());
    }
    build_tables(json!({"format": 1, "tenants": tenants, "entries": entries}))
}

/// Tenant 1 has 10.1.0.0/16, and tenant 2 has 10.2.0.0/16.
pub fn two_tenants() -> Value {
    let tenant = |id| {
        let scope = [json!({"prefix": format!("10.{id}.0.0/16")})];
        json!({"id": id, "generation": 1, "name": format!("t{id}"), "scope": scope})
    };
    json!([tenant(1), tenant(2)])
}

pub fn live() -> Config {
    Config { live: true, ..Config::default() }
}

pub fn at(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

pub fn frame_of(bytes: &[u8], time: Time) -> Frame {
    let len = bytes.len() as u32;
    Frame { len, wire_len: len, link: LINKTYPE_ETHERNET, time, ..Frame::default() }
}

impl Device {
    pub fn new(config: Config, tables: Tables) -> Self {
        Self { target: Target::new(config), tables, now: 0, to_host: Vec::new() }
    }

    pub fn judge(&mut self, ingress: Option<Port>, bytes: &[u8]) -> Ruling {
        let arrival =
            Arrival { frame: frame_of(bytes, self.now), ingress, checksum_trusted: false };
        self.to_host.clear();
        self.target.judge(&self.tables, bytes, &arrival, &mut Vec::new(), &mut self.to_host)
    }

    pub fn send(&mut self, port: Port, packet: Builder) -> Option<DropReason> {
        self.judge(Some(port), &packet.ethernet()).drop
    }

    /// From inside. Both ends start at sequence number 0.
    pub fn connect(&mut self, client: SocketAddr, server: SocketAddr) -> Option<DropReason> {
        self.send(Port::Inside, build::tcp(client, server).flags(SYN))
            .or_else(|| {
                self.send(Port::Outside, build::tcp(server, client).flags(SYN | ACK).ack(1))
            })
            .or_else(|| self.send(Port::Inside, build::tcp(client, server).seq(1).ack(1)))
    }
}
