//! What the variables of a rule set stand for, for one tenant: a few sets of ranges.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, LazyLock};

use foldhash::quality::RandomState;
use pass_rules::{AddressSet, PortSet, Problem, Variables};

use crate::RuleSet;
use crate::compile::header::Group;

/// Equal for equal things within one process. Seeded, so that nobody can choose two that collide.
pub fn digest(thing: impl Hash) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    HASHER.hash_one(thing)
}

/// By [`Group::Bound`]. A group that has no value disables its rules.
#[derive(Clone)]
pub struct Values {
    /// Each with whether it is written with `!`.
    pub(crate) addresses: Arc<[Result<(AddressSet, bool), String>]>,
    pub(crate) ports: Arc<[Result<PortSet, String>]>,
    pub(crate) digest: u64,
    gaps: u64,
}

impl Values {
    pub fn new(set: &RuleSet, variables: &Variables) -> Self {
        let bind = |group| Ok((variables.addresses(group)?, variables.negates(group)));
        let addresses: Arc<[_]> = set.groups.addresses.unbound.iter().map(bind).collect();
        let ports: Arc<[_]> =
            set.groups.ports.unbound.iter().map(|group| variables.ports(group)).collect();
        let failed = addresses.iter().map(Result::is_err).chain(ports.iter().map(Result::is_err));
        let failed: Vec<bool> = failed.collect();
        let gaps = if failed.contains(&true) { digest(failed) | 1 } else { 0 };
        Self { digest: digest((&addresses, &ports)), addresses, ports, gaps }
    }

    /// Names the groups that have no value, which is all that a selection depends on. Zero for none.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// Whether all the groups of a rule have values.
    pub(crate) fn serve(&self, set: &RuleSet, rule: u32) -> bool {
        self.gaps == 0 || self.trouble(set, rule).is_none()
    }

    /// The first group of a rule that has no value: its end, whether it holds ports, and why.
    fn trouble(&self, set: &RuleSet, rule: u32) -> Option<(usize, bool, &String)> {
        let header = &set.headers[rule as usize];
        (0..2).find_map(|end| {
            let address = error_of(&self.addresses, header.addresses[end]);
            let port = error_of(&self.ports, header.ports[end]);
            address.map(|why| (end, false, why)).or(port.map(|why| (end, true, why)))
        })
    }

    pub(crate) fn problem(&self, set: &RuleSet, rule: u32) -> Option<Problem> {
        let (end, is_port, message) = self.trouble(set, rule)?;
        let pass_rules::Rule { header, about, .. } = &set.rules[rule as usize].rule;
        let at = if is_port { header.ports_at[end] } else { header.addresses_at[end] };
        Some(Problem {
            file: about.file.clone(),
            at,
            sid: Some(about.sid),
            message: message.clone(),
        })
    }
}

fn error_of<S>(values: &[Result<S, String>], group: Group) -> Option<&String> {
    if let Group::Bound(index) = group { values[index as usize].as_ref().err() } else { None }
}
