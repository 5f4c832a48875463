//! HTTP/2's own keywords. Those of HTTP serve both versions.

use pass_app::{Field, big_endian};

use super::buffers::field;
use super::events::IS_THERE;
use super::numbers::compare;
use super::{Keyword, fields, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, unknown};
use crate::value::{comparison, number};
use crate::{Predicate, Test};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["http2.frametype"],
        "NAME|NUMBER",
        "The frame's type, such as `GOAWAY`.",
        |draft, value| match code(value, "frame type", FRAME_TYPES)? {
            0 => fields::add(draft, Field::Http2HasData, IS_THERE),
            kind => compare::<u8>(draft, Field::Http2FrameType, &kind.to_string()),
        },
    ),
    valued(
        &["http2.errorcode"],
        "NAME|NUMBER",
        "Of a GOAWAY or RST_STREAM, such as `NO_ERROR`.",
        |draft, value| {
            compare::<u32>(
                draft,
                Field::Http2ErrorCode,
                &code(value, "error code", ERRORS)?.to_string(),
            )
        },
    ),
    valued(
        &["http2.priority"],
        "COMPARISON",
        "The weight in a PRIORITY or HEADERS.",
        |draft, value| compare::<u8>(draft, Field::Http2Priority, value),
    ),
    valued(&["http2.window"], "COMPARISON", "The increment in a WINDOW_UPDATE.", |draft, value| {
        compare::<u32>(draft, Field::Http2Window, value)
    }),
    valued(
        &["http2.size_update"],
        "COMPARISON",
        "A new size of the header table.",
        |draft, value| compare::<u32>(draft, Field::Http2SizeUpdate, value),
    ),
    valued(
        &["http2.settings"],
        "NAME[COMPARISON]",
        "One setting, as in `SETTINGS_ENABLE_PUSH=0`.",
        setting,
    ),
    field!(Http2HeaderName, ["http2.header_name"], "One header's name. Repeats."),
];

/// Each list is in the order of its numbers.
const FRAME_TYPES: &str =
    "DATA HEADERS PRIORITY RST_STREAM SETTINGS PUSH_PROMISE PING GOAWAY WINDOW_UPDATE CONTINUATION";
const ERRORS: &str = "NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT \
    STREAM_CLOSED FRAME_SIZE_ERROR REFUSED_STREAM CANCEL COMPRESSION_ERROR CONNECT_ERROR \
    ENHANCE_YOUR_CALM INADEQUATE_SECURITY HTTP_1_1_REQUIRED";
const SETTINGS: &str = "0 SETTINGS_HEADER_TABLE_SIZE SETTINGS_ENABLE_PUSH \
    SETTINGS_MAX_CONCURRENT_STREAMS SETTINGS_INITIAL_WINDOW_SIZE SETTINGS_MAX_FRAME_SIZE \
    SETTINGS_MAX_HEADER_LIST_SIZE 7 SETTINGS_ENABLE_CONNECT_PROTOCOL";

/// A name may be written in either case, and without its underscores.
fn code(written: &str, what: &str, names: &str) -> Outcome<u32> {
    if written.starts_with(|first: char| first.is_ascii_digit()) {
        return number(written);
    }
    let bare = |name: &str| name.replace('_', "").to_ascii_uppercase();
    let place = names.split(' ').position(|name| bare(name) == bare(written));
    place.map(|place| place as u32).ok_or_else(|| unknown(what, written, names.split(' ')))
}

fn setting(draft: &mut Draft, value: &str) -> Outcome {
    let (name, rest) = value.split_at(value.find(['=', '<', '>', '!', ' ']).unwrap_or(value.len()));
    let id = u64::from(code(name, "setting", SETTINGS)?);
    let range = if rest.is_empty() { None } else { Some(comparison::<u32>(rest.trim())?) };
    let holds = move |setting: &[u8]| {
        let (own_id, own_value) = setting.split_at(2);
        big_endian(own_id) == id && range.is_none_or(|range| range.holds(big_endian(own_value)))
    };
    fields::add(draft, Field::Http2Setting, Test::Predicate(Predicate::new(value.into(), holds)))
}
