//! A rule set as one policy uses it: its variables bound, and some of its rules enabled.
//!
//! Binding compiles nothing. It costs a few sets of ranges and two bits a rule.

use std::sync::Arc;

use pass_app::Wanted;
use pass_datasets::{List, View};
use pass_decode::{Direction, Tuple};
use pass_rules::{Problem, Rule, Variables};

use crate::compile::bits::Name;
use crate::compile::header::{Group, Header};
use crate::datasets::has_reputation;
use crate::{Compiled, RuleSet, Selection, SetId, Values, Wish, digest};

pub struct Binding {
    pub(crate) set: Arc<RuleSet>,
    values: Values,
    selection: Selection,
    pub(crate) datasets: Arc<View>,
}

/// What the header of a rule is compared with.
#[derive(Clone, Copy)]
pub(crate) struct Traffic {
    pub tuple: Tuple,
    pub has_ports: bool,
    /// `None` outside a flow.
    pub direction: Option<Direction>,
    pub app: Option<pass_app::Protocol>,
}

impl Binding {
    /// `values` and `selection` were made for `set`.
    pub fn new(set: &Arc<RuleSet>, values: Values, selection: Selection) -> Self {
        Self { set: set.clone(), values, selection, datasets: Arc::default() }
    }

    pub fn with_datasets(self, datasets: Arc<View>) -> Self {
        Self { datasets, ..self }
    }

    /// Changes with the lists of `iprep`, whose rules are tried only once on an unchanged flow.
    fn reputation_digest(&self) -> u64 {
        let categories = self.set.datasets().iter().filter(|(_, used)| used.is_category);
        categories
            .fold(0, |before, (name, _)| digest((before, self.datasets.list(name).map(List::id))))
    }

    /// With every rule enabled.
    pub fn whole(set: &Arc<RuleSet>, variables: &Variables) -> Self {
        let values = Values::new(set, variables);
        let selection = Selection::of(&[(set, &values, &Wish::default())]).remove(0);
        Self::new(set, values, selection)
    }

    pub fn set(&self) -> &RuleSet {
        &self.set
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The rules, by their places in the set, that are off because their variables have no usable value.
    pub fn unbound(&self) -> &[u32] {
        &self.selection.unbound
    }

    /// One for each of those.
    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        self.selection.unbound.iter().filter_map(|&rule| self.values.problem(&self.set, rule))
    }

    /// The rules that may alert and act.
    pub fn chosen(&self) -> impl Iterator<Item = &Rule> {
        (0..)
            .zip(&self.set.rules)
            .filter(|(id, _)| self.selection.is_chosen(*id))
            .map(|(_, rule)| &rule.rule)
    }

    #[inline]
    pub(crate) fn accepts(&self, rule: u32, traffic: &Traffic) -> bool {
        let (header, tuple) = (&self.set.headers[rule as usize], &traffic.tuple);
        header.app.is_none_or(|only| traffic.app.is_some_and(|app| only.contains(app)))
            && header.direction.is_none_or(|only| traffic.direction == Some(only))
            && header.carries(tuple.protocol, tuple.ipv6)
            && self.selection.runs(rule)
            && (self.fits(header, traffic, 0)
                || (header.bidirectional && self.fits(header, traffic, 1)))
            && (!header.has_reputations || self.has_reputations(rule, tuple))
    }

    fn has_reputations(&self, rule: u32, tuple: &Tuple) -> bool {
        let mut reputations = self.set.rules[rule as usize].rule.reputations.iter();
        reputations.all(|reputation| has_reputation(reputation, &self.datasets, tuple))
    }

    /// Whether the traffic fits with its end `source` as the rule's source.
    fn fits(&self, header: &Header, traffic: &Traffic, source: usize) -> bool {
        let (groups, tuple) = (&self.set.groups, &traffic.tuple);
        let port_fits = |end: usize| {
            let ports = match header.ports[end] {
                Group::Any => return true,
                Group::Fixed(index) => Some(&groups.ports.fixed[index as usize]),
                Group::Bound(index) => self.values.ports[index as usize].as_ref().ok(),
            };
            ports.is_some_and(|set| {
                if traffic.has_ports {
                    set.contains(tuple.ports[end ^ source])
                } else {
                    set.is_any()
                }
            })
        };
        let address_fits = |end: usize| {
            let addresses = match header.addresses[end] {
                Group::Any => return true,
                Group::Fixed(index) => Some(&groups.addresses.fixed[index as usize]),
                Group::Bound(index) => {
                    self.values.addresses[index as usize].as_ref().ok().map(|(set, _)| set)
                }
            };
            addresses.is_some_and(|set| set.contains(tuple.addresses[end ^ source], tuple.ipv6))
        };
        let is_service = || traffic.app.is_some_and(|app| header.services.contains(app));
        (port_fits(1) && port_fits(0) || is_service()) && address_fits(0) && address_fits(1)
    }

