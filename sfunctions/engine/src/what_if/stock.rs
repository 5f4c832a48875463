//! The rule sets and datasets that the tables name, as a device would have them.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};
use pass_datasets::{Kind, List};
use pass_ids::Library;
use pass_matching::Cache;
use pass_protocol::tables::{DEFAULT_RULE_SET, Tables};
use pass_rules::{Problem, text_of};

use super::peer::{Need, Peer};
use super::shortened;
use crate::cli::Cli;
use crate::compiler::Compiler;
use crate::datasets::admit_without_files;
use crate::settings::Settings;

pub struct Stock {
    pub library: Library,
    compiler: Compiler,
    dataset_memcap: usize,
}

impl Stock {
    pub fn new(cli: &Cli, settings: &Settings) -> Result<Self> {
        let variables = settings.variables.clone();
        Ok(Self {
            library: Library { variables, may_grow: true, ..Library::default() },
            compiler: Compiler::new(cli, settings)?,
            dataset_memcap: settings.datasets.default_memcap,
        })
    }

    /// Only these use the cache, so nothing that a tenant has written can get into it.
    pub fn take_shared_rules(&mut self, peer: &mut Peer, tables: [&Tables; 2]) -> Result<()> {
        let steps = tables.iter().flat_map(|it| &it.entries).flat_map(|entry| &entry.chain);
        let names: BTreeSet<_> = steps
            .filter(|step| step.function == "ids")
            .map(|step| step.rule_set.as_deref().unwrap_or(DEFAULT_RULE_SET))
            .collect();
        let cache = self.compiler.open_cache();
        for name in names {
            self.add_rules(name, peer.ask(Need::SharedRules(name))?, &cache)?;
        }
        Ok(())
    }

    /// Rules that only the second tables name are a draft, of which every one must load.
    pub fn take_own_rules(&mut self, peer: &mut Peer, tables: [&Tables; 2]) -> Result<()> {
        let [before, after] = tables.map(|it| it.tenants[0].rule_set.as_deref());
        let mut add =
            |name| self.add_rules(name, peer.ask(Need::OwnRules(name))?, &Cache::default());
        before.map(&mut add).transpose()?;
        let rejected = after.filter(|_| after != before).map(add).transpose()?;
        match &rejected.unwrap_or_default()[..] {
            [] => Ok(()),
            [only] => bail!(shortened(&only.to_string())),
            [first, more @ ..] => {
                bail!("{} (and {} more)", shortened(&first.to_string()), more.len())
            }
        }
    }

    /// Those that some rule looks up. The peer has chosen between the tenant's and the operator's.
    pub fn take_datasets(&mut self, peer: &mut Peer) -> Result<()> {
        let sets = self.library.rule_sets.values().flatten();
        let names: BTreeSet<_> = sets.flat_map(|set| set.datasets().keys()).collect();
        for name in names {
            let Some((kind, bytes)) = peer.ask(Need::Dataset(name))?.pop() else { continue };
            let kind = Kind::named(&kind).map_err(|why| anyhow!(why))?;
            let list = List::parse(kind, &text_of(name, bytes)?, self.dataset_memcap);
            // Its fault could quote a line of the operator's.
            let list = list.map_err(|_| anyhow!("the dataset {name} does not load"))?;
            self.library.datasets.lists.insert(format!("/{name}"), list.into());
        }
        Ok(())
    }

    /// Returns the rules that are rejected.
    fn add_rules(
        &mut self,
        name: &str,
        files: Vec<(String, Vec<u8>)>,
        cache: &Cache,
    ) -> Result<Vec<Problem>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let decode = |(name, bytes): (String, _)| text_of(&name, bytes).map(|text| (name, text));
        let texts = files.into_iter().map(decode).collect::<Result<_, _>>()?;
        let compiled = self.compiler.compile(&[texts], cache, admit_without_files)?;
        self.library.rule_sets.insert(name.into(), compiled.sets);
        Ok(compiled.rejected)
    }
}
