//! The tables that a run starts with: those of `--tables`, or one entry that inspects everything.

use anyhow::{Error, Result, anyhow, ensure};
use pass_protocol::tables::{Mode, OnFailure, Tables};
use pass_rules::read_text;
use pass_runtime::catch_all;

use crate::cli::Cli;

pub fn of(cli: &Cli) -> Result<Tables> {
    let Some(path) = &cli.tables else {
        return Ok(match (cli.is_inline(), cli.simulate_ips) {
            (true, _) => catch_all(Mode::Inline, OnFailure::Closed),
            (false, true) => catch_all(Mode::Inline, OnFailure::Open),
            (false, false) => catch_all(Mode::Mirror, OnFailure::Open),
        });
    };
    let (name, text) = (path.display(), read_text(path)?);
    ensure!(
        text.trim_start().starts_with('{') && text.contains("\"format\""),
        "{name}: these are no tables; if this is a policy, give what `pass-agent compile` makes of it"
    );
    let tables: Tables = serde_json::from_str(&text).map_err(|error| {
        let message = error.to_string();
        let (cause, _) = message.rsplit_once(" at line ").unwrap_or((&message, ""));
        anyhow!("{name}:{}:{}: {cause}", error.line(), error.column())
    })?;
    tables.check().map_err(|why| refusal(cli, why))?;
    Ok(tables)
}

pub fn refusal(cli: &Cli, why: String) -> Error {
    match &cli.tables {
        Some(path) => anyhow!("{}: {why}", path.display()),
        None => Error::msg(why),
    }
}

/// Without `--tables`, the rules that lack a variable have been rejected already.
pub fn is_news(cli: &Cli, warning: &str) -> bool {
    cli.tables.is_some() || !warning.starts_with("rule set ")
}
