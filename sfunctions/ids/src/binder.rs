//! The bindings of one epoch. Each is worked out once, and taken over by the next epoch if it can be.
//!
//! A binding has two halves: a tenant's values for a set, and a selection of its rules. Tenants
//! that choose the same categories share one selection.

use std::sync::Arc;

use foldhash::HashMap;
use pass_matching::{Binding, Profile, RuleSet, Selection, SetId, Values};
use pass_protocol::tables::{self, DEFAULT_RULE_SET, Scope, Step, Strings, Tenant, TenantId};
use pass_rules::{Printable, Variables, unknown};

use crate::Library;

/// A message lists the names that would do, unless there are more than this.
const LISTED_NAMES: usize = 60;

/// What an epoch leaves to the next. It holds no rule set.
#[derive(Default)]
pub(crate) struct Kept {
    /// The library's, with the device's over them.
    device: Variables,
    homes: HashMap<TenantId, Home>,
    selections: HashMap<Choice, Arc<[Selection]>>,
}

/// What a tenant's variables follow from, and their values for the sets that it uses.
#[derive(Default)]
struct Home {
    scope: Vec<Scope>,
    variables: Strings,
    values: HashMap<SetId, Values>,
}

#[derive(PartialEq, Eq, Hash)]
struct Choice {
    /// Each with its [`Values::gaps`].
    sets: Vec<(SetId, u64)>,
    /// In lower case and in order.
    categories: Option<Vec<String>>,
}

/// A tenant, a rule set and categories, as an entry has them.
type Request<'a> = (TenantId, &'a str, Option<&'a [String]>);

pub(crate) struct Binder<'a> {
    library: &'a Library,
    previous: Option<&'a Kept>,
    profiles: HashMap<Request<'a>, Arc<Profile>>,
    pub kept: Kept,
    pub warnings: Vec<String>,
}

impl<'a> Binder<'a> {
    pub fn new(
        document: &tables::Tables,
        library: &'a Library,
        previous: Option<&'a Kept>,
    ) -> Result<Self, String> {
        let mut kept = Kept { device: library.variables.clone(), ..Kept::default() };
        define(&mut kept.device, &document.device.variables)
            .map_err(|why| format!("device: {why}"))?;
        kept.homes.insert(0, Home::default());
        for Tenant { id, name, scope, variables, .. } in &document.tenants {
            define(&mut Variables::default(), variables)
                .map_err(|why| format!("tenant {}: {why}", Printable(name)))?;
            let (scope, variables) = (scope.clone(), variables.clone());
            kept.homes.insert(*id, Home { scope, variables, values: HashMap::default() });
        }
        Ok(Self { library, previous, profiles: HashMap::default(), kept, warnings: Vec::new() })
    }

    /// `tenant` is one of the document's, or `None` for the operator.
    pub fn profile(
        &mut self,
        tenant: Option<&Tenant>,
        step: &'a Step,
    ) -> Result<Arc<Profile>, String> {
        let name = step.rule_set.as_deref().unwrap_or(DEFAULT_RULE_SET);
        let key = (tenant.map_or(0, |tenant| tenant.id), name, step.categories.as_deref());
        if let Some(profile) = self.profiles.get(&key) {
            return Ok(profile.clone());
        }
        let Some(sets) = self.library.rule_sets.get(name) else {
            return Err(no_such(
                "rule set",
                name,
                self.library.rule_sets.keys().map(|name| &**name),
            ));
        };
        let values: Vec<Values> = sets.iter().map(|set| self.values(key.0, set)).collect();
        let selections = (self.selections(sets, &values, key.2))
            .map_err(|why| format!("rule set {}: {why}", Printable(name)))?;
        let bindings = (sets.iter().zip(values).zip(&*selections))
            .map(|((set, values), selection)| Binding::new(set, values, selection.clone()));
        let profile = Arc::new(Profile::new(bindings.collect()));
        self.warn(tenant, name, &profile);
        self.profiles.insert(key, profile.clone());
        Ok(profile)
    }

