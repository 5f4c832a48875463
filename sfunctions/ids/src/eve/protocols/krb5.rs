//! `krb5`: one Kerberos message.

use pass_app::fields::*;
use pass_app::{KerberosNames, Protocol, big_endian};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Krb5,
    name: "krb5",
    cadence: Cadence::Message,
    alert_fields: &[],
    record_fields: &[
        Krb5MessageType,
        Krb5FailedRequest,
        Krb5ErrorCode,
        Krb5ClientName,
        Krb5Realm,
        Krb5ServerName,
        Krb5Encryption,
        Krb5TicketEncryption,
    ],
    alert: |exchange| members(exchange, false),
    records: |exchange| {
        exchange
            .latest()
            .get(Krb5MessageType)
            .map(|_| members(exchange, true))
            .into_iter()
            .collect()
    },
};

/// Unless it `is_complete`, a field may be missing only because no rule reads it.
fn members(exchange: &Exchange, is_complete: bool) -> Object {
    let absent = |word: &str| is_complete.then(|| word.to_owned());
    let number = |field| exchange.latest().get(field).map(|bytes| big_endian(bytes) as i32);
    let message = |field| number(field).map(|kind| KerberosNames::message(kind as u32));
    let name = |field| {
        let parts: Vec<_> = exchange.latest().values(field).map(String::from_utf8_lossy).collect();
        if parts.is_empty() { absent("<empty>") } else { Some(parts.join("/")) }
    };
    let (own, ticket) = (number(Krb5Encryption), number(Krb5TicketEncryption));
    let krb5 = Object::new()
        .with("msg_type", message(Krb5MessageType))
        .with("failed_request", message(Krb5FailedRequest))
        .with("error_code", number(Krb5ErrorCode).map(KerberosNames::error))
        .with("cname", name(Krb5ClientName))
        .with("realm", name(Krb5Realm))
        .with("sname", name(Krb5ServerName))
        .with("encryption", own.map(KerberosNames::encryption).or(absent("<none>")))
        .with("weak_encryption", own.map(KerberosNames::is_weak).or(is_complete.then_some(false)))
        .with("ticket_encryption", ticket.map(KerberosNames::encryption))
        .with("ticket_weak_encryption", ticket.map(KerberosNames::is_weak));
    Object::new().with("krb5", krb5)
}
