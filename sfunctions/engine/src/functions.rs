//! `--function`: outside functions that live as long as the run. The agent supervises its own.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::{Context, Result};
use pass_host::{FunctionStatus, Host};
use serde_json::{Value, json};

use crate::cli::Cli;

/// Ends the functions when it is dropped.
pub struct Running(Arc<Host>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.shut_down();
    }
}

pub fn start(cli: &Cli, host: &Arc<Host>) -> Result<Running> {
    let running = Running(host.clone());
    for (name, command) in &cli.functions {
        let place = || format!("--function {name}");
        let words = shell_words::split(command).with_context(place)?;
        let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        host.start(name, &words).with_context(place)?;
    }
    Ok(running)
}

pub fn as_json(functions: &[FunctionStatus]) -> Value {
    functions.iter().map(|function| (&function.name, json!(function))).collect()
}
