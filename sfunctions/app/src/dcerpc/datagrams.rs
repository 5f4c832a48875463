//! Connectionless DCERPC, whose every datagram names its interface.

use std::collections::BTreeMap;

use pass_decode::Direction;

use super::call::{
    Call, Interface, MOST_STUB, MOST_UNANSWERED, MOST_UNFINISHED, REQUEST, RESPONSE, interface,
};
use crate::detect::{Miss, Probe, require};
use crate::layout::Layout;
use crate::outlet::{Messages, Outlet};
use crate::parser::Parse;
use crate::recent::Recent;
use crate::{Field, Sink, Skip, Status};

const HEADER: usize = 80;
const LAST_FRAGMENT: u8 = 0x02;
const FRAGMENT: u8 = 0x04;
/// What keeping a fragment costs, besides its bytes.
const OVERHEAD: usize = 64;

/// The activity and its sequence number.
type Key = ([u8; 16], u64);

struct Pdu<'a> {
    kind: u8,
    flags: u8,
    is_little: bool,
    key: Key,
    target: (Interface, u64),
    number: u64,
    body: &'a [u8],
}

fn parse(bytes: &[u8]) -> Option<Pdu<'_>> {
    let &[4, kind @ ..=10, flags, _, representation, ..] = bytes else { return None };
    let pdu = Layout { bytes, is_little: representation & 0x10 != 0 };
    Some(Pdu {
        kind,
        flags,
        is_little: pdu.is_little,
        key: (pdu.uuid(40)?, pdu.number(64, 4)?),
        target: (interface(pdu.uuid(24)?, pdu.number(60, 4)?), pdu.number(68, 2)?),
        number: pdu.number(76, 2)?,
        body: pdu.slice(HEADER, pdu.size(74, 2)?)?,
    })
}

pub(crate) fn probe_datagram(bytes: &[u8]) -> Probe {
    let pdu = parse(bytes).ok_or(Miss::Never)?;
    require(bytes[4] & 0xee == 0 && bytes[5] <= 3)?;
    require(HEADER + pdu.body.len() == bytes.len() || bytes[5..7] == [0, 0])?;
    Ok(match pdu.kind {
        REQUEST => Some(Direction::ToServer),
        RESPONSE => Some(Direction::ToClient),
        _ => None,
    })
}

#[derive(Default)]
pub(crate) struct Datagrams {
    messages: Messages,
    calls: Calls,
}

#[derive(Default)]
struct Calls {
    unfinished: [Recent<Key, Fragments, MOST_UNFINISHED>; 2],
    unanswered: Recent<Key, u64, MOST_UNANSWERED>,
}

struct Fragments {
    key: Key,
    call: Call,
    /// Of the first to come, and of the latest.
    targets: [(Interface, u64); 2],
    /// By number. The first copy counts.
    bodies: BTreeMap<u64, Vec<u8>>,
    held: usize,
    last: Option<u64>,
}

impl Fragments {
    fn new(pdu: &Pdu) -> Self {
        let (key, call) = (pdu.key, Call::new(pdu.kind, pdu.key.1, pdu.is_little));
        Self { key, call, targets: [pdu.target; 2], bodies: BTreeMap::new(), held: 0, last: None }
    }

    /// Returns whether the call is whole, or too large to wait for.
    fn add(&mut self, pdu: &Pdu) -> bool {
        self.targets[1] = pdu.target;
        self.bodies.entry(pdu.number).or_insert_with(|| {
            self.held += OVERHEAD + pdu.body.len();
            pdu.body.to_vec()
        });
        if pdu.flags & LAST_FRAGMENT != 0 {
            self.last = Some(pdu.number);
        }
        let is_whole = |last| self.bodies.len() as u64 > last;
        pdu.flags & FRAGMENT == 0 || self.held > MOST_STUB || self.last.is_some_and(is_whole)
    }
}

impl Calls {
    fn hear(&mut self, pdu: &Pdu, out: &mut Outlet<impl Sink>) {
        let unfinished = &mut self.unfinished[out.direction as usize];
        let earlier = unfinished.remove(&pdu.key).filter(|_| pdu.flags & FRAGMENT != 0);
        let mut fragments = earlier.unwrap_or_else(|| Fragments::new(pdu));
        if fragments.add(pdu) {
            self.finish(fragments, out);
        } else if let Some(oldest) = unfinished.insert(pdu.key, fragments) {
            out.forget(Some(()));
            self.finish(oldest, out);
        }
    }

    fn finish(&mut self, fragments: Fragments, out: &mut Outlet<impl Sink>) {
        let Fragments { key, mut call, targets, bodies, .. } = fragments;
        if out.is_request() {
            // Many calls ask for no answer, so losing one is not counted.
            self.unanswered.insert(key, out.tx());
        } else if let Some(tx) = self.unanswered.remove(&key) {
            out.join(tx);
        }
        for (interface, opnum) in &targets[..1 + usize::from(targets[0] != targets[1])] {
            out.give(Field::DcerpcInterface, interface);
            out.number(Field::DcerpcOpnum, *opnum);
        }
        bodies.values().for_each(|body| call.add(body, body.len(), out));
        out.give(Field::DcerpcActivity, &key.0);
        call.give(out);
        out.end();
    }
}

impl Parse for Datagrams {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        if !super::is_wanted(sink) {
            return Status::Parsing;
        }
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        match parse(bytes) {
            Some(pdu) if matches!(pdu.kind, REQUEST | RESPONSE) => {
                out.begin();
                out.at = bytes.len();
                self.calls.hear(&pdu, out);
                out.end();
            }
            Some(_) => {}
            None => out.sink.skipped(Skip::DcerpcMalformed, 1),
        }
        Status::Parsing
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        while let Some(fragments) = self.calls.unfinished[direction as usize].pop_oldest() {
            self.calls.finish(fragments, out);
        }
    }

    fn held(&self) -> usize {
        let unfinished = self.calls.unfinished.iter().map(|calls| calls.memory(|call| call.held));
        unfinished.sum::<usize>() + self.calls.unanswered.rough_memory(0)
    }
}
