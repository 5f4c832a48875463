//! Alerts and the other records as lines of EVE JSON, with Suricata's names and spellings.

mod alert;
mod community;
mod drop;
pub(crate) mod evidence;
mod exchange;
mod fast;
mod file;
mod flow;
mod frame;
mod logged;
mod logs;
mod object;
mod protocols;
mod record;

pub use alert::FunctionAlert;
pub(crate) use alert::RuleAlert;
pub use drop::Dropped;
pub(crate) use exchange::Exchange;
pub use fast::{Brief, alert_lines, fast_lines};
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use logged::{LoggedAlert, LoggedPass};
pub use logs::{Evidence, Kinds, Logs};
pub(crate) use object::{Object, text};
use pass_decode::{Packet, Time, clock};
use pass_track::FlowView;
pub use protocols::described_fields;
pub(crate) use protocols::{Cadence, Format, format_of};

use crate::Label;

/// The packet that a record is about.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub packet: &'a Packet,
    pub flow: Option<&'a FlowView>,
    pub label: &'a Label,
    /// Of the frame in its capture, from one.
    pub number: Option<u64>,
}

#[derive(Clone)]
pub struct Eve {
    zone: TimeZone,
    community_seed: Option<u16>,
}

impl Default for Eve {
    fn default() -> Self {
        Self::new()
    }
}

impl Eve {
    /// Writes times in the system's zone.
    pub fn new() -> Self {
        Self::seeded(None)
    }

    /// With a seed, records have a Community ID.
    pub fn seeded(community_seed: Option<u16>) -> Self {
        Self { zone: TimeZone::try_system().unwrap_or(TimeZone::UTC), community_seed }
    }

    pub fn timestamp(&self, time: Time) -> String {
        let instant = Timestamp::from_nanosecond(clock::shown(time).into()).unwrap_or_default();
        instant.to_zoned(self.zone.clone()).strftime("%Y-%m-%dT%H:%M:%S.%6f%z").to_string()
    }
}
