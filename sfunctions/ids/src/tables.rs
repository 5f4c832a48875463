//! What each fid means to the IDS in one epoch: whose it is, which rules it runs, and how they act.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashSet};
use pass_app::Wanted;
use pass_datasets::View;
use pass_matching::{Duties, Duty, Profile, digest};
use pass_protocol::tables::{self, OnFailure, Step, Tenant, TenantId};
use pass_protocol::{Fid, Owner};
use pass_rules::{Action, Printable, Rule};
use pass_track::{HOST_FIELDS, Route};

use crate::amendments::Amendments;
use crate::applications::Applications;
use crate::binder::{Binder, Kept};
use crate::{Eve, Library, Logs, Overrides, Witness};

/// The half of a stamp that says whose entry it is. The other half follows the bindings.
const LABEL_BITS: u64 = u64::MAX << 32;
const LEAST_SEVERE: u8 = 4;

/// Whose an entry is, for alerts and counters. The default is that of no policy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label {
    pub owner: Owner,
    /// `None` for the operator.
    pub tenant: Option<Arc<str>>,
    pub policy: Arc<str>,
}

/// What comes of a rule that drops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stance {
    #[default]
    Mirror,
    Audit,
    Inline,
}

#[derive(Default)]
pub(crate) struct Entry {
    pub label: Label,
    pub profile: Arc<Profile>,
    pub stance: Stance,
    pub on_failure: OnFailure,
    pub amendments: Arc<Amendments>,
    pub applications: Arc<Applications>,
    /// A mirror's rule cannot take a flow from a function that is inline.
    pub may_bypass: bool,
    drop_from: Option<u8>,
    stamp: u64,
}

impl Entry {
    /// A rule whose action is overridden logs as if it had been written with the new one.
    pub fn logs(&self, rule: &Rule) -> bool {
        let changed = self.amendments.action(rule).filter(|&action| action != rule.action);
        changed.map_or(rule.alerts, |action| action != Action::Pass)
    }

    pub fn action(&self, rule: &Rule) -> Action {
        let is_grave = || self.drop_from.is_some_and(|least| rule.about.level() <= least);
        if let Some(action) = self.amendments.action(rule) {
            action
        } else if rule.action == Action::Alert && rule.alerts && is_grave() {
            Action::Drop
        } else {
            rule.action
        }
    }
}

pub struct Tables {
    /// The first stands for every fid that has none.
    entries: Vec<Entry>,
    by_fid: Vec<u32>,
    pub(crate) overrides: Arc<Overrides>,
    pub logs: Arc<Logs>,
    pub(crate) eve: Eve,
    /// For the flows whose policy has gone.
    tenants: HashMap<Owner, Label>,
    /// Whether some entry has a payload half that gives verdicts.
    pub(crate) has_inline: bool,
    pub(crate) views: HashMap<TenantId, Arc<View>>,
    /// What one author may learn from the flows of one tenant, in bytes.
    pub(crate) learning_share: usize,
    /// Higher for tables that were built later.
    pub(crate) serial: u64,
    wanted: Wanted,
    warnings: Vec<String>,
    kept: Kept,
    witness: Option<Arc<dyn Witness>>,
}

