//! The procedures of NFS 3 (RFC 1813), and of NFS 2 (RFC 1094), which differs only in details.

use pass_decode::Direction;

use super::mount::{Data, Expected, FILE_SYNC, Mount, key};
use super::rpc::{Call, Step};
use super::xdr::{Read, Xdr};
use crate::outlet::Outlet;
use crate::{Field, Sink};

const V2_HANDLE: usize = 32;
const V3_ATTRIBUTES: usize = 84;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lookup,
    Create,
    /// Any other that takes a directory and a name.
    Named,
    Rename,
    Read,
    Write,
    List,
    Commit,
    /// NFS 2 has two without arguments.
    Bare,
    Other,
}

fn kind(call: &Call) -> Kind {
    match (call.version, call.procedure) {
        (2, 4) | (3, 3) => Kind::Lookup,
        (2, 9 | 14) | (3, 8 | 9) => Kind::Create,
        (2, 10 | 13 | 15) | (3, 10..=13) => Kind::Named,
        (2, 11) | (3, 14) => Kind::Rename,
        (_, 6) => Kind::Read,
        (2, 8) | (3, 7) => Kind::Write,
        (3, 17) => Kind::List,
        (3, 21) => Kind::Commit,
        (2, 3 | 7) => Kind::Bare,
        _ => Kind::Other,
    }
}

fn handle<'a>(xdr: &mut Xdr<'a>, call: &Call) -> Read<&'a [u8]> {
    if call.version == 2 { xdr.take(V2_HANDLE) } else { xdr.opaque() }
}

fn skip_attributes(xdr: &mut Xdr) -> Read<()> {
    let len = if xdr.word()? == 0 { 0 } else { V3_ATTRIBUTES };
    xdr.take(len).map(drop)
}

pub(super) fn arguments(
    xdr: &mut Xdr,
    call: &mut Call,
    mount: &mut Mount,
    out: &mut Outlet<impl Sink>,
) -> Read<Step> {
    let (kind, is_old) = (kind(call), call.version == 2);
    let own = if kind == Kind::Bare { &[] } else { handle(xdr, call)? };
    let (file, mut name, mut next, mut moves) = (key(own), None, Step::Rest, None);
    match kind {
        Kind::Lookup | Kind::Create => {
            call.expected.handle_of(name.insert(xdr.opaque()?), out);
        }
        Kind::Named => name = Some(xdr.opaque()?),
        Kind::Rename => {
            name = Some(xdr.opaque()?);
            handle(xdr, call)?;
            out.give(Field::NfsNewFileName, xdr.opaque()?);
        }
        Kind::Read => {
            let offset = if is_old { xdr.word()?.into() } else { xdr.hyper()? };
            call.expected.add(Expected::Data(file, offset), out);
            moves = Some(Direction::ToClient);
        }
        Kind::Write => {
            let data = if is_old {
                let [_, offset, _, len] = xdr.words()?;
                Data::written(file, offset.into(), len, FILE_SYNC)
            } else {
                let (offset, [_, stability, len]) = (xdr.hyper()?, xdr.words()?);
                Data::written(file, offset, len, stability)
            };
            (next, moves) = (Step::Data(data, 0), Some(Direction::ToServer));
        }
        Kind::Commit => mount.finish(file, out),
        Kind::List | Kind::Bare | Kind::Other => {}
    }
    // A transfer is one event to rules and logs, however many calls it takes.
    match moves.map(|direction| mount.starts(file, direction)) {
        Some(false) => return Ok(next),
        Some(true) => out.number(Field::NfsTransfer, call.procedure.into()),
        None => {}
    }
    out.number(Field::NfsVersion, call.version.into());
    out.number(Field::NfsProcedure, call.procedure.into());
    out.give(Field::NfsHandle, own);
    out.give(Field::NfsFileName, name.unwrap_or(mount.name(file)));
    Ok(next)
}

pub(super) fn results(
    xdr: &mut Xdr,
    call: &mut Call,
    mount: &mut Mount,
    out: &mut Outlet<impl Sink>,
) -> Read<Step> {
    let (status, is_old, mut next) = (xdr.word()?, call.version == 2, Step::Rest);
    match kind(call) {
        _ if status != 0 => {}
        Kind::Create if !is_old && xdr.word()? == 0 => {}
        Kind::Lookup | Kind::Create => {
            let found = handle(xdr, call)?;
            out.give(Field::NfsHandle, found);
            if let Some(Expected::Handle(name)) = call.expected.next() {
                mount.learn(key(found), &name);
            }
        }
        Kind::Read => {
            let (size, at_end, len) = if is_old {
                let [_, _, _, _, _, size, .., len] = xdr.words::<18>()?;
                (size.into(), 0, len)
            } else {
                skip_attributes(xdr)?;
                let [_, at_end, len] = xdr.words()?;
                (u64::MAX, at_end, len)
            };
            if let Some(Expected::Data(key, offset)) = call.expected.next() {
                let is_last = at_end != 0 || (is_old && offset + u64::from(len) >= size);
                next = Step::Data(Data { key, offset, len: len as usize, is_last }, 0);
            }
        }
        Kind::List => {
            skip_attributes(xdr)?;
            xdr.skip("h")?;
            next = Step::Entry;
        }
        _ => {}
    }
    out.number(Field::NfsStatus, status.into());
    Ok(next)
}

/// A client that has listed a directory looks none of its names up.
pub(super) fn entry(xdr: &mut Xdr, mount: &mut Mount) -> Read<Step> {
    if xdr.word()? == 0 {
        return Ok(Step::Rest);
    }
    xdr.skip("h")?;
    let name = xdr.opaque()?;
    xdr.skip("h")?;
    skip_attributes(xdr)?;
    if xdr.word()? != 0 {
        mount.learn(key(xdr.opaque()?), name);
    }
    Ok(Step::Entry)
}
