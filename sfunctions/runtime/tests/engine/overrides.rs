//! A tenant's own rules beside a shared set, and its overrides of single rules.

use pass_ids::Tables;
use serde_json::{Value, json};

use crate::harness::{Engine, Frame, compile, library};
use crate::wire::{CLIENT, Connection};

const SHARED: &str = r#"
alert tcp any any -> any any (msg:"ET POLICY login"; content:"login"; flowbits:set,in; sid:1;)
alert tcp any any -> any any (msg:"ET EXPLOIT after"; content:"attack"; flowbits:isset,in; sid:2;)
drop tcp any any -> any any (msg:"ET EXPLOIT worm"; content:"worm"; sid:3;)
alert tcp any any -> any any (msg:"ET POLICY quiet"; content:"quiet"; flowbits:noalert; sid:4;)
"#;

/// Tenant `n` has 10.n.0.0/16, these members, and one inline entry with that step.
fn device(own: &[(&str, &str)], tenants: &[(Value, Value)]) -> Engine {
    let mut library = library(&[("default", &[&compile(SHARED, true)])]);
    library
        .rule_sets
        .extend(own.iter().map(|&(name, text)| (name.into(), vec![compile(text, true)])));
    let mut engine = Engine::of(library);
    engine.document.entries.clear();
    for (n, (members, step)) in (1..).zip(tenants) {
        let (mut tenant, mut step) = (members.clone(), step.clone());
        (tenant["id"], tenant["generation"], tenant["name"]) =
            (json!(n), json!(1), json!(format!("t{n}")));
        (tenant["scope"], step["function"]) =
            (json!([{"prefix": format!("10.{n}.0.0/16")}]), json!("ids"));
        let entry = json!({"fid": n, "priority": 1, "tenant": n, "chain": [step]});
        engine.document.tenants.push(serde_json::from_value(tenant).unwrap());
        engine.document.entries.push(serde_json::from_value(entry).unwrap());
    }
    engine
}

fn says(host: &str, text: &str) -> Vec<Frame> {
    Connection::between(&format!("{host}:1000"), "192.0.2.1:80", None).send(CLIENT, text).close()
}

/// The sids, and whether all was forwarded.
fn outcome(engine: &Engine, host: &str, text: &str) -> (Vec<u64>, bool) {
    let frames = says(host, text);
    let run = engine.run(&frames);
    (run.sids(), run.forwarded == frames)
}

fn with_overrides(overrides: Value) -> Engine {
    device(&[], &[(json!({"overrides": overrides}), json!({})), (json!({}), json!({}))])
}

#[test]
fn two_tenants_define_one_sid_differently_and_it_hides_the_shared_one() {
    let rule = |text| format!("alert tcp any any -> any any (content:\"{text}\"; sid:3;)");
    let engine = device(
        &[("a", &rule("alfa")), ("b", &rule("bravo"))],
        &[
            (json!({"ruleSet": "a"}), json!({})),
            (json!({"ruleSet": "b"}), json!({})),
            (json!({}), json!({})),
        ],
    );
    assert_eq!(outcome(&engine, "10.1.0.1", "alfa worm"), (vec![3], true));
    assert_eq!(outcome(&engine, "10.2.0.1", "alfa worm"), (vec![], true));
    assert_eq!(outcome(&engine, "10.3.0.1", "alfa worm"), (vec![3], false));
}

#[test]
fn own_rules_run_whatever_the_categories_and_get_the_flowbits_that_they_test() {
    let own = r#"alert tcp any any -> any any (content:"mine"; flowbits:isset,in; sid:9;)"#;
    let engine =
        device(&[("a", own)], &[(json!({"ruleSet": "a"}), json!({"categories": ["exploit"]}))]);
    assert_eq!(outcome(&engine, "10.1.0.1", "login mine").0, [9]);
}

