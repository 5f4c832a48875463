//! One epoch's tables, as every stage needs them. A packet meets one bank from start to end.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use pass_app::Wanted;
use pass_ids::Library;
use pass_protocol::tables::{Entry, Mode, OnFailure, Step, Tables, TenantId};
use pass_protocol::{Fid, Owner};
use pass_soft::{Bound, Ruling};
use pass_track::Route;

use crate::{Payer, Runtime};

/// What the runtime has to know of an entry.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// Stands for its policy in the ledger, from one epoch to the next.
    pub(crate) policy: u64,
    pub on_failure: OnFailure,
    /// How many judgements a packet waits for: commit's and each inline outside function's, or none.
    pub verdicts_due: u8,
    /// Its chain has a payload half.
    pub is_inspected: bool,
    pub is_audited: bool,
    identifies: bool,
    /// `None` for a fid that has no entry.
    tenant: Option<TenantId>,
}

pub struct Bank {
    pub epoch: u64,
    pub document: Arc<Tables>,
    pub soft: pass_soft::Tables,
    pub ids: pass_ids::Tables,
    pub functions: pass_host::Tables,
    /// By fid.
    plans: Vec<Plan>,
    /// With their weights.
    tenants: HashMap<TenantId, (Owner, u32)>,
}

/// The tables of an engine that was given only rules.
pub fn catch_all(mode: Mode, on_failure: OnFailure) -> Tables {
    let ids = Step { function: "ids".into(), mode: Some(mode), ..Step::default() };
    let entry = Entry { priority: 1, chain: vec![ids], on_failure, ..Entry::default() };
    Tables { entries: vec![entry], ..Tables::default() }
}

impl Bank {
    /// What has not changed since `previous` is shared with it.
    pub fn build(
        runtime: &Runtime,
        (epoch, document): (u64, Arc<Tables>),
        library: &Library,
        previous: Option<&Self>,
    ) -> Result<Arc<Self>, String> {
        // First, since it checks the document.
        let soft = pass_soft::Tables::build(&document)?;
        let ids = pass_ids::Tables::build(&document, library, previous.map(|bank| &bank.ids))?;
        let ids = ids.with_logs(runtime.config.logs.clone().into());
        let label = |fid| ids.label(fid).clone();
        let functions =
            runtime.host.build(&document, &label, previous.map(|bank| &bank.functions))?;
        let fids = document.entries.iter().map(|entry| entry.fid as usize + 1).max();
        let mut plans = vec![Plan::default(); fids.unwrap_or(0)];
        for entry in &document.entries {
            plans[entry.fid as usize] = Plan::of(entry, ids.label(entry.fid).owner);
        }
        let tenants = document.tenants.iter().map(|it| (it.id, (it.owner(), it.weight))).collect();
        Ok(Arc::new(Self { epoch, document, soft, ids, functions, plans, tenants }))
    }

    /// It changes when a function connects.
    pub fn wanted(&self) -> Wanted {
        self.ids.wanted().union(self.functions.wanted())
    }

    pub fn plan(&self, fid: Fid) -> &Plan {
        &self.plans[fid as usize]
    }

    pub fn weight(&self, owner: Owner) -> u32 {
        self.tenants.get(&owner.tenant).map_or(1, |&(_, weight)| weight)
    }

    /// For numbers from a hardware target. `None` unless that entry can match that tenant's flows.
    pub fn look_up(&self, tenant: TenantId, fid: Fid) -> Option<(Owner, &Plan)> {
        let plan = self.plans.get(fid as usize)?;
        let owner = if tenant == 0 { Owner::default() } else { self.tenants.get(&tenant)?.0 };
        [0, tenant].contains(&plan.tenant?).then_some((owner, plan))
    }

    pub fn payer(&self, ruling: &Ruling) -> Payer {
        Payer { owner: ruling.owner, policy: ruling.fid.map_or(0, |fid| self.plan(fid).policy) }
    }

    pub fn route(&self, &Bound { fid, owner, resumed, .. }: &Bound) -> Route {
        let inline = self.plan(fid).verdicts_due > 0;
        let identifies = self.plan(fid).identifies;
        Route { fid, owner, stamp: self.ids.stamp(fid), inline, resumed, identifies }
    }
}

impl Plan {
    fn of(entry: &Entry, owner: Owner) -> Self {
        static NAMES: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        let inline = || entry.chain.iter().filter(|step| step.is_inline() && !entry.audit);
        let outside = inline().filter(|step| step.is_outside()).count();
        Self {
            policy: NAMES.hash_one((owner, &entry.policy)),
            on_failure: entry.on_failure,
            verdicts_due: u8::from(entry.is_inline() && !entry.audit) + outside as u8,
            identifies: entry.identifies(),
            is_inspected: entry.identifies() || entry.chain.iter().any(Step::has_payload_half),
            is_audited: entry.audit,
            tenant: Some(entry.tenant),
        }
    }
}
