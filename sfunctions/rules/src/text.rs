//! Reads the files that people type, whichever editor saved them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::read::MultiGzDecoder;
use liblzma::read::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};
use pass_datasets::{STRAY_BYTES, stray_byte};

use crate::problem::Outcome;
use crate::{Position, Problem};

/// The most that a file may hold, before and after decompression.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// Reads a text file, plain or compressed with gzip or xz, and ends its lines with `\n`.
///
/// Bytes that are not UTF-8 become private-use characters, so that `content` and datasets get
/// them back while `msg` reads them as Windows-1252.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    read_within(path, MAX_FILE_BYTES).map_err(|message| problem(&path.to_string_lossy(), message))
}

/// Like [`read_text`], for a file that somebody else has read.
pub fn text_of(name: &str, bytes: Vec<u8>) -> Result<String, Problem> {
    unpack(bytes, MAX_FILE_BYTES).map_err(|message| problem(name, message))
}

fn problem(file: &str, message: String) -> Problem {
    Problem { file: file.into(), at: Position::default(), sid: None, message }
}

fn read_within(path: &Path, limit: usize) -> Outcome<String> {
    let bytes = File::open(path)
        .and_then(|file| read_all(file, limit))
        .map_err(|error| format!("cannot read the file: {error}"))?;
    unpack(bytes, limit)
}

fn unpack(bytes: Vec<u8>, limit: usize) -> Outcome<String> {
    let bytes =
        decompress(bytes, limit).map_err(|error| format!("cannot decompress the file: {error}"))?;
    let text = decode(bytes)?;
    if text.contains('\0') {
        let cure =
            "if it is an archive, unpack it; if it is UTF-32 or partly UTF-16, save it as UTF-8";
        return Err(format!("this is not a text file ({cure})"));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

fn read_all(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it holds more than {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

fn decompress(bytes: Vec<u8>, limit: usize) -> io::Result<Vec<u8>> {
    match bytes[..] {
        [0x1f, 0x8b, ..] => read_all(MultiGzDecoder::new(&bytes[..]), limit),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            let stream = Stream::new_stream_decoder(MAX_FILE_BYTES as u64, CONCATENATED)?;
            read_all(XzDecoder::new_stream(&bytes[..], stream), limit)
        }
        _ => Ok(bytes),
    }
}

fn decode(mut bytes: Vec<u8>) -> Outcome<String> {
    let utf16 = |encoding: &'static Encoding, bytes: &[u8]| {
        // What `echo … >>` has added would pass for CJK letters, and a rule or a value be lost.
        if matches!(bytes, [.., b' '..=b'~', b' '..=b'~' | b'\r', b'\n']) {
            return Err("the file starts as UTF-16 but ends as UTF-8; save all of it as UTF-8");
        }
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
        text.map(Cow::into_owned).ok_or("the file starts as UTF-16 but is not valid UTF-16")
    };
    match bytes[..] {
        [0xff, 0xfe, ..] => bytes = utf16(UTF_16LE, &bytes[2..])?.into(),
        [0xfe, 0xff, ..] => bytes = utf16(UTF_16BE, &bytes[2..])?.into(),
        [1..=127, 0, 1..=127, 0, ..] => bytes = utf16(UTF_16LE, &bytes)?.into(),
        [0, 1..=127, 0, 1..=127, ..] => bytes = utf16(UTF_16BE, &bytes)?.into(),
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    // Only characters that start with 0xf4 can be mistaken for stray bytes.
    if memchr::memchr(0xf4, &bytes).is_some() {
        return Ok(keep_stray_bytes(&bytes));
    }
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| keep_stray_bytes(error.as_bytes())))
}

fn keep_stray_bytes(bytes: &[u8]) -> String {
    let carry = |byte: &u8| char::from_u32(STRAY_BYTES + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match stray_byte(c) {
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(carry)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(carry));
    }
    text
}

/// `text` for people to read: its stray bytes are taken as Windows-1252.
pub(crate) fn readable(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match stray_byte(c) {
            Some(byte) => shown.push_str(&WINDOWS_1252.decode_without_bom_handling(&[byte]).0),
            None => shown.push(c),
        }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_size_limit_holds_before_and_after_decompression() {
        let large = vec![b'#'; (1 << 20) + 1];
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&large).unwrap();
        for bytes in [gzip.finish().unwrap(), large] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, bytes).unwrap();
            assert!(read_within(file.path(), 1 << 20).unwrap_err().ends_with("more than 1 MiB"));
            assert!(read_within(file.path(), 2 << 20).is_ok());
        }
    }
}
