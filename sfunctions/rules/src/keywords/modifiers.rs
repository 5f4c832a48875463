//! The older way to name a buffer: after the content that is sought in it.

use pass_app::{Body, Field};

use super::content::content;
use super::{Keyword, flag, valued};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::{Buffer, Test};

macro_rules! modifier {
    ($name:literal, $field:ident, $sticky:literal) => {
        flag(&[$name], concat!("Moves the last content to `", $sticky, "`."), |draft| {
            move_to(draft, Buffer::Field(Field::$field))
        })
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    modifier!("http_method", HttpMethod, "http.method"),
    modifier!("http_uri", HttpUri, "http.uri"),
    modifier!("http_raw_uri", HttpUriRaw, "http.uri.raw"),
    modifier!("http_header", HttpHeader, "http.header"),
    modifier!("http_raw_header", HttpHeaderRaw, "http.header.raw"),
    modifier!("http_host", HttpHost, "http.host"),
    modifier!("http_raw_host", HttpHostRaw, "http.host.raw"),
    modifier!("http_user_agent", HttpUserAgent, "http.user_agent"),
    modifier!("http_cookie", HttpCookie, "http.cookie"),
    modifier!("http_stat_code", HttpStatCode, "http.stat_code"),
    modifier!("http_stat_msg", HttpStatMsg, "http.stat_msg"),
    flag(&["http_client_body"], "Moves the last content to `http.request_body`.", |draft| {
        move_to(draft, Buffer::Body(Body::Request))
    }),
    flag(&["http_server_body"], "Moves the last content to `http.response_body`.", |draft| {
        move_to(draft, Buffer::Body(Body::File))?;
        draft.imply(Buffer::Field(Field::HttpStatCode))
    }),
    valued(
        &["uricontent"],
        "[!]\"TEXT|HEX|\"",
        "`content` and `http_uri` in one.",
        |draft, value| {
            draft.parts.push(Test::Content(content(value)?));
            move_to(draft, Buffer::Field(Field::HttpUri))
        },
    ),
];

pub(super) fn move_to(draft: &mut Draft, buffer: Buffer) -> Outcome {
    draft.parts.move_content(buffer, draft.dialect)?;
    draft.imply(buffer)
}
