//! The frames of an RPC message. They are bytes of the stream, so they hold its fragments' marks.

use smallvec::SmallVec;

use crate::outlet::Outlet;
use crate::{Field, Sink, big_endian};

/// The xid and the type.
const HEADER: usize = 8;
const CREDENTIALS_AT: usize = 24;

/// Those that end with the message.
#[derive(Default)]
pub(super) struct Frames(SmallVec<[Field; 4]>);

fn begin(frame: Field, offset: isize, len: usize, out: &mut Outlet<impl Sink>) {
    out.sink.begin_frame(frame, out.at as isize + offset, len as u64);
}

impl Frames {
    fn open(&mut self, frame: Field, offset: isize, out: &mut Outlet<impl Sink>) {
        out.sink.begin_frame(frame, out.at as isize + offset, u64::MAX);
        self.0.push(frame);
    }

    pub fn begin_message(&mut self, back: usize, mark: usize, out: &mut Outlet<impl Sink>) {
        let start = -(back as isize);
        self.open(Field::RpcPdu, start, out);
        begin(Field::RpcHeader, start, mark + HEADER, out);
        self.open(Field::RpcData, start + (mark + HEADER) as isize, out);
    }

    /// `header` has just been read. NFS of this `version` follows, if any does.
    pub fn after_header(
        &mut self,
        header: &[u8],
        version: Option<u32>,
        out: &mut Outlet<impl Sink>,
    ) {
        if out.is_request() {
            let len = 8 + big_endian(&header[CREDENTIALS_AT + 4..][..4]) as usize;
            begin(Field::RpcCredentials, CREDENTIALS_AT as isize - header.len() as isize, len, out);
        }
        let (pdu, status) = match version {
            None => return,
            Some(4) => (Field::Nfs4Pdu, Field::Nfs4Status),
            Some(_) => (Field::NfsPdu, Field::NfsStatusFrame),
        };
        self.open(pdu, 0, out);
        if !out.is_request() {
            begin(status, 0, 4, out);
        }
    }

    /// `header` has just been read, and ends with the number of operations.
    pub fn after_compound_header(&mut self, header: &[u8], out: &mut Outlet<impl Sink>) {
        begin(Field::Nfs4Header, -(header.len() as isize), header.len() - 4, out);
        self.open(Field::Nfs4Operations, -4, out);
    }

    pub fn end(&mut self, out: &mut Outlet<impl Sink>) {
        self.0.drain(..).for_each(|frame| out.sink.end_frame(frame, out.at));
    }
}