    fn values(&mut self, tenant: TenantId, set: &RuleSet) -> Values {
        let Kept { device, homes, .. } = &mut self.kept;
        let Home { scope, variables, values } = homes.entry(tenant).or_default();
        let earlier = || {
            let previous = self.previous?;
            let home = previous.homes.get(&tenant)?;
            let is_same = home.scope == *scope && home.variables == *variables;
            home.values.get(&set.id()).filter(|_| is_same && previous.device == *device).cloned()
        };
        let bind = || {
            let mut all = device.clone();
            if tenant != 0 {
                all.set_home(scope.iter().map(|s| (s.prefix.network(), s.prefix.broadcast())));
            }
            define(&mut all, variables).expect("they were read once before");
            Values::new(set, &all)
        };
        values.entry(set.id()).or_insert_with(|| earlier().unwrap_or_else(bind)).clone()
    }

    fn selections(
        &mut self,
        sets: &[Arc<RuleSet>],
        values: &[Values],
        written: Option<&[String]>,
    ) -> Result<Arc<[Selection]>, String> {
        let bound: Vec<(&RuleSet, &Values)> = sets.iter().map(|set| &**set).zip(values).collect();
        let choice = Choice {
            sets: bound.iter().map(|(set, values)| (set.id(), values.gaps())).collect(),
            categories: written.map(|names| {
                let mut names: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
                names.sort_unstable();
                names.dedup();
                names
            }),
        };
        if let Some(selections) = self.kept.selections.get(&choice) {
            return Ok(selections.clone());
        }
        let selections = match self.previous.and_then(|kept| kept.selections.get(&choice)) {
            Some(selections) => selections.clone(),
            None => {
                written.map(|names| check_categories(sets, names)).transpose()?;
                Selection::of(&bound, choice.categories.as_deref()).into()
            }
        };
        self.kept.selections.insert(choice, selections.clone());
        Ok(selections)
    }

    fn warn(&mut self, tenant: Option<&Tenant>, rule_set: &str, profile: &Profile) {
        let bindings = profile.bindings();
        let Some(first) = bindings.iter().find_map(|binding| binding.problems().next()) else {
            return;
        };
        let count: usize = bindings.iter().map(Binding::unbound).sum();
        let whose = tenant.map(|tenant| format!("tenant {}: ", Printable(&tenant.name)));
        let which = match count {
            1 => "1 rule is off:".into(),
            _ => format!("{count} rules are off, the first at"),
        };
        let (whose, rule_set) = (whose.unwrap_or_default(), Printable(rule_set));
        self.warnings.push(format!("{whose}rule set {rule_set}: {which} {first}"));
    }
}

fn define(variables: &mut Variables, texts: &Strings) -> Result<(), String> {
    texts.iter().try_for_each(|(name, text)| {
        variables.set(name, text).map_err(|why| format!("variable {}: {why}", Printable(name)))
    })
}

/// A slip would otherwise switch protection off, and nobody would know.
fn check_categories(sets: &[Arc<RuleSet>], names: &[String]) -> Result<(), String> {
    if names.is_empty() {
        return Err("the list of categories is empty: leave it out to enable all".into());
    }
    let known = || sets.iter().flat_map(|set| set.categories());
    let is_known = |name: &String| {
        let name = name.to_lowercase();
        known().any(|known| known == name)
    };
    let stranger = names.iter().find(|name| !is_known(name));
    stranger.map_or(Ok(()), |name| Err(no_such("category", name, known())))
}

fn no_such<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let mut known: Vec<&str> = known.collect();
    known.sort_unstable();
    known.dedup();
    let message = unknown(kind, name, known.iter().copied());
    match known.len() {
        0 => format!("{message}; none is loaded"),
        1..=LISTED_NAMES if !message.ends_with("?)") => {
            format!("{message}; choose from {}", Printable(&known.join(", ")))
        }
        _ => message,
    }
}
