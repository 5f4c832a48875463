//! FTP. A transaction is a command and its replies; the greeting is the first.
//!
//! An `endpoint` in one of them announces a `data` connection.

mod data;
mod endpoint;

pub(crate) use data::Data;
pub use data::Transfer;
use data::{FILE_COMMANDS, LIST_COMMANDS};
use endpoint::Endpoint;
use pass_decode::{Direction, protocol};

use crate::detect::{Miss, Probe, or_else, prefix};
use crate::fields::*;
use crate::line::Line;
use crate::parser::{Parse, offer};
use crate::{Expectation, Field, Sink, Skip, Status};

crate::field::fields! {
    Ftp {
        /// As sent.
        FtpCommand: Ftp, REQUEST;
        FtpCommandData: Ftp, REQUEST;
        /// The address of a third host that `PORT` or `EPRT` names, as text.
        FtpBounce: Ftp, REQUEST;
        /// Three digits.
        FtpCompletionCode: Ftp, RESPONSE;
        /// Each line, without its code.
        FtpReply: Ftp, RESPONSE, repeats;
        /// Two bytes.
        FtpDynamicPort: Ftp, EITHER;
        /// Empty. Some of the message is in no field.
        FtpTruncated: Ftp, EITHER;
        FtpDataCommand: FtpData, EITHER;
        FtpDataName: FtpData, EITHER;
    }
    events of Ftp {
        FtpLongCommand: "request_command_too_long";
        FtpLongReply: "response_command_too_long";
    }
}

const MAX_LINE: usize = 4096;
const MOST_REPLY_BYTES: usize = 64 << 10;
/// No pinhole leads to a service's port, whatever a peer announces.
const LOWEST_PORT: u16 = 1024;

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    const FIRST_COMMANDS: &[&[u8]] = &[
        b"USER ",
        b"PASS ",
        b"PORT ",
        b"FEAT",
        b"AUTH TLS",
        b"AUTH SSL",
        b"OPTS UTF8",
        b"SYST\r",
        b"CLNT ",
    ];
    or_else(prefix(bytes, FIRST_COMMANDS).map(|_| Some(Direction::ToServer)), || {
        prefix(bytes, &[b"220 ("]).map(|_| Some(Direction::ToClient))
    })
}

/// A control connection that opens as usual has a packet of which this holds, however it is cut.
pub fn may_start_ftp(payload: &[u8]) -> bool {
    !payload.is_empty() && probe(payload) != Err(Miss::Never)
}

/// The reply that is being read.
#[derive(Clone, Copy)]
struct Reply {
    /// Of its first line.
    code: Option<u16>,
    bytes: usize,
    is_cut: bool,
}

#[derive(Default)]
pub(crate) struct Ftp {
    lines: [Line<MAX_LINE>; 2],
    /// The rest of a line after a gap. It could pass for anything.
    is_lost: [bool; 2],
    /// By direction: whether a message is open.
    is_open: [bool; 2],
    /// How many commands have come, and how many replies have settled one or the greeting.
    commands: u64,
    replies: u64,
    reply: Option<Reply>,
    /// The next one. Its port is zero until it is announced.
    transfer: Transfer,
    is_resuming: bool,
    asked_for_port: bool,
    asked_for_tls: bool,
}

impl Parse for Ftp {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let (way, mut at) = (direction as usize, 0);
        while at < bytes.len() {
            let is_between = self.lines[way].len() == 0 && (way == 0 || self.reply.is_none());
            if is_between && !self.is_open[way] && is_read(sink) {
                sink.begin([self.commands + 1, self.replies.min(self.commands)][way], at);
                self.is_open[way] = true;
            }
            if !self.lines[way].take(bytes, &mut at) {
                break;
            }
            let mut line = std::mem::take(&mut self.lines[way]);
            if line.excess > 0 {
                sink.event([FtpLongCommand, FtpLongReply][way], at);
                sink.skipped(Skip::LongLines, line.excess);
            }
            if std::mem::take(&mut self.is_lost[way]) {
                self.end(direction, true, at, sink);
            } else if direction == Direction::ToServer {
                self.command(&line, at, sink);
            } else if self.reply_line(&line, at, sink) {
                return Status::Switch { from: at };
            }
            line.clear();
            self.lines[way] = line;
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, _: u64, sink: &mut impl Sink) {
        self.is_lost[direction as usize] = self.lines[direction as usize].len() > 0;
        self.close(direction, sink);
        self.replies = self.commands + u64::from(direction == Direction::ToServer);
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        sink.skipped(Skip::Unparsed, self.lines[direction as usize].len() as u64);
        self.lines[direction as usize].clear();
        self.end(direction, true, 0, sink);
    }

    fn held(&self) -> usize {
        self.lines.iter().map(Line::len).sum::<usize>() + self.transfer.name.len()
    }
}

