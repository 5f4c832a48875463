//! Rule text into compiled rule sets, at the start or while the engine runs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use pass_matching::{Cache, CacheReport, Options, RuleSet};
use pass_rules::{Classifications, Parsed, Position, Problem, Rule, read_text};

use crate::cli::Cli;
use crate::settings::Settings;
use crate::warn;

/// A file's name, and what it holds.
pub type Text = (String, String);

pub struct Compiler {
    classes: Classifications,
    options: Options,
    cache_dir: Option<PathBuf>,
}

#[derive(Default)]
pub struct Compiled {
    pub sets: Vec<Arc<RuleSet>>,
    pub rejected: Vec<Problem>,
    pub notices: Vec<Problem>,
}

impl Compiler {
    pub fn new(cli: &Cli, settings: &Settings) -> Result<Self> {
        let mut classes = Classifications::standard();
        if let Some(path) = &settings.classification_file {
            classes.extend(&path.display().to_string(), &read_text(path)?)?;
        }
        let options = Options { prefilter: settings.prefilter, threads: settings.runtime.workers };
        Ok(Self { classes, options, cache_dir: cli.cache_dir() })
    }

    pub fn open_cache(&self) -> Cache {
        self.cache_dir.as_deref().map(Cache::in_folder).unwrap_or_default()
    }

    pub fn close_cache(cache: Cache) -> CacheReport {
        let report = cache.report();
        if let Some(trouble) = &report.trouble {
            warn(format_args!("compiled rules are not cached: {trouble} (see --cache-dir)"));
        }
        report
    }

    /// Sets that are to run side by side, each from its own files. `admit` sees to their datasets.
    pub fn compile(
        &self,
        sets: &[Vec<Text>],
        cache: &Cache,
        mut admit: impl FnMut(&Rule) -> Result<(), String>,
    ) -> Result<Compiled> {
        let (mut compiled, mut places) = (Compiled::default(), HashMap::new());
        for texts in sets {
            let files: Vec<_> = texts.iter().map(|(name, text)| (&**name, &**text)).collect();
            let mut parsed = pass_rules::parse(&files, &self.classes);
            refuse_known_sids(&mut parsed, &mut places);
            refuse_unless(&mut parsed, &mut admit);
            let (set, uncompiled) = RuleSet::compile(parsed.rules, cache, self.options);
            compiled.sets.push(set);
            compiled.rejected.extend(parsed.rejected.into_iter().chain(uncompiled));
            compiled.notices.extend(parsed.notices);
        }
        Ok(compiled)
    }
}

fn refuse_unless(parsed: &mut Parsed, mut admit: impl FnMut(&Rule) -> Result<(), String>) {
    parsed.rules.retain(|rule @ Rule { about, .. }| {
        let Err(message) = admit(rule) else { return true };
        let (file, at, sid) = (about.file.clone(), about.at, Some(about.sid));
        parsed.rejected.push(Problem { file, at, sid, message });
        false
    });
}

/// Thresholds and alerts go by sid, so two sets of one tenant cannot both have one.
fn refuse_known_sids(parsed: &mut Parsed, places: &mut HashMap<(u32, u32), (Arc<str>, Position)>) {
    refuse_unless(parsed, |Rule { about, .. }| {
        let Some((file, at)) = places.get(&(about.gid, about.sid)) else {
            places.insert((about.gid, about.sid), (about.file.clone(), about.at));
            return Ok(());
        };
        Err(format!("sid {} is already in another rule set, at {file}:{}", about.sid, at.line))
    });
}
