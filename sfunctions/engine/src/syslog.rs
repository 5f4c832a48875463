//! Alerts to syslog, where the settings ask for it.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use pass_syslog::Syslog;

use crate::settings::Settings;
use crate::warn;

/// How long the last alerts may keep a run from ending.
pub const PATIENCE: Duration = Duration::from_secs(5);

pub fn start(settings: &Settings) -> Result<Option<Syslog>> {
    let address = settings.syslog.address.clone();
    let complain = move |error| warn(format_args!("cannot send alerts to {address}: {error}"));
    let started = settings.uses_syslog.then(|| Syslog::start(&settings.syslog, complain));
    started.transpose().context("cannot start the thread for syslog")
}

/// A capture's `eve.json`, whose alerts also go to syslog. It must be given whole lines.
pub struct Tee<W>(pub W, pub Option<Syslog>);

impl<W: Write> Write for Tee<W> {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.1.iter().for_each(|syslog| syslog.write(lines));
        self.0.write_all(lines).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
