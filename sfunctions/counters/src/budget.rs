//! Memory that grows with flows times rules, and that nothing can take back.

use crate::Holdings;

/// What every flow may have, whatever the others take. Most need no more, and this part is bounded
/// with the number of flows.
pub const FREE_BYTES: usize = 2 << 10;
/// Larger grants leave a quarter of the cap to these, so that a few flows cannot shut out the rest.
const MODEST_BYTES: usize = 64 << 10;

/// What one flow has been granted beyond [`FREE_BYTES`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Grant {
    tenant: u16,
    bytes: usize,
}

#[derive(Default)]
pub struct Budget {
    holdings: Holdings,
    cap: usize,
}

impl Budget {
    pub fn new(cap: usize) -> Self {
        Self { holdings: Holdings::default(), cap }
    }

    /// How many of `wanted` bytes the flow may keep: all, or else what it had.
    #[inline]
    pub fn request(&mut self, grant: &mut Grant, tenant: u16, wanted: usize) -> usize {
        let (bytes, had) = (wanted.saturating_sub(FREE_BYTES), grant.bytes);
        if bytes == had {
            return wanted;
        }
        // The flow may have become another tenant's.
        self.release(*grant);
        let cap = if bytes > MODEST_BYTES { self.cap - self.cap / 4 } else { self.cap };
        let fits = bytes < had || self.holdings.leaves_room(tenant, bytes, cap);
        *grant = Grant { tenant, bytes: if fits { bytes } else { had } };
        self.holdings.add(tenant, grant.bytes);
        wanted.min(FREE_BYTES + grant.bytes)
    }

    #[inline]
    pub fn release(&mut self, grant: Grant) {
        if grant.bytes > 0 {
            self.holdings.remove(grant.tenant, grant.bytes);
        }
    }

    pub fn used(&self) -> usize {
        self.holdings.total()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greedy_tenant_keeps_what_it_has_and_leaves_room_for_the_next() {
        let (mut budget, mut grants) = (Budget::new(1000), [Grant::default(); 3]);
        let mut ask = |flow: usize, tenant, more| {
            budget.request(&mut grants[flow], tenant, FREE_BYTES + more) - FREE_BYTES
        };
        assert_eq!([ask(0, 1, 400), ask(0, 1, 501), ask(0, 1, 500)], [400, 400, 500]);
        assert_eq!([ask(1, 1, 1), ask(1, 1, 0), ask(2, 2, 250)], [0, 0, 250]);
        assert_eq!([ask(0, 3, 100), ask(1, 1, 325)], [100, 325]);
        assert_eq!(budget.request(&mut grants[0], 3, 5), 5);
        grants.into_iter().for_each(|grant| budget.release(grant));
        assert_eq!(budget.used(), 0);
    }

    #[test]
    fn large_flows_leave_room_for_the_modest_ones_of_their_own_tenant() {
        let mut budget = Budget::new(32 * MODEST_BYTES);
        let mut granted = |bytes| {
            let wanted = FREE_BYTES + bytes;
            (0..).take_while(|_| budget.request(&mut Grant::default(), 1, wanted) == wanted).count()
        };
        assert_eq!([granted(2 * MODEST_BYTES), granted(MODEST_BYTES)], [6, 4]);
    }
}
