//! Which rules of some sets a policy enables: two bits a rule, shared by all who choose alike.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_rules::{Effect, Gate};

use crate::values::digest;
use crate::{Compiled, RuleSet, Values};

/// What a selection asks of a set, so that making one does not read every rule.
#[derive(Default)]
pub(crate) struct Catalogue {
    /// By lower-case name.
    categories: HashMap<String, Vec<u32>>,
    /// The rules that test a flowbit, and those that change each.
    testers: Vec<u32>,
    setters: HashMap<Arc<str>, Vec<u32>>,
    /// The rules that have gates, by their digest.
    pub gated: HashMap<u64, u32>,
}

impl Catalogue {
    pub fn of(rules: &[Compiled]) -> Self {
        let mut catalogue = Self::default();
        for (index, Compiled { rule, digest, .. }) in (0..).zip(rules) {
            let category = rule.about.category.to_lowercase();
            catalogue.categories.entry(category).or_default().push(index);
            if rule.gates.iter().any(|gate| matches!(gate, Gate::Flowbit { .. })) {
                catalogue.testers.push(index);
            }
            if !rule.gates.is_empty() {
                catalogue.gated.insert(*digest, index);
            }
            for effect in &rule.effects {
                if let Effect::Flowbit { name, .. } = effect {
                    catalogue.setters.entry(name.clone()).or_default().push(index);
                }
            }
        }
        catalogue
    }

    pub fn categories(&self) -> impl Iterator<Item = &str> {
        self.categories.keys().map(String::as_str)
    }
}

#[inline]
fn has(bits: &[u64], index: u32) -> bool {
    bits[index as usize / 64] >> (index % 64) & 1 == 1
}

fn insert(bits: &mut [u64], index: u32) {
    bits[index as usize / 64] |= 1 << (index % 64);
}

#[derive(Clone)]
pub struct Selection {
    running: Arc<[u64]>,
    chosen: Arc<[u64]>,
    /// The rules that would be chosen if their variables had usable values.
    pub(crate) unbound: Arc<[u32]>,
    pub(crate) digest: u64,
}

impl Selection {
    /// One for each of the sets, which run side by side. It enables the rules of the lower-case
    /// `categories`, or all, and silently those that set the flowbits which they test.
    pub fn of(sets: &[(&RuleSet, &Values)], categories: Option<&[String]>) -> Vec<Self> {
        let choose = |&(set, values): &(&RuleSet, &Values)| {
            let (mut chosen, mut unbound) = (vec![0; set.rules.len().div_ceil(64)], Vec::new());
            for (name, rules) in &set.catalogue.categories {
                if categories.is_none_or(|categories| categories.contains(name)) {
                    for &rule in rules {
                        match values.serve(set, rule) {
                            true => insert(&mut chosen, rule),
                            false => unbound.push(rule),
                        }
                    }
                }
            }
            unbound.sort_unstable();
            (chosen, unbound)
        };
        let (chosen, unbound): (Vec<_>, Vec<_>) = sets.iter().map(choose).unzip();
        let running = with_flowbit_setters(sets, chosen.clone());
        (chosen.into_iter().zip(running).zip(unbound))
            .map(|((chosen, running), unbound)| Self {
                digest: digest((&chosen, &running)),
                running: running.into(),
                chosen: chosen.into(),
                unbound: unbound.into(),
            })
            .collect()
    }

    #[inline]
    pub(crate) fn runs(&self, rule: u32) -> bool {
        has(&self.running, rule)
    }

    pub(crate) fn is_chosen(&self, rule: u32) -> bool {
        has(&self.chosen, rule)
    }

    /// Whether the two are one in memory.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.running, &other.running)
    }
}

fn with_flowbit_setters(sets: &[(&RuleSet, &Values)], mut running: Vec<Vec<u64>>) -> Vec<Vec<u64>> {
    let mut pending: Vec<&Compiled> = Vec::new();
    for ((set, _), running) in sets.iter().zip(&running) {
        let testers = set.catalogue.testers.iter().filter(|&&rule| has(running, rule));
        pending.extend(testers.map(|&rule| &set.rules[rule as usize]));
    }
    let mut tested = HashSet::default();
    while let Some(Compiled { rule, .. }) = pending.pop() {
        let names = rule.gates.iter().flat_map(|gate| match gate {
            Gate::Flowbit { names, .. } => &names[..],
            _ => &[],
        });
        for name in names.filter(|&name| tested.insert(name)) {
            for ((set, values), running) in sets.iter().zip(&mut running) {
                for &setter in set.catalogue.setters.get(name).into_iter().flatten() {
                    if !has(running, setter) && values.serve(set, setter) {
                        insert(running, setter);
                        pending.push(&set.rules[setter as usize]);
                    }
                }
            }
        }
    }
    running
}
