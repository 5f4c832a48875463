//! Write a security function for PASS. `docs/functions.md` is the guide.
//!
//! A [`Function`] makes a rule for each entry that names it. Its [`PayloadHalf`] says what it
//! [`Wants`], turns each [`Job`] into [`Findings`], with [`Patterns`] if it likes, and describes
//! them as [`Alert`]s. [`serve`] connects it to the engine. A [`HeaderHalf`] runs inside a target.

mod config;
mod finding;
mod function;
mod job;
mod patterns;
mod serve;

pub use config::Config;
pub use finding::{Action, Alert, Finding, Findings};
pub use function::{Fid, Function, HeaderHalf, Outcome, PayloadHalf};
pub use job::{Direction, Field, Job, Kind, Tenant, Wants};
pub use patterns::{Match, Pattern, Patterns};
pub use serve::serve;
