//! What track remembers of one flow.

use pass_app::detect_datagram;
use pass_decode::{Packet, Time, protocol};
use pass_flow::{Session, Side};

use crate::conversation::{Conversation, Roles};
use crate::tracker::Context;
use crate::{App, Config, FlowId, FlowView, Route};

/// Arrays are indexed by [`Side`].
pub(crate) struct Flow {
    pub id: FlowId,
    /// Of its latest packet.
    pub route: Route,
    pub roles: Roles,
    pub session: Session,
    /// Made when the first bytes come, and freed when the connection closes.
    pub conversation: Option<Box<Conversation>>,
    /// What the tracker has on its books for the conversation.
    pub charged: u32,
    /// Segments may be waiting behind a hole. A bare ACK then has no need of the conversation.
    pub may_hold: bool,
    is_tcp: bool,
    announced: [App; 2],
    was_established: bool,
    started: Time,
    pub last_seen: Time,
    packets: [u64; 2],
    bytes: [u64; 2],
}

impl Flow {
    pub fn new(id: FlowId, packet: &Packet, side: Side) -> Self {
        let ports = [packet.tuple.ports[side], packet.tuple.ports[1 - side]];
        Self {
            id,
            route: Route::default(),
            roles: Roles {
                client: side,
                guessed: true,
                ports,
                app: App::Undecided,
                introduced: true,
            },
            session: Session::default(),
            conversation: None,
            charged: 0,
            may_hold: false,
            is_tcp: packet.tuple.protocol == protocol::TCP,
            announced: Default::default(),
            was_established: false,
            started: packet.time,
            last_seen: packet.time,
            packets: [0; 2],
            bytes: [0; 2],
        }
    }

    pub fn count(&mut self, packet: &Packet, side: Side) {
        self.packets[side] += 1;
        self.bytes[side] += u64::from(packet.wire_len);
        self.last_seen = self.last_seen.max(packet.time);
    }

    pub fn is_established(&self) -> bool {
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

    /// Whether ending the flow can still make jobs.
    pub fn needs_flush(&self) -> bool {
        self.is_tcp && self.conversation.is_some()
    }

    /// `has_news` is whether the step brought bytes, or released some. One that did not is no
    /// news of the protocol, nor part of what its handshake opens.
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
            started: self.started,
            packets: self.packets,
            bytes: self.bytes,
            streamed: self.session.is_open().then(|| [self.session.next(0), self.session.next(1)]),
        }
    }

    pub fn take_datagram(&mut self, side: Side, payload: &[u8], context: &mut Context) {
        let roles = &mut self.roles;
        if roles.app.protocol().is_none() {
            // Every datagram gets a look, so that a first one of noise hides nothing.
            let mut guess = Roles { client: side, guessed: true, ..*roles };
            guess.decide(detect_datagram([roles.ports[side], roles.ports[1 - side]], payload));
            if guess.app.protocol().is_none() {
                roles.app = App::Unknown;
                return;
            }
            *roles = guess;
        }
        let conversation = self.conversation.get_or_insert_with(|| context.spares.take());
        conversation.hear_datagram(roles, side, payload, context);
        roles.introduced = true;
    }
}
