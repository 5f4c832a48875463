//! A rule set as one policy uses it: its variables bound, and some of its rules enabled.
//!
//! Binding compiles nothing. It costs a few sets of ranges and two bits a rule.

use std::sync::Arc;

use foldhash::HashSet;
use pass_app::Wanted;
use pass_decode::{Direction, Tuple};
use pass_rules::{AddressSet, Effect, Gate, PortSet, Problem, Rule, Variables};

use crate::compile::header::{Group, Header};
use crate::{Compiled, RuleSet};

struct Mask(Vec<u64>);

impl Mask {
    fn of(bits: &[bool]) -> Self {
        let word =
            |bits: &[bool]| bits.iter().rev().fold(0, |word, &bit| word << 1 | u64::from(bit));
        Self(bits.chunks(64).map(word).collect())
    }

    fn has(&self, index: u32) -> bool {
        self.0[index as usize / 64] >> (index % 64) & 1 == 1
    }
}

pub struct Binding {
    pub(crate) set: Arc<RuleSet>,
    /// Each with whether it is written with `!`. A group that has no value disables its rules.
    addresses: Vec<Option<(AddressSet, bool)>>,
    ports: Vec<Option<PortSet>>,
    running: Mask,
    chosen: Mask,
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
    /// Enables the rules that `choose` accepts and, silently, those that set the flowbits which
    /// they test. Also returns the chosen rules whose variables have no usable value.
    pub fn new(
        set: &Arc<RuleSet>,
        variables: &Variables,
        choose: impl Fn(&Rule) -> bool,
    ) -> (Self, Vec<Problem>) {
        let (address_groups, port_groups) =
            (&set.groups.addresses.unbound, &set.groups.ports.unbound);
        let bind = |group| Ok((variables.addresses(group)?, variables.negates(group)));
        let addresses: Vec<Result<_, String>> = address_groups.iter().map(bind).collect();
        let ports: Vec<_> = port_groups.iter().map(|group| variables.ports(group)).collect();
        let trouble = |index: usize| {
            let (header, written) = (&set.headers[index], &set.rules[index].rule.header);
            (0..2).find_map(|end| {
                let address = error_of(&addresses, header.addresses[end])
                    .zip(Some(written.addresses_at[end]));
                address.or(error_of(&ports, header.ports[end]).zip(Some(written.ports_at[end])))
            })
        };

        let (mut chosen, mut rejected) = (Vec::new(), Vec::new());
        for (index, Compiled { rule, .. }) in set.rules.iter().enumerate() {
            let (wanted, trouble) = (choose(rule), trouble(index));
            if let Some((message, at)) = trouble.filter(|_| wanted) {
                let (file, sid) = (rule.about.file.clone(), Some(rule.about.sid));
                rejected.push(Problem { file, at, sid, message: message.clone() });
            }
            chosen.push(wanted && trouble.is_none());
        }
        let running = with_flowbit_setters(set, &chosen, |index| trouble(index).is_none());
        let binding = Self {
            set: set.clone(),
            running: Mask::of(&running),
            chosen: Mask::of(&chosen),
            addresses: addresses.into_iter().map(Result::ok).collect(),
            ports: ports.into_iter().map(Result::ok).collect(),
        };
        (binding, rejected)
    }

    /// The rules that may alert and act.
    pub fn chosen(&self) -> impl Iterator<Item = &Rule> {
        (0..)
            .zip(&self.set.rules)
            .filter(|(id, _)| self.chosen.has(*id))
            .map(|(_, rule)| &rule.rule)
    }

    #[inline]
    pub(crate) fn accepts(&self, rule: u32, traffic: &Traffic) -> bool {
        let (header, tuple) = (&self.set.headers[rule as usize], &traffic.tuple);
        header.app.is_none_or(|only| traffic.app == Some(only))
            && header.direction.is_none_or(|only| traffic.direction == Some(only))
            && header.carries(tuple.protocol, tuple.ipv6)
            && self.running.has(rule)
            && (self.fits(header, traffic, 0)
                || (header.bidirectional && self.fits(header, traffic, 1)))
    }

    /// Whether the traffic fits with its end `source` as the rule's source.
    fn fits(&self, header: &Header, traffic: &Traffic, source: usize) -> bool {
        let (groups, tuple) = (&self.set.groups, &traffic.tuple);
        let port_fits = |end: usize| {
            let ports = match header.ports[end] {
                Group::Any => return true,
                Group::Fixed(index) => Some(&groups.ports.fixed[index as usize]),
                Group::Bound(index) => self.ports[index as usize].as_ref(),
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
                Group::Bound(index) => self.addresses[index as usize].as_ref().map(|(set, _)| set),
            };
            addresses.is_some_and(|set| set.contains(tuple.addresses[end ^ source], tuple.ipv6))
        };
        port_fits(1) && port_fits(0) && address_fits(0) && address_fits(1)
    }

    /// Whether one of the rule's address groups is written with `!`, in it or in a variable.
    pub(crate) fn negates(&self, rule: u32) -> bool {
        let header = &self.set.headers[rule as usize];
        header.negates
            || header.addresses.iter().any(|group| {
                matches!(*group, Group::Bound(index) if matches!(self.addresses[index as usize], Some((_, true))))
            })
    }
}

fn error_of<S>(values: &[Result<S, String>], group: Group) -> Option<&String> {
    if let Group::Bound(index) = group { values[index as usize].as_ref().err() } else { None }
}

fn with_flowbit_setters(
    set: &RuleSet,
    chosen: &[bool],
    can_run: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let (mut running, mut tested) = (chosen.to_vec(), HashSet::default());
    let mut added: Vec<usize> = (0..chosen.len()).filter(|&index| chosen[index]).collect();
    while !added.is_empty() {
        for gate in added.iter().flat_map(|&index| &set.rules[index].rule.gates) {
            if let Gate::Flowbit { names, .. } = gate {
                tested.extend(names);
            }
        }
        let is_tested = |effect: &Effect| matches!(effect, Effect::Flowbit { name, .. } if tested.contains(name));
        added = (0..chosen.len())
            .filter(|&index| !running[index] && set.rules[index].rule.effects.iter().any(is_tested))
            .filter(|&index| can_run(index))
            .collect();
        added.iter().for_each(|&index| running[index] = true);
    }
    running
}

/// A rule within a [`Profile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleRef {
    pub(crate) set: u32,
    pub(crate) index: u32,
}

/// The rule sets that run side by side on the traffic of one fid.
#[derive(Default)]
pub struct Profile {
    pub bindings: Vec<Binding>,
}

impl Profile {
    pub fn rule(&self, rule: RuleRef) -> &Compiled {
        &self.bindings[rule.set as usize].set.rules[rule.index as usize]
    }

    /// False for a rule that runs only for the flowbits that it sets.
    pub fn is_chosen(&self, rule: RuleRef) -> bool {
        self.bindings[rule.set as usize].chosen.has(rule.index)
    }

    pub fn wanted(&self) -> Wanted {
        self.bindings
            .iter()
            .map(|binding| binding.set.wanted())
            .fold(Wanted::default(), Wanted::union)
    }
}
