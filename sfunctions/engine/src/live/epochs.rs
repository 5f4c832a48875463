//! Change without a gap: a second bank is built beside the running one, and the device flips to it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread;
use std::time::{Duration, Instant};

use pass_datasets::List;
use pass_ids::Library;
use pass_live::Device;
use pass_matching::RuleSet;
use pass_protocol::Fid;
use pass_protocol::tables::{self, Entry, Tables, Tenant, TenantId};
use pass_runtime::Bank;
use serde::Deserialize;

use crate::load::RuleCount;

const MOST_STAGED: usize = 16_384;
/// After this, the old bank is left for its last packet to free.
const LONGEST_DRAIN: Duration = Duration::from_secs(5);
/// Below the workers, so that a compile takes no time from the traffic.
const COMPILE_NICENESS: i32 = 5;

/// The members of `prepare`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Change {
    epoch: u64,
    clear: bool,
    device: Option<tables::Device>,
    put_tenants: Vec<Tenant>,
    delete_tenants: Vec<TenantId>,
    put: Vec<Entry>,
    delete: Vec<Fid>,
    rule_sets: BTreeMap<String, Option<String>>,
    datasets: BTreeMap<String, Option<String>>,
}

/// Rule sets that run side by side under one name.
#[derive(Clone)]
pub struct Rules {
    /// Empty if they were read from files.
    pub digest: String,
    pub sets: Vec<Arc<RuleSet>>,
    pub count: RuleCount,
}

#[derive(Clone)]
pub struct Dataset {
    /// Empty if it was read from a file.
    pub digest: String,
    pub list: Arc<List>,
}

/// What the engine knows of a bank beside what the stages need.
#[derive(Clone, Default)]
pub struct Contents {
    pub epoch: u64,
    pub tables: Arc<Tables>,
    pub rules: BTreeMap<String, Rules>,
    /// By `TENANT/NAME`.
    pub datasets: BTreeMap<String, Dataset>,
}

#[derive(Default)]
struct Pending {
    /// By digest.
    staged: HashMap<String, Rules>,
    staged_datasets: HashMap<String, Dataset>,
    prepared: Option<(Contents, Arc<Bank>)>,
}

pub struct Epochs {
    device: Arc<Device>,
    /// The engine's own variables and thresholds.
    base: Library,
    /// Held for the whole of a change. The others are held only briefly, so `status` never waits.
    pending: Mutex<Pending>,
    running: Mutex<Contents>,
    compiled: Mutex<Vec<Weak<RuleSet>>>,
    reloading: Mutex<()>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// Runs `work` on a thread of lower priority, which the threads that it starts inherit.
pub fn in_the_background<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let lowered = || {
        let _ = rustix::process::nice(COMPILE_NICENESS);
        work()
    };
    thread::scope(|scope| scope.spawn(lowered).join().expect("it does not panic"))
}

impl Epochs {
    pub fn new(device: Arc<Device>, library: &Library) -> Self {
        let base = Library { rule_sets: BTreeMap::new(), ..library.clone() };
        let (pending, running, compiled, reloading) = Default::default();
        Self { device, base, pending, running, compiled, reloading }
    }

    pub fn running(&self) -> Contents {
        lock(&self.running).clone()
    }

    pub fn rule_count(&self) -> RuleCount {
        let mut total = RuleCount::default();
        for Rules { count, .. } in lock(&self.running).rules.values() {
            total.loaded += count.loaded;
            total.rejected += count.rejected;
            total.cache.loaded += count.cache.loaded;
            total.cache.compiled += count.cache.compiled;
        }
        total
    }

    /// How many are in memory, running or not.
    pub fn rule_sets_alive(&self) -> usize {
        let mut compiled = lock(&self.compiled);
        compiled.retain(|set| set.strong_count() > 0);
        compiled.len()
    }

    fn note_compiled(&self, sets: &[Arc<RuleSet>]) {
        self.rule_sets_alive();
        lock(&self.compiled).extend(sets.iter().map(Arc::downgrade));
    }

