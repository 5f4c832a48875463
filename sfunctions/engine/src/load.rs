//! From rule files to the tables that the runtime runs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use pass_ids::{Library, Overrides, Tables};
use pass_matching::{Binding, Cache, CacheReport, Options, RuleSet};
use pass_protocol::tables::{self, DEFAULT_RULE_SET, Entry, Mode, OnFailure, Step};
use pass_rules::{Classifications, Parsed, Position, Problem, Rule, ThresholdConfig, read_text};

use crate::cli::Cli;
use crate::settings::Settings;
use crate::{rule_files, warn};

pub struct Loaded {
    pub tables: Tables,
    bindings: Vec<Binding>,
    /// By file and line.
    pub rejected: Vec<Problem>,
    pub notices: Vec<Problem>,
    pub cache: CacheReport,
}

impl Loaded {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.bindings.iter().flat_map(Binding::chosen)
    }

    pub fn tally(&self) -> String {
        format!("{} rules loaded, {} rejected", self.rules().count(), self.rejected.len())
    }
}

pub fn load(cli: &Cli, settings: &Settings) -> Result<Loaded> {
    let main_set =
        if cli.rules.is_empty() { configured(settings, cli.strict)? } else { cli.rules.clone() };
    let sets: Vec<&[PathBuf]> =
        [&main_set[..]].into_iter().chain(cli.more_rules.chunks(1)).collect();
    ensure!(sets.iter().any(|paths| !paths.is_empty()), "no rules: name a rule file with -S");
    let mut unused = settings.unused_variables.clone();
    let (classes, overrides) = (classifications(settings)?, overrides(settings, &mut unused)?);
    let cache = cli.cache_dir().map(|folder| Cache::in_folder(&folder)).unwrap_or_default();
    let options = Options { prefilter: settings.prefilter, threads: settings.runtime.workers };

    let (mut compiled, mut bindings) = (Vec::new(), Vec::new());
    let (mut rejected, mut notices) = (Vec::new(), Vec::new());
    let mut places = HashMap::new();
    for paths in sets.into_iter().filter(|paths| !paths.is_empty()) {
        let mut parsed = parse(paths, &classes, &mut unused)?;
        refuse_known_sids(&mut parsed, &mut places);
        let (set, uncompiled) = RuleSet::compile(parsed.rules, &cache, options)?;
        let binding = Binding::whole(&set, &settings.variables);
        let unbound = binding.problems().collect();
        rejected.extend([parsed.rejected, uncompiled, unbound].into_iter().flatten());
        notices.extend(parsed.notices);
        bindings.push(binding);
        compiled.push(set);
    }
    for name in unused {
        warn(format_args!("--set {name}: no rule uses ${name}"));
    }
    rejected.sort_by(|a, b| (&a.file, a.at).cmp(&(&b.file, b.at)));
    let cache = cache.report();
    if let Some(trouble) = &cache.trouble {
        warn(format_args!("compiled rules are not cached: {trouble} (see --cache-dir)"));
    }
    let library = Library {
        rule_sets: [(DEFAULT_RULE_SET.into(), compiled)].into(),
        variables: settings.variables.clone(),
        overrides: overrides.into(),
    };
    let mode = Some(if cli.simulate_ips { Mode::Inline } else { Mode::Mirror });
    let chain = vec![Step { function: "ids".into(), mode, ..Step::default() }];
    let all = Entry { priority: 1, chain, on_failure: OnFailure::Open, ..Entry::default() };
    let document = tables::Tables { entries: vec![all], ..tables::Tables::default() };
    Ok(Loaded {
        tables: Tables::build(&document, &library, None).map_err(anyhow::Error::msg)?,
        bindings,
        rejected,
        notices,
        cache,
    })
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

fn parse(paths: &[PathBuf], classes: &Classifications, unused: &mut Vec<String>) -> Result<Parsed> {
    let mut texts = Vec::new();
    for path in paths {
        for file in rule_files::of(path)? {
            texts.push((file.display().to_string(), read(&file, unused)?));
        }
    }
    let files: Vec<(&str, &str)> = texts.iter().map(|(name, text)| (&**name, &**text)).collect();
    Ok(pass_rules::parse(&files, classes))
}

/// Also strikes off the variables that the file uses.
fn read(path: &Path, unused: &mut Vec<String>) -> Result<String> {
    let text = read_text(path)?;
    unused.retain(|name| !text.contains(&format!("${name}")));
    Ok(text)
}

/// Thresholds and alerts go by sid, so two sets of one tenant cannot both have one.
fn refuse_known_sids(parsed: &mut Parsed, places: &mut HashMap<(u32, u32), (Arc<str>, Position)>) {
    parsed.rules.retain(|Rule { about, .. }| {
        let Some((file, at)) = places.get(&(about.gid, about.sid)) else {
            places.insert((about.gid, about.sid), (about.file.clone(), about.at));
            return true;
        };
        let message =
            format!("sid {} is already in another rule set, at {file}:{}", about.sid, at.line);
        parsed.rejected.push(Problem {
            file: about.file.clone(),
            at: about.at,
            sid: Some(about.sid),
            message,
        });
        false
    });
}

fn classifications(settings: &Settings) -> Result<Classifications> {
    let mut classes = Classifications::standard();
    if let Some(path) = &settings.classification_file {
        classes.extend(&path.display().to_string(), &read_text(path)?)?;
    }
    Ok(classes)
}

fn overrides(settings: &Settings, unused: &mut Vec<String>) -> Result<Overrides> {
    let Some(path) = &settings.threshold_file else { return Ok(Overrides::default()) };
    let file = path.display().to_string();
    let config = ThresholdConfig::parse(&file, &read(path, unused)?)?;
    let problem = |(at, message)| Problem { file: file.into(), at, sid: None, message };
    Ok(Overrides::new(&config, &settings.variables).map_err(problem)?)
}
