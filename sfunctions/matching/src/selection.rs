//! Which rules of some sets a policy enables: two bits a rule, shared by all who choose alike.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_rules::{Effect, Gate, Rule};

use crate::values::digest;
use crate::{Compiled, RuleSet, Values};

/// What a selection asks of a set, so that making one does not read every rule.
#[derive(Default)]
pub(crate) struct Catalogue {
    /// By lower-case name, the words of each one's mask that are not zero, with their places.
    categories: HashMap<String, Vec<(u32, u64)>>,
    /// For each flowbit, the rules that test it, and those that change it.
    testers: HashMap<Arc<str>, Vec<u32>>,
    setters: HashMap<Arc<str>, Vec<u32>>,
    /// By gid and sid.
    ids: HashMap<(u32, u32), u32>,
    /// The rules that have gates, by their digest.
    pub gated: HashMap<u64, u32>,
}

impl Catalogue {
    pub fn of(rules: &[Compiled]) -> Self {
        let mut catalogue = Self::default();
        for (index, Compiled { rule, digest, .. }) in (0..).zip(rules) {
            let category = rule.about.category.to_lowercase();
            catalogue.ids.insert((rule.about.gid, rule.about.sid), index);
            let mask = catalogue.categories.entry(category).or_default();
            match mask.last_mut() {
                Some((place, word)) if *place == index / 64 => *word |= 1 << (index % 64),
                _ => mask.push((index / 64, 1 << (index % 64))),
            }
            for name in flowbits_tested_by(rule) {
                catalogue.testers.entry(name.clone()).or_default().push(index);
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

impl RuleSet {
    pub fn has_rule(&self, gid_and_sid: (u32, u32)) -> bool {
        self.catalogue.ids.contains_key(&gid_and_sid)
    }

    /// Whether it may need rules of the sets beside it to run.
    pub fn tests_flowbits(&self) -> bool {
        !self.catalogue.testers.is_empty()
    }
}

/// What a policy wants of one set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wish {
    /// In lower case and in order. `None` is all.
    pub categories: Option<Vec<String>>,
    /// By gid and sid, like the next. They still run where others test their flowbits.
    pub disabled: Vec<(u32, u32)>,
    /// Those that another set has replaced, in order.
    pub hidden: Vec<(u32, u32)>,
}

impl Wish {
    fn hides(&self, rule: &Compiled) -> bool {
        self.hidden.binary_search(&(rule.rule.about.gid, rule.rule.about.sid)).is_ok()
    }
}

#[inline]
fn has(bits: &[u64], index: u32) -> bool {
    bits[index as usize / 64] >> (index % 64) & 1 == 1
}

fn insert(bits: &mut [u64], index: u32) {
    bits[index as usize / 64] |= 1 << (index % 64);
}

fn remove(bits: &mut [u64], index: u32) {
    bits[index as usize / 64] &= !(1 << (index % 64));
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
    /// One for each of the sets, which run side by side. It enables the rules that are wished
    /// for, and silently those that set the flowbits which they test.
    pub fn of(sets: &[(&RuleSet, &Values, &Wish)]) -> Vec<Self> {
        let choose = |&(set, values, wish): &(&RuleSet, &Values, &Wish)| {
            let (mut chosen, mut unbound) = (vec![0; set.rules.len().div_ceil(64)], Vec::new());
            for (name, mask) in &set.catalogue.categories {
                if wish.categories.as_ref().is_none_or(|categories| categories.contains(name)) {
                    mask.iter().for_each(|&(place, word)| chosen[place as usize] |= word);
                }
            }
            let unwished = wish.disabled.iter().chain(&wish.hidden);
            for &rule in unwished.filter_map(|id| set.catalogue.ids.get(id)) {
                remove(&mut chosen, rule);
            }
            if values.gaps() != 0 {
                let is_unbound = |&rule: &u32| has(&chosen, rule) && !values.serve(set, rule);
                unbound.extend((0..set.rules.len() as u32).filter(is_unbound));
                unbound.iter().for_each(|&rule| remove(&mut chosen, rule));
            }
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

fn with_flowbit_setters(
    sets: &[(&RuleSet, &Values, &Wish)],
    mut running: Vec<Vec<u64>>,
) -> Vec<Vec<u64>> {
    let mut pending = Vec::new();
    for ((set, ..), running) in sets.iter().zip(&running) {
        let testers = set.catalogue.testers.iter();
        let in_use = testers.filter(|(_, rules)| rules.iter().any(|&rule| has(running, rule)));
        pending.extend(in_use.map(|(name, _)| name));
    }
    let mut served = HashSet::default();
    while let Some(name) = pending.pop() {
        if !served.insert(name) {
            continue;
        }
        for ((set, values, wish), running) in sets.iter().zip(&mut running) {
            for &setter in set.catalogue.setters.get(name).into_iter().flatten() {
                let rule = &set.rules[setter as usize];
                if !has(running, setter) && values.serve(set, setter) && !wish.hides(rule) {
                    insert(running, setter);
                    pending.extend(flowbits_tested_by(&rule.rule));
                }
            }
        }
    }
    running
}

fn flowbits_tested_by(rule: &Rule) -> impl Iterator<Item = &Arc<str>> {
    rule.gates.iter().flat_map(|gate| match gate {
        Gate::Flowbit { names, .. } => &names[..],
        _ => &[],
    })
}