    pub fn stage(&self, rules: Rules) -> Result<(), String> {
        let staged = &mut lock(&self.pending).staged;
        if staged.len() >= MOST_STAGED {
            return Err(format!("{MOST_STAGED} rule sets already wait for a flip"));
        }
        self.note_compiled(&rules.sets);
        staged.insert(rules.digest.clone(), rules);
        Ok(())
    }

    pub fn stage_dataset(&self, dataset: Dataset) -> Result<(), String> {
        let staged = &mut lock(&self.pending).staged_datasets;
        if staged.len() >= MOST_STAGED {
            return Err(format!("{MOST_STAGED} datasets already wait for a flip"));
        }
        staged.insert(dataset.digest.clone(), dataset);
        Ok(())
    }

    /// Returns the warnings.
    pub fn prepare(&self, change: Change) -> Result<Vec<String>, String> {
        let mut pending = lock(&self.pending);
        let running = self.running();
        let next = change.applied_to(&running, &pending)?;
        if self.device.is_behind_hardware()
            && running.epoch != 0
            && next.epoch as u16 == running.epoch as u16
        {
            let (next, running) = (next.epoch, running.epoch);
            return Err(format!("a target cannot tell epoch {next} from the running {running}"));
        }
        let bank = self.build(&next, self.base.clone())?;
        let warnings = bank.ids.warnings().to_vec();
        self.device.prepare(&bank);
        pending.prepared = Some((next, bank));
        Ok(warnings)
    }

    /// Returns whether these were the first tables.
    pub fn flip(&self, epoch: u64) -> Result<bool, String> {
        let mut pending = lock(&self.pending);
        let prepared = pending.prepared.take_if(|(next, _)| next.epoch == epoch);
        let (next, bank) = prepared.ok_or_else(|| format!("epoch {epoch} is not prepared"))?;
        pending.staged.clear();
        pending.staged_datasets.clear();
        self.device.catch_up();
        Ok(self.flip_to(next, bank))
    }

    /// All at once, from files. Returns the new epoch and the warnings.
    pub fn replace(
        &self,
        tables: Tables,
        count: RuleCount,
        library: Library,
    ) -> Result<(u64, Vec<String>), String> {
        let (mut pending, mut count) = (lock(&self.pending), Some(count));
        let rules = library.rule_sets.iter().map(|(name, sets)| {
            self.note_compiled(sets);
            let count = count.take().unwrap_or_default();
            (name.clone(), Rules { digest: String::new(), sets: sets.clone(), count })
        });
        let running = self.running();
        // Nobody tells a hardware target of a reload, so its tables and their epoch have to stay.
        let is_fixed = self.device.is_behind_hardware() && running.epoch != 0;
        if is_fixed && *running.tables != tables {
            return Err("the tables have changed, and only pass-agent can change a target's".into());
        }
        let epoch = running.epoch + u64::from(!is_fixed);
        let read = |(key, list): (&String, &Arc<List>)| {
            (key.clone(), Dataset { digest: String::new(), list: list.clone() })
        };
        let datasets = library.datasets.lists.iter().map(read).collect();
        let next = Contents { epoch, tables: tables.into(), rules: rules.collect(), datasets };
        let bank = self.build(&next, library)?;
        let warnings = bank.ids.warnings().to_vec();
        pending.prepared = None;
        self.flip_to(next, bank);
        Ok((epoch, warnings))
    }

    /// So that the files that were read last are the ones that run.
    pub fn one_reload_at_a_time<R: Send>(&self, reload: impl FnOnce() -> R + Send) -> R {
        let _turn = lock(&self.reloading);
        in_the_background(reload)
    }

