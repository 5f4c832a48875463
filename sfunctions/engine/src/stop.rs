//! SIGINT and SIGTERM: the first asks for an orderly end, and a second ends the process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

/// From here on, the first sets `is_asked`.
pub fn catch(is_asked: &Arc<AtomicBool>) -> io::Result<()> {
    SIGNALS.into_iter().try_for_each(|signal| {
        flag::register_conditional_default(signal, is_asked.clone())?;
        flag::register(signal, is_asked.clone()).map(drop)
    })
}
