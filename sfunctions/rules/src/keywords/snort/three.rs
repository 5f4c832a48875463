//! Snort 3: every buffer is sticky, and a content carries its own modifiers.

use pass_app::{Body, Field, Protocols};
use pass_decode::Direction;

use crate::draft::Draft;
use crate::header::service;
use crate::keywords::packet::add;
use crate::keywords::{Keyword, content, flag, optional, pcre, valued, windows};
use crate::problem::{Outcome, Shown};
use crate::value::{
    arguments, choose, inclusive_comparison, maybe_quoted, number, quoted, required, split_word,
};
use crate::{Ber, Buffer, Operand, PacketCheck, PacketNumber, Regex, StreamSide, Test, Transform};

macro_rules! http {
    ($names:expr, $field:ident, $suricata:literal) => {
        optional(&$names, "", concat!("`", $suricata, "`."), |draft, value| {
            select_http(draft, Buffer::Field(Field::$field), value, no_part)
        })
    };
}

macro_rules! numeric {
    ($name:literal, $number:ident, $width:ty) => {
        valued(&[$name], "RANGE", "As in Suricata.", |draft, value| {
            let range = inclusive_comparison::<$width>(value, "<=>")?;
            add(draft, PacketCheck::Number(PacketNumber::$number, range))
        })
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["content"],
        "[!]\"TEXT|HEX|\"[, MODIFIER]...",
        "Modifiers: `nocase`, `fast_pattern`, and with a number `offset`, `depth`, `distance`, \
         `within`, `fast_pattern_offset` and `fast_pattern_length`.",
        modified_content,
    ),
    valued(&["pcre"], "[!]\"/PATTERN/FLAGS\"", "No flag names a buffer.", pcre::pcre),
    valued(
        &["regex"],
        "\"/PATTERN/FLAGS\"[, MODIFIER]...",
        "As `pcre`. Modifiers: `nocase`, `dotall`, `multiline`, `relative`, `fast_pattern`.",
        regex,
    ),
    valued(
        &["service"],
        "NAME, ...",
        "On a flow of one of these protocols, the header's ports do not matter.",
        |draft, value| {
            // One that is never detected leaves the ports to decide, as it would in Snort.
            let known = arguments(value).filter_map(|name| service(name).ok());
            draft.rule.header.services = known.fold(draft.rule.header.services, Protocols::union);
            Ok(())
        },
    ),
    valued(&["rem"], "\"TEXT\"", "A remark.", |_, value| quoted(value).map(drop)),
    flag(&["pkt_data", "raw_data"], "The payload.", |draft| select(draft, Buffer::Payload)),
    flag(
        &["js_data"],
        "The [normalised JavaScript](protocols.md#javascript) of the message's files.",
        |draft| select(draft, Buffer::Body(Body::Script)),
    ),
    flag(&["file_data"], "`file.data`.", |draft| select(draft, Buffer::Body(Body::File))),
    optional(
        &["http_uri"],
        "[URI PART]",
        "`http.uri`. In the query, `+` also matches a space.",
        |draft, value| {
            // Only the path and what follows it are in the normalised URI.
            let is_raw = arguments(value).any(|part| matches!(part, "scheme" | "host" | "port"));
            let field = if is_raw { Field::HttpUriRaw } else { Field::HttpUri };
            select_http(draft, Buffer::Field(field), value, uri_part)
        },
    ),
    optional(&["http_raw_uri"], "[URI PART]", "`http.uri.raw`.", |draft, value| {
        select_http(draft, Buffer::Field(Field::HttpUriRaw), value, uri_part)
    }),
    optional(
        &["http_header", "http_raw_header"],
        "[field NAME]",
        "`http.header.raw`, or the value of the first header of that name.",
        |draft, value| select_http(draft, Buffer::Field(Field::HttpHeaderRaw), value, header_value),
    ),
    optional(
        &["http_true_ip"],
        "",
        "The last address in `X-Forwarded-For`, or else in `True-Client-IP`.",
        |draft, value| {
            draft.direct(Direction::ToServer)?;
            select_http(draft, Buffer::Field(Field::HttpHeaderRaw), value, no_part)?;
            extract(draft, TRUE_IP.into())
        },
    ),
    http!(["http_method"], HttpMethod, "http.method"),
    http!(["http_version"], HttpProtocol, "http.protocol"),
    http!(["http_raw_request"], HttpRequestLine, "http.request_line"),
    http!(["http_raw_status"], HttpResponseLine, "http.response_line"),
    http!(["http_stat_code"], HttpStatCode, "http.stat_code"),
    http!(["http_stat_msg"], HttpStatMsg, "http.stat_msg"),
    http!(["http_cookie", "http_raw_cookie"], HttpCookie, "http.cookie"),
    flag(&["http_client_body"], "`http.request_body`.", |draft| {
        select(draft, Buffer::Body(Body::Request))
    }),
    flag(&["http_raw_body"], "The body in the direction that an earlier `flow` names.", raw_body),
    valued(
        &["bufferlen"],
        "RANGE[, relative]",
        "The buffer's length, or what is left of it.",
        length,
    ),
    valued(
        &["ber_data"],
        "TYPE",
        "Moves the cursor into the BER element at it.",
        |draft, value| {
            draft.parts.push(Test::Ber(Ber {
                tag: number(value)?,
                enters: true,
                optional: false,
                relative: true,
            }));
            Ok(())
        },
    ),
    valued(&["ber_skip"], "TYPE[, optional]", "Moves the cursor past it.", |draft, value| {
        let (tag, optional) = with_flag(value, "optional")?;
        draft.parts.push(Test::Ber(Ber {
            tag: number(tag)?,
            enters: false,
            optional,
            relative: true,
        }));
        Ok(())
    }),
    valued(
        &["stream_size"],
        "RANGE[, either|to_server|to_client|both]",
        "How far the TCP sequence numbers have come.",
        stream_size,
    ),
    valued(
        &["dce_iface"],
        "uuid UUID[, version COMPARISON][, any_frag]",
        "As in Suricata.",
        interface,
    ),
    numeric!("dsize", Dsize, u16),
    numeric!("ttl", Ttl, u8),
    numeric!("id", IpId, u16),
    numeric!("seq", TcpSeq, u32),
    numeric!("ack", TcpAck, u32),
    numeric!("window", TcpWindow, u16),
    numeric!("itype", IcmpType, u8),
    numeric!("icode", IcmpCode, u8),
    numeric!("icmp_id", IcmpId, u16),
    numeric!("icmp_seq", IcmpSeq, u16),
];

