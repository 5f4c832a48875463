//! The engine's fuzz targets, which `docs/fuzzing.md` describes.
//!
//! Each of `targets` takes any bytes, and panics if the engine is at fault. Most read them as a
//! `script`, and play that through a `device`. Their seeds are made of the `project`'s vectors and
//! manual, and by the builders of its tests.

mod device;
mod project;
mod script;
mod targets;

// The tests' builders, under the names by which they know each other.
#[allow(dead_code)]
#[path = "../../app/tests/app"]
mod app_tests {
    pub mod build;
    pub mod calls {
        pub mod build;
    }
    pub mod http2_wire;
    pub mod samples;
    pub mod vocabulary;
}
#[allow(dead_code)]
#[path = "../../runtime/tests/engine/wire.rs"]
mod connection;
mod harness {
    pub type Frame = Vec<u8>;
}

use app_tests::{build, calls, http2_wire, samples, vocabulary};
pub use targets::{TARGETS, Target, records_of_seeds};
