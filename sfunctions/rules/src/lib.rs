//! The rule language: text in, [`Rule`]s out.
//!
//! `text` reads a file, and `lines` and `statements` cut it into rules. `dialect` decides in which
//! language each is read. `header` and `options` fill a
//! `draft` through the tables in `keywords`, with `parts` choosing the buffer of each test;
//! `conflicts` checks the whole, and `set` keeps one rule for each id. Address and port groups
//! stay as `group` parsed them until `variables` turns them into `ranges`.

mod category;
mod classes;
mod conflicts;
mod dialect;
mod draft;
mod files;
mod group;
mod header;
mod keywords;
mod lines;
mod lookup;
mod names;
mod options;
mod parts;
mod predicate;
mod problem;
mod ranges;
mod rule;
mod set;
mod statements;
mod test;
mod text;
mod thresholds;
mod value;
mod variables;

pub use classes::Classifications;
pub use files::{FileTests, Listed, StoreScope, Storing};
pub use group::MAX_NESTING;
pub use keywords::tag::{Tag, TagScope};
pub use lookup::{Ask, Ends, Lookup, Reputation};
pub use options::MAX_RULE_BYTES;
pub use predicate::Predicate;
pub use problem::{Printable, Problem, unknown};
pub use ranges::{AddressSet, PortSet};
pub use rule::*;
pub use set::{Parsed, parse};
pub use test::*;
pub use text::{MAX_FILE_BYTES, read_text, text_of};
pub use thresholds::{SuppressTrack, Suppression, ThresholdConfig, ThresholdEntry};
pub use variables::Variables;
