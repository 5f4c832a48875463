//! Rules in, a [`RuleSet`] out: programs, a trigger for each rule, and the index of triggers.

mod analysis;
pub(crate) mod bits;
mod cache;
pub(crate) mod file;
pub(crate) mod guard;
pub(crate) mod header;
pub(crate) mod index;
pub(crate) mod pattern;
pub(crate) mod program;
mod regex_shape;
pub(crate) mod rule;
pub(crate) mod scanner;
pub(crate) mod trigger;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use bits::Setters;
pub use cache::{Cache, CacheReport};
use header::{AllGroups, Header};
use index::{Builder, Index};
use pass_app::Wanted;
use pass_rules::{Problem, Rule};
use pattern::Patterns;
pub use rule::{Compiled, Kind};
use trigger::Popularity;

use crate::datasets::{Use, uses_of};
use crate::search::{Finder, Needle};
use crate::selection::Catalogue;

/// Fewer take less time than starting one.
const LITERALS_PER_THREAD: usize = 1000;

#[derive(Clone, Copy)]
pub struct Options {
    /// Off, every rule is evaluated in full on every job: the slow reference for the fast path.
    pub prefilter: bool,
    pub threads: usize,
}

/// Tells apart the rule sets that a process has compiled, without keeping one alive.
pub type SetId = u32;

/// Compiled once and shared: it knows neither the variables nor which rules a policy enables.
pub struct RuleSet {
    pub(crate) id: SetId,
    pub(crate) rules: Vec<Compiled>,
    /// Apart from the rules, because most candidates get no further.
    pub(crate) headers: Vec<Header>,
    pub(crate) groups: AllGroups,
    pub(crate) catalogue: Catalogue,
    pub(crate) setters: Setters,
    wanted: Wanted,
    /// The rules that ask about files, after the size at which each is decided. Sorted.
    pub(crate) file_rules: Vec<(u64, u32)>,
    datasets: BTreeMap<Arc<str>, Use>,
    /// `None` without the prefilter.
    pub(crate) index: Option<Index>,
    pub(crate) finders: Vec<Finder>,
}

impl RuleSet {
    /// Also returns the rules that were left out, each with its reason.
    pub fn compile(rules: Vec<Rule>, cache: &Cache, options: Options) -> (Arc<Self>, Vec<Problem>) {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let (mut groups, mut patterns) = (AllGroups::default(), Patterns::default());
        let (mut compiled, mut headers, mut rejected) =
            (Vec::with_capacity(rules.len()), Vec::with_capacity(rules.len()), Vec::new());
        for rule in rules {
            let (file, sid) = (rule.about.file.clone(), Some(rule.about.sid));
            let rule = Compiled::new(rule, &mut patterns);
            match rule.and_then(|mut rule| Ok((Header::new(&mut rule, &mut groups)?, rule))) {
                Ok((header, rule)) => {
                    headers.push(header);
                    compiled.push(rule);
                }
                Err((at, message)) => rejected.push(Problem { file, at, sid, message }),
            }
        }
        groups.finish();
        compiled.shrink_to_fit();
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let wanted = compiled.iter().map(Compiled::wanted).fold(Wanted::default(), Wanted::union);
        let catalogue = Catalogue::of(&compiled);
        let due = |(id, rule): (u32, &Compiled)| Some((rule.file.as_ref()?.due, id));
        let mut file_rules: Vec<_> = (0..).zip(&compiled).filter_map(due).collect();
        file_rules.sort_unstable();
        let mut set = Self {
            file_rules,
            id,
            datasets: uses_of(&compiled),
            setters: Setters::of(&compiled),
            rules: compiled,
            headers,
            groups,
            catalogue,
            wanted,
            index: None,
            finders: Vec::new(),
        };
        if options.prefilter {
            let popularity = Popularity::of(&set.rules);
            let choose =
                |(id, rule)| popularity.choose(rule).into_iter().map(move |trigger| (id, trigger));
            let entries: Vec<_> = (0..).zip(&set.rules).flat_map(choose).collect();
            entries
                .iter()
                .for_each(|(id, trigger)| set.rules[*id as usize].arm_by(trigger.as_ref()));
            let Self { rules, headers, groups, .. } = &set;
            let mut builder =
                Builder { rules, headers, entries: &entries, groups, databases: Vec::new() };
            let index = builder.build();
            set.finders = compile_finders(&builder.databases, cache, options.threads);
            set.index = Some(index);
        }
        (Arc::new(set), rejected)
    }

    pub fn id(&self) -> SetId {
        self.id
    }

    /// In lower case, and in no order.
    pub fn categories(&self) -> impl Iterator<Item = &str> {
        self.catalogue.categories()
    }

    pub fn rules(&self) -> &[Compiled] {
        &self.rules
    }

    /// Those that some rule looks up, by name.
    pub fn datasets(&self) -> &BTreeMap<Arc<str>, Use> {
        &self.datasets
    }

    /// The buffers that some rule reads.
    pub fn wanted(&self) -> Wanted {
        self.wanted
    }
}

fn compile_finders(literals: &[Vec<Needle>], cache: &Cache, threads: usize) -> Vec<Finder> {
    let results: Vec<_> = literals.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some(literals) = literals.get(index)
        {
            results[index].get_or_init(|| Finder::new(literals, &cache.keys(literals)));
        }
    };
    let helpers = threads.min(literals.iter().map(Vec::len).sum::<usize>() / LITERALS_PER_THREAD);
    thread::scope(|scope| {
        (1..helpers).for_each(|_| drop(scope.spawn(work)));
        work();
    });
    cache.prune();
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
