//! Whether a flow's policy runs the rule at all.

use pass_matching::Binding;
use pass_protocol::Fid;
use pass_protocol::tables::{DEFAULT_RULE_SET, Entry, TenantId};
use pass_rules::{About, Variables};

use crate::replay::{denies, ids_step};
use crate::sought::is_same;
use crate::{Cause, Reason, Setup};

pub(crate) struct Policies<'a> {
    setup: Setup<'a>,
    /// As the engine binds them.
    tables: pass_ids::Tables,
}

/// The rule's place in the binding's set.
fn place_in(binding: &Binding, about: &About) -> Option<u32> {
    let set = Some(binding.set()).filter(|set| set.has_rule((about.gid, about.sid)))?;
    set.rules().iter().position(|it| is_same(&it.rule.about, about)).map(|place| place as u32)
}

impl<'a> Policies<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self, String> {
        Ok(Self { setup, tables: pass_ids::Tables::build(setup.document, setup.library, None)? })
    }

    pub fn entry(&self, fid: Fid) -> &'a Entry {
        let mut entries = self.setup.document.entries.iter();
        entries.find(|entry| entry.fid == fid).expect("the target gives only its entries' fids")
    }

    pub fn variables(&self, fid: Fid) -> Variables {
        pass_ids::variables_for(self.setup.library, self.setup.document, self.entry(fid).tenant)
    }

    pub fn bindings(&self, fid: Fid) -> &[Binding] {
        self.tables.profile(fid).bindings()
    }

    fn runs(&self, fid: Fid, about: &About) -> bool {
        let bindings = self.bindings(fid).iter();
        let holders = bindings.filter(|binding| binding.set().has_rule((about.gid, about.sid)));
        holders.flat_map(Binding::chosen).any(|rule| is_same(&rule.about, about))
    }

    /// By an entry that the tenant's flows can meet.
    pub fn any_runs(&self, about: &About, tenant: Option<TenantId>) -> bool {
        let is_met = |entry: &&Entry| tenant.is_none_or(|id| [0, id].contains(&entry.tenant));
        self.setup.document.entries.iter().filter(is_met).any(|entry| self.runs(entry.fid, about))
    }

    /// Whether the tenant has written the rule.
    pub fn is_own(&self, about: &About, tenant: Option<TenantId>) -> bool {
        let tenant = self.setup.document.tenants.iter().find(|it| Some(it.id) == tenant);
        let sets = tenant.and_then(|it| self.setup.library.rule_sets.get(it.rule_set.as_ref()?));
        let mut rules = sets.into_iter().flatten().flat_map(|set| set.rules());
        rules.any(|it| is_same(&it.rule.about, about))
    }

    /// Why the rule cannot alert on the flows of this fid.
    pub fn objection(&self, fid: Fid, about: &About) -> Option<Reason> {
        let entry = self.entry(fid);
        let policy = match &*entry.policy {
            "" => format!("Entry {fid}"),
            name => format!("Policy {name}"),
        };
        if denies(entry) {
            let why = format!("{policy} denies the flow before any rule sees it.");
            return Some(Reason::new(Cause::NotInspected, why));
        }
        let Some(step) = ids_step(entry) else {
            let why = format!("{policy} takes the flow, and its chain has no ids.");
            return Some(Reason::new(Cause::NotInspected, why).advise("Add ids to that chain."));
        };
        if self.runs(fid, about) {
            return None;
        }
        let (bindings, id) = (self.bindings(fid), (about.gid, about.sid));
        let off = |why: String| Reason::new(Cause::RuleDisabled, why);
        let Some((binding, place)) =
            bindings.iter().find_map(|it| Some((it, place_in(it, about)?)))
        else {
            let set = step.rule_set.as_deref().unwrap_or(DEFAULT_RULE_SET);
            return Some(off(format!(
                "{policy} runs the rule set {set}, and this rule is in another."
            )));
        };
        let document = self.setup.document;
        let tenant = document.tenants.iter().find(|tenant| tenant.id == entry.tenant);
        let overrides = tenant.map_or(&document.device.overrides, |tenant| &tenant.overrides);
        let mut unbound = binding.unbound().iter().zip(binding.problems());
        Some(if let Some((_, problem)) = unbound.find(|&(&rule, _)| rule == place) {
            off(format!("The rule is off for this policy: {}.", problem.message))
                .advise("Give the variable a value for this tenant or device.")
        } else if overrides.iter().any(|change| change.disabled && change.rule() == id) {
            off("An override disables the rule.".into()).advise("Remove it from the overrides.")
        } else if bindings.iter().filter(|binding| binding.set().has_rule(id)).count() > 1 {
            off("The tenant has a rule of its own with this sid, which hides this one.".into())
                .advise("--tenant explains that one.")
        } else {
            let category = about.category.to_lowercase();
            off(format!("{policy} does not enable the rule's category, {category}."))
                .advise(format!("Add {category} to the categories of its ids step."))
        })
    }
}
