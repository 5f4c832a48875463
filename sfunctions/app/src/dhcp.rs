//! DHCP for IPv4. Each message is a transaction of its own.

use crate::bytes::Reader;
use crate::detect::{Probe, require};
use crate::field::fields;
use crate::parser::{offer, wants};
use crate::units::{Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Dhcp {
        /// The fixed part, up to the server's name.
        DhcpHeader: Dhcp, EITHER;
        /// Once for each option: its code, then its value.
        DhcpOption: Dhcp, EITHER, repeats;
        /// Four bytes, as are the next two.
        DhcpLeaseTime: Dhcp, EITHER, repeats;
        DhcpRenewalTime: Dhcp, EITHER, repeats;
        DhcpRebindingTime: Dhcp, EITHER, repeats;
    }
    events of Dhcp {
        DhcpMalformedOptions: "malformed_options";
        DhcpTruncatedOptions: "truncated_options";
    }
}

const SERVER_NAME: usize = 44;
const BOOT_FILE: usize = 108;
const COOKIE: usize = 236;
const OPTIONS: usize = 240;
const PAD: u8 = 0;
const OVERLOAD: u8 = 52;
const END: u8 = 255;

pub(crate) fn probe(datagram: &[u8]) -> Probe {
    require(matches!(datagram, [1 | 2, _, ..=16, ..]))?;
    require(datagram.get(COOKIE..OPTIONS) == Some(&[99, 130, 83, 99])).map(|()| None)
}

/// Returns which fixed fields hold more options, or else what is amiss.
fn read_options(area: &[u8], sink: &mut impl Sink) -> Result<u8, Field> {
    let (mut rest, mut overload) = (Reader(area), 0);
    loop {
        let code = match rest.take(1).ok_or(Field::DhcpTruncatedOptions)?[0] {
            PAD => continue,
            END => return Ok(overload),
            code => code,
        };
        let value = rest.vector(1).ok_or(Field::DhcpMalformedOptions)?;
        if wants(sink, Field::DhcpOption) {
            let mut option = [code; 256];
            option[1..=value.len()].copy_from_slice(value);
            sink.field(Field::DhcpOption, &option[..=value.len()]);
        }
        match (code, value) {
            (51, [_, _, _, _]) => offer(sink, Field::DhcpLeaseTime, value),
            (58, [_, _, _, _]) => offer(sink, Field::DhcpRenewalTime, value),
            (59, [_, _, _, _]) => offer(sink, Field::DhcpRebindingTime, value),
            (OVERLOAD, &[fields]) => overload = fields,
            _ => {}
        }
    }
}

fn read_areas(message: &[u8], sink: &mut impl Sink) -> Result<(), Field> {
    let overload = read_options(&message[OPTIONS..], sink)?;
    for (bit, area) in [(1, BOOT_FILE..COOKIE), (2, SERVER_NAME..BOOT_FILE)] {
        if overload & bit != 0 {
            read_options(&message[area], sink)?;
        }
    }
    Ok(())
}

#[derive(Default)]
pub(crate) struct Dhcp;

impl Read for Dhcp {
    const MALFORMED: Skip = Skip::DhcpMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        probe(unit.bytes).ok()?;
        offer(sink, Field::DhcpHeader, &unit.bytes[..SERVER_NAME]);
        let fault = read_areas(unit.bytes, sink).err();
        if let Some(event) = fault {
            sink.event(event, unit.at);
        }
        (fault != Some(Field::DhcpMalformedOptions)).then_some(Turn::Opens)
    }
}
