//! Connection-oriented DCERPC: the PDUs of one TCP connection, or of one pipe.

use pass_decode::Direction;

use super::call::{
    Call, Interface, MOST_UNANSWERED, MOST_UNFINISHED, REQUEST, RESPONSE, interface,
};
use crate::bytes::{Fixed, release};
use crate::detect::Miss;
use crate::layout::Layout;
use crate::outlet::Outlet;
use crate::recent::Recent;
use crate::{Field, Sink, Skip};

const HEADER: usize = 16;
const CALL_HEADER: usize = 24;
const AUTH_TRAILER: usize = 8;
const BIND: u8 = 11;
const BIND_ACK: u8 = 12;
const BIND_NAK: u8 = 13;
const ALTER_CONTEXT: u8 = 14;
const ALTER_CONTEXT_RESPONSE: u8 = 15;
const ORPHANED: u8 = 19;
const LAST_FRAGMENT: u8 = 0x02;
const HAS_OBJECT: u8 = 0x80;
/// Twice what one bind can offer.
const MOST_CONTEXTS: usize = 512;

#[derive(Default)]
pub(crate) struct Association {
    sides: [Side; 2],
    contexts: Vec<Context>,
    unanswered: Recent<u64, Asked, MOST_UNANSWERED>,
}

#[derive(Default)]
struct Side {
    header: Fixed<HEADER>,
    /// Of the PDU, after its header.
    left: usize,
    /// The PDU so far. Empty if it is passed over.
    held: Vec<u8>,
    /// No header was where one should be. Then `held` has what may be the start of the next.
    is_lost: bool,
    unfinished: Recent<u64, (Call, Targets), MOST_UNFINISHED>,
}

/// It counts from its offer until that is refused, since a client need not wait for the answer.
struct Context {
    id: u16,
    interface: Interface,
    /// The call that offered it, and its place there, until that is answered.
    offer: Option<(u64, usize)>,
}

/// Context and opnum, of the first fragment and of the last: servers differ in which they obey.
type Targets = [(u16, u16); 2];

struct Asked {
    tx: u64,
    targets: Option<Targets>,
}

fn layout(pdu: &[u8]) -> Layout<'_> {
    Layout { bytes: pdu, is_little: pdu[4] & 0x10 != 0 }
}

/// Servers take more than detection does.
fn pdu_len(header: &[u8; HEADER]) -> Option<usize> {
    let is_plausible = header[0] == 5 && header[2] <= 20;
    layout(header).size(8, 2).filter(|&len| is_plausible && len >= HEADER)
}

/// What lies between `start` and the padding before the authentication.
fn stub(pdu: Layout<'_>, start: usize) -> Option<&[u8]> {
    let rest = pdu.bytes.get(start..)?;
    let unsigned = || {
        let auth = pdu.size(10, 2).filter(|&len| len > 0)?;
        let trailer = rest.len().checked_sub(auth + AUTH_TRAILER)?;
        rest.get(..trailer.checked_sub(rest[trailer + 2].into())?)
    };
    Some(unsigned().unwrap_or(rest))
}

impl Association {
    pub fn memory(&self) -> usize {
        let side =
            |side: &Side| side.held.len() + side.unfinished.memory(|(call, _)| call.stub.len());
        let tables = size_of_val(&self.contexts[..]) + self.unanswered.rough_memory(0);
        tables + self.sides.iter().map(side).sum::<usize>()
    }

    pub(super) fn is_between_pdus(&self, direction: Direction) -> bool {
        let side = &self.sides[direction as usize];
        side.left == 0 && side.header.is_empty() && !side.is_lost
    }

    /// Reads at least one byte, up to the end of a PDU at most, and returns how many. `advances`
    /// says that `out.at` is at these bytes, and is to move with them.
    pub fn read(&mut self, bytes: &[u8], advances: bool, out: &mut Outlet<impl Sink>) -> usize {
        let starts_pdu = self.is_between_pdus(out.direction);
        if starts_pdu && super::is_wanted(out.sink) {
            out.begin();
        }
        let side = &mut self.sides[out.direction as usize];
        let was_lost = side.is_lost;
        let (taken, is_whole) = side.take(bytes, out.sink);
        out.at += if advances { taken } else { 0 };
        if is_whole && !side.held.is_empty() {
            let mut pdu = std::mem::take(&mut side.held);
            if self.hear(layout(&pdu), out).is_none() {
                out.sink.skipped(Skip::DcerpcMalformed, 1);
                out.end();
            }
            release(&mut pdu);
            self.sides[out.direction as usize].held = pdu;
        } else if is_whole || (side.is_lost && !was_lost) {
            out.end();
        }
        taken
    }

