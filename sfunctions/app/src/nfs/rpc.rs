//! ONC RPC messages (RFC 5531), read one step at a time.
//!
//! A step's bytes are held until it can be read, so it must change nothing before its last read.
//! File data is passed on as it arrives.

use super::frames::Frames;
use super::mount::{Data, Expectations, Mount};
use super::xdr::{Read, Stop, Xdr};
use super::{v3, v4};
use crate::bytes::release;
use crate::outlet::Outlet;
use crate::recent::Recent;
use crate::{Field, Sink, Skip};

const NFS_PROGRAM: u32 = 100_003;
const AUTH_UNIX: u32 = 1;
const AUTH_GSS: u32 = 6;
const GSS_INTEGRITY: u32 = 2;
const GSS_PRIVACY: u32 = 3;
/// Only an access list comes near it.
const MOST_STEP: usize = 128 << 10;
const MOST_UNANSWERED: usize = 1024;

/// What comes next in a message.
#[derive(Clone, Copy, Default)]
pub(super) enum Step {
    /// No message is open, or the rest of it says nothing.
    #[default]
    Rest,
    Header,
    Body,
    /// One of a directory's.
    Entry,
    /// One of a compound's.
    Operation,
    /// With how many of its bytes have come, and of its padding.
    Data(Data, usize),
}

#[derive(Default)]
pub(super) struct Call {
    xid: u32,
    tx: u64,
    pub version: u32,
    pub procedure: u32,
    is_signed: bool,
    is_sealed: bool,
    pub expected: Expectations,
}

#[derive(Default)]
struct Side {
    step: Step,
    held: Vec<u8>,
    need: usize,
    /// The one that is being made or answered.
    call: Option<Call>,
    compound: v4::Compound,
    frames: Frames,
}

#[derive(Default)]
pub(super) struct Rpc {
    sides: [Side; 2],
    unanswered: Recent<u32, Call, MOST_UNANSWERED>,
    mount: Mount,
}

impl Rpc {
    pub fn memory(&self) -> usize {
        let held = self.sides.iter().map(|side| 2 * side.held.len()).sum::<usize>();
        held + self.unanswered.memory(|call| call.expected.memory()) + self.mount.memory()
    }

    /// The message's record started `back` bytes ago, with a mark of `mark` bytes.
    pub fn begin(&mut self, back: usize, mark: usize, out: &mut Outlet<impl Sink>) {
        out.begin();
        let side = &mut self.sides[out.direction as usize];
        side.frames.begin_message(back, mark, out);
        (side.step, side.need, side.compound) = (Step::Header, 8, v4::Compound::default());
    }

    /// The first bytes of the message, which lie before `out.at`. They are too few for a header.
    pub fn recall(&mut self, start: &[u8], out: &mut Outlet<impl Sink>) {
        let side = &mut self.sides[out.direction as usize];
        if matches!(side.step, Step::Header) {
            side.held.extend_from_slice(start);
            side.need = start.len() + 4;
        }
    }

    /// `out.at` is at these bytes, and moves with them.
    pub fn read(&mut self, mut bytes: &[u8], out: &mut Outlet<impl Sink>) {
        while !bytes.is_empty() {
            let side = &mut self.sides[out.direction as usize];
            let most = match side.step {
                Step::Rest => bytes.len(),
                Step::Data(data, had) if had < data.len => data.len - had,
                Step::Data(data, had) => data.len.next_multiple_of(4) - had,
                _ => side.need - side.held.len(),
            };
            let piece = bytes.split_off(..most.min(bytes.len())).unwrap_or_default();
            out.at += piece.len();
            match side.step {
                Step::Rest => {}
                Step::Data(data, had) => {
                    if had < data.len {
                        self.mount.transfers[out.direction as usize].push(piece, out);
                    }
                    self.pass_data(data, had + piece.len(), out);
                }
                _ => {
                    side.held.extend_from_slice(piece);
                    if side.held.len() == side.need {
                        self.try_step(out);
                    }
                }
            }
        }
    }

    fn pass_data(&mut self, data: Data, had: usize, out: &mut Outlet<impl Sink>) {
        let side = &mut self.sides[out.direction as usize];
        side.step = Step::Data(data, had);
        if had == data.len.next_multiple_of(4) {
            self.mount.end_data(data, out);
            side.step = side.compound.after_data(out);
        }
    }

    fn try_step(&mut self, out: &mut Outlet<impl Sink>) {
        let Self { sides, unanswered, mount } = self;
        let Side { step, held, need, call, compound, frames } = &mut sides[out.direction as usize];
        let xdr = &mut Xdr::new(held);
        let next = match (*step, call.as_mut()) {
            (Step::Header, _) if out.is_request() => {
                read_call(xdr, out).map(|made| begin_body(call, made))
            }
            (Step::Header, _) => {
                read_reply(xdr, unanswered, out).map(|asked| begin_body(call, asked))
            }
            (Step::Body, Some(call)) if call.version == 4 => compound.begin(xdr, out),
            (Step::Body, Some(call)) if out.is_request() => v3::arguments(xdr, call, mount, out),
            (Step::Body, Some(call)) => v3::results(xdr, call, mount, out),
            (Step::Operation, Some(call)) => {
                compound.operation(xdr, &mut call.expected, mount, out)
            }
            _ => v3::entry(xdr, mount),
        };
        match (*step, &next, call) {
            (Step::Header, Ok(next), Some(call)) => {
                frames.after_header(held, matches!(next, Step::Body).then_some(call.version), out);
            }
            (Step::Body, Ok(_), Some(Call { version: 4, .. })) => {
                frames.after_compound_header(held, out)
            }
            _ => {}
        }
        *step = match next {
            Err(Stop::Need(more)) if more <= MOST_STEP => return *need = more,
            Ok(next) => next,
            Err(_) => {
                malformed(out);
                Step::Rest
            }
        };
        release(held);
        *need = 4;
        if let Step::Data(data, _) = *step {
            mount.begin_data(data, out);
            self.pass_data(data, 0, out);
        }
    }