#[test]
fn own_rules_run_alone_without_a_default_set_and_are_no_other_tenants_to_name() {
    let own = [("secret", r#"alert tcp any any -> any any (content:"mine"; sid:9;)"#)];
    let mut alone = device(&own, &[(json!({"ruleSet": "secret"}), json!({}))]);
    alone.library.rule_sets.remove("default");
    assert_eq!(outcome(&alone, "10.1.0.1", "mine worm"), (vec![9], true));
    let owner = (json!({"ruleSet": "secret"}), json!({}));
    let nosy = device(&own, &[owner, (json!({}), json!({"ruleSet": "secret"}))]);
    let refusal = Tables::build(&nosy.document, &nosy.library, None).err().unwrap();
    assert!(refusal.ends_with("choose from default"), "{refusal}");
}

#[test]
fn a_disabled_rule_is_silent_for_its_tenant_and_still_sets_its_flowbit() {
    let engine =
        with_overrides(json!([{"sid": 1, "disabled": true}, {"sid": 77, "disabled": true}]));
    assert_eq!(outcome(&engine, "10.1.0.1", "login attack").0, [2]);
    assert_eq!(outcome(&engine, "10.2.0.1", "login attack").0, [1, 2]);
}

#[test]
fn an_action_changes_for_its_tenant_but_never_that_of_a_noalert_rule() {
    let engine = with_overrides(json!([
        {"sid": 1, "action": "drop"}, {"sid": 3, "action": "alert"}, {"sid": 4, "action": "drop"}
    ]));
    assert_eq!(outcome(&engine, "10.1.0.1", "login"), (vec![1], false));
    assert_eq!(outcome(&engine, "10.1.0.1", "worm quiet"), (vec![3], true));
    assert_eq!(outcome(&engine, "10.2.0.1", "login"), (vec![1], true));
    let passing = with_overrides(json!([{"sid": 1, "action": "pass"}]));
    assert!(outcome(&passing, "10.1.0.1", "worm login").1);
}

#[test]
fn suppressions_and_thresholds_are_one_tenants() {
    let engine = with_overrides(json!([
        {"sid": 3, "suppress": [{"track": "by_src", "ip": "[$HOME_NET,!10.1.0.2]"}]},
        {"sid": 1, "threshold": {"type": "limit", "track": "by_rule", "count": 1, "seconds": 60}}
    ]));
    assert_eq!(outcome(&engine, "10.1.0.1", "worm"), (vec![], false));
    assert_eq!(outcome(&engine, "10.1.0.2", "worm"), (vec![3], false));
    let logins = ["10.1.0.1", "10.1.0.2", "10.2.0.1", "10.2.0.2"].map(|host| says(host, "login"));
    let run = engine.run(&logins.concat());
    let tenants: Vec<_> = run.alerts.iter().map(|alert| &alert["pass"]["tenant"]).collect();
    assert_eq!(tenants, ["t1", "t2", "t2"]);
}

#[test]
fn a_bad_address_in_a_suppression_names_its_tenant_and_sid() {
    let engine = with_overrides(json!([{"sid": 3, "suppress": [{"ip": "$NOWHERE"}]}]));
    let refusal = Tables::build(&engine.document, &engine.library, None).err().unwrap();
    assert!(refusal.starts_with("tenant t1: override of sid 3:"), "{refusal}");
}

#[test]
fn a_rule_logs_as_its_new_action_would_and_that_beats_drop_from() {
    let own = [("a", r#"pass tcp any any -> any any (content:"mine"; sid:9;)"#)];
    let overrides = json!([
        {"sid": 9, "action": "drop"}, {"sid": 1, "action": "pass"}, {"sid": 3, "action": "alert"}
    ]);
    let tenant = json!({"ruleSet": "a", "overrides": overrides});
    let engine = device(&own, &[(tenant, json!({"dropFrom": 4}))]);
    assert_eq!(outcome(&engine, "10.1.0.1", "mine"), (vec![9], false));
    assert_eq!(outcome(&engine, "10.1.0.1", "login"), (vec![], true));
    assert_eq!(outcome(&engine, "10.1.0.1", "worm"), (vec![3], true));
}

#[test]
fn own_rules_run_though_they_are_the_very_shared_set() {
    let mut engine = device(&[], &[(json!({"ruleSet": "a"}), json!({}))]);
    engine.library.rule_sets.insert("a".into(), engine.library.rule_sets["default"].clone());
    assert_eq!(outcome(&engine, "10.1.0.1", "worm"), (vec![3], false));
}

#[test]
fn a_step_with_no_rules_to_run_is_a_warning_only_where_more_may_come() {
    let mut engine = device(&[], &[(json!({}), json!({"categories": ["exploit"]}))]);
    engine.library.rule_sets.clear();
    assert!(Tables::build(&engine.document, &engine.library, None).is_err());
    engine.library.may_grow = true;
    assert_eq!(
        Tables::build(&engine.document, &engine.library, None).unwrap().warnings(),
        ["tenant t1: there is no rule set default, so ids runs no rules"]
    );
    assert_eq!(outcome(&engine, "10.1.0.1", "worm"), (vec![], true));
}

#[test]
fn a_hundred_tenants_with_own_rules_share_the_mask_of_the_shared_set() {
    let rule = |n| format!("alert tcp $HOME_NET any -> any any (content:\"mine-{n}.\"; sid:9;)");
    let own: Vec<_> = (1..=100).map(|n| (format!("own-{n}"), rule(n))).collect();
    let tenants: Vec<_> =
        own.iter().map(|(name, _)| (json!({"ruleSet": name}), json!({}))).collect();
    let own: Vec<_> = own.iter().map(|(name, text)| (&**name, &**text)).collect();
    let engine = device(&own, &tenants);
    let tables = Tables::build(&engine.document, &engine.library, None).unwrap();
    let mask = |fid| tables.profile(fid).bindings()[0].selection();
    assert!((2..=100).all(|fid| mask(fid).is_shared_with(mask(1))));
    assert_eq!(outcome(&engine, "10.7.0.1", "mine-7.").0, [9]);
    assert!(outcome(&engine, "10.8.0.1", "mine-7.").0.is_empty());
}
