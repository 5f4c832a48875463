//! The lines of a file and their cells, as feeds publish them and as spreadsheets save them.

use crate::Fault;

const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// A byte that is not UTF-8 travels in a file's text as this private-use character plus its value.
pub const STRAY_BYTES: u32 = 0x10_ff00;

/// The byte that `c` stands for, if it is the stand-in of one that was not UTF-8.
pub fn stray_byte(c: char) -> Option<u8> {
    (c as u32 >= STRAY_BYTES + 0x80).then_some(c as u8)
}

/// The bytes that the file had.
pub(crate) fn bytes_of(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stray_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// Gives `take` each line that is not blank and no comment.
pub(crate) fn each_line(
    text: &str,
    mut take: impl FnMut(&str) -> Result<(), String>,
) -> Result<(), Fault> {
    // Files that were concatenated bring their byte order marks along.
    let lines = (1..).zip(text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()));
    let mut lines = lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#'));
    lines.try_for_each(|(line, text)| take(text).map_err(|message| Fault { line, message }))
}

/// Without quotes, the empty ones at the end, or a remark. A row of none says nothing.
pub(crate) fn cells(line: &str) -> impl Iterator<Item = &str> {
    // Within a row a semicolon parts cells, so it starts a remark only after a blank.
    let is_remark = |&(at, mark): &(usize, &str)| {
        mark == "#" || at == 0 || line[..at].ends_with(char::is_whitespace)
    };
    let end = line.match_indices(['#', ';']).find(is_remark).map_or(line.len(), |(at, _)| at);
    let row = line[..end].trim_end_matches(|c| SEPARATORS.contains(&c) || c == ' ' || c == '"');
    row.split_terminator(SEPARATORS).map(|cell| cell.trim().trim_matches('"'))
}

/// A whole number, which a spreadsheet may write as `200.0` or `2E+02`.
pub(crate) fn whole<T: TryFrom<u64>>(cell: &str) -> Option<T> {
    let number = cell.parse::<f64>().ok().filter(|it| *it >= 0.0 && it.fract() == 0.0)?;
    T::try_from(number as u64).ok()
}
