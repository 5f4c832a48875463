//! Judges one IP layer on one crossing of the device. It reads the flow table, and changes nothing:
//! what it would change waits in a [`Judged`] until the whole frame is known to pass.

use pass_decode::tcp_flags::{ACK, RST, SYN};
use pass_decode::{Direction, Packet};
use pass_flow::{FlowKey, Side, Slot};
use pass_protocol::tables::Action;
use pass_protocol::{DropReason, Fid, HttpMethod, Owner, TcpState, path};
use pass_sdk::{HeaderHalf, Outcome};

use crate::classify::{Query, Rank};
use crate::flow::{Fate, Flow, reversed};
use crate::flows::Flows;
use crate::hint::Hint;
use crate::parse::{Headers, Role, key_of};
use crate::pfw::Pfw;
use crate::sfw::{Sfw, Strictness};
use crate::tcp::Relation;
use crate::{Tables, verdicts};

#[derive(Clone, Copy, Default)]
pub(crate) struct Judged {
    pub packet: Packet,
    pub owner: Owner,
    pub fid: Option<Fid>,
    pub drop: Option<DropReason>,
    pub audited: bool,
    /// Its entry is, whether or not it would drop this packet.
    pub is_under_audit: bool,
    /// The payload halves that are to see it.
    pub path: u8,
    pub wants_verdict: bool,
    pub direction: Direction,
    pub tcp_state: TcpState,
    pub method: HttpMethod,
    pub resumed: bool,
    pub write: Option<Write>,
}

/// A change to the flow table.
#[derive(Clone, Copy)]
pub(crate) struct Write {
    pub key: FlowKey,
    pub slot: Option<Slot>,
    pub flow: Flow,
    /// The pinhole that this uses up.
    pub pinhole: Option<FlowKey>,
    /// Without room for the flow, the packet cannot pass.
    pub is_needed: bool,
}

impl Judged {
    pub fn is_dropped(&self) -> bool {
        self.drop.is_some() && !self.audited
    }

    /// Notes the first drop. Under `audit` the packet goes on.
    fn obey(&mut self, function: u8, outcome: Outcome<DropReason>) -> Result<(), DropReason> {
        match outcome {
            Outcome::Pass => return Ok(()),
            Outcome::Leave => {}
            Outcome::Drop(reason) if self.audited => self.drop = self.drop.or(Some(reason)),
            Outcome::Drop(reason) => return Err(reason),
        }
        self.path &= !function;
        Ok(())
    }
}

pub(crate) struct Layer<'a> {
    pub tables: &'a Tables,
    pub flows: &'a mut Flows,
    pub is_tracked: bool,
    pub may_have_pinholes: bool,
    pub in_grace: bool,
    /// The same, for the entries that fail open.
    pub in_open_grace: bool,
    pub bytes: &'a [u8],
    /// As [`crate::parse::parse`] gives it, with its ingress port.
    pub head: &'a Packet,
    pub role: Role,
    /// For an ICMP error about a known flow, the packet that it quotes.
    pub quoted: Option<Packet>,
}

