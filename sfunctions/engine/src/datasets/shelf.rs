//! Reads the lists that settings and rule files name. Rules come from strangers, so the paths in
//! them stay within the rule file's folder and the data folder.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use pass_datasets::reputation::Categories;
use pass_datasets::{Kind, List};
use pass_ids::Datasets;
use pass_rules::{Lookup, Printable, Rule, read_text};

use super::{Config, Saves};
use crate::cli::Cli;
use crate::settings::Settings;
use crate::warn;

/// What is known of a dataset so far.
#[derive(Clone, Default)]
struct Known {
    kind: Option<Kind>,
    load: Option<PathBuf>,
    /// Within the data folder.
    save: Option<PathBuf>,
    list: Option<Arc<List>>,
}

pub struct Shelf<'a> {
    config: &'a Config,
    rule_folder: &'a Path,
    data_folder: PathBuf,
    datasets: Datasets,
    known: BTreeMap<Arc<str>, Known>,
}

/// For rules that came without a folder. What they would `load` has to be supplied by name.
pub fn admit_without_files(rule: &Rule) -> Result<(), String> {
    let saved = rule.lookups().find(|lookup| lookup.save.is_some());
    saved.map_or(Ok(()), |Lookup { name, .. }| {
        Err(format!("dataset {name}: these rules may not write files: leave out save and state"))
    })
}

fn text_at(path: &Path) -> Result<String, String> {
    if path.metadata().is_ok_and(|facts| !facts.is_file()) {
        return Err(format!("{}: this is no plain file", path.display()));
    }
    read_text(path).map_err(|problem| problem.to_string())
}

/// Returns whether `new` is news.
fn agree(known: &mut Option<PathBuf>, new: Option<PathBuf>, what: &str) -> Result<bool, String> {
    match (&*known, new) {
        (Some(old), Some(new)) if *old != new => {
            Err(format!("it is already {what} {}", old.display()))
        }
        (None, Some(new)) => Ok(known.replace(new).is_none()),
        _ => Ok(false),
    }
}

impl<'a> Shelf<'a> {
    /// With the lists of the settings.
    pub fn new(cli: &Cli, settings: &'a Settings) -> Result<Self> {
        let config = &settings.datasets;
        let memcaps =
            config.declared.iter().filter_map(|(name, it)| Some((name.clone(), it.memcap?)));
        let (memcap, default_memcap) = (config.memcap, config.default_memcap);
        let datasets =
            Datasets { memcap, default_memcap, memcaps: memcaps.collect(), lists: BTreeMap::new() };
        let is_given = !config.folder.as_os_str().is_empty();
        let data_folder = if is_given { config.folder.clone() } else { cli.log_dir.join("data") };
        let rule_folder = &settings.rule_folder;
        let mut shelf = Self { config, rule_folder, data_folder, datasets, known: BTreeMap::new() };
        shelf.read_reputation()?;
        for (name, lookup) in &config.declared {
            shelf
                .declare(lookup, Path::new(""))
                .map_err(|why| anyhow!("datasets.{name}: {why}"))?;
        }
        Ok(shelf)
    }

    fn read_reputation(&mut self) -> Result<()> {
        let Config { categories_file, reputation_folder, reputation_files, .. } = self.config;
        let Some(path) = categories_file else {
            if !reputation_files.is_empty() {
                warn("reputation-files has no effect without a reputation-categories-file");
            }
            return Ok(());
        };
        let placed = |path: &Path, fault| anyhow!("{}: {fault}", path.display());
        let text = read_text(path).context("reputation-categories-file")?;
        let mut categories =
            Categories::parse(&text, self.config.default_memcap).map_err(|it| placed(path, it))?;
        for path in reputation_files.iter().map(|file| reputation_folder.join(file)) {
            categories.add(&read_text(&path)?).map_err(|fault| placed(&path, fault))?;
        }
        for (name, list) in categories.into_lists() {
            let (kind, load, list) = (Some(list.kind()), Some(path.clone()), Some(list.into()));
            self.known.insert(name.into(), Known { kind, load, list, save: None });
        }
        Ok(())
    }

    /// Reads what the rule names, or says why the rule is to be rejected.
    pub fn admit(&mut self, rule: &Rule) -> Result<(), String> {
        if !self.config.allows_files {
            return admit_without_files(rule);
        }
        let beside = Path::new(&*rule.about.file).parent().unwrap_or(Path::new(""));
        rule.lookups().try_for_each(|lookup| {
            let declared = self.vet(lookup).and_then(|()| self.declare(lookup, beside));
            declared.map_err(|why| format!("dataset {}: {why}", Printable(&lookup.name)))
        })
    }

    fn vet(&self, lookup: &Lookup) -> Result<(), String> {
        let is_within = |file: &String| {
            Path::new(file)
                .components()
                .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
        };
        if !self.config.allows_any_path && !lookup.load.iter().chain(&lookup.save).all(is_within) {
            return Err("a rule may not name a file by an absolute path or with \"..\" (see datasets.rules.allow-absolute-filenames)".into());
        }
        if lookup.save.is_some() && !self.config.allows_writes {
            return Err("rules may not write files (see datasets.rules.allow-write)".into());
        }
        Ok(())
    }

    /// Changes nothing if it fails.
    fn declare(&mut self, lookup: &Lookup, beside: &Path) -> Result<(), String> {
        let mut known = self.known.get(&lookup.name).cloned().unwrap_or_default();
        if let Some((old, _)) = known.kind.zip(lookup.kind).filter(|(old, new)| !old.is_like(*new))
        {
            return Err(format!("it already has the type {old}"));
        }
        known.kind = known.kind.or(lookup.kind);
        let load = match (&lookup.load, &lookup.save) {
            (_, Some(file)) if lookup.is_state => Some(self.data_folder.join(file)),
            (Some(file), _) => Some(self.find(file, beside)),
            _ => None,
        };
        agree(&mut known.save, lookup.save.as_ref().map(Into::into), "saved as")?;
        let is_news = agree(&mut known.load, load, "loaded from")?;
        if known.load.is_some() || known.save.is_some() {
            let kind = known.kind.ok_or("a dataset with a file needs a type")?;
            let memcap = self.datasets.memcap_of(&lookup.name, lookup.memcap);
            let must_read = |path: &&PathBuf| is_news && (!lookup.is_state || path.exists());
            if let Some(path) = known.load.as_ref().filter(must_read) {
                let list = List::parse(kind, &text_at(path)?, memcap);
                known.list =
                    Some(list.map_err(|fault| format!("{}: {fault}", path.display()))?.into());
            }
            known.list.get_or_insert_with(|| List::empty(kind, memcap).into());
        }
        self.known.insert(lookup.name.clone(), known);
        Ok(())
    }

    fn find(&self, file: &str, beside: &Path) -> PathBuf {
        let other = self.rule_folder.join(file);
        let is_other = !self.rule_folder.as_os_str().is_empty()
            && !beside.join(file).exists()
            && other.exists();
        if is_other { other } else { beside.join(file) }
    }

    /// All that was read is the operator's.
    pub fn finish(mut self) -> (Datasets, Saves) {
        let mut saves = Saves::within(self.data_folder);
        for (name, Known { list, save, .. }) in self.known {
            self.datasets.lists.extend(list.clone().map(|list| (format!("/{name}"), list)));
            saves.files.extend(list.zip(save).map(|(list, file)| (name, list, file)));
        }
        (self.datasets, saves)
    }
}
