//! libFuzzer on the target that `PASS_FUZZ_TARGET` names. With `PASS_FUZZ_SEEDS`, it only writes that
//! target's seeds into that folder.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

use pass_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("PASS_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
        eprintln!("set PASS_FUZZ_TARGET to one of: {}", names.join(", "));
        process::exit(2)
    })
});

fn start() {
    let target = *TARGET;
    if let Some(folder) = env::var_os("PASS_FUZZ_SEEDS") {
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(Path::new(&folder).join(number.to_string()), seed)
                .expect("a folder for seeds");
        }
        process::exit(0);
    }
}

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| (TARGET.run)(input));
