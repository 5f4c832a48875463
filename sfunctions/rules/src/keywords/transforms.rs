//! Transforms change a sticky buffer for the tests after them.

use super::content::push_hex;
use super::pcre::regex;
use super::{Keyword, flag, valued};
use crate::Transform;
use crate::value::{maybe_quoted, quoted};

macro_rules! transform {
    ($name:literal, $transform:ident, $help:literal) => {
        flag(&[$name], $help, |draft| draft.parts.transform(Transform::$transform))
    };
}

pub(super) const KEYWORDS: &[Keyword] = &[
    transform!("dotprefix", DotPrefix, "Puts a `.` in front."),
    transform!("strip_whitespace", StripWhitespace, "Removes white space."),
    transform!("compress_whitespace", CompressWhitespace, "Keeps the first of each run of it."),
    transform!("to_lowercase", Lowercase, "Lowers ASCII letters."),
    transform!("to_uppercase", Uppercase, "Raises ASCII letters."),
    transform!("header_lowercase", HeaderLowercase, "Lowers the names of headers."),
    transform!("strip_pseudo_headers", StripPseudoHeaders, "Removes lines that start with `:`."),
    transform!("url_decode", UrlDecode, "Decodes `%HH` and `+`."),
    transform!("to_md5", Md5, "The MD5 digest, in raw bytes."),
    transform!("to_sha1", Sha1, "The SHA-1 digest, in raw bytes."),
    transform!("to_sha256", Sha256, "The SHA-256 digest, in raw bytes."),
    valued(&["xor"], "\"HEX\"", "Applies a repeating key.", |draft, value| {
        let mut key = Vec::new();
        push_hex(maybe_quoted(value), &mut key)?;
        if key.is_empty() {
            return Err("the key is empty".into());
        }
        draft.parts.transform(Transform::Xor(key))
    }),
    valued(&["pcrexform"], "\"PATTERN\"", "Keeps the pattern's first capture.", |draft, value| {
        let regex = regex(draft, quoted(value)?)?;
        draft.parts.transform(Transform::Capture(regex))
    }),
];
