//! Lets a capture's FTP data connections hear of their commands, whichever worker is faster.
//!
//! A connection asks what has been announced when its first bytes come. If what may be a control
//! connection between the same hosts has spoken since the last wait, parse holds those bytes back
//! until all before them is committed, and then publishes what was announced.

use std::sync::Arc;

use foldhash::HashSet;
use pass_app::may_start_ftp;
use pass_decode::tcp_flags::SYN;
use pass_decode::{Packet, Transport};
use pass_track::Announced;

/// With more, it starts afresh.
const MOST_FLOWS: usize = 1 << 20;

type Hosts = [u128; 2];
type Ends = (Hosts, [u16; 2]);

pub(super) struct Transfers {
    announced: Arc<Announced>,
    controls: HashSet<Ends>,
    /// Connections that are known to have had their first bytes.
    spoken: HashSet<Ends>,
    /// Those whose control connection has spoken since the last wait.
    unread: HashSet<Hosts>,
    /// The next frame has to wait, whatever it is.
    pub is_waiting: bool,
}

#[inline]
fn ends_of(packet: &Packet) -> Ends {
    let tuple = &packet.tuple;
    let tuple = if tuple.addresses[0] <= tuple.addresses[1] { *tuple } else { tuple.reverse() };
    let [a, b] = tuple.ports;
    (
        tuple.addresses,
        if tuple.addresses[0] == tuple.addresses[1] { [a.min(b), a.max(b)] } else { [a, b] },
    )
}

/// Whether it is news.
fn remember(connections: &mut HashSet<Ends>, ends: Ends) -> bool {
    if connections.len() == MOST_FLOWS {
        connections.clear();
    }
    connections.insert(ends)
}

impl Transfers {
    pub fn new(announced: Arc<Announced>) -> Self {
        let (controls, spoken, unread) = Default::default();
        Self { announced, controls, spoken, unread, is_waiting: false }
    }

    #[inline]
    pub fn holds_up(&mut self, packet: &Packet) -> bool {
        let has_bytes =
            matches!(packet.transport, Transport::Tcp { .. }) && !packet.payload().is_empty();
        if !has_bytes || self.unread.is_empty() {
            return false;
        }
        let ends = ends_of(packet);
        self.unread.contains(&ends.0) && remember(&mut self.spoken, ends)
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
        if flags & SYN != 0 && !self.spoken.is_empty() {
            self.spoken.remove(&ends_of(packet));
        }
        if may_start_ftp(payload) {
            remember(&mut self.controls, ends_of(packet));
            remember(&mut self.spoken, ends_of(packet));
        }
        if !payload.is_empty()
            && !self.controls.is_empty()
            && self.controls.contains(&ends_of(packet))
        {
            self.unread.insert(ends_of(packet).0);
            self.is_waiting |= self.unread.len() == MOST_FLOWS;
        }
    }

    /// No tracker is running.
    pub fn catch_up(&mut self) {
        self.announced.publish();
        self.unread.clear();
        self.is_waiting = false;
    }
}
