//! From a tables document to bindings: what is refused, what is shared, and what a stamp follows.

use std::collections::BTreeMap;
use std::path::Path;

use pass_ids::{Library, Tables};
use pass_matching::{Cache, Options, RuleSet};
use pass_rules::{Classifications, Variables};
use serde_json::{Value, json};

const RULES: &str = r#"
alert tcp $EXTERNAL_NET any -> $HTTP_SERVERS $HTTP_PORTS (msg:"ET WEB_SERVER a"; content:"a"; sid:1;)
alert tcp any any -> $HOME_NET any (msg:"ET EXPLOIT b"; content:"b"; sid:2;)
alert tcp any any -> $DB_NET any (msg:"ET SQL c"; content:"c"; sid:3;)
alert tcp any any -> $DB_NET any (msg:"ET SQL d"; content:"d"; sid:4;)"#;

fn library(files: &[(&str, &str)]) -> Library {
    let rules = pass_rules::parse(files, &Classifications::standard()).rules;
    let options = Options { prefilter: false, threads: 1 };
    let set = RuleSet::compile(rules, &Cache::default(), options).0;
    let rule_sets = [("default".into(), vec![set])].into();
    Library { rule_sets, variables: Variables::standard(), ..Library::default() }
}

/// Tenant `n` has 10.n.0.0/16 and fid `n`, whose `ids` step has the members of `steps[n - 1]`.
fn document(steps: &[Value]) -> Value {
    let tenant = |id| json!({"id": id, "generation": 1, "name": format!("t{id}"), "scope": [{"prefix": format!("10.{id}.0.0/16")}]});
    let entry = |(id, step): (usize, &Value)| {
        let mut step = step.clone();
        step["function"] = "ids".into();
        json!({"fid": id, "priority": id, "tenant": id, "policy": "web", "chain": [step]})
    };
    let (tenants, entries): (Value, Value) =
        ((1..=steps.len()).map(tenant).collect(), (1..).zip(steps).map(entry).collect());
    json!({"format": 1, "tenants": tenants, "entries": entries})
}

fn build(document: &Value, library: &Library, previous: Option<&Tables>) -> Result<Tables, String> {
    Tables::build(&serde_json::from_value(document.clone()).unwrap(), library, previous)
}

fn sids(tables: &Tables, fid: u32) -> Vec<u32> {
    let rules = tables.profile(fid).bindings().iter().flat_map(|binding| binding.chosen());
    rules.map(|rule| rule.about.sid).collect()
}

#[test]
fn each_entry_runs_its_own_categories_in_any_case() {
    let mut document = document(&[
        json!({"categories": ["Web_Server"]}),
        json!({"categories": ["exploit", "WEB_SERVER"]}),
        json!({}),
    ]);
    document["entries"][2]["chain"] = json!([{"function": "sfw"}]);
    let tables = build(&document, &library(&[("all.rules", RULES)]), None).unwrap();
    assert_eq!([1, 2, 3, 4].map(|fid| sids(&tables, fid)), [vec![1], vec![1, 2], vec![], vec![]]);
    assert_eq!((tables.label(3).tenant.as_deref(), tables.warnings()), (Some("t3"), &[][..]));
}

