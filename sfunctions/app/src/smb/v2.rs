//! The commands of SMB 2 and 3. Offsets are those of MS-SMB2, section 2.2.

use std::ops::Range;

use pass_decode::Direction;

use super::records::Extent;
use super::session::{Asked, PEEK, Session, TreeId};
use super::{login, text};
use crate::layout::Layout;
use crate::outlet::Outlet;
use crate::{Field, Sink};

pub(super) const HEADER: usize = 64;

const NEGOTIATE: u64 = 0;
const SESSION_SETUP: u64 = 1;
const TREE_CONNECT: u64 = 3;
const TREE_DISCONNECT: u64 = 4;
const CREATE: u64 = 5;
const CLOSE: u64 = 6;
const READ: u64 = 8;
const WRITE: u64 = 9;
const IOCTL: u64 = 11;
const CANCEL: u64 = 12;
const SET_INFO: u64 = 17;

const REPLY: u64 = 1;
const ASYNC: u64 = 2;
const RELATED: u64 = 4;
const PENDING: u64 = 0x103;
/// A pipe has more to say than fits, and says the first of it.
pub(super) const BUFFER_OVERFLOW: u64 = 0x8000_0005;
const PIPE_TRANSCEIVE: u64 = 0x11_c017;
const FILE_RENAME: [u8; 2] = [1, 10];
const FILE_DISPOSITION: [u8; 2] = [1, 13];
/// No record holds more.
const MOST_CHUNK: usize = 16 << 20;

/// Where the data of a command that has some lies in it.
fn data(head: Layout, direction: Direction) -> Option<Range<usize>> {
    let body = head.from(HEADER)?;
    let (start, len) = match (head.number(12, 2)?, direction) {
        (WRITE, Direction::ToServer) => (body.size(2, 2)?, body.size(4, 4)?),
        (READ, Direction::ToClient) => (body.size(2, 1)?, body.size(4, 4)?),
        (IOCTL, Direction::ToServer) => (body.size(24, 4)?, body.size(28, 4)?),
        (IOCTL, Direction::ToClient) => (body.size(32, 4)?, body.size(36, 4)?),
        _ => return None,
    };
    Some(start..start + len)
}

/// `room` is what the record has from the command's start on.
pub(super) fn extent(head: Layout, room: usize, direction: Direction) -> Option<Extent> {
    if head.bytes.len() < HEADER {
        return (room >= HEADER).then_some(Extent { head: HEADER, len: room });
    }
    let len = head.size(20, 4).filter(|&next| next > 0).unwrap_or(room);
    let peek = data(head, direction).map_or(0, |data| data.start + PEEK);
    let head = match (head.number(12, 2)?, direction) {
        (READ, Direction::ToClient) => peek.max(HEADER + 16),
        (WRITE, Direction::ToServer) => peek.max(HEADER + 48),
        (IOCTL, _) => HEADER + 48,
        (NEGOTIATE | TREE_CONNECT | CREATE, _) => len,
        (SESSION_SETUP | CLOSE | READ | SET_INFO, Direction::ToServer) => len,
        _ => HEADER,
    };
    (HEADER..=room).contains(&len).then_some(Extent { head, len })
}

struct Command<'a> {
    head: Layout<'a>,
    body: Layout<'a>,
    len: usize,
    code: u64,
    is_related: bool,
    tree: TreeId,
}

/// `None` if it is malformed.
pub(super) fn read(
    head: Layout,
    len: usize,
    session: &mut Session,
    out: &mut Outlet<impl Sink>,
) -> Option<()> {
    let (code, flags, status) = (head.number(12, 2)?, head.number(16, 4)?, head.number(8, 4)?);
    let tree = (head.number(40, 8)?, if flags & ASYNC == 0 { head.number(36, 4)? } else { 0 });
    let (body, is_related) = (head.from(HEADER)?, flags & RELATED != 0);
    let (command, id) = (Command { head, body, len, code, is_related, tree }, head.number(24, 8)?);
    if !out.is_request() && status == PENDING {
        return Some(());
    }
    // An SMB 1 negotiation may be answered in SMB 2.
    let id = if code == NEGOTIATE { super::v1::NEGOTIATION } else { (id, code as u16) };
    if !out.is_request()
        && code == NEGOTIATE
        && let Some(dialect) = body.number(4, 2).filter(|_| status == 0)
    {
        session.dialect = dialect_name(dialect).into_bytes().into();
    }
    session.describe(2 << 16 | code, tree, flags & REPLY != 0, out);
    if !out.is_request() {
        out.number(Field::SmbStatus, status);
        let asked = session.answer(id, true, out);
        return command.response(asked, status, session, out);
    }
    let asked = command.request(session, out);
    let read = asked.as_ref().map(drop);
    if code != CANCEL {
        session.ask(id, asked.unwrap_or_default(), out);
    }
    read?;
    command.send(session, out)
}

fn dialect_name(dialect: u64) -> String {
    match dialect {
        0x2ff => "2.??".into(),
        _ => format!("{:x}.{:02x}", dialect >> 8, dialect & 0xff),
    }
}

