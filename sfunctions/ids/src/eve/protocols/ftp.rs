//! `ftp`: a command with its replies. `ftp_data`: what a data connection was for.

use pass_app::fields::*;
use pass_app::{Field, Protocol};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Ftp,
    name: "ftp",
    cadence: Cadence::Until(is_answered),
    alert_fields: &[],
    record_fields: &[
        FtpCommand,
        FtpCommandData,
        FtpCompletionCode,
        FtpReply,
        FtpDynamicPort,
        FtpTruncated,
    ],
    alert: |_| Object::new(),
    records: |exchange| {
        vec![Object::new().with("tx_id", exchange.id).with("ftp", control(exchange))]
    },
};

pub(super) const DATA_FORMAT: Format = Format {
    protocol: Protocol::FtpData,
    name: "ftp_data",
    cadence: Cadence::Message,
    alert_fields: &[FtpDataName],
    record_fields: &[FtpDataCommand],
    alert: data,
    records: |exchange| {
        let record = Object::new().with("tx_id", exchange.id).and(data(exchange));
        exchange.latest().get(FtpDataName).map(|_| record).into_iter().collect()
    },
};

/// A reply that starts with 1 promises another.
fn is_answered(exchange: &Exchange) -> bool {
    match exchange.response.get(FtpCompletionCode) {
        Some(code) => !code.starts_with(b"1"),
        None => exchange.response.get(FtpReply).is_some(),
    }
}

fn control(exchange: &Exchange) -> Object {
    let (request, replies) =
        (&exchange.request, || exchange.earlier.iter().chain([&exchange.response]));
    let all = |field: Field| {
        let values: Vec<_> = replies().flat_map(|reply| reply.values(field)).map(text).collect();
        Some(values).filter(|values| !values.is_empty())
    };
    let is_cut = request.get(FtpCommandData).map(|_| request.get(FtpTruncated).is_some());
    Object::new()
        .with("command", request.get(FtpCommand).map(|verb| text(&verb.to_ascii_uppercase())))
        .with("command_data", request.get(FtpCommandData).map(text))
        .with("command_truncated", is_cut)
        .with("completion_code", all(FtpCompletionCode))
        .with("reply", all(FtpReply))
        .with("dynamic_port", exchange.number(FtpDynamicPort))
        .with("mode", request.get(FtpDynamicPort).map(|_| "active"))
        .with("reply_received", if is_answered(exchange) { "yes" } else { "no" })
        .with("reply_truncated", replies().any(|reply| reply.get(FtpTruncated).is_some()))
}

fn data(exchange: &Exchange) -> Object {
    Object::new()
        .with("ftp_data", exchange.texts(&[("filename", FtpDataName), ("command", FtpDataCommand)]))
}