impl Ftp {
    fn command(&mut self, line: &Line<MAX_LINE>, at: usize, sink: &mut impl Sink) {
        let ((verb, argument), way) = (line.words(), Direction::ToServer);
        self.commands += 1;
        self.give(way, FtpCommand, verb, sink);
        if !argument.is_empty() {
            self.give(way, FtpCommandData, argument, sink);
        }
        let is = |known: &str| verb.eq_ignore_ascii_case(known.as_bytes());
        if is("PORT") || is("EPRT") {
            (self.transfer, self.asked_for_port) = Default::default();
            let parse = if is("PORT") { Endpoint::classic } else { Endpoint::extended };
            if let Some(endpoint) = parse(argument) {
                self.listen(endpoint, way, sink);
            }
        } else if is("PASV") || is("EPSV") {
            (self.transfer, self.asked_for_port) = (Transfer::default(), true);
        } else if is("REST") {
            self.is_resuming = argument.iter().any(|byte| matches!(byte, b'1'..=b'9'));
        } else if let Some(command) =
            FILE_COMMANDS.into_iter().chain(LIST_COMMANDS).find(|it| is(it))
        {
            let transfer = &mut self.transfer;
            (transfer.command, transfer.name) = (command, argument.into());
            transfer.is_resumed = std::mem::take(&mut self.is_resuming);
            if transfer.port != 0 {
                sink.announce(transfer);
            }
        } else if is("AUTH") {
            self.asked_for_tls |= prefix(argument, &[b"TLS", b"SSL"]).is_ok();
        }
        self.end(way, line.excess > 0, at, sink);
    }

    /// Returns whether TLS starts.
    fn reply_line(&mut self, line: &Line<MAX_LINE>, at: usize, sink: &mut impl Sink) -> bool {
        let (coded, way) = (line.code(), Direction::ToClient);
        let code = coded.map(|(code, _)| code);
        let mut reply = self.reply.unwrap_or(Reply { code, bytes: 0, is_cut: false });
        // Within a reply only its own code counts, since a server may quote what the client chose.
        let is_own = code.is_some() && code == reply.code;
        let text = line.text().get(if is_own { 4 } else { 0 }..).unwrap_or_default();
        if self.reply.is_none() && is_own {
            // The greeting was missed.
            if self.replies == 0 && self.commands > 0 && !matches!(code, Some(120 | 220 | 421)) {
                self.replies = 1;
                if self.is_open[way as usize] {
                    sink.set_tx(1);
                }
            }
            self.give(way, FtpCompletionCode, &line.text()[..3], sink);
        }
        reply.bytes = reply.bytes.saturating_add(line.len() + 1);
        reply.is_cut |= line.excess > 0 || reply.bytes > MOST_REPLY_BYTES;
        if reply.bytes > MOST_REPLY_BYTES {
            sink.skipped(Skip::LongLines, line.len() as u64);
        } else if !text.is_empty() {
            self.give(way, FtpReply, text, sink);
        }
        if reply.code.is_some_and(|code| coded != Some((code, false))) {
            self.reply = Some(reply);
            return false;
        }
        if let Some(code @ (227 | 229)) = code
            && std::mem::take(&mut self.asked_for_port)
            && let Some(endpoint) =
                [Endpoint::classic, Endpoint::extended][usize::from(code == 229)](text)
        {
            self.listen(endpoint, way, sink);
        }
        if code.is_none_or(|code| code >= 200) {
            self.replies = self.replies.min(self.commands) + 1;
        }
        self.end(way, reply.is_cut, at, sink);
        // Other successes answer commands that were pipelined before the request.
        self.asked_for_tls &= code < Some(400);
        self.asked_for_tls && code == Some(234)
    }

    /// The sender of `direction` has said where it waits.
    fn listen(
        &mut self,
        Endpoint { address, port }: Endpoint,
        direction: Direction,
        sink: &mut impl Sink,
    ) {
        self.give(direction, FtpDynamicPort, &port.to_be_bytes(), sink);
        let server_listens = direction == Direction::ToClient;
        let third = address.filter(|&address| Some(address) != sink.sender());
        if let Some(third) = third.filter(|_| !server_listens) {
            self.give(direction, FtpBounce, third.to_string().as_bytes(), sink);
        }
        if third.is_none() && port >= LOWEST_PORT {
            sink.expect(Expectation { protocol: protocol::TCP, server_port: port, server_listens });
        } else {
            sink.skipped(Skip::FtpRefused, 1);
        }
        // A server behind NAT may name another address, and its client use the one that it knows.
        if port >= LOWEST_PORT && (third.is_none() || server_listens) {
            (self.transfer.port, self.transfer.server_listens) = (port, server_listens);
            sink.announce(&self.transfer);
        }
    }

    fn give(&self, direction: Direction, field: Field, value: &[u8], sink: &mut impl Sink) {
        if self.is_open[direction as usize] {
            offer(sink, field, value);
        }
    }

    fn end(&mut self, direction: Direction, is_cut: bool, at: usize, sink: &mut impl Sink) {
        if is_cut {
            self.give(direction, FtpTruncated, &[], sink);
        }
        self.reply.take_if(|_| direction == Direction::ToClient);
        if std::mem::take(&mut self.is_open[direction as usize]) {
            sink.publish(at);
            sink.end(at);
        }
    }
}

/// Otherwise lines make no messages.
fn is_read(sink: &impl Sink) -> bool {
    let fields =
        [FtpCommand, FtpCommandData, FtpBounce, FtpCompletionCode, FtpReply, FtpDynamicPort];
    sink.wanted().fields.overlaps(fields.into_iter().collect())
}
