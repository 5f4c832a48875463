//! The transforms that rewrite a buffer before its tests see it.

use pass_native::pcre2::Outcome;
use pass_rules::Transform;
use sha2::Digest;

use super::Machine;
use crate::compile::program::Rewrite;

/// `input` starts at `base` in its buffer. Returns false if there is no result to test.
pub(super) fn apply(
    rewrite: &Rewrite,
    input: &[u8],
    base: i64,
    out: &mut Vec<u8>,
    machine: &mut Machine,
) -> bool {
    let transform = match rewrite {
        Rewrite::Plain(transform) => transform,
        Rewrite::Capture(pattern) | Rewrite::Extract(pattern) => {
            let captured = match machine.search(pattern, input, (0, base > 0, false)) {
                Outcome::Match(_) => machine.first_capture(),
                _ => None,
            };
            // Where its regex does not match, `pcrexform` leaves the buffer as it is.
            let whole = matches!(rewrite, Rewrite::Capture(_)).then_some(0..input.len());
            return captured.or(whole).map(|kept| out.extend_from_slice(&input[kept])).is_some();
        }
    };
    let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0x0b;
    let lines = || input.split_inclusive(|&byte| byte == b'\n');
    match transform {
        Transform::DotPrefix => out.extend(b".".iter().filter(|_| base == 0).chain(input)),
        Transform::StripWhitespace => out.extend(input.iter().filter(|byte| !is_space(byte))),
        Transform::CompressWhitespace => {
            out.extend(input.chunk_by(|a, b| is_space(a) && is_space(b)).map(|run| run[0]));
        }
        Transform::Lowercase => out.extend(input.iter().map(u8::to_ascii_lowercase)),
        Transform::Uppercase => out.extend(input.iter().map(u8::to_ascii_uppercase)),
        Transform::HeaderLowercase => {
            for line in lines() {
                let (name, rest) =
                    line.split_at(line.iter().position(|&b| b == b':').unwrap_or(line.len()));
                out.extend(name.iter().map(u8::to_ascii_lowercase).chain(rest.iter().copied()));
            }
        }
        Transform::StripPseudoHeaders => {
            out.extend(lines().filter(|line| line[0] != b':').flatten())
        }
        Transform::UrlDecode => url_decode(input, out),
        Transform::QuerySpaces => {
            let (path, query) =
                input.split_at(input.iter().position(|&b| b == b'?').unwrap_or(input.len()));
            out.extend_from_slice(path);
            out.extend(query.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }));
        }
        Transform::Xor(key) => {
            let key = key.iter().cycle().skip(base as usize % key.len().max(1));
            out.extend(input.iter().zip(key).map(|(byte, key)| byte ^ key));
        }
        Transform::Md5 | Transform::Sha1 | Transform::Sha256 if base > 0 => return false,
        Transform::Md5 => out.extend(md5::Md5::digest(input)),
        Transform::Sha1 => out.extend(sha1::Sha1::digest(input)),
        Transform::Sha256 => out.extend(sha2::Sha256::digest(input)),
        Transform::Capture(_) | Transform::Extract(_) => {
            unreachable!("it is compiled into a rewrite of its own")
        }
    }
    true
}

fn url_decode(mut input: &[u8], out: &mut Vec<u8>) {
    let digit = |byte: Option<&u8>| char::from(*byte?).to_digit(16);
    while let Some((&first, rest)) = input.split_first() {
        let (byte, more) = match (first, digit(rest.first()).zip(digit(rest.get(1)))) {
            (b'%', Some((high, low))) => ((high << 4 | low) as u8, 2),
            (b'+', _) => (b' ', 0),
            _ => (first, 0),
        };
        out.push(byte);
        input = &rest[more..];
    }
}
