//! A keeper with its tables and a clock, and the answers of a target.

use std::net::SocketAddr;

use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::ACK;
use pass_decode::{Frame, SECOND, Time};
use pass_keeper::{Judged, Keeper};
use pass_protocol::wire::{Claim, FlowEnd, FlowState};
use pass_protocol::{DropReason, Port, TcpState};
use pass_soft::{Arrival, Config, Handover, Tables};
use serde_json::{Value, json};

pub const START: Time = 1_000_000 * SECOND;

pub fn at(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

/// Each entry's fid is its place, and the first has the best priority.
pub fn tables(mut entries: Value) -> Tables {
    for (fid, entry) in entries.as_array_mut().unwrap().iter_mut().enumerate() {
        (entry["fid"], entry["priority"]) = (fid.into(), (fid + 1).into());
    }
    let document = json!({"format": 1, "entries": entries});
    Tables::build(&serde_json::from_value(document).unwrap()).unwrap()
}

/// The inside may open connections, and the outside may not.
pub fn outbound_only() -> Tables {
    tables(json!([
        {"match": {"opener": "inside"}, "chain": [{"function": "sfw"}, {"function": "ids"}]},
        {"chain": [{"function": "pfw", "action": "deny"}]},
    ]))
}

pub fn query(port: u16) -> Builder {
    build::udp(SocketAddr::new(at("10.1.0.5:0").ip(), port), at("8.8.8.8:53"))
}

pub fn reply(port: u16) -> Builder {
    build::udp(at("8.8.8.8:53"), SocketAddr::new(at("10.1.0.5:0").ip(), port))
}

/// From the client of [`connection`], in its window.
pub fn segment() -> Builder {
    build::tcp(at("10.1.0.5:4000"), at("8.8.8.8:21")).flags(ACK).seq(1001).ack(900_001)
}

/// An established one, which the inside has opened.
pub fn connection() -> Handover {
    let end = |isn, opened| FlowEnd {
        isn,
        next: isn + 1,
        acked: isn + 1,
        limit: isn + 65_536,
        widest: 65_535,
        heard: true,
        sent_syn: true,
        syn_acked: true,
        opened,
        ..FlowEnd::default()
    };
    let state = FlowState {
        incarnation: 7,
        lifetime: 3_600_000,
        tcp_state: TcpState::Established,
        ..FlowState::default()
    };
    Handover { state, inside: end(1000, true), outside: end(900_000, false) }
}

pub fn answer_to(claim: Claim, handover: Option<Handover>) -> Vec<u8> {
    let answer = Claim { answered: true, has_flow: handover.is_some(), ..claim };
    let mut message = answer.encode().unwrap().to_vec();
    if let Some(Handover { state, inside, outside }) = handover {
        message.extend(
            [state.encode(), inside.encode(), outside.encode()].map(Result::unwrap).concat(),
        );
    }
    message
}

pub fn arrival(port: Port, bytes: &[u8], time: Time) -> Arrival {
    let len = bytes.len() as u32;
    let frame = Frame { len, wire_len: len, link: 1, time, ..Frame::default() };
    Arrival { frame, ingress: Some(port), checksum_trusted: false }
}

pub struct Rig {
    pub keeper: Keeper<usize>,
    pub tables: Tables,
    pub now: Time,
    /// Each is tagged with its place in the order of admission.
    pub judged: Vec<Judged<usize>>,
    admitted: usize,
}

impl Rig {
    pub fn new(tables: Tables) -> Self {
        Self::with(Config::default(), tables)
    }

    pub fn with(config: Config, tables: Tables) -> Self {
        let keeper = Keeper::new(config, START);
        Self { keeper, tables, now: START, judged: Vec::new(), admitted: 0 }
    }

    pub fn admit(&mut self, port: Port, bytes: Vec<u8>) {
        let arrival = arrival(port, &bytes, self.now);
        self.keeper.admit(bytes, arrival, self.admitted);
        self.admitted += 1;
    }

    /// Judges what can be, and returns the claims that are to be sent.
    pub fn claims(&mut self) -> Vec<Claim> {
        self.judged.extend(std::iter::from_fn(|| self.keeper.next_judged(&self.tables)));
        let messages = std::iter::from_fn(|| self.keeper.next_claim());
        messages.map(|message| Claim::decode(&message).unwrap()).collect()
    }

    pub fn only_claim(&mut self) -> Claim {
        let claims = self.claims();
        assert_eq!(claims.len(), 1, "{claims:?}");
        claims[0]
    }

    pub fn answer(&mut self, claim: Claim, handover: Option<Handover>) {
        self.keeper.answer(&answer_to(claim, handover), self.now).unwrap();
    }

    /// Plays a target that knows no flow, and returns the claims that it got.
    pub fn settle(&mut self) -> Vec<Claim> {
        let mut all = Vec::new();
        loop {
            let claims = self.claims();
            if claims.is_empty() {
                return all;
            }
            claims.iter().for_each(|&claim| self.answer(claim, None));
            all.extend(claims);
        }
    }

    pub fn send(&mut self, port: Port, packet: Builder) -> Option<DropReason> {
        self.admit(port, packet.ethernet());
        self.settle();
        assert!(self.keeper.is_settled());
        self.last_drop()
    }

    /// Takes [`connection`] from the target, by a segment of it.
    pub fn adopt_connection(&mut self) -> Claim {
        self.admit(Port::Inside, segment().ethernet());
        let claim = self.only_claim();
        self.answer(claim, Some(connection()));
        assert_eq!((self.claims(), self.last_drop()), (vec![], None));
        claim
    }

    pub fn last_drop(&self) -> Option<DropReason> {
        self.judged.last().unwrap().ruling.drop
    }

    pub fn wait(&mut self, time: Time) {
        self.now += time;
        self.keeper.tick(self.now);
    }
}
