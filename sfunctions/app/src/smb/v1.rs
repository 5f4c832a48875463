//! The commands of SMB 1. Offsets are those of MS-CIFS, section 2.2.4, counted from the first word.

use std::ops::Range;

use pass_decode::Direction;

use super::records::Extent;
use super::session::{Asked, DISK, Key, PEEK, PIPE, Session, TreeId};
use super::v2::BUFFER_OVERFLOW;
use super::{login, text};
use crate::layout::Layout;
use crate::outlet::Outlet;
use crate::{Field, Sink, Skip};

pub(super) const HEADER: usize = 32;
/// What pairs a negotiation with its answer, in either version.
pub(super) const NEGOTIATION: (u64, u16) = (0, u16::MAX);

const CLOSE: u8 = 0x04;
const RENAME: u8 = 0x07;
const READ: u8 = 0x0a;
const WRITE: u8 = 0x0b;
const LOCKING_ANDX: u8 = 0x24;
const TRANSACTION: u8 = 0x25;
const TRANSACTION_SECONDARY: u8 = 0x26;
const WRITE_AND_CLOSE: u8 = 0x2c;
const OPEN_ANDX: u8 = 0x2d;
const READ_ANDX: u8 = 0x2e;
const WRITE_ANDX: u8 = 0x2f;
const TREE_DISCONNECT: u8 = 0x71;
const NEGOTIATE: u8 = 0x72;
const SESSION_SETUP_ANDX: u8 = 0x73;
const TREE_CONNECT_ANDX: u8 = 0x75;
const NT_CREATE_ANDX: u8 = 0xa2;
const END_OF_CHAIN: u8 = 0xff;

const REPLY: u64 = 0x80;
const UNICODE: u64 = 0x8000;
const NT_STATUS: u64 = 0x4000;
const MORE_PROCESSING: u64 = 0xc000_0016;
/// [`BUFFER_OVERFLOW`] as a DOS error.
const MORE_DATA: u64 = 0xea_0001;
/// Those that write to a pipe or read from it: raw read, transact, raw write, read and write.
const PIPE_FUNCTIONS: [u64; 5] = [0x11, 0x26, 0x31, 0x36, 0x37];
/// The mode of a write to a pipe whose first two bytes are the length of its message.
const RAW_MESSAGE_START: u64 = 0x0c;
/// A chain's offsets can form a loop.
const MOST_CHAINED: usize = 32;
/// The header and the longest words of a command with bulk data.
const BULK_HEAD: usize = HEADER + 31;

/// One command of a chain.
struct Command<'a> {
    head: Layout<'a>,
    /// Of the whole chain.
    len: usize,
    code: u8,
    words: Layout<'a>,
    /// Where its bytes start.
    bytes: usize,
}

pub(super) fn extent(head: Layout, len: usize, direction: Direction) -> Extent {
    let bulk_data = || {
        let command = Command::at(head, len, HEADER, head.bytes[4])?;
        let is_bulk = matches!(command.code, READ_ANDX | WRITE_ANDX) && command.next().is_none();
        command.data(direction).filter(|_| is_bulk)
    };
    let head = match head.bytes.len() {
        ..BULK_HEAD => BULK_HEAD,
        _ => bulk_data().map_or(len, |data| data.start + PEEK),
    };
    Extent { head, len }
}

