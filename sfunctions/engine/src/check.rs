//! `-T`: a result for each rule.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::io::{self, Write as _};
use std::process::ExitCode;

use anyhow::Result;
use pass_protocol::tables::{DEFAULT_RULE_SET, Entry, Step, Tables, TenantId};
use pass_rules::{About, Position, Printable, Problem};
use serde_json::{Value, json};

use crate::cli::Cli;
use crate::load::{Loaded, load};
use crate::settings::Settings;
use crate::{show, tables, warn};

struct Row<'a> {
    file: &'a str,
    at: Position,
    sid: Option<u32>,
    /// Why the rule was rejected.
    error: Option<&'a str>,
    /// Of a rule that has loaded.
    about: Option<&'a About>,
}

fn rows(loaded: &Loaded) -> Vec<Row<'_>> {
    let accepted = loaded.rules().map(|rule| &rule.about);
    let accepted = accepted.map(|about| Row {
        file: &about.file,
        at: about.at,
        sid: Some(about.sid),
        error: None,
        about: Some(about),
    });
    let rejected = loaded.rejected.iter();
    let rejected = rejected.map(|Problem { file, at, sid, message }| Row {
        file,
        at: *at,
        sid: *sid,
        error: Some(message),
        about: None,
    });
    let mut rows: Vec<Row> = accepted.chain(rejected).collect();
    rows.sort_by_key(|row| (row.file, row.at));
    rows
}

pub fn run(cli: &Cli, settings: &Settings) -> Result<ExitCode> {
    let loaded = &mut load(cli, settings)?;
    if cli.tables.is_some() {
        bind(tables::of(cli)?, loaded).map_err(|why| tables::refusal(cli, why))?;
    }
    if cli.json {
        show(&format!("{}\n", as_json(loaded)))?;
        let _ = writeln!(io::stderr(), "{}", loaded.count());
    } else {
        show(&as_text(loaded, cli))?;
    }
    Ok(if loaded.rejected.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Binds the rules as the running engine would, and rejects those that it would warn are off.
fn bind(mut document: Tables, loaded: &mut Loaded) -> Result<(), String> {
    let as_written = pass_ids::Tables::build(&document, &loaded.library, None)?;
    as_written.warnings().iter().for_each(warn);
    let unused = idle_sets(&document, loaded);
    let next_fid = document.entries.iter().map(|entry| entry.fid + 1).max().unwrap_or(0);
    for (fid, (tenant, name)) in (next_fid..).zip(unused) {
        let ids = Step { function: "ids".into(), rule_set: Some(name), ..Step::default() };
        document.entries.push(Entry { fid, tenant, chain: vec![ids], ..Entry::default() });
    }
    let bound = pass_ids::Tables::build(&document, &loaded.library, Some(&as_written))?;
    let bindings = document.entries.iter().flat_map(|entry| bound.profile(entry.fid).bindings());
    bindings.for_each(|binding| loaded.reject_unbound(binding));
    Ok(())
}

/// Rules are checked before any entry runs them: own rules for their tenant, and a set that nothing
/// names for each tenant, or for the operator if there is none.
fn idle_sets(document: &Tables, loaded: &Loaded) -> Vec<(TenantId, String)> {
    let own = document.tenants.iter().filter_map(|it| Some((it.id, it.rule_set.clone()?)));
    let mut idle: Vec<_> = own.collect();
    let steps = document.entries.iter().flat_map(|entry| &entry.chain);
    let named: BTreeSet<_> = (steps.filter(|step| step.function == "ids"))
        .map(|step| step.rule_set.as_deref().unwrap_or(DEFAULT_RULE_SET))
        .chain(document.tenants.iter().filter_map(|tenant| tenant.rule_set.as_deref()))
        .collect();
    for name in loaded.library.rule_sets.keys().filter(|name| !named.contains(name.as_str())) {
        let tenants = document.tenants.iter().map(|tenant| tenant.id);
        let owners = tenants.chain(document.tenants.is_empty().then_some(0));
        idle.extend(owners.map(|id| (id, name.clone())));
    }
    idle
}

fn as_text(loaded: &Loaded, cli: &Cli) -> String {
    let mut text = String::new();
    for notice in loaded.notices.iter().filter(|_| !cli.quiet) {
        let _ = writeln!(text, "notice: {notice}");
    }
    for Row { file, at: Position { line, column }, sid, error, .. } in rows(loaded) {
        let _ = match (error, sid) {
            (Some(error), _) => {
                writeln!(text, "{}:{line}:{column}: {}", Printable(file), Printable(error))
            }
            (None, Some(sid)) if cli.verbose() => {
                writeln!(text, "{}:{line}:{column}: sid {sid} loaded", Printable(file))
            }
            _ => Ok(()),
        };
    }
    text + &loaded.count().to_string() + "\n"
}

fn as_json(loaded: &Loaded) -> Value {
    let rule = |row: &Row| {
        let status = if row.error.is_some() { "rejected" } else { "loaded" };
        let mut rule = json!({"file": row.file, "line": row.at.line, "column": row.at.column, "sid": row.sid, "status": status, "error": row.error});
        if let Some(about) = row.about {
            rule["category"] = about.category.to_lowercase().into();
            rule["msg"] = about.msg.as_str().into();
        }
        rule
    };
    let categories: BTreeMap<_, BTreeSet<_>> = (loaded.library.rule_sets.iter())
        .map(|(name, sets)| (name, sets.iter().flat_map(|set| set.categories()).collect()))
        .collect();
    let notice = |notice: &Problem| json!({"file": *notice.file, "line": notice.at.line, "column": notice.at.column, "sid": notice.sid, "message": notice.message});
    json!({
        "loaded": loaded.rules().count(),
        "rejected": loaded.rejected.len(),
        "categories": categories,
        "datasets": loaded.library.datasets.lists.iter().map(|(key, list)| (&key[1..], list.count())).collect::<Value>(),
        "rules": rows(loaded).iter().map(rule).collect::<Value>(),
        "notices": loaded.notices.iter().map(notice).collect::<Value>(),
    })
}
