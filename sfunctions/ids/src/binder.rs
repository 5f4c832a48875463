//! The bindings of one epoch. Each is worked out once, and taken over by the next epoch if it can be.
//!
//! A binding has two halves: a tenant's values for a set, and a selection of its rules. Tenants
//! that choose the same categories share one selection.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use pass_datasets::View;
use pass_matching::{Binding, Profile, RuleSet, Selection, SetId, Values, Wish};
use pass_protocol::overrides::Override;
use pass_protocol::tables::{self, DEFAULT_RULE_SET, Scope, Step, Strings, Tenant, TenantId};
use pass_rules::{Printable, Variables, unknown};

use crate::amendments::Amendments;
use crate::{Library, datasets};

/// A message lists the names that would do, unless there are more than this.
const LISTED_NAMES: usize = 60;
/// Of one profile's datasets.
const LISTED_DOUBTS: usize = 10;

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

/// Sets that run side by side, each with its [`Values::gaps`].
type Choice = Vec<(SetId, u64, Wish)>;

/// A tenant, a rule set and categories, as an entry has them.
type Request<'a> = (TenantId, &'a str, Option<&'a [String]>);

pub(crate) struct Binder<'a> {
    library: &'a Library,
    previous: Option<&'a Kept>,
    has_same_device: bool,
    device_overrides: &'a [Override],
    /// The names of the tenants' own rule sets.
    private: HashSet<&'a str>,
    profiles: HashMap<Request<'a>, Arc<Profile>>,
    pub views: HashMap<TenantId, Arc<View>>,
    pub kept: Kept,
    pub warnings: Vec<String>,
}

impl<'a> Binder<'a> {
    pub fn new(
        document: &'a tables::Tables,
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
        Ok(Self {
            library,
            previous,
            has_same_device: previous.is_some_and(|previous| previous.device == kept.device),
            device_overrides: &document.device.overrides,
            private: document
                .tenants
                .iter()
                .filter_map(|tenant| tenant.rule_set.as_deref())
                .collect(),
            profiles: HashMap::default(),
            views: datasets::views(document, library),
            kept,
            warnings: Vec::new(),
        })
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
        let own = tenant.and_then(|tenant| tenant.rule_set.as_deref());
        let own = own.map(|name| self.sets(name, true)).transpose()?;
        let is_own = tenant.is_some_and(|tenant| tenant.rule_set.as_deref() == Some(name));
        let lacks_default = step.rule_set.is_none() && !self.library.rule_sets.contains_key(name);
        let is_excused = lacks_default && (own.is_some() || self.library.may_grow);
        let shared = if is_own || is_excused { &[] } else { self.sets(name, false)? };
        key.2
            .filter(|_| !is_excused)
            .map_or(Ok(()), |names| check_categories(shared, names))
            .map_err(|why| format!("rule set {}: {why}", Printable(name)))?;

        let overrides = tenant.map_or(self.device_overrides, |tenant| &tenant.overrides);
        let own = own.unwrap_or_default();
        // Equal texts are compiled once, so one set may go by both names.
        let shared = shared.iter().filter(|set| own.iter().all(|own| own.id() != set.id()));
        let mut wishes: Vec<_> = shared.map(|set| wish(set, key.2, overrides, own)).collect();
        let shared = wishes.len();
        wishes.extend(own.iter().map(|set| wish(set, None, overrides, &[])));
        // Chosen apart where they can be, so that tenants share the masks of the large sets.
        let apart_from = if own.iter().any(|set| set.tests_flowbits()) { 0 } else { shared };
        let (first, second) = wishes.split_at(apart_from);
        let bindings = [first, second].into_iter().flat_map(|wishes| self.bind(key.0, wishes));
        let mut profile = Profile::new(bindings.collect());
        profile.tenants_sets = own.iter().map(|set| set.id()).collect();
        let profile = Arc::new(profile);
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
            home.values.get(&set.id()).filter(|_| is_same && self.has_same_device).cloned()
        };
        let bind =
            || Values::new(set, &variables_of(device, (tenant != 0).then_some(scope), variables));
        values.entry(set.id()).or_insert_with(|| earlier().unwrap_or_else(bind)).clone()
    }

    /// A tenant's own set does not exist for the others, not even in a message.
    fn sets(&self, name: &str, is_own: bool) -> Result<&'a [Arc<RuleSet>], String> {
        let (all, is_shared) =
            (&self.library.rule_sets, |name: &&str| !self.private.contains(name));
        let found = all.get(name).filter(|_| is_own || is_shared(&name)).map(Vec::as_slice);
        found.ok_or_else(|| {
            no_such("rule set", name, all.keys().map(|name| &**name).filter(is_shared))
        })
    }

    fn bind(&mut self, tenant: TenantId, wishes: &[(&Arc<RuleSet>, Wish)]) -> Vec<Binding> {
        let values: Vec<Values> = wishes.iter().map(|(set, _)| self.values(tenant, set)).collect();
        let bound =
            || wishes.iter().zip(&values).map(|((set, wish), values)| (&***set, values, wish));
        let choice = bound().map(|(set, values, wish)| (set.id(), values.gaps(), wish.clone()));
        let selections =
            self.kept.selections.entry(choice.collect()).or_insert_with_key(|choice| {
                let earlier = self.previous.and_then(|kept| kept.selections.get(choice)).cloned();
                earlier.unwrap_or_else(|| Selection::of(&bound().collect::<Vec<_>>()).into())
            });
        let view = self.views.get(&tenant).cloned().unwrap_or_default();
        (wishes.iter().zip(values).zip(selections.iter()))
            .map(|(((set, _), values), selection)| Binding::new(set, values, selection.clone()))
            .map(|binding| binding.with_datasets(view.clone()))
            .collect()
    }

    /// `tenant` as for [`Self::profile`].
    pub fn amendments(&self, tenant: Option<&Tenant>) -> Result<Amendments, String> {
        let Some(Tenant { name, scope, variables, overrides, .. }) = tenant else {
            let amendments = Amendments::new(self.device_overrides, &self.kept.device);
            return amendments.map_err(|why| format!("device: {why}"));
        };
        if overrides.is_empty() {
            return Ok(Amendments::default());
        }
        Amendments::new(overrides, &variables_of(&self.kept.device, Some(scope), variables))
            .map_err(|why| format!("tenant {}: {why}", Printable(name)))
    }

    fn warn(&mut self, tenant: Option<&Tenant>, rule_set: &str, profile: &Profile) {
        let bindings = profile.bindings();
        let whose = || tenant.map(|tenant| format!("tenant {}: ", Printable(&tenant.name)));
        if bindings.is_empty() {
            let whose = whose().unwrap_or_default();
            self.warnings
                .push(format!("{whose}there is no rule set {rule_set}, so ids runs no rules"));
        }
        if let Some(view) = self.views.get(&tenant.map_or(0, |tenant| tenant.id)) {
            let doubts = bindings.iter().flat_map(|binding| datasets::doubts(binding.set(), view));
            self.warnings.extend(
                doubts.take(LISTED_DOUBTS).map(|doubt| whose().unwrap_or_default() + &doubt),
            );
        }
        let Some(first) = bindings.iter().find_map(|binding| binding.problems().next()) else {
            return;
        };
        let count: usize = bindings.iter().map(|binding| binding.unbound().len()).sum();
        let which = match count {
            1 => "1 rule is off:".into(),
            _ => format!("{count} rules are off, the first at"),
        };
        let (whose, rule_set) = (whose().unwrap_or_default(), Printable(rule_set));
        self.warnings.push(format!("{whose}rule set {rule_set}: {which} {first}"));
    }
}