/// `None` if it is malformed.
pub(super) fn read(
    head: Layout,
    len: usize,
    session: &mut Session,
    out: &mut Outlet<impl Sink>,
) -> Option<()> {
    let (status, user) = (head.number(5, 4)?, head.number(28, 2)?);
    let (is_reply, is_dos) =
        (head.number(9, 1)? & REPLY != 0, head.number(10, 2)? & NT_STATUS == 0);
    let (tree, id) = (head.number(24, 2)?, head.number(26, 2)? << 16 | head.number(30, 2)?);
    let mut command = Command::at(head, len, HEADER, head.bytes[4])?;
    if out.is_request() {
        session.latest = None;
    }
    for place in 0..MOST_CHAINED as u64 {
        let id = match command.code {
            NEGOTIATE => NEGOTIATION,
            TRANSACTION_SECONDARY => (id, 0x100 | u16::from(TRANSACTION)),
            code => (place << 32 | id, 0x100 | u16::from(code)),
        };
        let next = command.next();
        if out.is_request() {
            session.describe(1 << 16 | u64::from(command.code), (user, tree), is_reply, out);
            command.request(id, (0, tree), session, out)?;
        } else {
            // The status is that of the last command that was tried.
            let status = if next.is_some() { 0 } else { status };
            let asked = session.answer(id, status != 0 || command.is_final(), out);
            if let (Asked::Negotiate(dialects), Some(chosen)) = (&asked, command.words.size(0, 2)) {
                session.dialect =
                    self::dialects(dialects).nth(chosen).flatten().unwrap_or_default().into();
            }
            session.describe(1 << 16 | u64::from(command.code), (user, tree), is_reply, out);
            out.number(Field::SmbStatus, u64::from(is_dos && status != 0) << 32 | status);
            command.response(asked, status, (0, tree), session, out)?;
        }
        let Some((code, at)) = next else { return Some(()) };
        if session.awaits_data(out) {
            return None;
        }
        out.end();
        command = Command::at(head, len, at, code)?;
    }
    None
}

/// `None` stands for one that is not marked as a dialect.
fn dialects(list: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    list.split_inclusive(|&byte| byte == 0)
        .map(|entry| entry.strip_prefix(&[2])?.strip_suffix(&[0]))
}

impl<'a> Command<'a> {
    fn at(head: Layout<'a>, len: usize, at: usize, code: u8) -> Option<Self> {
        let words = head.slice(at + 1, 2 * head.size(at, 1)?)?;
        Some(Self { head, len, code, words: Layout::little(words), bytes: at + words.len() + 3 })
    }

    fn next(&self) -> Option<(u8, usize)> {
        let chains = matches!(
            self.code,
            LOCKING_ANDX | OPEN_ANDX..=WRITE_ANDX | SESSION_SETUP_ANDX..=TREE_CONNECT_ANDX | NT_CREATE_ANDX
        );
        let next = (*self.words.bytes.first()?, self.words.size(2, 2)?);
        Some(next).filter(|&(code, at)| chains && code != END_OF_CHAIN && at >= HEADER)
    }

    /// A transaction is answered first with a go-ahead, and then in parts.
    fn is_final(&self) -> bool {
        let is_last_part =
            || Some(self.words.size(16, 2)? + self.words.size(12, 2)? >= self.words.size(2, 2)?);
        self.code != TRANSACTION || is_last_part() == Some(true)
    }

    /// Reads the string at `*at`, and moves past it. `is_text` lets it be Unicode.
    fn string(&self, at: &mut usize, is_text: bool) -> Option<Vec<u8>> {
        let is_unicode = is_text && self.head.number(10, 2)? & UNICODE != 0;
        let width = 1 + usize::from(is_unicode);
        *at = at.next_multiple_of(width);
        let rest = self.head.bytes.get(*at..)?;
        *at += width
            * (1 + rest
                .chunks(width)
                .take_while(|unit| unit.iter().any(|&byte| byte != 0))
                .count());
        Some(text(rest, is_unicode))
    }