    pub fn gap(&mut self, missing: u64, out: &mut Outlet<impl Sink>) {
        let side = &mut self.sides[out.direction as usize];
        let left = (side.left as u64).checked_sub(missing);
        self.close(out);
        let side = &mut self.sides[out.direction as usize];
        (side.left, side.is_lost) = (left.unwrap_or(0) as usize, left.is_none());
    }

    /// Gives what there is of each unfinished call.
    pub fn close(&mut self, out: &mut Outlet<impl Sink>) {
        let side = &mut self.sides[out.direction as usize];
        let (pdu, is_lost) = (std::mem::take(&mut side.held), side.is_lost);
        side.header = Fixed::default();
        if !pdu.is_empty() && !is_lost {
            out.sink.skipped(Skip::DcerpcMalformed, 1);
            self.hear(layout(&pdu), out);
        }
        while let Some(call) = self.sides[out.direction as usize].unfinished.pop_oldest() {
            self.finish(call, out);
        }
        out.end();
    }

    fn hear(&mut self, pdu: Layout, out: &mut Outlet<impl Sink>) -> Option<()> {
        let (kind, id) = (pdu.bytes[2], pdu.number(12, 4)?);
        if matches!(kind, REQUEST | RESPONSE) {
            return self.fragment(pdu, id, out);
        }
        // The server forgets such a call, so its fragments must not lead the next one of that id.
        if kind == ORPHANED
            && let Some(call) = self.sides[out.direction as usize].unfinished.remove(&id)
        {
            self.finish(call, out);
        }
        out.number(Field::DcerpcType, kind.into());
        out.number(Field::DcerpcCallId, id);
        if !out.is_request() {
            self.answer(id, out);
        }
        match kind {
            BIND | ALTER_CONTEXT if out.is_request() => self.bind(pdu, id, out)?,
            BIND_ACK | ALTER_CONTEXT_RESPONSE if !out.is_request() => {
                self.acknowledge(pdu, id, out)?
            }
            BIND_NAK if !out.is_request() => {
                self.contexts.retain(|context| context.offer.is_none_or(|(call, _)| call != id));
            }
            _ => {}
        }
        out.end();
        Some(())
    }

    fn ask(&mut self, id: u64, targets: Option<Targets>, out: &mut Outlet<impl Sink>) {
        let forgotten = self.unanswered.insert(id, Asked { tx: out.tx(), targets });
        out.forget(forgotten);
    }

    fn answer(&mut self, id: u64, out: &mut Outlet<impl Sink>) -> Option<Targets> {
        let asked = self.unanswered.remove(&id)?;
        out.join(asked.tx);
        asked.targets
    }

    fn bind(&mut self, pdu: Layout, call: u64, out: &mut Outlet<impl Sink>) -> Option<()> {
        self.ask(call, None, out);
        let mut item = pdu.from(28)?;
        for place in 0..pdu.size(24, 1)? {
            let (id, interface) =
                (item.number(0, 2)? as u16, interface(item.uuid(4)?, item.number(20, 4)?));
            out.give(Field::DcerpcOffer, &interface);
            // Refusing the newest, a flood of offers cannot unbind what is in use.
            if self.contexts.len() < MOST_CONTEXTS {
                self.contexts.push(Context { id, interface, offer: Some((call, place)) });
            } else {
                out.forget(Some(id));
            }
            item = item.from(24 + 20 * item.size(2, 1)?)?;
        }
        Some(())
    }

    fn acknowledge(&mut self, pdu: Layout, call: u64, out: &mut Outlet<impl Sink>) -> Option<()> {
        let list = pdu.from((26 + pdu.size(24, 2)?).next_multiple_of(4))?;
        for place in 0..list.size(0, 1)? {
            let item = list.from(4 + 24 * place)?;
            let (result, reason) = (item.number(0, 2)?, item.number(2, 2)?);
            out.give(Field::DcerpcResult, &((result << 16 | reason) as u32).to_be_bytes());
            let offered = |context: &Context| context.offer == Some((call, place));
            let Some(index) = self.contexts.iter().position(offered) else { continue };
            let context = Context { offer: None, ..self.contexts.remove(index) };
            let is_same = |known: &Context| {
                (known.id, known.interface, known.offer) == (context.id, context.interface, None)
            };
            if result == 0 && !self.contexts.iter().any(is_same) {
                self.contexts.push(context);
            }
        }
        Some(())
    }

