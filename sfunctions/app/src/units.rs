//! For protocols whose messages are small enough to be read whole: finds them, and numbers them.

use pass_decode::Direction;

use crate::bytes::{append_up_to, release, share};
use crate::detect::Miss;
use crate::parser::Parse;
use crate::{Sink, Skip, Status};

/// Bytes that are read of one unit in a stream.
const MAX_UNIT: usize = 256 << 10;

/// One message, or as much of it as came and was kept.
#[derive(Clone, Copy)]
pub(crate) struct Unit<'a> {
    pub direction: Direction,
    pub bytes: &'a [u8],
    /// Where it ends in the bytes being fed.
    pub at: usize,
    /// The transaction that it opens, if it does.
    pub tx: u64,
}

/// What a unit is to the flow's transactions.
pub(crate) enum Turn {
    Opens,
    Answers(u64),
    /// A keep-alive, say, or an early piece of a longer message.
    Idles,
}

pub(crate) trait Read: Default {
    const MALFORMED: Skip;

    /// Gives the fields of as much of a unit as is well formed. `None` if that is not all of it.
    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn>;

    fn held(&self) -> usize {
        0
    }
}

/// The first bytes of what may be a unit.
#[derive(Clone, Copy)]
pub(crate) struct Head<'a> {
    pub direction: Direction,
    pub bytes: &'a [u8],
    /// Where they end in the bytes being fed.
    pub at: usize,
    /// They follow a gap or junk, not a unit.
    pub is_guess: bool,
}

impl Head<'_> {
    /// Where they start in the bytes being fed, or before those.
    pub fn start(&self) -> isize {
        self.at as isize - self.bytes.len() as isize
    }
}

pub(crate) trait Measure: Read {
    /// Bytes that may lie between units.
    const PADDING: &[u8] = &[];

    /// How many bytes follow a head. It is asked after each byte, so it must not search each time.
    /// After [`Miss::Never`] the first byte is passed over.
    fn measure(&self, head: Head, sink: &mut impl Sink) -> Result<u64, Miss>;

    /// Nothing that follows is read.
    fn is_over(&self) -> bool {
        false
    }
}

#[derive(Default)]
struct Numbering<R> {
    reader: R,
    next_tx: u64,
}

impl<R: Read> Numbering<R> {
    fn finish(&mut self, unit: Unit, is_whole: bool, sink: &mut impl Sink) {
        let turn = self.reader.read(unit, sink);
        if turn.is_none() || !is_whole {
            sink.skipped(R::MALFORMED, 1);
        }
        let tx = if let Some(Turn::Answers(tx)) = turn { tx } else { self.next_tx };
        self.next_tx += u64::from(matches!(turn, None | Some(Turn::Opens)));
        sink.set_tx(tx);
        sink.publish(unit.at);
        sink.end(unit.at);
    }
}

/// Each datagram is one unit.
#[derive(Default)]
pub(crate) struct Datagrams<R>(Numbering<R>);

impl<R: Read> Parse for Datagrams<R> {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        sink.begin(self.0.next_tx, 0);
        self.0.finish(Unit { direction, bytes, at: bytes.len(), tx: self.0.next_tx }, true, sink);
        Status::Parsing
    }
}

/// Units that follow each other, each with a head that tells its length.
#[derive(Default)]
pub(crate) struct Stream<M> {
    numbering: Numbering<M>,
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    is_open: bool,
    is_lost: bool,
    is_overlong: bool,
    held: Vec<u8>,
    /// Bytes still to come, once the head is whole. They are passed over unless the unit is open.
    left: u64,
}

impl<M: Measure> Stream<M> {
    /// Takes bytes until they are a head, and returns whether they are.
    fn find_head(
        &mut self,
        direction: Direction,
        bytes: &[u8],
        at: &mut usize,
        sink: &mut impl Sink,
    ) -> bool {
        let side = &mut self.sides[direction as usize];
        while let Some(&byte) = bytes.get(*at) {
            side.held.push(byte);
            *at += 1;
            let head = Head { direction, bytes: &side.held, at: *at, is_guess: side.is_lost };
            match self.numbering.reader.measure(head, sink) {
                Ok(left) => {
                    (side.left, side.is_lost) = (left, false);
                    return true;
                }
                Err(Miss::NotYet) => {}
                Err(Miss::Never) => {
                    side.held.remove(0);
                    side.is_lost = true;
                    sink.skipped(Skip::Unparsed, 1);
                }
            }
        }
        false
    }

    fn finish(&mut self, direction: Direction, at: usize, is_whole: bool, sink: &mut impl Sink) {
        let side = &mut self.sides[direction as usize];
        if std::mem::take(&mut side.is_open) {
            let unit = Unit { direction, bytes: &side.held, at, tx: self.numbering.next_tx };
            let is_overlong = std::mem::take(&mut side.is_overlong);
            self.numbering.finish(unit, is_whole && !is_overlong, sink);
            release(&mut side.held);
        }
    }

    /// Ends the open unit where the bytes stop.
    fn cut(&mut self, direction: Direction, at: usize, sink: &mut impl Sink) {
        let side = &mut self.sides[direction as usize];
        if side.left == 0 && side.is_lost {
            sink.skipped(Skip::Unparsed, side.held.len() as u64);
            side.held.clear();
        }
        self.finish(direction, at, false, sink);
    }
}

impl<M: Measure> Parse for Stream<M> {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let mut at = 0;
        while at < bytes.len() {
            let side = &mut self.sides[direction as usize];
            if side.left == 0 {
                if !side.is_open && self.numbering.reader.is_over() {
                    break;
                }
                if !side.is_open && M::PADDING.contains(&bytes[at]) {
                    at += 1;
                    continue;
                }
                if !std::mem::replace(&mut side.is_open, true) {
                    sink.begin(self.numbering.next_tx, at);
                }
                if !self.find_head(direction, bytes, &mut at, sink) {
                    break;
                }
            }
            let side = &mut self.sides[direction as usize];
            let piece = &bytes[at..][..share(side.left, bytes.len() - at)];
            if side.is_open {
                side.is_overlong |= append_up_to(&mut side.held, piece, MAX_UNIT) > 0;
            }
            side.left -= piece.len() as u64;
            at += piece.len();
            if side.left == 0 {
                self.finish(direction, at, true, sink);
            }
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        self.cut(direction, 0, sink);
        let side = &mut self.sides[direction as usize];
        side.is_lost = missing > side.left;
        side.left = side.left.saturating_sub(missing);
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        self.gap(direction, u64::MAX, sink);
    }

    fn held(&self) -> usize {
        let units: usize = self.sides.iter().map(|side| 2 * side.held.len()).sum();
        units + self.numbering.reader.held()
    }
}

/// Each datagram holds whole units, laid out as in a stream.
#[derive(Default)]
pub(crate) struct Packed<M>(Stream<M>);

impl<M: Measure> Parse for Packed<M> {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        self.0.feed(direction, bytes, sink);
        self.0.cut(direction, bytes.len(), sink);
        self.0.sides[direction as usize] = Side::default();
        Status::Parsing
    }

    fn held(&self) -> usize {
        self.0.held()
    }
}
