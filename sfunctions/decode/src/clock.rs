//! The time of live packets. It starts at the system's and is never set, so that setting the system's
//! neither ends nor freezes flows. Only what is shown follows such a step.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

use crate::{SECOND, Time};

/// A smaller difference may come from being held up between two readings.
const LEAST_STEP: Time = SECOND / 10;

/// How far the system's time has been set since the first [`now`]. On a capture it stays zero.
static STEP: Step = Step(AtomicI64::new(0));

struct Step(AtomicI64);

impl Step {
    fn note(&self, steady: Time, system: Time) {
        let step = system.wrapping_sub(steady) as i64;
        if step.abs_diff(self.0.load(Relaxed)) >= LEAST_STEP {
            self.0.store(if step.unsigned_abs() < LEAST_STEP { 0 } else { step }, Relaxed);
        }
    }

    fn applied_to(&self, time: Time) -> Time {
        time.saturating_add_signed(self.0.load(Relaxed))
    }
}

fn system_time() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as Time)
}

pub fn now() -> Time {
    static START: LazyLock<(Instant, Time)> = LazyLock::new(|| (Instant::now(), system_time()));
    let steady = START.1 + START.0.elapsed().as_nanos() as Time;
    STEP.note(steady, system_time());
    steady
}

/// A packet's time, as the system's clock would have it.
pub fn shown(time: Time) -> Time {
    STEP.applied_to(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_follows_a_step_either_way_but_not_a_late_reading() {
        let (step, steady) = (Step(AtomicI64::new(0)), 5000 * SECOND);
        for (system, shown) in
            [(5_000_001, 5000), (8_600_000, 8600), (10_000, 10), (5_000_001, 5000)]
        {
            step.note(steady, system * (SECOND / 1000));
            assert_eq!(step.applied_to(steady), shown * SECOND);
        }
    }
}
