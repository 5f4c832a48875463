//! DNP3 over TCP and UDP. A transaction is one application fragment, put together from its frames.

mod objects;

use pass_decode::Direction;

pub use self::objects::*;
use crate::detect::{Miss, Probe, byte, require};
use crate::field::fields;
use crate::parser::offer;
use crate::scratch::Scratch;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Dnp3 {
        /// Of the last frame: its control byte, destination and source, as on the wire.
        Dnp3Link: Dnp3, EITHER;
        /// The fragment, without checksums and transport headers.
        Dnp3Data: Dnp3, EITHER;
        /// One byte.
        Dnp3Function: Dnp3, EITHER;
        /// Two bytes.
        Dnp3Indicators: Dnp3, EITHER;
        /// Once for each object: its group and variation.
        Dnp3Object: Dnp3, EITHER, repeats;
    }
    events of Dnp3 {
        Dnp3Flooded: "flooded";
        Dnp3LenTooSmall: "len_too_small";
        Dnp3BadLinkCrc: "bad_link_crc";
        Dnp3BadTransportCrc: "bad_transport_crc";
        Dnp3Malformed: "malformed";
        Dnp3UnknownObject: "unknown_object";
    }
}

const START: [u8; 2] = [0x05, 0x64];
const HEADER: usize = 10;
/// What a frame's length counts of its header.
const COUNTED: u8 = 5;
const BLOCK: usize = 16;
const FINAL: u8 = 0x80;
const FIRST: u8 = 0x40;
const SEQUENCE: u8 = 0x3f;
/// Eight times the usual.
const MAX_FRAGMENT: usize = 16 << 10;
/// Several stations may share a connection.
const MAX_UNFINISHED: usize = 16;
const MAX_UNANSWERED: u32 = 500;

/// The bytes before a checksum, if it is right.
fn checked(bytes: &[u8]) -> Option<&[u8]> {
    const TABLE: [u16; 256] = {
        let (mut table, mut step) = ([0; 256], 0);
        while step < 256 * 8 {
            let crc = if step % 8 == 0 { step as u16 / 8 } else { table[step / 8] };
            table[step / 8] = crc >> 1 ^ ((crc & 1) * 0xa6bc);
            step += 1;
        }
        table
    };
    let (data, sum) = bytes.split_last_chunk()?;
    let crc =
        data.iter().fold(0, |crc: u16, &byte| crc >> 8 ^ TABLE[usize::from(crc as u8 ^ byte)]);
    (!crc == u16::from_le_bytes(*sum)).then_some(data)
}

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    require(byte(bytes, 0)? == START[0] && byte(bytes, 1)? == START[1])?;
    checked(bytes.get(..HEADER).ok_or(Miss::NotYet)?).map(|_| None).ok_or(Miss::Never)
}

/// A fragment whose last frame is yet to come.
struct Unfinished {
    link: (Direction, [u8; 4]),
    sequence: u8,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Dnp3 {
    unfinished: Vec<Unfinished>,
    unanswered: u32,
}

impl Dnp3 {
    /// Adds a transport segment to its fragment, as the receiver would, and returns the fragment's
    /// place. What the receiver would discard is counted.
    fn add(
        &mut self,
        link: (Direction, [u8; 4]),
        segment: &[u8],
        sink: &mut impl Sink,
    ) -> Option<usize> {
        let (&transport, bytes) = segment.split_first()?;
        let sequence = transport & SEQUENCE;
        let place = self.unfinished.iter().position(|fragment| fragment.link == link);
        if transport & FIRST != 0 {
            if let Some(old) = place.or((self.unfinished.len() == MAX_UNFINISHED).then_some(0)) {
                self.unfinished.remove(old);
                sink.skipped(Self::MALFORMED, 1);
            }
            self.unfinished.push(Unfinished { link, sequence, bytes: bytes.to_vec() });
            return Some(self.unfinished.len() - 1);
        }
        let fragment = &mut self.unfinished[place?];
        if sequence != (fragment.sequence + 1) & SEQUENCE {
            return None;
        }
        fragment.sequence = sequence;
        let cut = crate::bytes::append_up_to(&mut fragment.bytes, bytes, MAX_FRAGMENT);
        sink.skipped(Skip::Unparsed, cut as u64);
        place
    }

    fn give(&mut self, fragment: &[u8], at: usize, sink: &mut impl Sink) -> Option<Turn> {
        offer(sink, Field::Dnp3Data, fragment);
        if let Some(&function) = fragment.get(1) {
            offer(sink, Field::Dnp3Function, &[function]);
            match function {
                RESPONSE.. => self.unanswered = 0,
                // These ask for no response.
                0 | 6 | 8 | 10 | 12 | 33 => {}
                _ => self.unanswered += 1,
            }
            if let (RESPONSE.., Some(indicators)) = (function, fragment.get(2..4)) {
                offer(sink, Field::Dnp3Indicators, indicators);
            }
        }
        let mut objects = Objects::of(fragment);
        objects.by_ref().for_each(|it| offer(sink, Field::Dnp3Object, &[it.group, it.variation]));
        if self.unanswered > MAX_UNANSWERED {
            self.unanswered = 0;
            sink.event(Field::Dnp3Flooded, at);
        }
        match objects.obstacle {
            None => return Some(Turn::Opens),
            Some(Obstacle::UnknownObject) => sink.event(Field::Dnp3UnknownObject, at),
            Some(Obstacle::Malformed) => sink.event(Field::Dnp3Malformed, at),
        }
        None
    }
}

/// The bytes that follow a header.
fn body_len(header: &[u8]) -> Option<usize> {
    let data = usize::from(header[2].checked_sub(COUNTED)?);
    Some(data + 2 * data.div_ceil(BLOCK))
}

impl Read for Dnp3 {
    const MALFORMED: Skip = Skip::Dnp3Malformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let (header, body) = unit.bytes.split_first_chunk::<HEADER>()?;
        if body_len(header)? != body.len() {
            return None;
        }
        let mut segment = Scratch::new();
        for block in body.chunks(BLOCK + 2) {
            let Some(data) = checked(block) else {
                sink.event(Field::Dnp3BadTransportCrc, unit.at);
                return None;
            };
            segment.extend_from_slice(data);
        }
        let Some(&transport) = segment.first() else { return Some(Turn::Idles) };
        let place = self.add((unit.direction, *header[4..].first_chunk()?), &segment, sink)?;
        if transport & FINAL == 0 {
            return Some(Turn::Idles);
        }
        offer(sink, Field::Dnp3Link, &header[3..8]);
        let fragment = self.unfinished.remove(place);
        self.give(&fragment.bytes, unit.at, sink)
    }

    fn held(&self) -> usize {
        self.unfinished.iter().map(|fragment| 2 * fragment.bytes.len()).sum()
    }
}

impl Measure for Dnp3 {
    fn measure(&self, head: Head, sink: &mut impl Sink) -> Result<u64, Miss> {
        byte(head.bytes, HEADER - 1)?;
        require(head.bytes.starts_with(&START))?;
        let event = match checked(head.bytes).map(body_len) {
            Some(Some(len)) => return Ok(len as u64),
            Some(None) => Field::Dnp3LenTooSmall,
            None => Field::Dnp3BadLinkCrc,
        };
        sink.event(event, head.at);
        Err(Miss::Never)
    }
}
