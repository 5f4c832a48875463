//! One direction's half of a call, put together from its fragments.

use crate::bytes::append_up_to;
use crate::outlet::Outlet;
use crate::{Field, Sink, Skip};

pub(super) const REQUEST: u8 = 0;
pub(super) const RESPONSE: u8 = 2;
/// Windows takes no larger request by default.
pub(super) const MOST_STUB: usize = 4 << 20;
/// Calls of one direction whose fragments may interleave.
pub(super) const MOST_UNFINISHED: usize = 16;
pub(super) const MOST_UNANSWERED: usize = 256;

/// As [`Field::DcerpcInterface`] holds it.
pub(super) type Interface = [u8; 20];

/// The low half of `version` is the major one.
pub(super) fn interface(uuid: [u8; 16], version: u64) -> Interface {
    let mut interface = [0; 20];
    interface[..16].copy_from_slice(&uuid);
    interface[16..].copy_from_slice(&(version as u32).rotate_left(16).to_be_bytes());
    interface
}

pub(super) struct Call {
    pub kind: u8,
    pub id: u64,
    is_little: bool,
    fragments: u64,
    size: u64,
    pub stub: Vec<u8>,
}

impl Call {
    pub fn new(kind: u8, id: u64, is_little: bool) -> Self {
        Self { kind, id, is_little, fragments: 0, size: 0, stub: Vec::new() }
    }

    /// `size` counts the authentication too.
    pub fn add(&mut self, stub: &[u8], size: usize, out: &mut Outlet<impl Sink>) {
        self.fragments += 1;
        self.size += size as u64;
        if out.wants(Field::DcerpcStubData) {
            let cut = append_up_to(&mut self.stub, stub, MOST_STUB);
            out.sink.skipped(Skip::DcerpcStub, cut as u64);
        }
    }

    pub fn give(&self, out: &mut Outlet<impl Sink>) {
        out.number(Field::DcerpcType, self.kind.into());
        out.number(Field::DcerpcCallId, self.id);
        out.number(Field::DcerpcFragments, self.fragments);
        out.number(Field::DcerpcStubSize, self.size);
        out.number(Field::DcerpcByteOrder, self.is_little.into());
        out.give(Field::DcerpcStubData, &self.stub);
    }
}
