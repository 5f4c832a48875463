//! `tftp`: each request.

use pass_app::{Field, Protocol};

use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Tftp,
    name: "tftp",
    cadence: Cadence::Message,
    alert_fields: &[],
    record_fields: &[Field::TftpOpcode, Field::TftpFile, Field::TftpMode],
    alert: |_| Object::new(),
    records: |exchange| unless_empty(Object::new().with("tftp", request(exchange))),
};

fn request(exchange: &Exchange) -> Object {
    let opcode = exchange.number(Field::TftpOpcode);
    Object::new()
        .with("packet", opcode.map(|opcode| if opcode == 1 { "read" } else { "write" }))
        .with("file", exchange.text(Field::TftpFile))
        .with("mode", exchange.get(Field::TftpMode).map(|mode| text(&mode.to_ascii_lowercase())))
}
