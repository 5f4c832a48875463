//! The data connections that FTP has announced.
//!
//! One seldom lies in the share of its control connection, so all trackers read this table, once
//! for each flow. Live, a tracker also writes it. On a capture that would be a race: there the
//! driver stages what it commits, and publishes it at points where no tracker runs.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use pass_app::Transfer;
use pass_counters::Holdings;
use pass_decode::{Packet, SECOND, Time};
use pass_flow::{FlowKey, Side};
use pass_protocol::Owner;
use pass_protocol::tables::TenantId;

/// An announcement is forgotten after this long.
const LIFETIME: Time = 120 * SECOND;
/// Beyond so many, the oldest goes of the tenant that has most.
const MOST: usize = 16 << 10;

/// The flow to the announced port, from port zero.
type Key = (FlowKey, Owner);

#[derive(Clone, Debug)]
pub struct Announcement {
    key: Key,
    expires: Time,
    transfer: Transfer,
}

/// `flow` gives the two hosts and their segment.
fn key_of(flow: &FlowKey, owner: Owner, listener: Side, port: u16) -> Option<Key> {
    let mut packet: Packet = flow.stand_in(0, 0);
    packet.tuple.ports = [0; 2];
    packet.tuple.ports[listener] = port;
    Some((FlowKey::of(&packet)?.0, owner))
}

impl Announcement {
    pub(crate) fn new(
        (control, owner, now): (&FlowKey, Owner, Time),
        listener: Side,
        transfer: &Transfer,
    ) -> Option<Self> {
        let key = key_of(control, owner, listener, transfer.port)?;
        Some(Self { key, expires: now.saturating_add(LIFETIME), transfer: transfer.clone() })
    }
}

#[derive(Default)]
struct Table {
    /// Each with its number.
    latest: HashMap<Key, (u64, Announcement)>,
    /// Oldest first.
    orders: HashMap<TenantId, VecDeque<(u64, Key)>>,
    counts: Holdings,
}

#[derive(Default)]
pub struct Announced {
    is_staged: bool,
    staged: Mutex<VecDeque<Announcement>>,
    table: RwLock<Table>,
    /// When the last one expires. From then on, a flow takes no lock.
    until: AtomicU64,
}

impl Announced {
    pub fn new(is_staged: bool) -> Self {
        Self { is_staged, ..Self::default() }
    }

    /// Takes them, unless they have to be staged.
    pub(crate) fn hear(&self, news: &mut Vec<Announcement>) {
        if !self.is_staged && !news.is_empty() {
            self.add(news.drain(..));
        }
    }

    pub fn stage(&self, news: &[Announcement]) {
        if !news.is_empty() {
            let mut staged = self.staged.lock().unwrap_or_else(PoisonError::into_inner);
            staged.extend(news.iter().cloned());
            let excess = staged.len().saturating_sub(MOST);
            staged.drain(..excess);
        }
    }

    pub fn publish(&self) {
        self.add(self.staged.lock().unwrap_or_else(PoisonError::into_inner).drain(..));
    }

    fn add(&self, news: impl Iterator<Item = Announcement>) {
        let Table { latest, orders, counts } =
            &mut *self.table.write().unwrap_or_else(PoisonError::into_inner);
        for announcement in news {
            self.until.fetch_max(announcement.expires, Ordering::Release);
            let tenant = announcement.key.1.tenant;
            let order = orders.entry(tenant).or_default();
            let number = order.back().map_or(0, |(last, _)| last + 1);
            order.push_back((number, announcement.key));
            latest.insert(announcement.key, (number, announcement));
            counts.add(tenant, 1);
            if counts.total() > MOST
                && let hog = counts.largest(tenant)
                && let Some((number, key)) = orders.get_mut(&hog).and_then(VecDeque::pop_front)
            {
                counts.remove(hog, 1);
                if latest.get(&key).is_some_and(|(last, _)| *last == number) {
                    latest.remove(&key);
                }
            }
        }
    }

    /// What `flow` carries, if its side `listener`, at `port`, has been announced.
    pub(crate) fn find(
        &self,
        (flow, owner, now): (&FlowKey, Owner, Time),
        (listener, port): (Side, u16),
    ) -> Option<Transfer> {
        if now >= self.until.load(Ordering::Acquire) {
            return None;
        }
        let table = self.table.read().unwrap_or_else(PoisonError::into_inner);
        let (_, found) = table.latest.get(&key_of(flow, owner, listener, port)?)?;
        (now < found.expires).then(|| found.transfer.clone())
    }
}

#[cfg(test)]
mod tests {
    use pass_decode::Transport;

    use super::*;

    #[test]
    fn a_tenants_announcements_push_out_only_its_own() {
        let packet = Packet {
            transport: Transport::Tcp { seq: 0, ack: 0, flags: 0, window: 0 },
            ..Packet::default()
        };
        let (control, announced) = (FlowKey::of(&packet).unwrap().0, Announced::default());
        let flow = |tenant| (&control, Owner { tenant, generation: 1 }, 0);
        let announce = |tenant, port| {
            let (name, command) = (Box::default(), "RETR");
            let transfer =
                Transfer { port, server_listens: true, command, name, is_resumed: false };
            announced.hear(&mut vec![Announcement::new(flow(tenant), 1, &transfer).unwrap()]);
        };
        let is_known = |(tenant, port)| announced.find(flow(tenant), (1, port)).is_some();
        announce(1, 1);
        (1..MOST as u16).for_each(|port| announce(2, port));
        assert_eq!([(1, 1), (2, 1), (2, 2)].map(is_known), [true, true, true]);
        announce(2, MOST as u16);
        assert_eq!([(1, 1), (2, 1), (2, 2)].map(is_known), [true, false, true]);
    }
}
