//! The targets still work, and their seeds still lead somewhere.

use pass_app::Protocol;
use pass_fuzz::{TARGETS, records_of_seeds};

#[test]
fn each_target_takes_some_of_its_seeds_whole_and_cut_short() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{}", target.name);
        for seed in seeds.iter().step_by(seeds.len().div_ceil(8)) {
            [seed.len(), seed.len() / 2, 0].iter().for_each(|&len| (target.run)(&seed[..len]));
        }
    }
}

#[test]
fn each_protocol_has_a_seed_that_reaches_its_parser() {
    let is_missed = |protocol: &Protocol| {
        let names = |member: &serde_json::Value| member == protocol.name();
        !records_of_seeds(*protocol)
            .any(|it| names(&it["app_proto"]) || names(&it["app_proto_orig"]))
    };
    assert_eq!(Protocol::ALL.into_iter().filter(is_missed).collect::<Vec<_>>(), []);
}

#[test]
fn the_manual_and_the_driver_list_each_target() {
    let listed = |text: &'static str, sign: &str, quote: char| -> Vec<_> {
        let rows = text.lines().filter(|line| line.contains(sign));
        rows.filter_map(|row| row.split(quote).nth(1)).collect()
    };
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    assert_eq!(listed(include_str!("../../../docs/fuzzing.md"), "` | Rust |", '`'), names);
    assert_eq!(listed(include_str!("../../../tests/fuzz/targets.py"), ", RUST", '"'), names);
}
