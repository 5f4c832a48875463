//! What track remembers of one flow.

use pass_app::detect_datagram_going;
use pass_decode::{Packet, Time, protocol};
use pass_flow::{Events, FlowKey, Session, Side, Table};

use crate::conversation::{Conversation, Roles};
use crate::datagrams::Datagrams;
use crate::identity::Identifier;
use crate::room::{Claim, Standing};
use crate::tracker::Context;
use crate::{App, Cause, Config, Ending, FlowId, FlowView, Marks, Route};

/// Well above the windows of a bulk transfer in both directions.
const HOARD_BYTES: usize = 4 << 20;

/// Arrays are indexed by [`Side`].
pub(crate) struct Flow {
    pub id: FlowId,
    /// Of its latest packet.
    pub route: Route,
    pub roles: Roles,
    pub session: Session,
    /// Made when the first bytes come, and freed when the connection closes.
    pub conversation: Option<Box<Conversation>>,
    /// In its place, for UDP.
    pub datagrams: Option<Box<Datagrams>>,
    pub identifier: Option<Box<Identifier>>,
    pub claim: Claim,
    /// Segments may be waiting behind a hole. A bare ACK then has no need of the conversation.
    pub may_hold: bool,
    is_tcp: bool,
    announced: [App; 2],
    /// The sides that have sent nothing since the stamp changed.
    pub restamped: [bool; 2],
    was_established: bool,
    started: Time,
    pub last_seen: Time,
    packets: [u64; 2],
    bytes: [u64; 2],
    pub marks: Marks,
}

impl Flow {
    pub fn new(id: FlowId, packet: &Packet, side: Side, route: Route, account: u16) -> Self {
        let ports = [packet.tuple.ports[side], packet.tuple.ports[1 - side]];
        let is_witnessed = route.inline && packet.ingress.is_some();
        Self {
            id,
            route,
            roles: Roles {
                client: side,
                guessed: true,
                ports,
                app: App::Undecided,
                introduced: true,
            },
            session: if is_witnessed { Session::witnessed() } else { Session::default() },
            conversation: None,
            datagrams: None,
            identifier: None,
            claim: Claim {
                account,
                standing: Standing::Unproven,
                bytes: Table::<Self>::BYTES_PER_FLOW as u32,
            },
            restamped: [false; 2],
            may_hold: false,
            is_tcp: packet.tuple.protocol == protocol::TCP,
            announced: Default::default(),
            was_established: false,
            started: packet.time,
            last_seen: packet.time,
            packets: [0; 2],
            bytes: [0; 2],
            marks: Marks::default(),
        }
    }

    /// Its packets take another route from here on, for the same owner.
    pub fn reroute(&mut self, route: Route) {
        // A mirror may have missed packets, and has let through what inline is refused.
        if route.resumed || (route.inline && !self.route.inline) {
            self.session.resume();
        }
        if route.stamp != self.route.stamp {
            self.restamped = [true; 2];
        }
        if let Some(conversation) = &mut self.conversation {
            conversation.end_jobs();
        }
        self.route = route;
    }

    /// What the flow now holds. Without `has_news` its conversation is as it was, and is not read.
    #[inline]
    pub fn reckon(&self, has_news: bool) -> Claim {
        let identifier = self.identifier.as_ref().map_or(0, |it| it.memory());
        let own = Table::<Self>::BYTES_PER_FLOW + identifier;
        let (bytes, hoards) = match &self.conversation {
            None => {
                let bytes = own + self.datagrams.as_ref().map_or(0, |it| it.memory());
                (bytes, bytes > HOARD_BYTES)
            }
            Some(conversation) if has_news => {
                let bytes = own + conversation.memory();
                (bytes, bytes > HOARD_BYTES || (self.may_hold && conversation.holds_segments()))
            }
            Some(_) => (self.claim.bytes as usize, self.claim.standing == Standing::Hoarding),
        };
        let is_proven = match self.is_tcp {
            true => self.session.is_established() && !self.session.is_over(),
            false => self.packets.iter().all(|&packets| packets > 1),
        };
        let standing = match (is_proven, hoards) {
            (false, _) => Standing::Unproven,
            (true, true) => Standing::Hoarding,
            (true, false) => Standing::Sound,
        };
        Claim { standing, bytes: bytes.try_into().unwrap_or(u32::MAX), ..self.claim }
    }

