//! Copies the product's source files so that they run on loom: once as they are, and once for each
//! planted bug. So the product needs no hooks, and a model cannot drift from it.

use std::path::Path;
use std::{env, fs};

struct Model {
    name: &'static str,
    source: &'static str,
    /// Each is a name, what the source says, and what the bug makes of that.
    bugs: &'static [(&'static str, &'static str, &'static str)],
}

const MODELS: &[Model] = &[
    Model {
        name: "ring",
        source: "../ring/src/ring.rs",
        bugs: &[
            ("unordered_bytes", "Written).load(SeqCst), ", "Written).load(Relaxed), "),
            ("late_flag", "ReaderWaits).store(1, SeqCst)", "ReaderWaits).store(1, Release)"),
            (
                "no_second_look",
                "store(1, SeqCst);\n            self.write()?;",
                "store(1, SeqCst);",
            ),
        ],
    },
    Model {
        name: "pool",
        source: "../arena/src/pool.rs",
        bugs: &[
            (
                "unordered_drop",
                "fetch_sub(count, Ordering::Release)",
                "fetch_sub(count, Ordering::Relaxed)",
            ),
            ("no_fence", "fence(Ordering::Acquire);", ""),
        ],
    },
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_LOOM").is_none() {
        return;
    }
    let out = env::var("OUT_DIR").unwrap();
    for model in MODELS {
        println!("cargo::rerun-if-changed={}", model.source);
        let source = fs::read_to_string(model.source).unwrap();
        let planted = model.bugs.iter().map(|&(name, sound, broken)| {
            assert!(source.contains(sound), "{} no longer says {sound:?}", model.source);
            (name, source.replacen(sound, broken, 1))
        });
        for (name, text) in planted.chain([("sound", source.clone())]) {
            let path = Path::new(&out).join(format!("{}_{name}.rs", model.name));
            fs::write(path, on_loom(model.name, &text)).unwrap();
        }
    }
}

/// What it imports to share memory or to sleep comes from the model's stand-ins instead.
fn on_loom(model: &str, source: &str) -> String {
    let code: Vec<_> = source.lines().filter(|line| !line.starts_with("//!")).collect();
    let stand_ins = format!("crate::{model}::stand_ins::");
    ["crate::", "std::sync::", "rustix::"]
        .iter()
        .fold(code.join("\n"), |code, root| code.replace(root, &stand_ins))
}
