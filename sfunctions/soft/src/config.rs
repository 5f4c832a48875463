//! What the operator may set about the soft target.

use pass_decode::{SECOND, Time};

#[derive(Clone, Debug)]
pub struct Config {
    /// Its `inline` is not read: that follows from the tables.
    pub decode: pass_decode::Config,
    /// The tables may change, so flows are tracked even while no entry needs them.
    pub live: bool,
    /// For this long after the first frame, `sfw` picks up connections that are already open.
    pub grace: Time,
    /// Bytes for the flow table.
    pub memory_cap: usize,
    pub tcp_timeouts: Timeouts,
    pub other_timeouts: Timeouts,
    /// Of the TCP packets that open or close a connection.
    pub verify_checksums: bool,
}

/// How long a silent flow is remembered.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub new: Time,
    pub established: Time,
    pub closed: Time,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            decode: pass_decode::Config::default(),
            live: false,
            grace: 0,
            memory_cap: 256 << 20,
            // The first keep-alive comes after two hours (RFC 5382).
            tcp_timeouts: Timeouts {
                new: 60 * SECOND,
                established: 7440 * SECOND,
                closed: 60 * SECOND,
            },
            other_timeouts: Timeouts { new: 30 * SECOND, established: 300 * SECOND, closed: 0 },
            verify_checksums: true,
        }
    }
}
