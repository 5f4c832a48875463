//! Bits that belong to a host or a pair of hosts, and so span flows.

use std::sync::Arc;

use pass_decode::SECOND;
use pass_rules::{BitChange, XbitTrack};

use crate::commit::Occasion;
use crate::expiring::Expiring;
use pass_protocol::Owner;
use pass_protocol::tables::TenantId;

type Key = (TenantId, Arc<str>, bool, u128, Option<u128>);

#[derive(Default)]
pub(crate) struct Xbits(Expiring<Key, ()>);

fn key(name: &Arc<str>, track: XbitTrack, occasion: &Occasion) -> (Owner, Key) {
    let [source, destination] = occasion.tuple.addresses;
    let (host, peer) = match track {
        XbitTrack::Source => (source, None),
        XbitTrack::Destination => (destination, None),
        XbitTrack::Pair => (source.min(destination), Some(source.max(destination))),
    };
    (occasion.owner, (occasion.author, name.clone(), occasion.tuple.ipv6, host, peer))
}

impl Xbits {
    pub fn is_set(&mut self, name: &Arc<str>, track: XbitTrack, occasion: &Occasion) -> bool {
        self.0.get(&key(name, track, occasion), occasion.time).is_some()
    }

    /// Returns false if there was no room to set the bit.
    pub fn change(
        &mut self,
        name: &Arc<str>,
        track: XbitTrack,
        change: (BitChange, u32),
        occasion: &Occasion,
    ) -> bool {
        let (key, (change, seconds)) = (key(name, track, occasion), change);
        if change == BitChange::Set
            || (change == BitChange::Toggle && self.0.get(&key, occasion.time).is_none())
        {
            return self.0.insert(key, (), occasion.time, u64::from(seconds) * SECOND);
        }
        self.0.remove(&key);
        true
    }
}
