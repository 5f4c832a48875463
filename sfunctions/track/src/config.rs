//! What the operator may set about tracking.

use std::sync::Arc;

use pass_decode::{SECOND, Time};
use pass_flow::Pickup;

use crate::Announced;

#[derive(Clone)]
pub struct Config {
    /// The most that one match in a stream or a body may span.
    pub window: u64,
    pub verify_checksums: bool,
    pub pickup: Pickup,
    /// For all trackers together.
    pub memory_cap: usize,
    /// For one direction of one flow.
    pub held_limit: usize,
    pub tcp_timeouts: Timeouts,
    pub other_timeouts: Timeouts,
    pub app: pass_app::Config,
    /// Shared by the trackers of one run.
    pub announced: Arc<Announced>,
}

/// How long a silent flow is remembered.
#[derive(Clone, Copy)]
pub struct Timeouts {
    pub new: Time,
    pub established: Time,
    pub closed: Time,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            window: 64 << 10,
            verify_checksums: true,
            pickup: Pickup::default(),
            memory_cap: 4 << 30,
            held_limit: 16 << 20,
            tcp_timeouts: Timeouts {
                new: 60 * SECOND,
                established: 600 * SECOND,
                closed: 60 * SECOND,
            },
            other_timeouts: Timeouts { new: 30 * SECOND, established: 300 * SECOND, closed: 0 },
            app: pass_app::Config::default(),
            announced: Arc::default(),
        }
    }
}
