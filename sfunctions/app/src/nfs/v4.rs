//! The compounds of NFS 4 (RFC 7530 and 8881). No operation gives its length, so each must be known
//! for the next to be found.

use pass_decode::Direction;

use super::mount::{Data, Expectations, Expected, Key, Mount, key};
use super::rpc::Step;
use super::xdr::{Read, Xdr};
use crate::outlet::Outlet;
use crate::{Field, Sink, Skip};

const CLOSE: u32 = 4;
const COMMIT: u32 = 5;
const CREATE: u32 = 6;
const GETFH: u32 = 10;
const LOCK: u32 = 12;
const LOOKUP: u32 = 15;
const OPEN: u32 = 18;
const PUTFH: u32 = 22;
const READ: u32 = 25;
const RESTOREFH: u32 = 31;
const SAVEFH: u32 = 32;
const WRITE: u32 = 38;
/// Far more than any server takes in one compound.
const MOST_OPERATIONS: u32 = 1024;

/// The arguments and the results of an operation, for [`Xdr::skip`]. `None` is not known.
fn shapes(operation: u32) -> [Option<&'static str>; 2] {
    let (arguments, results) = match operation {
        3 => ("w", "ww"), // ACCESS
        CLOSE => ("ws", "s"),
        COMMIT => ("hw", "h"),
        CREATE => ("obo", "whhb"),
        7 | 30 | 57 => ("h", ""), // DELEGPURGE, RENEW, DESTROY_CLIENTID
        8 | 44 | 45 => ("s", ""), // DELEGRETURN, DESTROY_SESSION, FREE_STATEID
        9 => ("b", "bo"),         // GETATTR
        11 | 28 => ("o", "whh"),  // LINK, REMOVE
        LOCK => ("", "s"),
        13 => ("whhho", ""),                // LOCKT
        14 => ("wwshh", "s"),               // LOCKU
        16 | 23 | 24 => ("", ""),           // LOOKUPP, PUTPUBFH, PUTROOTFH
        17 | 37 => ("bo", ""),              // NVERIFY, VERIFY
        19 | 58 => ("w", ""),               // OPENATTR, RECLAIM_COMPLETE
        20 => ("sw", "s"),                  // OPEN_CONFIRM
        21 => ("swww", "s"),                // OPEN_DOWNGRADE
        26 => return [Some("hhwwb"), None], // READDIR
        27 => ("", "o"),                    // READLINK
        29 => ("oo", "whhwhh"),             // RENAME
        33 => return [Some("o"), None],     // SECINFO
        34 => ("sbo", "b"),                 // SETATTR
        35 => ("howoow", "hh"),             // SETCLIENTID
        36 => ("hh", ""),                   // SETCLIENTID_CONFIRM
        WRITE => ("", "wwh"),
        39 => ("ho", ""),          // RELEASE_LOCKOWNER
        53 => ("swwww", "swwwww"), // SEQUENCE
        GETFH | LOOKUP | OPEN | PUTFH | READ | RESTOREFH | SAVEFH => ("", ""),
        _ => return [None; 2],
    };
    [Some(arguments), Some(results)]
}

#[derive(Default)]
pub(super) struct Compound {
    operations_left: u32,
    current: Key,
    saved: Key,
    /// The current file's handle, if the call has spelled it.
    handle: Vec<u8>,
}

impl Compound {
    pub fn begin(&mut self, xdr: &mut Xdr, out: &mut Outlet<impl Sink>) -> Read<Step> {
        let status = if out.is_request() { 0 } else { xdr.word()? };
        // The tag, and in a call the minor version.
        xdr.skip(if out.is_request() { "ow" } else { "o" })?;
        let count = xdr.word()?;
        out.sink.skipped(Skip::NfsUnread, (count > MOST_OPERATIONS).into());
        self.operations_left = count.min(MOST_OPERATIONS);
        if out.is_request() {
            out.number(Field::NfsVersion, 4);
        } else {
            out.number(Field::NfsStatus, status.into());
        }
        Ok(self.next())
    }

    fn next(&self) -> Step {
        if self.operations_left == 0 { Step::Rest } else { Step::Operation }
    }

    /// A file has had the message's fields published, so further operations need a new one.
    pub fn after_data(&self, out: &mut Outlet<impl Sink>) -> Step {
        if self.operations_left > 0 {
            out.end();
            if out.is_request() {
                out.number(Field::NfsVersion, 4);
            }
        }
        self.next()
    }

    pub fn operation(
        &mut self,
        xdr: &mut Xdr,
        expected: &mut Expectations,
        mount: &mut Mount,
        out: &mut Outlet<impl Sink>,
    ) -> Read<Step> {
        let operation = xdr.word()?;
        let shape = shapes(operation)[out.direction as usize];
        let data = if out.is_request() {
            let data =
                self.arguments(operation, shape.unwrap_or_default(), xdr, expected, mount, out)?;
            out.number(Field::NfsProcedure, operation.into());
            data
        } else if xdr.word()? == 0 {
            results(operation, shape.unwrap_or_default(), xdr, expected, mount, out)?
        } else {
            return Ok(Step::Rest);
        };
        self.operations_left -= 1;
        if shape.is_none() && self.operations_left > 0 {
            out.sink.skipped(Skip::NfsUnread, 1);
            return Ok(Step::Rest);
        }
        Ok(data.map_or(self.next(), |data| Step::Data(data, 0)))
    }

