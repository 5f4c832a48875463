//! Models of the function `ring` and of the arena's `pool`. `build.rs` brings in their real source.

#![cfg(all(test, feature = "loom"))]

use std::env;
use std::process::Command;

/// A module with one copy of a model's source, and a test that runs `scenario!` on it. With `fails
/// with`, the copy has a planted bug, and loom must find it.
macro_rules! copy {
    ($model:ident::$name:ident $(fails with $complaint:literal)?) => {
        #[allow(dead_code, unused_imports, clippy::all)]
        mod $name {
            use std::sync::atomic::Ordering::{Relaxed, Release};

            include!(concat!(env!("OUT_DIR"), "/", stringify!($model), "_", stringify!($name), ".rs"));
        }

        #[test]
        fn $name() {
            use $name::*;
            let test = concat!(stringify!($model), "::", stringify!($name));
            crate::check(test, None$(.or(Some($complaint)))?, || scenario!());
        }
    };
}

mod pool;
mod ring;

fn check(test: &str, complaint: Option<&str>, scenario: fn()) {
    const IS_CHILD: &str = "PASS_MODEL_CHILD";
    let Some(complaint) = complaint.filter(|_| env::var_os(IS_CHILD).is_none()) else {
        let mut model = loom::model::Builder::new();
        model.preemption_bound.get_or_insert(3);
        return model.check(scenario);
    };
    // A model that fails may abort its process, so it gets one of its own.
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.args(["--exact", "--nocapture", test]).env(IS_CHILD, "1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains(complaint), "the bug went unseen: {said}");
}
