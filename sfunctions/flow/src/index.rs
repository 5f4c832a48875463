//! From a key's hash to the slots that may hold it.
//!
//! A library's map cannot be asked to start loading a bucket, and with many flows that miss is much
//! of a packet's time. This is open addressing with linear probing, at most half full.

use pass_arena::prefetch;

use crate::Slot;

/// A hash and a slot. The hash rides along, so growing touches no flow.
type Bucket = (u32, Slot);

const EMPTY: Bucket = (0, Slot::MAX);

pub(crate) struct Index {
    /// A power of two of them.
    buckets: Vec<Bucket>,
    len: usize,
}

impl Default for Index {
    fn default() -> Self {
        Self { buckets: vec![EMPTY; 16], len: 0 }
    }
}

impl Index {
    /// What a flow costs, on average.
    pub const BYTES_PER_FLOW: usize = 3 * size_of::<Bucket>();

    pub fn len(&self) -> usize {
        self.len
    }

    fn wrap(&self, place: usize) -> usize {
        place & (self.buckets.len() - 1)
    }

    #[inline]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.buckets[self.wrap(hash as usize)], 1);
    }

    /// The first bucket from the hash's own on that is empty or `fits`.
    #[inline]
    fn probe(&self, hash: u32, mut fits: impl FnMut(Bucket) -> bool) -> usize {
        let mut place = self.wrap(hash as usize);
        while self.buckets[place].1 != EMPTY.1 && !fits(self.buckets[place]) {
            place = self.wrap(place + 1);
        }
        place
    }

    #[inline]
    pub fn find(&self, hash: u32, mut is_wanted: impl FnMut(Slot) -> bool) -> Option<Slot> {
        let (_, slot) = self.buckets[self.probe(hash, |it| it.0 == hash && is_wanted(it.1))];
        (slot != EMPTY.1).then_some(slot)
    }

    pub fn insert(&mut self, hash: u32, slot: Slot) {
        self.len += 1;
        if 2 * self.len > self.buckets.len() {
            let larger = vec![EMPTY; 2 * self.buckets.len()];
            let old = std::mem::replace(&mut self.buckets, larger);
            old.into_iter().filter(|&bucket| bucket != EMPTY).for_each(|bucket| self.put(bucket));
        }
        self.put((hash, slot));
    }

    fn put(&mut self, bucket: Bucket) {
        let place = self.probe(bucket.0, |_| false);
        self.buckets[place] = bucket;
    }

    /// The slot is in the index.
    pub fn remove(&mut self, hash: u32, slot: Slot) {
        self.len -= 1;
        let mut hole = self.probe(hash, |bucket| bucket.1 == slot);
        let mut place = self.wrap(hole + 1);
        // A later bucket moves into the hole unless its own place lies between the two.
        while self.buckets[place] != EMPTY {
            let displaced = self.wrap(place.wrapping_sub(self.buckets[place].0 as usize));
            if displaced >= self.wrap(place.wrapping_sub(hole)) {
                (self.buckets[hole], hole) = (self.buckets[place], place);
            }
            place = self.wrap(place + 1);
        }
        self.buckets[hole] = EMPTY;
    }
}
