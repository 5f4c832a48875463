//! The frames and events of single records.

use super::{ALERT, CHANGE_CIPHER_SPEC, HEARTBEAT};
use crate::{Field, Sink};

const HEADER: u64 = 5;
/// RFC 5246, section 6.2.3.
const LONGEST: u64 = (1 << 14) + 2048;
/// Of a heartbeat. RFC 6520, section 4.
const LEAST_PADDING: u64 = 16;

/// Of a record whose header ends at `at`.
pub(super) fn announce(kind: u8, len: u64, at: usize, sink: &mut impl Sink) {
    let (start, body) = (at as isize - HEADER as isize, at as isize);
    sink.begin_frame(Field::TlsPdu, start, HEADER + len);
    sink.begin_frame(Field::TlsHeaderFrame, start, HEADER);
    sink.begin_frame(Field::TlsDataFrame, body, len);
    match kind {
        ALERT => sink.begin_frame(Field::TlsAlertFrame, body, len),
        HEARTBEAT => {
            sink.begin_frame(Field::TlsHeartbeatFrame, body, len);
            sink.event(Field::TlsHeartbeat, at);
        }
        _ => {}
    }
    if len > LONGEST {
        sink.event(Field::TlsInvalidRecordLength, at);
    }
}

/// Why five bytes that should be a header are none.
pub(super) fn fault([kind, ..]: [u8; 5]) -> Field {
    match kind {
        CHANGE_CIPHER_SPEC..=HEARTBEAT => Field::TlsInvalidRecordVersion,
        _ => Field::TlsInvalidRecordType,
    }
}

/// What is wrong with a plain heartbeat of `len` bytes that starts so.
pub(super) fn heartbeat_fault([kind, high, low]: [u8; 3], len: u64) -> Option<Field> {
    let claimed = 3 + u64::from(u16::from_be_bytes([high, low]));
    match kind {
        1 | 2 if claimed > len => Some(Field::TlsOverflowHeartbeat),
        1 | 2 if claimed + LEAST_PADDING <= len => None,
        _ => Some(Field::TlsInvalidHeartbeat),
    }
}
