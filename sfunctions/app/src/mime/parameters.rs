//! The parameters of a header such as `Content-Disposition`, and the ways to encode a name in one.

use super::transfer::Decoder;
use crate::bytes::{hex_digit, split_before};

/// A longer name loses its middle, since rules look at its ends.
const MAX_NAME: usize = 4096;

pub(crate) fn shorten(mut name: Vec<u8>) -> Vec<u8> {
    if name.len() > MAX_NAME {
        name.drain(MAX_NAME / 2..name.len() - MAX_NAME / 2);
    }
    name
}

pub(crate) fn file_name(disposition: &[u8]) -> Option<Vec<u8>> {
    name_in(disposition, b"filename")
}

/// A parameter that names a file, decoded as a browser or a mail client would.
pub(super) fn name_in(header: &[u8], key: &[u8]) -> Option<Vec<u8>> {
    parameter(header, key).map(|value| shorten(decode_words(&value)))
}

/// As in RFC 2231, `key*` and the sections `key*0`, `key*1*` come before a plain `key`.
pub(super) fn parameter(header: &[u8], key: &[u8]) -> Option<Vec<u8>> {
    let (mut plain, mut sections) = (None, Vec::new());
    for (name, value) in pairs(header) {
        let (name, suffix) = split_before(name, |byte| byte == b'*');
        if !name.eq_ignore_ascii_case(key) {
            continue;
        }
        if suffix.is_empty() {
            plain.get_or_insert(value);
            continue;
        }
        let digits = suffix.iter().filter(|byte| byte.is_ascii_digit()).take(9);
        let number = digits.fold(0, |number, digit| number * 10 + u32::from(digit - b'0'));
        sections
            .push((number, if suffix.ends_with(b"*") { unescape(&value, number) } else { value }));
    }
    sections.sort_by_key(|(number, _)| *number);
    sections.dedup_by_key(|(number, _)| *number);
    let joined: Vec<u8> = sections.into_iter().flat_map(|(_, value)| value).collect();
    if joined.is_empty() { plain } else { Some(joined) }
}

fn pairs(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], Vec<u8>)> {
    std::iter::from_fn(move || {
        loop {
            let (name, tail) = split_before(rest, |byte| byte == b'=' || byte == b';');
            let separator;
            (separator, rest) = tail.split_first()?;
            if *separator == b'=' {
                let name = name.rsplit(|&byte| byte == b':').next().unwrap_or(name);
                return Some((name.trim_ascii(), value(&mut rest)));
            }
        }
    })
}

fn value(rest: &mut &[u8]) -> Vec<u8> {
    let [b'"', quoted @ ..] = rest.trim_ascii_start() else {
        let bare;
        (bare, *rest) = split_before(rest, |byte| byte == b';');
        return bare.trim_ascii().to_vec();
    };
    let mut value = Vec::new();
    *rest = quoted;
    loop {
        match *rest {
            [] | [b'"', ..] => return value,
            // Other backslashes stay: browsers send Windows paths as they are.
            [b'\\', byte @ b'"', tail @ ..] | [byte, tail @ ..] => {
                value.push(*byte);
                *rest = tail;
            }
        }
    }
}

/// Section zero starts with `charset'language'`.
fn unescape(value: &[u8], section: u32) -> Vec<u8> {
    let parts = if section == 0 { 3 } else { 1 };
    let mut rest = value.splitn(parts, |&byte| byte == b'\'').last().unwrap_or(value);
    let mut plain = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        let digit = |at: usize| hex_digit(*rest.get(at).filter(|_| byte == b'%')?);
        match digit(0).zip(digit(1)) {
            Some((high, low)) => {
                plain.push(high << 4 | low);
                rest = &rest[2..];
            }
            None => plain.push(byte),
        }
    }
    plain
}

/// RFC 2047's `=?charset?B?text?=`. The bytes stay in their charset.
fn decode_words(mut rest: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    let mut follows_word = false;
    while let Some(start) = memchr::memmem::find(rest, b"=?") {
        let mut parts = rest[start + 2..].splitn(4, |&byte| byte == b'?').skip(1);
        let (Some([kind]), Some(text), Some([b'=', tail @ ..])) =
            (parts.next(), parts.next(), parts.next())
        else {
            break;
        };
        if !(follows_word && rest[..start].trim_ascii().is_empty()) {
            plain.extend_from_slice(&rest[..start]);
        }
        let is_base64 = kind.eq_ignore_ascii_case(&b'b');
        let mut decoder = if is_base64 { Decoder::base64() } else { Decoder::quoted_printable() };
        let text: Vec<u8> = text.iter().map(|&b| if b == b'_' { b' ' } else { b }).collect();
        decoder.push(&text, &mut plain);
        decoder.finish(&mut plain);
        (rest, follows_word) = (tail, true);
    }
    plain.extend_from_slice(rest);
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_as_its_receiver_reads_it() {
        for (header, name) in [
            ("attachment; filename=a.exe ; size=3", "a.exe"),
            (r#"form-data; name="x;filename=no"; FileName = "C:\a \"b\".exe""#, r#"C:\a "b".exe"#),
            ("attachment; filename=a.txt; filename*=UTF-8'en'%c3%a9%2Eexe", "é.exe"),
            ("attachment; filename*1*=%2ee; filename*0=\"a%41\"; filename*2=xe", "a%41.exe"),
            ("attachment; filename=\"=?utf-8?B?YS5l?= =?utf-8?q?x=65_?=!\"", "a.exe !"),
            ("attachment; filename=\"open", "open"),
        ] {
            assert_eq!(file_name(header.as_bytes()).unwrap(), name.as_bytes(), "{header}");
        }
        assert_eq!(file_name(b"inline; name=filename"), None);
    }

    #[test]
    fn an_overlong_name_keeps_its_ends() {
        let name = file_name(format!("filename=a{}.exe", "-".repeat(9000)).as_bytes()).unwrap();
        assert!(name.len() == MAX_NAME && name.starts_with(b"a-") && name.ends_with(b"-.exe"));
    }
}
