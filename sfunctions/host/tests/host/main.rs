//! The host against real processes. This program is also the function that they run: see `probe`.

mod failures;
mod jobs;
mod judgements;
mod limits;
mod probe;
mod rig;
mod rules;
mod strangers;
