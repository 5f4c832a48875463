//! Lets a capture's FTP data connections hear of their commands, whichever worker is faster.
//!
//! A connection asks what has been announced when its first bytes come. If what may be a control
//! connection between the same hosts has spoken since the last wait, parse holds those bytes back
//! until all before them is committed, and then publishes what was announced.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_app::may_start_ftp;
use pass_decode::tcp_flags::SYN;
use pass_decode::{Packet, Transport};
use pass_track::Announced;

/// With more, it starts afresh.
const MOST_FLOWS: usize = 1 << 20;

type Hosts = [u128; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Control,
    /// It has had its first bytes.
    Other,
}

pub(super) struct Transfers {
    announced: Arc<Announced>,
    /// Only those between hosts that have a control connection.
    roles: HashMap<(Hosts, [u16; 2]), Role>,
    /// Those whose control connection has spoken since the last wait.
    unread: HashSet<Hosts>,
    /// The next frame has to wait, whatever it is.
    pub is_waiting: bool,
}

#[inline]
fn ends_of(packet: &Packet) -> (Hosts, [u16; 2]) {
    let tuple = &packet.tuple;
    let tuple = if tuple.addresses[0] <= tuple.addresses[1] { *tuple } else { tuple.reverse() };
    let [a, b] = tuple.ports;
    (
        tuple.addresses,
        if tuple.addresses[0] == tuple.addresses[1] { [a.min(b), a.max(b)] } else { [a, b] },
    )
}

impl Transfers {
    pub fn new(announced: Arc<Announced>) -> Self {
        Self { announced, roles: HashMap::default(), unread: HashSet::default(), is_waiting: false }
    }

    #[inline]
    pub fn holds_up(&mut self, packet: &Packet) -> bool {
        let has_bytes =
            matches!(packet.transport, Transport::Tcp { .. }) && !packet.payload().is_empty();
        if !has_bytes || self.unread.is_empty() {
            return false;
        }
        let ends = ends_of(packet);
        self.unread.contains(&ends.0) && !self.roles.contains_key(&ends) && {
            self.remember(ends, Role::Other);
            true
        }
    }

    /// `bytes` are those that the packet's offsets point into.
    #[inline]
    pub fn note(&mut self, packet: &Packet, bytes: &[u8]) {
        let Transport::Tcp { flags, .. } = packet.transport else {
            // The frame that completes a datagram cannot be held back, so the wait comes before it.
            self.is_waiting |= packet.fragment && self.unread.contains(&ends_of(packet).0);
            return;
        };
        let payload = &bytes[packet.payload()];
        if flags & SYN != 0 && !self.roles.is_empty() {
            self.roles.remove(&ends_of(packet));
        }
        if may_start_ftp(payload) {
            self.remember(ends_of(packet), Role::Control);
        }
        if !payload.is_empty() && !self.roles.is_empty() {
            let ends = ends_of(packet);
            if self.roles.get(&ends) == Some(&Role::Control) {
                self.unread.insert(ends.0);
                self.is_waiting |= self.unread.len() == MOST_FLOWS;
            }
        }
    }

    fn remember(&mut self, ends: (Hosts, [u16; 2]), role: Role) {
        if self.roles.len() == MOST_FLOWS {
            self.roles.clear();
        }
        self.roles.insert(ends, role);
    }

    /// No tracker is running.
    pub fn catch_up(&mut self) {
        self.announced.publish();
        self.unread.clear();
        self.is_waiting = false;
    }
}
