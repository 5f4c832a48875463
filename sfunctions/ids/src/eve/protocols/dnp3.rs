//! `dnp3`: each application fragment, with the headers of its objects.

use pass_app::dnp3::{INDICATORS, Objects, RESPONSE};
use pass_app::{Field, Protocol};

use super::spelling::list;
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Dnp3,
    name: "dnp3",
    cadence: Cadence::Message,
    alert_fields: &[Field::Dnp3Link, Field::Dnp3Data, Field::Dnp3Indicators],
    record_fields: &[],
    alert: |exchange| {
        let half =
            if exchange.get(Field::Dnp3Indicators).is_some() { "response" } else { "request" };
        Object::new().with("dnp3", Object::new().with(half, fragment(exchange)))
    },
    records: |exchange| unless_empty(Object::new().with("dnp3", fragment(exchange))),
};

/// The four flags of a control byte, and the number below them.
fn control(byte: u8, flags: [&str; 4], number: &str) -> Object {
    let all = Object::new().with(number, byte & 0xf);
    flags
        .into_iter()
        .zip([0x80, 0x40, 0x20, 0x10])
        .fold(all, |all, (name, bit)| all.with(name, byte & bit != 0))
}

fn fragment(exchange: &Exchange) -> Option<Object> {
    let &[link, a, b, c, d] = exchange.get(Field::Dnp3Link)? else { return None };
    let data @ &[first, function, ..] = exchange.get(Field::Dnp3Data)? else { return None };
    let mut objects = Objects::of(data);
    let headers = list(objects.by_ref().map(|object| {
        Object::new()
            .with("group", object.group)
            .with("variation", object.variation)
            .with("qualifier", object.qualifier)
            .with("prefix_code", object.qualifier >> 4 & 7)
            .with("range_code", object.qualifier & 0xf)
            .with("start", object.start)
            .with("stop", object.stop)
            .with("count", object.count)
    }));
    let application = Object::new()
        .with("control", control(first, ["fir", "fin", "con", "uns"], "sequence"))
        .with("function_code", function)
        .with("objects", headers)
        .with("complete", objects.obstacle.is_none());
    let bits = exchange.number(Field::Dnp3Indicators).unwrap_or(0);
    let set = INDICATORS.into_iter().zip(0..).filter(|(_, place)| bits & 0x8000 >> place != 0);
    let kind = match function {
        130 => "unsolicited_response",
        RESPONSE.. => "response",
        _ => "request",
    };
    let fragment = Object::new()
        .with("type", kind)
        .with("control", control(link, ["dir", "pri", "fcb", "fcv"], "function_code"))
        .with("dst", u16::from_le_bytes([a, b]))
        .with("src", u16::from_le_bytes([c, d]))
        .with("application", application)
        .with("iin", Object::new().with("indicators", list(set.map(|(name, _)| name))));
    Some(fragment)
}
