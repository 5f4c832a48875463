//! The rule language as its users meet it.

mod buffers;
mod configuration;
mod events;
mod files;
mod groups;
mod keywords;
mod mutations;
mod snort;
mod text;

use pass_rules::{Classifications, Parsed, Rule, Test, parse};

fn load(text: &str) -> Parsed {
    parse(&[("local.rules", text)], &Classifications::standard())
}

#[track_caller]
fn only_rule(text: &str) -> Rule {
    let mut parsed = load(text);
    assert_eq!(parsed.rejected, [], "{text}");
    assert_eq!(parsed.rules.len(), 1, "{text}");
    parsed.rules.remove(0)
}

#[track_caller]
fn only_problem(text: &str) -> String {
    let parsed = load(text);
    assert_eq!((parsed.rules.len(), parsed.rejected.len()), (0, 1), "{text}");
    parsed.rejected[0].to_string()
}

fn written(protocol: &str, options: &str) -> String {
    format!("alert {protocol} any any -> any any ({options} sid:1;)")
}

#[track_caller]
fn rule(options: &str) -> Rule {
    only_rule(&written("tcp", options))
}

/// The tests of a rule that reads one buffer.
#[track_caller]
fn tests(options: &str) -> Vec<Test> {
    let mut parts = rule(options).parts;
    assert_eq!(parts.len(), 1, "{options}");
    parts.remove(0).tests
}

#[track_caller]
fn assert_refused(protocol: &str, options: &str, reason: &str) {
    let problem = only_problem(&written(protocol, options));
    assert!(problem.contains(reason), "{options} gave {problem}");
}