    fn build(&self, next: &Contents, mut library: Library) -> Result<Arc<Bank>, String> {
        let sets = next.rules.iter().map(|(name, rules)| (name.clone(), rules.sets.clone()));
        library.rule_sets = sets.collect();
        library
            .datasets
            .lists
            .extend(next.datasets.iter().map(|(key, it)| (key.clone(), it.list.clone())));
        let mut tables = next.tables.clone();
        if !self.device.is_inline() {
            // Nothing can be dropped, so nothing waits, and holes in streams are skipped.
            Arc::make_mut(&mut tables).entries.iter_mut().for_each(|entry| entry.audit = true);
        }
        Bank::build(
            &self.device.runtime,
            (next.epoch, tables),
            &library,
            self.device.bank().as_deref(),
        )
    }

    /// The old bank is freed here, so that no worker spends its time on that.
    fn flip_to(&self, next: Contents, bank: Arc<Bank>) -> bool {
        let old_bank = self.device.flip(bank);
        let _old_contents = std::mem::replace(&mut *lock(&self.running), next);
        let Some(old_bank) = old_bank else { return true };
        let flipped = Instant::now();
        while Arc::strong_count(&old_bank) > 1 && flipped.elapsed() < LONGEST_DRAIN {
            thread::sleep(Duration::from_micros(200));
        }
        false
    }
}

impl Change {
    fn applied_to(self, running: &Contents, pending: &Pending) -> Result<Contents, String> {
        if self.epoch <= running.epoch {
            return Err(format!("epoch {} is not after the running {}", self.epoch, running.epoch));
        }
        let (mut tables, mut rules, mut datasets) = match self.clear {
            true => Default::default(),
            false => {
                (Tables::clone(&running.tables), running.rules.clone(), running.datasets.clone())
            }
        };
        tables.device = self.device.unwrap_or(tables.device);
        tables.tenants =
            merged(tables.tenants, &self.delete_tenants, self.put_tenants, ("tenant", |it| it.id))?;
        tables.entries = merged(tables.entries, &self.delete, self.put, ("fid", |it| it.fid))?;
        for (name, digest) in self.rule_sets {
            let Some(digest) = digest else {
                rules.remove(&name);
                continue;
            };
            let in_use = running.rules.values().find(|rules| rules.digest == digest);
            let found = in_use.or(pending.staged.get(&digest));
            let why = || format!("rule set {name}: no `rules` request has had the digest {digest}");
            rules.insert(name.clone(), found.ok_or_else(why)?.clone());
        }
        for (key, digest) in self.datasets {
            if key.rsplit_once('/').is_none_or(|(_, name)| name.is_empty()) {
                return Err(format!(
                    "dataset {key}: write TENANT/NAME, or /NAME for the operator's"
                ));
            }
            let Some(digest) = digest else {
                datasets.remove(&key);
                continue;
            };
            let in_use = || running.datasets.values().find(|it| it.digest == digest);
            let found = pending.staged_datasets.get(&digest).or_else(in_use);
            let why = || format!("dataset {key}: no `dataset` request has had the digest {digest}");
            datasets.insert(key.clone(), found.ok_or_else(why)?.clone());
        }
        Ok(Contents { epoch: self.epoch, tables: tables.into(), rules, datasets })
    }
}

/// A sender that deletes what is not there, or puts one thing twice, has lost track of the tables.
fn merged<T, K: Ord + Copy + std::fmt::Display>(
    old: Vec<T>,
    deleted: &[K],
    put: Vec<T>,
    (noun, key): (&str, fn(&T) -> K),
) -> Result<Vec<T>, String> {
    let mut kept: BTreeMap<_, _> = old.into_iter().map(|item| (key(&item), item)).collect();
    if let Some(id) = deleted.iter().find(|id| kept.remove(id).is_none()) {
        return Err(format!("there is no {noun} {id} to delete"));
    }
    let mut new = BTreeMap::new();
    if let Some(twice) = put.into_iter().find_map(|item| new.insert(key(&item), item)) {
        return Err(format!("{noun} {} is put twice", key(&twice)));
    }
    kept.append(&mut new);
    Ok(kept.into_values().collect())
}
