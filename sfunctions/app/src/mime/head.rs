//! What the headers of a mail, or of one of its parts, say.

use super::parameters::{file_name, name_in, parameter};
use super::transfer::Decoder;
use crate::bytes::{split_before, starts_caseless};
use crate::fields::*;
use crate::parser::offer;
use crate::{Field, Sink, Skip};

pub(crate) const HEADER_FIELDS: [(&str, Field); 8] = [
    ("from", EmailFrom),
    ("to", EmailTo),
    ("cc", EmailCc),
    ("subject", EmailSubject),
    ("date", EmailDate),
    ("message-id", EmailMessageId),
    ("x-mailer", EmailMailer),
    ("received", EmailReceived),
];
/// A mail gives this many bytes to those fields.
const MOST_FIELD_BYTES: usize = 256 << 10;

// Beyond these, Suricata's rules expect an event.
const LONG_NAME: usize = 75;
const LONG_VALUE: usize = 2000;
const LONG_BOUNDARY: usize = 70;
const LONG_FILE_NAME: usize = 255;

pub(super) enum Kind {
    /// With its boundary.
    Multipart(Vec<u8>),
    /// A mail within the mail.
    Mail,
    File(Vec<u8>, Option<Decoder>),
    Text,
}

/// Of a repeated header, the first counts.
#[derive(Default)]
pub(super) struct Head {
    content_type: Option<Vec<u8>>,
    disposition: Option<Vec<u8>>,
    encoding: Option<Option<Decoder>>,
    field_bytes: usize,
}

impl Head {
    /// `header` is unfolded. Only the outermost head gives fields.
    pub fn add(&mut self, header: &[u8], is_outermost: bool, at: usize, sink: &mut impl Sink) {
        let (name, [_, value @ ..]) = split_before(header, |byte| byte == b':') else {
            return sink.event(MimeMalformed, at);
        };
        let (name, value) = (name.trim_ascii(), value.trim_ascii());
        let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        if name.len() > LONG_NAME {
            sink.event(MimeLongHeaderName, at);
        }
        if value.len() > LONG_VALUE {
            sink.event(MimeLongHeaderValue, at);
        }
        if is("content-type") {
            self.content_type.get_or_insert_with(|| value.to_vec());
        } else if is("content-disposition") {
            self.disposition.get_or_insert_with(|| value.to_vec());
        } else if is("content-transfer-encoding") {
            self.encoding.get_or_insert(decoder(value));
        } else if is_outermost
            && let Some(&(_, field)) = HEADER_FIELDS.iter().find(|(name, _)| is(name))
        {
            self.field_bytes = self.field_bytes.saturating_add(header.len());
            match self.field_bytes {
                ..=MOST_FIELD_BYTES => offer(sink, field, value),
                _ => sink.skipped(Skip::MailHead, header.len() as u64),
            }
        }
    }

    pub fn held(&self) -> usize {
        self.content_type.iter().chain(&self.disposition).map(Vec::len).sum()
    }

    /// Whatever has a name, is attached, or is no text, is a file.
    pub fn kind(self, at: usize, sink: &mut impl Sink) -> Kind {
        let content_type = self.content_type.unwrap_or_else(|| b"text/plain".into());
        let (disposition, decoder) =
            (self.disposition.unwrap_or_default(), self.encoding.flatten());
        let is = |kind: &[u8]| starts_caseless(&content_type, kind);
        if is(b"multipart/") {
            match parameter(&content_type, b"boundary").map(|it| it.trim_ascii_end().to_vec()) {
                Some(boundary) if !boundary.is_empty() => {
                    if boundary.len() > LONG_BOUNDARY {
                        sink.event(MimeLongBoundary, at);
                    }
                    return Kind::Multipart(boundary);
                }
                _ => sink.event(MimeMalformed, at),
            }
        }
        if (is(b"message/rfc822") || is(b"message/global")) && decoder.is_none() {
            return Kind::Mail;
        }
        let name = file_name(&disposition).or_else(|| name_in(&content_type, b"name"));
        if name.as_ref().is_some_and(|name| name.len() > LONG_FILE_NAME) {
            sink.event(MimeLongFileName, at);
        }
        match name {
            None if is(b"text/") && !starts_caseless(&disposition, b"attachment") => Kind::Text,
            name => Kind::File(name.unwrap_or_default(), decoder),
        }
    }
}

fn decoder(encoding: &[u8]) -> Option<Decoder> {
    let encoding = encoding.strip_prefix(b"\"").unwrap_or(encoding);
    let base64 = starts_caseless(encoding, b"base64").then(Decoder::base64);
    base64
        .or_else(|| starts_caseless(encoding, b"quoted-printable").then(Decoder::quoted_printable))
}
