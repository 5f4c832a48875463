//! `nfs`: a call with its reply. A transfer has one record, that of its first call.

use pass_app::Protocol;
use pass_app::fields::*;

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Nfs,
    name: "nfs",
    cadence: Cadence::Until(|exchange| exchange.is_whole() || !is_logged(exchange)),
    alert_fields: &[RpcXid, RpcStatus, RpcAuthType, NfsHandle, NfsFileName, NfsTransfer, NfsStatus],
    record_fields: &[NfsVersion, NfsProcedure, NfsNewFileName, RpcMachine, RpcUser, RpcGroup],
    alert: members,
    records: |exchange| is_logged(exchange).then(|| members(exchange)).into_iter().collect(),
};

const GETATTR: u64 = 1;
const V2_PROCEDURES: &str = "NULL GETATTR SETATTR ROOT LOOKUP READLINK READ WRITECACHE WRITE CREATE \
    REMOVE RENAME LINK SYMLINK MKDIR RMDIR READDIR STATFS";
const V3_PROCEDURES: &str = "NULL GETATTR SETATTR LOOKUP ACCESS READLINK READ WRITE CREATE MKDIR \
    SYMLINK MKNOD REMOVE RMDIR RENAME LINK READDIR READDIRPLUS FSSTAT FSINFO PATHCONF COMMIT";
const V4_READ: u64 = 25;
#[rustfmt::skip]
const STATUSES: &[(u64, &str)] = &[
    (0, "OK"), (1, "ERR_PERM"), (2, "ERR_NOENT"), (5, "ERR_IO"), (6, "ERR_NXIO"), (13, "ERR_ACCES"),
    (17, "ERR_EXIST"), (18, "ERR_XDEV"), (19, "ERR_NODEV"), (20, "ERR_NOTDIR"), (21, "ERR_ISDIR"),
    (22, "ERR_INVAL"), (27, "ERR_FBIG"), (28, "ERR_NOSPC"), (30, "ERR_ROFS"), (31, "ERR_MLINK"),
    (63, "ERR_NAMETOOLONG"), (66, "ERR_NOTEMPTY"), (69, "ERR_DQUOT"), (70, "ERR_STALE"),
    (71, "ERR_REMOTE"), (10001, "ERR_BADHANDLE"), (10002, "ERR_NOT_SYNC"), (10003, "ERR_BAD_COOKIE"),
    (10004, "ERR_NOTSUPP"), (10005, "ERR_TOOSMALL"), (10006, "ERR_SERVERFAULT"),
    (10007, "ERR_BADTYPE"), (10008, "ERR_JUKEBOX"),
];
const AUTH_TYPES: &[(u64, &str)] = &[(0, "NULL"), (1, "UNIX"), (2, "SHORT"), (3, "DH"), (6, "GSS")];

/// Clients ask for attributes all the time.
fn is_logged(exchange: &Exchange) -> bool {
    match exchange.number(NfsVersion) {
        Some(4) => exchange.get(NfsTransfer).is_some(),
        _ => exchange.number(NfsProcedure).is_some_and(|procedure| procedure > GETATTR),
    }
}

fn named(number: u64, names: &[(u64, &str)]) -> String {
    let name = names.iter().find(|(known, _)| *known == number);
    name.map_or_else(|| number.to_string(), |(_, name)| name.to_string())
}

fn procedure(exchange: &Exchange) -> Option<&'static str> {
    let names = match exchange.number(NfsVersion)? {
        2 => V2_PROCEDURES,
        3 => V3_PROCEDURES,
        _ => return Some(if exchange.number(NfsTransfer)? == V4_READ { "READ" } else { "WRITE" }),
    };
    names.split(' ').nth(exchange.number(NfsProcedure)? as usize)
}

fn members(exchange: &Exchange) -> Object {
    let credentials = Object::new()
        .with("machine_name", exchange.text(RpcMachine))
        .with("uid", exchange.number(RpcUser))
        .with("gid", exchange.number(RpcGroup));
    let rpc = Object::new()
        .with("xid", exchange.number(RpcXid))
        .with(
            "status",
            exchange.number(RpcStatus).map(|s| if s == 0 { "ACCEPTED" } else { "DENIED" }),
        )
        .with("auth_type", exchange.number(RpcAuthType).map(|kind| named(kind, AUTH_TYPES)))
        .with("creds", credentials);
    let procedure = procedure(exchange);
    // A lookup is about the file that it finds, and not about the directory.
    let handle = if procedure == Some("LOOKUP") {
        exchange.response.get(NfsHandle)
    } else {
        exchange.get(NfsHandle)
    };
    let rename = exchange
        .text(NfsNewFileName)
        .map(|new| Object::new().with("from", exchange.text(NfsFileName)).with("to", new));
    let nfs = Object::new()
        .with("version", exchange.number(NfsVersion))
        .with("procedure", procedure)
        .with("filename", text(exchange.get(NfsFileName).unwrap_or_default()))
        .with("hhash", handle.map(|handle| format!("{:x}", crc32fast::hash(handle))))
        .with("id", exchange.id + 1)
        .with("file_tx", exchange.get(NfsTransfer).is_some())
        .with("type", if exchange.get(RpcStatus).is_some() { "response" } else { "request" })
        .with("status", exchange.number(NfsStatus).map(|status| named(status, STATUSES)))
        .with("rename", rename);
    Object::new().with("rpc", rpc).with("nfs", nfs)
}
