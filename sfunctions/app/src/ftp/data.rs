//! A data connection: one transaction, whose bytes are a file.

use pass_decode::Direction;

use crate::fields::*;
use crate::parser::{Parse, offer};
use crate::{Body, Sink, Status};

/// What a control connection has said of the data connection to one port.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transfer {
    pub port: u16,
    /// That port is the FTP server's, not its client's.
    pub server_listens: bool,
    /// In capitals. Empty until the client has said.
    pub command: &'static str,
    pub name: Box<[u8]>,
    /// It does not start with the file's first byte.
    pub is_resumed: bool,
}

pub(super) const FILE_COMMANDS: [&str; 4] = ["RETR", "STOR", "STOU", "APPE"];
pub(super) const LIST_COMMANDS: [&str; 3] = ["LIST", "NLST", "MLSD"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Silent,
    Open {
        has_file: bool,
    },
    Closed,
}

#[derive(Default)]
pub(crate) struct Data {
    transfer: Transfer,
    states: [State; 2],
}

impl Data {
    pub fn of(transfer: Transfer) -> Self {
        Self { transfer, ..Self::default() }
    }

    fn begin(&self, is_silent: bool, sink: &mut impl Sink) {
        sink.begin(0, 0);
        if !self.transfer.command.is_empty() {
            offer(sink, FtpDataCommand, self.transfer.command.as_bytes());
            if !is_silent {
                offer(sink, FtpDataName, &self.transfer.name);
            }
        }
        sink.publish(0);
    }
}

impl Parse for Data {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let way = direction as usize;
        if !bytes.is_empty() && !matches!(self.states[way], State::Open { .. }) {
            let has_file =
                sink.wanted().files[way] && !LIST_COMMANDS.contains(&self.transfer.command);
            self.begin(false, sink);
            if has_file {
                sink.begin_file(&self.transfer.name, 0);
                if self.transfer.is_resumed || self.states[way] == State::Closed {
                    sink.cut_file();
                }
            }
            self.states[way] = State::Open { has_file };
        }
        if !bytes.is_empty() && self.states[way] == (State::Open { has_file: true }) {
            sink.body(Body::File, bytes, bytes.len());
        }
        Status::Parsing
    }

    /// Rules expect a download's command to go to the client. In active mode that is the silent
    /// direction, so it has a message too.
    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        match std::mem::replace(&mut self.states[direction as usize], State::Closed) {
            State::Silent if !self.transfer.server_listens => self.begin(true, sink),
            State::Silent | State::Closed => return,
            State::Open { .. } => {}
        }
        sink.end(0);
    }

    fn held(&self) -> usize {
        self.transfer.name.len()
    }
}
