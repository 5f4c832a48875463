//! The places in a raw stream from which `depth` and `offset` count.

use pass_arena::{Buffer, Pool, View};

/// How many anchors within the window are sure to be kept. Real traffic stays far below; the
/// limits bound the cost of a stream of one-byte packets or messages.
const KEPT_PACKET_STARTS: usize = 256;
const KEPT_MESSAGE_STARTS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub offset: u64,
    /// A change of turn or a framed unit, and not only a packet.
    pub starts_message: bool,
}

impl Anchor {
    fn decode(word: &[u8; 8]) -> Self {
        let word = u64::from_le_bytes(*word);
        Self { offset: word >> 1, starts_message: word & 1 == 1 }
    }
    fn encode(self) -> [u8; 8] {
        (self.offset << 1 | u64::from(self.starts_message)).to_le_bytes()
    }
}

fn latest_first(bytes: &[u8]) -> impl Iterator<Item = Anchor> {
    bytes.as_chunks().0.iter().rev().map(Anchor::decode)
}

#[derive(Clone, Debug, Default)]
pub struct Anchors {
    earlier: View,
    /// Apart from them, since many streams have no other.
    latest: Option<u64>,
}

impl Anchors {
    /// The distinct offsets in `from..to`, latest first.
    pub fn between(&self, from: u64, to: u64) -> impl Iterator<Item = u64> {
        let mut previous = u64::MAX;
        let all = self.earlier.as_chunks().0;
        let before = match self.latest {
            Some(latest) if latest < to => all.len(),
            _ => all.partition_point(|word| Anchor::decode(word).offset < to),
        };
        let earlier = latest_first(&self.earlier[..before * 8]).map(|anchor| anchor.offset);
        (self.latest.filter(|&offset| offset < to).into_iter().chain(earlier))
            .take_while(move |&offset| offset >= from)
            .filter(move |&offset| std::mem::replace(&mut previous, offset) != offset)
    }
}

#[derive(Default)]
pub(crate) struct AnchorLog {
    /// All but the latest.
    buffer: Option<Buffer>,
    latest: Option<Anchor>,
    /// Anchors before this are out of every job's reach.
    pub keep_from: u64,
    /// Anchors from here on are in the open job, and are all kept.
    pub fresh: u64,
    /// Message starts within reach that were dropped since this was last taken.
    pub forgotten: u64,
}

impl AnchorLog {
    fn bytes(&self) -> &[u8] {
        self.buffer.as_deref().unwrap_or_default()
    }

    pub fn memory(&self) -> usize {
        self.buffer.as_ref().map_or(0, Buffer::capacity)
    }

    pub fn prefetch(&self) {
        self.buffer.iter().for_each(Buffer::prefetch);
    }

    pub fn push(&mut self, anchor: Anchor, pool: &Pool) {
        let rank = |anchor: Anchor| (anchor.offset, anchor.starts_message);
        if self.latest.is_some_and(|latest| rank(latest) >= rank(anchor)) {
            return;
        }
        let Some(anchor) = self.latest.replace(anchor).filter(|it| it.offset < anchor.offset)
        else {
            return;
        };
        match &mut self.buffer {
            Some(buffer) if buffer.room() >= 8 => buffer.append(&anchor.encode()),
            _ => {
                let mut buffer = self.compact(pool);
                buffer.append(&anchor.encode());
                self.buffer = Some(buffer);
            }
        }
    }

    fn compact(&mut self, pool: &Pool) -> Buffer {
        let within_reach = || latest_first(self.bytes()).take_while(|a| a.offset >= self.keep_from);
        let mut excess = [0, 0];
        for anchor in within_reach().filter(|anchor| anchor.offset < self.fresh) {
            excess[usize::from(anchor.starts_message)] += 1_usize;
        }
        excess = [
            excess[0].saturating_sub(KEPT_PACKET_STARTS),
            excess[1].saturating_sub(KEPT_MESSAGE_STARTS),
        ];
        let (reachable, forgotten) = (within_reach().count(), excess[1]);
        let mut buffer = pool.buffer((reachable - excess[0] - excess[1]) * 12 + 8);
        for word in self.bytes()[self.bytes().len() - reachable * 8..].chunks_exact(8) {
            match &mut excess[usize::from(word[0] & 1)] {
                0 => buffer.append(word),
                left => *left -= 1,
            }
        }
        self.forgotten += forgotten as u64;
        buffer
    }

    pub fn show(&self, anchors: &mut Anchors) {
        anchors.latest = self.latest.map(|anchor| anchor.offset);
        if let Some(buffer) = &self.buffer {
            buffer.point(&mut anchors.earlier, 0..buffer.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use pass_arena::Arena;

    use super::*;

    #[test]
    fn tiny_packets_cannot_push_out_the_start_of_a_message() {
        let pool = Pool::new(&Arena::new(16 << 20).unwrap(), 1 << 20);
        let (mut log, mut anchors) = (AnchorLog::default(), Anchors::default());
        for offset in 0..60_000 {
            log.fresh = offset;
            log.push(Anchor { offset, starts_message: offset == 7 }, &pool);
        }
        log.show(&mut anchors);
        let offsets: Vec<u64> = anchors.between(0, u64::MAX).collect();
        assert_eq!((offsets[0], offsets[offsets.len() - 1]), (59_999, 7));
        assert!((KEPT_PACKET_STARTS..1000).contains(&offsets.len()));
        assert_eq!(log.forgotten, 0);
    }
}
