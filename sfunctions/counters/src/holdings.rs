//! How much of something that tenants share each of them holds.

/// By tenant id, of which zero is the operator's.
#[derive(Clone, Debug, Default)]
pub struct Holdings {
    by_tenant: Vec<usize>,
    total: usize,
}

impl Holdings {
    pub fn total(&self) -> usize {
        self.total
    }

    pub fn of(&self, tenant: u16) -> usize {
        self.by_tenant.get(usize::from(tenant)).copied().unwrap_or(0)
    }

    pub fn add(&mut self, tenant: u16, amount: usize) {
        let tenant = usize::from(tenant);
        self.by_tenant.resize(self.by_tenant.len().max(tenant + 1), 0);
        self.by_tenant[tenant] += amount;
        self.total += amount;
    }

    /// Gives back what was added.
    pub fn remove(&mut self, tenant: u16, amount: usize) {
        self.by_tenant[usize::from(tenant)] -= amount;
        self.total -= amount;
    }

    /// Who holds most. Under a flood that is mostly `suspect`, which spares looking at the others.
    pub fn largest(&self, suspect: u16) -> u16 {
        if self.of(suspect) > self.total / 2 {
            return suspect;
        }
        let all = self.by_tenant.iter().zip(0..=u16::MAX);
        all.max_by_key(|&(held, _)| held).map_or(suspect, |(_, tenant)| tenant)
    }

    /// Whether `tenant` would, with `more`, still leave as much of `cap` free as it holds. Where
    /// nothing can be taken back, that keeps room for the next tenant however many there are.
    pub fn leaves_room(&self, tenant: u16, more: usize, cap: usize) -> bool {
        self.total + self.of(tenant) + 2 * more <= cap
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_greedy_tenant_gets_half_of_what_is_left() {
        let mut holdings = Holdings::default();
        for tenant in [7, u16::MAX, 0] {
            while holdings.leaves_room(tenant, 1, 800) {
                holdings.add(tenant, 1);
            }
        }
        assert_eq!([7, u16::MAX, 0].map(|tenant| holdings.of(tenant)), [400, 200, 100]);
        holdings.remove(7, 250);
        assert_eq!((holdings.largest(7), holdings.total()), (u16::MAX, 450));
    }
}
