//! `smb`: a command with its response. A transfer has one record, that of its first chunk, and a
//! DCERPC call has one, whichever commands carry it.

use pass_app::fields::*;
use pass_app::{Field, Protocol, big_endian};
use pass_track::Fields;
use serde_json::Value;

use super::{Cadence, Format, dcerpc, smb_names as names};
use crate::eve::{Exchange, Object, text};

#[rustfmt::skip]
pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Smb,
    name: "smb",
    cadence: Cadence::Until(is_over),
    alert_fields: &[
        SmbCommand, SmbStatus, SmbDialect, SmbSessionId, SmbTreeId, SmbFileName, SmbFileShare, SmbFileId,
    ],
    record_fields: &[
        SmbShare, SmbNamedPipe, SmbShareType, SmbService, SmbNtlmUser, SmbNtlmDomain, SmbNtlmHost,
        SmbNtlmVersion, SmbKerberosRealm, SmbKerberosService, SmbNativeOs, SmbNativeLm,
        SmbOfferedDialect, SmbGuid, SmbMaxRead, SmbMaxWrite, SmbNewFileName, SmbFileSize, SmbFileTimes,
        SmbDisposition, SmbDeleteOnClose, SmbFunction, DcerpcInterface, DcerpcOpnum, DcerpcOffer,
        DcerpcResult,
    ],
    alert: members,
    records: |exchange| is_logged(exchange).then(|| members(exchange)).into_iter().collect(),
};

/// From 1601 to 1970.
const EPOCH_SECONDS: u64 = 11_644_473_600;
const TICKS_PER_SECOND: u64 = 10_000_000;

fn is_logged(exchange: &Exchange) -> bool {
    let has = |field| exchange.get(field).is_some();
    has(DcerpcType)
        || has(SmbFileName)
        || exchange.number(SmbCommand).is_some_and(|command| !names::is_routine(command))
}

fn is_over(exchange: &Exchange) -> bool {
    let is_asked = exchange.request.get(SmbCommand).is_some();
    !dcerpc::awaits_answer(exchange) && (exchange.is_whole() || !is_asked || !is_logged(exchange))
}

fn members(exchange: &Exchange) -> Object {
    if exchange.get(SmbCommand).or(exchange.get(DcerpcType)).is_none() {
        return Object::new();
    }
    let (request, response) = (&exchange.request, &exchange.response);
    // The server gives out the ids, but not in an asynchronous response.
    let id = |field| {
        [response, request]
            .iter()
            .filter_map(|fields| fields.get(field))
            .map(big_endian)
            .find(|&id| id != 0)
    };
    let dialect =
        response.get(SmbDialect).or(request.get(SmbDialect)).filter(|name| !name.is_empty());
    let status = exchange.number(SmbStatus).map(names::status);
    let (status, code) = status.unzip();
    let smb = Object::new()
        .with("id", exchange.id + 1)
        .with("dialect", text(dialect.unwrap_or(b"unknown")))
        .with("command", exchange.number(SmbCommand).map(names::command))
        .with("status", status)
        .with("status_code", code)
        .with("session_id", id(SmbSessionId).unwrap_or(0))
        .with("tree_id", id(SmbTreeId).unwrap_or(0))
        .and(negotiation(exchange))
        .and(login(exchange))
        .and(tree(exchange))
        .and(file(exchange));
    let call = dcerpc::on_pipe(exchange);
    let function = exchange.number(SmbFunction).filter(|_| call.is_empty()).map(names::function);
    Object::new().with("smb", smb.with("function", function).with("dcerpc", call))
}

fn list(fields: &Fields, field: Field) -> Option<Vec<Value>> {
    Some(fields.values(field).map(text).collect::<Vec<_>>()).filter(|all| !all.is_empty())
}

fn little_endian(bytes: &[u8]) -> u64 {
    big_endian(bytes.iter().rev())
}

/// GUIDs and file ids, as little-endian groups.
fn identifier(bytes: &[u8]) -> String {
    let Ok(mut uuid) = <[u8; 16]>::try_from(bytes) else {
        return format!("{:04x}", little_endian(bytes));
    };
    [0..4, 4..6, 6..8, 8..10, 10..12, 12..16].into_iter().for_each(|group| uuid[group].reverse());
    dcerpc::uuid(&uuid)
}

fn negotiation(exchange: &Exchange) -> Object {
    Object::new()
        .with("client_dialects", list(&exchange.request, SmbOfferedDialect))
        .with("client_guid", exchange.request.get(SmbGuid).map(identifier))
        .with("server_guid", exchange.response.get(SmbGuid).map(identifier))
        .with("max_read_size", exchange.number(SmbMaxRead))
        .with("max_write_size", exchange.number(SmbMaxWrite))
}

fn login(exchange: &Exchange) -> Object {
    let version = exchange.get(SmbNtlmVersion).map(|version| {
        format!(
            "{}.{} build {} rev {}",
            version[0],
            version[1],
            little_endian(&version[2..4]),
            version[7]
        )
    });
    let ntlm =
        exchange.texts(&[("domain", SmbNtlmDomain), ("user", SmbNtlmUser), ("host", SmbNtlmHost)]);
    let kerberos = exchange.texts(&[("realm", SmbKerberosRealm)]);
    let software = |fields: &Fields| {
        Object::new()
            .with("native_os", fields.get(SmbNativeOs).map(text))
            .with("native_lm", fields.get(SmbNativeLm).map(text))
    };
    Object::new()
        .with("ntlmssp", ntlm.with("version", version))
        .with("kerberos", kerberos.with("snames", list(&exchange.request, SmbKerberosService)))
        .with("request", software(&exchange.request))
        .with("response", software(&exchange.response))
}

fn tree(exchange: &Exchange) -> Object {
    let service = Object::new()
        .with("request", exchange.request.get(SmbService).map(text))
        .with("response", exchange.response.get(SmbService).map(text));
    exchange
        .texts(&[("share", SmbShare), ("named_pipe", SmbNamedPipe)])
        .with("share_type", exchange.number(SmbShareType).map(names::share_type))
        .with("service", service)
}

fn file(exchange: &Exchange) -> Object {
    let disposition = exchange.number(SmbDisposition).map(names::disposition);
    let name = exchange.get(SmbFileName).map(|name| match name {
        b"" if disposition.is_some() => "<share_root>".into(),
        name => text(name),
    });
    let rename = exchange
        .text(SmbNewFileName)
        .map(|new| Object::new().with("from", name.clone()).with("to", new));
    let access = exchange
        .number(SmbDeleteOnClose)
        .map(|flag| if flag == 0 { "normal" } else { "delete on close" });
    let start = Object::new()
        .with("filename", name)
        .with("share", exchange.text(SmbFileShare))
        .with("disposition", disposition)
        .with("access", access);
    let times = exchange.get(SmbFileTimes).unwrap_or_default().chunks(8);
    let seconds =
        times.map(|time| (little_endian(time) / TICKS_PER_SECOND).saturating_sub(EPOCH_SECONDS));
    let named = ["created", "accessed", "modified", "changed"].into_iter().zip(seconds);
    named
        .fold(start, |all, (name, time)| all.with(name, time))
        .with("size", exchange.number(SmbFileSize))
        .with("rename", rename)
        .with("fuid", exchange.get(SmbFileId).filter(|id| !id.is_empty()).map(identifier))
}
