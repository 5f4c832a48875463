//! Finds the uploaded files in a multipart body.

use super::head::is_blank;
use crate::bytes::{
    append_up_to, chomp, find_caseless, split_before, starts_caseless, until_newline,
};
use crate::detect::{Miss, prefix_by};
use crate::mime::file_name;
use crate::search::{Marker, search};

/// RFC 2046 allows 70.
const MAX_BOUNDARY: usize = 256;
const MAX_LINE: usize = 8 << 10;

/// CR, LF, two dashes and the boundary. The CR is optional.
struct Delimiter(Vec<u8>);

impl Marker for Delimiter {
    fn candidate(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memchr2(b'\r', b'\n', bytes)
    }

    fn test(&self, bytes: &[u8]) -> Result<usize, Miss> {
        prefix_by(bytes, &[&self.0, &self.0[1..]], u8::eq)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The rest of the delimiter's line.
    Delimiter,
    Headers,
    Data,
}

pub(super) enum Upload<'a> {
    Begin {
        name: &'a [u8],
    },
    /// Bytes before any delimiter. They are a file, or a false content type would hide an upload.
    BeginPreamble,
    Bytes(&'a [u8]),
    End,
    /// So many bytes of a part's headers are left out.
    Overlong(usize),
}

pub(super) struct Multipart {
    delimiter: Delimiter,
    state: State,
    is_file: bool,
    /// No delimiter has come.
    pub is_preamble: bool,
    /// `held` starts with a line feed that was made up.
    has_lead: bool,
    /// The part's `Content-Disposition`, unfolded, and whether the last line was of it.
    disposition: (Vec<u8>, bool),
    /// A header line, or what may be the start of a delimiter.
    held: Vec<u8>,
    /// The header line is longer than `held`.
    is_cut: bool,
}

pub(super) fn boundary_in(content_type: &[u8]) -> Option<&[u8]> {
    const KEY: &[u8] = b"boundary=";
    let boundary = match &content_type[find_caseless(content_type, KEY)? + KEY.len()..] {
        [b'"', quoted @ ..] => split_before(quoted, |byte| byte == b'"').0,
        bare => split_before(bare, |byte| byte == b';' || byte == b',').0.trim_ascii(),
    };
    (!boundary.is_empty()).then_some(boundary)
}

impl Multipart {
    /// None if the boundary is too long.
    pub fn new(boundary: &[u8]) -> Option<Self> {
        (boundary.len() <= MAX_BOUNDARY).then(|| Self {
            delimiter: Delimiter([b"\r\n--", boundary].concat()),
            state: State::Data,
            is_file: false,
            is_preamble: true,
            has_lead: true,
            disposition: Default::default(),
            // The first delimiter needs no line end before it.
            held: vec![b'\n'],
            is_cut: false,
        })
    }

    /// Tells `out` of the files in `input`, each time with the offset that it has read up to.
    pub fn push(&mut self, input: &[u8], mut out: impl FnMut(Upload, usize)) {
        let mut at = 0;
        while at < input.len() {
            if self.state != State::Data {
                let (piece, whole) = until_newline(&input[at..]);
                let mut lost = append_up_to(&mut self.held, piece, MAX_LINE);
                self.is_cut |= lost > 0;
                at += piece.len() + usize::from(whole);
                if whole {
                    lost += self.end_line();
                    if self.is_in_file() {
                        let name = file_name(&self.disposition.0).unwrap_or_default();
                        out(Upload::Begin { name: &name }, at);
                    }
                }
                if lost > 0 {
                    out(Upload::Overlong(lost), at);
                }
                continue;
            }
            let found = search(&self.delimiter, &mut self.held, &input[at..], |bytes, end| {
                let bytes = &bytes[usize::from(std::mem::take(&mut self.has_lead))..];
                if bytes.is_empty() {
                    return;
                }
                if self.is_preamble && !std::mem::replace(&mut self.is_file, true) {
                    out(Upload::BeginPreamble, at + end);
                }
                if self.is_file {
                    out(Upload::Bytes(bytes), at + end);
                }
            });
            let Some(end) = found else { return };
            at += end;
            if std::mem::take(&mut self.is_file) {
                out(Upload::End, at);
            }
            self.held.clear();
            self.disposition.0.clear();
            (self.state, self.is_preamble, self.has_lead) = (State::Delimiter, false, false);
        }
    }

    /// Returns how many bytes the unfolded disposition has no room for.
    fn end_line(&mut self) -> usize {
        self.held.push(b'\n');
        let line = &self.held[..];
        let folded = matches!(line, [b' ' | b'\t', ..]);
        let is_disposition = starts_caseless(line, b"content-disposition");
        // What was cut off may have named a file, and padding must not hide one.
        let is_cut = std::mem::take(&mut self.is_cut);
        self.is_file |= (folded || is_disposition) && (is_cut || names_a_file(line));
        let (disposition, continues) = &mut self.disposition;
        *continues = is_disposition || (folded && *continues);
        let lost = if *continues { append_up_to(disposition, chomp(line), MAX_LINE) } else { 0 };
        let ends_headers = self.state == State::Headers && is_blank(line);
        self.state = if ends_headers { State::Data } else { State::Headers };
        self.held.clear();
        lost
    }

    pub fn is_in_file(&self) -> bool {
        self.state == State::Data && self.is_file
    }

    /// The end of a file, held back in case it began a delimiter that has not come.
    pub fn flush(&mut self, out: impl FnOnce(&[u8])) {
        if self.is_in_file() && !self.held.is_empty() {
            out(&self.held);
        }
        self.held.clear();
        self.has_lead = false;
    }
}

fn names_a_file(disposition: &[u8]) -> bool {
    disposition.split(|&byte| byte == b';').any(|parameter| {
        let name = split_before(parameter, |byte| byte == b'=' || byte == b'*').0;
        name.trim_ascii().eq_ignore_ascii_case(b"filename")
    })
}