    fn arguments(
        &mut self,
        operation: u32,
        shape: &str,
        xdr: &mut Xdr,
        expected: &mut Expectations,
        mount: &mut Mount,
        out: &mut Outlet<impl Sink>,
    ) -> Read<Option<Data>> {
        if operation == CREATE {
            // A device has two numbers, and a link its target.
            let detail = match xdr.word()? {
                3 | 4 => "ww",
                5 => "o",
                _ => "",
            };
            xdr.skip(detail)?;
        }
        xdr.skip(shape)?;
        match operation {
            PUTFH => {
                self.handle = xdr.opaque()?.into();
                self.current = key(&self.handle[..]);
            }
            LOOKUP => self.descend(xdr.opaque()?, mount),
            OPEN => open_arguments(xdr)?.into_iter().for_each(|name| self.descend(name, mount)),
            SAVEFH => self.saved = self.current,
            RESTOREFH => (self.current, self.handle) = (self.saved, Vec::new()),
            GETFH => expected.handle_of(mount.name(self.current), out),
            LOCK => {
                xdr.skip("wwhh")?;
                let owner = if xdr.word()? == 0 { "sw" } else { "wswho" };
                xdr.skip(owner)?;
            }
            COMMIT => mount.finish(self.current, out),
            CLOSE => {
                mount.finish(self.current, out);
                expected.add(Expected::Close(self.current), out);
            }
            READ => {
                xdr.skip("s")?;
                let (offset, _) = (xdr.hyper()?, xdr.word()?);
                expected.add(Expected::Data(self.current, offset), out);
                self.announce(READ, Direction::ToClient, mount, out);
            }
            WRITE => {
                xdr.skip("s")?;
                let (offset, [stability, len]) = (xdr.hyper()?, xdr.words()?);
                self.announce(WRITE, Direction::ToServer, mount, out);
                return Ok(Some(Data::written(self.current, offset, len, stability)));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Until the server tells its handle, a file is known by its directory and its name.
    fn descend(&mut self, name: &[u8], mount: &mut Mount) {
        (self.current, self.handle) = (key((self.current, name)), Vec::new());
        mount.learn(self.current, name);
    }

    fn announce(
        &self,
        operation: u32,
        direction: Direction,
        mount: &mut Mount,
        out: &mut Outlet<impl Sink>,
    ) {
        if mount.starts(self.current, direction) {
            out.number(Field::NfsTransfer, operation.into());
            out.give(Field::NfsHandle, &self.handle);
            out.give(Field::NfsFileName, mount.name(self.current));
        }
    }
}

/// The name to open, unless that is the current file.
fn open_arguments<'a>(xdr: &mut Xdr<'a>) -> Read<Option<&'a [u8]>> {
    xdr.skip("wwwho")?;
    if xdr.word()? != 0 {
        let how = match xdr.word()? {
            2 => "h",
            3 => "hbo",
            _ => "bo",
        };
        xdr.skip(how)?;
    }
    let (before, has_name) = match xdr.word()? {
        0 | 3 => ("", true),
        1 => ("w", false),
        2 => ("s", true),
        5 => ("s", false),
        _ => ("", false),
    };
    xdr.skip(before)?;
    has_name.then(|| xdr.opaque()).transpose()
}

fn results(
    operation: u32,
    shape: &str,
    xdr: &mut Xdr,
    expected: &mut Expectations,
    mount: &mut Mount,
    out: &mut Outlet<impl Sink>,
) -> Read<Option<Data>> {
    xdr.skip(shape)?;
    match operation {
        GETFH => {
            let handle = xdr.opaque()?;
            if let Some(Expected::Handle(name)) = expected.next() {
                mount.learn(key(handle), &name);
            }
        }
        OPEN => {
            xdr.skip("swhhwb")?;
            let delegation = match xdr.word()? {
                1 => "swwwwo",
                2 => "swwhwwwo",
                3 if matches!(xdr.word()?, 1 | 2) => "w",
                _ => "",
            };
            xdr.skip(delegation)?;
        }
        CLOSE => {
            if let Some(Expected::Close(key)) = expected.next() {
                mount.finish(key, out);
            }
        }
        READ => {
            let [at_end, len] = xdr.words()?;
            let Some(Expected::Data(key, offset)) = expected.next() else {
                return Err(super::xdr::Stop::Malformed);
            };
            return Ok(Some(Data { key, offset, len: len as usize, is_last: at_end != 0 }));
        }
        _ => {}
    }
    Ok(None)
}