const TRUE_IP: &str =
    r"\A(?:(?s:.*?)^x-forwarded-for|(?s:.*?)^true-client-ip):(?:[^\r\n]*,)?[ \t]*([^\s,]+)";

/// Splits off the quoted value that an option starts with.
fn modifiers(value: &str) -> Outcome<(&str, impl Iterator<Item = &str>)> {
    let end = value.rfind('"').map_or(value.len(), |quote| quote + 1);
    let (text, rest) = value.split_at(end);
    let mut modifiers = arguments(rest);
    match modifiers.next() {
        Some("") => Ok((text, modifiers)),
        _ => Err(format!("expected \",\" after the closing quote, found {}", Shown(rest))),
    }
}

fn modified_content(draft: &mut Draft, value: &str) -> Outcome {
    let (text, modifiers) = modifiers(value)?;
    draft.parts.push(Test::Content(content::content(text)?));
    for modifier in modifiers {
        match split_word(modifier) {
            ("nocase", "") => draft.parts.last_content()?.nocase = true,
            ("fast_pattern", "") => content::fast_pattern(draft, "")?,
            ("fast_pattern_offset" | "fast_pattern_length", hint) => _ = number::<u16>(hint)?,
            ("offset", value) => content::skip(draft, false, value)?,
            ("distance", value) => content::skip(draft, true, value)?,
            ("depth", value) => content::reach(draft, false, value)?,
            ("within", value) => content::reach(draft, true, value)?,
            _ => return Err(format!("unknown modifier {}", Shown(modifier))),
        }
    }
    Ok(())
}

fn regex(draft: &mut Draft, value: &str) -> Outcome {
    let (text, modifiers) = modifiers(value)?;
    let text = quoted(text)?;
    let delimited = text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    let (pattern, flags) = delimited.unwrap_or((text, ""));
    let (mut regex, mut relative) = (pcre::regex(draft, pattern)?, false);
    for setting in flags.split_inclusive(|_| true).chain(modifiers) {
        match setting {
            "i" | "nocase" => regex.caseless = true,
            "s" | "dotall" => regex.dot_all = true,
            "m" | "multiline" => regex.multiline = true,
            "R" | "relative" => relative = true,
            "fast_pattern" => {}
            _ => return Err(format!("unknown flag or modifier {}", Shown(setting))),
        }
    }
    draft.parts.push(Test::Pcre { regex, relative, negated: false });
    Ok(())
}

fn select(draft: &mut Draft, buffer: Buffer) -> Outcome {
    draft.imply(buffer)?;
    draft.parts.select_from_start(buffer)
}

