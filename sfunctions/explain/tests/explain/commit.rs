//! Causes that lie in state, in rates and in other rules.

use pass_explain::Cause;
use pass_ids::Overrides;
use pass_rules::{ThresholdConfig, Variables};

use crate::question::{Question, assert_says, expect, rule};
use crate::wire::{get, talk};

fn other(action: &str, options: &str) -> String {
    format!("{action} tcp any any -> any any (msg:\"other\"; {options} sid:2;)\n")
}

fn gated() -> String {
    rule(r#"content:"marker"; flowbits:isset,login;"#)
}

#[test]
fn an_unset_flowbit_names_the_rules_that_would_set_it() {
    let rules =
        gated() + &other("alert", r#"content:"USER"; flowbits:set,login; flowbits:noalert;"#);
    let phrases =
        ["flowbit login is not set", "sid 2 \"other\" (test.rules:2), with 0 matches", "--sid 2"];
    expect(&rules, &talk(&[b"marker"]), Cause::Flowbit, &phrases);
    expect(
        &rules,
        &talk(&[b"marker", b"USER"]),
        Cause::Flowbit,
        &["sets it in packet 5, too late"],
    );
    expect(&rules, &talk(&[b"USER", b"marker"]), Cause::Fired, &[]);
    expect(&gated(), &talk(&[b"marker"]), Cause::Flowbit, &["No loaded rule sets it"]);
}

#[test]
fn an_unset_flowbit_of_a_rule_on_a_message() {
    let rules = rule(r#"http.uri; content:"marker"; flowbits:isset,login;"#);
    expect(&rules, &talk(&[&get("/marker", "")]), Cause::Flowbit, &["login is not set"]);
}

#[test]
fn a_flowbit_that_must_not_be_set() {
    let rules = rule(r#"content:"marker"; flowbits:isnotset,seen;"#)
        + &other("alert", r#"content:"USER"; flowbits:set,seen;"#);
    expect(
        &rules,
        &talk(&[b"USER", b"marker"]),
        Cause::Flowbit,
        &["seen is set", "sets it in packet 4."],
    );
}

#[test]
fn flowints_and_xbits() {
    let rules = rule(r#"content:"marker"; flowint:tries,>,2;"#)
        + &other("alert", r#"content:"USER"; flowint:tries,+,1;"#);
    expect(&rules, &talk(&[b"USER", b"marker"]), Cause::Flowint, &["flowint tries is 1"]);
    let xbit = rule(r#"content:"marker"; xbits:isset,bad,track ip_src;"#);
    expect(&xbit, &talk(&[b"marker"]), Cause::Xbit, &["xbit bad is not set"]);
}

#[test]
fn too_few_matches_for_a_threshold() {
    let frames = talk(&[b"marker", b"ok", b"marker"]);
    let threshold =
        rule(r#"content:"marker"; threshold:type both,track by_src,count 5,seconds 60;"#);
    expect(
        &threshold,
        &frames,
        Cause::Threshold,
        &["takes 5 matches in 60 seconds. This flow brings 2"],
    );
    let filter = rule(r#"content:"marker"; detection_filter:track by_src,count 2,seconds 9;"#);
    expect(&filter, &frames, Cause::Threshold, &["takes 3 matches"]);
    let limit = rule(r#"content:"marker"; threshold:type limit,track by_src,count 1,seconds 60;"#);
    expect(&limit, &frames, Cause::Fired, &["1 alert from 2 matches"]);
}

#[test]
fn the_threshold_file_is_named_where_it_decides() {
    let ask = |line: &str| {
        let mut question = Question::new(&rule(r#"content:"marker";"#));
        let config = ThresholdConfig::parse("threshold.config", line).unwrap();
        question.engine.library.overrides =
            Overrides::new(&config, &Variables::standard()).unwrap().into();
        question.ask(&talk(&[b"marker"]))
    };
    assert_says(&ask("suppress gen_id 1, sig_id 1"), Cause::Suppressed, &["threshold-file"]);
    let threshold =
        "threshold gen_id 1, sig_id 1, type threshold, track by_src, count 2, seconds 5";
    assert_says(&ask(threshold), Cause::Threshold, &["not the rule's own"]);
}

#[test]
fn a_pass_rule_silences_the_packet_or_the_flow() {
    let rules = rule(r#"content:"marker";"#) + &other("pass", r#"content:"safe";"#);
    expect(&rules, &talk(&[b"marker safe"]), Cause::Passed, &["so does the pass rule sid 2"]);
    expect(
        &rules,
        &talk(&[b"safe", b"marker"]),
        Cause::Passed,
        &["sid 2 \"other\" passes the flow in packet 4"],
    );
}

#[test]
fn a_flow_that_is_dropped_or_bypassed_earlier() {
    let frames = talk(&[b"first", b"marker"]);
    let mut question =
        Question::new(&(rule(r#"content:"marker";"#) + &other("drop", r#"content:"first";"#)));
    assert_says(&question.ask(&frames), Cause::Fired, &[]);
    question.engine = question.engine.inline();
    assert_says(&question.ask(&frames), Cause::Dropped, &["drops the flow in packet 4"]);
    let rules = rule(r#"content:"marker";"#) + &other("alert", r#"content:"first"; bypass;"#);
    expect(&rules, &frames, Cause::Bypassed, &["sid 2"]);
}

#[test]
fn rules_that_match_and_never_alert() {
    let frames = talk(&[b"marker"]);
    expect(
        &rule(r#"content:"marker"; flowbits:set,a; flowbits:noalert;"#),
        &frames,
        Cause::Noalert,
        &["noalert"],
    );
    expect(
        &rule(r#"content:"marker";"#).replace("alert", "pass"),
        &frames,
        Cause::Noalert,
        &["action is pass"],
    );
}