impl Layer<'_> {
    /// `judged` comes with its packet and owner.
    pub fn judge(&mut self, judged: &mut Judged) {
        let passed = match (self.role, self.quoted) {
            (_, Some(quoted)) => self.judge_error(&quoted, judged),
            (Role::NeighbourDiscovery, _) => self.judge_discovery(judged),
            (Role::Headless { knows_protocol }, _) => {
                let rank = self.tables.best_without_ports(self.head, judged.owner, knows_protocol);
                self.run_chain(rank, self.role, 0, &mut Flow::default(), judged)
            }
            _ if self.is_tracked => self.judge_in_flow(judged),
            _ => {
                let rank = self.tables.classifier.best(&Query::new(self.head, judged.owner, 0));
                self.run_chain(rank, Role::Datagram, 0, &mut Flow::default(), judged)
            }
        };
        if let Err(reason) = passed {
            (judged.drop, judged.path) = (Some(reason), 0);
        }
        judged.is_under_audit = judged.audited;
        judged.audited &= judged.drop.is_some();
    }

    /// No entry can deny it, but one that inspects still sees it.
    fn judge_discovery(&mut self, judged: &mut Judged) -> Result<(), DropReason> {
        if self.tables.link_control == Action::Deny {
            return Err(DropReason::NotIp);
        }
        let rank = self.tables.classifier.best(&Query::new(self.head, judged.owner, 0));
        if rank.is_some_and(|rank| self.tables.entry(rank).pfw == Action::Allow) {
            self.run_chain(rank, self.role, 0, &mut Flow::default(), judged)?;
        }
        Ok(())
    }

    fn judge_error(&mut self, quoted: &Packet, judged: &mut Judged) -> Result<(), DropReason> {
        let (key, side) = key_of(quoted);
        let mut flow = self.flows.find(&key, quoted.time).copied().unwrap_or_default();
        let rank = flow.classify(self.tables, quoted, side);
        self.run_chain(rank, Role::Datagram, 1 - side, &mut flow, judged)
    }

    fn judge_in_flow(&mut self, judged: &mut Judged) -> Result<(), DropReason> {
        let (head, owner) = (self.head, judged.owner);
        let (key, side) = key_of(head);
        let slot = self.flows.slot(&key);
        let known = slot.and_then(|slot| self.flows.get(slot, head.time)).copied();
        let known = known.filter(|flow| flow.owner == owner);
        let relation = match (&known, self.role) {
            (Some(Flow { connection, .. }), Role::Tcp(segment)) => {
                connection.tcp.relate(side, &segment, connection.is_answered())
            }
            (Some(flow), Role::Request) if flow.is_guessed => Relation::Replaces,
            (Some(_), _) => Relation::Belongs,
            (None, _) => Relation::Replaces,
        };
        let (mut flow, mut pinhole) = match (&relation, known) {
            (Relation::Belongs, Some(flow)) => (flow, None),
            (&Relation::Answers(client, syn), _) => {
                let (mut flow, pinhole) = self.open(&reversed(head), owner, client);
                flow.connection.tcp.follow(client, &syn);
                flow.connection.heard[client] = true;
                (flow, pinhole)
            }
            _ => self.begin(owner, side),
        };

        let rank = flow.classify(self.tables, head, side);
        let passed = self.run_chain(rank, self.role, side, &mut flow, judged);
        let is_reset = matches!(self.role, Role::Tcp(segment) if segment.has(RST));
        let kept = match (relation, known, self.role) {
            _ if head.fragment || self.role == Role::Error => None,
            // Its sender is still trying, so the flow must not be forgotten.
            _ if passed.is_err() => known.filter(|_| passed == Err(DropReason::Flow)),
            (Relation::Rivals, Some(mut old), Role::Tcp(syn)) => {
                old.connection.tcp.note_rival(side, syn);
                pinhole = None;
                Some(old)
            }
            (Relation::Belongs, ..) => Some(flow),
            _ => Some(flow).filter(|_| !is_reset),
        };
        let is_needed = rank.map(|rank| self.tables.entry(rank).sfw) == Some(Strictness::Strict);
        judged.write = kept.map(|flow| Write { key, slot, flow, pinhole, is_needed });
        passed
    }

    /// The flow of a packet that belongs to no known one.
    fn begin(&mut self, owner: Owner, side: Side) -> (Flow, Option<FlowKey>) {
        let [source_port, destination_port] = self.head.tuple.ports;
        let is_from_server = match self.role {
            Role::Tcp(segment) if segment.is_bare_syn() => {
                return self.open(self.head, owner, side);
            }
            Role::Tcp(segment) => {
                segment.has(SYN) && segment.has(ACK) || source_port < destination_port
            }
            Role::Reply => true,
            _ => return self.open(self.head, owner, side),
        };
        let mut flow = Flow::new(self.head, owner, side ^ Side::from(is_from_server));
        flow.is_guessed = true;
        (flow, None)
    }

    /// The flow that `opening` opens, and the pinhole that it comes through.
    fn open(&mut self, opening: &Packet, owner: Owner, client: Side) -> (Flow, Option<FlowKey>) {
        let mut flow = Flow::new(opening, owner, client);
        let found =
            self.may_have_pinholes.then(|| verdicts::pinhole_for(self.flows, opening, owner));
        let (pinhole, parent) = found.flatten().unzip();
        flow.parent = parent;
        (flow, pinhole)
    }

    /// The header halves, always in this order.
    fn run_chain(
        &self,
        rank: Option<Rank>,
        role: Role,
        side: Side,
        flow: &mut Flow,
        judged: &mut Judged,
    ) -> Result<(), DropReason> {
        let entry = self.tables.entry(rank.ok_or(DropReason::NoEntry)?);
        let in_grace = self.in_grace || (self.in_open_grace && entry.fails_open);
        let headers = Headers { packet: self.head, bytes: self.bytes, role, side, in_grace };
        (judged.fid, judged.path, judged.audited) = (Some(entry.fid), entry.path, entry.audit);
        judged.direction = Direction::BOTH[side ^ flow.client];
        judged.tcp_state = flow.connection.tcp.state;

        judged.obey(path::PFW, Pfw.header(&entry.pfw, &headers, &mut ()))?;
        match flow.fate {
            Some(Fate::Dropped) if !entry.audit => return Err(DropReason::Flow),
            Some(Fate::Bypassed) => judged.path &= !(path::IDS | path::OUTSIDE),
            _ => {}
        }
        judged.obey(path::SFW, Sfw.header(&entry.sfw, &headers, &mut flow.connection))?;
        if judged.path & path::IDS != 0 {
            let outcome = Hint.header(&(), &headers, &mut judged.method);
            judged.obey(path::IDS, outcome)?;
        }

        judged.wants_verdict = entry.is_inline && judged.path != 0;
        flow.is_audited = entry.audit;
        flow.connection.resumed |= judged.path == 0;
        (judged.tcp_state, judged.resumed) = (flow.connection.tcp.state, flow.connection.resumed);
        Ok(())
    }
}