/// `part` gives the pattern whose capture is the part of the buffer that a setting names.
fn select_http(
    draft: &mut Draft,
    buffer: Buffer,
    settings: &str,
    part: fn(&str) -> Outcome<String>,
) -> Outcome {
    select(draft, buffer)?;
    for setting in arguments(settings) {
        match setting {
            // These say when to look, and the buffers of a message are kept to its end.
            "" | "with_header" | "with_body" | "with_trailer" => {}
            "request" => draft.direct(Direction::ToServer)?,
            _ => extract(draft, part(setting)?)?,
        }
    }
    Ok(())
}

fn extract(draft: &mut Draft, pattern: String) -> Outcome {
    let at = draft.line.position(draft.line.text());
    let regex = Regex { pattern, caseless: true, multiline: true, at, ..Regex::default() };
    draft.parts.transform(Transform::Extract(regex))
}

fn no_part(setting: &str) -> Outcome<String> {
    Err(format!("unknown setting {}", Shown(setting)))
}

fn uri_part(name: &str) -> Outcome<String> {
    const PARTS: &[(&str, &str)] = &[
        ("scheme", r"\A([a-z][a-z0-9+.-]*)://"),
        ("host", r"\A(?:[a-z][a-z0-9+.-]*+://)?+(?:[^/?#@]*@)?+(\[[^\]]*\]|[^/?#:]+)"),
        ("port", r"\A(?:[a-z][a-z0-9+.-]*+://)?+[^/?#]*:(\d+)(?![^/?#])"),
        ("path", r"\A(?:[a-z][a-z0-9+.-]*://[^/?#]*)?+(/[^?#]*)"),
        ("query", r"\A[^?#]*\?([^#]*)"),
        ("fragment", r"#((?s).*)"),
    ];
    choose(name, PARTS).map(String::from)
}

fn header_value(setting: &str) -> Outcome<String> {
    let ("field", name) = split_word(setting) else { return no_part(setting) };
    let name = maybe_quoted(name);
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\') {
        return Err(format!("expected a header's name, found {}", Shown(name)));
    }
    // The value goes on over folded lines, and ends at its last visible byte.
    Ok(format!(
        r"^\Q{name}\E[ \t]*:(?:[ \t]|\r?\n[ \t])*+((?:(?:[ \t]|\r?\n[ \t])*+[^ \t\r\n]++)*+)"
    ))
}

fn raw_body(draft: &mut Draft) -> Outcome {
    match required(draft.rule.flow.direction, "an earlier flow:to_server or flow:to_client")? {
        Direction::ToServer => select(draft, Buffer::Body(Body::Request)),
        Direction::ToClient => {
            draft.imply(Buffer::Field(Field::HttpStatCode))?;
            select(draft, Buffer::Body(Body::File))
        }
    }
}

/// `VALUE` or `VALUE, flag`.
fn with_flag<'a>(text: &'a str, flag: &str) -> Outcome<(&'a str, bool)> {
    match text.split_once(',') {
        Some((value, rest)) => choose(rest.trim(), &[(flag, (value, true))]),
        None => Ok((text, false)),
    }
}

fn length(draft: &mut Draft, value: &str) -> Outcome {
    let (range, relative) = with_flag(value, "relative")?;
    let range = inclusive_comparison::<u32>(range, "<=>")?;
    if !relative {
        draft.parts.push(Test::Size(range));
        return Ok(());
    }
    if range.negated {
        return Err("\"!\" cannot be combined with relative".into());
    }
    // At least `min` bytes are left, and not one more than `max`.
    for (count, negated) in [(Some(range.min), false), (range.max.checked_add(1), true)] {
        if let Some(count) = count.filter(|&count| count > 0) {
            let at = Operand::Number(count as i64 - 1);
            draft.parts.push(Test::IsDataAt { at, relative, negated, from_zero: true });
        }
    }
    Ok(())
}

fn stream_size(draft: &mut Draft, value: &str) -> Outcome {
    const SIDES: &[(&str, StreamSide)] = &[
        ("either", StreamSide::Either),
        ("to_server", StreamSide::Client),
        ("to_client", StreamSide::Server),
        ("both", StreamSide::Both),
    ];
    let (range, side) = value.split_once(',').unwrap_or((value, "either"));
    let size = inclusive_comparison::<u32>(range, "<=>")?;
    add(draft, PacketCheck::StreamSize(choose(side.trim(), SIDES)?, size))
}

fn interface(draft: &mut Draft, value: &str) -> Outcome {
    let (mut uuid, mut rest) = (None, String::new());
    for setting in arguments(value) {
        match split_word(setting) {
            ("uuid", text) => uuid = Some(maybe_quoted(text)),
            ("version", text) | (text @ "any_frag", "") => rest.extend([",", text]),
            _ => {
                return Err(format!(
                    "expected uuid, version or any_frag; found {}",
                    Shown(setting)
                ));
            }
        }
    }
    windows::interface(draft, &format!("{}{rest}", required(uuid, "uuid")?))
}
