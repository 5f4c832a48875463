//! Notices the frames that are missing from a target's lanes.

use pass_protocol::wire::Metadata;

/// No target has more under way, so a longer leap means that it has started anew.
const LONGEST_GAP: u32 = 1 << 20;

/// By lane, the `sequence` that is due.
pub(super) struct Lanes(Vec<Option<u32>>);

impl Default for Lanes {
    fn default() -> Self {
        Self(vec![None; 1 << u16::BITS])
    }
}

impl Lanes {
    pub fn gap_before(&mut self, &Metadata { lane, sequence, .. }: &Metadata) -> u64 {
        let due = self.0[usize::from(lane)].replace(sequence.wrapping_add(1));
        let gap = due.map(|due| sequence.wrapping_sub(due));
        gap.filter(|&gap| gap <= LONGEST_GAP).map_or(0, u64::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leap_is_a_gap_but_neither_a_wrap_nor_a_restart_is() {
        let mut lanes = Lanes::default();
        let gaps = [u32::MAX, 0, 4, 0, 1]
            .map(|sequence| lanes.gap_before(&Metadata { sequence, ..Metadata::default() }));
        assert_eq!(gaps, [0, 0, 3, 0, 0]);
    }
}
