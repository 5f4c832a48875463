//! `-T`: a result for each rule.

use std::fmt::Write;
use std::io::{self, Write as _};
use std::process::ExitCode;

use anyhow::Result;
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
    /// Of a rule that was loaded.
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
    let loaded = &load(cli, settings)?;
    if cli.tables.is_some() {
        let document = tables::of(cli)?;
        let bound = pass_ids::Tables::build(&document, &loaded.library, None);
        bound.map_err(|why| tables::refusal(cli, why))?.warnings().iter().for_each(warn);
    }
    if cli.json {
        show(&format!("{}\n", as_json(loaded)))?;
        let _ = writeln!(io::stderr(), "{}", loaded.count());
    } else {
        show(&as_text(loaded, cli))?;
    }
    Ok(if loaded.rejected.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
        if let Some(About { category, msg, .. }) = row.about {
            (rule["category"], rule["msg"]) = (json!(**category), json!(msg));
        }
        rule
    };
    let notice = |notice: &Problem| json!({"file": *notice.file, "line": notice.at.line, "column": notice.at.column, "sid": notice.sid, "message": notice.message});
    json!({
        "loaded": loaded.rules().count(),
        "rejected": loaded.rejected.len(),
        "rules": rows(loaded).iter().map(rule).collect::<Value>(),
        "notices": loaded.notices.iter().map(notice).collect::<Value>(),
    })
}