#[test]
fn a_slip_is_refused_with_its_place_and_what_would_do() {
    let library = library(&[("all.rules", RULES)]);
    let cases = [
        (
            json!({"categories": ["web-server"]}),
            r#"rule set default: unknown category "web-server" (did you mean "web_server"?)"#,
        ),
        (
            json!({"categories": ["exploit", "web"]}),
            r#"rule set default: unknown category "web"; choose from exploit, sql, web_server"#,
        ),
        (
            json!({"categories": []}),
            "rule set default: the list of categories is empty: leave it out to enable all",
        ),
        (json!({"ruleSet": "et\n"}), r#"unknown rule set "et\n"; choose from default"#),
        (json!({"dropFrom": 5}), "dropFrom is 1 (critical) to 4 (informational)"),
    ];
    for (step, why) in cases {
        assert_eq!(
            build(&document(&[step]), &library, None).err().unwrap(),
            format!("fid 1 (tenant t1, policy web): {why}")
        );
    }
    let mut document = document(&[json!({})]);
    document["tenants"][0]["variables"] = json!({"HTTP_PORTS": "10.0.0.1"});
    assert!(
        build(&document, &library, None)
            .err()
            .unwrap()
            .starts_with("tenant t1: variable HTTP_PORTS: ")
    );
}

#[test]
fn rules_that_cannot_be_bound_are_off_for_that_tenant_alone_and_named() {
    let mut document = document(&[json!({}), json!({}), json!({"categories": ["exploit"]})]);
    document["tenants"][0]["variables"] = json!({"DB_NET": "$HOME_NET"});
    let tables = build(&document, &library(&[("all.rules", RULES)]), None).unwrap();
    assert_eq!([sids(&tables, 1), sids(&tables, 2)], [vec![1, 2, 3, 4], vec![1, 2]]);
    let [warning] = tables.warnings() else { panic!("{:?}", tables.warnings()) };
    assert!(warning.starts_with("tenant t2: rule set default: 2 rules are off, the first at all.rules:4:22: the address variable $DB_NET is not defined"), "{warning}");
}

#[test]
fn a_stamp_changes_with_its_entrys_bindings_and_label_and_nothing_else() {
    let (rules, reloaded) = (library(&[("a", RULES)]), library(&[("a", RULES)]));
    let base = document(&[json!({"categories": ["exploit", "web_server"]}), json!({})]);
    let old = build(&base, &rules, None).unwrap();
    let changes = [
        ("/entries/0/priority", json!(9), false),
        (
            "/entries/0/chain/0",
            json!({"function": "ids", "mode": "mirror", "dropFrom": 1, "categories": ["WEB_SERVER", "exploit"]}),
            false,
        ),
        ("/tenants/1/scope/0/prefix", json!("10.9.0.0/16"), false),
        ("/tenants/0/scope/0/prefix", json!("10.9.0.0/16"), true),
        ("/entries/0/chain/0/categories", json!(["exploit"]), true),
        ("/entries/0/policy", json!("mail"), true),
        ("/tenants/0/generation", json!(2), true),
    ];
    for (pointer, value, differs) in changes {
        let mut document = base.clone();
        *document.pointer_mut(pointer).unwrap() = value;
        let [warm, cold] =
            [Some(&old), None].map(|old| build(&document, &rules, old).unwrap().stamp(1));
        assert_eq!((warm != old.stamp(1), warm), (differs, cold), "{pointer}");
    }
    for (variables, differs) in
        [(json!({"HTTP_PORTS": "81"}), true), (json!({"SSH_PORTS": "23"}), false)]
    {
        let mut document = base.clone();
        document["device"] = json!({"variables": variables});
        assert_eq!(build(&document, &rules, Some(&old)).unwrap().stamp(1) != old.stamp(1), differs);
    }
    assert_ne!(build(&base, &reloaded, Some(&old)).unwrap().stamp(1), old.stamp(1));
}

#[test]
fn tenants_and_epochs_that_choose_alike_share_one_selection() {
    let library = library(&[("all.rules", RULES)]);
    let steps = [["exploit", "web_server"], ["web_server", "Exploit"], ["exploit", "exploit"]]
        .map(|names| json!({"categories": names}));
    let old = build(&document(&steps[..1]), &library, None).unwrap();
    let new = build(&document(&steps), &library, Some(&old)).unwrap();
    let first = old.profile(1).bindings()[0].selection();
    assert_eq!(
        [1, 2, 3].map(|fid| new.profile(fid).bindings()[0].selection().is_shared_with(first)),
        [true, true, false]
    );
}

#[test]
fn et_open_has_the_same_categories_as_one_file_and_as_many() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/rules/et-open.rules.xz");
    let Ok(text) = pass_rules::read_text(&path) else {
        return eprintln!("skipped: {} is missing", path.display());
    };
    let mut files = BTreeMap::<String, String>::new();
    for line in text.lines() {
        let word =
            line.split_once("msg:\"").and_then(|(_, msg)| msg.split(' ').nth(1)).unwrap_or("misc");
        *files.entry(format!("rules/emerging-{}.rules", word.to_lowercase())).or_default() +=
            &format!("{line}\n");
    }
    let many: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
    let document = document(&[json!({"categories": ["web_server", "exploit"]})]);
    let [one, many] =
        [&[("suricata.rules", &*text), ("local.rules", "")][..], &many].map(|files| {
            let mut sids = sids(&build(&document, &library(files), None).unwrap(), 1);
            sids.sort_unstable();
            sids
        });
    assert!(one == many && (1000..5000).contains(&one.len()), "{} and {}", one.len(), many.len());
}
