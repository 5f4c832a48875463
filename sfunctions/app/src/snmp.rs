//! SNMP 1, 2c and 3. Each message is a transaction of its own.
//!
//! Agents take more than BER allows, so this is as lenient as they are: any bytes as a community,
//! padded lengths and numbers. What precedes a fault is still given.

use crate::bytes::Reader;
use crate::detect::{Miss, Probe, require};
use crate::field::fields;
use crate::parser::{offer, wants};
use crate::units::{Read, Turn, Unit};
use crate::{Field, Sink, Skip, big_endian};

fields! {
    Snmp {
        /// One byte: 1, 2 or 3.
        SnmpVersion: Snmp, EITHER;
        SnmpCommunity: Snmp, EITHER;
        /// The user's name.
        SnmpUsm: Snmp, EITHER;
        /// One byte. An encrypted message has none.
        SnmpPduType: Snmp, EITHER;
        SnmpError: Snmp, EITHER;
        /// Of a version 1 trap, as are the next two.
        SnmpTrapType: Snmp, EITHER;
        SnmpTrapOid: Snmp, EITHER;
        SnmpTrapAddress: Snmp, EITHER;
        /// Once for each variable: its OID, as encoded.
        SnmpVariable: Snmp, EITHER, repeats;
    }
}

const INTEGER: u8 = 0x02;
const OCTETS: u8 = 0x04;
const OID: u8 = 0x06;
const SEQUENCE: u8 = 0x30;
const ADDRESS: u8 = 0x40;
const FIRST_PDU: u8 = 0xa0;
const LAST_PDU: u8 = 0xa8;
const TRAP_V1: u8 = 4;
const GET_BULK: u8 = 5;
const USER_BASED: u64 = 3;

/// Takes the tag and the contents of the next element. One that is cut short gives what there is.
fn element<'a>(rest: &mut Reader<'a>) -> Option<(u8, Reader<'a>)> {
    let tag = rest.take(1)?[0];
    let len = match rest.number(1)? {
        short @ ..0x80 => short,
        long => rest.number(long & 0x7f)?,
    };
    Some((tag, Reader(rest.take(len.min(rest.0.len()))?)))
}

fn expect<'a>(rest: &mut Reader<'a>, tag: u8) -> Option<Reader<'a>> {
    element(rest).filter(|(found, _)| *found == tag).map(|(_, contents)| contents)
}

/// The version as people count it, and what follows it.
fn open(datagram: &[u8]) -> Option<(u8, Reader<'_>)> {
    let mut message = expect(&mut Reader(datagram), SEQUENCE)?;
    let version = match big_endian(expect(&mut message, INTEGER)?.0) {
        0 => 1,
        1 => 2,
        3 => 3,
        _ => return None,
    };
    Some((version, message))
}

pub(crate) fn probe(datagram: &[u8]) -> Probe {
    let (version, mut rest) = open(datagram).ok_or(Miss::Never)?;
    let tags = [(); 2].map(|()| element(&mut rest).map(|(tag, _)| tag));
    require(matches!(
        (version, tags),
        (1 | 2, [Some(OCTETS), Some(FIRST_PDU..=LAST_PDU)]) | (3, [Some(SEQUENCE), Some(OCTETS)])
    ))?;
    Ok(None)
}

fn read_user(message: &mut Reader, sink: &mut impl Sink) -> Option<()> {
    let (mut header, mut security) = (expect(message, SEQUENCE)?, expect(message, OCTETS)?);
    pass_over(&mut header, 3)?;
    if big_endian(expect(&mut header, INTEGER)?.0) == USER_BASED {
        let mut parameters = expect(&mut security, SEQUENCE)?;
        pass_over(&mut parameters, 3)?;
        offer(sink, Field::SnmpUsm, expect(&mut parameters, OCTETS)?.0);
    }
    Some(())
}

fn pass_over(rest: &mut Reader, elements: usize) -> Option<()> {
    (0..elements).try_for_each(|_| element(rest).map(drop))
}

fn read_pdu(message: &mut Reader, sink: &mut impl Sink) -> Option<()> {
    let (tag @ FIRST_PDU..=LAST_PDU, mut pdu) = element(message)? else { return None };
    let kind = tag - FIRST_PDU;
    offer(sink, Field::SnmpPduType, &[kind]);
    if kind == TRAP_V1 {
        offer(sink, Field::SnmpTrapOid, expect(&mut pdu, OID)?.0);
        offer(sink, Field::SnmpTrapAddress, expect(&mut pdu, ADDRESS)?.0);
        offer(sink, Field::SnmpTrapType, expect(&mut pdu, INTEGER)?.0);
        pass_over(&mut pdu, 2)?;
    } else {
        pass_over(&mut pdu, 1)?;
        let error = expect(&mut pdu, INTEGER)?;
        if kind != GET_BULK {
            offer(sink, Field::SnmpError, error.0);
        }
        pass_over(&mut pdu, 1)?;
    }
    let mut bindings = expect(&mut pdu, SEQUENCE)?;
    while wants(sink, Field::SnmpVariable) && !bindings.0.is_empty() {
        sink.field(Field::SnmpVariable, expect(&mut expect(&mut bindings, SEQUENCE)?, OID)?.0);
    }
    Some(())
}

#[derive(Default)]
pub(crate) struct Snmp;

impl Read for Snmp {
    const MALFORMED: Skip = Skip::SnmpMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let (version, mut message) = open(unit.bytes)?;
        offer(sink, Field::SnmpVersion, &[version]);
        if version < 3 {
            offer(sink, Field::SnmpCommunity, expect(&mut message, OCTETS)?.0);
            return read_pdu(&mut message, sink).map(|()| Turn::Opens);
        }
        read_user(&mut message, sink)?;
        if let (SEQUENCE, mut plaintext) = element(&mut message)? {
            pass_over(&mut plaintext, 2)?;
            read_pdu(&mut plaintext, sink)?;
        }
        Some(Turn::Opens)
    }
}