    pub fn count(&mut self, packet: &Packet, side: Side) {
        self.packets[side] += 1;
        self.bytes[side] += u64::from(packet.wire_len);
        self.last_seen = self.last_seen.max(packet.time);
    }

    fn is_established(&self) -> bool {
        if self.is_tcp { self.session.is_established() } else { !self.packets.contains(&0) }
    }

    pub fn deadline(&self, config: &Config) -> Time {
        let timeouts = if self.is_tcp { &config.tcp_timeouts } else { &config.other_timeouts };
        self.last_seen.saturating_add(match (self.session.is_over(), self.is_established()) {
            (true, _) => timeouts.closed,
            (false, true) => timeouts.established,
            (false, false) => timeouts.new,
        })
    }

    pub fn ending(&mut self, key: &FlowKey, cause: Cause, now: Time) -> Ending {
        let packet = key.stand_in(now.max(self.last_seen), u32::MAX);
        let transport = self.marks.transport(packet.tuple.protocol, 0);
        Ending {
            packet: Packet { transport, ..packet },
            route: self.route,
            flow: self.view(0, false),
            last_seen: self.last_seen,
            cause,
            tcp_state: self.session.state(self.roles.client),
            marks: self.marks,
        }
    }

    /// Whether ending the flow can still make jobs.
    pub fn needs_flush(&self) -> bool {
        self.conversation.is_some()
    }

    /// `has_news` is whether the step brought bytes, or released some. One that did not is no
    /// news of the protocol, nor part of what its handshake opens.
    #[inline(always)]
    pub fn view(&mut self, side: Side, has_news: bool) -> FlowView {
        let was_established =
            std::mem::replace(&mut self.was_established, self.session.is_established());
        FlowView {
            id: self.id,
            side: side as u8,
            direction: self.roles.direction_of(side),
            established: self.is_established() && (was_established || has_news || !self.is_tcp),
            app: self.roles.app,
            introduced: self.roles.introduced,
            app_is_news: has_news
                && (!self.is_tcp || self.session.next(side) > 0)
                && std::mem::replace(&mut self.announced[side], self.roles.app) != self.roles.app,
            stamp_is_news: false,
            greeted: self.session.is_greeted(),
            reopens: false,
            events: Events::default(),
            started: self.started,
            packets: self.packets,
            bytes: self.bytes,
            streamed: self.session.is_open().then(|| [self.session.next(0), self.session.next(1)]),
        }
    }

    pub fn take_datagram(&mut self, side: Side, payload: &[u8], context: &mut Context) {
        let roles = &mut self.roles;
        context.work.identifier.iter_mut().for_each(|it| it.hear(roles, side, payload));
        if roles.app.protocol().is_none() {
            // Every datagram gets a look, so that a first one of noise hides nothing.
            let mut guess = Roles { client: side, guessed: true, ..*roles };
            let ports = [roles.ports[side], roles.ports[1 - side]];
            guess.decide(detect_datagram_going(roles.direction_of(side), ports, payload));
            if guess.app.protocol().is_none() {
                roles.app = App::Unknown;
                return;
            }
            *roles = guess;
        }
        let App::Is(protocol) = roles.app else { return };
        let first = || Box::new(Datagrams::new(protocol, &context.config.app));
        let datagrams = self.datagrams.get_or_insert_with(first);
        datagrams.hear(side, roles.direction_of(side), payload, context);
        roles.introduced = true;
    }
}
