//! On a capture the target runs ahead of its host, which may yet ask for a pinhole. This notices the
//! openings whose entry such a pinhole could change, so that they can wait for the host.

use foldhash::HashMap;
use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{Packet, Transport};
use pass_protocol::Fid;

use crate::classify::Query;
use crate::parse::key_of;
use crate::{Bound, Tables, Target};

/// With more, the next opening waits.
const MOST_PAIRS: usize = 1 << 16;

type Pair = [u128; 2];

#[derive(Default)]
pub struct Foresight {
    /// The hosts whose bytes the host has yet to read, with the entry of their flows if that is one.
    unread: HashMap<Pair, Option<Fid>>,
    latest: Option<(Pair, Fid)>,
}

fn pair_of(packet: &Packet) -> Pair {
    let [a, b] = packet.tuple.addresses;
    [a.min(b), a.max(b)]
}

impl Foresight {
    /// `None` if no pinhole can change anything under these tables.
    pub fn of(tables: &Tables) -> Option<Self> {
        (tables.needs_flows && tables.len() > 1).then(Self::default)
    }

    #[inline]
    pub fn note(&mut self, &Bound { ref packet, fid, .. }: &Bound) {
        let heard = (pair_of(packet), fid);
        if !packet.payload().is_empty()
            && self.latest.replace(heard) != Some(heard)
            && self.unread.len() < MOST_PAIRS
        {
            self.unread.entry(heard.0).or_insert(Some(fid)).take_if(|other| *other != fid);
        }
    }

    /// The host has read everything, and its wishes have been granted.
    pub fn catch_up(&mut self) {
        self.unread.clear();
        self.latest = None;
    }

    #[inline]
    pub(crate) fn holds_up(&self, packet: &Packet, target: &mut Target, tables: &Tables) -> bool {
        let is_syn = match packet.transport {
            Transport::Tcp { flags, .. } if flags & (SYN | ACK) == SYN => true,
            Transport::Udp => false,
            _ => return false,
        };
        let is_full = self.unread.len() == MOST_PAIRS;
        let Some(&theirs) = self.unread.get(&pair_of(packet)) else { return is_full };
        let (first, second) = tables.scopes.crossings(&packet.segment, &packet.tuple, None);
        [first].into_iter().chain(second).any(|crossing| {
            let packet = Packet { ingress: crossing.ingress, ..*packet };
            (is_syn || target.flows.find(&key_of(&packet).0, packet.time).is_none()) && {
                let own = tables.classifier.best(&Query::new(&packet, crossing.owner, 0));
                theirs.is_none() || own.map(|rank| tables.entry(rank).fid) != theirs
            }
        })
    }
}
