//! How often each rule has alerted, for each owner.

use std::cmp::Reverse;

use foldhash::HashMap;
use pass_protocol::Owner;
use pass_protocol::tables::TenantId;
use pass_rules::About;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub owner: Owner,
    pub sid: u32,
    pub msg: String,
    pub alerts: u64,
}

/// Of a tenant id, only the latest generation that has alerted is kept.
#[derive(Default)]
pub(crate) struct Signatures {
    pub alerts: u64,
    tenants: HashMap<TenantId, Counts>,
}

#[derive(Default)]
struct Counts {
    generation: u32,
    /// By gid and sid.
    rules: HashMap<(u32, u32), Signature>,
}

impl Signatures {
    pub fn count(&mut self, owner: Owner, about: &About) {
        self.alerts += 1;
        let counts = self.tenants.entry(owner.tenant).or_default();
        if counts.generation < owner.generation {
            *counts = Counts { generation: owner.generation, ..Counts::default() };
        }
        if counts.generation == owner.generation {
            let new = || Signature { owner, sid: about.sid, msg: about.msg.clone(), alerts: 0 };
            counts.rules.entry((about.gid, about.sid)).or_insert_with(new).alerts += 1;
        }
    }

    pub fn most_frequent_first(&self) -> Vec<Signature> {
        let all = self.tenants.values().flat_map(|counts| counts.rules.values());
        let mut all: Vec<_> = all.cloned().collect();
        all.sort_by_key(|signature| (Reverse(signature.alerts), signature.sid, signature.owner));
        all
    }
}
