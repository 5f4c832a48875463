//! What each fid stands for, and which fid a packet has.

use foldhash::HashMap;
use pass_app::Wanted;
use pass_decode::{Packet, Segment};
use pass_matching::{Profile, Profiles};
use pass_track::Fid;

use crate::Overrides;

/// Thresholds and xbits are kept apart by this.
pub type TenantId = u32;

#[derive(Default)]
pub struct Entry {
    pub tenant: TenantId,
    pub profile: Profile,
    pub overrides: Overrides,
}

pub struct Tables {
    /// By fid.
    entries: Vec<Entry>,
    by_segment: HashMap<Segment, Fid>,
}

impl Tables {
    /// `default` serves every segment that has no entry of its own.
    pub fn new(default: Entry) -> Self {
        Self { entries: vec![default], by_segment: HashMap::default() }
    }

    pub fn add(&mut self, segment: Segment, entry: Entry) {
        self.by_segment.insert(segment, self.entries.len() as Fid);
        self.entries.push(entry);
    }

    #[inline]
    pub fn classify(&self, packet: &Packet) -> Fid {
        self.by_segment.get(&packet.segment).map_or(0, |&fid| fid)
    }

    pub fn entry(&self, fid: Fid) -> &Entry {
        &self.entries[fid as usize]
    }

    /// The buffers that some rule reads.
    pub fn wanted(&self) -> Wanted {
        self.entries
            .iter()
            .map(|entry| entry.profile.wanted())
            .fold(Wanted::default(), Wanted::union)
    }
}

impl Profiles for Tables {
    fn of(&self, fid: Fid) -> &Profile {
        &self.entry(fid).profile
    }
}