    fn data(&self, direction: Direction) -> Option<Range<usize>> {
        let word = |at| self.words.size(at, 2);
        let (start, len, high) = match (self.code, direction) {
            (WRITE_ANDX, Direction::ToServer) => (word(22)?, word(20)?, word(18)?),
            (READ_ANDX, Direction::ToClient) => (word(12)?, word(10)?, word(14)?),
            (WRITE, Direction::ToServer) => (self.bytes + 3, word(2)?, 0),
            (WRITE_AND_CLOSE, Direction::ToServer) => (self.bytes + 1, word(2)?, 0),
            (READ, Direction::ToClient) => (self.bytes + 3, word(0)?, 0),
            (TRANSACTION, Direction::ToServer) => (word(24)?, word(22)?, 0),
            (TRANSACTION_SECONDARY, Direction::ToServer) => (word(12)?, word(10)?, 0),
            (TRANSACTION, Direction::ToClient) => (word(14)?, word(12)?, 0),
            _ => return None,
        };
        // Older peers leave anything in the upper half.
        let fits = |len: &usize| *len == 0 || start + len <= self.len;
        [high << 16 | len, len].into_iter().find(fits).map(|len| start..start + len)
    }

    /// The offset at `low`, whose upper half is at `high` if there are that many words.
    fn offset(&self, low: usize, high: usize) -> Option<u64> {
        Some(self.words.number(high, 4).unwrap_or(0) << 32 | self.words.number(low, 4)?)
    }

    /// A chain goes on with the handle that it opened or first named.
    fn key(
        &self,
        at: usize,
        tree: TreeId,
        session: &mut Session,
        out: &mut Outlet<impl Sink>,
    ) -> Option<Key> {
        let id = self.words.slice(at, 2)?;
        Some(session.key(session.latest.is_none().then_some(id), tree, out))
    }

    fn request(
        &self,
        id: (u64, u16),
        tree: TreeId,
        session: &mut Session,
        out: &mut Outlet<impl Sink>,
    ) -> Option<()> {
        let (words, mut at, mut sent) = (self.words, self.bytes, None);
        let mut asked = Asked::Nothing;
        match self.code {
            NEGOTIATE => {
                let list = self.head.slice(at, self.head.size(at - 2, 2)?)?;
                for dialect in dialects(list) {
                    match dialect {
                        Some(dialect) => out.give(Field::SmbOfferedDialect, dialect),
                        None => out.event(Field::SmbMalformedDialects),
                    }
                }
                asked = session.negotiate(list);
            }
            SESSION_SETUP_ANDX => self.log_in(out)?,
            TREE_CONNECT_ANDX => {
                at += words.size(6, 2)?;
                asked = session.connect(&self.string(&mut at, true)?, out);
                out.give(Field::SmbService, &self.string(&mut at, false).unwrap_or_default());
            }
            NT_CREATE_ANDX | OPEN_ANDX => {
                let how = words.number(35, 4).zip(words.number(39, 4));
                asked = session.open(&self.string(&mut at, true)?, tree, how, out);
            }
            RENAME => {
                for field in [Field::SmbFileName, Field::SmbNewFileName] {
                    at += 1;
                    out.give(field, &self.string(&mut at, true)?);
                }
            }
            CLOSE => asked = Asked::Close(self.key(0, tree, session, out)?),
            READ => asked = Asked::Read(self.key(0, tree, session, out)?, words.number(4, 4)?),
            READ_ANDX => asked = Asked::Read(self.key(4, tree, session, out)?, self.offset(6, 20)?),
            WRITE => sent = Some((self.key(0, tree, session, out)?, Some(words.number(4, 4)?))),
            WRITE_ANDX => {
                sent = Some((self.key(4, tree, session, out)?, Some(self.offset(6, 24)?)))
            }
            WRITE_AND_CLOSE => {
                let key = self.key(0, tree, session, out)?;
                (asked, sent) = (Asked::Close(key), Some((key, Some(words.number(4, 4)?))));
            }
            TRANSACTION if words.number(28, 2).is_some_and(|f| PIPE_FUNCTIONS.contains(&f)) => {
                let key = self.key(30, tree, session, out)?;
                (asked, sent) = (Asked::Transact(key), Some((key, None)));
            }
            TRANSACTION_SECONDARY => {
                if let Some(&Asked::Transact(key)) = session.asked(id) {
                    sent = Some((key, None));
                }
            }
            _ => {}
        }
        let closes = if let Asked::Close(key) = asked { Some(key) } else { None };
        if self.code != TRANSACTION_SECONDARY {
            session.ask(id, asked, out);
        }
        if let Some(place) = sent {
            let mut data = self.data(out.direction)?;
            let is_raw = self.code == WRITE_ANDX
                && words.number(14, 2)? & RAW_MESSAGE_START == RAW_MESSAGE_START;
            if is_raw && !session.is_disk(tree) {
                data.start = data.end.min(data.start + 2);
            }
            session.carry(place, self.head.bytes, data, out);
        }
        if let Some(key) = closes {
            session.finish(key, out);
        }
        Some(())
    }

