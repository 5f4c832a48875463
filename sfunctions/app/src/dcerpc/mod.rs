//! DCERPC over TCP, UDP and SMB's pipes. A call's fields come with its last fragment.

mod association;
mod call;
mod datagrams;

use std::sync::LazyLock;

use pass_decode::Direction;

pub(crate) use association::Association;
pub(crate) use datagrams::{Datagrams, probe_datagram};

use crate::detect::{Probe, byte, prefix, require};
use crate::outlet::{Messages, Outlet, wakers};
use crate::parser::Parse;
use crate::{Field, FieldSet, Protocol, Sink, Status};

crate::field::fields! {
    Dcerpc {
        /// The UUID, then two bytes each of the major and the minor version.
        DcerpcInterface: Dcerpc | Smb, EITHER;
        /// Twice, if the first and the last fragment differ.
        DcerpcOpnum: Dcerpc | Smb, EITHER;
        /// Of all fragments, without their authentication.
        DcerpcStubData: Dcerpc | Smb, EITHER;
        /// 1 if the stub's numbers are little-endian, else 0.
        DcerpcByteOrder: Dcerpc | Smb, EITHER;
        DcerpcType: Dcerpc | Smb, EITHER;
        /// Over UDP, the sequence number.
        DcerpcCallId: Dcerpc | Smb, EITHER;
        DcerpcFragments: Dcerpc | Smb, EITHER;
        /// With the authentication.
        DcerpcStubSize: Dcerpc | Smb, EITHER;
        /// Each interface that a bind offers.
        DcerpcOffer: Dcerpc | Smb, EITHER;
        /// For each offer: two bytes of result, and two of reason.
        DcerpcResult: Dcerpc | Smb, EITHER;
        /// A UUID, over UDP only.
        DcerpcActivity: Dcerpc, EITHER;
    }
}

/// The buffers that rules read.
pub(crate) const BUFFERS: &[Field] =
    &[Field::DcerpcInterface, Field::DcerpcOpnum, Field::DcerpcStubData, Field::DcerpcByteOrder];

fn is_wanted(sink: &impl Sink) -> bool {
    static WAKERS: LazyLock<FieldSet> = LazyLock::new(|| wakers(Protocol::Dcerpc, BUFFERS));
    sink.wanted().fields.overlaps(*WAKERS)
}

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    // Version 5.1 only in a bind and its answer, since SOCKS starts with those bytes too.
    prefix(bytes, &[&[5, 0], &[5, 1, 11], &[5, 1, 12]])?;
    let kind = byte(bytes, 2)?;
    require(kind <= 20)?;
    // The data representation: byte order and character set, then the floating-point format.
    require(byte(bytes, 4)? & 0xee == 0 && byte(bytes, 5)? <= 3)?;
    Ok(match kind {
        // Request, bind and alter-context, and then their answers.
        0 | 11 | 14 => Some(Direction::ToServer),
        2 | 3 | 12 | 13 | 15 => Some(Direction::ToClient),
        _ => None,
    })
}

#[derive(Default)]
pub(crate) struct Stream {
    messages: Messages,
    association: Association,
}

impl Parse for Stream {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        while out.at < bytes.len() {
            if self.association.is_between_pdus(direction) {
                out.sink.frame(out.at);
            }
            let rest = &bytes[out.at..];
            self.association.read(rest, true, out);
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        self.association.gap(missing, &mut Outlet::new(&mut self.messages, direction, sink));
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        self.association.close(&mut Outlet::new(&mut self.messages, direction, sink));
    }

    fn held(&self) -> usize {
        self.association.memory()
    }
}
