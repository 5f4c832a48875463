//! Sets of addresses and ports, as sorted ranges that include both ends and never touch.

pub(crate) type Ranges = Vec<(u128, u128)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AddressSet(pub(crate) [Ranges; 2]);

impl AddressSet {
    /// An IPv4 address is in the low 32 bits.
    #[inline]
    pub fn contains(&self, address: u128, ipv6: bool) -> bool {
        contains(self.ranges(ipv6), address)
    }

    #[inline]
    pub fn ranges(&self, ipv6: bool) -> &[(u128, u128)] {
        &self.0[usize::from(ipv6)]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PortSet(pub(crate) Vec<(u16, u16)>);

impl PortSet {
    #[inline]
    pub fn contains(&self, port: u16) -> bool {
        contains(&self.0, port)
    }

    #[inline]
    pub fn ranges(&self) -> &[(u16, u16)] {
        &self.0
    }

    #[inline]
    pub fn is_any(&self) -> bool {
        self.0 == [(0, u16::MAX)]
    }
}

#[inline]
fn contains<T: Copy + Ord>(ranges: &[(T, T)], value: T) -> bool {
    // Most have a few ranges, which it costs less to compare with than to choose between.
    if ranges.len() <= 4 {
        return ranges
            .iter()
            .fold(false, |any, &(first, last)| any | ((first <= value) & (value <= last)));
    }
    let next = ranges.partition_point(|&(_, last)| last < value);
    ranges.get(next).is_some_and(|&(first, _)| first <= value)
}

fn merged(mut ranges: Ranges) -> Ranges {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1.saturating_add(1);
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}

/// What is in `included` and not in `excluded`. Either may overlap itself, in any order.
pub(crate) fn difference(included: Ranges, excluded: Ranges) -> Ranges {
    let excluded = merged(excluded);
    let mut left = Vec::new();
    'ranges: for (mut first, last) in merged(included) {
        let holes = &excluded[excluded.partition_point(|hole| hole.1 < first)..];
        for hole in holes.iter().take_while(|hole| hole.0 <= last) {
            if first < hole.0 {
                left.push((first, hole.0 - 1));
            }
            if hole.1 >= last {
                continue 'ranges;
            }
            first = hole.1 + 1;
        }
        left.push((first, last));
    }
    left
}
