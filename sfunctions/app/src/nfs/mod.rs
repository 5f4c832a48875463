//! NFS 2, 3 and 4 over ONC RPC, on TCP and UDP. While nothing of it is wanted, only the records are
//! found.

mod frames;
mod mount;
mod rpc;
mod v3;
mod v4;
mod xdr;

use std::sync::LazyLock;

use pass_decode::Direction;

use crate::bytes::{Fixed, share};
use crate::detect::{Miss, Probe, byte, prefix_by, require};
use crate::outlet::{Messages, Outlet, wakers};
use crate::parser::Parse;
use crate::{Field, FieldSet, Protocol, Sink, Status};
use rpc::Rpc;

crate::field::fields! {
    Nfs {
        NfsVersion: Nfs, REQUEST;
        /// In version 4, once for each operation.
        NfsProcedure: Nfs, REQUEST;
        NfsHandle: Nfs, EITHER;
        NfsFileName: Nfs, EITHER;
        NfsNewFileName: Nfs, REQUEST;
        /// The procedure, if this call is the first to read or write a file.
        NfsTransfer: Nfs, REQUEST;
        NfsStatus: Nfs, RESPONSE;
        RpcXid: Nfs, EITHER;
        /// 0 if the call was accepted, 1 if it was denied.
        RpcStatus: Nfs, RESPONSE;
        RpcAuthType: Nfs, REQUEST;
        RpcMachine: Nfs, REQUEST;
        RpcUser: Nfs, REQUEST;
        RpcGroup: Nfs, REQUEST;
    }
    events of Nfs {
        NfsMalformedData: "malformed_data";
        NfsTooManyTransactions: "too_many_transactions";
    }
    frames of Nfs {
        RpcPdu: "rpc.pdu";
        RpcHeader: "rpc.hdr";
        RpcData: "rpc.data";
        RpcCredentials: "rpc.creds";
        NfsPdu: "nfs.pdu";
        NfsStatusFrame: "nfs.status";
        Nfs4Pdu: "nfs4.pdu";
        Nfs4Header: "nfs4.hdr";
        Nfs4Operations: "nfs4.ops";
        Nfs4Status: "nfs4.status";
    }
}

const PORT: u16 = 2049;
const LAST_FRAGMENT: u32 = 1 << 31;
/// What follows the xid of a call: its type, RPC's version, NFS's program and most of its version.
const CALL: &[u8] = b"\0\0\0\0\0\0\0\x02\0\x01\x86\xa3\0\0\0";
/// The same of an accepted reply: its type, its status and most of its verifier's flavour.
const REPLY: &[u8] = b"\0\0\0\x01\0\0\0\0\0\0\0";

/// A reply does not say whose it is, so there the port has to.
pub(crate) fn probe(ports: [u16; 2], bytes: &[u8]) -> Probe {
    let rest = bytes.get(4..).ok_or(Miss::NotYet)?;
    let starts = if ports.contains(&PORT) { &[CALL, REPLY][..] } else { &[CALL] };
    let len = prefix_by(rest, starts, u8::eq)?;
    if len == REPLY.len() {
        return require(byte(rest, len)? <= 6).map(|()| Some(Direction::ToClient));
    }
    require((2..=4).contains(&byte(rest, len)?)).map(|()| Some(Direction::ToServer))
}

pub(crate) fn probe_stream(ports: [u16; 2], bytes: &[u8]) -> Probe {
    require(byte(bytes, 0)? & 0x7f == 0)?;
    probe(ports, bytes.get(4..).unwrap_or_default())
}

fn is_wanted(sink: &impl Sink) -> bool {
    static WAKERS: LazyLock<FieldSet> =
        LazyLock::new(|| wakers(Protocol::Nfs, &[Field::NfsVersion, Field::NfsProcedure]));
    let wanted = sink.wanted();
    wanted.fields.overlaps(*WAKERS) || wanted.files.contains(&true)
}

#[derive(Default)]
pub(crate) struct Datagrams {
    messages: Messages,
    rpc: Option<Box<Rpc>>,
}

