//! Which datasets each author's entries see.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_datasets::{List, Lists, View};
use pass_matching::{RuleSet, Use};
use pass_protocol::tables::{self, DEFAULT_RULE_SET, TenantId};
use pass_rules::Printable;

use crate::Library;

/// The lists that there are, and the memory for what rules add to them.
#[derive(Clone)]
pub struct Datasets {
    /// By `TENANT/NAME`. The operator's have no tenant before the slash.
    pub lists: BTreeMap<String, Arc<List>>,
    /// For all that is learned.
    pub memcap: usize,
    /// For one dataset, if neither its rules nor `memcaps` say.
    pub default_memcap: usize,
    pub memcaps: BTreeMap<String, usize>,
}

impl Default for Datasets {
    fn default() -> Self {
        let (lists, memcaps) = Default::default();
        Self { lists, memcap: 1 << 30, default_memcap: 256 << 20, memcaps }
    }
}

impl Datasets {
    pub fn memcap_of(&self, name: &str, stated: Option<usize>) -> usize {
        self.memcaps.get(name).copied().or(stated).unwrap_or(self.default_memcap)
    }
}

/// Only for the authors whose rules look something up.
pub(crate) fn views(document: &tables::Tables, library: &Library) -> HashMap<TenantId, Arc<View>> {
    let mut views = HashMap::<_, View>::default();
    if library.rule_sets.values().flatten().all(|set| set.datasets().is_empty()) {
        return HashMap::default();
    }
    let named = document.entries.iter().flat_map(|entry| {
        let steps = entry.chain.iter().filter(|step| step.function == "ids");
        steps.map(|step| (entry.tenant, step.rule_set.as_deref().unwrap_or(DEFAULT_RULE_SET)))
    });
    let own = document.tenants.iter().filter_map(|it| Some((it.id, it.rule_set.as_deref()?)));
    let mut seen = HashSet::default();
    for (author, name) in named.chain(own).filter(|&pair| seen.insert(pair)) {
        let uses = library.rule_sets.get(name).into_iter().flatten().flat_map(|set| set.datasets());
        for (name, used) in uses {
            let learned = &mut views.entry(author).or_default().learned;
            if used.is_changed {
                let memcap = library.datasets.memcap_of(name, used.memcap);
                learned.entry(name.clone()).or_insert((used.kind, memcap));
            }
        }
    }

    let mut lists = HashMap::<_, Lists>::default();
    for (key, list) in &library.datasets.lists {
        let (owner, name) = key.rsplit_once('/').unwrap_or(("", key));
        lists.entry(owner).or_default().insert(name.into(), list.clone());
    }
    let shared = Arc::new(lists.remove("").unwrap_or_default());
    for tenant in &document.tenants {
        if let Some((view, own)) = views.get_mut(&tenant.id).zip(lists.remove(&*tenant.name)) {
            view.own = own;
        }
    }
    let finish = |(author, view)| (author, Arc::new(View { shared: shared.clone(), ..view }));
    views.into_iter().map(finish).collect()
}

/// Why some rules of `set` cannot match as they are meant to.
pub(crate) fn doubts(set: &RuleSet, view: &View) -> impl Iterator<Item = String> {
    set.datasets().iter().filter_map(|(name, &Use { kind, is_category, .. })| {
        let (list, shown) = (view.list(name), Printable(name));
        match (list.map(List::kind), kind) {
            (None, _) if is_category || !view.is_learned(name) => Some(format!(
                "there is no dataset {shown}, so the rules that test it match nothing"
            )),
            (Some(has), Some(wanted)) if !has.is_like(wanted) => {
                Some(format!("dataset {shown} has the type {has}, and its rules expect {wanted}"))
            }
            // A failed export leaves such a file, and then `isnotset` matches everything.
            _ if list.is_some_and(|list| list.count() == 0) && !view.is_learned(name) => {
                Some(format!("dataset {shown} is empty"))
            }
            _ => None,
        }
    })
}
