//! `sip`: the first line of each message.

use pass_app::{Field, Protocol};

use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

const ROWS: [(&str, Field); 7] = [
    ("method", Field::SipMethod),
    ("uri", Field::SipUri),
    ("version", Field::SipProtocol),
    ("request_line", Field::SipRequestLine),
    ("code", Field::SipStatCode),
    ("reason", Field::SipStatMsg),
    ("response_line", Field::SipResponseLine),
];

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Sip,
    name: "sip",
    cadence: Cadence::Message,
    alert_fields: &[ROWS[0].1, ROWS[1].1, ROWS[2].1, ROWS[3].1, ROWS[4].1, ROWS[5].1, ROWS[6].1],
    record_fields: &[],
    alert: members,
    records: |exchange| unless_empty(members(exchange)),
};

fn members(exchange: &Exchange) -> Object {
    Object::new().with("sip", exchange.texts(&ROWS))
}
