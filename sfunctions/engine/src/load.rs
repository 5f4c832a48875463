//! From the rule files that the command line names to the rule sets that tables may name.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pass_explain::Sought;
use pass_ids::{Library, Overrides};
use pass_matching::{Binding, CacheReport, SetId};
use pass_protocol::tables::DEFAULT_RULE_SET;
use pass_rules::{Problem, Rule, ThresholdConfig, read_text};

use crate::cli::Cli;
use crate::compiler::{Compiler, Text};
use crate::datasets::{Saves, Shelf};
use crate::settings::Settings;
use crate::{complain, rule_files, warn};

/// How many rejected rules a run lists. `-T` lists all.
const SHOWN_REJECTIONS: usize = 10;

pub struct Loaded {
    pub library: Library,
    pub saves: Saves,
    /// The rules that compile, but are rejected for their variables.
    unbound: HashSet<(SetId, u32)>,
    /// By file and line.
    pub rejected: Vec<Problem>,
    pub notices: Vec<Problem>,
    cache: CacheReport,
}

#[derive(Clone, Default)]
pub struct RuleCount {
    pub loaded: usize,
    pub rejected: usize,
    pub cache: CacheReport,
}

impl std::fmt::Display for RuleCount {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} rules loaded, {} rejected", self.loaded, self.rejected)
    }
}

impl Loaded {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.library.rule_sets.values().flatten().flat_map(|set| {
            let rules = (0..).zip(set.rules());
            rules.filter(|(at, _)| !self.unbound.contains(&(set.id(), *at))).map(|(_, it)| &it.rule)
        })
    }

    /// Rejects the rules that are off in `binding` because their variables have no usable value.
    pub fn reject_unbound(&mut self, binding: &Binding) {
        let problems = binding.unbound().iter().zip(binding.problems());
        let new = problems.filter(|&(&rule, _)| self.unbound.insert((binding.set().id(), rule)));
        self.rejected.extend(new.map(|(_, problem)| problem));
    }

    pub fn count(&self) -> RuleCount {
        let (loaded, rejected) = (self.rules().count(), self.rejected.len());
        RuleCount { loaded, rejected, cache: self.cache.clone() }
    }

    /// Shows what is wrong with the rules, and fails if they are not fit to run.
    pub fn vet(&self, cli: &Cli) -> Result<()> {
        let shown = if cli.verbose() || cli.strict { usize::MAX } else { SHOWN_REJECTIONS };
        self.notices.iter().filter(|_| cli.verbose()).for_each(|notice| complain("notice", notice));
        self.rejected.iter().take(shown).for_each(|problem| complain("rejected", problem));
        if self.rejected.len() > shown {
            let more = self.rejected.len() - shown;
            warn(format_args!("{more} more rules were rejected; -T lists them all"));
        }
        let has_rules = self.rules().next().is_some();
        ensure!(self.rejected.is_empty() || (has_rules && !cli.strict), "{}", self.count());
        if !has_rules && !self.library.rule_sets.is_empty() {
            warn("there are no rules, so there will be no alerts");
        }
        Ok(())
    }
}

pub fn load(cli: &Cli, settings: &Settings) -> Result<Loaded> {
    load_seeking(cli, settings, None)
}

