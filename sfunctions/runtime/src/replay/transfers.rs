//! Lets a capture's FTP data connections hear of their commands, whichever worker is faster.
//!
//! After each small packet of what may be a control connection, parse waits until all before it is
//! committed, and then publishes what was announced.

use std::sync::Arc;

use foldhash::HashSet;
use pass_app::may_start_ftp;
use pass_decode::Transport;
use pass_soft::Bound;
use pass_track::Announced;

/// With more, it starts afresh.
const MOST_FLOWS: usize = 1 << 20;
/// What a larger packet announces is published at the next wait. This spares bulk flows that only
/// look like FTP, such as POP3's.
const LONGEST_PACKET: usize = 1024;

pub(super) struct Transfers {
    announced: Arc<Announced>,
    /// By fingerprint.
    controls: HashSet<u64>,
    pub is_waiting: bool,
}

impl Transfers {
    pub fn new(announced: Arc<Announced>) -> Self {
        Self { announced, controls: HashSet::default(), is_waiting: false }
    }

    /// `bytes` are those that the packet's offsets point into.
    #[inline]
    pub fn note(&mut self, Bound { packet, fingerprint, .. }: &Bound, bytes: &[u8]) {
        let payload = &bytes[packet.payload()];
        if payload.is_empty() || !matches!(packet.transport, Transport::Tcp { .. }) {
            return;
        }
        if may_start_ftp(payload) {
            if self.controls.len() == MOST_FLOWS {
                self.controls.clear();
            }
            self.controls.insert(*fingerprint);
        }
        self.is_waiting |= payload.len() <= LONGEST_PACKET && self.controls.contains(fingerprint);
    }

    /// No tracker is running.
    pub fn catch_up(&mut self) {
        self.announced.publish();
        self.is_waiting = false;
    }
}
