//! One run of the engine's pipeline over the capture, before a witness. It writes nothing.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use pass_ids::{Library, Logs, Witness};
use pass_matching::{Cache, Options, RuleSet};
use pass_protocol::tables::{Action, DEFAULT_RULE_SET, Entry, Mode, Step, Tables};
use pass_rules::Rule;
use pass_runtime::{Bank, Config, Input, Outputs, Progress, Report, Runtime};

use crate::relief::Relief;
use crate::{Error, Setup};

/// A witness is called from several workers.
pub(crate) fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().expect("no worker panics")
}

pub(crate) fn ids_step(entry: &Entry) -> Option<&Step> {
    entry.chain.iter().find(|step| step.function == "ids")
}

pub(crate) fn denies(entry: &Entry) -> bool {
    !entry.audit && entry.chain.iter().any(|step| step.action == Some(Action::Deny))
}

impl Setup<'_> {
    /// With the real rules and tables.
    pub(crate) fn replay(self, witness: Arc<dyn Witness>) -> Result<Report, Error> {
        let config = Config { logs: Logs::default(), ..self.config.clone() };
        let runtime = Runtime::new(config, Input::Capture)?;
        let bank = Bank::build(&runtime, (1, self.document.clone().into()), self.library, None);
        let mut bank = bank.map_err(Error::Tables)?;
        Arc::get_mut(&mut bank).expect("it is new").ids.admit_witness(witness);
        let outputs = Outputs { eve: &mut io::sink(), fast: None, forwarded: None, judged: None };
        Ok(runtime.replay((self.open)()?, &bank, outputs, &Progress::default())?)
    }

    /// With `probes` in place of the rules, for every entry and under its own variables.
    pub(crate) fn probe(
        self,
        probes: &[Rule],
        reliefs: &[Relief],
        witness: Arc<dyn Witness>,
    ) -> Result<Report, Error> {
        let options = Options { prefilter: true, threads: self.config.workers };
        let (set, _) = RuleSet::compile(probes.into(), &Cache::default(), options);
        let rule_sets = [(DEFAULT_RULE_SET.into(), vec![set])].into();
        let library = &Library { rule_sets, overrides: Arc::default(), ..self.library.clone() };
        let mut config = self.config.clone();
        reliefs.iter().for_each(|relief| relief.apply(&mut config));
        let document = &for_probes(self.document, !reliefs.contains(&Relief::Firewall));
        Setup { config: &config, document, library, ..self }.replay(witness)
    }
}

/// Flows keep their fids, and are tracked as before: inline, behind the stateful firewall, or not.
fn for_probes(document: &Tables, keeps_sfw: bool) -> Tables {
    let mut document = document.clone();
    document.device.overrides.clear();
    for tenant in &mut document.tenants {
        (tenant.rule_set, tenant.overrides) = Default::default();
    }
    for entry in &mut document.entries {
        let is_inspected = ids_step(entry).is_some() && !denies(entry);
        let mode = if is_inspected && entry.is_inline() { Mode::Inline } else { Mode::Mirror };
        entry.chain.retain(|step| step.function == "sfw" && is_inspected && keeps_sfw);
        entry.chain.push(Step { function: "ids".into(), mode: Some(mode), ..Step::default() });
        entry.applications.clear();
    }
    document
}