    /// The number of words tells the forms apart.
    fn log_in(&self, out: &mut Outlet<impl Sink>) -> Option<()> {
        let (words, mut at) = (self.words, self.bytes);
        match (words.bytes.len() / 2, out.is_request()) {
            (12, true) => {
                login::read(self.head.slice(at, words.size(14, 2)?)?, out);
                at += words.size(14, 2)?;
            }
            // Passwords, an account and a domain.
            (10 | 13, true) => {
                at += words.size(14, 2)?
                    + if words.bytes.len() > 20 { words.size(16, 2)? } else { 0 };
                self.string(&mut at, true);
                self.string(&mut at, true);
            }
            (4, false) => at += words.size(6, 2)?,
            (3, false) => {}
            _ => return Some(()),
        }
        for field in [Field::SmbNativeOs, Field::SmbNativeLm] {
            out.give(field, &self.string(&mut at, true).unwrap_or_default());
        }
        Some(())
    }

    fn response(
        &self,
        asked: Asked,
        status: u64,
        tree: TreeId,
        session: &mut Session,
        out: &mut Outlet<impl Sink>,
    ) -> Option<()> {
        let (words, mut at) = (self.words, self.bytes);
        let has_data = matches!(status, 0 | BUFFER_OVERFLOW | MORE_DATA) && !words.bytes.is_empty();
        match asked {
            Asked::Read(key, offset) if has_data => {
                session.carry((key, Some(offset)), self.head.bytes, self.data(out.direction)?, out);
            }
            Asked::Transact(key) if has_data => {
                session.carry((key, None), self.head.bytes, self.data(out.direction)?, out);
            }
            _ if self.code == SESSION_SETUP_ANDX && matches!(status, 0 | MORE_PROCESSING) => {
                self.log_in(out)?
            }
            Asked::Open(key) if status != 0 => session.closed(key, out),
            _ if status != 0 => {}
            Asked::Open(key) if self.code == OPEN_ANDX => {
                session.opened(key, words.slice(4, 2)?, words.number(12, 4)?, out);
            }
            Asked::Open(key) => {
                out.give(Field::SmbFileTimes, words.slice(11, 32)?);
                session.opened(key, words.slice(5, 2)?, words.number(55, 8)?, out);
            }
            Asked::Close(key) => session.closed(key, out),
            Asked::Connect(path) => {
                let service = self.string(&mut at, false)?;
                out.give(Field::SmbService, &service);
                session.connected(tree, path, if service == b"IPC" { PIPE } else { DISK }, out);
            }
            // The GUID stands where a server without extended security has its challenge.
            Asked::Negotiate(_) if words.number(33, 1) == Some(0) => {
                self.head.slice(at, 16).into_iter().for_each(|guid| out.give(Field::SmbGuid, guid));
            }
            _ if self.code == TREE_DISCONNECT => session.disconnect(tree),
            // Its request went unseen, so nothing says which file this is.
            Asked::Nothing if self.code == READ_ANDX => {
                out.sink.skipped(Skip::Unparsed, self.len as u64)
            }
            _ => {}
        }
        Some(())
    }
}
