//! EtherNet/IP over TCP and UDP, and the CIP services in it. Each message is a transaction.

use crate::bytes::Reader;
use crate::detect::{Miss, Probe, byte, require};
use crate::field::fields;
use crate::parser::offer;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, Sink, Skip, big_endian};

fields! {
    Enip {
        /// Two bytes.
        EnipCommand: Enip, EITHER;
        /// Once for each service, asked or answered: its code, then two bytes each of its class
        /// and its attribute, as far as it names them.
        CipService: Enip, EITHER, repeats;
    }
}

const PORT: u16 = 44818;
const HEADER: usize = 24;
const REGISTER_SESSION: u16 = 0x65;
const SEND_RR_DATA: u16 = 0x6f;
const SEND_UNIT_DATA: u16 = 0x70;
const CONNECTED_DATA: usize = 0xb1;
const UNCONNECTED_DATA: usize = 0xb2;
const REPLY: u8 = 0x80;
const GET_ATTRIBUTE_LIST: u8 = 0x03;
const SET_ATTRIBUTE_LIST: u8 = 0x04;
const MULTIPLE_SERVICES: u8 = 0x0a;
const UNCONNECTED_SEND: u8 = 0x52;
const CONNECTION_MANAGER: usize = 6;
/// Services that are read of one message, however they nest or overlap.
const MAX_SERVICES: u32 = 256;

fn command(bytes: &[u8]) -> Result<u16, Miss> {
    let command = u16::from_le_bytes([byte(bytes, 0)?, byte(bytes, 1)?]);
    require(matches!(command, 0x04 | 0x63..=0x66 | SEND_RR_DATA | SEND_UNIT_DATA | 0x72 | 0x73))?;
    Ok(command)
}

pub(crate) fn probe(ports: [u16; 2], bytes: &[u8]) -> Probe {
    let command = command(bytes)?;
    // The status, and then the options.
    let zeros = |range: std::ops::Range<usize>| {
        range.into_iter().try_for_each(|at| require(byte(bytes, at)? == 0))
    };
    if !ports.contains(&PORT) {
        require(command == REGISTER_SESSION && byte(bytes, 2)? == 4)?;
        zeros(3..12)?;
    }
    zeros(10..12).and_then(|()| zeros(20..HEADER)).map(|()| None)
}

fn number(rest: &mut Reader, width: usize) -> Option<usize> {
    Some(big_endian(rest.take(width)?.iter().rev()) as usize)
}

/// The class and the attribute among the logical segments that a path starts with.
fn read_path(mut path: Reader) -> Option<[Option<usize>; 2]> {
    let mut found = [None; 2];
    while let Some(&[segment @ 0x20..0x40]) = path.take(1) {
        let width = 1 << (segment & 3);
        // Wider values are aligned.
        path.take(usize::from(width > 1))?;
        let value = Some(number(&mut path, width)?);
        match segment >> 2 & 7 {
            0 => found[0] = value,
            4 => found[1] = value,
            _ => {}
        }
    }
    Some(found)
}

fn give(service: u8, path: [Option<usize>; 2], sink: &mut impl Sink) {
    let [[a, b], [c, d]] = path.map(|id| (id.unwrap_or_default() as u16).to_be_bytes());
    let named = path.iter().take_while(|id| id.is_some()).count();
    offer(sink, Field::CipService, &[service, a, b, c, d][..=2 * named]);
}

fn read_service(message: &[u8], budget: &mut u32, sink: &mut impl Sink) -> Option<()> {
    *budget = budget.checked_sub(1)?;
    let mut rest = Reader(message);
    let code = rest.take(1)?[0];
    if code & REPLY != 0 {
        give(code & !REPLY, [None; 2], sink);
        return Some(());
    }
    let words = number(&mut rest, 1)?;
    let path @ [class, _] = read_path(Reader(rest.take(2 * words)?))?;
    give(code, path, sink);
    let data = rest.0;
    match code {
        MULTIPLE_SERVICES => (0..number(&mut rest, 2)?)
            .try_for_each(|_| read_service(data.get(number(&mut rest, 2)?..)?, budget, sink)),
        UNCONNECTED_SEND if class == Some(CONNECTION_MANAGER) => {
            read_service(data.get(4..)?, budget, sink)
        }
        GET_ATTRIBUTE_LIST | SET_ATTRIBUTE_LIST => {
            // Values of unknown sizes lie between the attributes that are set.
            let most = if code == SET_ATTRIBUTE_LIST { 1 } else { usize::MAX };
            (0..number(&mut rest, 2)?.min(most)).try_for_each(|_| {
                *budget = budget.checked_sub(1)?;
                give(code, [class, Some(number(&mut rest, 2)?)], sink);
                Some(())
            })
        }
        _ => Some(()),
    }
}

fn read_items(mut rest: Reader, sink: &mut impl Sink) -> Option<()> {
    let _interface_and_timeout = rest.take(6)?;
    let mut budget = MAX_SERVICES;
    for _ in 0..number(&mut rest, 2)? {
        let (kind, len) = (number(&mut rest, 2)?, number(&mut rest, 2)?);
        let item = rest.take(len)?;
        match kind {
            CONNECTED_DATA => read_service(item.get(2..)?, &mut budget, sink)?,
            UNCONNECTED_DATA => read_service(item, &mut budget, sink)?,
            _ => {}
        }
    }
    Some(())
}

#[derive(Default)]
pub(crate) struct Enip;

impl Read for Enip {
    const MALFORMED: Skip = Skip::EnipMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let (&[low, high, ..], data) = unit.bytes.split_first_chunk::<HEADER>()?;
        offer(sink, Field::EnipCommand, &[high, low]);
        if matches!(command(unit.bytes), Ok(SEND_RR_DATA | SEND_UNIT_DATA)) && !data.is_empty() {
            read_items(Reader(data), sink)?;
        }
        Some(Turn::Opens)
    }
}

impl Measure for Enip {
    fn measure(&self, head: Head, _: &mut impl Sink) -> Result<u64, Miss> {
        byte(head.bytes, HEADER - 1)?;
        if head.is_guess {
            probe([PORT; 2], head.bytes)?;
        }
        Ok(u16::from_le_bytes([head.bytes[2], head.bytes[3]]).into())
    }
}