impl Tables {
    /// Takes from `previous` the bindings that have not changed.
    pub fn build(
        document: &tables::Tables,
        library: &Library,
        previous: Option<&Self>,
    ) -> Result<Self, String> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let mut binder = Binder::new(document, library, previous.map(|tables| &tables.kept))?;
        let tenants: HashMap<_, (&Tenant, Arc<str>)> =
            document.tenants.iter().map(|t| (t.id, (t, t.name.as_str().into()))).collect();
        let amended = |tenant: Option<&Tenant>| {
            binder.amendments(tenant).map(|it| (tenant.map_or(0, |tenant| tenant.id), Arc::new(it)))
        };
        let amendments = document.tenants.iter().map(Some).chain([None]).map(amended);
        let amendments: HashMap<_, _> = amendments.collect::<Result<_, _>>()?;
        let fids = document.entries.iter().map(|entry| entry.fid as usize + 1).max();
        let (mut entries, mut by_fid) = (vec![Entry::default()], vec![0; fids.unwrap_or(0)]);
        let mut shared: HashMap<_, Arc<Applications>> = HashMap::default();
        entries.reserve_exact(document.entries.len());
        for entry in &document.entries {
            let tenant = tenants.get(&entry.tenant);
            let label = Label {
                owner: tenant.map(|(tenant, _)| tenant.owner()).unwrap_or_default(),
                tenant: tenant.map(|(_, name)| name.clone()),
                policy: entry.policy.as_str().into(),
            };
            let step = entry.chain.iter().find(|step| step.function == "ids");
            let profile = match (tenant, step) {
                (None, _) if entry.tenant != 0 => {
                    Err(format!("there is no tenant {}", entry.tenant))
                }
                (_, Some(Step { drop_from: Some(0 | 5..), .. })) => {
                    Err(format!("dropFrom is 1 (critical) to {LEAST_SEVERE} (informational)"))
                }
                (_, Some(step)) => binder.profile(tenant.map(|(tenant, _)| *tenant), step),
                (_, None) => Ok(entries[0].profile.clone()),
            };
            let profile = profile.map_err(|why| format!("{}: {why}", place(entry.fid, &label)))?;
            by_fid[entry.fid as usize] = entries.len() as u32;
            let applications = shared.entry(&entry.applications);
            let applications = applications.or_insert_with_key(|it| Applications::new(it).into());
            let bindings = profile.digest() ^ applications.digest;
            entries.push(Entry {
                stamp: digest(&label) & LABEL_BITS | bindings & !LABEL_BITS,
                applications: applications.clone(),
                stance: match step.is_some_and(Step::is_inline) {
                    false => Stance::Mirror,
                    true if entry.audit => Stance::Audit,
                    true => Stance::Inline,
                },
                on_failure: entry.on_failure,
                amendments: amendments[&entry.tenant].clone(),
                may_bypass: step.is_some_and(Step::is_inline) || !entry.is_inline(),
                drop_from: step.and_then(|step| step.drop_from),
                label,
                profile,
            });
        }
        let (mut warnings, mut seen) = (binder.warnings, HashSet::default());
        warnings.retain(|warning| seen.insert(warning.clone()));
        let identifies = document.entries.iter().any(tables::Entry::identifies);
        let fields = HOST_FIELDS.iter().copied().filter(|_| identifies).collect();
        // A tenant's entries meet only its own flows, and the operator's those of all.
        let learners = binder.views.iter().filter(|(_, view)| !view.learned.is_empty());
        let shelves: usize =
            learners.map(|(&author, _)| if author == 0 { 1 + tenants.len() } else { 1 }).sum();
        Ok(Self {
            learning_share: library.datasets.memcap / shelves.max(1),
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            views: binder.views,
            wanted: entries
                .iter()
                .map(|entry| entry.profile.wanted())
                .chain([Wanted { fields, ..Wanted::default() }])
                .fold(Logs::default().wanted(), Wanted::union),
            has_inline: document.entries.iter().any(tables::Entry::is_inline),
            overrides: library.overrides.clone(),
            logs: Arc::default(),
            eve: Eve::new(),
            tenants: tenants.into_values().map(without_policy).collect(),
            kept: binder.kept,
            witness: None,
            entries,
            by_fid,
            warnings,
        })
    }

    pub fn with_logs(self, logs: Arc<Logs>) -> Self {
        let (wanted, eve) = (self.wanted.union(logs.wanted()), Eve::seeded(logs.community_seed));
        Self { wanted, eve, logs, ..self }
    }

    pub fn admit_witness(&mut self, witness: Arc<dyn Witness>) {
        (self.wanted, self.witness) = (self.wanted.union(witness.wanted()), Some(witness));
    }

    #[inline]
    pub fn witness(&self) -> Option<&dyn Witness> {
        self.witness.as_deref()
    }

    /// The rules that are off because their variables have no usable value, or their datasets are missing.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Equal across epochs for as long as the entry has the same label and the same bindings.
    #[inline]
    pub fn stamp(&self, fid: Fid) -> u64 {
        self.entry(fid).stamp
    }

    /// The buffers that some rule reads, or that alerts show.
    pub fn wanted(&self) -> Wanted {
        self.wanted
    }

    pub fn file_store(&self) -> Option<&Arc<pass_files::Store>> {
        self.logs.files.store.as_ref()
    }

    pub fn label(&self, fid: Fid) -> &Label {
        &self.entry(fid).label
    }

    pub(crate) fn has_owner(&self, owner: Owner) -> bool {
        owner == Owner::default() || self.tenants.contains_key(&owner)
    }

    /// A flow may outlive its policy, and is then still its tenant's.
    pub(crate) fn label_of(&self, route: &Route) -> &Label {
        let heir = self.tenants.get(&route.owner).filter(|_| !self.is_current(route));
        heir.unwrap_or(&self.entry_of(route).label)
    }

    pub fn profile(&self, fid: Fid) -> &Profile {
        &self.entry(fid).profile
    }

    /// A flush has the route of its flow's last packet, whose fid may since have gone to another
    /// tenant or policy. Nothing may then be judged or logged under that fid.
    #[inline]
    pub fn is_current(&self, route: &Route) -> bool {
        (self.stamp(route.fid) ^ route.stamp) & LABEL_BITS == 0
    }

    #[inline]
    fn entry(&self, fid: Fid) -> &Entry {
        &self.entries[self.by_fid.get(fid as usize).map_or(0, |&index| index as usize)]
    }

    #[inline]
    pub(crate) fn entry_of(&self, route: &Route) -> &Entry {
        let entry = self.entry(route.fid);
        if (entry.stamp ^ route.stamp) & LABEL_BITS == 0 { entry } else { &self.entries[0] }
    }
}

impl Duties for Tables {
    #[inline]
    fn of(&self, route: &Route) -> Duty<'_> {
        let Entry { profile, stamp, stance, on_failure, .. } = self.entry_of(route);
        let fails_closed = *stance != Stance::Mirror && *on_failure == OnFailure::Closed;
        Duty { profile, stamp: *stamp, fails_closed }
    }

    fn logs_files(&self) -> bool {
        self.logs.has("fileinfo")
    }
}

fn without_policy((tenant, name): (&Tenant, Arc<str>)) -> (Owner, Label) {
    (tenant.owner(), Label { owner: tenant.owner(), tenant: Some(name), ..Label::default() })
}

fn place(fid: Fid, label: &Label) -> String {
    match (&label.tenant, &*label.policy) {
        (None, "") => format!("fid {fid}"),
        (None, policy) => format!("fid {fid} (policy {})", Printable(policy)),
        (Some(tenant), policy) => {
            format!("fid {fid} (tenant {}, policy {})", Printable(tenant), Printable(policy))
        }
    }
}
