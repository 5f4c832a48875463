//! Files as editors and download sites leave them.

use std::io::Write;

use pass_rules::{Problem, Test, read_text};

use crate::{only_problem, only_rule, rule};

fn read(bytes: &[u8]) -> Result<String, Problem> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read_text(file.path())
}

fn read_rule(options: &[u8]) -> String {
    read(&[b"alert tcp any any -> any any (", options, b" sid:1;)"].concat()).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn encodings_line_ends_and_compression_give_one_text() {
    let text = "one\ncafé\n";
    let marked = format!("\u{feff}{text}");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        [gzip(b"one\n"), gzip("café\n".as_bytes())].concat(),
        liblzma::encode_all(marked.as_bytes(), 0).unwrap(),
    ] {
        assert_eq!(read(&bytes).unwrap(), text);
    }
}

#[test]
fn a_latin_1_file_keeps_its_content_bytes_and_reads_well() {
    let loaded = only_rule(&read_rule(
        b"msg:\"caf\xe9 \x80\"; content:\"\xe9\xc3\xa9\"; pcre:\"/\xe9\\\xe9/\";",
    ));
    assert_eq!(loaded.about.msg, "café €");
    assert_eq!(loaded.parts[0].tests[0], rule("content:\"|e9 c3 a9|\";").parts[0].tests[0]);
    let Test::Pcre { regex, .. } = &loaded.parts[0].tests[1] else { panic!() };
    assert_eq!(regex.pattern, r"\xe9\xe9");
}

#[test]
fn private_use_characters_keep_their_bytes_too() {
    let loaded = only_rule(&read_rule("content:\"\u{10ffe9}\";".as_bytes()));
    assert_eq!(loaded.parts, rule("content:\"|f4 8f bf a9|\";").parts);
}

#[test]
fn typographic_quotes_are_recognised_in_windows_1252() {
    assert!(only_problem(&read_rule(b"content:\x93a\x94;")).contains("1:39: “ (U+201C)"));
}

#[test]
fn what_is_not_whole_text_is_refused() {
    let xz = liblzma::encode_all(&b"some rules\n"[..], 0).unwrap();
    for (bytes, reason) in [
        (&gzip(b"some rules\n")[..15], "cannot decompress"),
        (&xz[..xz.len() - 8], "cannot decompress"),
        (&gzip(b"rules/\0\0\0\0"), "not a text file"),
        (b"\xff\xfea\0\0\xd8", "not valid UTF-16"),
        (b"\xff\xfea\0\n\0added\n", "starts as UTF-16 but ends as UTF-8"),
        (b"\xfe\xff\0a\0\nmore\r\n", "starts as UTF-16 but ends as UTF-8"),
        (b"start\na\0\n\0", "partly UTF-16"),
    ] {
        let problem = read(bytes).unwrap_err();
        assert!(problem.message.contains(reason), "{problem}");
    }
}

#[test]
fn a_missing_file_is_named_without_a_position() {
    let problem = read_text("no-such.rules".as_ref()).unwrap_err();
    assert!(problem.to_string().starts_with("no-such.rules: cannot read the file: "));
}
