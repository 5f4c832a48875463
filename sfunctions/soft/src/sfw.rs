//! SFW: drops what fits no state of its connection.

use pass_decode::tcp_flags::RST;
use pass_protocol::tables::Step;
use pass_protocol::wire::{FlowEnd, FlowState};
use pass_protocol::{DropReason, TcpState};
use pass_sdk::{Fid, Function, HeaderHalf, Outcome};

use crate::parse::{Headers, Role};
use crate::tcp::Tcp;

pub(crate) struct Sfw;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    Strict,
    Loose,
    /// The chain has no `sfw`. State is kept all the same, for the day that it gets one.
    Absent,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Connection {
    pub tcp: Tcp,
    /// Which sides have sent anything but a reset.
    pub heard: [bool; 2],
    /// The side that was heard first.
    first: u8,
    /// That side has sent again after an answer, so its address is not forged.
    pub confirmed: bool,
    /// Packets have passed that the host has not seen.
    pub resumed: bool,
    /// An ICMP query has been seen.
    asked: bool,
}

impl Connection {
    /// As [`Tcp::adopted`].
    pub fn adopted(state: &FlowState, ends: [&FlowEnd; 2], inside: u8) -> Self {
        Self {
            tcp: Tcp::adopted(state, ends, inside),
            heard: ends.map(|end| end.heard),
            first: inside ^ u8::from(state.first_outside),
            confirmed: state.confirmed,
            resumed: state.resumed,
            asked: state.asked,
        }
    }

    /// An established one, of which nothing more is known.
    pub fn inherited(is_tcp: bool) -> Self {
        let mut tcp = Tcp::default();
        if is_tcp {
            tcp.state = TcpState::Established;
            tcp.stop_checking();
        }
        Self { tcp, heard: [true; 2], first: 0, confirmed: true, resumed: is_tcp, asked: true }
    }

    pub fn is_answered(&self) -> bool {
        self.heard == [true; 2]
    }

    /// Whether the packet fits. If not, nothing changes.
    fn follow(&mut self, headers: &Headers) -> bool {
        match headers.role {
            Role::Tcp(segment) => self.tcp.follow(headers.side, &segment),
            Role::Request => {
                self.asked = true;
                true
            }
            Role::Reply => self.asked,
            // One that quotes a known flow never comes here.
            Role::Error => false,
            Role::Datagram | Role::NeighbourDiscovery | Role::Headless { .. } => true,
        }
    }

    /// Makes the state agree with a packet that passes although it did not fit.
    fn pick_up(&mut self, headers: &Headers, is_excused: bool) {
        let missed_start = matches!(self.tcp.state, TcpState::None | TcpState::SynSent);
        self.resumed |= is_excused && missed_start;
        match headers.role {
            Role::Tcp(segment) => self.tcp.pick_up(headers.side, &segment),
            _ => self.asked = true,
        }
    }

    fn hear(&mut self, headers: &Headers) {
        if !matches!(headers.role, Role::Tcp(segment) if segment.has(RST)) {
            let side = headers.side;
            self.confirmed |= self.is_answered() && side == usize::from(self.first);
            self.first = if self.heard == [false; 2] { side as u8 } else { self.first };
            self.heard[side] = true;
        }
    }
}

impl Function for Sfw {
    type Config = Step;
    type Rule = Strictness;

    fn add_rule(&self, _: Fid, step: &Step) -> Result<Strictness, String> {
        Ok(if step.loose == Some(true) { Strictness::Loose } else { Strictness::Strict })
    }
}

impl HeaderHalf for Sfw {
    type Headers<'a> = Headers<'a>;
    type State = Connection;
    type Reason = DropReason;

    fn header(
        &self,
        rule: &Strictness,
        headers: &Headers,
        connection: &mut Connection,
    ) -> Outcome<DropReason> {
        // The fragment that completes a datagram answers for it.
        if headers.packet.fragment {
            return Outcome::Leave;
        }
        if !connection.follow(headers) {
            if *rule == Strictness::Strict && !headers.in_grace {
                return Outcome::Drop(DropReason::State);
            }
            connection.pick_up(headers, *rule == Strictness::Loose || headers.in_grace);
        }
        connection.hear(headers);
        Outcome::Leave
    }
}
