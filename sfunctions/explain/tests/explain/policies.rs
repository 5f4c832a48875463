//! Causes in the tables.

use pass_explain::{Cause, Explanation};
use serde_json::{Value, json};

use crate::question::{Question, assert_says};
use crate::wire::{CLIENT, Connection};

const RULES: &str = r#"alert tcp any any -> $HOME_NET any (msg:"ET WEB_SERVER a"; content:"marker"; sid:1;)
alert tcp any any -> any any (msg:"ET SCAN b"; content:"other"; sid:2;)"#;

/// A marker goes to 10.1.0.2, which is acme's. `skipped` frames are left off the front.
fn ask(chain: Value, tenant: Value, skipped: usize) -> Explanation {
    let mut acme = json!({"id": 1, "generation": 1, "name": "acme", "scope": [{"prefix": "10.1.0.0/24", "vlan": 7}]});
    acme.as_object_mut().unwrap().extend(tenant.as_object().unwrap().clone());
    let entry = json!({"fid": 4, "priority": 1, "tenant": 1, "policy": "web", "chain": chain});
    let mut question = Question::new(RULES);
    question.engine.document =
        serde_json::from_value(json!({"format": 1, "tenants": [acme], "entries": [entry]}))
            .unwrap();
    question.scope.tenant = Some("acme".into());
    let frames = Connection::between("198.51.100.7:1000", "10.1.0.2:80", Some(7))
        .send(CLIENT, "marker")
        .close();
    question.ask(&frames[skipped..])
}

fn ids() -> Value {
    json!([{"function": "ids"}])
}

#[test]
fn a_tenants_flow_meets_the_tenants_variables() {
    assert_says(&ask(ids(), json!({}), 0), Cause::Fired, &["VLAN 7, tenant acme, policy web"]);
    let answer = ask(ids(), json!({"variables": {"HOME_NET": "10.1.0.128/25"}}), 0);
    assert_says(&answer, Cause::Address, &["$HOME_NET is 10.1.0.128/25", "tenant's scope"]);
}

#[test]
fn a_policy_that_does_not_inspect() {
    assert_says(&ask(json!([]), json!({}), 0), Cause::NotInspected, &["Policy web", "no ids"]);
    let deny = json!([{"function": "pfw", "action": "deny"}, {"function": "ids"}]);
    assert_says(&ask(deny, json!({}), 0), Cause::NotInspected, &["denies the flow"]);
}

#[test]
fn the_stateful_firewall_keeps_stray_packets_from_the_rules() {
    let chain = json!([{"function": "sfw"}, {"function": "ids", "mode": "mirror"}]);
    assert_says(
        &ask(chain, json!({}), 3),
        Cause::Firewall,
        &["With no sfw in the policy's chain, the rule matches"],
    );
}

#[test]
fn a_rule_that_the_policy_leaves_off() {
    let categories = json!([{"function": "ids", "categories": ["scan"]}]);
    assert_says(&ask(categories, json!({}), 0), Cause::RuleDisabled, &["category, web_server"]);
    let disabled = json!({"overrides": [{"sid": 1, "disabled": true}]});
    assert_says(&ask(ids(), disabled, 0), Cause::RuleDisabled, &["An override disables"]);
}

#[test]
fn a_tenants_suppression() {
    let suppressed = json!({"overrides": [{"sid": 1, "suppress": [{}]}]});
    assert_says(&ask(ids(), suppressed, 0), Cause::Suppressed, &["overrides"]);
}
