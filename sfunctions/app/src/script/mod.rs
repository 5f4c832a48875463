//! JavaScript in a normal form, as Snort 3's `js_data` shows it.
//!
//! `page` finds the scripts in a file, `lexer` cuts them into tokens, `strings` works out what
//! string constants come to, and `names` writes the rest with its identifiers numbered. Each takes
//! one byte or token at a time, so the result cannot depend on how the file was cut.

mod escape;
mod known;
mod lexer;
mod names;
mod page;
mod strings;

use crate::bytes::find_caseless;
use lexer::Lexer;
use names::Names;
use page::{Found, Page};
use strings::Strings;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a [u8]),
    Sign(u8),
    /// White space that parts `+` from `+`, or `-` from `-`.
    Space,
    /// The opening quote of a string.
    Open(u8),
    /// One byte of it.
    Text(u8),
    Close,
    /// One byte of a regex or of a template.
    Verbatim(u8),
}

/// Normalises the scripts of one file.
pub struct Scripts {
    /// `None` for a file that is all script.
    page: Option<Page>,
    script: Script,
}

#[derive(Default)]
struct Script {
    lexer: Lexer,
    strings: Strings,
    names: Names,
}

impl Script {
    fn take(&mut self, found: Found, out: &mut Vec<u8>) {
        let Self { lexer, strings, names } = self;
        let write = &mut |token: Token| names.write(token, out);
        match found {
            Found::Byte(byte) => lexer.take(byte, &mut |token| strings.take(token, write)),
            Found::End => {
                lexer.finish(&mut |token| strings.take(token, write));
                strings.finish(write);
                names.end_script(out);
            }
        }
    }
}

impl Scripts {
    pub fn new(file_name: &[u8], content_type: &[u8]) -> Self {
        let media_type = content_type.split(|&byte| byte == b';').next().unwrap_or_default();
        let extension = file_name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        let is_script = match find_caseless(media_type, b"html") {
            Some(_) => false,
            None => {
                find_caseless(media_type, b"script").is_some()
                    || (file_name.contains(&b'.') && extension.eq_ignore_ascii_case(b"js"))
            }
        };
        Self { page: (!is_script).then(Page::default), script: Script::default() }
    }

    /// Takes the file's next bytes. A token is written once the byte after it has come.
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        match &mut self.page {
            Some(page) => page.push(bytes, &mut |found| self.script.take(found, out)),
            None => bytes.iter().for_each(|&byte| self.script.take(Found::Byte(byte), out)),
        }
    }

    /// Returns whether some limit kept a part of the file from its normal form.
    pub fn finish(mut self, out: &mut Vec<u8>) -> bool {
        match &mut self.page {
            Some(page) => page.finish(&mut |found| self.script.take(found, out)),
            None => self.script.take(Found::End, out),
        }
        self.script.lexer.met_limit || self.script.names.met_limit
    }

    /// Roughly. It depends on the file's bytes alone.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + (1 << 10) + self.script.names.memory()
    }
}