impl<'a> Command<'a> {
    /// The bytes that an offset at `at` and the length after it point to.
    fn buffer(&self, at: usize) -> Option<&'a [u8]> {
        match self.body.size(at + 2, 2)? {
            0 => Some(&[]),
            len => self.head.slice(self.body.size(at, 2)?, len),
        }
    }

    fn key(&self, at: usize, session: &mut Session, out: &mut Outlet<impl Sink>) -> Option<u64> {
        let id = self.body.slice(at, 16)?;
        let inherits = self.is_related && session.latest.is_some();
        Some(session.key((!inherits).then_some(id), self.tree, out))
    }

    fn data(&self, direction: Direction) -> Option<Range<usize>> {
        data(self.head, direction).filter(|data| data.is_empty() || data.end <= self.len)
    }

    fn request(&self, session: &mut Session, out: &mut Outlet<impl Sink>) -> Option<Asked> {
        let body = self.body;
        if !self.is_related {
            session.latest = None;
        }
        match self.code {
            NEGOTIATE => {
                out.give(Field::SmbGuid, body.slice(12, 16)?);
                for place in 0..body.size(2, 2)? {
                    let Some(dialect) = body.number(36 + 2 * place, 2) else {
                        out.event(Field::SmbMalformedDialects);
                        break;
                    };
                    out.give(Field::SmbOfferedDialect, dialect_name(dialect).as_bytes());
                }
            }
            SESSION_SETUP => login::read(self.buffer(12)?, out),
            TREE_CONNECT => return Some(session.connect(&text(self.buffer(4)?, true), out)),
            CREATE => {
                let how = (body.number(36, 4)?, body.number(40, 4)?);
                return Some(session.open(
                    &text(self.buffer(44)?, true),
                    self.tree,
                    Some(how),
                    out,
                ));
            }
            CLOSE => {
                let key = self.key(8, session, out)?;
                session.finish(key, out);
                return Some(Asked::Close(key));
            }
            READ => {
                check_size(body.size(4, 4)?, session.limits[0], Field::SmbReadRequestTooLarge, out);
                return Some(Asked::Read(self.key(16, session, out)?, body.number(8, 8)?));
            }
            IOCTL => {
                out.number(Field::SmbFunction, body.number(4, 4)?);
                if body.number(4, 4)? == PIPE_TRANSCEIVE {
                    return Some(Asked::Transact(self.key(8, session, out)?));
                }
            }
            SET_INFO => self.set_info(session, out)?,
            _ => {}
        }
        Some(Asked::Nothing)
    }

    /// Comes last, since a call that the data completes ends the message.
    fn send(&self, session: &mut Session, out: &mut Outlet<impl Sink>) -> Option<()> {
        let place = match self.code {
            WRITE => {
                check_size(
                    self.body.size(4, 4)?,
                    session.limits[1],
                    Field::SmbWriteRequestTooLarge,
                    out,
                );
                (self.key(16, session, out)?, Some(self.body.number(8, 8)?))
            }
            IOCTL if self.body.number(4, 4)? == PIPE_TRANSCEIVE => {
                (self.key(8, session, out)?, None)
            }
            _ => return Some(()),
        };
        session.carry(place, self.head.bytes, self.data(out.direction)?, out);
        Some(())
    }

    fn set_info(&self, session: &mut Session, out: &mut Outlet<impl Sink>) -> Option<()> {
        let info = self.head.from(self.body.size(8, 2)?)?;
        match *self.body.slice(2, 2)?.first_chunk()? {
            FILE_RENAME => {
                out.give(Field::SmbNewFileName, &text(info.slice(20, info.size(16, 4)?)?, true))
            }
            FILE_DISPOSITION => out.number(Field::SmbDeleteOnClose, info.number(0, 1)? & 1),
            _ => return Some(()),
        }
        let key = self.key(16, session, out)?;
        session.describe_file(key, out);
        Some(())
    }

    fn response(
        &self,
        asked: Asked,
        status: u64,
        session: &mut Session,
        out: &mut Outlet<impl Sink>,
    ) -> Option<()> {
        let body = self.body;
        // An error has a body of nine bytes.
        let has_data = status == 0 || (status == BUFFER_OVERFLOW && body.number(0, 2) != Some(9));
        match asked {
            Asked::Read(key, offset) if has_data => {
                check_size(
                    body.size(4, 4)?,
                    session.limits[0],
                    Field::SmbReadResponseTooLarge,
                    out,
                );
                session.carry((key, Some(offset)), self.head.bytes, self.data(out.direction)?, out);
            }
            Asked::Transact(key) if has_data => {
                session.carry((key, None), self.head.bytes, self.data(out.direction)?, out);
            }
            Asked::Open(key) if status != 0 => session.closed(key, out),
            _ if status != 0 => {}
            Asked::Open(key) => {
                out.give(Field::SmbFileTimes, body.slice(8, 32)?);
                session.opened(key, body.slice(64, 16)?, body.number(48, 8)?, out);
            }
            Asked::Close(key) => session.closed(key, out),
            Asked::Connect(path) => {
                out.number(Field::SmbShareType, body.number(2, 1)?);
                session.connected(self.tree, path, body.number(2, 1)?, out);
            }
            _ if self.code == TREE_DISCONNECT => session.disconnect(self.tree),
            _ if self.code == NEGOTIATE => {
                let [read, write] = [body.size(32, 4)?, body.size(36, 4)?];
                session.limits = [read, write];
                out.give(Field::SmbGuid, body.slice(8, 16)?);
                out.number(Field::SmbMaxRead, read as u64);
                out.number(Field::SmbMaxWrite, write as u64);
                check_size(read, MOST_CHUNK, Field::SmbMaxReadTooLarge, out);
                check_size(write, MOST_CHUNK, Field::SmbMaxWriteTooLarge, out);
            }
            // Its request went unseen, so nothing says which file this is.
            _ if self.code == READ => out.sink.skipped(crate::Skip::Unparsed, self.len as u64),
            _ => {}
        }
        Some(())
    }
}

fn check_size(size: usize, limit: usize, event: Field, out: &mut Outlet<impl Sink>) {
    if size > if limit == 0 { MOST_CHUNK } else { limit } {
        out.event(event);
    }
}