/// Shows `sought` the files, and the rules before they are compiled.
pub fn load_seeking(
    cli: &Cli,
    settings: &Settings,
    mut sought: Option<&mut Sought>,
) -> Result<Loaded> {
    let (named, has_tables) =
        (paths_by_name(cli, settings)?, cli.tables.is_some() || cli.await_tables);
    ensure!(
        has_tables || named.contains_key(DEFAULT_RULE_SET),
        "no rules: name a rule file with -S"
    );
    let mut unused = settings.unused_variables.clone();
    let compiler = Compiler::new(cli, settings)?;
    let overrides = overrides(settings, &mut unused)?.into();
    let variables = settings.variables.clone();
    let may_grow = cli.check || cli.control.is_some();
    let library = Library { variables, overrides, may_grow, ..Library::default() };
    let (saves, unbound, rejected, notices, cache) = Default::default();
    let mut loaded = Loaded { library, saves, unbound, rejected, notices, cache };

    let (cache, mut shelf) = (compiler.open_cache(), Shelf::new(cli, settings)?);
    for (name, sets) in named {
        let texts = sets.iter().map(|paths| read_all(paths, &mut unused));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        if let Some(sought) = &mut sought {
            texts.iter().flatten().for_each(|(name, text)| sought.see_file(name, text));
        }
        let compiled = compiler.compile(&texts, &cache, |rule| {
            sought.iter_mut().for_each(|sought| sought.see_rule(rule));
            shelf.admit(rule)
        })?;
        // Tables may define the variables that the engine lacks.
        for set in compiled.sets.iter().filter(|_| !has_tables) {
            loaded.reject_unbound(&Binding::whole(set, &settings.variables));
        }
        loaded.rejected.extend(compiled.rejected);
        loaded.notices.extend(compiled.notices);
        loaded.library.rule_sets.insert(name.into(), compiled.sets);
    }
    (loaded.library.datasets, loaded.saves) = shelf.finish();
    for name in unused.iter().filter(|_| !has_tables) {
        warn(format_args!("--set {name}: no rule uses ${name}"));
    }
    loaded.rejected.sort_by(|a, b| (&a.file, a.at).cmp(&(&b.file, b.at)));
    if !loaded.library.rule_sets.is_empty() {
        loaded.cache = Compiler::close_cache(cache);
    }
    Ok(loaded)
}

/// For each name, the paths of each set that runs under it.
fn paths_by_name<'a>(
    cli: &'a Cli,
    settings: &Settings,
) -> Result<BTreeMap<&'a str, Vec<Vec<PathBuf>>>> {
    let is_given = !cli.rules.is_empty() || cli.await_tables;
    let main_set = if is_given { cli.rules.clone() } else { configured(settings, cli.strict)? };
    let mut named = BTreeMap::from([(DEFAULT_RULE_SET, vec![main_set])]);
    for (name, path) in &cli.rule_sets {
        named.entry(name).or_insert_with(|| vec![Vec::new()])[0].push(path.into());
    }
    let beside = cli.more_rules.iter().map(|path| vec![path.clone()]);
    named.entry(DEFAULT_RULE_SET).or_default().extend(beside);
    named.values_mut().for_each(|sets| sets.retain(|paths| !paths.is_empty()));
    named.retain(|_, sets| !sets.is_empty());
    Ok(named)
}

/// A stock suricata.yaml names a file that only suricata-update makes, and -s must work without it.
fn configured(settings: &Settings, is_strict: bool) -> Result<Vec<PathBuf>> {
    let paths = settings.rule_files.iter().map(|file| settings.rule_folder.join(file));
    let exists = |path: &PathBuf| rule_files::of(path).is_ok_and(|files| files[0].exists());
    let (found, missing): (Vec<_>, Vec<_>) = paths.partition(exists);
    for path in missing {
        let message = format!("{}, named in the configuration, does not exist", path.display());
        ensure!(!is_strict, message);
        warn(message);
    }
    Ok(found)
}

fn read_all(paths: &[PathBuf], unused: &mut Vec<String>) -> Result<Vec<Text>> {
    let mut texts = Vec::new();
    for path in paths {
        for file in rule_files::of(path)? {
            texts.push((file.display().to_string(), read(&file, unused)?));
        }
    }
    Ok(texts)
}

/// Also strikes off the variables that the file uses.
fn read(path: &Path, unused: &mut Vec<String>) -> Result<String> {
    let text = read_text(path)?;
    unused.retain(|name| !text.contains(&format!("${name}")));
    Ok(text)
}

fn overrides(settings: &Settings, unused: &mut Vec<String>) -> Result<Overrides> {
    let Some(path) = &settings.threshold_file else { return Ok(Overrides::default()) };
    let file = path.display().to_string();
    let config = ThresholdConfig::parse(&file, &read(path, unused)?)?;
    let problem = |(at, message)| Problem { file: file.into(), at, sid: None, message };
    Ok(Overrides::new(&config, &settings.variables).map_err(problem)?)
}
