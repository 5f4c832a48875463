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
    // Rules alone would leave members empty that are not.
    alert: |_| Object::new(),
    records: |exchange| members(exchange).into_iter().collect(),
};

fn members(exchange: &Exchange) -> Option<Object> {
    let number = |field| exchange.latest().get(field).map(|bytes| big_endian(bytes) as i32);
    let message = |field| number(field).map(|kind| KerberosNames::message(kind as u32));
    let name = |field| {
        let parts: Vec<_> = exchange.latest().values(field).map(String::from_utf8_lossy).collect();
        if parts.is_empty() { "<empty>".into() } else { parts.join("/") }
    };
    let (own, ticket) = (number(Krb5Encryption), number(Krb5TicketEncryption));
    let krb5 = Object::new()
        .with("msg_type", message(Krb5MessageType)?)
        .with("failed_request", message(Krb5FailedRequest))
        .with("error_code", number(Krb5ErrorCode).map(KerberosNames::error))
        .with("cname", name(Krb5ClientName))
        .with("realm", name(Krb5Realm))
        .with("sname", name(Krb5ServerName))
        .with("encryption", own.map_or("<none>".into(), KerberosNames::encryption))
        .with("weak_encryption", own.is_some_and(KerberosNames::is_weak))
        .with("ticket_encryption", ticket.map(KerberosNames::encryption))
        .with("ticket_weak_encryption", ticket.map(KerberosNames::is_weak));
    Some(Object::new().with("krb5", krb5))
}