impl Parse for Datagrams {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        if is_wanted(sink) {
            let (rpc, out) = (
                self.rpc.get_or_insert_default(),
                &mut Outlet::new(&mut self.messages, direction, sink),
            );
            rpc.begin(0, 0, out);
            rpc.read(bytes, out);
            rpc.end(out);
        }
        Status::Parsing
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        if let Some(rpc) = &mut self.rpc {
            rpc.close(&mut Outlet::new(&mut self.messages, direction, sink));
        }
    }

    fn held(&self) -> usize {
        self.rpc.as_ref().map_or(0, |rpc| rpc.memory())
    }
}

/// A stream carries each message as a record of marked fragments.
#[derive(Default)]
pub(crate) struct Stream {
    messages: Messages,
    rpc: Option<Box<Rpc>>,
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    mark: Fixed<4>,
    /// Of the fragment.
    left: u64,
    in_record: bool,
    is_last: bool,
    /// After a gap, the last bytes, until they are the start of a record.
    lost: Option<Vec<u8>>,
}

impl Side {
    fn enter(&mut self, mark: [u8; 4]) {
        let mark = u32::from_be_bytes(mark);
        (self.left, self.is_last) = ((mark & !LAST_FRAGMENT).into(), mark & LAST_FRAGMENT != 0);
    }

    /// The record started `back` bytes ago.
    fn begin(&mut self, back: usize, rpc: &mut Option<Box<Rpc>>, out: &mut Outlet<impl Sink>) {
        self.in_record = true;
        if is_wanted(out.sink) {
            rpc.get_or_insert_default().begin(back, 4, out);
        }
    }

    fn end_if_whole(&mut self, rpc: &mut Option<Box<Rpc>>, out: &mut Outlet<impl Sink>) {
        if self.left == 0 && std::mem::take(&mut self.is_last) {
            self.in_record = false;
            rpc.iter_mut().for_each(|rpc| rpc.end(out));
        }
    }

    /// Takes one more byte in search of a record.
    fn search(&mut self, byte: u8, rpc: &mut Option<Box<Rpc>>, out: &mut Outlet<impl Sink>) {
        let Some(recent) = &mut self.lost else { return };
        recent.push(byte);
        // Zeros are common, so only a record of one fragment will do.
        let probe = |bytes: &[u8]| {
            require(crate::detect::byte(bytes, 0)? == 0x80)
                .and_then(|()| probe_stream([PORT; 2], bytes))
        };
        while probe(recent) == Err(Miss::Never) {
            recent.remove(0);
        }
        if let Some(start) = self.lost.take_if(|recent| probe(recent).is_ok())
            && let Some((mark, start)) = start.split_first_chunk()
        {
            self.enter(*mark);
            self.left = self.left.saturating_sub(start.len() as u64);
            self.begin(mark.len() + start.len(), rpc, out);
            rpc.iter_mut().for_each(|rpc| rpc.recall(start, out));
        }
    }
}

impl Parse for Stream {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let (side, rpc) = (&mut self.sides[direction as usize], &mut self.rpc);
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        while out.at < bytes.len() {
            if side.lost.is_some() {
                out.at += 1;
                side.search(bytes[out.at - 1], rpc, out);
            } else if side.left == 0 {
                if !side.in_record {
                    out.sink.frame(out.at);
                    side.begin(0, rpc, out);
                }
                side.mark.fill(bytes, &mut out.at).into_iter().for_each(|mark| side.enter(mark));
            } else {
                let end = out.at + share(side.left, bytes.len() - out.at);
                side.left -= (end - out.at) as u64;
                if let Some(rpc) = rpc {
                    rpc.read(&bytes[out.at..end], out);
                }
                out.at = end;
            }
            side.end_if_whole(rpc, out);
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let (side, rpc) = (&mut self.sides[direction as usize], &mut self.rpc);
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        rpc.iter_mut().for_each(|rpc| rpc.lose(missing.min(side.left) as usize, out));
        match side.left.checked_sub(missing) {
            Some(left) => side.left = left,
            None => {
                rpc.iter_mut().for_each(|rpc| rpc.abandon(out));
                *side = Side { lost: Some(Vec::new()), ..Side::default() };
            }
        }
        side.end_if_whole(rpc, out);
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        if let Some(rpc) = &mut self.rpc {
            rpc.close(&mut Outlet::new(&mut self.messages, direction, sink));
        }
    }

    fn held(&self) -> usize {
        self.rpc.as_ref().map_or(0, |rpc| rpc.memory())
    }
}
