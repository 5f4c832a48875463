//! An index of a header block that copies none of it.

use pass_decode::Direction;
use smallvec::SmallVec;

use crate::bytes::chomp;

/// A repeat of an unknown header is looked for only among this many, which keeps the time linear.
const MAX_COMPARED: usize = 128;

macro_rules! known {
    ($($header:ident = $name:literal,)+) => {
        /// The headers that have a buffer of their own or describe the body.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Known {
            $($header,)+
        }

        impl Known {
            const COUNT: usize = [$($name),+].len();

            pub fn of(name: &[u8]) -> Option<Self> {
                $(if name.eq_ignore_ascii_case($name.as_bytes()) {
                    return Some(Self::$header);
                })+
                None
            }
        }
    };
}

known! {
    Accept = "accept",
    AcceptEncoding = "accept-encoding",
    AcceptLanguage = "accept-language",
    Connection = "connection",
    ContentDisposition = "content-disposition",
    ContentEncoding = "content-encoding",
    ContentLength = "content-length",
    ContentRange = "content-range",
    ContentType = "content-type",
    Cookie = "cookie",
    Host = "host",
    Location = "location",
    Referer = "referer",
    Server = "server",
    SetCookie = "set-cookie",
    TransferEncoding = "transfer-encoding",
    UserAgent = "user-agent",
}

fn trim_start(mut bytes: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = bytes {
        bytes = rest;
    }
    bytes
}

fn trim_end(mut bytes: &[u8]) -> &[u8] {
    while let [rest @ .., b' ' | b'\t' | b'\r' | b'\n'] = bytes {
        bytes = rest;
    }
    bytes
}

/// A line with no colon, or in a request with a NUL before it, is the value of a nameless header.
pub(super) fn split_header(line: &[u8], request: bool) -> (&[u8], &[u8]) {
    let (name, value) = match line.iter().position(|&byte| byte == b':' || request && byte == 0) {
        Some(colon) if line[colon] == b':' => (&line[..colon], &line[colon + 1..]),
        _ => (&line[..0], line),
    };
    (trim_end(trim_start(name)), trim_end(trim_start(value)))
}

pub(crate) struct Header<'a> {
    pub name: &'a [u8],
    pub known: Option<Known>,
    /// With its inner line ends, if it is `folded`.
    value: &'a [u8],
    folded: bool,
    is_repeat: bool,
    /// The index of the next header of this name, or zero.
    next: u32,
    /// In the first header of a name, the index of the last.
    last: u32,
}

#[derive(Default)]
pub(crate) struct Headers<'a> {
    all: SmallVec<[Header<'a>; 48]>,
    known: [Option<u32>; Known::COUNT],
    /// A bit for each length of name seen: most new names need no comparison.
    lengths: u64,
}

impl<'a> Headers<'a> {
    /// Indexes the whole lines of `block`.
    pub fn read(&mut self, direction: Direction, block: &'a [u8]) {
        let request = direction == Direction::ToServer;
        let mut ends = memchr::memchr_iter(b'\n', block);
        let mut start = 0;
        while let Some(mut end) = ends.next() {
            let mut folded = false;
            while matches!(block.get(end + 1), Some(b' ' | b'\t' | 0))
                && let Some(next) = ends.next()
            {
                (end, folded) = (next, true);
            }
            let line = chomp(&block[start..end]);
            start = end + 1;
            if request || folded || memchr::memchr(b'\r', line).is_none() {
                self.push(line, folded, request);
            } else {
                // Browsers end a line at a lone carriage return too.
                line.split(|&byte| byte == b'\r').for_each(|line| self.push(line, false, false));
            }
        }
    }

    fn push(&mut self, line: &'a [u8], folded: bool, request: bool) {
        if line.is_empty() {
            return;
        }
        let (name, value) = split_header(line, request);
        let known = Known::of(name);
        let index = self.all.len() as u32;
        let first = match known {
            Some(known) => *self.known[known as usize].get_or_insert(index),
            None => self.find_unknown(name).unwrap_or(index),
        };
        let is_repeat = first != index;
        // Of several lengths, the first counts and the rest vanish.
        if is_repeat && known != Some(Known::ContentLength) {
            let last = std::mem::replace(&mut self.all[first as usize].last, index);
            self.all[last as usize].next = index;
        }
        self.all.push(Header { name, known, value, folded, is_repeat, next: 0, last: index });
    }

    fn find_unknown(&mut self, name: &[u8]) -> Option<u32> {
        let bit = 1 << (name.len() % 64);
        let seen = self.lengths & bit != 0;
        self.lengths |= bit;
        let mut earlier = self.all.iter().take(if seen { MAX_COMPARED } else { 0 });
        earlier.position(|header| header.name.eq_ignore_ascii_case(name)).map(|index| index as u32)
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The first header of each name, in order.
    pub fn distinct(&self) -> impl Iterator<Item = &Header<'a>> {
        self.all.iter().filter(|header| !header.is_repeat)
    }

    /// The value of each header of this name, as it was sent.
    pub fn each(&self, known: Known) -> impl Iterator<Item = &'a [u8]> {
        self.all.iter().filter(move |header| header.known == Some(known)).map(|header| header.value)
    }

    /// The value of the first header of any name, as it was sent.
    pub fn find(&self, name: &[u8]) -> Option<&'a [u8]> {
        self.all.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|it| it.value)
    }

    /// A header's value, as [`Self::write_value`] gives it. Overwrites `scratch` if it needs to.
    pub fn get<'s>(&'s self, known: Known, scratch: &'s mut Vec<u8>) -> Option<&'s [u8]> {
        let header = &self.all[self.known[known as usize]? as usize];
        if !header.folded && header.next == 0 {
            return Some(header.value);
        }
        scratch.clear();
        self.write_value(header, scratch);
        Some(scratch)
    }

    /// Appends the value unfolded, and those of its repeats after commas.
    pub fn write_value<'s>(&'s self, mut header: &'s Header<'s>, out: &mut Vec<u8>) {
        loop {
            if header.folded {
                let lines = header.value.trim_ascii_start().split(|&byte| byte == b'\n');
                lines.for_each(|line| out.extend_from_slice(chomp(line)));
            } else {
                out.extend_from_slice(header.value);
            }
            if header.next == 0 {
                return;
            }
            out.extend_from_slice(b", ");
            header = &self.all[header.next as usize];
        }
    }
}