/// Names only rules that the set has, so that equal wishes are equal values.
fn wish<'a>(
    set: &'a Arc<RuleSet>,
    categories: Option<&[String]>,
    overrides: &[Override],
    own: &[Arc<RuleSet>],
) -> (&'a Arc<RuleSet>, Wish) {
    let disabled = overrides.iter().filter(|change| change.disabled).map(Override::rule);
    let own = own.iter().flat_map(|own| own.rules()).map(|own| &own.rule.about);
    let hidden = own.map(|about| (about.gid, about.sid));
    let wish = Wish {
        categories: categories.map(|names| sorted(names.iter().map(|name| name.to_lowercase()))),
        disabled: sorted(disabled.filter(|&id| set.has_rule(id))),
        hidden: sorted(hidden.filter(|&id| set.has_rule(id))),
    };
    (set, wish)
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

/// What the rules of a tenant, or of the operator, see under a document that has been bound.
pub fn variables_for(library: &Library, document: &tables::Tables, id: TenantId) -> Variables {
    let device = variables_of(&library.variables, None, &document.device.variables);
    match document.tenants.iter().find(|tenant| tenant.id == id) {
        Some(tenant) => variables_of(&device, Some(&tenant.scope), &tenant.variables),
        None => device,
    }
}

fn variables_of(device: &Variables, scope: Option<&[Scope]>, own: &Strings) -> Variables {
    let mut all = device.clone();
    if let Some(scope) = scope {
        all.set_home(scope.iter().map(|it| (it.prefix.network(), it.prefix.broadcast())));
    }
    define(&mut all, own).expect("they were read once before");
    all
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
