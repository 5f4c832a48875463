//! `struct pass_job` and its fields.

use std::ffi::{CString, c_char};
use std::net::{IpAddr, SocketAddr};
use std::time::UNIX_EPOCH;

use pass_sdk::{Direction, Job, Kind};

pub const KINDS: [(u32, Kind); 4] =
    [(1, Kind::Stream), (2, Kind::Datagram), (4, Kind::Message), (8, Kind::Body)];
const NONE: u64 = u64::MAX;

#[repr(C)]
pub struct CJob {
    bytes: *const u8,
    length: usize,
    fresh: usize,
    offset: u64,
    origin: u64,
    time: u64,
    flow: u64,
    transaction: u64,
    tenant: u32,
    generation: u32,
    kind: u32,
    source: [u8; 16],
    destination: [u8; 16],
    source_port: u16,
    destination_port: u16,
    protocol: u8,
    is_ipv6: bool,
    is_to_client: bool,
    is_closed: bool,
    is_inline: bool,
    /// Past the end of what C knows.
    fields: Vec<CField>,
}

#[repr(C)]
pub struct CField {
    name: *const c_char,
    value: *const u8,
    length: usize,
    is_fresh: bool,
}

impl CJob {
    /// It points into both arguments.
    pub fn new(job: &Job, names: &[CString]) -> Self {
        let fields = job.fields().iter().filter_map(|field| {
            let name = names.iter().find(|name| name.as_bytes() == field.name.as_bytes())?.as_ptr();
            let (value, length) = (field.value.as_ptr(), field.value.len());
            Some(CField { name, value, length, is_fresh: field.is_fresh })
        });
        Self {
            bytes: job.bytes().as_ptr(),
            length: job.bytes().len(),
            fresh: job.fresh(),
            offset: job.offset(),
            origin: job.origin(),
            time: job.time().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as u64),
            flow: job.flow().unwrap_or(NONE),
            transaction: job.transaction().unwrap_or(NONE),
            tenant: job.tenant().id,
            generation: job.tenant().generation,
            kind: KINDS.iter().find(|(_, kind)| *kind == job.kind()).map_or(0, |(bit, _)| *bit),
            source: octets(job.source()),
            destination: octets(job.destination()),
            source_port: job.source().port(),
            destination_port: job.destination().port(),
            protocol: job.protocol(),
            is_ipv6: job.source().is_ipv6(),
            is_to_client: job.direction() == Direction::ToClient,
            is_closed: job.is_closed(),
            is_inline: job.is_inline(),
            fields: fields.collect(),
        }
    }
}

fn octets(end: SocketAddr) -> [u8; 16] {
    match end.ip() {
        IpAddr::V4(address) => (u128::from(address.to_bits()) << 96).to_be_bytes(),
        IpAddr::V6(address) => address.octets(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn pass_job_field(job: &CJob, index: usize) -> Option<&CField> {
    job.fields.get(index)
}