    fn fragment(&mut self, pdu: Layout, id: u64, out: &mut Outlet<impl Sink>) -> Option<()> {
        let (kind, flags) = (pdu.bytes[2], pdu.bytes[3]);
        let target = (pdu.number(20, 2)? as u16, pdu.number(22, 2)? as u16);
        let start = CALL_HEADER + if kind == REQUEST && flags & HAS_OBJECT != 0 { 16 } else { 0 };
        let stub = stub(pdu, start)?;
        let unfinished = &mut self.sides[out.direction as usize].unfinished;
        let (mut call, [first, _]) = unfinished
            .remove(&id)
            .unwrap_or_else(|| (Call::new(kind, id, pdu.is_little), [target; 2]));
        call.add(stub, pdu.bytes.len() - CALL_HEADER, out);
        if flags & LAST_FRAGMENT != 0 {
            self.finish((call, [first, target]), out);
        } else if let Some(oldest) = unfinished.insert(id, (call, [first, target])) {
            out.forget(Some(()));
            self.finish(oldest, out);
        }
        Some(())
    }

    fn finish(&mut self, (call, own): (Call, Targets), out: &mut Outlet<impl Sink>) {
        let asked = if out.is_request() {
            self.ask(call.id, Some(own), out);
            None
        } else {
            self.answer(call.id, out)
        };
        let [first, last] = asked.unwrap_or(own);
        for context in
            self.contexts.iter().filter(|context| [first.0, last.0].contains(&context.id))
        {
            out.give(Field::DcerpcInterface, &context.interface);
        }
        // A response repeats the context, but not the opnum.
        if call.kind == REQUEST || asked.is_some() {
            out.number(Field::DcerpcOpnum, first.1.into());
            if last.1 != first.1 {
                out.number(Field::DcerpcOpnum, last.1.into());
            }
        }
        call.give(out);
        out.end();
    }
}

impl Side {
    /// Returns how many bytes it took, and whether they end a PDU.
    fn take(&mut self, bytes: &[u8], sink: &mut impl Sink) -> (usize, bool) {
        if self.is_lost {
            return (self.search(bytes, sink), false);
        }
        let mut taken = 0;
        if self.left > 0 {
            taken = self.left.min(bytes.len());
            self.left -= taken;
            if !self.held.is_empty() {
                self.held.extend_from_slice(&bytes[..taken]);
            }
            return (taken, self.left == 0);
        }
        let Some(header) = self.header.fill(bytes, &mut taken) else { return (taken, false) };
        let Some(len) = pdu_len(&header) else {
            self.is_lost = true;
            if super::is_wanted(sink) {
                sink.skipped(Skip::Unparsed, HEADER as u64);
            }
            return (taken, false);
        };
        self.left = len - HEADER;
        if super::is_wanted(sink) {
            self.held.extend_from_slice(&header);
        }
        (taken, self.left == 0)
    }

    /// Reads until the bytes that detection would accept have come, and goes on from those.
    fn search(&mut self, bytes: &[u8], sink: &mut impl Sink) -> usize {
        let (mut taken, mut passed) = (0, 0);
        while taken < bytes.len() && self.is_lost {
            if self.held.is_empty() {
                let start = memchr::memchr(5, &bytes[taken..]).unwrap_or(bytes.len() - taken);
                (taken, passed) = (taken + start, passed + start);
            }
            self.held.extend(bytes.get(taken));
            taken = bytes.len().min(taken + 1);
            while super::probe(&self.held) == Err(Miss::Never) {
                self.held.remove(0);
                passed += 1;
            }
            self.is_lost = super::probe(&self.held).is_err();
        }
        if !self.is_lost {
            self.header.fill(&std::mem::take(&mut self.held), &mut 0);
        }
        if super::is_wanted(sink) {
            sink.skipped(Skip::Unparsed, passed as u64);
        }
        taken
    }
}