    /// The message's next bytes will never come.
    pub fn lose(&mut self, missing: usize, out: &mut Outlet<impl Sink>) {
        match self.sides[out.direction as usize].step {
            Step::Data(data, had) if had + missing <= data.len.next_multiple_of(4) => {
                let lost = missing.min(data.len.saturating_sub(had));
                self.mount.transfers[out.direction as usize].lose(lost, out);
                self.pass_data(data, had + missing, out);
            }
            _ => self.abandon(out),
        }
    }

    /// Nothing more will be read of the message, through no fault of its sender.
    pub fn abandon(&mut self, out: &mut Outlet<impl Sink>) {
        let side = &mut self.sides[out.direction as usize];
        match std::mem::take(&mut side.step) {
            Step::Rest => {}
            Step::Data(data, had) => {
                self.mount.transfers[out.direction as usize]
                    .lose(data.len.saturating_sub(had), out);
                self.mount.end_data(data, out);
            }
            _ => out.sink.skipped(Skip::NfsMalformed, 1),
        }
        release(&mut side.held);
        side.frames.end(out);
        if let Some(call) = side.call.take().filter(|_| out.is_request()) {
            let forgotten = self.unanswered.insert(call.xid, call);
            if forgotten.is_some() {
                out.event(Field::NfsTooManyTransactions);
            }
            out.forget(forgotten);
        }
        out.end();
    }

    pub fn end(&mut self, out: &mut Outlet<impl Sink>) {
        if !matches!(self.sides[out.direction as usize].step, Step::Rest) {
            out.event(Field::NfsMalformedData);
        }
        self.abandon(out);
    }

    pub fn close(&mut self, out: &mut Outlet<impl Sink>) {
        self.abandon(out);
        self.mount.transfers[out.direction as usize].close(out);
    }
}

fn malformed(out: &mut Outlet<impl Sink>) {
    out.sink.skipped(Skip::NfsMalformed, 1);
    out.event(Field::NfsMalformedData);
}

fn begin_body(slot: &mut Option<Call>, call: Option<Call>) -> Step {
    *slot = call;
    // Procedure 0 does nothing.
    if slot.as_ref().is_some_and(|call| call.procedure != 0 && !call.is_sealed) {
        Step::Body
    } else {
        Step::Rest
    }
}

/// `None` for the answer to a call of the server's own.
fn read_call(xdr: &mut Xdr, out: &mut Outlet<impl Sink>) -> Read<Option<Call>> {
    let [xid, 0] = xdr.words()? else { return Ok(None) };
    let [2, program, version, procedure, flavour] = xdr.words()? else {
        return Err(Stop::Malformed);
    };
    let credentials = &mut Xdr::new(xdr.opaque()?);
    xdr.skip("wo")?;
    if program != NFS_PROGRAM || !(2..=4).contains(&version) {
        return Ok(Some(Call { xid, tx: out.tx(), ..Call::default() }));
    }
    let service = match flavour {
        AUTH_GSS if procedure != 0 => credentials.words::<4>().map_or(0, |[.., service]| service),
        _ => 0,
    };
    let (is_signed, is_sealed) = (service == GSS_INTEGRITY, service == GSS_PRIVACY);
    // The length of what is signed, and its sequence number.
    xdr.skip(if is_signed { "ww" } else { "" })?;
    out.number(Field::RpcXid, xid.into());
    out.number(Field::RpcAuthType, flavour.into());
    if flavour == AUTH_UNIX
        && let Ok((machine, [user, group])) = unix_credentials(credentials)
    {
        out.give(Field::RpcMachine, machine);
        out.number(Field::RpcUser, user.into());
        out.number(Field::RpcGroup, group.into());
    }
    if procedure == 0 || is_sealed {
        out.sink.skipped(Skip::NfsUnread, is_sealed.into());
        out.number(Field::NfsVersion, version.into());
        if version < 4 {
            out.number(Field::NfsProcedure, procedure.into());
        }
    }
    let expected = Expectations::default();
    Ok(Some(Call { xid, tx: out.tx(), version, procedure, is_signed, is_sealed, expected }))
}

fn unix_credentials<'a>(xdr: &mut Xdr<'a>) -> Read<(&'a [u8], [u32; 2])> {
    xdr.skip("w")?;
    Ok((xdr.opaque()?, xdr.words()?))
}

/// The call that is answered, if results follow.
fn read_reply(
    xdr: &mut Xdr,
    unanswered: &mut Recent<u32, Call, MOST_UNANSWERED>,
    out: &mut Outlet<impl Sink>,
) -> Read<Option<Call>> {
    let [xid, 1] = xdr.words()? else { return Ok(None) };
    let [status, _] = xdr.words()?;
    let succeeded = status == 0 && xdr.skip("o").and_then(|()| xdr.word())? == 0;
    if succeeded && unanswered.get(&xid).is_some_and(|call| call.is_signed) {
        xdr.skip("ww")?;
    }
    let Some(call) = unanswered.remove(&xid) else {
        out.sink.skipped(Skip::NfsUnread, 1);
        return Ok(None);
    };
    out.join(call.tx);
    out.number(Field::RpcXid, xid.into());
    out.number(Field::RpcStatus, status.into());
    Ok(Some(call).filter(|_| succeeded))
}
