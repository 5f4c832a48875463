//! How each application protocol is logged: as records of its own, and within alerts.

mod dcerpc;
mod dhcp;
mod dnp3;
mod dns;
mod ftp;
mod http;
mod http2;
mod ike;
mod krb5;
mod modbus;
mod mqtt;
mod nfs;
mod quic;
mod rfb;
mod sip;
mod smb;
mod smb_names;
mod smtp;
mod snmp;
mod spelling;
mod ssh;
mod tftp;
mod tls;

use pass_app::{Field, FieldSet, Protocol};

use super::{Exchange, Object};

/// One line for each protocol.
pub(super) const FORMATS: &[&Format] = &[
    &dns::FORMAT, //
    &dcerpc::FORMAT,
    &http::FORMAT,
    &http2::FORMAT,
    &dhcp::FORMAT,
    &dnp3::FORMAT,
    &ike::FORMAT,
    &modbus::FORMAT,
    &mqtt::FORMAT,
    &rfb::FORMAT,
    &sip::FORMAT,
    &snmp::FORMAT,
    &tftp::FORMAT,
    &krb5::FORMAT,
    &nfs::FORMAT,
    &smb::FORMAT,
    &ftp::FORMAT,
    &ftp::DATA_FORMAT,
    &smtp::FORMAT,
    &quic::FORMAT,
    &ssh::FORMAT,
    &tls::FORMAT,
];

pub(crate) struct Format {
    pub protocol: Protocol,
    /// The `event_type` of its records, by which the operator asks for them.
    pub name: &'static str,
    pub cadence: Cadence,
    /// Parsers compute these whether or not a rule reads them, so keep them cheap.
    pub alert_fields: &'static [Field],
    /// What records show besides. They are computed only if the records are asked for.
    pub record_fields: &'static [Field],
    /// The members that an alert gains, such as `{"http": {…}}`. The exchange may be unfinished.
    pub alert: fn(&Exchange) -> Object,
    /// The members of each record that an exchange makes. Mostly there is one.
    pub records: fn(&Exchange) -> Vec<Object>,
}

/// When a protocol's records are due.
#[derive(Clone, Copy)]
pub(crate) enum Cadence {
    /// As each message ends.
    Message,
    /// Once both messages of a transaction have ended, in either order, or else with the flow.
    Transaction,
    /// Once this holds, which is asked as each message of the transaction ends, or else with the flow.
    Until(fn(&Exchange) -> bool),
}

pub(crate) fn format_of(protocol: Protocol) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| format.protocol == protocol)
}

/// A message that held nothing to show makes no record.
fn unless_empty(members: Object) -> Vec<Object> {
    if members.is_empty() { Vec::new() } else { vec![members] }
}

/// The members with which an alert, or a record of another kind, shows its transaction.
pub(super) fn describe(protocol: Protocol, exchange: &Exchange) -> Object {
    format_of(protocol).map(|format| (format.alert)(exchange)).unwrap_or_default()
}

/// The members with which a `fileinfo` record shows the transaction that carried its file.
pub(super) fn describe_carrier(protocol: Protocol, exchange: &Exchange) -> Object {
    match protocol {
        Protocol::Http => Object::new().with("http", http::record(exchange)),
        _ => describe(protocol, exchange),
    }
}

/// The fields that alerts show, whether or not a rule reads them.
pub fn described_fields() -> FieldSet {
    FORMATS.iter().flat_map(|format| format.alert_fields).copied().collect()
}
