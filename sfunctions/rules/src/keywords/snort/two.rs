//! Snort 2, from which Suricata's language has grown apart in details.

use pass_app::Field;

use crate::draft::Draft;
use crate::keywords::modifiers::move_to;
use crate::keywords::packet::add;
use crate::keywords::{Keyword, content, fields, flag, optional, valued};
use crate::problem::Outcome;
use crate::value::{choose, inclusive_comparison};
use crate::{Buffer, PacketCheck, PacketNumber, Test};

pub(super) const KEYWORDS: &[Keyword] = &[
    optional(
        &["fast_pattern"],
        "[only|OFFSET,LENGTH]",
        "With `only`, the content ignores case.",
        |draft, value| {
            draft.parts.last_content()?.nocase |= value == "only";
            content::fast_pattern(draft, value)
        },
    ),
    flag(&["http_header"], "Moves the last content to `http.header.raw`.", |draft| {
        move_to(draft, Buffer::Field(Field::HttpHeaderRaw))
    }),
    flag(&["http_raw_cookie"], "Moves the last content to `http.cookie`.", |draft| {
        move_to(draft, Buffer::Field(Field::HttpCookie))
    }),
    flag(&["rawbytes"], "Moves the last content to the payload.", |draft| {
        match draft.parts.sticky() {
            Some(_) => move_to(draft, Buffer::Payload),
            None => draft.parts.last_content().map(drop),
        }
    }),
    valued(
        &["urilen"],
        "COMPARISON[, norm|raw]",
        "Of the URI as sent, unless `norm`. A range includes both ends.",
        uri_length,
    ),
    valued(&["dsize"], "COMPARISON", "A range includes both ends.", |draft, value| {
        let size = inclusive_comparison::<u16>(value, "<>")?;
        add(draft, PacketCheck::Number(PacketNumber::Dsize, size))
    }),
    valued(
        &["ttl"],
        "COMPARISON",
        "`3-5` includes both ends, and may lack one.",
        |draft, value| {
            add(
                draft,
                PacketCheck::Number(PacketNumber::Ttl, inclusive_comparison::<u8>(value, "-")?),
            )
        },
    ),
];

fn uri_length(draft: &mut Draft, value: &str) -> Outcome {
    let (length, form) = value.split_once(',').unwrap_or((value, "raw"));
    let field = choose(form.trim(), &[("norm", Field::HttpUri), ("raw", Field::HttpUriRaw)])?;
    fields::add(draft, field, Test::Size(inclusive_comparison::<u32>(length, "<>")?))
}
