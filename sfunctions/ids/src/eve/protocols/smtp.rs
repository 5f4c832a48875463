//! `smtp`: the envelope of one transaction, and the `email` in it.

use pass_app::Protocol;
use pass_app::fields::*;
use serde_json::Value;

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Smtp,
    name: "smtp",
    cadence: Cadence::Message,
    alert_fields: &[SmtpHelo, SmtpMailFrom, SmtpRcptTo],
    record_fields: &[EmailFrom, EmailTo, EmailCc, EmailAttachment, EmailIsWhole],
    alert: members,
    records: |exchange| vec![Object::new().with("tx_id", exchange.id).and(members(exchange))],
};

fn members(exchange: &Exchange) -> Object {
    let fields = &exchange.request;
    let smtp = exchange
        .texts(&[("helo", SmtpHelo), ("mail_from", SmtpMailFrom)])
        .with("rcpt_to", list(fields.values(SmtpRcptTo)));
    let status =
        exchange.number(EmailIsWhole).map(|it| if it == 1 { "PARSE_DONE" } else { "BODY_STARTED" });
    let email = Object::new()
        .with("status", status)
        .with("from", exchange.text(EmailFrom))
        .with("to", list(fields.values(EmailTo).flat_map(addresses)))
        .with("cc", list(fields.values(EmailCc).flat_map(addresses)))
        .with("attachment", list(fields.values(EmailAttachment)));
    Object::new().with("smtp", smtp).with("email", email)
}

fn list<'a>(values: impl Iterator<Item = &'a [u8]>) -> Option<Vec<Value>> {
    Some(values.map(text).collect::<Vec<_>>()).filter(|list| !list.is_empty())
}

/// A comma within quotes is part of a name.
fn addresses(header: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut is_quoted = false;
    let parts = header.split(move |&byte| {
        is_quoted ^= byte == b'"';
        byte == b',' && !is_quoted
    });
    parts.map(<[u8]>::trim_ascii).filter(|address| !address.is_empty())
}