    /// Whether one of the rule's address groups is written with `!`, in it or in a variable.
    pub(crate) fn negates(&self, rule: u32) -> bool {
        let header = &self.set.headers[rule as usize];
        header.negates
            || header.addresses.iter().any(|group| {
                matches!(*group, Group::Bound(index) if matches!(self.values.addresses[index as usize], Ok((_, true))))
            })
    }
}

/// A rule of one compiled set, in whichever profile. It does not keep the set alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleRef {
    pub(crate) set: SetId,
    pub(crate) index: u32,
}

/// The rule sets that run side by side on the traffic of one fid.
#[derive(Default)]
pub struct Profile {
    bindings: Vec<Binding>,
    /// The sets that a tenant has written.
    pub tenants_sets: Vec<SetId>,
}

impl Profile {
    pub fn new(bindings: Vec<Binding>) -> Self {
        Self { bindings, tenants_sets: Vec::new() }
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Equal for profiles that run the same rules with the same values.
    pub fn digest(&self) -> u64 {
        self.bindings.iter().fold(0, |before, binding @ Binding { set, values, selection, .. }| {
            digest((before, set.id, values.digest, selection.digest, binding.reputation_digest()))
        })
    }

    /// `None` if the rule's set is not, or no longer, one of these.
    #[inline]
    pub(crate) fn binding(&self, rule: RuleRef) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.set.id == rule.set)
    }

    /// Of a finding that was made with this profile.
    pub fn rule(&self, rule: RuleRef) -> &Compiled {
        &self.binding(rule).expect("the finding is this profile's").set.rules[rule.index as usize]
    }

    /// Those that such a rule sees.
    pub fn datasets(&self, rule: RuleRef) -> &View {
        &self.binding(rule).expect("the finding is this profile's").datasets
    }

    /// False for a rule that runs only for the flowbits that it sets.
    pub fn is_chosen(&self, rule: RuleRef) -> bool {
        self.binding(rule).is_some_and(|binding| binding.selection.is_chosen(rule.index))
    }

    pub fn is_operators(&self, rule: RuleRef) -> bool {
        !self.tenants_sets.contains(&rule.set)
    }

    /// Whether the rule is one of those that run.
    pub fn runs(&self, rule: RuleRef) -> bool {
        self.binding(rule).is_some_and(|binding| binding.selection.runs(rule.index))
    }

    /// The rule, if it is one of those that run.
    #[inline]
    pub(crate) fn running(&self, rule: RuleRef) -> Option<&Compiled> {
        let binding = self.binding(rule).filter(|binding| binding.selection.runs(rule.index))?;
        Some(&binding.set.rules[rule.index as usize])
    }

    /// Whether a message that goes this way may set the flowbit.
    pub(crate) fn sets_in_messages(&self, name: Name, direction: Direction) -> bool {
        self.bindings.iter().any(|binding| binding.set.setters.set_in_messages(name, direction))
    }

    /// The running rule with gates that has this digest, in whichever set it now is.
    pub fn find_gated(&self, digest: u64) -> Option<RuleRef> {
        self.bindings.iter().find_map(|Binding { set, selection, .. }| {
            let index = *set.catalogue.gated.get(&digest)?;
            selection.runs(index).then_some(RuleRef { set: set.id, index })
        })
    }

    /// Whether the rule counts once for each direction of a flow.
    pub fn counts_once(&self, rule: RuleRef) -> bool {
        self.binding(rule).is_some_and(|binding| {
            binding.set.rules[rule.index as usize].reads_only_addresses()
                && !binding.negates(rule.index)
        })
    }

    pub fn wanted(&self) -> Wanted {
        let sets = self.bindings.iter().map(|binding| binding.set.wanted());
        sets.fold(Wanted::default(), Wanted::union)
    }
}
